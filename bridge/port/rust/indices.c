/* Makes a usize of what is only ever a subscript.
 *
 *   let c = j * nx + i; a[c as usize]           let c = (j * nx + i) as usize; a[c]
 *   for m in 0..5 { t[m as usize] = 0.0; }      for m in 0..5 { t[m] = 0.0; }
 *   t[(1 + 5 * 2) as usize]                     t[1 + 5 * 2] */
#include "port/rust/passes.h"

#include <string.h>

/* Sums and products of small numbers are the same in any type. */
#define SMALL 0x10000
#define MANY_CASTS 6
#define SHORT_LOOP 8

static bool is_usize_cast(const ferry_rs *node)
{
    return node->kind == FERRY_RS_CAST && strcmp(node->type, "usize") == 0;
}

/* The value of a sum or a product of literals, if that is small; or -1. */
static int64_t small_value(const ferry_rs *node)
{
    int64_t value = -1;
    if (node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "+ *")) {
        int64_t left = small_value(node->parts[0]), right = small_value(node->parts[1]);
        value = left < 0 || right < 0 ? -1 : node->text[0] == '+' ? left + right : left * right;
    } else if (node->kind == FERRY_RS_LITERAL) {
        ferry_rs_is_integer(node, &value);
    }
    return value < SMALL ? value : -1;
}

static void retype(ferry_rs *node)
{
    node->type = "usize";
    node->is_typed = false;
    for (size_t i = 0; i < node->count; i++) {
        retype(node->parts[i]);
    }
}

void ferry_rs_fold_index(ferry_rs *node)
{
    if (is_usize_cast(node) &&
        ferry_rs_bits(node->parts[0]->type ? node->parts[0]->type : "i8") >= 32 &&
        small_value(node->parts[0]) >= 0) {
        ferry_rs_replace(node, node->parts[0]);
        retype(node);
    }
}

typedef struct {
    const char *name;
    ferry_rs **casts;
    size_t count;
    ferry_rs **others; /* the other uses that are just the name */
    size_t other_count;
    bool has_other_use, has_odd_use;
} uses;

/* `x as usize`; or for an i32, whose overflow is undefined in C++, `(x + 1) as usize`. */
static bool casts_variable(const ferry_rs *node, const char *name)
{
    const ferry_rs *value = is_usize_cast(node) ? node->parts[0] : node;
    bool is_shifted = value->kind == FERRY_RS_BINARY && ferry_rs_is_among(value->text, "+ -") &&
                      ferry_same_text(value->type, "i32") && small_value(value->parts[1]) >= 0;
    return is_usize_cast(node) &&
           ferry_rs_is(is_shifted ? value->parts[0] : value, FERRY_RS_NAME, name);
}

static void find_uses(ferry_rs *node, uses *found)
{
    if (!ferry_rs_uses(node, found->name)) {
        return;
    }
    if (casts_variable(node, found->name)) {
        *FERRY_RS_APPEND(found->casts, found->count) = node;
        return;
    }
    /* A method needs to know its receiver's type, which a range of literals does not give. */
    bool is_receiver =
        node->kind == FERRY_RS_METHOD && ferry_same_text(node->parts[0]->type, "usize");
    ferry_rs alone = *node;
    alone.count = 0;
    bool is_use = is_receiver || ferry_rs_mentions(&alone, found->name);
    found->has_other_use |= is_use;
    if (ferry_rs_is(node, FERRY_RS_NAME, found->name) && ferry_rs_is_integer_type(node->type)) {
        *FERRY_RS_APPEND(found->others, found->other_count) = node;
    } else {
        found->has_odd_use |= is_use;
    }
    size_t count = ferry_rs_is(node, FERRY_RS_FOR, found->name) ? 1 : node->count;
    for (size_t i = 0; i < count; i++) {
        find_uses(node->parts[i], found);
        if (ferry_rs_is(node->parts[i], FERRY_RS_LET, found->name)) {
            break;
        }
    }
}

static uses uses_from(const ferry_rs *block, size_t first, const char *name)
{
    uses found = {.name = name};
    find_uses(
        &(ferry_rs){FERRY_RS_BLOCK, .parts = block->parts + first, .count = block->count - first},
        &found);
    return found;
}

static void drop_casts(const uses *found)
{
    for (size_t i = 0; i < found->count; i++) {
        ferry_rs_replace(found->casts[i], found->casts[i]->parts[0]);
        retype(found->casts[i]);
    }
}

/* A short loop is unrolled, so its counter's type costs nothing. */
static bool is_mostly_subscript(const uses *found, const ferry_rs *range)
{
    return !found->has_odd_use && found->count > 2 * found->other_count &&
           small_value(range->parts[1]) <= SHORT_LOOP;
}

static void retype_counter(ferry_rs *loop)
{
    ferry_rs *range = loop->parts[0];
    uses found = uses_from(loop->parts[1], 0, loop->text);
    if (ferry_rs_is(range, FERRY_RS_BINARY, "..") && small_value(range->parts[0]) >= 0 &&
        small_value(range->parts[1]) >= 0 && found.count &&
        (!found.has_other_use || is_mostly_subscript(&found, range))) {
        drop_casts(&found);
        for (size_t i = 0; i < found.other_count; i++) {
            ferry_rs *use = found.others[i];
            ferry_rs_replace(
                use, ferry_rs_cast(ferry_rs_typed(ferry_rs_name(use->text), "usize"), use->type));
        }
        retype(range->parts[0]);
        retype(range->parts[1]);
        loop->is_typed = true;
    }
}

static void retype_variable(ferry_rs *block, size_t index)
{
    ferry_rs *let = block->parts[index], *value = let->parts[0];
    uses found = uses_from(block, index + 1, let->text);
    if (!found.has_other_use && found.count > 1 && value->kind < FERRY_RS_BLOCK &&
        value->kind != FERRY_RS_CAST) {
        drop_casts(&found);
        let->parts[0] = ferry_rs_cast(value, "usize");
        let->type = "usize";
        return;
    }
    /* After the guards, which compare it, a usize can hide it. */
    size_t end = ferry_rs_scope_end(block, index + 1, let->text), first = index + 1;
    while (found.has_other_use && found.count >= MANY_CASTS && first < end) {
        found = uses_from(block, ++first, let->text);
    }
    if (!found.has_other_use && found.count >= MANY_CASTS) {
        while (!ferry_rs_uses(block->parts[first], let->text)) {
            first++;
        }
        drop_casts(&found);
        ferry_rs *cast =
            ferry_rs_cast(ferry_rs_typed(ferry_rs_name(let->text), value->type), "usize");
        ferry_rs_insert(block, first, ferry_rs_let(let->text, "usize", cast));
        block->parts[first]->spaced = block->parts[first + 1]->spaced;
        block->parts[first + 1]->spaced = false;
    }
}

void ferry_rs_type_indices(ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        bool binds = (part->kind == FERRY_RS_FOR || part->kind == FERRY_RS_LET) && part->count &&
                     !part->is_mutable && ferry_rs_binds_name(part);
        if (binds && part->kind == FERRY_RS_FOR) {
            retype_counter(part);
        } else if (binds && ferry_rs_is_integer_type(part->parts[0]->type) && !part->unset) {
            retype_variable(node, i);
        }
        ferry_rs_type_indices(part);
    }
}
