/* The records of a folder. */
#include "base/file.h"
#include "base/hashmap.h"
#include "base/log.h"
#include "numeric/compare.h"
#include "protocol/rank_marks.h"
#include "record/fields.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define RECORD_LIMIT ((size_t)64 << 20)

/* Where the counts of all kernel entries with one identity go. */
typedef struct {
    const ferry_record *process;
    ferry_record_kernel *kernel;
} pool;

static bool diverged(const ferry_record_kernel *kernel)
{
    return kernel->shadow && kernel->shadow->first.launch;
}

typedef struct {
    ferry_record_set *set;
    bool merging;
    ferry_hashmap strings;
    void *pools; /* a tree, of tsearch */
} gatherer;

static int compare_texts(const void *a, const void *b)
{
    return a && b ? strcmp(a, b) : (a != NULL) - (b != NULL);
}

static const char *keep_text(gatherer *self, const char *text)
{
    const char **kept = ferry_hashmap_enter(&self->strings, text, strlen(text), sizeof *kept);
    *kept = *kept ? *kept : ferry_arena_strndup(&self->set->arena, text, SIZE_MAX);
    return *kept;
}

/* Moves all that `object` points to into the set. */
static void keep(gatherer *self, const ferry_record_field *fields, void *object)
{
    for (const ferry_record_field *field = fields; field->key; field++) {
        void **value = (void **)((char *)object + field->offset);
        if (field->type <= FERRY_FIELD_TEXT_OR_NULL && *value) {
            *value = (void *)keep_text(self, *value);
        } else if (field->fields && *value) {
            size_t count = field->type == FERRY_FIELD_LIST ? ((size_t *)value)[1] : 1;
            *value = memcpy(ferry_arena_alloc(&self->set->arena, count, field->size), *value,
                            count * field->size);
            for (size_t i = 0; i < count; i++) {
                keep(self, field->fields, (char *)*value + i * field->size);
            }
        }
    }
}

static int compare_pools(const void *left, const void *right)
{
    const pool *a = left;
    const pool *b = right;
#define BY(text) (order = order ? order : compare_texts(a->text, b->text))
    int order = 2 * (a->process->swapping - b->process->swapping) + diverged(a->kernel) -
                diverged(b->kernel);
    BY(kernel->symbol), BY(kernel->port), BY(kernel->track), BY(kernel->checked);
    BY(kernel->unchecked), BY(kernel->object), BY(kernel->pairing), BY(kernel->replaces);
    BY(process->kernel_hash), BY(process->device);
#undef BY
    return order;
}

static bool is_consistent(const ferry_record_shadow_record *shadow)
{
    const ferry_divergence *first = &shadow->first;
    return !first->launch
               ? !shadow->differed && !shadow->failed
               : shadow->differed && shadow->differed <= shadow->compared &&
                     (first->panic || (first->element && first->original && first->port));
}

/* Whether an entry holds nothing but counts that add up, and perhaps a divergence. */
static bool is_plain(const ferry_record_kernel *kernel)
{
    const ferry_record_shadow_record *shadow = kernel->shadow;
    return !kernel->errors && !kernel->refusal && !kernel->capturable && !kernel->captured &&
           (!kernel->swaps || (kernel->swaps == kernel->launches && !shadow)) &&
           (!shadow || (shadow->compared + shadow->skipped == kernel->launches &&
                        is_consistent(shadow) && !shadow->why_not && !shadow->too_noisy));
}

/* The earliest divergence stays with its rank, and its entry becomes the pool. */
static bool diverged_earlier(const pool *a, const pool *b)
{
    if (!diverged(a->kernel)) {
        return false;
    }
    uint64_t own = a->kernel->shadow->first.sequence;
    uint64_t other = b->kernel->shadow->first.sequence;
    return own < other || (own == other && a->process->rank < b->process->rank);
}

/* Takes the entries that have a pool out of the record. */
static void move_to_pools(gatherer *self, ferry_record *record)
{
    ferry_record_kernel *kernels = (ferry_record_kernel *)record->kernels;
    size_t left = 0;
    for (size_t i = 0; i < record->kernel_count; i++) {
        pool own = {record, &kernels[i]};
        pool **found = is_plain(&kernels[i]) ? tfind(&own, &self->pools, compare_pools) : NULL;
        if (found && !diverged_earlier(&own, *found)) {
            ferry_record_kernel_add((*found)->kernel, &kernels[i], &self->set->arena);
        } else {
            kernels[left++] = kernels[i];
        }
    }
    record->kernel_count = left;
}

