#include "compile/rust/rust.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LIBRARY_SOURCE "/lib/rustlib/src/rust/library"

enum {
    OLDEST_RUST = 91 /* 1.91 */
};

/* rustc leaves all optimising to ferry, which first has to mark the barriers. Its own jump
 * threading could copy one into both arms of a branch. Its value numbering would merge the loads of
 * different statements, which order.c has to tell apart. */
static const char *const device_flags[] = {
    "-Copt-level=3",
    "-Cno-prepopulate-passes",
    "-Cpasses=name-anon-globals",
    "-Zmir-enable-passes=-JumpThreading,-GVN",
    "-Zmerge-functions=disabled",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
    "-Cdebuginfo=line-directives-only",
    "-Csymbol-mangling-version=v0",
    "-Ctarget-cpu=sm_70",
};

void ferry_compile_command_add(ferry_strings *command, ...)
{
    va_list words;
    va_start(words, command);
    for (const char *word; (word = va_arg(words, const char *));) {
        ferry_strings_add(command, word);
    }
    va_end(words);
}

/* What `program argument` prints, or NULL if it fails. */
static char *ask(const char *program, const char *argument, const char *setting)
{
    ferry_strings environment = {0};
    ferry_compile_command_add(&environment, setting, NULL);
    ferry_text output = {0};
    ferry_process process = {.argv = (char *[]){(char *)program, (char *)argument, NULL},
                             .environment = &environment,
                             .output = &output};
    int exit_status = 1;
    ferry_process_run(&process, &exit_status);
    ferry_strings_free(&environment);
    if (exit_status != 0 || !output.length) {
        free(output.data);
        return NULL;
    }
    output.data[output.length - 1] = '\0';
    return output.data;
}

/* The dynamic loader knows which libLLVM is rustc's, wherever a distribution has put it. */
static char *find_llvm(const char *rustc)
{
    char *libraries = ask(rustc, NULL, "LD_TRACE_LOADED_OBJECTS=1");
    const char *name = libraries ? strstr(libraries, "\tlibLLVM") : NULL;
    const char *path = name ? strstr(name, "=> /") : NULL;
    const char *end = path ? strstr(path, " (0x") : NULL;
    char *llvm = end ? ferry_strndup(path + 3, (size_t)(end - path - 3)) : NULL;
    free(libraries);
    return llvm;
}

static char *cache_folder(const char *root, const char *version)
{
    ferry_text key = {0};
    ferry_text_printf(&key, "%s\n%s\n", root, version);
    for (size_t i = 0; i < FERRY_COUNT_OF(device_flags); i++) {
        ferry_text_add(&key, device_flags[i]);
    }
    ferry_hash hash = ferry_hash_bytes(key.data, key.length);
    free(key.data);
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache && *cache == '/') {
        return ferry_format("%s/ferry/rust-%.16s", cache, hash.hex);
    }
    return home && *home == '/' ? ferry_format("%s/.cache/ferry/rust-%.16s", home, hash.hex) : NULL;
}

/* Fills in the toolchain under `root`, or says why it will not do. */
static const char *examine(const char *root, ferry_compile_rust *rust)
{
    char *core = ferry_format("%s" LIBRARY_SOURCE "/core/src/lib.rs", root);
    bool has_source = access(core, R_OK) == 0;
    free(core);
    if (!has_source) {
        return "lacks rust-src";
    }
    rust->rustc = ferry_format("%s/bin/rustc", root);
    rust->cargo = ferry_format("%s/bin/cargo", root);
    if (access(rust->cargo, X_OK) != 0) {
        return "has no cargo beside it";
    }
    char *version = ask(rust->rustc, "-vV", NULL);
    bool recent = version && ferry_starts_with(version, "rustc 1.") &&
                  strtol(version + strlen("rustc 1."), NULL, 10) >= OLDEST_RUST;
    rust->cache = recent ? cache_folder(root, version) : NULL;
    free(version);
    if (!recent) {
        return "is older than 1.91";
    }
    rust->libllvm = find_llvm(rust->rustc);
    return rust->libllvm ? NULL : "has no shared libLLVM";
}

static ferry_status find(ferry_compile_rust *rust, char **root)
{
    ferry_strings candidates = {0};
    ferry_text reasons = {0};
    ferry_path_search("rustc", &candidates);
    for (size_t i = 0; i < candidates.count && !*root; i++) {
        char *candidate = ask(candidates.items[i], "--print=sysroot", NULL);
        const char *reason = candidate ? examine(candidate, rust) : "does not run";
        if (reason) {
            ferry_text_printf(&reasons, "\n  %s %s.", candidates.items[i], reason);
            ferry_compile_rust_free(rust);
            free(candidate);
        } else {
            *root = candidate;
        }
    }
    if (!*root) {
        ferry_log("no Rust toolchain on the PATH can build kernels%s\n"
                  "  Install Rust 1.91 or later with its source: rustup component add rust-src",
                  ferry_text_view(&reasons));
    }
    free(reasons.data);
    ferry_strings_free(&candidates);
    return *root ? FERRY_OK : FERRY_NOT_FOUND;
}

ferry_status ferry_compile_rust_lock(const ferry_compile_rust *rust, int *lock)
{
    char *path = ferry_format("%s/lock", rust->cache);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    ferry_status status = FERRY_OK;
    if (descriptor < 0 || flock(descriptor, LOCK_EX) != 0) {
        status = ferry_fail(FERRY_SYSTEM,
                            "cannot lock %s: %s\n  Set XDG_CACHE_HOME to a folder on a local disk.",
                            path, strerror(errno));
        close(descriptor);
    } else {
        *lock = descriptor;
    }
    free(path);
    return status;
}

