/* The CUDA toolkit: the one that the user has chosen, or else the one that ferry was built with. */
#ifndef FERRY_BASE_SYSTEM_TOOLKIT_H
#define FERRY_BASE_SYSTEM_TOOLKIT_H

#include "base/status.h"

/* Finds a file of it, such as "bin/ptxas". `purpose` says in the error what needs it. */
ferry_status ferry_toolkit_find(const char *relative, const char *purpose, char **path);

#endif
