/* Joins a path's accesses to neighbouring addresses. Which are neighbours is only a guess, so the
 * path tests it at run time, along with their alignment.
 *
 *     ld.global.nc.f32 %a, [%p];          leave unless %q == %p + 4 and %p is a multiple of 8
 *     ld.global.nc.f32 %b, [%q];    =>    ld.global.nc.v2.f32 {%a, %b}, [%p]; */
#include "ptx/forms/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDEST_BYTES = 16,
    MOST_MEMBERS = 4
};

static bool can_join(const ferry_ptx_item *item)
{
    return (item->role == FERRY_PTX_ROLE_AHEAD || item->role == FERRY_PTX_ROLE_ORDERED) &&
           item->datum && !item->opcode->sees_timing && item->opcode->type.bits <= 64 &&
           !(item->base.source && item->base.source->late);
}

static uint64_t guess_address(const ferry_ptx_item *item)
{
    return item->base.guess + (uint64_t)item->offset;
}

/* Whether `next` may lie `places` numbers after `first`. */
static bool follows(const ferry_ptx_item *first, const ferry_ptx_item *next, int64_t places)
{
    return can_join(next) && next->role == first->role && next->opcode == first->opcode &&
           next->datum_bits == first->datum_bits &&
           (next->level == first->level || first->role == FERRY_PTX_ROLE_ORDERED) &&
           guess_address(next) - guess_address(first) ==
               (uint64_t)(places * first->opcode->type.bits / 8);
}

/* Loads that go ahead have no order. Other accesses are joined only with those that come next. */
static ferry_ptx_item *find_member(const ferry_ptx_path *path, size_t first, int64_t places)
{
    const ferry_ptx_item *leader = path->items[first];
    bool ordered = leader->role == FERRY_PTX_ROLE_ORDERED;
    int64_t passed = 0;
    for (size_t i = ordered ? first + 1 : 0; i < path->count; i++) {
        ferry_ptx_item *item = path->items[i];
        if (ordered && item->role == FERRY_PTX_ROLE_ORDERED && ++passed == places) {
            return follows(leader, item, places) ? item : NULL;
        }
        if (!ordered && follows(leader, item, places)) {
            return item;
        }
    }
    return NULL;
}

static void add_test(ferry_ptx_path *path, ferry_ptx_item *const *members, unsigned count)
{
    ferry_ptx_draft *draft = path->draft;
    const ferry_ptx_item *first = members[0];
    int64_t size = first->opcode->type.bits / 8;
    const char *condition = ferry_ptx_draft_temporary(draft, 1);
    const char *spare = ferry_ptx_draft_temporary(draft, 64);
    ferry_ptx_item *inputs[MOST_MEMBERS];
    ferry_text code = {0};
    ferry_text_printf(&code, "\tadd.s64 %s, %s, %" PRId64 ";\n", spare, first->base.name,
                      first->offset & (size * count - 1));
    ferry_text_printf(&code, "\tand.b64 %s, %s, %" PRId64 ";\n", spare, spare, size * count - 1);
    ferry_text_printf(&code, "\tsetp.ne.b64 %s, %s, 0;\n", condition, spare);
    for (unsigned i = 0; i < count; i++) {
        inputs[i] = members[i]->base.source;
        if (members[i]->base.name != first->base.name) {
            ferry_text_printf(&code, "\tadd.s64 %s, %s, %" PRId64 ";\n", spare, first->base.name,
                              first->offset + size * i - members[i]->offset);
            ferry_text_printf(&code, "\tsetp.ne.or.b64 %s, %s, %s, %s;\n", condition, spare,
                              members[i]->base.name, condition);
        }
    }
    ferry_ptx_item *test = ferry_ptx_path_append(path, FERRY_PTX_ROLE_TEST, inputs, count);
    test->condition = condition;
    test->code = ferry_ptx_draft_format(draft, "%s", code.data);
    free(code.data);
}

/* The first member does the access. The others only wait for it. */
static void join(ferry_ptx_path *path, ferry_ptx_item *const *members, unsigned count)
{
    ferry_ptx_draft *draft = path->draft;
    ferry_ptx_item *first = members[0];
    add_test(path, members, count);
    ferry_ptx_item **inputs = FERRY_PTX_DRAFT_ARRAY(draft, 2 * count, ferry_ptx_item *);
    size_t input_count = 0;
    const char *data = "";
    for (unsigned i = 0; i < count; i++) {
        ferry_ptx_item *member = members[i];
        data = ferry_ptx_draft_format(draft, "%s%s%s", data, i ? ", " : "", member->datum);
        memcpy(inputs + input_count, member->inputs, member->input_count * sizeof *inputs);
        input_count += member->input_count;
        member->datum = NULL;
        if (i) {
            member->code = "";
            member->inputs[0] = first;
            member->input_count = 1;
        }
    }
    first->inputs = inputs;
    first->input_count = input_count;
    const char *name = first->opcode->text;
    const char *type = strrchr(name, '.');
    const char *address =
        ferry_ptx_draft_format(draft, "[%s+%" PRId64 "]", first->base.name, first->offset);
    data = ferry_ptx_draft_format(draft, "{%s}", data);
    first->code = ferry_ptx_draft_format(draft, "\t%.*s.v%u%s %s, %s;\n", (int)(type - name), name,
                                         count, type, first->opcode->stores ? address : data,
                                         first->opcode->stores ? data : address);
}

/* A run of loads is cut into pieces from its lowest address on. */
static bool join_from(ferry_ptx_path *path, size_t first)
{
    ferry_ptx_item *members[MOST_MEMBERS] = {path->items[first]};
    if (!can_join(members[0]) ||
        (members[0]->role == FERRY_PTX_ROLE_AHEAD && find_member(path, first, -1))) {
        return false;
    }
    unsigned count = 1;
    while (count < MOST_MEMBERS &&
           (count + 1) * members[0]->opcode->type.bits <= 8 * WIDEST_BYTES &&
           (members[count] = find_member(path, first, count))) {
        count++;
    }
    if (count > 1) {
        join(path, members, count == 3 ? 2 : count);
    }
    return count > 1;
}

bool ferry_ptx_path_widen(ferry_ptx_path *path)
{
    bool any = false;
    for (bool joined = true; joined; any |= joined) {
        joined = false;
        for (size_t i = 0; i < path->count; i++) {
            joined |= join_from(path, i);
        }
    }
    return any;
}
