/* The envelope of a kernel file: its first line holds the version, and the length and hash of all
 * that follows. */
#include "kernel/manifest_parser.h"

#include "base/hash.h"
#include "base/log.h"

#include <stdlib.h>
#include <string.h>

#define REBUILD "\n  Copy it again, or make it again with ferry build."

typedef struct {
    int64_t length;
    const char *hash;
    const char *body;
} envelope;

bool ferry_manifest_present(const char *text, size_t length)
{
    return length >= strlen(FERRY_MANIFEST_START) &&
           memcmp(text, FERRY_MANIFEST_START, strlen(FERRY_MANIFEST_START)) == 0;
}

/* Without its manifest a safe kernel would be launched unchecked, so a trace of one is an error. */
static ferry_status read_absent(const char *path, const char *text, size_t length)
{
    static const char trace[] = "\n" FERRY_MANIFEST_MARK;
    if (length && memmem(text, length, trace, strlen(trace))) {
        return ferry_fail(
            FERRY_INVALID,
            "kernel file %s was changed after it was built: its first line differs" REBUILD, path);
    }
    return FERRY_NOT_FOUND;
}

static ferry_status read_envelope(const char *path, const char *text, size_t length,
                                  ferry_arena *arena, envelope *result)
{
    const char *newline = memchr(text, '\n', length);
    if (!newline) {
        return ferry_fail(FERRY_INVALID, "kernel file %s is cut short, in its first line" REBUILD,
                          path);
    }
    ferry_manifest_cursor cursor = {text + strlen(FERRY_MANIFEST_START),
                                    newline - (newline[-1] == '\r'), arena, NULL};
    int64_t version = ferry_manifest_integer(&cursor, 1, INT32_MAX);
    if (version > FERRY_MANIFEST_VERSION) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "kernel file %s has format version %d, and this ferry reads up to %d\n"
                          "  Use a later ferry, or build the file again with this one.",
                          path, (int)version, FERRY_MANIFEST_VERSION);
    }
    envelope read = {.body = newline + 1};
    read.length = ferry_manifest_integer(&cursor, 0, INT64_MAX);
    read.hash = ferry_manifest_word(&cursor);
    if (!ferry_manifest_expect(&cursor, !ferry_manifest_more(&cursor), "it is too long")) {
        return ferry_fail(FERRY_INVALID, "kernel file %s has a damaged first line: %s" REBUILD,
                          path, cursor.problem);
    }
    *result = read;
    return FERRY_OK;
}

static void copy_with_plain_newlines(const char *at, const char *end, ferry_text *copy)
{
    for (const char *pair; (pair = memmem(at, (size_t)(end - at), "\r\n", 2)); at = pair + 1) {
        ferry_text_append(copy, at, (size_t)(pair - at));
    }
    ferry_text_append(copy, at, (size_t)(end - at));
}

static ferry_status check_body(const char *path, const envelope *stated, const ferry_text *body)
{
    if (body->length < (uint64_t)stated->length) {
        return ferry_fail(FERRY_INVALID,
                          "kernel file %s is cut short, or was changed: %s bytes follow its first "
                          "line, not %s" REBUILD,
                          path, ferry_grouped(body->length).digits,
                          ferry_grouped((uint64_t)stated->length).digits);
    }
    if (body->length != (uint64_t)stated->length ||
        strcmp(ferry_hash_bytes(ferry_text_view(body), body->length).hex, stated->hash) != 0) {
        return ferry_fail(FERRY_INVALID,
                          "kernel file %s was changed after it was built: its hash differs" REBUILD,
                          path);
    }
    return FERRY_OK;
}

ferry_status ferry_manifest_read(const char *path, const char *text, size_t length,
                                 ferry_manifest *manifest)
{
    if (!ferry_manifest_present(text, length)) {
        return read_absent(path, text, length);
    }
    ferry_manifest read = {.version = FERRY_MANIFEST_VERSION};
    ferry_text body = {0};
    envelope stated;
    ferry_status status = read_envelope(path, text, length, &read.arena, &stated);
    if (status == FERRY_OK) {
        copy_with_plain_newlines(stated.body, text + length, &body);
        status = check_body(path, &stated, &body);
    }
    ferry_manifest_fault fault;
    if (status == FERRY_OK &&
        !ferry_manifest_parse(ferry_text_view(&body), body.length, &read, &fault)) {
        status = ferry_fail(FERRY_INVALID,
                            "%s:%zu: the manifest is not valid: %s\n"
                            "  Make the file with this release of ferry build, and its own crates.",
                            path, fault.line, fault.problem);
    }
    free(body.data);
    if (status == FERRY_OK) {
        *manifest = read;
    } else {
        ferry_manifest_free(&read);
    }
    return status;
}

void ferry_manifest_free(ferry_manifest *manifest)
{
    ferry_arena_free(&manifest->arena);
    *manifest = (ferry_manifest){0};
}

static void add_records(const char *records, ferry_text *body)
{
    while (*records) {
        size_t length = strcspn(records, "\n");
        ferry_text_printf(body, FERRY_MANIFEST_MARK "%.*s\n", (int)length, records);
        records += length + (records[length] != '\0');
    }
    ferry_text_add(body, FERRY_MANIFEST_MARK "end\n");
}

ferry_status ferry_manifest_from_records(const char *source, const char *records,
                                         ferry_manifest *manifest)
{
    ferry_manifest read = {.version = FERRY_MANIFEST_VERSION};
    ferry_manifest_fault fault;
    ferry_text body = {0};
    add_records(records, &body);
    bool valid = ferry_manifest_parse(body.data, body.length, &read, &fault);
    free(body.data);
    if (valid) {
        *manifest = read;
        return FERRY_OK;
    }
    if (fault.kernel.line) {
        ferry_log("%s:%u: kernel %s: %s", fault.kernel.file, fault.kernel.line, fault.kernel.name,
                  fault.problem);
    } else {
        ferry_log("%s: %s", source, fault.problem);
    }
    ferry_manifest_free(&read);
    return FERRY_INVALID;
}

void ferry_manifest_seal(const char *records, const char *ptx, ferry_text *file)
{
    ferry_text body = {0};
    add_records(records, &body);
    copy_with_plain_newlines(ptx, ptx + strlen(ptx), &body);
    ferry_text_printf(file, FERRY_MANIFEST_START "%d %zu %s\n", FERRY_MANIFEST_VERSION, body.length,
                      ferry_hash_bytes(body.data, body.length).hex);
    ferry_text_append(file, body.data, body.length);
    free(body.data);
}

void ferry_manifest_quote(const char *string, ferry_text *record)
{
    ferry_text_add(record, " \"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        bool plain = *at >= ' ' && *at <= '~' && *at != '"' && *at != '%';
        ferry_text_printf(record, plain ? "%c" : "%%%02X", *at);
    }
    ferry_text_add(record, "\"");
}
