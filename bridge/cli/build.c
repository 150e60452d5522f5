/* ferry build: compiles Rust to a kernel file. */
#include "toolchain/build.h"
#include "cli/command.h"
#include "core/file.h"
#include "core/log.h"
#include "image/manifest.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Refuses to write over a file unless it is empty, or begins as one of ferry's does. */
static ferry_status check_replaceable(const char *path, bool (*is_ours)(const char *, size_t))
{
    struct stat found;
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size == 0) {
        return FERRY_OK;
    }
    char start[256];
    FILE *file = fopen(path, "rb");
    size_t length = file ? fread(start, 1, sizeof start, file) : 0;
    if (file) {
        fclose(file);
    }
    return is_ours(start, length) ? FERRY_OK
                                  : ferry_fail(FERRY_INVALID,
                                               "%s exists, and ferry build did not make it\n"
                                               "  Remove it, or choose another name.",
                                               path);
}

static int build(const ferry_settings *settings, char **argv)
{
    (void)argv;
    const char *out = ferry_setting_text(settings, FERRY_SETTING_OUT);
    if (settings->operands.count != 1) {
        return ferry_command_misuse(&ferry_command_build, "name one crate folder or .rs file");
    }
    if (!out) {
        return ferry_command_misuse(&ferry_command_build, "name the kernel file to write, with -o");
    }
    ferry_build_request request = {
        .source = settings->operands.items[0],
        .float_policy = ferry_setting_text(settings, FERRY_SETTING_FLOAT),
        .features = ferry_setting_list(settings, FERRY_SETTING_FEATURES),
    };
    ferry_text file = {0};
    ferry_status status = check_replaceable(out, ferry_manifest_present);
    if (status == FERRY_OK) {
        status = ferry_build(&request, &file);
    }
    if (status == FERRY_OK) {
        status = ferry_file_write(out, file.data, file.length);
    }
    free(file.data);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}

const ferry_command ferry_command_build = {
    .name = "build",
    .id = FERRY_COMMAND_BUILD,
    .summary = "compile Rust kernels to a kernel file",
    .usage = "DIR|FILE.rs -o K.ptx [flags]",
    .details =
        "Compiles the #[kernel] functions of a crate, or of one file, to PTX with a manifest.\n"
        "It uses the first Rust toolchain on the PATH that has rust-src.\n\n"
        "  ferry build port -o port.ptx\n\n"
        "The exit status is 0 if the file was written, and otherwise 2.",
    .main = build,
};
