/* Names a thread's coordinates, in a function that asks for one often.
 *
 *   s[block::thread().get()[0] as usize]      let thread_x = block::thread().get()[0];
 *                                             s[thread_x as usize] */
#include "port/rust/passes.h"

#define OFTEN 3
#define AXES 3

static const char *const arrays[][2] = {{"block::thread", "thread"},
                                        {"block::index", "block"},
                                        {"block::size", "block_dim"},
                                        {"grid::size", "grid_dim"}};

/* The row of `arrays` that it is an element of, or -1. */
static int array_of(const ferry_rs *node)
{
    const ferry_rs *all = node->kind == FERRY_RS_INDEX ? node->parts[0] : NULL;
    all = all && ferry_rs_is(all, FERRY_RS_METHOD, "get") ? all->parts[0] : all;
    for (int i = 0; all && i < (int)FERRY_COUNT_OF(arrays); i++) {
        if (ferry_rs_is(all, FERRY_RS_CALL, arrays[i][0])) {
            return i;
        }
    }
    return -1;
}

typedef struct {
    int array;
    int64_t axis;
    ferry_rs **uses;
    size_t count;
} coordinate;

static void find_uses(ferry_rs *node, coordinate *wanted)
{
    int64_t axis;
    if (array_of(node) == wanted->array && ferry_rs_is_integer(node->parts[1], &axis) &&
        axis == wanted->axis) {
        *FERRY_RS_APPEND(wanted->uses, wanted->count) = node;
    }
    for (size_t i = 0; i < node->count; i++) {
        find_uses(node->parts[i], wanted);
    }
}

void ferry_rs_name_coordinates(ferry_rs *function)
{
    ferry_rs *body = function->parts[0];
    size_t named = 0;
    for (int i = 0; i < AXES * (int)FERRY_COUNT_OF(arrays); i++) {
        coordinate found = {.array = i / AXES, .axis = i % AXES};
        find_uses(body, &found);
        const char *name = ferry_rs_text("%s_%c", arrays[found.array][1], "xyz"[found.axis]);
        if (found.count < OFTEN || ferry_rs_find_word(ferry_rs_print(function), name)) {
            continue;
        }
        ferry_rs *value = ferry_rs_index(found.uses[0]->parts[0], found.uses[0]->parts[1]);
        ferry_rs_insert(body, named++, ferry_rs_let(name, "i32", value));
        for (size_t k = 0; k < found.count; k++) {
            ferry_rs_replace(found.uses[k], ferry_rs_typed(ferry_rs_name(name), "i32"));
        }
    }
}
