/* The public interface of libferry.so. */
#ifndef FERRY_FERRY_H
#define FERRY_FERRY_H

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

#ifdef __cplusplus
}
#endif

#endif
