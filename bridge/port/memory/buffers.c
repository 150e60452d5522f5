/* The roots that pointers start from: a kernel's buffers, the program's variables, and shared
 * memory. All belong to the kernel, which hands them down to the helpers that name them. */
#include "port/lower/rules.h"
#include "port/memory/pointer.h"

#include <inttypes.h>
#include <string.h>

static ferry_memory_pointer start_of(ferry_flow_root *root, const char *name)
{
    const ferry_cxx_type *type = root->decl->type;
    bool is_array = type->kind == FERRY_CXX_TYPE_ARRAY,
         is_parameter = root->space == FERRY_FLOW_PARAMETER;
    ferry_memory_access access = root->plan ? root->plan->access
                                 : root->decl->space == FERRY_CXX_SPACE_CONSTANT
                                     ? FERRY_MEMORY_READ
                                     : FERRY_MEMORY_CELL;
    return (ferry_memory_pointer){.access = access,
                                  .element = is_parameter ? root->element
                                             : is_array   ? type->target
                                                          : type,
                                  .base = access == FERRY_MEMORY_OWNED ? ferry_rs_name(name)
                                                                       : ferry_memory_behind(name),
                                  .steps = root->plan ? root->plan->owners.count : 0,
                                  .stored = is_parameter ? root->element : type->target,
                                  .group = root->group,
                                  .is_single = !is_parameter && !is_array};
}

ferry_memory_pointer ferry_memory_buffer(ferry_port_function *function, ferry_flow_root *root,
                                         const char *name)
{
    ferry_memory_state *state = function->memory;
    ferry_memory_pointer pointer = start_of(root, name), declared = pointer;
    declared.access = pointer.access == FERRY_MEMORY_OWNED ? FERRY_MEMORY_MUTABLE : pointer.access;
    ferry_rs *parameter =
        ferry_rs_parameter(NULL, name, ferry_memory_borrowed_type(function, declared));
    parameter->comment =
        root->path && !root->path->outer ? ferry_port_documentation(root->decl) : NULL;
    ferry_port_pass(function, parameter, NULL);
    *FERRY_RS_APPEND(state->buffers, state->buffer_count) =
        (struct ferry_memory_declared){root, parameter};
    if (pointer.access == FERRY_MEMORY_CELL) {
        ferry_port_limit_track(function, FERRY_PORT_TRACK_UNORDERED);
    }
    return ferry_memory_bind(function, root, pointer)->pointer;
}

/* A helper's array is made by the kernel, which does not have the helper's generics. */
static const char *shared_type(ferry_port_function *function, const ferry_cxx_decl *variable)
{
    bool is_own = ferry_port_count(function->body, FERRY_CXX_DECLARE, variable);
    return ferry_port_variable_type(
        is_own ? function : ferry_port_function_new(function, function->source), variable, true);
}

static ferry_memory_pointer allocate(ferry_port_function *function, ferry_flow_root *root,
                                     const char *name, ferry_rs *block)
{
    const ferry_cxx_decl *variable = root->decl;
    ferry_memory_pointer pointer = start_of(root, name);
    ferry_rs *memory;
    if (variable->space == FERRY_CXX_SPACE_SHARED) {
        memory = ferry_rs_call("shared!", ferry_rs_form(shared_type(function, variable)));
    } else {
        memory =
            ferry_rs_call(ferry_rs_text("block::dynamic_shared::<%s>",
                                        ferry_port_declared_type(function, pointer.element, true)));
        memory = pointer.is_single
                     ? ferry_rs_unary("&", ferry_rs_index(memory, ferry_rs_integer(0, "usize")))
                     : memory;
    }
    memory->is_pure = true;
    pointer.base->parts[0]->is_array_of_cells =
        variable->space == FERRY_CXX_SPACE_SHARED && !pointer.is_single;
    ferry_rs *let = ferry_rs_let(name, NULL, memory);
    let->is_temporary = variable->space == FERRY_CXX_SPACE_EXTERN_SHARED;
    ferry_rs_add(block, let);
    return ferry_memory_bind(function, root, pointer)->pointer;
}

void ferry_memory_share(ferry_port_function *function, const ferry_cxx_decl *variable)
{
    const ferry_memory_state *state = function->memory;
    ferry_flow_root *root = ferry_flow_global(state->flow, variable);
    /* A helper's is one allocation for all its calls, so the kernel makes it when it is used. */
    bool is_own = !function->caller && !function->locals->inlined_body &&
                  variable->space == FERRY_CXX_SPACE_SHARED;
    bool is_outermost = function->block == function->item->parts[0] && !function->caller;
    if ((is_own || is_outermost) && !ferry_memory_binding_of(function, root)) {
        allocate(function, root, ferry_port_declare(function, variable), function->block);
    }
}

