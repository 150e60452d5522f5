/* What a replay found, for a terminal and as JSON. docs/reference/formats.md has the JSON. */
#ifndef FERRY_REPLAY_OUTCOME_H
#define FERRY_REPLAY_OUTCOME_H

#include "protocol/variation.h"
#include "record/capture.h"
#include "verify/verdict/verdict.h"

/* One capture. Its strings are its verdict's, and are NULL if it could not be opened. */
typedef struct {
    const char *path;
    const char *kernel;
    const char *symbol;
    const char *code; /* ferry_code_hash of the kernel; may be NULL */
    const char *hash; /* of the file */
    const char *program;
    const char *device; /* the one that it was captured on */
    uint64_t launch;
    int rank;
    ferry_capture_variety variety;
    ferry_verdict verdict; /* of its repeats, as launches */
    uint64_t variations;   /* that were asked for; 0 if it was not varied */
    uint64_t seed;
    ferry_variation_result varied; /* for ferry prove, the counterexample */
    json_t *proof;                 /* as a verdict has it; NULL if none was tried */
} ferry_replayed;

typedef struct {
    ferry_replayed *captures;
    size_t count;
    ferry_verdict verdict; /* of them all: it has their problems and notes, and no kernels */
} ferry_replay_outcome;

/* Adds lines that begin with DIFFERS, for the first few captures that do. */
void ferry_replay_outcome_differences(const ferry_replay_outcome *outcome, ferry_text *text);

void ferry_replay_outcome_text(const ferry_replay_outcome *outcome, ferry_text *text);

/* A new reference. */
struct json_t *ferry_replay_outcome_encode(const ferry_replay_outcome *outcome);
void ferry_replay_outcome_free(ferry_replay_outcome *outcome);

#endif
