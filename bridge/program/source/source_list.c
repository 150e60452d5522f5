#include "program/source/source_list.h"

#include "base/file.h"
#include "base/log.h"
#include "base/words.h"
#include "program/source/flags.h"

#include <errno.h>
#include <fts.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "compile_commands.json"
#define MOST_FILES 100000
#define DATABASE_LIMIT ((size_t)1 << 30)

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

static ferry_source_file *add_file(ferry_source_list *list, const char *path)
{
    ferry_source_file *added = FERRY_APPEND(list->files, list->count);
    added->path = ferry_strdup(path);
    added->is_header = is_one_of(path, HEADERS);
    added->is_cuda = is_one_of(path, ".cu ");
    return added;
}

static ferry_status add_command(ferry_source_list *list, const char *folder, const char *file,
                                const ferry_strings *words)
{
    char *path = ferry_path_from(folder, file);
    ferry_source_file *added = add_file(list, path);
    free(path);
    bool is_nvcc = false;
    /* It may follow a launcher, such as ccache. */
    for (size_t i = 0; i < words->count && *words->items[i] != '-'; i++) {
        is_nvcc |= strcmp(ferry_path_name(words->items[i]), "nvcc") == 0;
        added->is_cuda |= ferry_starts_with(ferry_path_name(words->items[i]), "nvcc");
    }
    added->has_flags = true;
    return ferry_source_flags_add(words, is_nvcc, folder, &added->flags);
}

static ferry_status read_database(const char *path, ferry_source_list *list)
{
    ferry_text text;
    ferry_status status = ferry_file_read(path, "compilation database", DATABASE_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    size_t mark = ferry_starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0;
    bool is_wide =
        ferry_starts_with(text.data, "\xff\xfe") || ferry_starts_with(text.data, "\xfe\xff");
    json_error_t error;
    json_t *root = json_loadb(text.data + mark, text.length - mark, 0, &error);
    free(text.data);
    if (is_wide) {
        return ferry_fail(FERRY_INVALID, "%s is saved as UTF-16\n  Save it as UTF-8.", path);
    }
    if (!json_is_array(root)) {
        json_decref(root);
        return ferry_fail(FERRY_INVALID,
                          "%s is not a compilation database: %s\n"
                          "  CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON.",
                          path, root ? "it is no list" : error.text);
    }
    char *own_folder = ferry_path_parent(path);
    for (size_t i = 0; i < json_array_size(root) && status == FERRY_OK; i++) {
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
        char *whole = ferry_path_from(own_folder, folder);
        status = add_command(list, whole, file, &words);
        free(whole);
        ferry_strings_free(&words);
    }
    free(own_folder);
    json_decref(root);
    return status;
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
        ferry_source_file *added = add_file(
            list, i < found[0].count ? found[0].items[i] : found[1].items[i - found[0].count]);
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
        add_file(list, path)->is_cuda = true;
    }
    free(database);
    free(path);
    return status;
}

static bool is_flag(const char *source)
{
    return ferry_starts_with(source, "-D") || ferry_starts_with(source, "-I");
}

/* Macros come last, and folders first, so that both win over the build's. */
static void add_given(const ferry_strings *given, ferry_source_file *file)
{
    ferry_strings all = {0};
    for (size_t i = 0; i < given->count; i++) {
        if (given->items[i][1] != 'D') {
            ferry_strings_add(&all, given->items[i]);
        }
    }
    if (!file->has_flags) {
        ferry_strings_add(&all, "-D__CUDACC_EXTENDED_LAMBDA__");
    }
    for (size_t i = 0; i < file->flags.count; i++) {
        ferry_strings_add(&all, file->flags.items[i]);
    }
    for (size_t i = 0; i < given->count; i++) {
        if (given->items[i][1] == 'D') {
            ferry_strings_add(&all, given->items[i]);
        }
    }
    ferry_strings_free(&file->flags);
    file->flags = all;
}

ferry_status ferry_source_list_read(const ferry_strings *sources, ferry_source_list *list)
{
    ferry_strings words = {0}, given = {0};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < sources->count && status == FERRY_OK; i++) {
        size_t before = list->count;
        if (is_flag(sources->items[i])) {
            ferry_strings_add(&words, sources->items[i]);
            continue;
        }
        status = read_source(sources->items[i], list);
        if (status == FERRY_OK && list->count == before) {
            status = ferry_fail(FERRY_NOT_FOUND, "--source %s has no C++ file", sources->items[i]);
        }
    }
    char *here = ferry_path_absolute(".");
    if (status == FERRY_OK) {
        status = ferry_source_flags_add(&words, true, here, &given);
    }
    for (size_t i = 0; i < list->count; i++) {
        add_given(&given, &list->files[i]);
    }
    free(here);
    ferry_strings_free(&words);
    ferry_strings_free(&given);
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
