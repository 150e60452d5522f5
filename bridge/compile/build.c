#include "compile/build.h"

#include "base/file.h"
#include "base/log.h"
#include "compile/ahead.h"
#include "compile/extern/import.h"
#include "compile/like/like.h"
#include "compile/pipeline.h"
#include "compile/tuning/tuning.h"
#include "kernel/kernel_file.h"
#include "kernel/trailer.h"
#include "ptx/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static ferry_status check_source(const char *source)
{
    struct stat found;
    if (stat(source, &found) != 0) {
        return ferry_fail(FERRY_NOT_FOUND, "cannot read %s: %s", source, strerror(errno));
    }
    char *manifest = ferry_format("%s/Cargo.toml", source);
    bool fits =
        S_ISDIR(found.st_mode) ? access(manifest, F_OK) == 0 : ferry_ends_with(source, ".rs");
    free(manifest);
    return fits ? FERRY_OK
                : ferry_fail(FERRY_INVALID,
                             "%s is not Rust source\n"
                             "  Name a folder that has a Cargo.toml, or one .rs file.",
                             source);
}

static unsigned oldest_of(const ferry_strings *architectures)
{
    unsigned oldest = 0;
    for (size_t i = 0; i < architectures->count; i++) {
        unsigned number = (unsigned)strtoul(architectures->items[i] + strlen("sm_"), NULL, 10);
        oldest = oldest && oldest < number ? oldest : number;
    }
    return oldest;
}

/* A file can be too large for ferry to read. */
static ferry_status check_size(const char *source, const ferry_text *records,
                               const ferry_text *file)
{
    ferry_manifest manifest = {0};
    ferry_status status = ferry_manifest_from_records(source, records->data, &manifest);
    ferry_manifest_free(&manifest);
    if (status == FERRY_OK && file->length > FERRY_KERNEL_FILE_LIMIT) {
        return ferry_fail(FERRY_TOO_LARGE,
                          "%s: the kernel file is past the limit of %zu MiB\n  Split the crate.",
                          source, FERRY_KERNEL_FILE_LIMIT >> 20);
    }
    return status;
}

static void warn_of_newer_kernels(const ferry_strings *architectures, const char *ptx)
{
    unsigned newest = 0;
    for (size_t i = 0; i < architectures->count; i++) {
        unsigned number = (unsigned)strtoul(architectures->items[i] + strlen("sm_"), NULL, 10);
        newest = number > newest ? number : newest;
    }
    ferry_ptx_target *targets = NULL;
    size_t count = newest ? ferry_ptx_targets_find(ptx, &targets) : 0;
    for (size_t i = 0; i < count; i++) {
        if (targets[i].architecture > newest && newest >= FERRY_PTX_OLDEST_TARGET) {
            ferry_warn("%s needs sm_%u, so no GPU that --arch names can run it", targets[i].name,
                       targets[i].architecture);
        }
    }
    ferry_ptx_targets_free(targets, count);
}

static ferry_status add_machine_code(const ferry_strings *architectures, ferry_text *ptx)
{
    ferry_text fatbin = {0};
    ferry_status status = ferry_ahead_compile(ptx->data, architectures, &fatbin);
    ferry_trailer_add_code(architectures, &fatbin, ptx);
    free(fatbin.data);
    return status;
}

/* A debugger is shown the plain kernels. */
static ferry_status read_tuning(const ferry_build_request *request, ferry_tuning *tuning)
{
    char *path = ferry_tuning_path(request->source);
    char *whole = ferry_path_canonical(path);
    ferry_status status = request->debug ? FERRY_OK : ferry_tuning_read(whole, tuning);
    free(whole);
    free(path);
    return status;
}

static ferry_status add_forms(const char *source, const ferry_tuning *tuning,
                              const ferry_strings *architectures, ferry_text *file)
{
    ferry_kernel_file plain;
    ferry_status status = ferry_kernel_file_parse(source, file->data, file->length, &plain);
    if (status == FERRY_OK) {
        free(ferry_text_take(file));
        status = ferry_tuning_apply(tuning, &plain, architectures, file);
        ferry_kernel_file_free(&plain);
    }
    return status;
}

