/* The ledger: all that is known about ports, as a list of entries, and the one rule that turns
 * entries into a port's state. docs/reference/evidence.md states the rule for users. */
#ifndef FERRY_EVIDENCE_LEDGER_H
#define FERRY_EVIDENCE_LEDGER_H

#include "record/coverage.h"

/* Each is a row of ferry_evidence_kinds, in kinds.c. */
typedef enum {
    FERRY_EVIDENCE_OUTPUTS,
    FERRY_EVIDENCE_LAUNCHES,
    FERRY_EVIDENCE_CANARY,
    FERRY_EVIDENCE_REPLAY,
    FERRY_EVIDENCE_VARIED,
    FERRY_EVIDENCE_PROOF,
    FERRY_EVIDENCE_COVERAGE,
    FERRY_EVIDENCE_VERSION_1,
    FERRY_EVIDENCE_KINDS
} ferry_evidence_kind;

typedef enum {
    FERRY_OUTCOME_NONE,     /* the run had the port, and did not judge it */
    FERRY_OUTCOME_UNTESTED, /* it was selected, and nothing was learnt of it */
    FERRY_OUTCOME_TROUBLE,  /* its run proved nothing */
    FERRY_OUTCOME_AGREED,   /* in a run that is no pass: it clears differences, and verifies nothing
                             */
    FERRY_OUTCOME_MATCH,
    FERRY_OUTCOME_DIFFERS
} ferry_evidence_outcome;

/* Whose a difference is. */
typedef enum {
    FERRY_BLAME_PORT,
    FERRY_BLAME_UNKNOWN,  /* other ports ran too, or the baseline was not checked against itself */
    FERRY_BLAME_NOISE,    /* atomics, or a baseline that differs from itself */
    FERRY_BLAME_NONFINITE /* an input that ferry made NaN or infinite */
} ferry_evidence_blame;

/* Hashes. Each is NULL where it is not known. */
typedef struct {
    const char *port;        /* ferry_program_port_code */
    const char *kernel_file; /* of the whole file */
    const char *original;    /* ferry_code_hash */
    const char *pairing;     /* of the program's build, as in a run record */
} ferry_evidence_code;

/* What was compared. A list has a newline after each item, and is NULL if it is empty. */
typedef struct {
    const char *job;      /* a hash of the command or the capture; NULL for ferry run */
    const char *process;  /* a hash of the arguments of the process, and its number of ranks */
    const char *folder;   /* where the job ran, from the lock file's folder; NULL if unknown */
    const char *inputs;   /* list: the hashes of the files that the job was given */
    const char *outputs;  /* list: those that differed; or those that matched, and their patterns */
    const char *excluded; /* list: the settings that left parts of the outputs out */
    const char *sampling; /* list: those that left launches out */
    bool on_gpu;
    double launches; /* in a difference, those that differed */
    double values;
    double poisoned; /* launches that changed nothing, and agreed again on poisoned memory */
} ferry_evidence_scope;

typedef struct {
    double absolute, relative, ulp;
} ferry_evidence_error;

typedef struct {
    const char *settings;        /* list; NULL for bit equality */
    ferry_evidence_error bounds; /* each is negative unless it was given */
    bool compound;               /* an error's size alone does not tell whether it passes */
} ferry_evidence_tolerance;

/* What one run showed of one port, in one way. */
typedef struct {
    ferry_evidence_kind kind;
    ferry_evidence_outcome outcome;
    const char *port;
    const char *symbol; /* the original's; NULL if it did not run */
    ferry_evidence_code code;
    ferry_evidence_scope scope;
    ferry_evidence_tolerance tolerance;
    const char *time;    /* as ferry_document_time gives it; with `results`, it names the run */
    const char *results; /* the folder; may be NULL */

    ferry_record_coverage coverage; /* of that kind. Only the ways that were taken are stored. */

    /* Of a difference. */
    ferry_evidence_blame blame;
    ferry_evidence_error worst; /* each is infinite where it is not known, as for a new NaN */
    bool panicked;
    const char *command; /* for people */

    /* Not stored: where the code was when it ran. Each may be NULL. */
    const char *program;
    const char *build;
    const char *kernel_file;
    const char *replaces;
} ferry_evidence;

/* Starts as {0}. */
typedef struct {
    ferry_evidence *entries; /* the oldest first */
    size_t count;
    ferry_arena arena;
} ferry_ledger;

/* Adds a copy, with its strings, after all entries that are no later. */
void ferry_ledger_add(ferry_ledger *ledger, const ferry_evidence *entry);
void ferry_ledger_free(ferry_ledger *ledger);

/* A port and an original, as they are now. */
typedef struct {
    const char *port;
    /* Without a pairing, as in an object file, a pass in any build of that original counts. Without
     * an original too, as when its body is gone, it is the one that was last compared. */
    ferry_evidence_code code;
    const char *port_code_v1; /* ferry_program_port_code_v1; may be NULL */
    const char *symbol;       /* may be NULL */
    bool on_gpu;
} ferry_evidence_subject;

typedef enum {
    FERRY_STATE_UNTRIED,
    FERRY_STATE_STALE, /* what is known is of other code, another build or the CPU device */
    FERRY_STATE_OUTPUTS_ONLY,
    FERRY_STATE_VERIFIED,
    FERRY_STATE_DOUBTED, /* a difference stands, which may be another's, or is within a tolerance */
    FERRY_STATE_DIFFERS  /* it is known to differ */
} ferry_evidence_state;

/* These point into the ledger, and may be NULL. */
typedef struct {
    ferry_evidence_state state;
    const ferry_evidence *difference; /* the gravest that stands; if verified, it is noise */
    const ferry_evidence *pass;       /* the strongest that holds */
    const ferry_evidence *outdated;   /* in a stale state, what no longer holds */
} ferry_evidence_standing;

/* The rule. It and the five below touch no file and change nothing. */
ferry_evidence_standing ferry_ledger_judge(const ferry_ledger *ledger,
                                           const ferry_evidence_subject *subject);

/* For the entries of one run: whether one is a match, and no difference stands. A verify or a
 * replay is a match only if so. */
bool ferry_ledger_passes(const ferry_ledger *ledger);

/* Whether one of the ledger's entries is a pass that holds, or a difference that stands. */
bool ferry_ledger_counts(const ferry_ledger *ledger, const ferry_evidence_subject *subject,
                         const ferry_evidence *entry);

/* Adds the coverage of all entries that are of the subject's two kernels. Returns the last that has
 * the places of the port's branches, or NULL. */
const ferry_evidence *ferry_ledger_coverage(const ferry_ledger *ledger,
                                            const ferry_evidence_subject *subject,
                                            ferry_record_coverage *coverage, ferry_arena *arena);

/* Whether two entries are of one code, scope and outcome, and `entry` has no smaller an error. */
bool ferry_evidence_subsumes(const ferry_evidence *entry, const ferry_evidence *other);

/* The code that an entry is of. */
ferry_evidence_subject ferry_evidence_subject_of(const ferry_evidence *entry);

/* False if either is NULL. */
bool ferry_evidence_same(const char *a, const char *b);

#endif
