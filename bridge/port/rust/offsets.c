/* Makes an `Offset` of a pointer that never moves, and is only indexed. It is then used by its own
 * name, as in the C++.
 *
 *   let row = (j * nx) as usize;      let row = Offset::new(u, j * nx);
 *   u[row + i as usize]               row[i] */
#include "port/rust/passes.h"

#define NEW "Offset::new"
#define MANY_CASTS 3

/* An `Offset` takes any integer, and a literal is then an i32. */
static ferry_rs *as_count(ferry_rs *index)
{
    int64_t number;
    if (index->kind == FERRY_RS_CAST && ferry_rs_is_integer_type(index->parts[0]->type) &&
        ferry_rs_bits(index->parts[0]->type) <= 64) {
        return index->parts[0];
    }
    index->is_typed |= index->kind == FERRY_RS_LITERAL &&
                       !(ferry_rs_is_integer(index, &number) && number <= INT32_MAX);
    return index;
}

/* What `sum` adds to the variable, if it starts with that; or NULL. */
static ferry_rs *distance(ferry_rs *sum, const char *name)
{
    int64_t number;
    if (ferry_rs_is(sum, FERRY_RS_NAME, name)) {
        return ferry_rs_integer(0, "i32");
    }
    if (sum->kind != FERRY_RS_BINARY || !ferry_rs_is_among(sum->text, "+ -") ||
        ferry_rs_mentions(sum->parts[1], name)) {
        return NULL;
    }
    if (sum->parts[0]->kind != FERRY_RS_NAME) {
        ferry_rs *start = distance(sum->parts[0], name);
        /* Literals alone would be added as i32s. */
        bool has_type =
            start && (start->kind == FERRY_RS_CAST || start->kind == FERRY_RS_BINARY ||
                      (start->kind != FERRY_RS_UNARY && sum->parts[1]->kind == FERRY_RS_CAST));
        return has_type ? ferry_rs_binary(start, sum->text, sum->parts[1]) : NULL;
    }
    if (!ferry_rs_is(sum->parts[0], FERRY_RS_NAME, name)) {
        return NULL;
    }
    bool is_small = ferry_rs_is_integer(sum->parts[1], &number) && number <= INT32_MAX;
    return ferry_same_text(sum->text, "+")               ? sum->parts[1]
           : ferry_same_text(sum->text, "-") && is_small ? ferry_rs_integer(-number, "i32")
                                                         : NULL;
}

static ferry_rs *plus(const char *name, ferry_rs *count)
{
    return ferry_rs_method(ferry_rs_name(name), "plus", as_count(count));
}

static bool is_element_of(const ferry_rs *node, const char *slice)
{
    return node->kind == FERRY_RS_INDEX && ferry_rs_is(node->parts[0], FERRY_RS_NAME, slice) &&
           node->parts[1]->kind != FERRY_RS_FORM;
}

static bool names(const ferry_rs *node, const char *name)
{
    ferry_rs alone = *node;
    alone.count = 0;
    return ferry_rs_mentions(&alone, name) || ferry_rs_is(node, FERRY_RS_LET, name);
}

/* Whether each use of the pointer `let`, in the parts from `first` on, can be an `Offset`'s. With
 * `apply` it makes them so. */
static bool convert(ferry_rs *node, size_t first, const ferry_rs *let, bool apply)
{
    bool can = true;
    for (size_t i = first; can && i < node->count; i++) {
        ferry_rs *part = node->parts[i], *count;
        if (is_element_of(part, let->slice) && (count = distance(part->parts[1], let->text))) {
            if (apply) {
                part->parts[0] = ferry_rs_name(let->text);
                part->parts[1] = as_count(count);
            }
        } else if (part->kind == FERRY_RS_LET && ferry_same_text(part->slice, let->slice) &&
                   part->count && !part->is_mutable &&
                   (count = distance(part->parts[0], let->text))) {
            can = convert(node, i + 1, part, apply);
            if (apply) {
                part->parts[0] = plus(let->text, count);
                part->type = part->slice = NULL;
                part->is_typed = false;
            }
        } else {
            can = !names(part, let->text) && convert(part, 0, let, apply);
        }
    }
    return can;
}

typedef struct {
    const char *name;
    size_t casts, offsets, others;
    bool apply;
} slice_uses;

static void convert_slice(ferry_rs *node, size_t first, slice_uses *uses)
{
    for (size_t i = first; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        bool is_element = is_element_of(part, uses->name);
        bool is_start = ferry_rs_is(part, FERRY_RS_CALL, NEW) &&
                        ferry_rs_is(part->parts[0], FERRY_RS_NAME, uses->name);
        uses->casts += is_element && part->parts[1]->kind == FERRY_RS_CAST;
        uses->offsets += is_start;
        uses->others += names(part, uses->name);
        convert_slice(part, is_element || is_start, uses);
        if (uses->apply && is_element) {
            part->parts[1] = as_count(part->parts[1]);
        } else if (uses->apply && is_start) {
            *part = *ferry_rs_method(part->parts[0], "plus", part->parts[1]);
        }
    }
}

/* The slice that such pointers start from becomes one of them, if that saves many casts. */
static void join_offsets(ferry_rs *block, size_t index)
{
    ferry_rs *let = block->parts[index];
    slice_uses uses = {.name = let->text};
    convert_slice(block, index + 1, &uses);
    if (uses.offsets && uses.casts >= MANY_CASTS && !uses.others) {
        convert_slice(block, index + 1, &(slice_uses){.name = let->text, .apply = true});
        let->parts[0] = ferry_rs_call(NEW, let->parts[0], ferry_rs_integer(0, "i32"));
    }
}

/* A slice that only starts one pointer needs no name. Says whether its `let` has gone. */
static bool inline_slice(ferry_rs *block, size_t index)
{
    const ferry_rs *let = block->parts[index];
    ferry_rs **use = NULL;
    size_t count = 0;
    for (size_t i = index + 1; i < block->count; i++) {
        ferry_rs *user = block->parts[i];
        if (ferry_rs_mentions(user, let->text)) {
            bool is_near = i == index + 1 || !let->parts[0]->count;
            use = user->kind == FERRY_RS_LET && is_near ? &user->parts[0] : NULL;
            count++;
        }
    }
    if (use && ferry_rs_is(*use, FERRY_RS_CALL, NEW) &&
        !ferry_rs_mentions((*use)->parts[1], let->text)) {
        use = &(*use)->parts[0];
    }
    if (count != 1 || !use || !ferry_rs_is(*use, FERRY_RS_NAME, let->text)) {
        return false;
    }
    *use = let->parts[0];
    ferry_rs_drop_statement(block, index);
    return true;
}

void ferry_rs_make_offsets(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *let = node->parts[i];
        if (let->slice && let->kind == FERRY_RS_LET && let->count && !let->is_mutable &&
            convert(node, i + 1, let, false)) {
            convert(node, i + 1, let, true);
            let->parts[0] = ferry_rs_call(NEW, ferry_rs_name(let->slice), as_count(let->parts[0]));
            let->type = let->slice = NULL;
            let->is_typed = false;
        }
        ferry_rs_make_offsets(node->parts[i]);
    }
    for (size_t i = 0; i < node->count; i++) {
        const ferry_rs *let = node->parts[i];
        if (let->kind != FERRY_RS_LET || !let->count || let->type || let->is_mutable) {
            continue;
        }
        if (let->is_temporary && let->parts[0]->kind == FERRY_RS_CALL && inline_slice(node, i)) {
            i--;
        } else {
            join_offsets(node, i);
        }
    }
}
