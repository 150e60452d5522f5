#include "verify/describe.h"

#include "base/file.h"
#include "base/path.h"
#include "job/clock.h"
#include "kernel/trailer.h"
#include "program/port_code.h"
#include "verify/run/saved.h"
#include "verify/sources.h"

#include <stdlib.h>
#include <unistd.h>

#define MOST_NAMED_READS 32          /* more than that share one hash */
#define MOST_HASHED_BYTES (1L << 28) /* a job may read only a part of a larger file */

static json_t *describe_port(const char *name, const char *target, const char *code, bool selected)
{
    return json_pack("{so so so sb}", "name", ferry_document_text(name), "replaces",
                     ferry_document_text(target), "code", ferry_document_text(code), "selected",
                     selected);
}

static json_t *describe_file(const char *path, const char *hash)
{
    return json_pack("{so so}", "path", ferry_document_text(path), "hash",
                     ferry_document_text(hash));
}

json_t *ferry_describe_build(const ferry_launch *launch)
{
    const ferry_kernel_file *file = &launch->kernels;
    json_t *ports = json_array();
    for (const ferry_kernel_port *port = file->ports; port < file->ports + file->port_count;
         port++) {
        json_array_append_new(
            ports, describe_port(port->name, port->target, ferry_program_port_code(file, port).hex,
                                 ferry_strings_contain(&launch->selected, port->name)));
    }
    ferry_strings sources = {0};
    ferry_trailer_sources(file, &sources);
    json_t *hashes = json_array();
    for (size_t i = 0; i < sources.count; i += 2) {
        json_array_append_new(hashes, describe_file(sources.items[i], sources.items[i + 1]));
    }
    char *path = ferry_path_absolute(file->path);
    json_t *build = json_pack("{so so so}", "path", ferry_document_text(path), "ports", ports,
                              "sources", hashes);
    free(path);
    ferry_strings_free(&sources);
    return build;
}

static const ferry_record_kernel *find_linked(const ferry_record_set *set, const char *port)
{
    for (size_t i = 0; i < set->count; i++) {
        for (size_t j = 0; j < set->records[i].kernel_count; j++) {
            const ferry_record_kernel *kernel = &set->records[i].kernels[j];
            if (kernel->replaces && ferry_evidence_same(kernel->port, port)) {
                return kernel;
            }
        }
    }
    return NULL;
}

json_t *ferry_describe_linked(const ferry_trial *trial, const ferry_verdict *verdict)
{
    const ferry_record *record = trial->records.records, *end = record + trial->records.count;
    while (record < end && !record->linked_hash) {
        record++;
    }
    if (record == end || !verdict->kernel_count) {
        return NULL;
    }
    json_t *ports = json_array();
    for (size_t i = 0; i < verdict->kernel_count; i++) {
        const char *name = verdict->kernels[i].name;
        const ferry_record_kernel *seen = find_linked(&trial->records, name);
        json_array_append_new(ports, describe_port(name, seen ? seen->replaces : name,
                                                   seen ? seen->port_code : NULL, true));
    }
    json_t *sources = json_array();
    for (size_t i = 0; i < record->linked_source_count; i++) {
        json_array_append_new(sources, describe_file(record->linked_sources[i].path,
                                                     record->linked_sources[i].build));
    }
    return json_pack("{sn so so}", "path", "ports", ports, "sources", sources);
}

static json_t *describe_folder(const ferry_verify_session *session)
{
    char *lock = ferry_path_canonical(ferry_setting_text(session->settings, FERRY_SETTING_LOCK));
    char *top = ferry_path_parent(lock);
    const char *below = ferry_path_below(session->home, top);
    json_t *folder = ferry_document_text(ferry_evidence_same(top, session->home) ? "."
                                         : below                                 ? below
                                                                                 : session->home);
    free(top);
    free(lock);
    return folder;
}

/* 0 for what is no file. */
static json_int_t modified(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? ferry_clock_modified(&about) : 0;
}

