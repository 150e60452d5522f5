/* What the port that a replay tests says about a capture's arguments. */
#ifndef FERRY_REPLAY_STAGE_PORT_H
#define FERRY_REPLAY_STAGE_PORT_H

#include "kernel/kernel_file.h"
#include "record/capture.h"

/* Takes the plan of the replay that started this process, and sends errors back to it. Returns
 * false if none did. */
bool ferry_replay_begin(void);

/* The manifest's account of the selected port for `capture`, from the plan's kernel file; NULL if
 * there is none. It lives as long as the process. */
const ferry_kernel *ferry_replay_port(const ferry_capture *capture);

/* What lies at `offset` among the arguments. */
typedef struct {
    size_t parameter;
    bool may_point;            /* false if the port takes it for something other than an address */
    const ferry_type *pointee; /* NULL if unknown */
} ferry_replay_word;

/* `port` may be NULL. Adds the word's name, such as "cells.rho", to `name`. */
ferry_replay_word ferry_replay_word_at(const ferry_capture *capture, const ferry_kernel *port,
                                       uint64_t offset, ferry_text *name);

#endif
