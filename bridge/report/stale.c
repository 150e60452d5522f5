#include "report/stale.h"

#include "image/annex.h"
#include "image/port_code.h"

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

static bool has_code(const ferry_kernel_file *file, const json_t *port)
{
    for (size_t i = 0; i < file->port_count; i++) {
        if (strcmp(file->ports[i].name, ferry_document_get(port, "name", "")) == 0) {
            return ferry_document_says(port, "replaces", file->ports[i].target) &&
                   ferry_document_says(port, "code", ferry_port_code(file, &file->ports[i]).hex);
        }
    }
    return false;
}

bool ferry_stale_can_tell(const json_t *build)
{
    const json_t *source = json_array_get(json_object_get(build, "sources"), 0);
    return access(ferry_document_get(source ? source : build, "path", ""), R_OK) == 0;
}

/* A kernel file that was built again shows which ports changed. Until then, any may have. */
json_t *ferry_stale_ports(const json_t *build)
{
    const char *path = ferry_document_get(build, "path", "");
    ferry_kernel_file file = {0};
    ferry_strings sources = {0};
    bool present = access(path, F_OK) == 0;
    if (present && ferry_kernel_file_read(path, &file) == FERRY_OK) {
        ferry_annex_sources(&file, &sources);
    }
    const json_t *stated = json_object_get(build, "sources");
    for (size_t i = 0; !present && i < json_array_size(stated); i++) {
        ferry_strings_add(&sources, ferry_document_get(json_array_get(stated, i), "path", ""));
        ferry_strings_add(&sources, ferry_document_get(json_array_get(stated, i), "hash", ""));
    }
    char *unbuilt = ferry_stale_unbuilt(&sources);
    const json_t *ports = json_object_get(build, "ports");
    json_t *stale = json_object();
    for (size_t i = 0; i < json_array_size(ports); i++) {
        const json_t *port = json_array_get(ports, i);
        char *why = present && !has_code(&file, port)
                        ? ferry_format("its code in %s has changed", path)
                    : unbuilt ? ferry_strdup(unbuilt)
                              : NULL;
        if (why) {
            json_object_set_new(stale, ferry_document_get(port, "name", ""),
                                ferry_document_text(why));
        }
        free(why);
    }
    free(unbuilt);
    ferry_strings_free(&sources);
    ferry_kernel_file_free(&file);
    return stale;
}
