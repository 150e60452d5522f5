/* Getting libferry.so, its plan and a device into a program: shared by `run` and `verify`. */
#ifndef FERRY_JOB_LAUNCH_H
#define FERRY_JOB_LAUNCH_H

#include "kernel/kernel_file.h"
#include "settings/settings.h"

#define FERRY_SHADOW_PART "share/ferry/shadow.ptx"

typedef struct {
    const ferry_settings *settings;
    ferry_kernel_file kernels; /* all zero without --kernels */
    ferry_strings selected;    /* the names of the ports left by --only and --except */
    ferry_strings bodiless;    /* others of those, which the program has with no C++ body */
    char *unlinked;            /* as the plan has them; it stays if `selected` is narrowed */
    const char *canary;        /* one of them, to have its results perturbed; or NULL */
    uint64_t canary_launches;  /* how many of its launches, at most, in each process */
    bool times_copy;           /* a shadow times the copy for repeated launches */
    bool nans_alike;           /* in a shadow, any NaN equals any NaN */
    char *inspector;
    char *pmix;
    char *decisions; /* as the plan has them; NULL unless `run` swaps */
} ferry_launch;

typedef enum {
    FERRY_LAUNCH_RUN,      /* swap */
    FERRY_LAUNCH_BASELINE, /* verify's first run: match and count, but swap nothing */
    FERRY_LAUNCH_SWAPPED,  /* verify's second run: swap or shadow, and time first swaps exactly */
    FERRY_LAUNCH_BARE /* a part of ferry that gets the device and the plan, but no libferry.so */
} ferry_launch_mode;

/* Does all that can fail before a program starts: reads the kernel file, resolves the selection,
 * and checks that the device is there. `settings` must outlive the result. */
ferry_status ferry_launch_prepare(const ferry_settings *settings, ferry_launch *launch);
void ferry_launch_free(ferry_launch *launch);

/* Adds the changes to the environment, in the form of ferry_environment_apply, under which a
 * program and its children write their records to the folder `records`. */
ferry_status ferry_launch_environment(const ferry_launch *launch, ferry_launch_mode mode,
                                      const char *records, ferry_strings *changes);

/* Adds a change that puts `library` at one end of LD_PRELOAD. */
ferry_status ferry_launch_preload(ferry_strings *changes, const char *library, bool first);

/* The absolute path that --results gives, or else that of a new folder under ferry-results/, which
 * the ranks of one launch agree on. The folder is not made. Free the path. */
char *ferry_launch_results_folder(const ferry_settings *settings);

#endif
