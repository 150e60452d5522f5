/* verify --source: holding the ports' structs and captures against the C++ source. */
#ifndef FERRY_VERIFY_SOURCES_H
#define FERRY_VERIFY_SOURCES_H

#include "job/launch.h"
#include "verify/run/trial.h"
#include "verify/verdict/verdict.h"

/* The answers so far. Starts as {0}. */
typedef struct {
    struct ferry_source_answer *answers;
    size_t count;
} ferry_verify_source_checks;

/* Whether it is an ELF file. */
bool ferry_sources_is_program(const char *path);

/* Before any run: refuses a port that does not fit a program which the command names. */
ferry_status ferry_sources_check_command(const ferry_launch *launch,
                                         ferry_verify_source_checks *checks);

/* After it: the same for every file that held a ported kernel, with the findings in the verdict. */
ferry_status ferry_sources_check_trial(const ferry_launch *launch, const ferry_trial *trial,
                                       ferry_verify_source_checks *checks, ferry_verdict *verdict);

void ferry_verify_source_checks_free(ferry_verify_source_checks *checks);

#endif
