/* Captures: one launch of a C++ kernel, with its code and its memory, in one file.
 * See docs/reference/formats.md. Memory passes through in pieces, so it may be of any size. */
#ifndef FERRY_RECORD_CAPTURE_H
#define FERRY_RECORD_CAPTURE_H

#include "base/hash.h"
#include "base/text.h"

#include <stdio.h>

#define FERRY_CAPTURE_VERSION 1
#define FERRY_CAPTURE_SUFFIX ".capture"
#define FERRY_CAPTURE_PARTIAL_SUFFIX ".partial" /* while it is being written */

/* The format's limits. */
#define FERRY_CAPTURE_CODE_BYTES (UINT64_C(4) << 30)
#define FERRY_CAPTURE_REGION_BYTES (UINT64_C(1) << 44)
enum {
    FERRY_CAPTURE_PIECE_BYTES = 4 << 20,
    FERRY_CAPTURE_INDEX_BYTES = 64 << 20,
    FERRY_CAPTURE_ARGUMENT_BYTES = 32 << 10,
    FERRY_CAPTURE_POINTERS = 1 << 24
};

/* An allocation or a variable. */
typedef struct {
    uint64_t address; /* in the program */
    uint64_t size;
    const char *variable; /* its symbol, if it is one */
    bool written;         /* the kernel can write it */
    bool joined;          /* it must lie right behind the one before, for a pointer to their seam */
    uint8_t stores;       /* FERRY_STORES_*; 0 if nothing is known */
} ferry_capture_region;

/* As a `holder`, the launch's arguments. As a `target`, a function. */
#define FERRY_CAPTURE_NO_REGION UINT32_MAX

/* Eight bytes that hold an address. It is stored as it stands here. */
typedef struct {
    uint32_t holder;
    uint32_t target;
    uint64_t offset; /* in the holder */
    uint64_t delta;  /* from the start of the target */
    uint32_t stores; /* FERRY_STORES_*, of the writes through it */
    uint32_t guess;  /* 1 if neither the kernel nor its signature shows that it is an address */
} ferry_capture_pointer;

typedef struct {
    uint32_t offset;
    uint32_t size;
} ferry_capture_parameter;

/* Where a capture's floats come from. */
typedef enum {
    FERRY_CAPTURE_OF_PROGRAM,
    FERRY_CAPTURE_VARIED,   /* ferry changed them, so that any NaN has to equal any NaN */
    FERRY_CAPTURE_NONFINITE /* and made some NaN or infinite */
} ferry_capture_variety;

typedef struct {
    const char *ferry_version;
    const char *program; /* without its folder */
    const char *device;  /* its name */
    int rank;            /* -1 outside a launcher */

    const char *symbol;
    uint64_t launch; /* from 1, among this kernel's in its process */
    unsigned grid[3];
    unsigned block[3];
    unsigned cluster[3]; /* zeros if the launch gave none */
    unsigned shared;
    bool cooperative;

    ferry_capture_parameter *parameters;
    size_t parameter_count;
    char *arguments;
    size_t argument_bytes;
    const char *code; /* as cuModuleLoadData takes it */
    size_t code_bytes;
    ferry_capture_region *regions;
    size_t region_count;
    ferry_capture_pointer *pointers; /* by holder, then offset; they do not overlap */
    size_t pointer_count;
    ferry_capture_variety variety;
} ferry_capture;

/* Moves one piece of a region between `bytes` and the device. It logs its own failure. */
typedef ferry_status ferry_capture_mover(void *context, size_t region, uint64_t offset, char *bytes,
                                         size_t length);

/* Writes a new file in `folder`, named after the kernel `name`, the launch and the rank. It
 * replaces nothing, and leaves nothing if it fails. Needs only libc and zstd. Free the path. */
ferry_status ferry_capture_write(const ferry_capture *capture, const char *folder, const char *name,
                                 ferry_capture_mover *fetch, void *context, char **path);

/* A capture that is being read. */
typedef struct {
    ferry_capture capture;
    char *path;

    FILE *stream; /* the rest is private */
    off_t memory_at;
    ferry_hash memory_chain;
    ferry_arena arena;
} ferry_capture_file;

/* Reads all but the memory. A file that is cut, damaged or of a later version is an error that
 * names it. On success every index and offset in the capture is within bounds. */
ferry_status ferry_capture_open(const char *path, ferry_capture_file *file);

/* Hands over every piece of memory in order, each after checking it. With no `deliver` it only
 * checks. It can be called again. */
ferry_status ferry_capture_read_memory(ferry_capture_file *file, ferry_capture_mover *deliver,
                                       void *context);

void ferry_capture_close(ferry_capture_file *file);

/* Rewrites the pointers in a piece of `holder`, for regions that now start at `bases`. A pointer
 * to a function becomes its `delta`. */
void ferry_capture_relocate(const ferry_capture *capture, const uint64_t *bases, uint32_t holder,
                            uint64_t offset, char *bytes, size_t length);

#endif
