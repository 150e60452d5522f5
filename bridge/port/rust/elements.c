/* A closure that only gives subscripts of one shared slice gives its elements, as the C++ did.
 *
 *   let u_at = |i: i32, j: i32| (i + nx * j) as usize;      let u = |i: i32, j: i32| u[...];
 *   u[u_at(i, j)]                                           u(i, j) */
#include "port/rust/passes.h"

#include <string.h>

typedef struct {
    const ferry_rs *function;
    const char *closure;
    const ferry_rs *slice; /* the PARAMETER */
    ferry_rs **elements;
    size_t count;
    bool has_other_use;
} uses;

static const ferry_rs *shared_slice(const ferry_rs *function, const ferry_rs *name)
{
    for (size_t i = 1; i < function->count; i++) {
        const ferry_rs *parameter = function->parts[i];
        if (ferry_rs_is(name, FERRY_RS_NAME, parameter->text) && !parameter->is_mutable &&
            parameter->type && ferry_starts_with(parameter->type, "&[")) {
            return parameter;
        }
    }
    return NULL;
}

static bool has_cells(const ferry_rs *slice)
{
    return strchr(slice->type, '<') != NULL;
}

/* A number can be a copy, and a cell a reference. */
static bool can_be_given(const ferry_rs *slice, const ferry_rs *user, size_t position)
{
    const char *type = user->parts[position]->type;
    if (has_cells(slice)) {
        return user->kind == FERRY_RS_METHOD && position == 0;
    }
    return (ferry_rs_is_float_type(type) || ferry_rs_is_integer_type(type)) &&
           !(user->kind == FERRY_RS_UNARY && user->text[0] == '&');
}

static void find_uses(ferry_rs *node, uses *found)
{
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs *part = node->parts[i];
        bool is_element = part->kind == FERRY_RS_INDEX &&
                          ferry_rs_is(part->parts[1], FERRY_RS_CALL, found->closure);
        const ferry_rs *slice = is_element ? shared_slice(found->function, part->parts[0]) : NULL;
        if (slice && (!found->slice || slice == found->slice) && can_be_given(slice, node, i)) {
            found->slice = slice;
            *FERRY_RS_APPEND(found->elements, found->count) = part;
            part = part->parts[1];
        } else {
            found->has_other_use |= ferry_rs_is(part, FERRY_RS_CALL, found->closure);
        }
        find_uses(part, found);
    }
}

/* `u` for `u_at`, unless something else is still known by that name. */
static const char *name_for(const ferry_rs *body, const char *closure)
{
    size_t length = strlen(closure) - (ferry_ends_with(closure, "_at") ? strlen("_at") : 0);
    const char *stem = ferry_rs_text("%.*s", (int)length, closure);
    return ferry_rs_mentions(body, stem) || ferry_rs_declares(body, stem) ? closure : stem;
}

static void give_elements(const ferry_rs *body, ferry_rs *let, const uses *found)
{
    for (size_t i = 0; i < found->count; i++) {
        ferry_rs *element = found->elements[i];
        const char *type = element->type;
        ferry_rs_replace(element, element->parts[1]);
        element->type = type;
    }
    let->text = name_for(body, let->text);
    for (size_t i = 0; i < found->count; i++) {
        found->elements[i]->text = let->text;
    }
    ferry_rs *closure = let->parts[0];
    ferry_rs *element = ferry_rs_index(ferry_rs_name(found->slice->text), closure->parts[0]);
    closure->parts[0] = has_cells(found->slice) ? ferry_rs_unary("&", element) : element;
    closure->type = found->elements[0]->type;
}

void ferry_rs_give_elements(ferry_rs *function)
{
    ferry_rs *body = function->parts[0];
    for (size_t i = 0; i < body->count; i++) {
        ferry_rs *let = body->parts[i];
        const ferry_rs *closure = let->kind == FERRY_RS_LET && let->count ? let->parts[0] : NULL;
        if (!closure || closure->kind != FERRY_RS_CLOSURE || !let->is_temporary ||
            closure->parts[0]->kind == FERRY_RS_BLOCK) {
            continue;
        }
        uses found = {.function = function, .closure = let->text};
        find_uses(body, &found);
        if (found.slice && !found.has_other_use && !ferry_rs_hides(closure, found.slice->text)) {
            give_elements(body, let, &found);
        }
    }
}
