#include "program/source/includes.h"

#include "base/path.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_source_text {
    char *path;
    ferry_hashmap words;
    ferry_strings named;                 /* by its #include lines */
    struct ferry_source_text **includes; /* of those, the ones that are found */
    size_t include_count;
    bool is_resolved;
    bool is_included;
    unsigned search; /* the latest that came by */
} source_text;

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static void read_line(source_text *text, const char *line)
{
    char name[256];
    if (sscanf(line, " # include %*[\"<]%255[^\">\n]", name) == 1) {
        ferry_strings_add(&text->named, name);
    }
    for (const char *at = line; *at; at++) {
        const char *begin = at;
        while (is_word(*at) && is_word(at[1])) {
            at++;
        }
        if (is_word(*begin) && !isdigit((unsigned char)*begin)) {
            ferry_hashmap_enter(&text->words, begin, (size_t)(at + 1 - begin), 1);
        }
    }
}

static source_text *text_of(ferry_source_index *index, const char *given)
{
    char *path = ferry_path_resolve(given, NULL);
    source_text *text = ferry_hashmap_enter(&index->by_path, path, strlen(path), sizeof *text);
    if (text->path) {
        free(path);
        return text;
    }
    text->path = path;
    *FERRY_APPEND(index->texts, index->count) = text;
    FILE *file = ferry_path_is_file(path) ? fopen(path, "re") : NULL;
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        read_line(text, line + (ferry_starts_with(line, "\xef\xbb\xbf") ? 3 : 0));
    }
    free(line);
    if (file) {
        fclose(file);
    }
    return text;
}

static const char *folder_in(const char *flag)
{
    static const char *const flags[] = {"-I", "-iquote", "-idirafter"};
    for (size_t i = 0; i < FERRY_COUNT_OF(flags); i++) {
        if (ferry_starts_with(flag, flags[i])) {
            return flag + strlen(flags[i]);
        }
    }
    return NULL;
}

/* By the flags of the first file that leads here. */
static void resolve(ferry_source_index *index, source_text *text, const ferry_strings *flags)
{
    char *own = ferry_path_parent(text->path);
    for (size_t i = 0; !text->is_resolved && i < text->named.count; i++) {
        bool found = false;
        for (size_t j = 0; j <= flags->count && !found; j++) {
            const char *folder = j ? folder_in(flags->items[j - 1]) : own;
            char *path = folder ? ferry_path_from(folder, text->named.items[i]) : NULL;
            found = path && ferry_path_is_file(path);
            if (found) {
                source_text *included = text_of(index, path);
                included->is_included |= included != text;
                *FERRY_APPEND(text->includes, text->include_count) = included;
            }
            free(path);
        }
    }
    text->is_resolved = true;
    free(own);
}

static bool search(ferry_source_index *index, source_text *text, const ferry_strings *flags,
                   const ferry_strings *words)
{
    bool found = false;
    text->search = index->search;
    for (size_t i = 0; i < words->count && !found; i++) {
        found = ferry_hashmap_find(&text->words, words->items[i], strlen(words->items[i]));
    }
    if (flags && !found) {
        resolve(index, text, flags);
    }
    for (size_t i = 0; flags && i < text->include_count && !found; i++) {
        found = text->includes[i]->search != index->search &&
                search(index, text->includes[i], flags, words);
    }
    return found;
}

bool ferry_source_mentions(ferry_source_index *index, const ferry_source_file *file,
                           const ferry_strings *words, bool is_deep)
{
    index->search++;
    return words->count &&
           search(index, text_of(index, file->path), is_deep ? &file->flags : NULL, words);
}

bool ferry_source_is_included(ferry_source_index *index, const ferry_source_list *list,
                              const ferry_source_file *file)
{
    for (size_t i = 0; !index->has_all && i < list->count; i++) {
        resolve(index, text_of(index, list->files[i].path), &list->files[i].flags);
    }
    index->has_all = true;
    return text_of(index, file->path)->is_included;
}

void ferry_source_index_free(ferry_source_index *index)
{
    for (size_t i = 0; i < index->count; i++) {
        free(index->texts[i]->path);
        ferry_hashmap_free(&index->texts[i]->words);
        ferry_strings_free(&index->texts[i]->named);
        free(index->texts[i]->includes);
    }
    free(index->texts);
    ferry_hashmap_free(&index->by_path);
}
