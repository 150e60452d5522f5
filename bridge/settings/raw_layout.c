#include "settings/raw_layout.h"

#include "base/log.h"
#include "base/number.h"
#include "settings/compare_rules.h"

#include <stdlib.h>
#include <string.h>

#define EXAMPLE "\n  raw:\n    - file: '*.bin'\n      type: f64"

/* Each of these returns NULL, or what the value should be. */

static const char *read_file(const char *text, ferry_raw_layout *layout)
{
    layout->file = ferry_strdup(text);
    return NULL;
}

static const char *read_type(const char *text, ferry_raw_layout *layout)
{
    static const struct {
        const char *name;
        const char *long_name;
        size_t size;
    } types[] = {
        {"i8", "int8", 1},       {"i16", "int16", 2},        {"i32", "int32", 4},
        {"i64", "int64", 8},     {"u8", "uint8", 1},         {"u16", "uint16", 2},
        {"u32", "uint32", 4},    {"u64", "uint64", 8},       {"f16", "float16", 2},
        {"f32", "float32", 4},   {"f64", "float64", 8},      {"f64", "double", 8},
        {"c64", "complex64", 8}, {"c128", "complex128", 16}, {"bf16", "bfloat16", 2},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(types); i++) {
        if (strcmp(text, types[i].name) == 0 || strcmp(text, types[i].long_name) == 0) {
            layout->kind = types[i].name[0];
            layout->size = types[i].size;
            return NULL;
        }
    }
    return "f16, bf16, f32, f64, c64, c128, i8 to i64 or u8 to u64, which count bits";
}

static const char *read_byte_order(const char *text, ferry_raw_layout *layout)
{
    layout->big_endian = strcmp(text, "big") == 0;
    return layout->big_endian || strcmp(text, "little") == 0 ? NULL : "little or big";
}

static const char *read_order(const char *text, ferry_raw_layout *layout)
{
    layout->fortran = strcasecmp(text, "fortran") == 0;
    return layout->fortran || strcasecmp(text, "c") == 0 ? NULL : "c or fortran";
}

static const char *read_header(const char *text, ferry_raw_layout *layout)
{
    return ferry_parse_count(text, &layout->header) ? "a number of bytes" : NULL;
}

static const char *read_footer(const char *text, ferry_raw_layout *layout)
{
    return ferry_parse_count(text, &layout->footer) ? "a number of bytes" : NULL;
}

static const char *read_length(const char *text, ferry_raw_layout *layout)
{
    uint64_t length = 0;
    bool valid = layout->rank < FERRY_LAYOUT_MAX_RANK &&
                 (strcmp(text, "-1") == 0 || (!ferry_parse_count(text, &length) && length));
    for (int d = 0; d < layout->rank && !length; d++) {
        valid &= layout->shape[d] != 0;
    }
    if (!valid) {
        return "a list of up to 32 lengths, as in [-1, 64, 64], where one may be -1 for any";
    }
    layout->shape[layout->rank++] = length;
    return NULL;
}

static const struct {
    const char *name;
    const char *(*read)(const char *text, ferry_raw_layout *layout);
} keys[] = {{"file", read_file},     {"type", read_type},     {"byte-order", read_byte_order},
            {"header", read_header}, {"footer", read_footer}, {"shape", read_length},
            {"order", read_order}};

static ferry_status refuse_key(const ferry_config_node *node)
{
    ferry_strings known = {0};
    for (size_t i = 0; i < FERRY_COUNT_OF(keys); i++) {
        ferry_strings_add(&known, keys[i].name);
    }
    ferry_status status = ferry_config_refuse_key(node, &known);
    ferry_strings_free(&known);
    return status;
}

static ferry_status read_key(const ferry_config_node *node, ferry_raw_layout *layout)
{
    size_t key = 0;
    while (key < FERRY_COUNT_OF(keys) && strcmp(keys[key].name, node->key) != 0) {
        key++;
    }
    if (key == FERRY_COUNT_OF(keys)) {
        return refuse_key(node);
    }
    bool list = keys[key].read == read_length && node->kind == FERRY_CONFIG_LIST && node->count;
    for (size_t i = 0; i < (list ? node->count : 1); i++) {
        const char *text = list ? node->children[i].text : node->text;
        if (!text || !*text) {
            return ferry_fail(FERRY_INVALID, "%s: %s takes one value", node->origin, node->key);
        }
        const char *wanted = keys[key].read(text, layout);
        if (wanted) {
            return ferry_fail(FERRY_INVALID, "%s: %s cannot be '%s': write %s", node->origin,
                              node->key, text, wanted);
        }
    }
    return FERRY_OK;
}

static ferry_status read_layout(const ferry_config_node *node, ferry_raw_layout *layout)
{
    *layout = (ferry_raw_layout){.origin = ferry_strdup(node->origin), .size = 1};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < node->count && status == FERRY_OK; i++) {
        status = read_key(&node->children[i], layout);
    }
    if (status == FERRY_OK && !layout->file) {
        return ferry_fail(FERRY_INVALID, "%s: this entry does not name its file:" EXAMPLE,
                          node->origin);
    }
    return status;
}

ferry_status ferry_raw_layouts_read(const ferry_config_node *section, ferry_raw_layouts *layouts)
{
    const ferry_config_node *wrong = ferry_config_find_misfit(section);
    if (wrong) {
        return ferry_fail(FERRY_INVALID, "%s: raw is a list, and each begins with a dash:" EXAMPLE,
                          wrong->origin);
    }
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < section->count && status == FERRY_OK; i++) {
        status = read_layout(&section->children[i], FERRY_APPEND(layouts->items, layouts->count));
    }
    return status;
}

ferry_status ferry_raw_layouts_load(const ferry_settings *settings, ferry_raw_layouts *layouts)
{
    ferry_config_node section;
    ferry_status status = ferry_config_section(settings, FERRY_SETTING_RAW_LAYOUTS, &section);
    if (status == FERRY_OK) {
        status = ferry_raw_layouts_read(&section, layouts);
        ferry_config_free(&section);
    }
    return status;
}

void ferry_raw_layouts_free(ferry_raw_layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++) {
        free(layouts->items[i].origin);
        free(layouts->items[i].file);
    }
    free(layouts->items);
    *layouts = (ferry_raw_layouts){0};
}

const ferry_raw_layout *ferry_raw_layouts_find(const ferry_raw_layouts *layouts, const char *file)
{
    for (size_t i = layouts->count; i-- > 0;) {
        if (ferry_rules_name_file(layouts->items[i].file, file)) {
            return &layouts->items[i];
        }
    }
    return NULL;
}
