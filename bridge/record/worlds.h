/* The launches of a job, and what became of each of their ranks. */
#ifndef FERRY_RECORD_WORLDS_H
#define FERRY_RECORD_WORLDS_H

#include "record/record.h"

/* The processes of one launch. Those outside any launcher make one of size 0. Its lists have runs
 * of ranks that left no record: "3", "8-11". */
typedef struct {
    int size;
    size_t processes; /* that left a record; 0 if none of it used CUDA */
    bool pooled;      /* it has no name and some rank twice, and so may be several launches */
    ferry_strings without_cuda; /* they had libferry.so throughout, and never used CUDA */
    ferry_strings lost;         /* a process of theirs started, and was not seen to end */
    ferry_strings missing;      /* they left no trace */
} ferry_record_world;

typedef struct {
    ferry_record_world *items;
    size_t count;
} ferry_record_worlds;

ferry_record_worlds ferry_record_worlds_find(const ferry_record_set *set);
void ferry_record_worlds_free(ferry_record_worlds *worlds);

#endif
