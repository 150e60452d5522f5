/* An entry as JSON and in words. docs/reference/formats.md has its keys. */
#ifndef FERRY_EVIDENCE_FORMS_H
#define FERRY_EVIDENCE_FORMS_H

#include "evidence/ledger.h"
#include "protocol/document.h"

/* Keys that do not apply are left out. */
json_t *ferry_evidence_encode(const ferry_evidence *entry);

/* Adds it to the ledger. Returns false, and adds nothing, if it is not an entry that this ferry
 * knows. */
bool ferry_evidence_decode(const json_t *encoded, ferry_ledger *ledger);

/* "launches differed in 3 launches of ./app 64, with rel 1e-9, on the CPU device (results/7)" */
void ferry_evidence_describe(const ferry_evidence *entry, ferry_text *text);

/* Why a difference that stands does not stop `run`; "" if it does. */
const char *ferry_evidence_doubt(const ferry_evidence_standing *standing);

#endif
