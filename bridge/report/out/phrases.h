/* What the forms of a report say in the same words. Each adds plain text. */
#ifndef FERRY_REPORT_OUT_PHRASES_H
#define FERRY_REPORT_OUT_PHRASES_H

#include "protocol/document.h"

typedef struct {
    char text[48];
} ferry_phrase;

/* Only all is 100%, and only none is 0%. */
ferry_phrase ferry_phrase_percent(double percent);

/* What the shares are of: "the GPU time", unless the CPU device gave them. */
const char *ferry_phrase_time(const json_t *report);

/* "MATCH". */
ferry_phrase ferry_phrase_verdict(const json_t *report);

/* The cells of a kernel's row; "" for what is not known. */
typedef struct {
    ferry_phrase state, share, launches, speed, registers;
} ferry_phrase_row;
ferry_phrase_row ferry_phrase_kernel(const json_t *kernel);

/* What a port's state rests on: "96 launches, bit-identical". Adds nothing for a C++ kernel. */
void ferry_phrase_evidence(const json_t *kernel, ferry_text *text);

/* A line for each difference that stands, and for the latest pass of each kind. Then one for
 * what the port writes atomically, one for what any of its threads may write, and its coverage. */
void ferry_phrase_entries(const json_t *kernel, ferry_strings *lines);

/* "24 up to 1; 3 over 2^32". Adds nothing if no finite floats were unequal. */
void ferry_phrase_ulps(const json_t *kernel, ferry_text *text);

/* "bit for bit", or "with --rel 1e-9, every 100". */
void ferry_phrase_judging(const json_t *run, ferry_text *text);

/* The count under a key, with thousands separators. */
ferry_grouped_count ferry_phrase_number(const json_t *object, const char *key);

/* "5 of 7 kernels are verified in Rust" */
void ferry_phrase_count(const json_t *report, ferry_text *text);

/* "launch 3, rank 2: out[17]  C++ 0.5  Rust 0.25" */
void ferry_phrase_divergence(const json_t *divergence, ferry_text *text);

/* "4 processes on NVIDIA H200, CUDA 13.0" */
void ferry_phrase_machine(const json_t *run, ferry_text *text);

/* "1", "16", "2^32", "more". */
const char *ferry_phrase_ulp_bucket(size_t index);

#endif
