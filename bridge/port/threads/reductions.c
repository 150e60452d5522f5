/* CUB's reductions, scans, differences and exchanges. The device crate has them
 * with the same order, and with shared memory of their own.
 *
 *     __shared__ BlockReduce::TempStorage storage;
 *     sum = BlockReduce(storage).Sum(x);   =>  sum = cub::block_reduce(256, x, |a, b| a + b);
 */
#include "port/half/half.h"
#include "port/threads/threads.h"

#include <string.h>

/* The library's functors, as its headers define them. */
static const struct {
    const char *namespace;
    const char *names;
    const char *body;
} functors[] = {
    {"cooperative_groups::", "plus", "a + b"},
    {"cooperative_groups::", "less", "if b < a { b } else { a }"},
    {"cooperative_groups::", "greater", "if a < b { b } else { a }"},
    {"cooperative_groups::", "bit_and", "a & b"},
    {"cooperative_groups::", "bit_or", "a | b"},
    {"cooperative_groups::", "bit_xor", "a ^ b"},
    {"cuda::", "plus", "a + b"},
    {"cuda::", "minimum", "if a < b { a } else { b }"},
    {"cuda::", "maximum", "if a < b { b } else { a }"},
    {"cub::", "Sum", "a + b"},
    {"cub::", "Min", "if b < a { b } else { a }"},
    {"cub::", "Max", "if b > a { b } else { a }"},
};

static bool is_named(const ferry_cxx_decl *decl, const char *namespace, const char *names)
{
    return decl && decl->qualified && ferry_starts_with(decl->qualified, namespace) &&
           ferry_rs_is_among(decl->name, names);
}

static ferry_rs *closure(const char *body, const ferry_cxx_type *type)
{
    bool wraps =
        strcmp(body, "a + b") == 0 && type->kind == FERRY_CXX_TYPE_INTEGER && !type->is_signed;
    return ferry_rs_name(ferry_rs_text("|a, b| %s", wraps ? "a.wrapping_add(b)" : body));
}

static bool is_scalar(const ferry_cxx_type *type)
{
    return (type->kind == FERRY_CXX_TYPE_INTEGER || type->kind == FERRY_CXX_TYPE_FLOAT) &&
           type->size >= sizeof(int32_t);
}

static bool is_of_type(const ferry_cxx_type *declared, const ferry_cxx_type *type)
{
    return (declared->kind == FERRY_CXX_TYPE_REFERENCE ? declared->target : declared)->plain ==
           type->plain;
}

/* The program's own function that a functor runs on two values of that type, or NULL. */
static ferry_cxx_decl *function_of(const ferry_cxx_tree *tree, const ferry_cxx_node *functor,
                                   const ferry_cxx_type *type)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_decl *decl = tree->decls[i];
        bool is_called = functor->type->decl ? decl->parent == functor->type->decl &&
                                                   ferry_same_text(decl->name, "operator()")
                                             : decl == functor->decl;
        if (is_called && decl->body && decl->member_count == 2 && is_of_type(decl->type, type) &&
            is_of_type(decl->members[0]->type, type) && is_of_type(decl->members[1]->type, type)) {
            return decl;
        }
    }
    return NULL;
}

/* The result of a lambda that captures nothing and is one `return`, or NULL. */
static ferry_cxx_node *only_result(const ferry_cxx_decl *callee)
{
    const ferry_cxx_node *body = callee->body;
    return callee->parent && callee->parent->is_closure && !callee->parent->member_count &&
                   body->count == 1 && body->children[0]->kind == FERRY_CXX_RETURN
               ? body->children[0]->children[0]
               : NULL;
}

