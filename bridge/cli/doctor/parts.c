/* ferry's own files. */
#include "base/file.h"
#include "base/system/pmix.h"
#include "base/wording.h"
#include "cli/doctor/doctor.h"
#include "kernel/kernel_file.h"
#include "program/inspection.h"
#include "protocol/diff.h"
#include "protocol/proof.h"
#include "protocol/replay.h"
#include "protocol/tracker.h"
#include "protocol/variation.h"
#include "tune/result.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *path;
    int access;
} parts[] = {
    {"lib/libferry.so", R_OK},
    {"lib/libferry_link.a", R_OK},
    {"lib/ferry/cpu", X_OK},
    {FERRY_TRACKER_PART, R_OK},
    {FERRY_DIFF_PART, X_OK},
    {FERRY_INSPECTOR_PART, X_OK},
    {FERRY_PMIX_PART, X_OK},
    {FERRY_REPLAY_PART, X_OK},
    {FERRY_REPLAY_SAVE_PART, X_OK},
    {FERRY_VARIATION_PART, X_OK},
    {FERRY_PROOF_PART, X_OK},
    {FERRY_TUNE_PART, X_OK},
    {FERRY_SAMPLE_PART, X_OK},
    {"include/ferry/ferry.h", R_OK},
    {"include/ferry/contract.h", R_OK},
    {"include/ferry/checks.h", R_OK},
    {"include/ferry/launch.h", R_OK},
    {"share/ferry/cudarc/checks.rs", R_OK},
    {"share/ferry/cudarc/launch.rs", R_OK},
    {"share/ferry/kernels/Cargo.lock", R_OK},
    {"share/ferry/kernels/Cargo.toml", R_OK},
    {"share/ferry/kernels/ferry/Cargo.toml", R_OK},
    {"share/ferry/kernels/ferry-macros/Cargo.toml", R_OK},
};

static bool has_parts(const char *prefix)
{
    ferry_strings lacking = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(parts); i++) {
        char *path = ferry_format("%s/%s", prefix, parts[i].path);
        if (access(path, parts[i].access) != 0) {
            ferry_strings_add(&lacking, parts[i].path);
        }
        free(path);
    }
    bool whole = !lacking.count;
    if (!whole) {
        char *list = ferry_wording_list(&lacking);
        ferry_log("%s lacks %s, or you may not use them" FERRY_DOCTOR_REINSTALL, prefix, list);
        free(list);
    }
    ferry_strings_free(&lacking);
    return whole;
}

static bool library_loads(const char *prefix)
{
    if (strchr(prefix, ':')) {
        return ferry_fail(false,
                          "the dynamic loader cannot preload from %s\n"
                          "  Move ferry to a folder with no colon in its path.",
                          prefix);
    }
    char *path = ferry_format("%s/lib/libferry.so", prefix);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    free(path);
    __typeof__(ferry_version) *version = library ? dlsym(library, "ferry_version") : NULL;
    if (!version) {
        return ferry_fail(false, "cannot load %s" FERRY_DOCTOR_REINSTALL, dlerror());
    }
    if (strcmp(version(), ferry_version()) != 0) {
        return ferry_fail(false, "ferry is %s, and its libferry.so is %s" FERRY_DOCTOR_REINSTALL,
                          ferry_version(), version());
    }
    return true;
}

/* With no arguments, each of ferry's executables says in ferry's name what it is for. */
static bool starts(const char *prefix, const char *part)
{
    char *program = ferry_format("%s/%s", prefix, part);
    char *lacking = ferry_doctor_lacking(program);
    ferry_text said = {0};
    bool started = !lacking &&
                   ferry_doctor_ask((char *[]){program, NULL}, &said) == FERRY_EXIT_TROUBLE &&
                   ferry_starts_with(ferry_text_view(&said), "ferry");
    if (lacking) {
        ferry_log("%s needs %s\n  Install that, or add its folder to LD_LIBRARY_PATH.", part,
                  lacking);
    } else if (!started) {
        ferry_log("%s does not start: %s" FERRY_DOCTOR_REINSTALL, part,
                  ferry_doctor_first_line(&said));
    }
    free(said.data);
    free(lacking);
    free(program);
    return started;
}

ferry_doctor_state ferry_doctor_parts(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) {
        return ferry_fail(FERRY_DOCTOR_BROKEN, "ferry cannot locate itself\n  Mount /proc.");
    }
    char *bin = ferry_path_parent(self);
    char *prefix = ferry_path_parent(bin);
    bool sound = has_parts(prefix) && library_loads(prefix) &&
                 starts(prefix, FERRY_INSPECTOR_PART) && starts(prefix, FERRY_REPLAY_PART) &&
                 starts(prefix, FERRY_VARIATION_PART) && starts(prefix, FERRY_PROOF_PART) &&
                 starts(prefix, FERRY_TUNE_PART);
    if (sound) {
        ferry_log("%s, in %s", ferry_version(), prefix);
    }
    free(prefix);
    free(bin);
    free(self);
    return sound ? FERRY_DOCTOR_OK : FERRY_DOCTOR_BROKEN;
}

ferry_doctor_state ferry_doctor_shadow(void)
{
    char *path;
    if (ferry_part_find("share/ferry/shadow.ptx", &path) != FERRY_OK) {
        return ferry_fail(FERRY_DOCTOR_MISSING,
                          "--shadow and --canary need share/ferry/shadow.ptx\n"
                          "  Configure and build ferry again with -DFERRY_SHADOW=ON.");
    }
    ferry_kernel_file file = {0};
    bool sound = ferry_kernel_file_read(path, &file) == FERRY_OK;
    ferry_log(sound ? "%s" : "%s is damaged" FERRY_DOCTOR_REINSTALL, path);
    ferry_kernel_file_free(&file);
    free(path);
    return sound ? FERRY_DOCTOR_OK : FERRY_DOCTOR_BROKEN;
}
