/* Making the files ready for the next trial, and telling what the last did to them. Only what the
 * job's own processes wrote is touched. */
#ifndef FERRY_VERIFY_RUN_CLEAR_UP_H
#define FERRY_VERIFY_RUN_CLEAR_UP_H

#include "verify/run/collect.h"

/* Resets the copied files, undoes the trial's other writes, and names them in the verdict. */
ferry_status ferry_clear_up(ferry_verify_session *session, const ferry_collection *collection);

/* Before the user's files go back: gives up the names that others have written to meanwhile. */
ferry_status ferry_clear_up_release(ferry_verify_session *session);

#endif
