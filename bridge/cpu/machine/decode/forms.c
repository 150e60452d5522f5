/* Finding an opcode's form. */
#include "cpu/machine/decode/decode.h"

#include <string.h>

enum {
    MAX_GROUPS = 12
};

static const ferry_form *const families[] = {
    ferry_integer_forms, ferry_float_forms,  ferry_convert_forms, ferry_select_forms,
    ferry_access_forms,  ferry_atomic_forms, ferry_control_forms, ferry_collective_forms,
    ferry_barrier_forms, ferry_texture_forms};

static const struct {
    const char *suffix;
    ferry_type type;
} types[] = {{".pred", {'p', 1}}, {".b8", {'b', 8}},   {".b16", {'b', 16}}, {".b32", {'b', 32}},
             {".b64", {'b', 64}}, {".u8", {'u', 8}},   {".u16", {'u', 16}}, {".u32", {'u', 32}},
             {".u64", {'u', 64}}, {".s8", {'s', 8}},   {".s16", {'s', 16}}, {".s32", {'s', 32}},
             {".s64", {'s', 64}}, {".f16", {'f', 16}}, {".f32", {'f', 32}}, {".f64", {'f', 64}},
             {".bf16", {'h', 16}}};

/* The length of the name or suffix that `text` begins with. */
static size_t part_length(const char *text)
{
    return 1 + strcspn(text + 1, ".|? ");
}

static bool same_part(const char *a, const char *b)
{
    size_t i = 1;
    for (; a[i] == b[i] && !strchr(".|? ", a[i]); i++) {
    }
    return a[0] == b[0] && strchr(".|? ", a[i]) && strchr(".|? ", b[i]);
}

static const ferry_type *type_of(const char *suffix)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(types); i++) {
        if (suffix[1] == types[i].suffix[1] && same_part(suffix, types[i].suffix)) {
            return &types[i].type;
        }
    }
    return NULL;
}

bool ferry_opcode_is(const char *opcode, const char *name)
{
    return *opcode == *name && same_part(opcode, name);
}

bool ferry_opcode_has(const char *opcode, const char *suffix)
{
    for (const char *at = strchr(opcode, '.'); at; at = strchr(at + 1, '.')) {
        if (at[1] == suffix[1] && same_part(at, suffix)) {
            return true;
        }
    }
    return false;
}

void ferry_opcode_types(const char *opcode, ferry_type *first, ferry_type *last)
{
    *first = *last = FERRY_TYPE('b', 0);
    for (const char *at = strchr(opcode, '.'); at; at = strchr(at + 1, '.')) {
        const ferry_type *type = type_of(at);
        if (type) {
            *first = first->bits ? *first : *type;
            *last = *type;
        }
    }
}

static bool group_has(const char *group, const char *suffix)
{
    for (; *group == '.'; group += *group == '|') {
        if (same_part(group, suffix)) {
            return true;
        }
        group += part_length(group);
    }
    return false;
}

static bool matches(const char *pattern, const char *opcode)
{
    const char *groups[MAX_GROUPS];
    size_t count = 0;
    unsigned needed = 0;
    for (const char *at = strchr(pattern, ' '); at; at = strchr(at + 1, ' ')) {
        needed |= (unsigned)(at[strcspn(at + 1, " ")] != '?') << count;
        groups[count++] = at + 1;
    }
    unsigned used = 0;
    size_t next_type = 0;
    for (const char *at = opcode + part_length(opcode); *at; at += part_length(at)) {
        bool is_type = type_of(at);
        size_t group = is_type ? next_type : 0;
        while (group < count && ((used >> group & 1) || !group_has(groups[group], at))) {
            group++;
        }
        if (group == count) {
            return false;
        }
        used |= 1U << group;
        next_type = is_type ? group + 1 : next_type;
    }
    return (needed & ~used) == 0;
}

const ferry_form *ferry_form_find(const char *opcode)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(families); i++) {
        for (const ferry_form *form = families[i]; form->pattern; form++) {
            if (ferry_opcode_is(opcode, form->pattern) && matches(form->pattern, opcode)) {
                return form;
            }
        }
    }
    return NULL;
}

const ferry_form *ferry_form_at(size_t index)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(families); i++) {
        for (const ferry_form *form = families[i]; form->pattern; form++) {
            if (index-- == 0) {
                return form;
            }
        }
    }
    return NULL;
}
