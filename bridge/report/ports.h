/* The rows of the kernels that have ports. This works out which code each port and original now
 * have; what the runs prove about that code is the ledger's to say. */
#ifndef FERRY_REPORT_PORTS_H
#define FERRY_REPORT_PORTS_H

#include "report/entries.h"

/* Adds a row for each kernel that has a port, with its state and the evidence for that. */
void ferry_report_add_ports(const ferry_report_runs *runs, const ferry_ledger *ledger,
                            json_t *rows);

#endif
