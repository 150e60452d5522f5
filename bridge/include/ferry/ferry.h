/* The public interface of libferry.so. */
#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FERRY_API __attribute__((visibility("default")))

/* The outcome of every call that can fail. A failure is logged to stderr once, where it is found.
 * Values are only ever added. */
typedef enum {
    FERRY_OK = 0,
    FERRY_NOT_FOUND = 1,   /* the thing asked for does not exist */
    FERRY_INVALID = 2,     /* malformed input */
    FERRY_MISMATCH = 3,    /* two things that must agree do not */
    FERRY_UNSUPPORTED = 4, /* well formed, but beyond what ferry can do */
    FERRY_TOO_LARGE = 5,   /* past a stated limit */
    FERRY_BUSY = 6,        /* another process holds it */
    FERRY_SYSTEM = 7,      /* the operating system refused */
    FERRY_DRIVER = 8,      /* the CUDA driver refused */
    FERRY_FAILED = 9,      /* a program that ferry ran did not succeed */
    FERRY_INTERRUPTED = 10 /* stopped by a signal */
} ferry_status;

/* The release, as "major.minor.patch". The string is static. */
FERRY_API const char *ferry_version(void);

/* A kernel file that the program has loaded itself. Its kernels are launched with the same checks
 * as a swap. It serves every device and thread. ferry.f90 has these for Fortran. */
typedef struct ferry_kernels ferry_kernels;

/* Needs a CUDA driver, and no context. */
FERRY_API ferry_status ferry_kernels_load(const char *path, ferry_kernels **kernels);

/* Launches `kernel` in the calling thread's context, which cudaSetDevice makes current.
 *
 * `stream` is a cudaStream_t or a CUstream, or null for the legacy default stream. `arguments`
 * points at each of the kernel's `count` parameters, as for cudaLaunchKernel; a slice with no
 * #[len] is a pointer followed by a size_t. Returns FERRY_MISMATCH, and launches nothing, if a
 * launch check fails. */
FERRY_API ferry_status ferry_kernels_launch(ferry_kernels *kernels, const char *kernel,
                                            const unsigned grid[3], const unsigned block[3],
                                            size_t shared_bytes, void *stream,
                                            void *const *arguments, size_t count);

/* Waits for the stream. Returns FERRY_FAILED, after logging where and why, if one of these
 * kernels has panicked since the last call. The context stays usable. */
FERRY_API ferry_status ferry_kernels_wait(ferry_kernels *kernels, void *stream);

/* Its kernels must have finished. Takes null. Logs a panic that no wait has reported. */
FERRY_API void ferry_kernels_unload(ferry_kernels *kernels);

#ifdef __cplusplus
}
#endif

#endif
