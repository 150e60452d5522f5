/* The C file through which a program is linked with its ports. It holds the kernel file, and a host
 * function for each kernel that the program declares and no longer defines. */
#ifndef FERRY_GENERATE_LINKAGE_H
#define FERRY_GENERATE_LINKAGE_H

#include "program/port_check.h"

typedef struct {
    const ferry_kernel_file *file;
    const char *entries;            /* as ferry_selection_entries gives them */
    const ferry_pairings *pairings; /* all of which fit */
    const ferry_text *stand_ins;    /* their fatbin; empty if every kernel has its body */
    bool per_thread;                /* stream 0 is the thread's own */
} ferry_linkage;

/* Why no host function can take these parameters as C++ passes them, or NULL. Free it. */
char *ferry_linkage_obstacle(const ferry_declaration *declaration);

void ferry_linkage_write(const ferry_linkage *linkage, ferry_text *text);

/* How such a file begins. */
#define FERRY_LINKAGE_MARK "/* Written by ferry link."

#endif
