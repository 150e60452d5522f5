/* Jobs whose program is linked with its ports. Where such a port's C++ body is kept, the program
 * leaves the kernel to libferry.so, and it is then swapped or compared like any other. */
#ifndef FERRY_JOB_LAUNCH_LINKED_H
#define FERRY_JOB_LAUNCH_LINKED_H

#include "job/launch.h"

/* Fills in the kernel file and the selection. A command that compares takes them from a linked
 * program among its operands, if the settings name no kernel file. */
ferry_status ferry_launch_linked_select(const ferry_settings *settings, ferry_launch *launch);

#endif
