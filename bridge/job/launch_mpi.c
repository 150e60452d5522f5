#include "job/launch_mpi.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/rank.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Open MPI 4 refuses its public list beside -x. It also has a list that it fills from tuning files,
 * which it refuses beside the public one. Open MPI 5 asks PMIx. */
#define LIST_NAME "mca_base_env_list"
#define PUBLIC_LIST "OMPI_MCA_" LIST_NAME
#define TUNING_LIST PUBLIC_LIST "_internal"
#define PMIX_LIST "PMIX_MCA_pmdl_ompi_include_envars"
#define SCRIPT_LIMIT (1 << 18)

static const char *variable_or(const char *variable, const char *usual)
{
    const char *given = getenv(variable);
    return given ? given : usual;
}

static void extend_list(const char *variable, const char *usual, char separator,
                        const ferry_strings *names, ferry_strings *changes)
{
    ferry_text list = {0};
    ferry_text_add(&list, variable_or(variable, usual));
    for (size_t i = 0; i < names->count; i++) {
        ferry_text_append(&list, &separator, list.length > 0);
        ferry_text_add(&list, names->items[i]);
    }
    ferry_strings_printf(changes, "%s=%s", variable, ferry_text_view(&list));
    free(list.data);
}

static bool file_sets_list(const char *path)
{
    struct stat about;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size <= SCRIPT_LIMIT
                     ? fopen(path, "re")
                     : NULL;
    bool found = false;
    for (char line[1024]; file && !found && fgets(line, sizeof line, file);) {
        found = line[strspn(line, " \t")] != '#' && strstr(line, LIST_NAME);
    }
    if (file) {
        fclose(file);
    }
    return found;
}

static void add_parameter_files(ferry_strings *paths)
{
    ferry_strings launchers = {0};
    ferry_path_search("mpirun", &launchers);
    if (launchers.count) {
        const char *path = launchers.items[0];
        ferry_strings_printf(paths, "%.*s/../etc/openmpi-mca-params.conf",
                             (int)(strrchr(path, '/') - path), path);
    }
    ferry_strings_free(&launchers);
    ferry_strings_add(paths, "/etc/openmpi/openmpi-mca-params.conf");
    ferry_strings_printf(paths, "%s/.openmpi/mca-params.conf", variable_or("HOME", ""));
    for (const char *at = variable_or("OMPI_MCA_mca_base_param_files", ""); *at;
         at += strspn(at, ",:")) {
        int length = (int)strcspn(at, ",:");
        ferry_strings_printf(paths, "%.*s", length, at);
        at += length;
    }
}

/* The word, script or parameter file that gives mpirun one of those lists, or NULL. Free it. */
static char *find_own_list(const ferry_strings *command)
{
    ferry_strings paths = {0};
    bool is_mpirun = false;
    char *found = NULL;
    for (size_t i = 0; i < command->count && !found; i++) {
        const char *word = command->items[i];
        is_mpirun |= strstr(word, "mpirun") || strstr(word, "mpiexec");
        if (strstr(word, LIST_NAME) ||
            (is_mpirun && strcmp(word + strspn(word, "-"), "tune") == 0)) {
            found = ferry_strdup("the command");
        }
        ferry_strings_add(&paths, word);
    }
    if (!getenv(PUBLIC_LIST)) {
        add_parameter_files(&paths);
    }
    for (size_t i = 0; i < paths.count && !found; i++) {
        found = file_sets_list(paths.items[i]) ? ferry_strdup(paths.items[i]) : NULL;
    }
    ferry_strings_free(&paths);
    return found;
}

/* Under a launcher there is nothing to forward. A world of one may be a shell, in which mpirun is
 * yet to come. */
static bool is_launched(void)
{
    return ferry_rank_is_one_of_several();
}

void ferry_launch_mpi_check(const ferry_strings *command)
{
    char *own = is_launched() ? NULL : find_own_list(command);
    if (own) {
        ferry_warn("%s lists variables for mpirun, so the swap may not reach ranks on other nodes\n"
                   "  Export that list as " PUBLIC_LIST ", or use mpirun ferry run.",
                   own);
    }
    free(own);
}

void ferry_launch_mpi_forward(const ferry_strings *command, ferry_strings *changes)
{
    if (is_launched()) {
        return;
    }
    ferry_strings names = {0};
    for (size_t i = 0; i < changes->count; i++) {
        char *name = ferry_strndup(changes->items[i], strcspn(changes->items[i], "="));
        if (strchr(changes->items[i], '=') && !ferry_strings_contain(&names, name)) {
            ferry_strings_add(&names, name);
        }
        free(name);
    }
    char *own = find_own_list(command);
    if (getenv(PUBLIC_LIST)) {
        const char *separator = variable_or(PUBLIC_LIST "_delimiter", "");
        extend_list(PUBLIC_LIST, "", *(*separator ? separator : ";"), &names, changes);
    } else if (!own) {
        extend_list(TUNING_LIST, "", ';', &names, changes);
    }
    extend_list(PMIX_LIST, "OMPI_*,OPAL_*", ',', &names, changes);
    free(own);
    ferry_strings_free(&names);
}