ferry_memory_pointer ferry_memory_root(ferry_port_function *function, ferry_flow_root *root,
                                       const char *hint)
{
    const ferry_memory_binding *binding = ferry_memory_binding_of(function, root);
    if (binding) {
        return binding->pointer;
    }
    const char *name = ferry_port_fresh_everywhere(function, hint);
    if (!function->caller) {
        const ferry_memory_state *state = function->memory;
        return root->space == FERRY_FLOW_SHARED ? allocate(function, root, name, state->prologue)
                                                : ferry_memory_buffer(function, root, name);
    }
    ferry_memory_pointer pointer = ferry_memory_root(function->caller, root, hint);
    ferry_port_pass(function,
                    ferry_rs_parameter(NULL, name, ferry_memory_borrowed_type(function, pointer)),
                    ferry_memory_borrow(pointer));
    pointer.base = ferry_memory_behind(name);
    return ferry_memory_bind(function, root, pointer)->pointer;
}

static ferry_rs *path_value(ferry_port_function *function, const ferry_flow_path *path)
{
    if (path->is_element) {
        return ferry_rs_index(path_value(function, path->outer),
                              ferry_rs_integer((int64_t)path->index, "usize"));
    }
    ferry_rs *value = path->outer ? ferry_rs_field(path_value(function, path->outer),
                                                   ferry_port_field_name(function, path->decl))
                                  : ferry_rs_name(ferry_port_name_of(function, path->decl));
    return ferry_rs_typed(value, ferry_port_type(function, path->decl->type));
}

/* A polynomial of parameters. With `casts` it is an i32; a length needs none. */
static ferry_rs *formula(ferry_port_function *function, const ferry_poly *poly, bool casts);

static ferry_rs *fraction(ferry_port_function *function, const ferry_atom *atom, bool casts)
{
    ferry_rs *dividend = formula(function, atom->dividend, casts);
    int64_t power;
    if (atom->is_shift && ferry_poly_is_constant(atom->divisor, &power)) {
        ferry_rs *count = ferry_rs_integer(__builtin_ctzll((uint64_t)power), "i32");
        return ferry_rs_binary(dividend, ">>", count);
    }
    return ferry_rs_binary(dividend, "/", formula(function, atom->divisor, casts));
}

static ferry_rs *term_formula(ferry_port_function *function, const ferry_poly_term *term,
                              int64_t coefficient, bool casts)
{
    ferry_rs *product =
        coefficient != 1 || !term->degree ? ferry_rs_integer(coefficient, "i32") : NULL;
    for (size_t i = 0; i < term->degree; i++) {
        const ferry_atom *atom = term->factors[i];
        ferry_rs *factor =
            atom->path ? path_value(function, atom->path) : fraction(function, atom, casts);
        factor = casts ? ferry_rs_cast(factor, "i32") : factor;
        product = product ? ferry_rs_binary(product, "*", factor) : factor;
    }
    return product;
}

static ferry_rs *formula(ferry_port_function *function, const ferry_poly *poly, bool casts)
{
    ferry_rs *sum = NULL;
    for (size_t i = 0; i < poly->count; i++) {
        if (poly->terms[i].coefficient > 0) {
            ferry_rs *term =
                term_formula(function, &poly->terms[i], poly->terms[i].coefficient, casts);
            sum = sum ? ferry_rs_binary(sum, "+", term) : term;
        }
    }
    for (size_t i = 0; i < poly->count; i++) {
        if (poly->terms[i].coefficient < 0) {
            ferry_rs *term =
                term_formula(function, &poly->terms[i], -poly->terms[i].coefficient, casts);
            sum = sum ? ferry_rs_binary(sum, "-", term) : ferry_rs_unary("-", term);
        }
    }
    return sum ? sum : ferry_rs_integer(0, "i32");
}

static const char *printed(ferry_port_function *function, const ferry_poly *poly, bool casts)
{
    return ferry_rs_print(formula(function, poly, casts));
}

static const char *owner_name(const ferry_atom *owner)
{
    if (!owner) {
        return "Any";
    }
    const char *kind = owner->kind == FERRY_ATOM_THREAD  ? "Thread"
                       : owner->kind == FERRY_ATOM_BLOCK ? "Block"
                                                         : "";
    return ferry_rs_text("%s%c", kind, "XYZ"[owner->axis]);
}

/* `X`, `X % w` or `X / w`; NULL if only a #[view] can say it. */
static ferry_rs *digit_of(ferry_port_function *function, const ferry_memory_owners *owners,
                          const ferry_memory_step *step)
{
    const char *name = owner_name(step->owner);
    const ferry_poly *radix = NULL;
    size_t digits = 0, quotients = 0;
    for (size_t i = 0; step->owner && i < owners->count; i++) {
        const ferry_memory_step *other = &owners->steps[i];
        if (strcmp(owner_name(other->owner), name) == 0) {
            digits++;
            quotients += !ferry_poly_is(other->weight, 1);
            radix = ferry_poly_is(other->weight, 1) ? radix : other->weight;
        }
    }
    if ((step->is_next && radix) || quotients > 1 || digits > quotients + 1) {
        return NULL;
    }
    ferry_rs *owner = ferry_rs_name(name);
    owner = step->is_next ? ferry_rs_method(owner, "next") : owner;
    owner = step->is_cyclic ? ferry_rs_method(owner, "cyclic") : owner;
    return radix ? ferry_rs_binary(owner, ferry_poly_is(step->weight, 1) ? "%" : "/",
                                   formula(function, radix, false))
                 : owner;
}