/* Runs rustc. Free the last three whatever the result. */
static ferry_status open_unit(const ferry_build_request *request, ferry_compile_rust *rust,
                              ferry_crates *crates, ferry_unit *unit)
{
    /* make names its job server to every command, and opens it to few. rustc would warn. */
    unsetenv("MAKEFLAGS");
    unsetenv("MFLAGS");
    ferry_status status = ferry_compile_rust_open(rust);
    if (request->debug) {
        ferry_strings_add(&rust->flags, "-Cdebuginfo=full");
    }
    if (status == FERRY_OK) {
        status = ferry_crates_compile(rust, request, crates);
    }
    if (status == FERRY_OK) {
        status = ferry_unit_open(rust, crates, unit);
    }
    unit->request = request;
    return status;
}

ferry_status ferry_build_exports(const ferry_build_request *request, ferry_extern_exports *exports)
{
    ferry_compile_rust rust = {0};
    ferry_crates crates = {0};
    ferry_unit unit = {0};
    ferry_build_request plain = *request;
    plain.debug = false;
    ferry_status status = check_source(request->source);
    if (status == FERRY_OK) {
        status = open_unit(&plain, &rust, &crates, &unit);
    }
    if (status == FERRY_OK) {
        status = ferry_extern_exports_compile(&unit, exports);
    }
    ferry_unit_free(&unit);
    ferry_crates_free(&crates);
    ferry_compile_rust_free(&rust);
    return status;
}

ferry_status ferry_build(const ferry_build_request *request, ferry_text *file)
{
    ferry_compile_rust rust = {0};
    ferry_crates crates = {0};
    ferry_unit unit = {0};
    ferry_text ptx = {0};
    ferry_strings architectures = {0};
    ferry_like like = {0};
    ferry_tuning tuning = {0};
    ferry_status status = check_source(request->source);
    if (status == FERRY_OK) {
        status = ferry_like_open(request, &like);
    }
    if (status == FERRY_OK) {
        status = read_tuning(request, &tuning);
    }
    if (status == FERRY_OK && request->architectures) {
        status = ferry_ahead_architectures(request->architectures, &architectures);
    }
    if (status == FERRY_OK) {
        status = open_unit(request, &rust, &crates, &unit);
    }
    if (status == FERRY_OK) {
        unit.like = &like;
        unit.oldest_architecture = oldest_of(&architectures);
        status = ferry_pipeline_run(&unit);
    }
    if (status == FERRY_OK) {
        status = ferry_emit(&unit, &ptx);
    }
    if (status == FERRY_OK) {
        warn_of_newer_kernels(&architectures, ptx.data);
        status = ferry_extern_count(&unit, &ptx);
    }
    if (status == FERRY_OK) {
        status = ferry_like_apply(&like, &unit.manifest, &ptx);
    }
    if (status == FERRY_OK && architectures.count && !tuning.count) {
        status = add_machine_code(&architectures, &ptx);
    }
    if (status == FERRY_OK) {
        status = ferry_like_finish(&like, &crates.sources);
    }
    if (status == FERRY_OK) {
        ferry_text_add(&ptx, ferry_text_view(&unit.probed));
        ferry_text_add(&ptx, ferry_text_view(&crates.sources));
        ferry_text_add(&ptx, ferry_text_view(&unit.cxx_sources));
        if (tuning.path) {
            ferry_trailer_add_tuning(tuning.path, &ptx);
        }
        for (size_t i = 0; i < unit.panics.count; i++) {
            ferry_text_printf(&unit.records, "\n%s", unit.panics.items[i]);
        }
        ferry_manifest_seal(unit.records.data, ptx.data, file);
        status = check_size(request->source, &unit.records, file);
    }
    if (status == FERRY_OK && tuning.count) {
        status = add_forms(request->source, &tuning, &architectures, file);
    }
    ferry_tuning_free(&tuning);
    free(ptx.data);
    ferry_strings_free(&architectures);
    ferry_like_free(&like);
    ferry_unit_free(&unit);
    ferry_crates_free(&crates);
    ferry_compile_rust_free(&rust);
    return status;
}
