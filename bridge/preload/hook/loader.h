/* The dynamic loader, seen from behind ferry's own dlsym. */
#ifndef FERRY_PRELOAD_HOOK_LOADER_H
#define FERRY_PRELOAD_HOOK_LOADER_H

#include <stdbool.h>

/* The definition that comes after libferry.so's, as RTLD_NEXT gives it. */
void *ferry_loader_next(const char *symbol);

/* The driver's own definition; NULL if it has none, or if the program has not loaded it. */
void *ferry_loader_driver_symbol(const char *symbol);

/* Whether the CUDA runtime's calls of dlsym come here. */
bool ferry_loader_intercepts(void);

#endif
