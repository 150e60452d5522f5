#include "port/crate/state.h"

#include "base/path.h"
#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>

#define FORMAT "ferry-port"
#define VERSION 1

static const char *const cautions[] = {
    [FERRY_PORT_INFERRED] = "inferred", [FERRY_PORT_UNORDERED] = "unordered",
    [FERRY_PORT_ALIASED] = "aliased",   [FERRY_PORT_RAW] = "raw",
    [FERRY_PORT_STUB] = "stub",
};

static const char *const note_kinds[] = {
    [FERRY_PORT_NOTE_RACE] = "race",     [FERRY_PORT_NOTE_UNINITIALISED] = "uninitialised",
    [FERRY_PORT_NOTE_UNSAFE] = "unsafe", [FERRY_PORT_NOTE_REMARK] = "remark",
    [FERRY_PORT_NOTE_STUB] = "stub",
};

const char *ferry_port_track_name(ferry_port_track track)
{
    static const char *const names[] = {"owned", "unordered", "calls", "unsafe", "raw", "stub"};
    return names[track];
}

ferry_port_caution ferry_port_caution_named(const char *name)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(cautions); i++) {
        if (ferry_same_text(name, cautions[i])) {
            return (ferry_port_caution)i;
        }
    }
    return FERRY_PORT_INFERRED;
}

ferry_status ferry_port_state_read(const char *crate, json_t **state)
{
    char *path = ferry_path_join(crate, FERRY_PORT_STATE_FILE);
    ferry_status status = FERRY_OK;
    if (ferry_path_taken(path)) {
        status = ferry_document_read(path, FORMAT, VERSION, state);
    } else {
        *state = json_pack("{s:s, s:i}", "format", FORMAT, "version", VERSION);
    }
    if (status == FERRY_OK && !json_is_object(json_object_get(*state, "files"))) {
        json_object_set_new(*state, "files", json_object());
    }
    if (status == FERRY_OK && !json_is_array(json_object_get(*state, "kernels"))) {
        json_object_set_new(*state, "kernels", json_array());
    }
    free(path);
    return status;
}

ferry_status ferry_port_state_write(const char *crate, json_t *state)
{
    char *path = ferry_path_join(crate, FERRY_PORT_STATE_FILE);
    ferry_status status = ferry_document_write(json_incref(state), path);
    free(path);
    return status;
}

json_t *ferry_port_state_of(const ferry_kernel_file *file)
{
    static const char root[] = "/src/lib.rs";
    ferry_strings sources = {0};
    ferry_trailer_sources(file, &sources);
    json_t *state = NULL;
    for (size_t i = 0; i < sources.count && !state; i += 2) {
        const char *source = sources.items[i];
        if (!ferry_ends_with(source, root)) {
            continue;
        }
        char *path = ferry_format("%.*s/" FERRY_PORT_STATE_FILE,
                                  (int)(strlen(source) - strlen(root)), source);
        if (ferry_path_is_file(path)) {
            ferry_document_read(path, FORMAT, VERSION, &state);
        }
        free(path);
    }
    ferry_strings_free(&sources);
    return state;
}

static bool includes(const char *list, const char *part)
{
    bool all = true;
    for (const char *at = part; *at && all; at += strspn(at, " ")) {
        char *hash = ferry_strndup(at, strcspn(at, " "));
        all = strstr(list, hash);
        at += strlen(hash);
        free(hash);
    }
    return all;
}

bool ferry_port_state_outdated(const json_t *state, const char *symbol, const char *code)
{
    bool translated = false, current = false;
    FERRY_EACH (entry, json_object_get(state, "kernels")) {
        const char *origin = ferry_document_get(entry, "code", NULL);
        if (symbol && code && origin && ferry_document_says(entry, "symbol", symbol) &&
            !ferry_document_says(entry, "track", "stub")) {
            translated = true;
            current |= includes(origin, code);
        }
    }
    return translated && !current;
}

json_t *ferry_port_state_kernel(const json_t *state, const char *symbol, const char *feature)
{
    FERRY_EACH (entry, json_object_get(state, "kernels")) {
        if (ferry_document_says(entry, "symbol", symbol) &&
            ferry_same_text(ferry_document_get(entry, "feature", NULL), feature)) {
            return entry;
        }
    }
    return NULL;
}

/* The file is kept with the source, so it names no folder above the project. */
static json_t *encode_place(const char *crate, ferry_cxx_place place)
{
    if (!place.file) {
        return json_null();
    }
    char *folder = ferry_path_resolve(crate, NULL);
    char *project = ferry_path_parent(folder);
    const char *below = ferry_path_below(place.file, project);
    char *text = ferry_format("%s:%u", below ? below : ferry_path_name(place.file), place.line);
    json_t *encoded = ferry_document_text(text);
    free(text);
    free(project);
    free(folder);
    return encoded;
}

json_t *ferry_port_state_enter(json_t *state, const char *crate, const char *symbol,
                               const char *feature, const char *code,
                               const ferry_port_kernel *kernel)
{
    json_t *notes = json_array();
    for (const ferry_port_note *note = kernel->notes; note < kernel->notes + kernel->note_count;
         note++) {
        const ferry_document_member members[] = {
            {"kind", json_string(note_kinds[note->kind])},
            {"place", encode_place(crate, note->place)},
            {"text", ferry_document_text(note->text)},
        };
        json_array_append_new(notes, ferry_document_object(members, FERRY_COUNT_OF(members)));
    }
    const ferry_document_member members[] = {
        {"symbol", ferry_document_text(symbol)},
        {"name", ferry_document_text(kernel->replaces)},
        {"feature", ferry_document_text(feature)},
        {"code", ferry_document_text(code)},
        {"ferry_version", json_string(ferry_version())},
        {"port", ferry_document_text(kernel->name)},
        {"file", ferry_document_text(kernel->file)},
        {"track", json_string(ferry_port_track_name(kernel->track))},
        {"caution", json_string(cautions[kernel->caution])},
        {"caution_reason", ferry_document_text(kernel->caution_reason)},
        {"notes", notes},
    };
    json_t *made = ferry_document_object(members, FERRY_COUNT_OF(members));
    json_t *entry = ferry_port_state_kernel(state, symbol, feature);
    if (entry) {
        json_object_update_new(entry, made);
        return entry;
    }
    json_array_append_new(json_object_get(state, "kernels"), made);
    return made;
}

char *ferry_port_kernel_file(const char *crate, const char *feature)
{
    char *folder = ferry_path_resolve(crate, NULL);
    char *name = ferry_format("target/%s%s%s.ptx", ferry_path_name(folder), feature ? "." : "",
                              feature ? feature : "");
    char *path = ferry_path_join(crate, name);
    free(name);
    free(folder);
    return path;
}
