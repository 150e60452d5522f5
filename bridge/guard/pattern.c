#include "guard/pattern.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "guard/results.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SPECIAL "*?[\\"

const char *ferry_pattern_in_run(const char *pattern)
{
    if (strcmp(pattern, FERRY_PATTERN_RUN) != 0 &&
        !ferry_starts_with(pattern, FERRY_PATTERN_RUN "/")) {
        return NULL;
    }
    const char *rest = pattern + strlen(FERRY_PATTERN_RUN);
    rest += strspn(rest, "/");
    return *rest ? rest : ".";
}

ferry_status ferry_pattern_check(const char *flag, const char *pattern)
{
    const char *rest = ferry_pattern_in_run(pattern);
    if (strstr(rest ? rest : pattern, FERRY_PATTERN_RUN)) {
        return ferry_fail(FERRY_INVALID,
                          "%s %s: {run} is the whole path of a run's own folder, so it can only "
                          "begin a path\n  Write it as in '{run}/heat.h5'.",
                          flag, pattern);
    }
    char *bounded = ferry_format("/%s/", rest ? rest : "");
    bool leaves = strstr(bounded, "/../");
    free(bounded);
    if (leaves) {
        return ferry_fail(FERRY_INVALID, "%s %s leads out of {run}\n  Write the path without '..'.",
                          flag, pattern);
    }
    return FERRY_OK;
}

char *ferry_pattern_substitute(const char *text, const char *run_folder)
{
    ferry_text result = {0};
    for (const char *at; (at = strstr(text, FERRY_PATTERN_RUN));
         text = at + strlen(FERRY_PATTERN_RUN)) {
        ferry_text_append(&result, text, (size_t)(at - text));
        ferry_text_add(&result, run_folder);
    }
    ferry_text_add(&result, text);
    return ferry_text_take(&result);
}

char *ferry_pattern_escape(const char *path)
{
    ferry_text result = {0};
    for (; *path; path++) {
        ferry_text_printf(&result, "%s%c", strchr(SPECIAL, *path) ? "\\" : "", *path);
    }
    return ferry_text_take(&result);
}

/* Adds the canonical form of all that the glob matches. */
static void expand(const char *wanted, ferry_strings *found)
{
    glob_t matches = {0};
    if (glob(wanted, GLOB_NOSORT, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc; i++) {
            char *path = ferry_path_canonical(matches.gl_pathv[i]);
            ferry_strings_add(found, path);
            free(path);
        }
    }
    globfree(&matches);
}

/* `run_folder`, if given, is ferry's, but the files in it are the job's. */
static bool is_own(const char *path, const char *run_folder)
{
    if (run_folder && (strcmp(path, run_folder) == 0 || ferry_path_below(path, run_folder))) {
        return ferry_starts_with(ferry_path_name(path), FERRY_PATH_OWN_PREFIX);
    }
    return ferry_results_own(path);
}

typedef struct {
    const char *run_folder;
    ferry_strings *paths;
    ferry_strings linked; /* the folders that links have led to */
} walk;

static ferry_status add_files(walk *self, const char *path);

/* A link to a folder above it leads to nothing that is below. */
static ferry_status add_linked(walk *self, const char *link)
{
    char *real = ferry_path_resolve(link, NULL);
    ferry_status status = FERRY_OK;
    if (!ferry_path_below(link, real) && !ferry_strings_contain(&self->linked, real)) {
        ferry_strings_add(&self->linked, real);
        status = add_files(self, real);
    }
    free(real);
    return status;
}

static ferry_status add_files(walk *self, const char *path)
{
    struct stat about;
    if (lstat(path, &about) != 0 || is_own(path, self->run_folder)) {
        return FERRY_OK;
    }
    if (!S_ISDIR(about.st_mode)) {
        if (S_ISREG(about.st_mode) || S_ISLNK(about.st_mode)) {
            ferry_strings_add(self->paths, path);
        }
        return S_ISLNK(about.st_mode) && ferry_path_is_folder(path) ? add_linked(self, path)
                                                                    : FERRY_OK;
    }
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0) {
        return ferry_fail(FERRY_SYSTEM, "cannot list the folder %s: %s", path, strerror(errno));
    }
    ferry_status status = FERRY_OK;
    for (int i = 0; i < count; i++) {
        if (status == FERRY_OK && entries[i]->d_name[0] != '.') {
            char *inner = ferry_path_join(path, entries[i]->d_name);
            status = add_files(self, inner);
            free(inner);
        }
        free(entries[i]);
    }
    free(entries);
    return status;
}

