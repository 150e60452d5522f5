/* What the parts of ferry migrate share. */
#ifndef FERRY_MIGRATE_MIGRATION_H
#define FERRY_MIGRATE_MIGRATION_H

#include "migrate/steps.h"
#include "report/runs/usage.h"

/* A C++ kernel that the job launches. */
typedef struct {
    const ferry_record_kernel *seen; /* in the profile */
    const char *program;             /* that launched it first */
    int rank;                        /* the lowest that launched it; -1 outside a launcher */
    const json_t *entry;             /* in the crate's ferry.port; NULL if it was not translated */
    const char *port;                /* its kernel in the kernel file, or NULL */
    bool left_out;                   /* by --only or --except */
    bool excused;                    /* by --allow-idle */
    bool chosen;                     /* it has a port, and nothing speaks against that so far */
    ferry_strings left;              /* sentences on what is left to do by hand */
} ferry_migration_kernel;

typedef struct {
    const ferry_settings *settings;
    const char *crate;
    ferry_steps steps;
    char *profile; /* its results folder */
    ferry_record_set records;
    ferry_usage usage;
    ferry_migration_kernel *kernels; /* the hottest first */
    size_t count;
    json_t *state;     /* the crate's ferry.port */
    char *kernel_file; /* the path */
    char *code;        /* hashes of the kernel file and of the programs */
    ferry_arena arena;
    ferry_strings problems; /* that are no one kernel's */
    ferry_strings remarks;
    bool differs; /* some step has found a difference that nothing has mended */
} ferry_migration;

/* The stages, in order. Each fails only if the next cannot follow. */
ferry_status ferry_migration_profile(ferry_migration *self);
ferry_status ferry_migration_port(ferry_migration *self);
ferry_status ferry_migration_verify(ferry_migration *self);
ferry_status ferry_migration_tune(ferry_migration *self);
ferry_status ferry_migration_probe(ferry_migration *self);

/* NULL if the profile did not launch it. */
ferry_migration_kernel *ferry_migration_find(ferry_migration *self, const char *symbol);

/* Writes the report, prints the table, and gives the exit status. */
int ferry_migration_conclude(ferry_migration *self);

/* Translates kernels again at their next level of caution, and builds the crate. */
ferry_status ferry_migration_port_again(ferry_migration *self, ferry_migration_kernel **kernels,
                                        size_t count);

/* Reads the crate's state and its kernel file again. */
ferry_status ferry_migration_read_crate(ferry_migration *self);

/* Captures the first launch of each kernel that is wanted. `depends` is as a step has it. */
ferry_status ferry_migration_capture(ferry_migration *self, const bool *wanted, const char *depends,
                                     const char *folder);

/* A login node has none, although the job has. */
bool ferry_migration_has_gpu(const ferry_migration *self);

/* Adds the flags that select the chosen ports, and gives their number. */
size_t ferry_migration_select(const ferry_migration *self, ferry_strings *words);

/* Adds the flags for a comparison that the user has left open. */
void ferry_migration_add_judging(const ferry_migration *self, ferry_strings *words);

#endif
