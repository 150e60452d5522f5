/* What the port that a replay tests says about a capture's arguments. */
#ifndef FERRY_REPLAY_STAGE_PORT_H
#define FERRY_REPLAY_STAGE_PORT_H

#include "kernel/interface.h"
#include "kernel/kernel_file.h"
#include "protocol/plan.h"
#include "record/capture.h"

/* Takes the plan of the replay that started this process, and sends errors back to it. Returns
 * false if none did. */
bool ferry_replay_begin(void);

const ferry_plan *ferry_replay_plan(void);
const ferry_kernel_file *ferry_replay_kernel_file(void);

/* The selected port for `capture`; NULL if there is none. */
const ferry_kernel_port *ferry_replay_find_port(const ferry_capture *capture);

/* The PTX name of the selected port for `capture`; NULL if there is none. */
const char *ferry_replay_entry(const ferry_capture *capture);

/* The manifest's account of the selected port for `capture`, from the plan's kernel file; NULL if
 * there is none. It lives as long as the process. */
const ferry_kernel *ferry_replay_port(const ferry_capture *capture);

/* What lies at `offset` among the arguments. Adds its name to `name`. `port` may be NULL. */
ferry_interface_word ferry_replay_word_at(const ferry_capture *capture, const ferry_kernel *port,
                                          uint64_t offset, ferry_text *name);

#endif
