/* Runs cases through the CUDA driver API, on whichever device the process is given. */
#ifndef FERRY_TESTS_CONFORMANCE_DEVICE_H
#define FERRY_TESTS_CONFORMANCE_DEVICE_H

#include "conformance/values.h"

/* Loads the kernels, and gives a line that names the device and its driver. */
const char *device_open(const suite *cases);

/* The results last until the next call. */
const results *device_run(size_t index, const operands *inputs);

#endif
