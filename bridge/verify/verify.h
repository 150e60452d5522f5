/* ferry verify: runs a command as it is, then with kernels swapped, and judges the two. */
#ifndef FERRY_VERIFY_VERIFY_H
#define FERRY_VERIFY_VERIFY_H

#include "settings/settings.h"

/* Prints the verdict, writes its JSON, and returns the exit status. Whatever else is wrong, it
 * first puts back the files of verifies that were killed. It holds the stopping signals from then
 * on. */
int ferry_verify(const ferry_settings *settings);

#endif