/* The index as #[owned] takes it, or NULL. */
static const char *owned_index(ferry_port_function *function, const ferry_memory_owners *owners)
{
    ferry_rs *sum =
        ferry_poly_is(owners->first, 0) ? NULL : formula(function, owners->first, false);
    for (size_t i = 0; i < owners->count; i++) {
        const ferry_memory_step *step = &owners->steps[i];
        ferry_rs *term = digit_of(function, owners, step);
        if (!term) {
            return NULL;
        }
        if (!step->is_next && !ferry_poly_is(step->size, 1)) {
            term = ferry_rs_binary(formula(function, step->size, false), "*", term);
        }
        sum = sum ? ferry_rs_binary(sum, "+", term) : term;
    }
    return sum ? ferry_rs_print(sum) : "0";
}

static void add_step(ferry_port_function *function, const ferry_memory_step *step, ferry_text *text)
{
    const ferry_atom *owner = step->owner;
    ferry_text_printf(text, "Owner::%s", owner_name(owner));
    if (step->is_next) {
        ferry_text_add(text, ".next()");
    } else {
        ferry_text_printf(text, ".step(%s)", printed(function, step->size, true));
    }
    if (owner && !ferry_poly_is(step->weight, 1)) {
        ferry_text_printf(text, ".weight(%s)", printed(function, step->weight, true));
    }
    ferry_text_add(text, step->is_cyclic ? ".cyclic()" : "");
}

static const char *view_of(ferry_port_function *function, const ferry_memory_owners *owners,
                           const char *name)
{
    ferry_text text = {0};
    ferry_text_printf(&text, "#[view(%s.owned(%s, [", name, printed(function, owners->first, true));
    for (size_t i = 0; i < owners->count; i++) {
        ferry_text_add(&text, i ? ", " : "");
        add_step(function, &owners->steps[i], &text);
    }
    ferry_text_add(&text, "]))]");
    return ferry_rs_keep(&text);
}

/* What #[len] takes; NULL for the rest of the allocation. */
static const char *length_of(ferry_port_function *function, const ferry_flow_root *root)
{
    if (!ferry_flow_group_of(root->group)->uses) {
        return "0";
    }
    const ferry_poly *length = ferry_poly_constant(1);
    for (size_t i = 0; i < root->plan->rank; i++) {
        length = ferry_poly_multiply(length, root->plan->extents[i]);
    }
    const char *text = root->plan->rank && length ? printed(function, length, false) : NULL;
    return ferry_same_text(text, "rest") ? "(rest)" : text;
}

static const char *variable_of(ferry_port_function *function, const ferry_cxx_decl *variable,
                               const char *name)
{
    static const char unnamed[] = "(anonymous namespace)::";
    const char *cpp = variable->qualified;
    if (cpp && ferry_starts_with(cpp, unnamed)) {
        cpp += strlen(unnamed);
    }
    if (!cpp || strpbrk(cpp, "(<")) {
        ferry_port_refuse(function, NULL, "the static variable `%s`", variable->name);
        return NULL;
    }
    return strcmp(cpp, name) == 0 ? "#[variable]" : ferry_rs_text("#[variable(\"%s\")]", cpp);
}

static const char *attributes_of(ferry_port_function *function, const ferry_flow_root *root,
                                 const char *name)
{
    const char *source = root->path ? NULL : variable_of(function, root->decl, name);
    if (root->path && root->path->outer) {
        source = ferry_rs_text("#[from(%s)]", ferry_rs_print(path_value(function, root->path)));
    }
    const char *length = root->path ? length_of(function, root) : NULL;
    bool is_owned = root->plan && root->plan->access == FERRY_MEMORY_OWNED;
    const char *index = is_owned ? owned_index(function, &root->plan->owners) : NULL;
    if (index) {
        return ferry_rs_join(source, ferry_rs_text("#[owned(%s%s%s)]", index,
                                                   length ? ", len = " : "", length ? length : ""));
    }
    const char *lines = ferry_rs_join(source, length ? ferry_rs_text("#[len(%s)]", length) : NULL);
    lines = ferry_rs_join(lines, is_owned ? view_of(function, &root->plan->owners, name) : NULL);
    return lines ? lines : "#[len(rest)]";
}

void ferry_memory_describe_buffers(ferry_port_function *function)
{
    const ferry_memory_state *state = function->memory;
    for (size_t i = 0; i < state->buffer_count; i++) {
        ferry_rs *parameter = state->buffers[i].parameter;
        parameter->attributes = attributes_of(function, state->buffers[i].root, parameter->text);
    }
}