/* A job is the same after its program has been built again. */
ferry_status ferry_describe_job(const ferry_verify_session *session, json_t **job)
{
    json_t *saved = NULL;
    ferry_status status = ferry_saved_describe(session, &saved);
    json_t *inputs = json_array();
    const char *path;
    json_t *hash;
    json_object_foreach(json_object_get(saved, "inputs"), path, hash)
    {
        if (!ferry_sources_is_program(path)) {
            json_t *input = describe_file(path, json_string_value(hash));
            json_object_set_new(input, "modified_ns", json_integer(modified(path)));
            json_array_append_new(inputs, input);
        }
    }
    json_t *outputs = ferry_document_list(&session->patterns);
    if (ferry_setting_on(session->settings, FERRY_SETTING_STDOUT)) {
        json_array_append_new(outputs, json_string(FERRY_PRINTED_NAME));
        json_array_append_new(outputs, json_string(FERRY_PRINTED_NAME " of rank *"));
    }
    *job = json_pack("{so so so so}", "folder", describe_folder(session), "inputs", inputs,
                     "outputs", outputs, "for_baseline", saved);
    return status;
}

/* Code is told by its own hashes, and a job is the same after other code has changed. */
static bool is_code(const ferry_verify_session *session, const char *path)
{
    static const char *const endings[] = {".ptx", ".cubin", ".fatbin", ".pyc"};
    const char *given = ferry_setting_text(session->settings, FERRY_SETTING_KERNELS);
    char *kernels = given ? ferry_path_resolve(given, NULL) : NULL;
    bool code = ferry_evidence_same(path, kernels) || ferry_sources_is_program(path);
    for (size_t i = 0; i < FERRY_COUNT_OF(endings); i++) {
        code |= ferry_ends_with(path, endings[i]);
    }
    free(kernels);
    return code;
}

static ferry_hash identify(const char *path)
{
    struct stat about = {0};
    ferry_hash hash;
    if (stat(path, &about) == 0 && about.st_size <= MOST_HASHED_BYTES && access(path, R_OK) == 0 &&
        ferry_hash_file(path, &hash) == FERRY_OK) {
        return hash;
    }
    json_int_t marks[] = {about.st_size, modified(path)};
    return ferry_hash_bytes(marks, sizeof marks);
}

static void add_read(const ferry_verify_session *session, const json_t *named, json_t *inputs)
{
    json_t *read = json_array();
    ferry_text hashes = {0};
    for (size_t i = 0; i < session->read.count; i++) {
        const char *path = session->read.items[i];
        if (!json_object_get(named, ferry_path_shown(path)) && !is_code(session, path)) {
            ferry_hash hash = identify(path);
            json_array_append_new(read, describe_file(ferry_path_shown(path), hash.hex));
            ferry_text_add(&hashes, hash.hex);
        }
    }
    if (json_array_size(read) <= MOST_NAMED_READS) {
        json_array_extend(inputs, read);
    } else {
        ferry_hash all = ferry_hash_bytes(hashes.data, hashes.length);
        json_array_append_new(inputs, describe_file("other files", all.hex));
    }
    free(hashes.data);
    json_decref(read);
}

void ferry_describe_settle_job(const ferry_verify_session *session, json_t *job)
{
    json_t *inputs = json_object_get(job, "inputs");
    for (size_t i = json_array_size(inputs); i-- > 0;) {
        json_t *input = json_array_get(inputs, i);
        char *path = ferry_path_absolute(ferry_document_get(input, "path", ""));
        json_int_t before = json_integer_value(json_object_get(input, "modified_ns"));
        if (before != modified(path) && !ferry_paths_contain(&session->inputs, path)) {
            json_array_remove(inputs, i);
        }
        free(path);
    }
    add_read(session, json_object_get(json_object_get(job, "for_baseline"), "inputs"), inputs);
    ferry_hash piped;
    if (ferry_saved_hash_pipe(session, &piped) == FERRY_OK && *piped.hex) {
        json_array_append_new(inputs, describe_file("standard input", piped.hex));
    }
    json_object_del(job, "for_baseline");
}
