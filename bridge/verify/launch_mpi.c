#include "verify/launch_mpi.h"

#include "core/log.h"
#include "core/rank.h"

#include <stdlib.h>
#include <string.h>

/* Open MPI 4 refuses its public list beside -x. It also has a list that it fills from tuning files,
 * which it refuses beside the public one. Open MPI 5 asks PMIx. */
#define PUBLIC_LIST "OMPI_MCA_mca_base_env_list"
#define TUNING_LIST PUBLIC_LIST "_internal"
#define PMIX_LIST "PMIX_MCA_pmdl_ompi_include_envars"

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

/* The word by which the command gives mpirun one of those lists itself, or NULL. */
static const char *find_own_list(const ferry_strings *command)
{
    static const char *const signs[] = {"mca_base_env_list", "--tune", "-tune"};
    bool is_mpirun = false;
    for (size_t i = 0; i < command->count; i++) {
        is_mpirun |= strstr(command->items[i], "mpirun") || strstr(command->items[i], "mpiexec");
        for (size_t sign = 0; is_mpirun && sign < FERRY_COUNT_OF(signs); sign++) {
            if (strcmp(command->items[i], signs[sign]) == 0) {
                return signs[sign];
            }
        }
    }
    return NULL;
}

void ferry_launch_mpi_check(const ferry_strings *command)
{
    const char *own = find_own_list(command);
    if (own) {
        ferry_warn("with %s in the command, the swap may not reach ranks on other nodes\n"
                   "  Pass your variables with -x, or put the list in " PUBLIC_LIST ".",
                   own);
    }
}

void ferry_launch_mpi_forward(const ferry_strings *command, ferry_strings *changes)
{
    /* A world of one may be a shell from srun --pty, in which mpirun is yet to come. */
    if (ferry_rank_from_environment().world > 1) {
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
    if (getenv(PUBLIC_LIST)) {
        const char *separator = variable_or(PUBLIC_LIST "_delimiter", "");
        extend_list(PUBLIC_LIST, "", *(*separator ? separator : ";"), &names, changes);
    } else if (!find_own_list(command)) {
        extend_list(TUNING_LIST, "", ';', &names, changes);
    }
    extend_list(PMIX_LIST, "OMPI_*,OPAL_*", ',', &names, changes);
    ferry_strings_free(&names);
}
