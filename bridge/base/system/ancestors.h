/* What /proc says of the processes that this one descends from. Nothing here logs. */
#ifndef FERRY_BASE_SYSTEM_ANCESTORS_H
#define FERRY_BASE_SYSTEM_ANCESTORS_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int pid;
    int parent;
    unsigned long long start; /* in ticks since the node started */
    char name[32];
} ferry_ancestor;

bool ferry_ancestor_read(int pid, ferry_ancestor *process);

/* A file in its folder, such as "environ"; or NULL. */
FILE *ferry_ancestor_open(int pid, const char *part);

#endif
