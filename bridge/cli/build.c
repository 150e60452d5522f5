/* ferry build: compiles Rust to a kernel file. */
#include "cli/build.h"

#include "base/file.h"
#include "base/log.h"
#include "base/path.h"
#include "cli/command.h"
#include "generate/cudarc/launchers.h"
#include "generate/device_header.h"
#include "generate/launchers.h"
#include "kernel/foreign/foreign.h"
#include "kernel/kernel_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static ferry_status write_header(const char *path, const char *kernels, const ferry_text *file)
{
    ferry_manifest manifest = {0};
    ferry_text header = {0};
    ferry_status status = ferry_manifest_read(kernels, file->data, file->length, &manifest);
    if (status == FERRY_OK) {
        status = ferry_launchers_write(&manifest, &header);
    }
    /* Both flags may have named one file. */
    if (status == FERRY_OK) {
        status = ferry_file_check_ours(path, "build", FERRY_LAUNCHERS_MARK);
    }
    if (status == FERRY_OK) {
        status = ferry_file_write(path, header.data, header.length);
    }
    free(header.data);
    ferry_manifest_free(&manifest);
    return status;
}

/* A file that is as it was is left alone, so that make and cargo do not compile its users again. */
static ferry_status write_if_changed(const char *path, const ferry_text *text)
{
    ferry_hash old, new = ferry_hash_bytes(text->data, text->length);
    bool is_same = ferry_path_is_file(path) && ferry_hash_file(path, &old) == FERRY_OK &&
                   strcmp(old.hex, new.hex) == 0;
    return is_same ? FERRY_OK : ferry_file_write(path, text->data, text->length);
}

static ferry_status write_cudarc(const char *path, const ferry_text *file)
{
    ferry_kernel_file kernels = {0};
    ferry_text module = {0};
    ferry_status status = ferry_kernel_file_parse(path, file->data, file->length, &kernels);
    if (status == FERRY_OK) {
        status = ferry_cudarc_write(&kernels, &module);
    }
    /* Another flag may have named the same file. */
    if (status == FERRY_OK) {
        status = ferry_file_check_ours(path, "build", FERRY_CUDARC_MARK);
    }
    if (status == FERRY_OK) {
        status = write_if_changed(path, &module);
    }
    free(module.data);
    ferry_kernel_file_free(&kernels);
    return status;
}

static ferry_status write_device_header(const ferry_build_request *request, const char *path)
{
    ferry_extern_exports exports = {0};
    ferry_text header = {0};
    ferry_status status = ferry_file_check_ours(path, "build", FERRY_DEVICE_HEADER_MARK);
    if (status == FERRY_OK) {
        status = ferry_build_exports(request, &exports);
    }
    if (status == FERRY_OK) {
        ferry_generate_device_header(&exports, &header);
        status = write_if_changed(path, &header);
    }
    free(header.data);
    ferry_extern_exports_free(&exports);
    return status;
}

bool ferry_cli_build_has_product(const ferry_settings *settings)
{
    return ferry_setting_given(settings, FERRY_SETTING_DEVICE_HEADER) ||
           ferry_setting_given(settings, FERRY_SETTING_CUDARC);
}

/* PTX from another compiler is only given the C++ kernels' parameters. */
static ferry_status adapt(const ferry_settings *settings, const char *source, ferry_text *file)
{
    static const ferry_setting for_source[] = {FERRY_SETTING_FLOAT, FERRY_SETTING_LIKE,
                                               FERRY_SETTING_FEATURES, FERRY_SETTING_ARCH,
                                               FERRY_SETTING_DEBUG};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < FERRY_COUNT_OF(for_source) && status == FERRY_OK; i++) {
        status = ferry_setting_refuse_idle(settings, for_source[i], "Rust source");
    }
    return status == FERRY_OK ? ferry_foreign_build(settings, source, file) : status;
}

