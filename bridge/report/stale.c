#include "report/stale.h"

#include "base/file.h"
#include "base/system/build_id.h"
#include "base/system/helper.h"
#include "evidence/gate.h"
#include "kernel/foreign/foreign.h"
#include "kernel/trailer.h"
#include "port/crate/state.h"
#include "program/inspection.h"
#include "program/port_code.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *ferry_stale_unbuilt(const ferry_strings *sources)
{
    for (size_t i = 0; i < sources->count; i += 2) {
        ferry_hash now;
        if (access(sources->items[i], R_OK) == 0 &&
            ferry_hash_file(sources->items[i], &now) == FERRY_OK &&
            strcmp(now.hex, sources->items[i + 1]) != 0) {
            return ferry_format("%s has changed, and has not been built", sources->items[i]);
        }
    }
    return NULL;
}

bool ferry_stale_can_tell(const json_t *build)
{
    const json_t *source = json_array_get(json_object_get(build, "sources"), 0);
    return access(ferry_document_get(source ? source : build, "path", ""), R_OK) == 0;
}

/* A kernel file or a program. */
typedef struct ferry_stale_file {
    const char *path;
    bool read;
    ferry_kernel_file kernels; /* all zero if it cannot be read */
    json_t *translation;       /* the state of their crate, if ferry port wrote it */
    char *unbuilt;
    char *build;
    const char *codes; /* of a program: a line for each kernel, with a hash and a symbol */
} cached_file;

/* NULL if it is not on this machine. The result lasts until the next call. */
static cached_file *find(ferry_stale_cache *cache, const char *path)
{
    for (size_t i = 0; path && i < cache->count; i++) {
        if (strcmp(cache->files[i].path, path) == 0) {
            return &cache->files[i];
        }
    }
    if (!path || access(path, F_OK) != 0) {
        return NULL;
    }
    cached_file *added = FERRY_APPEND(cache->files, cache->count);
    added->path = ferry_arena_strndup(&cache->arena, path, SIZE_MAX);
    return added;
}

static const cached_file *find_kernels(ferry_stale_cache *cache, const char *path)
{
    cached_file *file = find(cache, path);
    if (file && !file->read && ferry_kernel_file_read(path, &file->kernels) == FERRY_OK) {
        ferry_strings sources = {0};
        char *misfit = ferry_foreign_update(&file->kernels);
        ferry_trailer_sources(&file->kernels, &sources);
        file->unbuilt = misfit ? misfit : ferry_stale_unbuilt(&sources);
        file->translation = ferry_port_state_of(&file->kernels);
        ferry_strings_free(&sources);
    }
    if (file) {
        file->read = true;
    }
    return file;
}

bool ferry_stale_update_port(ferry_stale_cache *cache, const char *path,
                             ferry_evidence_subject *subject)
{
    const cached_file *file = find_kernels(cache, path);
    if (!file) {
        return false;
    }
    ferry_evidence_code then = subject->code;
    subject->code.port = subject->code.kernel_file = NULL;
    for (size_t i = 0; i < file->kernels.port_count; i++) {
        const ferry_kernel_port *port = &file->kernels.ports[i];
        if (strcmp(port->name, subject->port) == 0) {
            subject->code = ferry_gate_subject(&file->kernels, port, &cache->arena).code;
            subject->port_code_v1 = ferry_arena_strndup(
                &cache->arena, ferry_program_port_code_v1(&file->kernels, port).hex, SIZE_MAX);
        }
    }
    return !ferry_evidence_same(then.port, subject->code.port) &&
           !ferry_evidence_same(then.port, subject->port_code_v1) &&
           !ferry_evidence_same(then.kernel_file, subject->code.kernel_file);
}

/* NULL unless the program has exactly one such kernel. */
static const char *read_original(ferry_stale_cache *cache, cached_file *program, const char *symbol)
{
    char *inspector;
    if (!program->codes && ferry_part_find(FERRY_INSPECTOR_PART, &inspector) == FERRY_OK) {
        ferry_text answer = {0};
        ferry_helper_run((const char *[]){inspector, "code", program->path, NULL}, true, &answer);
        program->codes = ferry_arena_strndup(&cache->arena, ferry_text_view(&answer), SIZE_MAX);
        free(answer.data);
        free(inspector);
    }
    const size_t digits = sizeof(ferry_hash) - 1;
    char *end = ferry_format(" %s\n", symbol);
    const char *found = program->codes ? strstr(program->codes, end) : NULL;
    bool is_one = found && (size_t)(found - program->codes) >= digits && !strstr(found + 1, end);
    free(end);
    return is_one ? ferry_arena_strndup(&cache->arena, found - digits, digits) : NULL;
}

bool ferry_stale_update_original(ferry_stale_cache *cache, const ferry_evidence *entry, bool wanted,
                                 ferry_evidence_subject *subject)
{
    cached_file *file = entry->build && entry->code.pairing ? find(cache, entry->program) : NULL;
    if (file && !file->read) {
        file->read = true;
        file->build = ferry_elf_id_of_file(file->path);
    }
    if (!file || !file->build || strcmp(file->build, entry->build) == 0) {
        return false;
    }
    subject->code.pairing = file->build;
    const char *code = wanted && entry->symbol ? read_original(cache, file, entry->symbol) : NULL;
    subject->code.original = code ? code : subject->code.original;
    return true;
}

const json_t *ferry_stale_translation(ferry_stale_cache *cache, const char *path)
{
    const cached_file *file = find_kernels(cache, path);
    return file ? file->translation : NULL;
}

const char *ferry_stale_source(ferry_stale_cache *cache, const char *path, const json_t *build)
{
    const cached_file *file = find_kernels(cache, path);
    if (file) {
        return file->unbuilt;
    }
    ferry_strings sources = {0};
    FERRY_EACH (source, json_object_get(build, "sources")) {
        ferry_strings_add(&sources, ferry_document_get(source, "path", ""));
        ferry_strings_add(&sources, ferry_document_get(source, "hash", ""));
    }
    char *unbuilt = ferry_stale_unbuilt(&sources);
    const char *kept = unbuilt ? ferry_arena_strndup(&cache->arena, unbuilt, SIZE_MAX) : NULL;
    free(unbuilt);
    ferry_strings_free(&sources);
    return kept;
}

void ferry_stale_cache_free(ferry_stale_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++) {
        ferry_kernel_file_free(&cache->files[i].kernels);
        json_decref(cache->files[i].translation);
        free(cache->files[i].unbuilt);
        free(cache->files[i].build);
    }
    free(cache->files);
    ferry_arena_free(&cache->arena);
}
