/* What the forms of a report say in the same words. Each adds plain text. */
#ifndef FERRY_REPORT_PHRASES_H
#define FERRY_REPORT_PHRASES_H

#include "core/document.h"

typedef struct {
    char text[48];
} ferry_phrase;

/* Only all is 100%, and only none is 0%. */
ferry_phrase ferry_phrase_percent(double percent);

/* "MATCH". */
ferry_phrase ferry_phrase_verdict(const json_t *report);

/* The cells of a kernel's row; "" for what is not known. */
typedef struct {
    ferry_phrase state, share, launches, speed, registers;
} ferry_phrase_row;
ferry_phrase_row ferry_phrase_kernel(const json_t *kernel);

/* "5 of 7 kernels are verified in Rust" */
void ferry_phrase_count(const json_t *report, ferry_text *text);

/* "launch 3, rank 2: out[17]  C++ 0.5  Rust 0.25" */
void ferry_phrase_divergence(const json_t *divergence, ferry_text *text);

/* "4 processes on NVIDIA H200, CUDA 13.0" */
void ferry_phrase_machine(const json_t *run, ferry_text *text);

/* "1", "16", "2^32", "more". */
const char *ferry_phrase_ulp_bucket(size_t index);

#endif
