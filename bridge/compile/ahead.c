#include "compile/ahead.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/process.h"
#include "base/system/scratch.h"
#include "base/system/toolkit.h"
#include "kernel/kernel_file.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

#define PURPOSE "compiling ahead of time"

ferry_status ferry_ahead_architectures(const ferry_strings *lists, ferry_strings *architectures)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < lists->count && status == FERRY_OK; i++) {
        for (const char *at = lists->items[i]; *(at += strspn(at, ", ;")) && status == FERRY_OK;) {
            size_t length = strcspn(at, ", ;");
            size_t prefix = ferry_starts_with(at, "sm_") ? strlen("sm_") : 0;
            size_t digits = strspn(at + prefix, "0123456789");
            char *name = ferry_format("sm_%.*s", (int)(length - prefix), at + prefix);
            if (digits < 2 || digits > 3 ||
                prefix + digits + strspn(at + prefix + digits, "af") != length) {
                status =
                    ferry_fail(FERRY_INVALID,
                               "--arch: '%.*s' is no architecture\n  Write them as sm_80,sm_90.",
                               (int)length, at);
            } else {
                ferry_strings_add_once(architectures, name);
            }
            free(name);
            at += length;
        }
    }
    return status;
}

/* Consumes `words`, the first of which is a file of the toolkit. */
static ferry_status run_tool(const char *folder, ferry_strings *words)
{
    char *tool;
    ferry_text output = {0};
    int exit_status = 0;
    ferry_status status = ferry_toolkit_find(words->items[0], PURPOSE, &tool);
    if (status == FERRY_OK) {
        free(words->items[0]);
        words->items[0] = tool;
        status = ferry_process_run(&(ferry_process){words->items, NULL, folder, &output, true},
                                   &exit_status);
    }
    if (status == FERRY_OK && exit_status) {
        const char *said = ferry_text_view(&output);
        status = ferry_fail(
            FERRY_FAILED,
            "%s failed: %.*s\n  nvcc --list-gpu-code lists what this toolkit compiles for.",
            ferry_path_name(tool), (int)strcspn(said, "\n"), said);
    }
    free(output.data);
    ferry_strings_free(words);
    return status;
}

/* Writes the PTX as that architecture can load it. Free `name`, which is its file's. */
static ferry_status write_fitted(const char *folder, const char *ptx, unsigned architecture,
                                 char **name)
{
    char *fitted = ferry_ptx_target_fit(ptx, architecture);
    *name = fitted ? ferry_format("ptx_%u", architecture) : ferry_strdup("ptx");
    char *path = ferry_path_join(folder, *name);
    ferry_status status = fitted ? ferry_file_write(path, fitted, strlen(fitted)) : FERRY_OK;
    free(path);
    free(fitted);
    return status;
}

static ferry_status assemble(const char *folder, const char *ptx, const char *architecture,
                             bool debug)
{
    char *source;
    unsigned number = (unsigned)strtoul(architecture + strlen("sm_"), NULL, 10);
    if (write_fitted(folder, ptx, number, &source) != FERRY_OK) {
        free(source);
        return FERRY_SYSTEM;
    }
    debug &= number >= ferry_ptx_target_read(ptx);
    ferry_strings words = {0};
    ferry_strings_add(&words, "bin/ptxas");
    ferry_strings_printf(&words, "--gpu-name=%s", architecture);
    ferry_strings_printf(&words, "--output-file=%s", architecture);
    ferry_strings_add(&words, debug ? "--device-debug" : "--generate-line-info");
    ferry_strings_add(&words, source);
    free(source);
    return run_tool(folder, &words);
}

/* One image for each architecture that some kernel needs, and one for the oldest GPUs. */
static ferry_status add_ptx_images(const char *folder, const char *ptx, ferry_strings *words)
{
    ferry_ptx_target *targets;
    size_t count = ferry_ptx_targets_find(ptx, &targets);
    unsigned newest = ferry_ptx_target_read(ptx);
    ferry_status status = FERRY_OK;
    for (unsigned level = FERRY_PTX_OLDEST_TARGET; level < newest && status == FERRY_OK; level++) {
        bool is_needed = level == FERRY_PTX_OLDEST_TARGET;
        for (size_t i = 0; i < count; i++) {
            is_needed |= targets[i].architecture == level;
        }
        if (is_needed) {
            char *name;
            status = write_fitted(folder, ptx, level, &name);
            ferry_strings_printf(words, "--image3=kind=ptx,sm=%u,file=%s", level, name);
            free(name);
        }
    }
    ferry_strings_printf(words, "--image3=kind=ptx,sm=%u,file=ptx", newest);
    ferry_ptx_targets_free(targets, count);
    return status;
}

