#include "verify/launch_mpi.h"

#include "core/rank.h"

#include <stdlib.h>
#include <string.h>

/* Open MPI 4 refuses its public list beside -x, so this is the one that it fills from tuning files.
 */
static const struct {
    const char *variable;
    const char *usual;
    const char *separator;
} lists[] = {{"OMPI_MCA_mca_base_env_list_internal", NULL, ";"},
             {"PMIX_MCA_pmdl_ompi_include_envars", "OMPI_*,OPAL_*", ","}};

void ferry_launch_mpi_forward(ferry_strings *changes)
{
    if (ferry_rank_from_environment().rank >= 0) {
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
    for (size_t i = 0; i < FERRY_COUNT_OF(lists); i++) {
        const char *given = getenv(lists[i].variable);
        ferry_text list = {0};
        ferry_text_add(&list, given ? given : lists[i].usual ? lists[i].usual : "");
        for (size_t j = 0; j < names.count; j++) {
            ferry_text_printf(&list, "%s%s", list.length ? lists[i].separator : "", names.items[j]);
        }
        ferry_strings_printf(changes, "%s=%s", lists[i].variable, list.data);
        free(list.data);
    }
    ferry_strings_free(&names);
}