/* `out` is NULL if no kernel file is wanted. */
static int build_into(const ferry_settings *settings, ferry_cli_compiler *compile,
                      const char *source, const char *out)
{
    const char *header = ferry_setting_text(settings, FERRY_SETTING_HEADER);
    const char *cudarc = ferry_setting_text(settings, FERRY_SETTING_CUDARC);
    ferry_build_request request = {
        .source = source,
        .float_policy = ferry_setting_text(settings, FERRY_SETTING_FLOAT),
        .features = ferry_setting_list(settings, FERRY_SETTING_FEATURES),
        .architectures = ferry_setting_list(settings, FERRY_SETTING_ARCH),
        .debug = ferry_setting_on(settings, FERRY_SETTING_DEBUG),
    };
    const char *functions = ferry_setting_text(settings, FERRY_SETTING_DEVICE_HEADER);
    if (functions && write_device_header(&request, functions) != FERRY_OK) {
        return FERRY_EXIT_TROUBLE;
    }
    if (!out && !cudarc) {
        return EXIT_SUCCESS;
    }
    ferry_text file = {0};
    ferry_status status =
        out ? ferry_file_check_ours(out, "build", FERRY_MANIFEST_START) : FERRY_OK;
    if (status == FERRY_OK && cudarc) {
        status = ferry_file_check_ours(cudarc, "build", FERRY_CUDARC_MARK);
    }
    if (status == FERRY_OK && header) {
        status = ferry_file_check_ours(header, "build", FERRY_LAUNCHERS_MARK);
    }
    if (status == FERRY_OK) {
        status = ferry_ends_with(source, ".ptx") ? adapt(settings, source, &file)
                                                 : compile(settings, &request, &file);
        const char *product = out ? out : cudarc;
        if (status != FERRY_OK && access(product, F_OK) == 0) {
            ferry_log("%s is unchanged, and still holds an earlier build", product);
        }
    }
    if (status == FERRY_OK && out) {
        status = ferry_file_write(out, file.data, file.length);
    }
    if (status == FERRY_OK && header) {
        status = write_header(header, out, &file);
    }
    if (status == FERRY_OK && cudarc) {
        status = write_cudarc(cudarc, &file);
    }
    free(file.data);
    return status == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}

/* The nearest folder, from the working one up, that has a Cargo.toml; or NULL. */
static char *enclosing_crate(void)
{
    char *folder = realpath(".", NULL);
    while (folder) {
        char *manifest = ferry_format("%s/Cargo.toml", folder);
        bool found = access(manifest, F_OK) == 0;
        free(manifest);
        if (found) {
            break;
        }
        char *parent = strcmp(folder, "/") != 0 ? ferry_path_parent(folder) : NULL;
        free(folder);
        folder = parent;
    }
    return folder;
}

/* As with cargo's own commands, the crate is the one here, and the result goes to its target. */
static int build_for_cargo(const ferry_settings *settings, ferry_cli_compiler *compile,
                           const char *out)
{
    char *crate = enclosing_crate();
    if (!crate) {
        return ferry_cli_command_misuse(settings, "no Cargo.toml is here or above");
    }
    char *target = ferry_format("%s/target", crate);
    char *usual = ferry_format("%s/%s.ptx", target, ferry_path_name(crate));
    bool is_usual = !out && (!ferry_cli_build_has_product(settings) ||
                             ferry_setting_given(settings, FERRY_SETTING_HEADER));
    int status = !is_usual || ferry_folder_make(target) == FERRY_OK
                     ? build_into(settings, compile, crate, is_usual ? usual : out)
                     : FERRY_EXIT_TROUBLE;
    if (status == EXIT_SUCCESS && is_usual) {
        puts(usual);
    }
    free(usual);
    free(target);
    free(crate);
    return status;
}

int ferry_cli_build_with(const ferry_settings *settings, ferry_cli_compiler *compile)
{
    const char *out = ferry_setting_text(settings, FERRY_SETTING_OUT);
    return settings->operands.count
               ? build_into(settings, compile, settings->operands.items[0], out)
               : build_for_cargo(settings, compile, out);
}
