/* What `run` and `link` do about a port's state. */
#ifndef FERRY_EVIDENCE_GATE_H
#define FERRY_EVIDENCE_GATE_H

#include "evidence/ledger.h"
#include "kernel/kernel_file.h"
#include "protocol/plan.h"
#include "settings/settings.h"

#define FERRY_LEDGER_PART "libexec/ferry/ferry-ledger"

typedef struct {
    ferry_ledger ledger;
    const char *lock; /* its name, for messages */
    bool on_gpu;
    bool allow_differing;
    bool require_verified;
} ferry_gate;

/* Reads the lock files that the settings name. One that cannot be read may hold differences, so
 * that fails unless they are allowed. Free gate->ledger in any case. */
ferry_status ferry_gate_open(const ferry_settings *settings, ferry_gate *gate);

/* A port of the file, with no original yet. Its hashes are in `arena`. */
ferry_evidence_subject ferry_gate_subject(const ferry_kernel_file *file,
                                          const ferry_kernel_port *port, ferry_arena *arena);

/* Unless the port is to be used in silence, adds why, as a sentence about "it". */
ferry_plan_action ferry_gate_decide(const ferry_gate *gate, ferry_evidence_subject subject,
                                    ferry_text *why);

/* Decides for the selected ports and every original that a program may turn out to have, in the
 * form of the plan's `decisions`. Returns false if every port would be refused for want of a pass.
 */
bool ferry_gate_plan(const ferry_gate *gate, const ferry_kernel_file *file,
                     const ferry_strings *selected, ferry_text *decisions);

#endif