/* |a, b| functor(a, b) */
static ferry_rs *call_closure(ferry_port_function *function, ferry_cxx_decl *callee,
                              ferry_cxx_node *functor, const ferry_cxx_type *type)
{
    ferry_cxx_tree *tree = function->tree;
    ferry_cxx_node *call = ferry_cxx_node_new(tree, FERRY_CXX_CALL, type->plain, 0);
    call->decl = callee;
    call->place = functor->place;
    if (callee->role == FERRY_CXX_FUNCTION_METHOD) {
        ferry_cxx_node_insert(tree, call, 0, functor);
    }
    ferry_cxx_node *result = only_result(callee);
    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *inner = ferry_rs_node(FERRY_RS_FUNCTION, NULL, function->block);
    inner->type = ferry_port_type(function, type);
    for (size_t i = 0; i < 2; i++) {
        const char *name = result ? ferry_port_declare(function, callee->members[i])
                                  : ferry_port_fresh(function, i ? "b" : "a");
        ferry_rs_add(inner, ferry_rs_parameter(NULL, name, inner->type));
        ferry_cxx_node *load = ferry_threads_stand_in(function, ferry_rs_name(name), call);
        bool is_reference = callee->members[i]->type->kind == FERRY_CXX_TYPE_REFERENCE;
        ferry_cxx_node_insert(tree, call, call->count, is_reference ? load->children[0] : load);
    }
    ferry_rs *value = ferry_port_value(function, result ? result : call);
    ferry_rs_yield(ferry_port_close(function, scope), value);
    return ferry_rs_closure(inner);
}

static ferry_rs *lower_functor(ferry_port_function *function, ferry_cxx_node *functor,
                               const ferry_cxx_type *type)
{
    const ferry_cxx_decl *record = functor->type->decl;
    for (size_t i = 0; i < FERRY_COUNT_OF(functors); i++) {
        if (!is_named(record, functors[i].namespace, functors[i].names)) {
            continue;
        }
        /* One for another type would convert its operands. */
        const ferry_cxx_type *operand =
            record->template_argument_count ? record->template_arguments[0].type : type;
        if (operand->kind == FERRY_CXX_TYPE_VOID || operand->plain == type->plain) {
            return closure(functors[i].body, type);
        }
    }
    ferry_cxx_node *object = ferry_threads_unwrap(functor);
    ferry_cxx_decl *callee = function_of(function->tree, object, type);
    return callee
               ? call_closure(function, callee, object, type)
               : ferry_port_refuse(function, functor, "a reduction by %s", functor->type->spelling);
}

ferry_rs *ferry_threads_reduce(ferry_port_function *function, ferry_rs *receiver, const char *name,
                               ferry_cxx_node *value, ferry_cxx_node *functor)
{
    const ferry_cxx_type *type = value->type;
    /* CUB's also take a struct, with a functor. */
    bool is_words = !receiver && functor && type->kind == FERRY_CXX_TYPE_RECORD &&
                    type->align >= sizeof(int32_t);
    bool is_half = receiver && ferry_port_half_name(type->decl);
    if (!is_scalar(type) && !is_words && !is_half) {
        return ferry_port_refuse(function, value, "a reduction of %s", type->spelling);
    }
    ferry_rs *call = receiver ? ferry_rs_method(receiver, name) : ferry_rs_call(name);
    ferry_rs *own = ferry_port_value(function, value);
    own->is_typed |= own->kind == FERRY_RS_LITERAL;
    ferry_rs_add(call, own);
    ferry_rs_add(call, functor ? lower_functor(function, functor, type) : closure("a + b", type));
    return ferry_rs_typed(call, ferry_port_type(function, type));
}

/* The library's own code says which types, functors, groups and GPUs have the instruction. */
static bool find_instruction(ferry_cxx_node *node, void *found)
{
    const char *name = ferry_threads_callee(node, "");
    if (name && ferry_starts_with(name, "__reduce_")) {
        const char *operation = name + strlen("__");
        *(const char **)found =
            ferry_rs_text("%.*s", (int)(strlen(operation) - strlen("_sync")), operation);
    } else if (ferry_threads_callee(node, "cooperative_groups::") && strstr(name, "redu")) {
        ferry_cxx_walk(node->decl->body, find_instruction, found);
    }
    return true;
}

