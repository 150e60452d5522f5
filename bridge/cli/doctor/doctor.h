/* The checks of ferry doctor. */
#ifndef FERRY_CLI_DOCTOR_DOCTOR_H
#define FERRY_CLI_DOCTOR_DOCTOR_H

#include "base/log.h"
#include "base/text.h"

typedef enum {
    FERRY_DOCTOR_OK,
    FERRY_DOCTOR_MISSING, /* not on this machine, which may not need it */
    FERRY_DOCTOR_BROKEN
} ferry_doctor_state;

#define FERRY_DOCTOR_REINSTALL                                                                     \
    "\n  Install ferry again, and keep its bin, include, lib, libexec and share folders together."

#define FERRY_SAMPLE_PART "libexec/ferry/ferry-sample"

/* The last message that a check logs is its finding. */
typedef ferry_doctor_state ferry_doctor_check(void);

ferry_doctor_check ferry_doctor_parts, ferry_doctor_shadow, ferry_doctor_rust, ferry_doctor_toolkit,
    ferry_doctor_libclang, ferry_doctor_gpu, ferry_doctor_cpu, ferry_doctor_hdf5, ferry_doctor_mpi,
    ferry_doctor_slurm;

/* Runs a check in a process of its own, since a bad driver or library can crash or hang it. */
ferry_doctor_state ferry_doctor_isolate(ferry_doctor_check *check, unsigned seconds,
                                        ferry_text *finding);

/* The path of a file in the check's own folder. Free it. */
char *ferry_doctor_scratch(const char *name);

/* Runs a program, and gives its exit status, or 127. `said` becomes all that it printed. */
int ferry_doctor_ask(char *const *argv, ferry_text *said);

/* Ends `said` after its first line, and gives that. */
const char *ferry_doctor_first_line(ferry_text *said);

/* The shared libraries that `program` needs and that are not found, as a list; or NULL. Free it. */
char *ferry_doctor_lacking(const char *program);

#endif
