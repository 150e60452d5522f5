/* Finding the GPU that kernels are tuned on. */
#ifndef FERRY_TUNE_GPU_H
#define FERRY_TUNE_GPU_H

/* Starts the driver. Gives NULL and the first device's architecture, such as 90, or else why there
 * is no GPU. */
const char *ferry_tune_find_gpu(unsigned *architecture);

#endif
