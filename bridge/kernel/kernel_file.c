#include "kernel/kernel_file.h"

#include "base/file.h"
#include "base/log.h"
#include "kernel/embedded.h"
#include "kernel/foreign/foreign.h"
#include "kernel/forms.h"
#include "kernel/signature.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

/* An editor on Windows may have put a byte-order mark in front, which the driver rejects. */
static void drop_byte_order_mark(ferry_text *text)
{
    if (ferry_starts_with(text->data, "\xef\xbb\xbf")) {
        text->length -= 3;
        memmove(text->data, text->data + 3, text->length + 1);
    }
}

/* Without a manifest, an entry stands in for the kernel of its name. A name mangled as C++ means
 * exactly that symbol, and one mangled as Rust means its last part. */
static void name_bare_port(ferry_arena *arena, ferry_kernel_port *port)
{
    ferry_signature signature;
    ferry_signature_parse(port->entry, &signature);
    port->name = ferry_arena_strndup(arena, signature.unqualified, SIZE_MAX);
    port->target = signature.typed ? port->entry
                                   : ferry_arena_strndup(arena, port->name,
                                                         ferry_foreign_stem_length(port->name));
    ferry_signature_free(&signature);
}

static ferry_status attach_manifest(ferry_kernel_file *file)
{
    const ferry_manifest *manifest = &file->manifest;
    bool agree = manifest->kernel_count == file->port_count;
    for (size_t i = 0; i < file->port_count && agree; i++) {
        ferry_kernel_port *port = &file->ports[i];
        for (size_t k = 0; k < manifest->kernel_count && !port->kernel; k++) {
            if (strcmp(manifest->kernels[k].name, port->entry) == 0) {
                port->kernel = &manifest->kernels[k];
                port->name = port->kernel->name;
                port->target = port->kernel->replaces ? port->kernel->replaces : port->name;
            }
        }
        agree = port->kernel;
    }
    if (!agree) {
        return ferry_fail(FERRY_INVALID,
                          "kernel file %s is damaged: its manifest and its PTX have different "
                          "kernels\n  Build it again with ferry build.",
                          file->path);
    }
    return ferry_kernel_forms_read(file);
}

static void find_architectures(ferry_kernel_file *file)
{
    if (ferry_ptx_target_read(file->text.data) <= FERRY_PTX_OLDEST_TARGET) {
        return;
    }
    ferry_ptx_target *targets;
    size_t count = ferry_ptx_targets_find(file->text.data, &targets);
    for (ferry_kernel_port *port = file->ports; port < file->ports + file->port_count; port++) {
        for (const ferry_ptx_target *at = targets; at < targets + count; at++) {
            if (strcmp(at->name, port->entry) == 0) {
                port->architecture = at->architecture;
                port->feature =
                    at->reason ? ferry_arena_strndup(&file->arena, at->reason, SIZE_MAX) : NULL;
            }
        }
    }
    ferry_ptx_targets_free(targets, count);
}

static ferry_status describe(ferry_kernel_file *file)
{
    file->hash = ferry_hash_bytes(file->text.data, file->text.length);
    drop_byte_order_mark(&file->text);
    ferry_status manifest =
        ferry_manifest_read(file->path, file->text.data, file->text.length, &file->manifest);
    if (manifest != FERRY_OK && manifest != FERRY_NOT_FOUND) {
        return manifest;
    }
    ferry_status status = ferry_entries_read(file);
    if (status != FERRY_OK) {
        return status;
    }
    if (!file->port_count) {
        return ferry_fail(FERRY_INVALID,
                          "kernel file %s has no kernel\n"
                          "  Mark each with #[kernel], or check that the file is not cut.",
                          file->path);
    }
    find_architectures(file);
    if (manifest == FERRY_OK) {
        return attach_manifest(file);
    }
    for (size_t i = 0; i < file->port_count; i++) {
        name_bare_port(&file->arena, &file->ports[i]);
    }
    return FERRY_OK;
}

/* Consumes `text`. */
static ferry_status adopt(const char *path, ferry_text text, ferry_kernel_file *file)
{
    ferry_kernel_file read = {.path = ferry_strdup(path), .text = text};
    ferry_status status = describe(&read);
    if (status != FERRY_OK) {
        ferry_kernel_file_free(&read);
        return status;
    }
    *file = read;
    return FERRY_OK;
}

static ferry_status keep_linked(const ferry_embedded_table *table, ferry_kernel_file *file)
{
    size_t kept = 0;
    for (size_t i = 0; i < file->port_count; i++) {
        if (ferry_embedded_has(table, file->ports[i].entry)) {
            file->ports[kept++] = file->ports[i];
        }
    }
    file->port_count = kept;
    if (kept) {
        return FERRY_OK;
    }
    ferry_status status =
        ferry_fail(FERRY_INVALID, "the ports in %s are damaged\n  Link it again.", file->path);
    ferry_kernel_file_free(file);
    return status;
}

ferry_status ferry_kernel_file_read(const char *path, ferry_kernel_file *file)
{
    ferry_text text = {0};
    ferry_embedded_table table = ferry_embedded_read(path, &text);
    ferry_status status =
        text.data ? FERRY_OK : ferry_file_read(path, "kernel file", FERRY_KERNEL_FILE_LIMIT, &text);
    status = status == FERRY_OK ? adopt(path, text, file) : status;
    status = status == FERRY_OK && table.count ? keep_linked(&table, file) : status;
    ferry_embedded_table_free(&table);
    return status;
}

ferry_status ferry_kernel_file_parse(const char *name, const char *text, size_t length,
                                     ferry_kernel_file *file)
{
    ferry_text copy = {0};
    ferry_text_append(&copy, text, length);
    return adopt(name, copy, file);
}

void ferry_kernel_file_free(ferry_kernel_file *file)
{
    free(file->path);
    free(file->text.data);
    free(file->ports);
    ferry_manifest_free(&file->manifest);
    ferry_arena_free(&file->arena);
    *file = (ferry_kernel_file){0};
}

bool ferry_kernel_port_runs_on(const ferry_kernel_port *port, unsigned architecture,
                               ferry_text *why)
{
    if (port->architecture <= architecture) {
        return true;
    }
    ferry_text_printf(
        why, "%s needs sm_%u%s%s, and this GPU is sm_%u\n  Run it on a GPU of sm_%u or later.",
        port->name, port->architecture, port->feature ? " for " : "",
        port->feature ? port->feature : "", architecture, port->architecture);
    return false;
}

const char *ferry_kernel_file_nearest(const ferry_kernel_file *file, const char *name)
{
    ferry_strings names = {ferry_alloc(file->port_count, sizeof(char *)), file->port_count};
    for (size_t i = 0; i < file->port_count; i++) {
        names.items[i] = (char *)file->ports[i].name;
    }
    const char *nearest = ferry_nearest(name, &names);
    free(names.items);
    return nearest;
}
