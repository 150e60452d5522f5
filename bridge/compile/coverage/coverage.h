/* The copy of the ports that measures coverage (program/probed_ports.h). */
#ifndef FERRY_COMPILE_COVERAGE_COVERAGE_H
#define FERRY_COMPILE_COVERAGE_COVERAGE_H

#include "compile/unit.h"

/* Takes a condition, and the numbers of the probes for its two ways. */
#define FERRY_PROBE_EITHER "ferry.probe.either"

/* Makes the copy from the module as it is, and puts it in unit->probed. The module stays as it is.
 * If the copy cannot be made, the ports have none, and nothing is said. */
ferry_status ferry_compile_probed_copy(ferry_unit *unit);

/* Calls FERRY_PTX_PROBE on each way of the source's branches, and adds the place of each number. */
ferry_status ferry_compile_mark_branches(ferry_unit *unit, ferry_strings *places);

#endif
