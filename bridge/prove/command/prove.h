/* ferry prove: replays each capture, asks the prover about all other float data, and runs the
 * inputs on which that suspects a difference. */
#ifndef FERRY_PROVE_COMMAND_PROVE_H
#define FERRY_PROVE_COMMAND_PROVE_H

#include "replay/outcome.h"

/* Prints the verdict, writes its JSON, and returns the exit status. */
int ferry_prove_captures(const ferry_settings *settings);

/* The verdict for a terminal (text.c). */
void ferry_prove_text(const ferry_replay_outcome *outcome, ferry_text *text);

/* Adds why a proof, as a verdict has it, did not succeed, with the place and what to do. */
void ferry_prove_explain(const json_t *proof, ferry_text *text);

#endif
