/* A staged capture's memory as named, typed arrays. */
#ifndef FERRY_REPLAY_STAGE_VIEWS_H
#define FERRY_REPLAY_STAGE_VIEWS_H

#include "replay/stage/stage.h"

typedef struct {
    char *name;
    ferry_type element;
    uint64_t address; /* on the device; of an argument, its offset among them */
    uint64_t count;
    size_t region; /* that it lies in, unless it is an argument */
} ferry_view;

typedef struct {
    ferry_view *items;
    size_t count;
} ferry_views;

/* Adds views that cover all memory. A buffer reaches from its pointer to the next one in its
 * allocation, or to the end. Bytes of no known type are unsigned. */
void ferry_views_of_memory(const ferry_stage *stage, ferry_views *views);

/* Adds the arguments that are not pointers. */
void ferry_views_of_arguments(const ferry_stage *stage, ferry_views *views);

void ferry_views_free(ferry_views *views);

#endif
