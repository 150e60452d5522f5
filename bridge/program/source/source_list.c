#include "program/source/source_list.h"

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"

#include <errno.h>
#include <fts.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "compile_commands.json"
#define MOST_FILES 100000

/* Flags that have a value, in the same word, after an = or in the next; and clang's for them. */
static const struct {
    const char *given;
    const char *passed;
    bool is_path;
} valued[] = {{"-I", "-I", true},
              {"--include-path", "-I", true},
              {"-isystem", "-isystem", true},
              {"-include", "-include", true},
              {"--pre-include", "-include", true},
              {"-D", "-D", false},
              {"--define-macro", "-D", false},
              {"-U", "-U", false},
              {"-std", "-std=", false},
              {"--std", "-std=", false},
              {"--options-file", NULL, true},
              {"@", NULL, true}};

static void add_flags(const ferry_strings *words, const char *folder, int depth,
                      ferry_strings *flags)
{
    for (size_t i = 1 - (depth > 0); i < words->count; i++) {
        const char *word = words->items[i];
        size_t kind = 0;
        while (kind < FERRY_COUNT_OF(valued) && !ferry_starts_with(word, valued[kind].given)) {
            kind++;
        }
        if (kind == FERRY_COUNT_OF(valued) || ferry_starts_with(word, "-stdlib")) {
            continue;
        }
        const char *value = word + strlen(valued[kind].given);
        if (*value == '=') {
            value++;
        } else if (!*value && i + 1 < words->count) {
            value = words->items[++i];
        }
        char *whole = valued[kind].is_path ? ferry_path_from(folder, value) : ferry_strdup(value);
        ferry_text more = {0};
        ferry_strings inner = {0};
        if (valued[kind].passed) {
            ferry_strings_printf(flags, "%s%s", valued[kind].passed, whole);
        } else if (depth < 4 && access(whole, R_OK) == 0 &&
                   ferry_file_read(whole, "file of flags", 1 << 24, &more) == FERRY_OK) {
            ferry_words_split(more.data, &inner);
            add_flags(&inner, folder, depth + 1, flags);
        }
        ferry_strings_free(&inner);
        free(more.data);
        free(whole);
    }
}

static bool is_one_of(const char *path, const char *suffixes)
{
    const char *dot = strrchr(ferry_path_name(path), '.');
    char *listed = ferry_format("%s ", dot ? dot : "none");
    bool found = strstr(suffixes, listed);
    free(listed);
    return found;
}
#define COMPILED ".cu .cpp .cc .cxx .C .hip "
#define HEADERS ".cuh .h .hpp .hh .hxx .inl "

static ferry_status read_database(const char *path, ferry_source_list *list)
{
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    if (!json_is_array(root)) {
        json_decref(root);
        return ferry_fail(FERRY_INVALID,
                          "%s is not a compilation database: %s\n"
                          "  CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.",
                          path, root ? "it is no list" : error.text);
    }
    for (size_t i = 0; i < json_array_size(root); i++) {
        const json_t *entry = json_array_get(root, i);
        const char *folder = json_string_value(json_object_get(entry, "directory"));
        const char *file = json_string_value(json_object_get(entry, "file"));
        const char *command = json_string_value(json_object_get(entry, "command"));
        const json_t *arguments = json_object_get(entry, "arguments");
        if (!folder || !file || !is_one_of(file, COMPILED)) {
            continue;
        }
        ferry_strings words = {0};
        ferry_words_split(command ? command : "", &words);
        for (size_t j = 0; !command && j < json_array_size(arguments); j++) {
            const char *word = json_string_value(json_array_get(arguments, j));
            ferry_strings_add(&words, word ? word : "");
        }
        ferry_source_file *added = FERRY_APPEND(list->files, list->count);
        added->path = ferry_path_from(folder, file);
        add_flags(&words, folder, 0, &added->flags);
        ferry_strings_free(&words);
    }
    json_decref(root);
    return FERRY_OK;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* With no flags to go by, every folder that has a header is searched for includes. */
static ferry_status read_folder(char *root, ferry_source_list *list)
{
    ferry_strings found[2] = {{0}};
    ferry_strings flags = {0};
    ferry_strings_printf(&flags, "-I%s", root);
    ferry_strings_printf(&flags, "-I%s/include", root);
    FTS *walk =
        fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    size_t seen = 0;
    for (FTSENT *entry; walk && seen < MOST_FILES && (entry = fts_read(walk)); seen++) {
        bool header = is_one_of(entry->fts_name, HEADERS);
        if (entry->fts_info == FTS_D && entry->fts_level &&
            (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "CMakeFiles") == 0)) {
            fts_set(walk, entry, FTS_SKIP);
        } else if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
                   (header || is_one_of(entry->fts_name, COMPILED))) {
            ferry_strings_add(&found[header], entry->fts_path);
            char *flag = ferry_format("-idirafter%.*s", entry->fts_pathlen - entry->fts_namelen,
                                      entry->fts_path);
            if (header && !ferry_strings_contain(&flags, flag)) {
                ferry_strings_add(&flags, flag);
            }
            free(flag);
        }
    }
    if (walk) {
        fts_close(walk);
    }
    for (size_t i = 0; seen < MOST_FILES && i < found[0].count + found[1].count; i++) {
        ferry_source_file *added = FERRY_APPEND(list->files, list->count);
        added->path = ferry_strdup(i < found[0].count ? found[0].items[i]
                                                      : found[1].items[i - found[0].count]);
        for (size_t j = 0; j < flags.count; j++) {
            ferry_strings_add(&added->flags, flags.items[j]);
        }
    }
    ferry_strings_free(&flags);
    ferry_strings_free(&found[0]);
    ferry_strings_free(&found[1]);
    return seen < MOST_FILES ? FERRY_OK
                             : ferry_fail(FERRY_TOO_LARGE,
                                          "--source %s has more than %s files\n"
                                          "  Name a smaller folder, or a " DATABASE ".",
                                          root, ferry_grouped(MOST_FILES).digits);
}

static ferry_status read_source(const char *given, ferry_source_list *list)
{
    struct stat about;
    if (stat(given, &about) != 0) {
        return ferry_fail(FERRY_NOT_FOUND, "cannot read --source %s: %s", given, strerror(errno));
    }
    char *path = ferry_path_absolute(given);
    char *database = ferry_format("%s/" DATABASE, path);
    ferry_status status = FERRY_OK;
    if (S_ISDIR(about.st_mode)) {
        status =
            access(database, F_OK) == 0 ? read_database(database, list) : read_folder(path, list);
    } else if (ferry_ends_with(path, ".json")) {
        status = read_database(path, list);
    } else {
        FERRY_APPEND(list->files, list->count)->path = ferry_strdup(path);
    }
    free(database);
    free(path);
    return status;
}

ferry_status ferry_source_list_read(const ferry_strings *sources, ferry_source_list *list)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < sources->count && status == FERRY_OK; i++) {
        size_t before = list->count;
        status = read_source(sources->items[i], list);
        if (status == FERRY_OK && list->count == before) {
            status = ferry_fail(FERRY_NOT_FOUND, "--source %s has no C++ file", sources->items[i]);
        }
    }
    return status;
}

void ferry_source_list_free(ferry_source_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->files[i].path);
        ferry_strings_free(&list->files[i].flags);
    }
    free(list->files);
    *list = (ferry_source_list){0};
}
