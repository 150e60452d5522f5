/* The write log: what the processes of one run tell ferry about the files that they change.
 *
 * It is a folder in the journal's folder. Its entries are symbolic links, since every shared file
 * system makes one, text and all, in one step, and the first process to try wins.
 *
 *   host         the node that ferry runs on
 *   remote       a process on another node has opened a file that was there before
 *   ended        the command has exited 0, so its ranks have ended too
 *   KEY          "KIND SCOPE NUMBER PATH": what the canonical PATH was before the run touched it.
 *                KEY is the hash of PATH. NUMBER is a file's inode, or a folder's mode.
 *   KEY.old      that file or link itself, or a copy. It is there before PATH is changed.
 *   KEY.removed  the run has removed or renamed PATH at some time
 *   KEY.bare     the name of a program that changed PATH, and that libferry.so was not in
 *   read-KEY     the PATH of a file that the run read before it had changed it
 *   lost-KEY     how kernels may have run without libferry.so: "app loaded the CUDA driver" */
#ifndef FERRY_PROTOCOL_TRACKER_H
#define FERRY_PROTOCOL_TRACKER_H

#define FERRY_TRACKER_NAME "libferry-tracker.so"
#define FERRY_TRACKER_PART "lib/ferry/" FERRY_TRACKER_NAME
#define FERRY_TRACKER_VARIABLE "FERRY_INTERNAL_WRITES" /* the log's folder */

/* Under --stdout: the inode of the pipe that the job prints to, and straight after it the folder,
 * RUN/stdout, in which rank 3 is to print to rank-3.txt. */
#define FERRY_TRACKER_PRINTED_VARIABLE "FERRY_INTERNAL_PRINTED"
#define FERRY_TRACKER_PRINTED "stdout"
#define FERRY_TRACKER_PRINTED_RANK "rank-"

#define FERRY_TRACKER_HOST "host"
#define FERRY_TRACKER_REMOTE "remote"
#define FERRY_TRACKER_ENDED "ended"
#define FERRY_TRACKER_OLD ".old"
#define FERRY_TRACKER_REMOVED ".removed"
#define FERRY_TRACKER_BARE ".bare"
#define FERRY_TRACKER_READ "read-"
#define FERRY_TRACKER_LOST "lost-"

typedef enum {
    FERRY_TRACKER_ABSENT = 'a',
    FERRY_TRACKER_FILE = 'f', /* a regular file or a link */
    FERRY_TRACKER_FOLDER = 'd'
} ferry_protocol_tracker_kind;

enum {
    FERRY_TRACKER_SHARED = 's',
    FERRY_TRACKER_LOCAL = 'l' /* on a disk that only ferry's node has */
};

#endif
