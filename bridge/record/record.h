/* Run records: one JSON file for each process that used CUDA. See docs/reference/formats.md.
 *
 * libferry.so writes a record when the process first uses CUDA, when a port first diverges,
 * and when it stops the process or at exit. Only the last has `finished` set, so a process that was
 * killed leaves one that says so. */
#ifndef FERRY_RECORD_RECORD_H
#define FERRY_RECORD_RECORD_H

#include "base/text.h"
#include "protocol/cpu_report.h"
#include "record/shadow.h"

#define FERRY_RECORD_VERSION 1
#define FERRY_RECORD_SUFFIX ".record.json"

#define FERRY_RECORD_SHAPES 8 /* the most that are kept of a kernel's launch shapes */
#define FERRY_RECORD_NULL '0'

typedef struct {
    const char *shape; /* "(8, 8, 1), (32, 4, 2)", as between <<< and >>> */
    uint64_t launches;
} ferry_record_shape;

/* The sizes that a shape's text gives. */
void ferry_record_shape_sizes(const ferry_record_shape *shape, unsigned grid[3], unsigned block[3]);

/* Under `verify`, the times of a port's swaps: so many were made up to then, since the time before.
 * The closest times are joined, so that there are at most FERRY_RECORD_TIMES. */
#define FERRY_RECORD_TIMES 32
typedef struct {
    int64_t ns; /* by the clock of first_swap_ns */
    uint64_t swaps;
} ferry_record_time;

/* `times` has room for one more than FERRY_RECORD_TIMES. */
void ferry_record_times_add(ferry_record_time *times, size_t *count, ferry_record_time added);

/* One C++ kernel that the process launched. Strings that do not apply are NULL. */
typedef struct {
    const char *symbol;
    const char *name;   /* demangled, without parameters */
    const char *port;   /* the selected Rust kernel that stands in for it; set in a baseline too */
    const char *track;  /* "safe", "mixed" or "raw" */
    const char *atomic; /* the names of the port's buffers of atomics */
    const char *unordered; /* and of what any of its threads may write */
    const char *calls;     /* how much of the port is C++, in words */
    const char *foreign;   /* the other compiler that made it, and how it is called */
    const char *checked;   /* how far the signature was checked: "types" or "sizes" */
    const char *unchecked; /* what that left out, in words */
    const char *refusal;   /* the message of the first refusal */
    bool misfit;           /* the launch checks refused some launch */
    uint64_t launches;    /* all that the driver accepted; a graph's count each time that it runs */
    uint64_t swaps;       /* those of them that ran the port */
    uint64_t specialized; /* those swaps that ran a variant made by --specialize */
    uint64_t tuned;       /* launches and graph nodes that were given a tuned form of the port */
    uint64_t repeated;    /* those that left out the checks which an equal launch had passed */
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
    const char *object;  /* if it has a port: the executable or library that holds it */
    const char *pairing; /* then: a hash of that object's build and the program's */
    const char *code;    /* then: ferry_code_hash of it, if its code can be read */
    const char
        *port_code; /* ferry_program_port_code of its port, or of itself if it is a linked one */
    const char *replaces; /* if it is itself a port that the program was linked with: of what */
    int registers;        /* 0 if unknown */
    int port_registers;
    uint64_t in_graphs;       /* those of its launches that were a graph's */
    uint64_t timed_in_graphs; /* those of them that are not in the record's graph_ns */
    /* In runs that time kernels: the GPU time of the launches that are not, from a sample of them.
     */
    uint64_t cpp_ns;
    uint64_t rust_ns;
    /* In a profile: a character for each 8 bytes of its parameters, which is FERRY_RECORD_NULL if
     * they were zero in some launch. */
    const char *nulls;
    const ferry_record_shape *shapes; /* in a profile */
    size_t shape_count;
    const ferry_record_time *swap_times; /* the earliest first */
    size_t swap_time_count;
    const ferry_record_shadow_record *shadow; /* NULL unless the run shadows this kernel */
} ferry_record_kernel;

