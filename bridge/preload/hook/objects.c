#include "preload/hook/objects.h"

#include "base/system/build_id.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define SELF "/proc/self/exe"

typedef struct {
    ferry_session *session;
    const void *address;
    bool all;
    ferry_record_object found;
} search;

/* From memory, since the file may have been built again. */
static char *read_build_id(const struct dl_phdr_info *object)
{
    char *id = NULL;
    for (int i = 0; i < object->dlpi_phnum && !id; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE) {
            id = ferry_elf_id_of_notes((const void *)(object->dlpi_addr + segment->p_vaddr),
                                       segment->p_memsz, segment->p_align);
        }
    }
    return id;
}

static ferry_record_object enter(ferry_session *session, const struct dl_phdr_info *object)
{
    const char *name = *object->dlpi_name ? object->dlpi_name : SELF;
    char *path = realpath(name, NULL);
    path = path ? path : ferry_strdup(*object->dlpi_name ? name : program_invocation_name);
    char *build = read_build_id(object);
    for (size_t i = 0; i < session->object_count; i++) {
        ferry_record_object known = session->objects[i];
        if (strcmp(known.path, path) == 0 && (!build || strcmp(known.build, build) == 0)) {
            free(path);
            free(build);
            return known;
        }
    }
    build = build ? build : ferry_elf_id_of_file(name);
    return *FERRY_APPEND(session->objects, session->object_count) =
               (ferry_record_object){path, build ? build : ""};
}

/* The segment that `address` lies in, or NULL. */
static const ElfW(Phdr) * find_segment(const struct dl_phdr_info *object, const void *address)
{
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - (object->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

/* The executable comes first. Of the others, only the vDSO has no slash in its name. */
static int visit(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    search *self = context;
    bool is_file = !*object->dlpi_name || strchr(object->dlpi_name, '/');
    if (is_file && (!self->address || find_segment(object, self->address))) {
        self->found = enter(self->session, object);
        return !self->all;
    }
    return 0;
}

ferry_record_object ferry_objects_find(ferry_session *session, const void *address)
{
    search self = {.session = session, .address = address};
    dl_iterate_phdr(visit, &self);
    return self.found;
}

void ferry_objects_note_all(ferry_session *session)
{
    dl_iterate_phdr(visit, &(search){.session = session, .all = true});
}

static int look_in_first(struct dl_phdr_info *object, size_t size, void *address)
{
    (void)size;
    return find_segment(object, address) ? 1 : -1;
}

bool ferry_objects_in_program(const void *address)
{
    return dl_iterate_phdr(look_in_first, (void *)address) > 0;
}

static int compare_segments(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    const void **addresses = context;
    const ElfW(Phdr) *first = find_segment(object, addresses[0]);
    return !first ? 0 : first == find_segment(object, addresses[1]) ? 1 : -1;
}

bool ferry_objects_same_segment(const void *a, const void *b)
{
    return dl_iterate_phdr(compare_segments, (const void *[]){a, b}) > 0;
}
