/* Run records: one JSON file for each process that used CUDA. docs/formats.md has the format.
 *
 * libferry.so writes a record when the process first uses CUDA, when a port first diverges,
 * and when it stops the process or at exit. Only the last has `finished` set, so a process that was
 * killed leaves one that says so. */
#ifndef FERRY_RECORD_RECORD_H
#define FERRY_RECORD_RECORD_H

#include "core/cpu_report.h"
#include "core/text.h"
#include "record/shadow.h"

#define FERRY_RECORD_VERSION 1
#define FERRY_RECORD_SUFFIX ".record.json"

/* One C++ kernel that the process launched. Strings that do not apply are NULL. */
typedef struct {
    const char *symbol;
    const char *name;    /* demangled, without parameters */
    const char *port;    /* the selected Rust kernel that stands in for it; set in a baseline too */
    const char *track;   /* "safe", "mixed" or "raw" */
    const char *checked; /* how far the signature was checked: "types" or "sizes" */
    const char *unchecked; /* what that left out, in words */
    const char *refusal;   /* the message of the first refusal */
    uint64_t launches;    /* all that the driver accepted; a graph's count each time that it runs */
    uint64_t swaps;       /* those of them that ran the port */
    uint64_t specialized; /* those swaps that ran a variant made by --specialize */
    uint64_t errors;      /* launches that the driver rejected */
    /* When the port first ran, in nanoseconds by the clock of the records' file system; 0 if it
     * never did. Under `verify`, a file written later has a greater modification time, and a file
     * written earlier does not. */
    int64_t first_swap_ns;
    uint64_t perturbed; /* swaps whose results a canary run changed */
    /* Under `ferry capture`, launches into streams if it was chosen here; under a shadow with
     * --capture, 1 once it has diverged. */
    uint64_t capturable;
    uint64_t captured;
    const ferry_shadow_record *shadow; /* NULL unless the run shadows this kernel */
} ferry_record_kernel;

typedef struct {
    const char *uuid;
    const char *name;
} ferry_record_gpu;

typedef struct {
    const char *path; /* where it was read from */
    const char *ferry_version;
    int rank;        /* -1 outside a launcher */
    int world;       /* 0 if the launcher did not say */
    const char *job; /* shared by the ranks of one launch; "" if unknown */
    const char *host;
    int pid;
    const char *program;
    const char *device; /* "gpu" or "cpu", as found rather than as asked for */
    int driver_version;
    const ferry_record_gpu *gpus; /* those that it launched on */
    size_t gpu_count;
    const char *kernel_file; /* NULL if there was none */
    const char *kernel_hash;
    bool swapping; /* false in a baseline, and in a run that shadows */
    bool shadowing;
    bool finished; /* it reached exit */
    /* Why this process cannot be trusted: ferry stopped it, the GPU faulted, or it launched kernels
     * in a way that ferry could not follow. NULL if there is no such reason. */
    const char *trouble;
    ferry_cpu_report cpu;
    const ferry_record_kernel *kernels;
    size_t kernel_count;
} ferry_record;

/* Adds the record as JSON. Needs only libc. */
void ferry_record_format(const ferry_record *record, ferry_text *text);

typedef struct {
    ferry_record *records; /* by job, then rank */
    size_t count;
    ferry_arena arena;
} ferry_record_set;

/* Reads every record in a folder; a folder that is missing has none. A record that is damaged, or
 * of a later version, is an error that names it. */
ferry_status ferry_record_set_read(const char *folder, ferry_record_set *set);

/* Likewise, but also on failure `set` holds all that could be read, and must be freed. */
ferry_status ferry_record_set_salvage(const char *folder, ferry_record_set *set);
void ferry_record_set_free(ferry_record_set *set);

#endif
