#include "kernel/trailer.h"

#include "base/escape.h"
#include "kernel/manifest_parser.h"

#include <string.h>

#define ARCHITECTURE_MARK "// ferry-architecture: "
#define CHOICES_MARK "// ferry-choices: "
#define CODE_MARK "// ferry-code: "
#define MAPPINGS_MARK "// ferry-mappings:"
#define PROBED_MARK "// ferry-probed-1: "
#define TUNING_MARK "// ferry-tuning:"
#define LINE_BYTES 96

/* What follows `mark` on the next line after `at` that begins with it, or NULL. Without a manifest
 * there is no hash to vouch for it. */
static const char *next_line(const ferry_kernel_file *file, const char *at, const char *mark)
{
    for (at = at ? at : file->text.data; file->manifest.version && (at = strchr(at, '\n'));) {
        if (ferry_starts_with(++at, mark)) {
            return at + strlen(mark);
        }
    }
    return NULL;
}

static void add_bytes(const char *mark, const ferry_text *bytes, ferry_text *ptx)
{
    for (size_t at = 0; at < bytes->length; at += LINE_BYTES) {
        ferry_text_add(ptx, mark);
        ferry_base64_encode(ptx, bytes->data + at,
                            bytes->length - at < LINE_BYTES ? bytes->length - at : LINE_BYTES);
        ferry_text_add(ptx, "\n");
    }
}

static void read_bytes(const ferry_kernel_file *file, const char *mark, ferry_text *bytes)
{
    for (const char *at = NULL; (at = next_line(file, at, mark));) {
        ferry_base64_decode(bytes, at);
    }
}

void ferry_trailer_add_source(const char *path, ferry_hash hash, ferry_text *ptx)
{
    ferry_text_add(ptx, FERRY_TRAILER_SOURCE_MARK);
    ferry_manifest_quote(path, ptx);
    ferry_text_printf(ptx, " %s\n", hash.hex);
}

void ferry_trailer_sources(const ferry_kernel_file *file, ferry_strings *sources)
{
    ferry_arena arena = {0};
    for (const char *at = NULL; (at = next_line(file, at, FERRY_TRAILER_SOURCE_MARK " "));) {
        ferry_manifest_cursor cursor = {at, at + strcspn(at, "\r\n"), &arena, NULL};
        const char *path = ferry_manifest_word(&cursor);
        const char *hash = ferry_manifest_word(&cursor);
        if (!cursor.problem) {
            ferry_strings_add(sources, path);
            ferry_strings_add(sources, hash);
        }
    }
    ferry_arena_free(&arena);
}

void ferry_trailer_add_choices(const char *kernel, ferry_text *ptx)
{
    ferry_text_printf(ptx, CHOICES_MARK "%s\n", kernel);
}

bool ferry_trailer_has_choices(const ferry_kernel_file *file, const char *kernel)
{
    const char *at = next_line(file, NULL, CHOICES_MARK);
    while (at && !(ferry_starts_with(at, kernel) && strcspn(at, "\r\n") == strlen(kernel))) {
        at = next_line(file, at, CHOICES_MARK);
    }
    return at;
}

static void add_path(const char *mark, const char *path, ferry_text *ptx)
{
    ferry_text_add(ptx, mark);
    ferry_manifest_quote(path, ptx);
    ferry_text_add(ptx, "\n");
}

static const char *read_path(const ferry_kernel_file *file, const char *mark, ferry_arena *arena)
{
    const char *at = next_line(file, NULL, mark);
    if (!at) {
        return NULL;
    }
    ferry_manifest_cursor cursor = {at, at + strcspn(at, "\r\n"), arena, NULL};
    const char *path = ferry_manifest_word(&cursor);
    return cursor.problem ? NULL : path;
}

void ferry_trailer_add_tuning(const char *path, ferry_text *ptx)
{
    add_path(TUNING_MARK, path, ptx);
}

const char *ferry_trailer_tuning(const ferry_kernel_file *file, ferry_arena *arena)
{
    return read_path(file, TUNING_MARK " ", arena);
}

void ferry_trailer_add_mappings(const char *path, ferry_text *ptx)
{
    add_path(MAPPINGS_MARK, path, ptx);
}

const char *ferry_trailer_mappings(const ferry_kernel_file *file, ferry_arena *arena)
{
    return read_path(file, MAPPINGS_MARK " ", arena);
}

bool ferry_trailer_is_code(const char *line)
{
    return ferry_starts_with(line, ARCHITECTURE_MARK) || ferry_starts_with(line, CODE_MARK);
}

void ferry_trailer_add_code(const ferry_strings *architectures, const ferry_text *fatbin,
                            ferry_text *ptx)
{
    for (size_t i = 0; i < architectures->count; i++) {
        ferry_text_printf(ptx, ARCHITECTURE_MARK "%s\n", architectures->items[i]);
    }
    add_bytes(CODE_MARK, fatbin, ptx);
}

void ferry_trailer_architectures(const ferry_kernel_file *file, ferry_strings *architectures)
{
    for (const char *at = NULL; (at = next_line(file, at, ARCHITECTURE_MARK));) {
        ferry_strings_printf(architectures, "%.*s", (int)strcspn(at, "\r\n"), at);
    }
}

void ferry_trailer_code(const ferry_kernel_file *file, ferry_text *fatbin)
{
    read_bytes(file, CODE_MARK, fatbin);
}

void ferry_trailer_add_probed(const ferry_text *packed, ferry_text *ptx)
{
    add_bytes(PROBED_MARK, packed, ptx);
}

void ferry_trailer_probed(const ferry_kernel_file *file, ferry_text *packed)
{
    read_bytes(file, PROBED_MARK, packed);
}
