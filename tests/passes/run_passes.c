/* Runs some of the compiler's passes on a file of LLVM IR, and prints the result, as opt does.
 *
 *   run_passes FILE.ll PASS...     the last may be "emit", which prints PTX
 *   run_passes FILE.rs PASS...     the first is link-crates
 *   run_passes --list
 *
 * A line of the file that begins "; ferry: " is a record of the manifest. The records that the
 * passes add are printed in the same form. */
#include "base/file.h"
#include "base/log.h"
#include "compile/pipeline.h"
#include "program/probed_ports.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RECORD "; ferry: "

/* It has no line break, so that errors name the file's own lines. */
#define TARGET                                                                                     \
    "target datalayout = \"e-i64:64-i128:128-n16:32:64\" target triple = \"" FERRY_RUST_TARGET "\" "

enum {
    FILE_LIMIT = 1 << 28
};

static ferry_status read_manifest(const char *path, const char *text, ferry_manifest *manifest)
{
    if (!strstr(text, "\n" RECORD)) {
        return FERRY_OK;
    }
    ferry_text records = {0};
    ferry_text_printf(&records, "source %032d", 0);
    while ((text = strstr(text, "\n" RECORD))) {
        text += strlen("\n" RECORD);
        ferry_text_printf(&records, "\n%.*s", (int)strcspn(text, "\n"), text);
    }
    ferry_text file = {0};
    ferry_manifest_seal(records.data, "", &file);
    ferry_status status = ferry_manifest_read(path, file.data, file.length, manifest);
    free(file.data);
    free(records.data);
    return status;
}

static ferry_status load(ferry_unit *unit, const char *path)
{
    ferry_text text = {0};
    ferry_status status = ferry_file_read(path, "IR file", FILE_LIMIT, &text);
    if (status == FERRY_OK) {
        status = read_manifest(path, ferry_text_view(&text), &unit->manifest);
    }
    if (status == FERRY_OK) {
        ferry_text whole = {0};
        ferry_text_printf(&whole, TARGET "%s", ferry_text_view(&text));
        status = ferry_link_text(unit, path, &whole);
        free(whole.data);
    }
    free(text.data);
    return status;
}

static ferry_status run(ferry_unit *unit, const char *name)
{
    const ferry_pass *pass = ferry_pipeline;
    while (pass->name && strcmp(pass->name, name) != 0) {
        pass++;
    }
    if (!pass->name) {
        return ferry_fail(FERRY_NOT_FOUND, "there is no pass %s\n  --list names them.", name);
    }
    if (!unit->module && pass != ferry_pipeline) {
        return FERRY_OK; /* main explains */
    }
    ferry_status status = ferry_pass_run(pass, unit);
    char *problem = NULL;
    /* Until it is flattened, an entry shares its line information with the function that it calls.
     */
    bool is_rust = unit->crates->count;
    if (status == FERRY_OK && !is_rust &&
        llvm.VerifyModule(unit->module, IR_RETURN_STATUS, &problem)) {
        status = ferry_fail(FERRY_INVALID, "%s left invalid IR: %s", name, problem);
    }
    llvm.DisposeMessage(problem);
    return status;
}

static void print_probed_copy(const ferry_unit *unit)
{
    ferry_kernel_file file = {.manifest.version = 1};
    ferry_text_printf(&file.text, "\n%s", ferry_text_view(&unit->probed));
    ferry_probed_ports probed;
    if (ferry_probed_ports_read(&file, &probed)) {
        for (size_t i = 0; i < probed.places.count; i++) {
            printf("; probe %zu: %s\n", i, probed.places.items[i]);
        }
        fputs(probed.ptx.data, stdout);
    }
    ferry_probed_ports_free(&probed);
    free(file.text.data);
}

static void print_module(const ferry_unit *unit)
{
    for (const char *at = ferry_text_view(&unit->records); *at; at += *at == '\n') {
        int length = (int)strcspn(at, "\n");
        printf(RECORD "%.*s\n", length, at);
        at += length;
    }
    for (size_t i = 0; i < unit->panics.count; i++) {
        printf(RECORD "%s\n", unit->panics.items[i]);
    }
    print_probed_copy(unit);
    char *text = llvm.PrintModuleToString(unit->module);
    fputs(text, stdout);
    llvm.DisposeMessage(text);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        ferry_log("usage: run_passes FILE.ll PASS... | --list");
        return FERRY_EXIT_TROUBLE;
    }
    if (strcmp(arguments[1], "--list") == 0) {
        for (const ferry_pass *pass = ferry_pipeline; pass->name; pass++) {
            puts(pass->name);
        }
        return 0;
    }
    bool emits = strcmp(arguments[count - 1], "emit") == 0;
    bool is_rust = ferry_ends_with(arguments[1], ".rs");
    ferry_build_request request = {
        .source = arguments[1], .float_policy = "contract", .features = &(ferry_strings){0}};
    ferry_crates crates = {0};
    ferry_compile_rust rust;
    ferry_unit unit = {0};
    ferry_text ptx = {0};
    ferry_status status = ferry_compile_rust_open(&rust);
    if (status == FERRY_OK && is_rust) {
        status = ferry_crates_compile(&rust, &request, &crates);
    } else {
        crates.device_source = ferry_strdup(DEVICE_SOURCE);
    }
    if (status == FERRY_OK) {
        status = ferry_unit_open(&rust, &crates, &unit);
        unit.request = &request;
    }
    if (status == FERRY_OK && !is_rust) {
        status = load(&unit, arguments[1]);
    }
    for (int i = 2; i < count - emits && status == FERRY_OK; i++) {
        status = run(&unit, arguments[i]);
    }
    if (status == FERRY_OK && !unit.module) {
        status = ferry_fail(FERRY_INVALID, "the first pass on Rust source is link-crates");
    } else if (status == FERRY_OK && emits) {
        status = ferry_emit(&unit, &ptx);
        fputs(ferry_text_view(&ptx), stdout);
    } else if (status == FERRY_OK) {
        print_module(&unit);
    }
    free(ptx.data);
    ferry_unit_free(&unit);
    ferry_crates_free(&crates);
    ferry_compile_rust_free(&rust);
    return status == FERRY_OK ? 0 : FERRY_EXIT_TROUBLE;
}
