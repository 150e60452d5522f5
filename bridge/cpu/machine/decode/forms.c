/* Finding an opcode's form. */
#include "cpu/machine/decode/decode.h"

#include <string.h>

enum {
    MAX_GROUPS = 12
};

static const ferry_form *const families[] = {
    ferry_integer_forms, ferry_cpu_float_forms,   ferry_convert_forms, ferry_select_forms,
    ferry_access_forms,  ferry_atomic_forms,      ferry_control_forms, ferry_collective_forms,
    ferry_barrier_forms, ferry_cpu_cluster_forms, ferry_texture_forms, ferry_async_forms,
    ferry_half_forms};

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

static bool matches(const char *pattern, const ferry_ptx_opcode *opcode)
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
    for (const char **modifier = opcode->modifiers; *modifier; modifier++) {
        bool is_type = ferry_ptx_type_named(*modifier).bits;
        size_t group = is_type ? next_type : 0;
        while (group < count && ((used >> group & 1) || !group_has(groups[group], *modifier))) {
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

const ferry_form *ferry_form_find(const ferry_ptx_opcode *opcode)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(families); i++) {
        for (const ferry_form *form = families[i]; form->pattern; form++) {
            if (*opcode->text == *form->pattern && same_part(opcode->text, form->pattern) &&
                matches(form->pattern, opcode)) {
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