ferry_status ferry_compile_rust_run(const ferry_compile_rust *rust, const ferry_strings *command,
                                    const char *folder, ferry_text *output)
{
    ferry_text flags = {0};
    for (size_t i = 0; i < rust->flags.count; i++) {
        ferry_text_printf(&flags, "%s%s", i ? "\x1f" : "", rust->flags.items[i]);
    }
    ferry_strings environment = {0};
    ferry_compile_command_add(&environment, "RUSTC_BOOTSTRAP=1", "CARGO_INCREMENTAL=0",
                              "RUSTC_WORKSPACE_WRAPPER", NULL);
    ferry_strings_printf(&environment, "RUSTC=%s", rust->rustc);
    ferry_strings_printf(&environment, "CARGO_ENCODED_RUSTFLAGS=%s", flags.data);
    ferry_process process = {
        .argv = command->items, .environment = &environment, .folder = folder, .output = output};
    int exit_status = 0;
    ferry_status status = ferry_process_run(&process, &exit_status);
    if (exit_status > 128) {
        ferry_log("%s was killed by signal %d", command->items[0], exit_status - 128);
    }
    ferry_strings_free(&environment);
    free(flags.data);
    return exit_status ? FERRY_INVALID : status;
}

void ferry_compile_rust_command(const ferry_compile_rust *rust, ferry_strings *command)
{
    ferry_compile_command_add(command, rust->rustc, "--target=" FERRY_RUST_TARGET,
                              "--crate-type=rlib", NULL);
    for (size_t i = 0; i < rust->flags.count; i++) {
        ferry_strings_add(command, rust->flags.items[i]);
    }
}

static ferry_status compile_library(const ferry_compile_rust *rust, const char *name,
                                    const char *source, const char *folder)
{
    ferry_strings command = {0};
    ferry_compile_rust_command(rust, &command);
    ferry_compile_command_add(&command, "--edition=2024", "--cap-lints=allow",
                              "-Zforce-unstable-if-unmarked", "--crate-name", name, "--out-dir",
                              folder, source, NULL);
    ferry_status status = ferry_compile_rust_run(rust, &command, rust->cache, NULL);
    ferry_strings_free(&command);
    return status;
}

/* The sysroot holds `core`, and an empty compiler_builtins: the GPU needs none of its functions. */
static ferry_status build_sysroot(const ferry_compile_rust *rust, const char *root,
                                  const char *done)
{
    static const char builtins_text[] =
        "#![feature(compiler_builtins)]\n#![compiler_builtins]\n#![no_std]\n";
    ferry_log("compiling Rust's core library for the GPU, once for this toolchain");
    char *folder = ferry_path_parent(rust->core);
    char *core = ferry_format("%s" LIBRARY_SOURCE "/core/src/lib.rs", root);
    char *builtins = ferry_format("%s/compiler_builtins.rs", rust->cache);
    ferry_status status = ferry_folder_make(folder);
    if (status == FERRY_OK) {
        status = ferry_file_write(builtins, builtins_text, strlen(builtins_text));
    }
    if (status == FERRY_OK) {
        status = compile_library(rust, "core", core, folder);
    }
    if (status == FERRY_OK) {
        status = compile_library(rust, "compiler_builtins", builtins, folder);
    }
    if (status == FERRY_OK) {
        status = ferry_file_write(done, "", 0);
    }
    free(builtins);
    free(core);
    free(folder);
    return status;
}

static ferry_status prepare_sysroot(ferry_compile_rust *rust, const char *root)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(device_flags); i++) {
        ferry_strings_add(&rust->flags, device_flags[i]);
    }
    ferry_strings_printf(&rust->flags, "--sysroot=%s/sysroot", rust->cache);
    ferry_strings_printf(&rust->flags,
                         "--remap-path-prefix=%s" LIBRARY_SOURCE "=" FERRY_RUST_LIBRARY, root);
    rust->core =
        ferry_format("%s/sysroot/lib/rustlib/" FERRY_RUST_TARGET "/lib/libcore.rlib", rust->cache);
    char *done = ferry_format("%s/sysroot/complete", rust->cache);
    int lock = -1;
    ferry_status status = ferry_folder_make(rust->cache);
    if (status == FERRY_OK) {
        status = ferry_compile_rust_lock(rust, &lock);
    }
    if (status == FERRY_OK && (access(done, F_OK) != 0 || access(rust->core, F_OK) != 0)) {
        unlink(done);
        status = build_sysroot(rust, root, done);
    }
    close(lock);
    free(done);
    return status;
}

ferry_status ferry_compile_rust_open(ferry_compile_rust *rust)
{
    *rust = (ferry_compile_rust){0};
    char *root = NULL;
    ferry_status status = find(rust, &root);
    if (status == FERRY_OK && !rust->cache) {
        status = ferry_fail(FERRY_NOT_FOUND, "there is no folder for ferry's cache\n"
                                             "  Set XDG_CACHE_HOME or HOME.");
    }
    if (status == FERRY_OK) {
        status = prepare_sysroot(rust, root);
    }
    /* Inline PTX needs no attribute in the user's crate. Other unstable features, and a symbol that
     * takes the place of a device function, would let code without `unsafe` race. */
    ferry_compile_command_add(&rust->flags, "-Zcrate-attr=feature(asm_experimental_arch)",
                              "-Zallow-features=asm_experimental_arch",
                              "-Dunsafe-attr-outside-unsafe",
                              "-Zcrate-attr=allow(unused_features,stable_features)", NULL);
    free(root);
    return status;
}

void ferry_compile_rust_free(ferry_compile_rust *rust)
{
    free(rust->rustc);
    free(rust->cargo);
    free(rust->libllvm);
    free(rust->cache);
    free(rust->core);
    ferry_strings_free(&rust->flags);
    *rust = (ferry_compile_rust){0};
}