static ferry_status compile_in(const char *folder, const char *ptx,
                               const ferry_strings *architectures, ferry_text *fatbin)
{
    char *result = ferry_format("%s/result", folder);
    const char *target = strstr(ptx, "\n.target sm_");
    char *line = target ? ferry_strndup(target, 1 + strcspn(target + 1, "\n")) : ferry_strdup("");
    ferry_strings words = {0};
    ferry_strings_add(&words, "bin/fatbinary");
    ferry_strings_add(&words, "--create=result");
    ferry_strings_add(&words, "-64");
    ferry_strings_add(&words, "--compress-all");
    ferry_status status = add_ptx_images(folder, ptx, &words);
    for (size_t i = 0; i < architectures->count && status == FERRY_OK; i++) {
        const char *architecture = architectures->items[i];
        status = assemble(folder, ptx, architecture, strstr(line, "debug"));
        ferry_strings_printf(&words, "--image3=kind=elf,sm=%s,file=%s",
                             architecture + strlen("sm_"), architecture);
    }
    if (status == FERRY_OK) {
        status = run_tool(folder, &words);
    }
    if (status == FERRY_OK) {
        status = ferry_file_read(result, "fatbin", FERRY_KERNEL_FILE_LIMIT, fatbin);
    }
    ferry_strings_free(&words);
    free(line);
    free(result);
    return status;
}

/* Makes a folder that holds `ptx` as the file of that name. Call leave_folder whatever the result.
 */
static ferry_status enter_folder(const char *ptx, char **folder)
{
    if (ferry_scratch_make(folder) != FERRY_OK) {
        return FERRY_SYSTEM;
    }
    char *source = ferry_format("%s/ptx", *folder);
    ferry_status status = ferry_file_write(source, ptx, strlen(ptx));
    free(source);
    return status;
}

static void leave_folder(char *folder)
{
    ferry_scratch_remove(folder);
    free(folder);
}

ferry_status ferry_ahead_assemble(const char *ptx, const ferry_strings *options,
                                  const char *purpose, ferry_text *cubin, ferry_text *errors)
{
    char *folder;
    char *ptxas = NULL;
    ferry_strings words = {0};
    ferry_text said = {0};
    int exit_status = 0;
    ferry_status status = enter_folder(ptx, &folder);
    if (status == FERRY_OK) {
        status = ferry_toolkit_find("bin/ptxas", purpose, &ptxas);
    }
    if (status == FERRY_OK) {
        ferry_strings_add(&words, ptxas);
        for (size_t i = 0; i < options->count; i++) {
            ferry_strings_add(&words, options->items[i]);
        }
        ferry_strings_add(&words, "--disable-warnings");
        ferry_strings_add(&words, "--output-file=result");
        ferry_strings_add(&words, "ptx");
        status = ferry_process_run(&(ferry_process){words.items, NULL, folder, &said, true},
                                   &exit_status);
    }
    if (exit_status) {
        ferry_text_printf(errors, "%s\n", ferry_text_view(&said));
    } else if (status == FERRY_OK) {
        char *result = ferry_path_join(folder, "result");
        status = ferry_file_read(result, "cubin", FERRY_KERNEL_FILE_LIMIT, cubin);
        free(result);
    }
    leave_folder(folder);
    ferry_strings_free(&words);
    free(said.data);
    free(ptxas);
    return status;
}

/* ptxas holds the instructions to the PTX's own target, which is sm_90 at the most. */
ferry_status ferry_ahead_check(const char *ptx, ferry_text *errors)
{
    ferry_strings options = {(char *[]){"--gpu-name=sm_90", "--opt-level=0"}, 2};
    ferry_text cubin = {0};
    ferry_status status = ferry_ahead_assemble(ptx, &options, "inline PTX", &cubin, errors);
    free(cubin.data);
    return status;
}

ferry_status ferry_ahead_compile(const char *ptx, const ferry_strings *architectures,
                                 ferry_text *fatbin)
{
    char *folder;
    ferry_status status = enter_folder(ptx, &folder);
    if (status == FERRY_OK) {
        status = compile_in(folder, ptx, architectures, fatbin);
    }
    leave_folder(folder);
    return status;
}