/* The launches that its times are of. */
static inline uint64_t ferry_record_kernel_timed(const ferry_record_kernel *kernel)
{
    return kernel->launches - kernel->in_graphs + kernel->timed_in_graphs;
}

typedef struct {
    const char *uuid;
    const char *name;
} ferry_record_gpu;

/* An executable or a library. */
typedef struct {
    const char *path;
    const char *build; /* its build id, or else a hash of its file */
} ferry_record_object;

/* How far a process is under --then-stop. */
enum {
    FERRY_RECORD_COMPARING,
    FERRY_RECORD_COUNTED,  /* it has compared all that --count asks of the kernels that it runs */
    FERRY_RECORD_CUT_SHORT /* it was alive when ferry ended the job, and its counts are of then */
};

typedef struct {
    const char *path; /* where it was read from */
    struct {
        uint64_t launches, swaps, gpu_ns, compared, differed;
    } total;            /* over its kernels; worked out when it is read */
    const char *format; /* these two are filled in when it is written */
    int version;
    const char *ferry_version;
    int rank;        /* -1 outside a launcher */
    int world;       /* 0 if the launcher did not say */
    const char *job; /* shared by the ranks of one launch; "" if unknown */
    const char *host;
    int pid;
    const char *program;
    const char *build;   /* the program's */
    const char *command; /* its arguments, cut if they are long */
    const char *device;  /* "gpu" or "cpu", as found rather than as asked for */
    int driver_version;
    const ferry_record_gpu *gpus; /* those that it launched on */
    size_t gpu_count;
    const char *kernel_file; /* NULL if there was none */
    const char *kernel_hash;
    const char *linked_hash;  /* of the kernel file that the program was linked with, if any */
    const char *linked_ports; /* its kernels, with commas between them */
    bool swapping;            /* false in a baseline, and in a run that shadows */
    bool shadowing;
    bool finished; /* it reached exit */
    int progress;
    /* Why this process cannot be trusted: ferry stopped it, the GPU faulted, or it launched kernels
     * in a way that ferry could not follow. NULL if there is no such reason. */
    const char *trouble;
    ferry_protocol_cpu_report cpu;
    const ferry_record_kernel *kernels;
    size_t kernel_count;
    uint64_t graph_ns;                  /* the GPU time of its graphs, where kernels are timed */
    const ferry_record_object *objects; /* under `verify`: all that it had loaded */
    size_t object_count;
    const ferry_record_object *linked_sources; /* under --against: the ports', with their hashes */
    size_t linked_source_count;
} ferry_record;

/* Adds the record as JSON. Needs only libc. */
void ferry_record_format(const ferry_record *record, ferry_text *text);

/* Adds the counts, times and shapes of `part`. What `total` points to must be writable. */
void ferry_record_kernel_add(ferry_record_kernel *total, const ferry_record_kernel *part,
                             ferry_arena *arena);

typedef struct {
    ferry_record *records; /* by job, then rank */
    size_t count;
    ferry_strings marks; /* the names of the folder's rank marks */
    ferry_arena arena;
} ferry_record_set;

/* Whether its process left it as it meant to, and was not killed first. */
static inline bool ferry_record_is_final(const ferry_record *record)
{
    return record->finished || record->progress == FERRY_RECORD_CUT_SHORT;
}

/* Reads every record in a folder; a folder that is missing has none. A record that is damaged, or
 * of a later version, is an error that names it. */
ferry_status ferry_record_set_read(const char *folder, ferry_record_set *set);

/* Likewise for one file. Free the set in any case. */
ferry_status ferry_record_set_read_one(const char *path, ferry_record_set *set);

/* Reads a folder in memory that grows with the ranks and not with ranks times kernels: where a
 * kernel's entry is only counts, they are added to another record's entry for it. Of its
 * divergences, only the earliest is sure to be kept. Also on failure `set` holds all that could be
 * read, and must be freed. */
ferry_status ferry_record_set_merge(const char *folder, ferry_record_set *set);
void ferry_record_set_free(ferry_record_set *set);

#endif
