/* ferry doctor: checks each part, and names the fix. */
#include "cli/doctor/doctor.h"
#include "base/wording.h"
#include "cli/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    USUAL_SECONDS = 60,
    BUILD_SECONDS = 600 /* the first build compiles Rust's core library */
};

static const struct {
    const char *name;
    ferry_doctor_check *check;
    unsigned seconds;
} checks[] = {
    {"ferry", ferry_doctor_parts, USUAL_SECONDS},
    {"shadow", ferry_doctor_shadow, USUAL_SECONDS},
    {"rust", ferry_doctor_rust, BUILD_SECONDS},
    {"toolkit", ferry_doctor_toolkit, USUAL_SECONDS},
    {"libclang", ferry_doctor_libclang, USUAL_SECONDS},
    {"gpu", ferry_doctor_gpu, USUAL_SECONDS},
    {"cpu", ferry_doctor_cpu, USUAL_SECONDS},
    {"hdf5", ferry_doctor_hdf5, USUAL_SECONDS},
    {"mpi", ferry_doctor_mpi, USUAL_SECONDS},
    {"slurm", ferry_doctor_slurm, USUAL_SECONDS},
};

static bool known(const ferry_strings *asked)
{
    ferry_strings names = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(checks); i++) {
        ferry_strings_add(&names, checks[i].name);
    }
    bool all = true;
    for (size_t i = 0; i < asked->count && all; i++) {
        all = ferry_strings_contain(&names, asked->items[i]);
        if (!all) {
            char *list = ferry_wording_list(&names);
            ferry_log("there is no check called '%s'\n  The checks are %s.", asked->items[i], list);
            free(list);
        }
    }
    ferry_strings_free(&names);
    return all;
}

static void show(const char *name, ferry_doctor_state state, const char *finding)
{
    static const char *const labels[] = {"ok", "missing", "BROKEN"};
    const char *label = labels[state];
    do {
        finding += strspn(finding, " ");
        int length = (int)strcspn(finding, "\n");
        printf("%-8s %-9s %.*s\n", label, name, length, finding);
        label = name = "";
        finding += length + strspn(finding + length, "\n");
    } while (*finding);
    fflush(stdout);
}

int ferry_cli_doctor(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const ferry_strings *asked = &settings->operands;
    if (!known(asked)) {
        return FERRY_EXIT_TROUBLE;
    }
    bool failed = false;
    for (size_t i = 0; i < FERRY_COUNT_OF(checks); i++) {
        if (asked->count && !ferry_strings_contain(asked, checks[i].name)) {
            continue;
        }
        ferry_text finding = {0};
        ferry_doctor_state state =
            ferry_doctor_isolate(checks[i].check, checks[i].seconds, &finding);
        show(checks[i].name, state, ferry_text_view(&finding));
        failed |= asked->count ? state != FERRY_DOCTOR_OK : state == FERRY_DOCTOR_BROKEN;
        free(finding.data);
    }
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
