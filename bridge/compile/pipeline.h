/* The passes that take a unit from bitcode to PTX. Each has a name, by which a test runs it alone.
 */
#ifndef FERRY_COMPILE_PIPELINE_H
#define FERRY_COMPILE_PIPELINE_H

#include "compile/unit.h"

typedef struct {
    const char *name;
    ferry_status (*run)(ferry_unit *unit);
} ferry_pass;

/* In the order in which they run, up to a row of zeros. A pass that runs twice has two rows. */
extern const ferry_pass ferry_pipeline[];

/* Returns FERRY_INVALID if the pass refused anything. */
ferry_status ferry_pass_run(const ferry_pass *pass, ferry_unit *unit);

/* Runs all of them on a unit that has just been opened. It is then ready for ferry_emit. */
ferry_status ferry_pipeline_run(ferry_unit *unit);

#endif
