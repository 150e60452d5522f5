/* What passes between ferry prove and ferry-prove, which holds the prover.
 *
 *   ferry-prove SECONDS MIB CAPTURE
 *
 * It runs on the CPU device, and leaves a document in the plan's `records`. Its "proof" is as in a
 * verdict, but for "result" and "counterexample". Its "candidates" are lists of changes, each of
 * which is [region, size, offset, bits] as in ferry_variation_change. */
#ifndef FERRY_PROTOCOL_PROOF_H
#define FERRY_PROTOCOL_PROOF_H

#define FERRY_PROOF_PART "libexec/ferry/ferry-prove"
#define FERRY_PROOF_RESULT "proof.result"
#define FERRY_PROOF_FORMAT "ferry-proof"
#define FERRY_PROOF_VERSION 1

/* In a verdict, the code of the problem that a capture is neither proved nor refuted. */
#define FERRY_PROOF_UNPROVED "unproved"

#endif
