/* nvcuda::wmma, whose functions change a fragment where Rust's give one.
 *
 *     load_matrix_sync(a, p + i, n);      a = wmma::A::<..>::load(&p[i..], n);
 *     mma_sync(c, a, b, c);               c = a.mul_add(b, c); */
#include "port/half/half.h"
#include "port/lower/rules.h"
#include "port/rewrite/rewrite.h"
#include "port/tensor/tensor.h"

#include <string.h>

#define NAMESPACE "nvcuda::wmma::"
#define UNCHECKED "as in the C++, unchecked: the whole warp is here, and names one valid matrix"

/* A fragment's template arguments. */
enum {
    ROLE,
    M,
    N,
    K,
    ELEMENT,
    LAYOUT,
    ARGUMENTS
};

static bool is_theirs(const ferry_cxx_decl *decl)
{
    return decl && decl->is_system && decl->qualified &&
           ferry_starts_with(decl->qualified, NAMESPACE);
}

static bool is_fragment(const ferry_cxx_decl *record)
{
    return is_theirs(record) && ferry_same_text(record->name, "fragment") &&
           record->template_argument_count == ARGUMENTS;
}

const char *ferry_port_tensor_callee(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CALL && is_theirs(node->decl) ? node->decl->name : NULL;
}

static bool skip_base(ferry_cxx_node *node, void *context)
{
    (void)context;
    if (node->kind == FERRY_CXX_MEMBER && node->decl->is_base && is_fragment(node->decl->parent)) {
        *node = *node->children[0];
    } else if (node->kind == FERRY_CXX_LIST && is_fragment(node->type->decl)) {
        /* Braces round nothing. Any others are refused as a struct's would be. */
        bool has_values = ferry_port_count(node, FERRY_CXX_LITERAL, NULL) ||
                          ferry_port_count(node, FERRY_CXX_NAME, NULL);
        node->kind = has_values ? FERRY_CXX_UNSUPPORTED : FERRY_CXX_ZERO;
        node->text = "a fragment's initialiser list";
        node->count = 0;
    }
    return true;
}

void ferry_port_tensor_rewrite(ferry_cxx_tree *tree)
{
    bool is_needed = false;
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_decl *decl = tree->decls[i];
        if (is_theirs(decl) && decl->role == FERRY_CXX_FUNCTION_FREE) {
            decl->body = NULL;
            is_needed = true;
        }
    }
    for (size_t i = 0; is_needed && i < tree->decl_count; i++) {
        ferry_cxx_walk(tree->decls[i]->body, skip_base, NULL);
    }
}

static const char *argument_name(const ferry_cxx_decl *fragment, size_t index)
{
    const ferry_cxx_decl *record = fragment->template_arguments[index].type->decl;
    return record ? record->name : NULL;
}

/* NULL for integers of less than a byte. */
static const char *element_name(const ferry_cxx_decl *fragment)
{
    const ferry_cxx_type *type = fragment->template_arguments[ELEMENT].type;
    if (type->decl) {
        return ferry_same_text(type->decl->name, "tf32") ? "wmma::Tf32"
                                                         : ferry_port_half_name(type->decl);
    }
    return ferry_rs_text("%c%zu", type->kind == FERRY_CXX_TYPE_FLOAT ? 'f' : "ui"[type->is_signed],
                         8 * type -> size);
}

static const char *order_name(bool by_rows)
{
    return by_rows ? "wmma::RowMajor" : "wmma::ColMajor";
}

const char *ferry_port_tensor_type(ferry_port_function *function, const ferry_cxx_decl *record)
{
    if (!is_fragment(record)) {
        return NULL;
    }
    const ferry_cxx_template_argument *arguments = record->template_arguments;
    if (!element_name(record) || arguments[K].value.integer > 16) {
        return ferry_port_refuse(function, NULL, "a fragment for integers of less than a byte")
            ->text;
    }
    const char *role = argument_name(record, ROLE), *layout = argument_name(record, LAYOUT);
    return ferry_rs_text("wmma::%s<%d, %d, %d, %s%s%s>",
                         strcmp(role, "matrix_a") == 0   ? "A"
                         : strcmp(role, "matrix_b") == 0 ? "B"
                                                         : "Accumulator",
                         (int)arguments[M].value.integer, (int)arguments[N].value.integer,
                         (int)arguments[K].value.integer, element_name(record), layout ? ", " : "",
                         layout ? order_name(strcmp(layout, "row_major") == 0) : "");
}

/* What lies below the casts and the temporary by which a `const T &` takes a value. */
static ferry_cxx_node *passed(ferry_cxx_node *argument)
{
    while (ferry_port_is_cast(argument, FERRY_CXX_CAST_NO_OP) ||
           argument->kind == FERRY_CXX_TEMPORARY) {
        argument = argument->children[0];
    }
    return argument;
}

