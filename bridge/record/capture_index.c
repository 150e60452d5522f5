#include "record/capture_index.h"

#include <jansson.h>
#include <limits.h>

typedef struct {
    ferry_arena *arena;
    const char *wrong; /* the first key that was missing or out of range */
} reader;

static bool require(reader *from, bool holds, const char *key)
{
    from->wrong = from->wrong || holds ? from->wrong : key;
    return holds;
}

static int64_t within(reader *from, const json_t *value, const char *key, int64_t least,
                      int64_t most)
{
    json_int_t number = json_integer_value(value);
    return require(from, json_is_integer(value) && number >= least && number <= most, key) ? number
                                                                                           : least;
}

static int64_t read_number(reader *from, const json_t *object, const char *key, int64_t least,
                           int64_t most)
{
    return within(from, json_object_get(object, key), key, least, most);
}

static bool read_truth(reader *from, const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return require(from, json_is_boolean(value), key) && json_is_true(value);
}

static const char *read_text(reader *from, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return ferry_arena_strndup(from->arena, require(from, text, key) && text ? text : "", SIZE_MAX);
}

static const json_t *read_list(reader *from, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    require(from, json_is_array(list), key);
    return list;
}

static void read_shape(reader *from, const json_t *root, const char *key, unsigned least,
                       unsigned shape[3])
{
    const json_t *list = read_list(from, root, key);
    for (size_t i = 0; i < 3; i++) {
        shape[i] = (unsigned)within(from, json_array_get(list, i), key, least, UINT_MAX);
    }
}

static void read_parameters(reader *from, const json_t *root, ferry_capture *capture)
{
    const char *key = "parameters";
    const json_t *list = read_list(from, root, key);
    int64_t end = 0, size = (int64_t)capture->argument_bytes;
    capture->parameter_count = json_array_size(list);
    capture->parameters =
        ferry_arena_alloc(from->arena, capture->parameter_count, sizeof *capture->parameters);
    for (size_t i = 0; i < capture->parameter_count && !from->wrong; i++) {
        const json_t *pair = json_array_get(list, i);
        int64_t offset = within(from, json_array_get(pair, 0), key, end, size);
        end = offset + within(from, json_array_get(pair, 1), key, 1, size - offset);
        capture->parameters[i] =
            (ferry_capture_parameter){(uint32_t)offset, (uint32_t)(end - offset)};
    }
}

static void read_regions(reader *from, const json_t *root, ferry_capture *capture)
{
    const json_t *list = read_list(from, root, "regions");
    int64_t room = FERRY_CAPTURE_REGION_BYTES; /* for all of them */
    capture->region_count = json_array_size(list);
    capture->regions =
        ferry_arena_alloc(from->arena, capture->region_count, sizeof *capture->regions);
    for (size_t i = 0; i < capture->region_count && !from->wrong; i++) {
        const json_t *item = json_array_get(list, i);
        ferry_capture_region *region = &capture->regions[i];
        region->address = read_number(from, item, "address", 0, INT64_MAX);
        region->size = read_number(from, item, "size", 1, room);
        region->written = read_truth(from, item, "written");
        region->joined = read_truth(from, item, "joined");
        region->stores = (uint8_t)read_number(from, item, "stores", 0, UINT8_MAX);
        if (!json_is_null(json_object_get(item, "variable"))) {
            region->variable = read_text(from, item, "variable");
        }
        require(from, !region->joined || (i && !region->variable && !region[-1].variable),
                "joined");
        room -= (int64_t)region->size;
    }
}

const char *ferry_capture_index_read(const char *text, size_t length, ferry_arena *arena,
                                     ferry_capture *capture)
{
    json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    if (!root) {
        return "index";
    }
    reader from = {arena, NULL};
    capture->ferry_version = read_text(&from, root, "ferry");
    capture->program = read_text(&from, root, "program");
    capture->device = read_text(&from, root, "device");
    capture->symbol = read_text(&from, root, "symbol");
    capture->rank = (int)read_number(&from, root, "rank", -1, INT_MAX);
    capture->launch = read_number(&from, root, "launch", 1, INT64_MAX);
    if (json_object_get(root, "varied")) {
        capture->variety = (ferry_capture_variety)read_number(
            &from, root, "varied", FERRY_CAPTURE_VARIED, FERRY_CAPTURE_NONFINITE);
    }
    read_shape(&from, root, "grid", 1, capture->grid);
    read_shape(&from, root, "block", 1, capture->block);
    read_shape(&from, root, "cluster", 0, capture->cluster);
    capture->shared = (unsigned)read_number(&from, root, "shared", 0, INT_MAX);
    capture->cooperative = read_truth(&from, root, "cooperative");
    capture->argument_bytes =
        read_number(&from, root, "argument_bytes", 0, FERRY_CAPTURE_ARGUMENT_BYTES);
    capture->code_bytes = read_number(&from, root, "code_bytes", 1, FERRY_CAPTURE_CODE_BYTES);
    capture->pointer_count = read_number(&from, root, "pointers", 0, FERRY_CAPTURE_POINTERS);
    read_parameters(&from, root, capture);
    read_regions(&from, root, capture);
    json_decref(root);
    return from.wrong;
}

static bool lies_within(const ferry_capture *capture, const ferry_capture_pointer *pointer)
{
    bool in_arguments = pointer->holder == FERRY_CAPTURE_NO_REGION;
    if (!in_arguments && pointer->holder >= capture->region_count) {
        return false;
    }
    uint64_t size = in_arguments ? capture->argument_bytes : capture->regions[pointer->holder].size;
    if (size < sizeof(uint64_t) || pointer->offset > size - sizeof(uint64_t)) {
        return false;
    }
    if (pointer->target == FERRY_CAPTURE_NO_REGION) {
        return !in_arguments && capture->regions[pointer->holder].variable;
    }
    return pointer->target < capture->region_count &&
           pointer->delta <= capture->regions[pointer->target].size;
}

const char *ferry_capture_pointers_check(const ferry_capture *capture)
{
    for (size_t i = 0; i < capture->pointer_count; i++) {
        const ferry_capture_pointer *pointer = &capture->pointers[i];
        bool in_order = !i || pointer[-1].holder < pointer->holder ||
                        (pointer[-1].holder == pointer->holder &&
                         pointer[-1].offset + sizeof(uint64_t) <= pointer->offset);
        if (!in_order || !lies_within(capture, pointer)) {
            return "pointers";
        }
    }
    return NULL;
}