ferry_rs *ferry_threads_reduce_words(ferry_port_function *function, ferry_rs *lanes,
                                     ferry_cxx_node *call)
{
    const char *method = NULL;
    ferry_cxx_walk(call->decl->body, find_instruction, (void *)&method);
    if (!method) {
        return NULL;
    }
    const char *word = call->type->is_signed ? "i32" : "u32";
    ferry_rs *value = ferry_rs_cast(ferry_port_value(function, call->children[1]), word);
    value->is_typed |= value->kind == FERRY_RS_LITERAL;
    return ferry_threads_result(function, call, ferry_rs_method(lanes, method, value), word);
}

bool ferry_threads_is_cub_storage(const ferry_cxx_type *type)
{
    while (type->kind == FERRY_CXX_TYPE_ARRAY || type->kind == FERRY_CXX_TYPE_REFERENCE) {
        type = type->target;
    }
    const ferry_cxx_decl *record = type->kind == FERRY_CXX_TYPE_RECORD ? type->decl : NULL;
    const char *name = record && record->qualified ? record->qualified : "";
    if (ferry_starts_with(name, "cub::")) {
        return ferry_starts_with(name, "cub::Block") || ferry_starts_with(name, "cub::Warp") ||
               is_named(record, "cub::", "TempStorage");
    }
    /* Several collectives' storage may be one union. */
    bool is_all = record && record->member_count;
    for (size_t i = 0; is_all && i < record->member_count; i++) {
        const ferry_cxx_type *inner = record->members[i]->type;
        is_all = inner->kind != FERRY_CXX_TYPE_REFERENCE && ferry_threads_is_cub_storage(inner);
    }
    return is_all;
}

static int64_t template_integer(const ferry_cxx_decl *record, size_t index)
{
    return index < record->template_argument_count ? record->template_arguments[index].value.integer
                                                   : -1;
}

static ferry_rs *store(ferry_port_function *function, ferry_cxx_node *target, ferry_rs *value)
{
    ferry_port_place place = ferry_port_lvalue(function, target, FERRY_PORT_WRITE);
    return place.store ? ferry_rs_fill(place.store, value) : ferry_rs_assign(place.load, value);
}

/* The order in which integers are added does not show. */
static ferry_rs *lower_scan(ferry_port_function *function, ferry_cxx_node *call, const char *rust)
{
    const ferry_cxx_type *input = call->children[1]->type;
    bool is_array = input->kind == FERRY_CXX_TYPE_ARRAY;
    const ferry_cxx_type *type = is_array ? input->target : input;
    ferry_cxx_node *last = call->children[call->count - 1];
    if (!is_scalar(type) || type->kind != FERRY_CXX_TYPE_INTEGER ||
        (last != call->children[2] && last->type->plain != type->plain)) {
        return ferry_port_refuse(function, call, "this scan of %s", input->spelling);
    }
    rust = is_array ? ferry_rs_text("%ss", rust) : rust;
    ferry_rs *own = ferry_port_value(function, call->children[1]);
    own->is_typed |= own->kind == FERRY_RS_LITERAL;
    ferry_rs *sums = ferry_port_hoist(function, "sums", ferry_rs_call(rust, own));
    bool has_total = last != call->children[2];
    if (has_total) {
        ferry_port_emit(
            function, store(function, call->children[2], ferry_rs_field(ferry_rs_copy(sums), "0")));
    }
    return store(function, last, ferry_rs_field(sums, has_total ? "1" : "0"));
}

static ferry_rs *lower_difference(ferry_port_function *function, ferry_cxx_node *call,
                                  const char *rust)
{
    ferry_cxx_node *input = call->children[1], *output = call->children[2];
    const ferry_cxx_type *type = input->type->target;
    if (!is_scalar(type) || output->type->target->plain != type->plain) {
        return ferry_port_refuse(function, call, "differences of %s", type->spelling);
    }
    ferry_rs *items = ferry_port_value(function, input);
    ferry_rs *value = ferry_rs_call(rust, items, lower_functor(function, call->children[3], type));
    return store(function, output, value);
}