static ferry_rs *constructor(ferry_port_function *function, const ferry_cxx_node *fragment,
                             const char *name)
{
    const char *type = ferry_port_type(function, fragment->type);
    return ferry_rs_typed(ferry_rs_call(ferry_port_associated(type, name)), type);
}

static void add_value(ferry_port_function *function, ferry_rs *call, ferry_cxx_node *argument)
{
    size_t mark = function->block->count;
    ferry_port_add_operand(function, call, mark, ferry_port_value(function, passed(argument)));
}

/* Adds a load's or a store's memory and stride. */
static void add_matrix(ferry_port_function *function, ferry_rs *call, ferry_cxx_node *pointer,
                       ferry_cxx_node *stride)
{
    bool is_raw;
    ferry_rs_add(call, ferry_port_tensor_memory(function, pointer, 0, &is_raw));
    bool is_widened = ferry_port_is_cast(stride, FERRY_CXX_CAST_INTEGER) &&
                      stride->children[0]->type->kind == FERRY_CXX_TYPE_INTEGER;
    add_value(function, call, is_widened && !is_raw ? stride->children[0] : stride);
    if (is_raw) {
        call->text = ferry_rs_text("%s_raw", call->text);
        ferry_rs_unsafe(call, UNCHECKED);
    }
}

/* `layout` is a layout_t, in which mem_row_major is 0. */
static ferry_rs *with_order(ferry_port_function *function, ferry_rs *call, ferry_cxx_node *layout)
{
    if (layout->value.kind) {
        return ferry_rs_add(call, ferry_rs_name(order_name(!layout->value.integer)));
    }
    ferry_rs *value = ferry_port_pure_value(function, layout), *ways[2];
    for (size_t i = 0; i < 2; i++) {
        ferry_rs *way = ferry_rs_add(ferry_rs_copy(call), ferry_rs_name(order_name(!i)));
        ways[i] = call->type ? ferry_rs_yield(NULL, way) : ferry_rs_add(ferry_rs_block(), way);
    }
    ferry_rs *by_rows = ferry_rs_binary(value, "==", ferry_rs_integer(0, value->type));
    return ferry_rs_typed(ferry_rs_if(by_rows, ways[0], ways[1]), call->type);
}

static ferry_rs *multiply(ferry_port_function *function, ferry_cxx_node *call)
{
    ferry_cxx_node **arguments = call->children;
    if (arguments[0]->type->plain != arguments[3]->type->plain) {
        return ferry_port_refuse(function, call, "an `mma_sync` whose sums change their type");
    }
    if (call->count > 4 && (!arguments[4]->value.kind || arguments[4]->value.integer)) {
        return ferry_port_refuse(function, call, "an `mma_sync` that saturates");
    }
    bool is_raw = function->kernel->caution >= FERRY_PORT_RAW;
    ferry_rs *product = ferry_rs_node(FERRY_RS_METHOD, is_raw ? "mul_add_raw" : "mul_add");
    for (size_t i = 1; i < 4; i++) {
        add_value(function, product, arguments[i]);
    }
    product->has_effects = true;
    ferry_rs_typed(product, ferry_port_type(function, arguments[0]->type));
    return is_raw ? ferry_rs_unsafe(product, UNCHECKED) : product;
}

bool ferry_port_tensor_call(ferry_port_function *function, ferry_cxx_node *call)
{
    const char *name = ferry_port_tensor_callee(call);
    ferry_cxx_node **arguments = call->children;
    ferry_rs *value;
    if (ferry_same_text(name, "store_matrix_sync")) {
        value = ferry_rs_node(FERRY_RS_METHOD, "store");
        value->has_effects = true;
        add_value(function, value, arguments[1]);
        add_matrix(function, value, arguments[0], arguments[2]);
        ferry_port_emit(function, with_order(function, value, arguments[3]));
        return true;
    }
    if (ferry_same_text(name, "load_matrix_sync")) {
        value = constructor(function, arguments[0], "load");
        add_matrix(function, value, arguments[1], arguments[2]);
        value = call->count > 3 ? with_order(function, value, arguments[3]) : value;
    } else if (ferry_same_text(name, "fill_fragment")) {
        value = constructor(function, arguments[0], "filled");
        value->is_pure = true;
        add_value(function, value, arguments[1]);
    } else if (ferry_same_text(name, "mma_sync")) {
        value = multiply(function, call);
    } else {
        return false;
    }
    ferry_port_store(function, ferry_port_lvalue(function, arguments[0], FERRY_PORT_WRITE), value);
    return true;
}
