/* Rank marks: how a rank that never uses CUDA, and so leaves no run record, is accounted for.
 *
 * They are symbolic links in a folder beside the records.
 *
 *   SIZE,RANK,JOB,HOST.PID   a process of that rank has started
 *   SIZE,RANK,JOB,ended      one has ended in good order without using CUDA, and took its own away
 *
 * So a process leaves its own mark behind if it uses CUDA, is killed, or becomes a program that
 * libferry.so is not in. A shell only takes its own away: a rank whose script starts no program
 * has gone missing. Only libferry.so reads the others:
 *
 *   size,RANK,JOB            holds the number of ranks, where a PMIx server had to be asked
 *   done,RANK,JOB            under --expect-status: a process that used CUDA has ended */
#ifndef FERRY_PROTOCOL_RANK_MARKS_H
#define FERRY_PROTOCOL_RANK_MARKS_H

#include "base/file.h"

#define FERRY_RANK_MARKS_FOLDER FERRY_PATH_OWN_PREFIX "ranks"
#define FERRY_RANK_MARKS_ENDED "ended"

#endif
