/* The parts of a verdict that say which code and which job it is of. Each is a new reference. */
#ifndef FERRY_VERIFY_DESCRIBE_H
#define FERRY_VERIFY_DESCRIBE_H

#include "protocol/document.h"
#include "verify/run/session.h"

/* The "build": the ports of the kernel file, and its sources, with their hashes. */
json_t *ferry_describe_build(const ferry_launch *launch);

/* Likewise for the ports that the program of a trial is linked with. NULL if it has none. */
json_t *ferry_describe_linked(const ferry_trial *trial, const ferry_verdict *verdict);

/* The "job", before it runs. Until it is settled, its "for_baseline" is what ferry_saved_describe
 * gives, so that the inputs are read only once. */
ferry_status ferry_describe_job(const ferry_verify_session *session, json_t **job);

/* After it has run: drops the files that it wrote from its inputs, and adds the others that it
 * read, and what a pipe gave it. */
void ferry_describe_settle_job(const ferry_verify_session *session, json_t *job);

#endif
