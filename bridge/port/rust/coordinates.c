/* Names a thread's coordinates, in a function that asks for one often.
 *
 *   s[block::thread().get()[0] as usize]      let thread_x = block::thread().get()[0];
 *                                             s[thread_x as usize]
 *
 * Neighbours then share a pattern: let [i, j] = thread::index_2d().get(); */
#include "port/rust/passes.h"

#define OFTEN 3
#define AXES 3
#define GLOBAL ((int)FERRY_COUNT_OF(arrays))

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
        ferry_rs_insert(body, named++, ferry_rs_let(name, "i32", ferry_rs_typed(value, "i32")));
        for (size_t k = 0; k < found.count; k++) {
            ferry_rs_replace(found.uses[k], ferry_rs_typed(ferry_rs_name(name), "i32"));
        }
    }
}

/* The row of `arrays` that a `let` takes one element of, or GLOBAL for the index in the launch; or
 * -1. */
static int source_of(const ferry_rs *let, int64_t *axis)
{
    const ferry_rs *value = let->kind == FERRY_RS_LET && let->count ? let->parts[0] : NULL;
    if (!value || !ferry_same_text(value->type, "i32") || !ferry_rs_binds_name(let) ||
        (value->kind != FERRY_RS_CAST && value->kind != FERRY_RS_INDEX)) {
        return -1;
    }
    *axis = 0;
    const ferry_rs *all = value->parts[0];
    bool is_global = ferry_rs_is(all, FERRY_RS_METHOD, "get") &&
                     all->parts[0]->kind == FERRY_RS_CALL &&
                     ferry_starts_with(all->parts[0]->text, "thread::index_");
    if (value->kind == FERRY_RS_INDEX && !ferry_rs_is_integer(value->parts[1], axis)) {
        return -1;
    }
    return is_global ? GLOBAL : array_of(value);
}

/* Joins the `let` at `first` with those that follow it, and take other elements of that array. */
static void join_run(ferry_rs *block, size_t first)
{
    const char *names[AXES] = {0};
    int64_t axis, rank = 0;
    int source = source_of(block->parts[first], &axis);
    size_t end = first;
    for (; source >= 0 && end < block->count; end++) {
        const ferry_rs *let = block->parts[end];
        if (source_of(let, &axis) != source || names[axis] || let->trailing ||
            (end > first && let->comment)) {
            break;
        }
        names[axis] = ferry_rs_text("%s%s", let->is_mutable ? "mut " : "", let->text);
        rank = axis < rank ? rank : axis + 1;
    }
    if (end < first + 2) {
        return;
    }
    ferry_rs *let = block->parts[first], *pattern = ferry_rs_node(FERRY_RS_ARRAY, NULL);
    for (int64_t i = 0; i < (source == GLOBAL ? rank : AXES); i++) {
        ferry_rs_add(pattern, ferry_rs_name(names[i] ? names[i] : "_"));
    }
    const char *index = rank == AXES ? "thread::index_3d" : "thread::index_2d";
    let->parts[0] =
        source == GLOBAL ? ferry_rs_method(ferry_rs_call(index), "get") : let->parts[0]->parts[0];
    let->text = ferry_rs_print(pattern);
    let->is_mutable = let->is_typed = false;
    while (--end > first) {
        ferry_rs_remove(block, end);
    }
}

void ferry_rs_join_coordinates(ferry_rs *function)
{
    for (size_t i = 0; i < function->parts[0]->count; i++) {
        join_run(function->parts[0], i);
    }
}
