/* Writes a type only where Rust would infer another, or none. An expression is "open" if only
 * literals give it its type: Rust then takes the type from the context, or else i32 or f64.
 *
 *   let x = 0.5; x.sqrt()        let x: f64 = 0.5; x.sqrt()
 *   (1 << n) as f32, in u64      (1_u64 << n) as f32 */
#include "port/rust/passes.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    ferry_rs **bindings; /* the LETs and FORs in scope */
    size_t count;
} scope;

static bool is_open(const scope *names, const ferry_rs *node);

static ferry_rs *binding_of(const scope *names, const ferry_rs *name, scope *outer)
{
    for (size_t i = names->count; i--;) {
        if (strcmp(names->bindings[i]->text, name->text) == 0) {
            *outer = (scope){names->bindings, i};
            return names->bindings[i];
        }
    }
    return NULL;
}

/* The parts from `*first` to the result have the node's type, or its elements'. */
static size_t typed_parts(const ferry_rs *node, size_t *first)
{
    *first = 0;
    switch (node->kind) {
    case FERRY_RS_UNARY:
        return ferry_rs_is_among(node->text, "- !");
    case FERRY_RS_BINARY:
        return ferry_rs_is_comparison(node) ? 0 : ferry_rs_is_among(node->text, "<< >>") ? 1 : 2;
    case FERRY_RS_METHOD:
        return ferry_rs_is_among(node->text, "rev step_by stride")
                   ? node->count - ferry_same_text(node->text, "step_by")
                   : 0;
    case FERRY_RS_CALL:
        return ferry_same_text(node->text, "halving");
    case FERRY_RS_INDEX:
    case FERRY_RS_REPEAT:
    case FERRY_RS_ARM:
    case FERRY_RS_UNSAFE:
        return 1;
    case FERRY_RS_ARRAY:
        return node->count;
    case FERRY_RS_BLOCK:
        *first = node->count - node->yields;
        return node->count;
    case FERRY_RS_IF:
    case FERRY_RS_MATCH:
        *first = 1;
        return node->count;
    default:
        return 0;
    }
}

static bool is_open(const scope *names, const ferry_rs *node)
{
    if (node->kind == FERRY_RS_LITERAL) {
        return !node->is_typed && isdigit((unsigned char)node->text[0]);
    }
    if (node->kind == FERRY_RS_NAME) {
        scope outer;
        const ferry_rs *binding = binding_of(names, node, &outer);
        return binding && binding->is_open;
    }
    size_t first, end = typed_parts(node, &first);
    for (size_t i = first; i < end; i++) {
        if (!is_open(names, node->parts[i])) {
            return false;
        }
    }
    return first < end;
}

/* The first literal or variable that gives an open expression its type. */
static ferry_rs *source_of(ferry_rs *node)
{
    size_t first;
    return typed_parts(node, &first) ? source_of(node->parts[first]) : node;
}

static void settle(const scope *names, ferry_rs *node)
{
    if (!is_open(names, node)) {
        return;
    }
    ferry_rs *source = source_of(node);
    scope outer;
    ferry_rs *binding = source->kind == FERRY_RS_NAME ? binding_of(names, source, &outer) : NULL;
    if (!binding) {
        source->is_typed = true;
        return;
    }
    binding->is_open = false;
    if (binding->kind == FERRY_RS_LET && binding->type) {
        binding->is_typed = true;
    } else {
        settle(&outer, binding->parts[0]);
    }
}

/* Whether Rust would give it the wrong type, with no context. */
static bool needs_context(const scope *names, ferry_rs *node)
{
    if (!is_open(names, node)) {
        return false;
    }
    const ferry_rs *source = source_of(node);
    return source->kind == FERRY_RS_LITERAL && !ferry_rs_is_among(source->type, "i32 f64");
}

static void settle_arguments(const scope *names, ferry_rs *call)
{
    bool is_macro = ferry_ends_with(call->text, "!");
    bool names_type =
        ferry_ends_with(call->text, "::from_f32") || ferry_ends_with(call->text, "::from_f64");
    bool may_be_generic =
        is_macro || (strstr(call->text, "::") && call->count == 1 && !names_type) ||
        ferry_starts_with(call->text, "raw::") || ferry_starts_with(call->text, "warp::");
    for (size_t i = 0; may_be_generic && i < call->count; i++) {
        if (needs_context(names, call->parts[i]) && !ferry_rs_is(call, FERRY_RS_CALL, "unroll!")) {
            settle(names, call->parts[i]);
        }
    }
}

static void visit(scope *names, ferry_rs *node);

static void bind(scope *names, ferry_rs *binding)
{
    ferry_rs *value = binding->count ? binding->parts[0] : NULL;
    if (value && !binding->is_typed && needs_context(names, value)) {
        if (binding->kind == FERRY_RS_LET && binding->type) {
            binding->is_typed = true;
        } else {
            settle(names, value);
        }
    }
    binding->is_open = value && !binding->is_typed && is_open(names, value);
    *FERRY_RS_APPEND(names->bindings, names->count) = binding;
}

static void visit(scope *names, ferry_rs *node)
{
    size_t outer = names->count;
    for (size_t i = 0; i < node->count; i++) {
        visit(names, node->parts[i]);
        if (node->kind == FERRY_RS_FOR && i == 0) {
            bind(names, node);
        }
    }
    /* Its variables cannot be reached from outside. */
    if (node->yields && node->count > 1 && source_of(node)->kind == FERRY_RS_NAME) {
        settle(names, node);
    }
    names->count = outer;
    ferry_rs *first = node->count ? node->parts[0] : NULL;
    /* A shift's count takes no type from what is shifted. */
    if (ferry_rs_is_among(node->text, "<< >> <<= >>=") && node->count == 2 &&
        node->parts[1]->count && needs_context(names, node->parts[1])) {
        settle(names, node->parts[1]);
    }
    /* Nor does a subscript from a view, which takes any integer. */
    if (node->kind == FERRY_RS_INDEX && needs_context(names, node->parts[1]) &&
        !ferry_same_text(source_of(node->parts[1])->type, "usize") && node->parts[1]->count) {
        settle(names, node->parts[1]);
    }
    if (node->kind == FERRY_RS_LET) {
        bind(names, node);
    } else if (node->kind == FERRY_RS_METHOD &&
               !ferry_rs_is_among(node->text, "rev step_by stride")) {
        settle(names, first);
    } else if (node->kind == FERRY_RS_CAST) {
        /* A cast lends its type to a literal, even through branches. */
        bool keeps = first->kind == FERRY_RS_NAME || first->kind == FERRY_RS_BINARY ||
                     first->kind == FERRY_RS_INDEX;
        if (!keeps || ferry_rs_is_float_type(first->type) || needs_context(names, first)) {
            settle(names, first);
        }
    } else if (node->kind == FERRY_RS_CALL) {
        settle_arguments(names, node);
    } else if (first && needs_context(names, first)) {
        bool compares = ferry_rs_is_comparison(node) && is_open(names, node->parts[1]);
        bool shifts = node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "<< >>");
        if (compares || shifts || node->kind == FERRY_RS_MATCH) {
            settle(names, first);
        }
    }
}

void ferry_rs_type_literals(ferry_rs *function)
{
    scope names = {0};
    visit(&names, function->parts[0]);
}
