/* The executable and the libraries of this process, and which builds they are. */
#ifndef FERRY_PRELOAD_HOOK_OBJECTS_H
#define FERRY_PRELOAD_HOOK_OBJECTS_H

#include "preload/session.h"

/* The object that `address` lies in, or for NULL the executable; a NULL path if there is none. The
 * strings live as long as the process. The caller holds the session's lock. */
ferry_record_object ferry_objects_find(ferry_session *session, const void *address);

/* Whether `address` lies in the executable. */
bool ferry_objects_in_program(const void *address);

/* Whether both lie in one segment of one object. */
bool ferry_objects_same_segment(const void *a, const void *b);

/* Enters all that are loaded now among the session's objects. */
void ferry_objects_note_all(ferry_session *session);

#endif
