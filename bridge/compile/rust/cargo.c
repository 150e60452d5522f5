#include "compile/rust/cargo.h"

#include "base/file.h"
#include "base/hash.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add_build(const ferry_compile_rust *rust, const char *target, ferry_strings *command)
{
    /* By dates, cargo would take a file that was restored from a copy for unchanged. */
    ferry_compile_command_add(command, rust->cargo, "rustc", "--lib", "--crate-type=rlib",
                              "--quiet", "--release", "--target=" FERRY_RUST_TARGET,
                              "--message-format=json-render-diagnostics",
                              "--config=profile.release.lto='off'", "-Zchecksum-freshness", NULL);
    ferry_strings_printf(command, "--target-dir=%s", target);
}

/* Builds an empty crate in `folder` that depends on the ferry crate in `device`. */
static ferry_status build_empty_crate(const ferry_compile_rust *rust, const char *device,
                                      const char *folder)
{
    static const char library[] = "#![no_std]\n";
    ferry_text manifest = {0};
    ferry_text_add(&manifest, "[package]\nname = \"ferry-empty\"\nedition = \"2021\"\n"
                              "[lib]\npath = \"lib.rs\"\n[workspace]\n"
                              "[dependencies.ferry]\npath = ");
    ferry_text_add_json(&manifest, device);
    char *manifest_path = ferry_path_join(folder, "Cargo.toml");
    char *library_path = ferry_path_join(folder, "lib.rs");
    ferry_status status = ferry_folder_make(folder);
    if (status == FERRY_OK) {
        status = ferry_file_write(manifest_path, manifest.data, manifest.length);
    }
    if (status == FERRY_OK) {
        status = ferry_file_write(library_path, library, sizeof library - 1);
    }
    ferry_strings command = {0};
    ferry_text report = {0};
    add_build(rust, "target", &command);
    if (status == FERRY_OK) {
        status = ferry_compile_rust_run(rust, &command, folder, &report);
    }
    free(report.data);
    ferry_strings_free(&command);
    free(library_path);
    free(manifest_path);
    free(manifest.data);
    return status;
}

/* ferry's own crates take longer to compile than most ports, so a new `target` starts as a copy of
 * one that has them and nothing of any user's. cargo checks what it finds there, and does without
 * it if this fails. By checksums, it never reuses a crate whose path has a space. */
static void prefill(const ferry_compile_rust *rust, const char *crate, bool debug,
                    const char *target)
{
    char *device = NULL;
    if (ferry_part_find("share/ferry/kernels/ferry", &device) != FERRY_OK) {
        return;
    }
    char *folder = ferry_format("%s/target/empty%s", rust->cache, debug ? "-debug" : "");
    char *partial = ferry_format("%s.partial", target);
    ferry_strings copy = {0};
    ferry_compile_command_add(&copy, "cp", "-aT", "target", partial, NULL);
    if (strcmp(crate, device) != 0 && !strchr(device, ' ') &&
        build_empty_crate(rust, device, folder) == FERRY_OK &&
        ferry_compile_rust_run(rust, &copy, folder, NULL) == FERRY_OK) {
        rename(partial, target);
    }
    ferry_strings_free(&copy);
    free(partial);
    free(folder);
    free(device);
}

ferry_status ferry_compile_cargo_command(const ferry_compile_rust *rust, const char *folder,
                                         bool debug, ferry_strings *command)
{
    ferry_strings locate = {0};
    ferry_compile_command_add(&locate, rust->cargo, "locate-project", "--workspace", NULL);
    ferry_text workspace = {0};
    ferry_status status = ferry_compile_rust_run(rust, &locate, folder, &workspace);
    if (status == FERRY_OK) {
        /* cargo knows a crate by its place in its workspace, so no two can share a folder. */
        char *target = ferry_format("%s/target/%.16s%s", rust->cache,
                                    ferry_hash_bytes(workspace.data, workspace.length).hex,
                                    debug ? "-debug" : "");
        if (access(target, F_OK) != 0) {
            prefill(rust, folder, debug, target);
        }
        add_build(rust, target, command);
        free(target);
    }
    free(workspace.data);
    ferry_strings_free(&locate);
    return status;
}
