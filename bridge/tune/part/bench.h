/* Running a port and its forms on captures: for their bits, and for their times. */
#ifndef FERRY_TUNE_PART_BENCH_H
#define FERRY_TUNE_PART_BENCH_H

#include "replay/vary/port_launch.h"
#include "tune/part/times.h"

/* The original, the plain port or a form. */
typedef struct {
    enum {
        FERRY_TUNE_ORIGINAL,
        FERRY_TUNE_PLAIN,
        FERRY_TUNE_FORM
    } kind;
    ferry_kernel_form form;
    ferry_staged_port loaded;
    ferry_tune_times times;
} ferry_tune_contender;

typedef struct {
    ferry_stage stage;
    ferry_kernel_arguments arguments;
    bool disturbed;  /* the launch changes nothing, unless its memory is changed first */
    ferry_hash bits; /* of what the plain port leaves */
} ferry_tune_capture;

/* It lasts as long as the process. */
typedef struct {
    ferry_tune_capture *captures;
    size_t count;
    ferry_kernel_form_writer writer;
    ferry_tune_contender original;
    ferry_tune_contender plain;
    const char *obstacle; /* why no form can be tried on these captures; or NULL */
    ferry_arena arena;
    char *piece;
} ferry_tune_bench;

/* Needs ferry_replay_begin. */
ferry_status ferry_tune_bench_open(char *const *paths, size_t count, ferry_tune_bench *bench);

/* From now on, the plain port and its forms are those that repeated launches run. `fewer_checks`
 * tells whether their code is other than before. `found` is false, and nothing changes, if the port
 * has no such launches. */
ferry_status ferry_tune_bench_repeat(ferry_tune_bench *bench, bool *found, bool *fewer_checks);

/* Adds a module with that form to `ptx`. False if the port has none that suits all the captures. */
bool ferry_tune_bench_write(ferry_tune_bench *bench, const ferry_ptx_form *form, ferry_text *ptx,
                            ferry_tune_contender *contender);

/* Has the driver compile that. Any thread may call it. */
ferry_status ferry_tune_bench_load(const ferry_tune_bench *bench, const char *ptx,
                                   ferry_tune_contender *contender);

/* Whether it leaves the plain port's bits on every capture, and does not panic. */
ferry_status ferry_tune_bench_check(ferry_tune_bench *bench, const ferry_tune_contender *contender,
                                    bool *same);

/* Sets their times. They take turns, and each launch starts from its capture's memory. */
ferry_status ferry_tune_bench_time(ferry_tune_bench *bench, ferry_tune_contender *const *contenders,
                                   size_t count, size_t runs);

#endif
