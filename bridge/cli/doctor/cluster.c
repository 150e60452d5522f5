/* What a cluster provides: HDF5, MPI and Slurm. */
#include "base/file.h"
#include "cli/doctor/doctor.h"
#include "protocol/diff.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOAD_MODULES "\n  Load the HDF5 and MPI that ferry was built with, or build it again here."

/* Otherwise ferry-diff would take the user's tolerances, or look for the other ranks. */
static void forget_settings(void)
{
    static const char *const prefixes[] = {"FERRY_", "OMPI_COMM_", "PMIX_", "PMI_", "SLURM_"};
    for (size_t i = 0; environ[i];) {
        bool forget = false;
        for (size_t p = 0; p < FERRY_COUNT_OF(prefixes); p++) {
            forget |= ferry_starts_with(environ[i], prefixes[p]) && strchr(environ[i], '=');
        }
        char *name = ferry_strndup(environ[i], strcspn(environ[i], "="));
        i += !forget || unsetenv(name) != 0;
        free(name);
    }
}

static ferry_doctor_state compare_samples(char *sample, char *diff)
{
    static char *const samples[][2] = {{"one.h5", "1"}, {"again.h5", "1"}, {"two.h5", "2"}};
    char *folder = ferry_doctor_scratch(".");
    bool sound = chdir(folder) == 0;
    free(folder);
    forget_settings();
    ferry_text release = {0};
    ferry_text said = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(samples) && sound; i++) {
        sound = !ferry_doctor_ask((char *[]){sample, samples[i][0], samples[i][1], NULL}, &release);
    }
    if (!sound) {
        ferry_log("cannot write an HDF5 file: %s" LOAD_MODULES, ferry_doctor_first_line(&release));
    } else if (ferry_doctor_ask((char *[]){diff, "one.h5", "again.h5", NULL}, &said) !=
                   FERRY_EXIT_MATCH ||
               ferry_doctor_ask((char *[]){diff, "one.h5", "two.h5", NULL}, &said) !=
                   FERRY_EXIT_DIFFERS) {
        sound = ferry_fail(false, "ferry diff misjudges two small files: %s" LOAD_MODULES,
                           ferry_doctor_first_line(&said));
    } else {
        ferry_log("%s; ferry diff told a match from a difference",
                  ferry_doctor_first_line(&release));
    }
    free(said.data);
    free(release.data);
    return sound ? FERRY_DOCTOR_OK : FERRY_DOCTOR_BROKEN;
}

ferry_doctor_state ferry_doctor_hdf5(void)
{
    char *diff = NULL;
    char *sample = NULL;
    ferry_doctor_state state = FERRY_DOCTOR_BROKEN;
    if (ferry_part_find(FERRY_DIFF_PART, &diff) == FERRY_OK &&
        ferry_part_find(FERRY_SAMPLE_PART, &sample) == FERRY_OK) {
        char *lacking = ferry_doctor_lacking(diff);
        state = lacking ? ferry_fail(FERRY_DOCTOR_MISSING,
                                     "ferry diff and verify --output need %s" LOAD_MODULES, lacking)
                        : compare_samples(sample, diff);
        free(lacking);
    }
    free(sample);
    free(diff);
    return state;
}

static bool on_path(const char *program)
{
    ferry_strings paths = {0};
    ferry_path_search(program, &paths);
    bool found = paths.count;
    ferry_strings_free(&paths);
    return found;
}

/* It starts no ranks: a login node may forbid that. */
ferry_doctor_state ferry_doctor_mpi(void)
{
    char *launcher = on_path("mpirun") ? "mpirun" : "mpiexec";
    if (!on_path(launcher)) {
        return ferry_fail(FERRY_DOCTOR_MISSING,
                          "no mpirun or mpiexec is on the PATH\n"
                          "  If your program needs one, load its MPI (on Debian: openmpi-bin).");
    }
    ferry_text said = {0};
    bool runs = ferry_doctor_ask((char *[]){launcher, "--version", NULL}, &said) == 0;
    if (runs) {
        ferry_log("%s", ferry_doctor_first_line(&said));
    } else {
        ferry_log("%s --version fails: %s\n  Load the MPI that your program was built with.",
                  launcher, ferry_doctor_first_line(&said));
    }
    free(said.data);
    return runs ? FERRY_DOCTOR_OK : FERRY_DOCTOR_BROKEN;
}

ferry_doctor_state ferry_doctor_slurm(void)
{
    if (!on_path("srun") || !on_path("scontrol")) {
        return ferry_fail(FERRY_DOCTOR_MISSING, "srun and scontrol are not on the PATH\n"
                                                "  If this cluster has Slurm, load its module.");
    }
    ferry_text said = {0};
    ferry_doctor_state state = FERRY_DOCTOR_OK;
    ferry_doctor_ask((char *[]){"scontrol", "ping", NULL}, &said);
    if (strstr(ferry_text_view(&said), "configuration source") && !getenv("SLURM_CONF")) {
        state = ferry_fail(FERRY_DOCTOR_MISSING, "Slurm is installed, and belongs to no cluster\n"
                                                 "  To use one, set SLURM_CONF to its slurm.conf.");
    } else if (!strstr(ferry_text_view(&said), " is UP")) {
        state = ferry_fail(FERRY_DOCTOR_BROKEN,
                           "no controller answers: %s\n"
                           "  Check SLURM_CONF, or tell the cluster's administrator.",
                           ferry_doctor_first_line(&said));
    } else {
        ferry_doctor_ask((char *[]){"srun", "--mpi=list", NULL}, &said);
        bool pmix = strstr(ferry_text_view(&said), "pmix");
        ferry_doctor_ask((char *[]){"srun", "--version", NULL}, &said);
        ferry_log("%s; its controller answers%s", ferry_doctor_first_line(&said),
                  pmix ? "" : "\n  srun lacks --mpi=pmix, so start a parallel diff with mpirun.");
    }
    free(said.data);
    return state;
}