static void open_pools(gatherer *self, const ferry_record *record)
{
    ferry_arena *arena = &self->set->arena;
    ferry_record *process = NULL;
    for (size_t i = 0; i < record->kernel_count; i++) {
        if (is_plain(&record->kernels[i])) {
            process = process ? process : ferry_arena_alloc(arena, 1, sizeof *process);
            *process = *record;
            pool *opened = ferry_arena_alloc(arena, 1, sizeof *opened);
            *opened = (pool){process, (ferry_record_kernel *)&record->kernels[i]};
            pool *known = *(pool **)tsearch(opened, &self->pools, compare_pools);
            *known = diverged_earlier(opened, known) ? *opened : *known;
        }
    }
}

static void add_up(ferry_record *record)
{
    record->total.gpu_ns = record->graph_ns;
    for (size_t i = 0; i < record->kernel_count; i++) {
        const ferry_record_kernel *kernel = &record->kernels[i];
        ferry_count_add(&record->total.launches, kernel->launches, 1);
        ferry_count_add(&record->total.swaps, kernel->swaps, 1);
        ferry_count_add(&record->total.gpu_ns, kernel->cpp_ns + kernel->rust_ns, 1);
        ferry_count_add(&record->total.compared, kernel->shadow ? kernel->shadow->compared : 0, 1);
        ferry_count_add(&record->total.differed, kernel->shadow ? kernel->shadow->differed : 0, 1);
    }
}

static ferry_status gather(gatherer *self, const char *path)
{
    ferry_text text;
    ferry_status status = ferry_file_read(path, "run record", RECORD_LIMIT, &text);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_arena scratch = {0};
    ferry_record record;
    status = ferry_record_parse(path, &text, &scratch, &record);
    if (status == FERRY_OK) {
        add_up(&record);
        move_to_pools(self, &record);
        keep(self, ferry_record_fields, &record);
        record.path = ferry_arena_strndup(&self->set->arena, path, SIZE_MAX);
        *FERRY_APPEND(self->set->records, self->set->count) = record;
    }
    if (status == FERRY_OK && self->merging) {
        open_pools(self, &record);
    }
    ferry_arena_free(&scratch);
    free(text.data);
    return status;
}

static int compare_records(const void *left, const void *right)
{
    const ferry_record *a = left;
    const ferry_record *b = right;
    int order = strcmp(a->job, b->job);
    if (!order) {
        order = (a->rank > b->rank) - (a->rank < b->rank);
    }
    return order ? order : strcmp(a->path, b->path);
}

static void leave(void *node)
{
    (void)node;
}

static ferry_status read_folder(const char *folder, bool merging, ferry_record_set *set)
{
    *set = (ferry_record_set){0};
    ferry_strings names = {0};
    int error = ferry_folder_list(folder, &names);
    ferry_status status = error && error != ENOENT ? ferry_fail(FERRY_SYSTEM, "cannot list %s: %s",
                                                                folder, strerror(error))
                                                   : FERRY_OK;
    gatherer self = {.set = set, .merging = merging};
    for (size_t i = 0; i < names.count; i++) {
        if (ferry_ends_with(names.items[i], FERRY_RECORD_SUFFIX)) {
            char *path = ferry_format("%s/%s", folder, names.items[i]);
            ferry_status outcome = gather(&self, path);
            status = status == FERRY_OK ? outcome : status;
            free(path);
        }
    }
    ferry_strings_free(&names);
    char *marks = ferry_path_join(folder, FERRY_RANK_MARKS_FOLDER);
    ferry_folder_list(marks, &set->marks);
    free(marks);
    tdestroy(self.pools, leave);
    ferry_hashmap_free(&self.strings);
    ferry_sort(set->records, set->count, sizeof *set->records, compare_records);
    return status;
}

ferry_status ferry_record_set_merge(const char *folder, ferry_record_set *set)
{
    return read_folder(folder, true, set);
}

ferry_status ferry_record_set_read(const char *folder, ferry_record_set *set)
{
    ferry_record_set found;
    ferry_status status = read_folder(folder, false, &found);
    if (status == FERRY_OK) {
        *set = found;
    } else {
        ferry_record_set_free(&found);
    }
    return status;
}

ferry_status ferry_record_set_read_one(const char *path, ferry_record_set *set)
{
    *set = (ferry_record_set){0};
    gatherer self = {.set = set};
    ferry_status status = gather(&self, path);
    ferry_hashmap_free(&self.strings);
    return status;
}

void ferry_record_set_free(ferry_record_set *set)
{
    free(set->records);
    ferry_strings_free(&set->marks);
    ferry_arena_free(&set->arena);
    *set = (ferry_record_set){0};
}