/* BlockExchange's forms, of which the last array is the output. NULL for another method. */
static ferry_rs *lower_exchange(ferry_port_function *function, ferry_cxx_node *call)
{
    static const char *const forms[][2] = {{"StripedToBlocked", "striped_to_blocked"},
                                           {"BlockedToStriped", "blocked_to_striped"},
                                           {"WarpStripedToBlocked", "warp_striped_to_blocked"},
                                           {"BlockedToWarpStriped", "blocked_to_warp_striped"}};
    for (size_t i = 0; i < FERRY_COUNT_OF(forms); i++) {
        if (strcmp(call->decl->name, forms[i][0]) != 0 || call->count != 3 ||
            !ferry_starts_with(call->decl->parent->name, "Block")) {
            continue;
        }
        ferry_cxx_node *input = call->children[1], *output = call->children[2];
        const ferry_cxx_type *type = input->type->target;
        unsigned threads = ferry_threads_of_collective(call->decl->parent);
        bool has_part_of_a_warp = threads > FERRY_THREADS_WARP && threads % FERRY_THREADS_WARP;
        if (type->kind == FERRY_CXX_TYPE_BOOL || output->type->target->plain != type->plain ||
            (has_part_of_a_warp && strstr(forms[i][0], "Warp"))) {
            return ferry_port_refuse(function, call, "this exchange of %s", type->spelling);
        }
        const char *rust = ferry_rs_text("cub::%s::<%u, _, _>", forms[i][1], threads);
        return store(function, output, ferry_rs_call(rust, ferry_port_value(function, input)));
    }
    return NULL;
}

ferry_rs *ferry_threads_cub_call(ferry_port_function *function, ferry_cxx_node *call)
{
    enum {
        THREADS = 1, /* template arguments */
        ALGORITHM,
        BY_WARP_REDUCTIONS = 2 /* the default algorithm */
    };
    const char *name = ferry_threads_callee(call, "cub::");
    const ferry_cxx_decl *record = name ? call->decl->parent : NULL;
    if (!record || !record->name ||
        !(ferry_starts_with(record->name, "Block") || ferry_starts_with(record->name, "Warp"))) {
        return NULL;
    }
    ferry_rs *exchange = lower_exchange(function, call);
    if (exchange) {
        return exchange;
    }
    if (ferry_rs_is_among(name, "SubtractLeft SubtractRight") && call->count == 4) {
        return lower_difference(
            function, call, strstr(name, "Left") ? "cub::subtract_left" : "cub::subtract_right");
    }
    if (is_named(record, "cub::", "BlockScan") &&
        ferry_rs_is_among(name, "ExclusiveSum InclusiveSum")) {
        return lower_scan(function, call,
                          *name == 'E' ? "cub::exclusive_sum" : "cub::inclusive_sum");
    }
    bool adds = strcmp(name, "Sum") == 0, is_block = is_named(record, "cub::", "BlockReduce");
    size_t operands = adds ? 2 : 3; /* a block's may be followed by how many threads take part */
    const char *rust = NULL;
    if (is_block && template_integer(record, ALGORITHM) == BY_WARP_REDUCTIONS) {
        rust = "cub::block_reduce";
    } else if (is_named(record, "cub::", "WarpReduce") &&
               template_integer(record, THREADS) == FERRY_THREADS_WARP) {
        rust = "cub::warp_reduce";
    }
    if (!rust || !ferry_rs_is_among(name, "Sum Reduce") || call->count > operands + is_block) {
        return ferry_port_refuse(function, call, "this use of %s", call->decl->qualified);
    }
    ferry_rs *reduced = ferry_threads_reduce(function, NULL, rust, call->children[1],
                                             adds ? NULL : call->children[2]);
    if (is_block && !ferry_port_has_failed(function)) {
        int64_t threads = ferry_threads_of_collective(record);
        ferry_rs_insert(reduced, 0,
                        call->count > operands
                            ? ferry_port_value(function, call->children[operands])
                            : ferry_rs_integer(threads, "i32"));
    }
    return reduced;
}