ferry_status ferry_pattern_match(const char *pattern, const char *run_folder, ferry_strings *paths)
{
    const char *own_folder = ferry_pattern_in_run(pattern) ? run_folder : NULL;
    char *escaped_folder = ferry_pattern_escape(own_folder ? own_folder : "");
    char *escaped_pattern = ferry_pattern_escape(pattern);
    const char *const forms[] = {pattern, escaped_pattern};
    ferry_strings found = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        char *wanted = ferry_pattern_substitute(forms[i], escaped_folder);
        expand(wanted, &found);
        free(wanted);
    }
    ferry_paths_sort(&found);

    walk tree = {own_folder, paths, {0}};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < found.count && status == FERRY_OK; i++) {
        const char *path = found.items[i];
        bool folder = ferry_path_is_folder(path) && !is_own(path, own_folder);
        char *real = folder ? ferry_path_resolve(path, NULL) : ferry_strdup(path);
        status = add_files(&tree, real);
        free(real);
    }
    ferry_paths_sort(paths);
    ferry_strings_free(&tree.linked);
    ferry_strings_free(&found);
    free(escaped_pattern);
    free(escaped_folder);
    return status;
}

/* The length of the part before the first name that has a wildcard. */
static size_t fixed_length(const char *pattern)
{
    size_t length = strcspn(pattern, SPECIAL);
    if (pattern[length]) {
        while (length > 0 && pattern[length - 1] != '/') {
            length--;
        }
    }
    return length;
}

static char *fixed_part(const char *pattern)
{
    char *fixed = ferry_strndup(pattern, fixed_length(pattern));
    char *canonical = ferry_path_canonical(fixed);
    free(fixed);
    return canonical;
}

void ferry_pattern_folders(const char *pattern, ferry_strings *folders)
{
    char *anchor = fixed_part(pattern);
    while (!ferry_path_is_folder(anchor) && strrchr(anchor, '/') && anchor[1]) {
        char *parent = ferry_path_parent(anchor);
        free(anchor);
        anchor = parent;
    }
    ferry_strings found = {0};
    ferry_strings_add(&found, anchor);
    free(anchor);
    for (const char *at = pattern + fixed_length(pattern); *at; at += *at == '/') {
        at += strcspn(at, "/");
        char *prefix = ferry_strndup(pattern, (size_t)(at - pattern));
        expand(prefix, &found);
        free(prefix);
    }
    for (size_t i = 0; i < found.count; i++) {
        if (i == 0 ||
            (ferry_path_is_folder(found.items[i]) && !ferry_results_own(found.items[i]))) {
            char *real = ferry_path_resolve(found.items[i], NULL);
            ferry_strings_add(folders, real);
            free(real);
        }
    }
    ferry_strings_free(&found);
}

char *ferry_pattern_spell(const char *pattern, const char *match)
{
    char *prefix = ferry_strndup(pattern, fixed_length(pattern));
    if (!ferry_path_is_folder(prefix)) {
        prefix[ferry_path_name(prefix) - prefix] = '\0';
    }
    char *real = ferry_path_resolve(prefix, NULL);
    const char *rest = ferry_path_below(match, real);
    char *spelt = rest ? ferry_path_join(*prefix ? prefix : ".", rest) : NULL;
    free(real);
    free(prefix);
    return spelt;
}

static bool is_covered(const char *claim, const ferry_strings *claims, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        if (ferry_pattern_overlap(claim, claims->items[i])) {
            return true;
        }
    }
    return false;
}

/* Adds the links at any depth below the folders that match. A failure to list one is left for
 * ferry_pattern_match to tell when it matters. */
static void add_links_below(const char *pattern, ferry_strings *found)
{
    ferry_strings matches = {0};
    ferry_pattern_match(pattern, NULL, &matches);
    for (size_t i = 0; i < matches.count; i++) {
        struct stat about;
        if (lstat(matches.items[i], &about) == 0 && S_ISLNK(about.st_mode)) {
            char *real = ferry_path_resolve(matches.items[i], NULL);
            if (!ferry_path_below(matches.items[i], real)) {
                ferry_strings_add(found, real);
            }
            free(real);
        }
    }
    ferry_strings_free(&matches);
}

void ferry_pattern_claims(const char *pattern, ferry_strings *claims)
{
    size_t first = claims->count;
    const char *rest = pattern + fixed_length(pattern);
    if (*rest) {
        char *fixed = fixed_part(pattern);
        char *escaped = ferry_pattern_escape(fixed);
        ferry_strings_printf(claims, "%s/%s", escaped, rest);
        free(escaped);
        free(fixed);
    }
    char *literal = ferry_path_canonical(pattern);
    char *escaped = ferry_pattern_escape(literal);
    ferry_strings_add(claims, escaped);

    size_t end = claims->count;
    ferry_strings found = {0};
    expand(pattern, &found);
    ferry_strings_add(&found, literal);
    add_links_below(pattern, &found);
    for (size_t i = 0; i < found.count; i++) {
        char *real = ferry_path_resolve(found.items[i], NULL);
        char *claim = ferry_pattern_escape(real);
        if (!is_covered(claim, claims, first, end)) {
            ferry_strings_add(claims, claim);
        }
        free(claim);
        free(real);
    }
    ferry_strings_free(&found);
    free(escaped);
    free(literal);
}
