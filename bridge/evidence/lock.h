/* ferry.lock: the ledger's passes and differences, kept beside the job. docs/reference/formats.md
 * has the format. */
#ifndef FERRY_EVIDENCE_LOCK_H
#define FERRY_EVIDENCE_LOCK_H

#include "evidence/ledger.h"

/* Adds the file's entries to `ledger`. A file that does not exist has none. */
ferry_status ferry_lock_read(const char *path, ferry_ledger *ledger);

/* Enters the passes and differences of `news`, while no other process can, and adds all that the
 * file then holds to the empty `all`. With none to enter it makes no file. */
ferry_status ferry_lock_enter(const char *path, const ferry_ledger *news, ferry_ledger *all);

#endif
