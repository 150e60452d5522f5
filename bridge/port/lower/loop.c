/* Loops. A `for` that counts towards a fixed bound stays one, and the others become `while`.
 *
 *   for (int i = 0; i < n; i += 2)      for i in (0..n).step_by(2)
 *   for (int i = t; i < n; i += s)      for i in (t..n).stride(s)
 *   for (int k = n - 1; k >= 0; k--)    for k in (0..n).rev()
 *   for (s = 16; s > 0; s /= 2)         for s in halving(16)
 *   for (s = 1; s < n; s *= 2) { }      let mut s = 1; while s < n { s *= 2; } */
#include "port/lower/rules.h"

typedef struct {
    ferry_cxx_decl *variable;
    ferry_cxx_node *start, *bound;
    ferry_cxx_node *stride;     /* NULL for 1 */
    ferry_cxx_node *other_step; /* what else the step does, or NULL */
    bool falls, is_inclusive, halves;
} counted_loop;

static void lower_body(ferry_port_function *function, ferry_cxx_node *source,
                       ferry_port_target *target)
{
    ferry_cxx_node *body = source->children[source->kind == FERRY_CXX_DO ? 0 : source->count - 1];
    target->source = source;
    target->outer = function->locals->target;
    function->locals->target = target;
    ferry_rs *block = ferry_port_block(function, body);
    if (source->unroll) {
        ferry_rs *count = source->unroll > 0 ? ferry_rs_integer(source->unroll, "u32") : NULL;
        ferry_port_emit(function, ferry_rs_call("unroll!", count));
    }
    /* The body's names end before the step, which may use others that they would hide. */
    for (size_t i = 0; i < block->count; i++) {
        ferry_port_emit(function, block->parts[i]);
    }
    if (target->step) {
        ferry_port_statement(function, target->step);
    }
    if (target->test) {
        ferry_port_break_unless(function, target->test);
    }
    function->locals->target = target->outer;
}

void ferry_port_loop_body(ferry_port_function *function, ferry_cxx_node *source, ferry_rs *loop)
{
    ferry_port_scope scope = ferry_port_open(function);
    lower_body(function, source, &(ferry_port_target){.lowered = loop, .hint = "outer"});
    ferry_rs_add(loop, ferry_port_close(function, scope));
}

static ferry_cxx_node *skip_conversions(ferry_cxx_node *node)
{
    node = ferry_cxx_skip_loads(node);
    while (ferry_port_is_cast(node, FERRY_CXX_CAST_INTEGER) &&
           node->type->size >= node->children[0]->type->size) {
        node = ferry_cxx_skip_loads(node->children[0]);
    }
    return node;
}

static bool names(ferry_cxx_node *node, const ferry_cxx_decl *variable)
{
    node = skip_conversions(node);
    return node->kind == FERRY_CXX_NAME && node->decl == variable;
}

/* As signed overflow is undefined, sums and products of such values are such values too. */
static bool is_natural(const ferry_port_function *function, ferry_cxx_node *node)
{
    node = skip_conversions(node);
    if (node->value.kind == FERRY_CXX_VALUE_INTEGER) {
        return node->value.integer >= 0;
    }
    if (node->kind == FERRY_CXX_NAME) {
        const ferry_port_binding *binding = ferry_port_binding_of(function, node->decl);
        return binding && binding->initialiser &&
               is_natural(function, (ferry_cxx_node *)binding->initialiser);
    }
    bool keeps_sign = node->op == FERRY_CXX_OP_ADD || node->op == FERRY_CXX_OP_MUL ||
                      node->op == FERRY_CXX_OP_DIV || node->op == FERRY_CXX_OP_REM ||
                      node->op == FERRY_CXX_OP_SHR || node->op == FERRY_CXX_OP_BIT_AND;
    return node->kind == FERRY_CXX_BUILTIN ||
           (node->kind == FERRY_CXX_BINARY && keeps_sign &&
            is_natural(function, node->children[0]) && is_natural(function, node->children[1]));
}

static bool read_start(ferry_cxx_node *start, counted_loop *loop)
{
    if (start->kind == FERRY_CXX_DECLARE) {
        loop->variable = start->decl;
        loop->start = start->count ? start->children[0] : NULL;
    } else if (start->kind == FERRY_CXX_ASSIGN && !start->op &&
               start->children[0]->kind == FERRY_CXX_NAME) {
        loop->variable = start->children[0]->decl;
        loop->start = start->children[1];
    }
    return loop->start && ferry_port_is_local(loop->variable) &&
           loop->variable->type->kind == FERRY_CXX_TYPE_INTEGER && loop->variable->type->size >= 4;
}

static bool read_step(ferry_cxx_node *step, counted_loop *loop)
{
    if (step->kind == FERRY_CXX_BINARY && step->op == FERRY_CXX_OP_COMMA) {
        bool is_first = ferry_port_count(step->children[0], FERRY_CXX_NAME, loop->variable) > 0;
        loop->other_step = step->children[is_first];
        if (ferry_port_count(loop->other_step, FERRY_CXX_NAME, loop->variable) ||
            ferry_port_count(loop->other_step, FERRY_CXX_CALL, NULL)) {
            return false;
        }
        step = step->children[!is_first];
    }
    if (step->kind == FERRY_CXX_BINARY || !step->count || !step->children[0] ||
        !names(step->children[0], loop->variable)) {
        return false;
    }
    if (ferry_port_is_step(step)) {
        loop->falls =
            step->op == FERRY_CXX_OP_PRE_DECREMENT || step->op == FERRY_CXX_OP_POST_DECREMENT;
        return true;
    }
    if (step->kind != FERRY_CXX_ASSIGN) {
        return false;
    }
    ferry_cxx_operator op = step->op;
    loop->stride = step->children[1];
    ferry_cxx_node *sum = skip_conversions(loop->stride);
    if (!op && sum->kind == FERRY_CXX_BINARY && names(sum->children[0], loop->variable)) {
        op = sum->op;
        loop->stride = sum->children[1];
    }
    loop->falls = op == FERRY_CXX_OP_SUB;
    return (op == FERRY_CXX_OP_ADD || loop->falls) &&
           loop->stride->type->kind == FERRY_CXX_TYPE_INTEGER;
}

static bool read_test(ferry_cxx_node *test, counted_loop *loop)
{
    if (test->kind != FERRY_CXX_BINARY || test->op < FERRY_CXX_OP_LT ||
        test->op > FERRY_CXX_OP_GE) {
        return false;
    }
    bool is_mirrored = !names(test->children[0], loop->variable);
    bool is_less = test->op == FERRY_CXX_OP_LT || test->op == FERRY_CXX_OP_LE;
    loop->bound = test->children[!is_mirrored];
    loop->is_inclusive = test->op >= FERRY_CXX_OP_LE;
    return names(test->children[is_mirrored], loop->variable) &&
           (is_less != is_mirrored) != loop->falls;
}

/* Whether the test gives the same in the variable's own type, unless the variable overflows. */
static bool compares_alike(const ferry_port_function *function, const counted_loop *loop)
{
    const ferry_cxx_type *own = loop->variable->type, *common = loop->bound->type;
    if (own->plain == common->plain) {
        return own->is_signed || !loop->falls || (!loop->is_inclusive && !loop->stride);
    }
    bool is_small = loop->bound->value.kind && loop->bound->value.integer >= 0 &&
                    loop->bound->value.integer < INT32_MAX;
    return !loop->falls && (is_small || (!common->is_signed && own->size == common->size)
                                ? !own->is_signed || is_natural(function, loop->start)
                                : false);
}

/* Whether it is `variable op number`, or `variable op= number`. */
static bool applies(const ferry_cxx_node *node, const counted_loop *loop, ferry_cxx_operator op,
                    int64_t number)
{
    return node->op == op && names(node->children[0], loop->variable) &&
           node->children[1]->value.kind == FERRY_CXX_VALUE_INTEGER &&
           node->children[1]->value.integer == number;
}

static bool read_halving(const ferry_cxx_node *test, const ferry_cxx_node *step, counted_loop *loop)
{
    if (step->kind != FERRY_CXX_ASSIGN || !names(step->children[0], loop->variable) ||
        test->kind != FERRY_CXX_BINARY || loop->variable->type->size > sizeof(int64_t)) {
        return false;
    }
    step = step->op ? step : step->children[1];
    loop->halves =
        (applies(test, loop, FERRY_CXX_OP_GT, 0) || applies(test, loop, FERRY_CXX_OP_GE, 1)) &&
        test->children[0]->type->plain == loop->variable->type->plain &&
        (applies(step, loop, FERRY_CXX_OP_DIV, 2) || applies(step, loop, FERRY_CXX_OP_SHR, 1));
    loop->bound = test->children[1];
    return loop->halves;
}

static bool is_counted(const ferry_port_function *function, ferry_cxx_node *node,
                       counted_loop *loop)
{
    ferry_cxx_node *start = node->children[0], *test = node->children[1], *step = node->children[2];
    if (!start || !test || !step || !read_start(start, loop) ||
        !(read_halving(test, step, loop) ||
          (read_step(step, loop) && read_test(test, loop) && compares_alike(function, loop)))) {
        return false;
    }
    const ferry_cxx_node *body =
        function->locals->inlined_body ? function->locals->inlined_body : function->body;
    bool takes_any_stride = !loop->falls && loop->variable->type->plain == loop->bound->type->plain;
    if (loop->stride &&
        (loop->stride->value.kind ? loop->stride->value.integer <= 0
                                  : !takes_any_stride && !is_natural(function, loop->stride))) {
        return false;
    }
    return !ferry_port_changes(node->children[3], loop->variable) &&
           ferry_port_is_invariant(body, node, loop->bound) &&
           (!loop->stride || ferry_port_is_invariant(body, node, loop->stride)) &&
           (start->kind == FERRY_CXX_DECLARE ||
            ferry_port_is_dead_after(body, node, loop->variable));
}

/* `value + 1`, if that is simpler than it looks; or NULL. */
static ferry_rs *folded_successor(ferry_rs *value)
{
    int64_t number;
    if (ferry_rs_is_integer(value, &number) && number < INT32_MAX) {
        return ferry_rs_integer(number + 1, value->type);
    }
    if (ferry_rs_is(value, FERRY_RS_BINARY, "-") && ferry_rs_is_integer(value->parts[1], &number) &&
        number > 0 && value->type[0] == 'i') {
        return ferry_rs_binary(value->parts[0], "-", ferry_rs_integer(number - 1, value->type));
    }
    if (ferry_rs_is(value, FERRY_RS_BINARY, "+") && ferry_rs_is_integer(value->parts[1], &number) &&
        number >= 0 && number < INT32_MAX) {
        return ferry_rs_binary(value->parts[0], "+", ferry_rs_integer(number + 1, value->type));
    }
    return NULL;
}

/* `..=` keeps a flag at run time, which stops LLVM from counting the iterations. */
static ferry_rs *successor(ferry_rs *value)
{
    ferry_rs *folded = folded_successor(value);
    return folded ? folded : ferry_rs_binary(value, "+", ferry_rs_integer(1, value->type));
}

static ferry_rs *range_of(ferry_port_function *function, const counted_loop *loop)
{
    ferry_rs *start = ferry_port_pure_value(function, loop->start);
    if (loop->halves) {
        return ferry_rs_call("halving", start);
    }
    ferry_rs *bound = ferry_port_convert(function, ferry_port_value(function, loop->bound),
                                         loop->bound->type, loop->variable->type);
    ferry_rs *range;
    if (loop->falls) {
        range =
            ferry_rs_binary(loop->is_inclusive ? bound : successor(bound), "..", successor(start));
        range = ferry_rs_method(range, "rev");
    } else {
        range = ferry_rs_binary(start, "..", loop->is_inclusive ? successor(bound) : bound);
    }
    ferry_rs *stride = loop->stride ? ferry_port_pure_value(function, loop->stride) : NULL;
    if (stride && !loop->falls && stride->kind != FERRY_RS_LITERAL) {
        stride = ferry_port_convert(function, stride, loop->stride->type, loop->variable->type);
        range = ferry_rs_method(range, "stride", stride);
    } else if (stride && !ferry_rs_is(stride, FERRY_RS_LITERAL, "1")) {
        range = ferry_rs_method(range, "step_by", ferry_rs_cast(stride, "usize"));
    }
    return range;
}

static void counted(ferry_port_function *function, ferry_cxx_node *node, const counted_loop *loop)
{
    ferry_rs *range = range_of(function, loop);
    size_t name_count = function->locals->name_count;
    const char *name = node->children[0]->kind == FERRY_CXX_DECLARE
                           ? NULL
                           : ferry_port_name_of(function, loop->variable);
    size_t binding_count = function->locals->binding_count;
    if (name) {
        ferry_port_bind(function, loop->variable, (ferry_port_place){.load = ferry_rs_name(name)});
    } else {
        name = ferry_port_declare(function, loop->variable);
    }
    ferry_rs *lowered = ferry_rs_node(FERRY_RS_FOR, name, range);
    ferry_port_scope scope = ferry_port_open(function);
    lower_body(function, node,
               &(ferry_port_target){.lowered = lowered, .hint = "outer", .step = loop->other_step});
    ferry_rs_add(lowered, ferry_port_close(function, scope));
    function->locals->name_count = name_count;
    function->locals->binding_count = binding_count;
    ferry_port_emit(function, lowered);
}

/* Rust copies the array, so the body must not change it. */
static bool takes_values(const ferry_port_function *function, const ferry_cxx_node *node)
{
    const ferry_cxx_node *array = node->children[0];
    return array->kind == FERRY_CXX_NAME && ferry_port_is_local(array->decl) &&
           !function->locals->inlined_body &&
           node->decl->type->plain == array->type->target->plain &&
           ferry_port_is_arithmetic(node->decl->type) &&
           ferry_port_is_invariant(function->body, node, array);
}

static void over_values(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_rs *array = ferry_port_value(function, node->children[0]);
    size_t name_count = function->locals->name_count;
    ferry_rs *loop = ferry_rs_node(FERRY_RS_FOR, ferry_port_declare(function, node->decl), array);
    ferry_port_loop_body(function, node, loop);
    function->locals->name_count = name_count;
    ferry_port_emit(function, loop);
}

static void over_array(ferry_port_function *function, ferry_cxx_node *node)
{
    ferry_cxx_tree *tree = function->tree;
    ferry_cxx_node *array = ferry_port_pin(function, node->children[0]);
    const ferry_cxx_type *counter = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 4, true);
    const ferry_cxx_type *item = array->type->target;
    ferry_cxx_node *index = ferry_cxx_node_new(tree, FERRY_CXX_NAME, counter, 0);
    index->decl = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_VARIABLE, "index", counter);
    ferry_cxx_node *first =
        ferry_cxx_node_new(tree, FERRY_CXX_CAST, ferry_cxx_type_pointer(tree, item), 1);
    first->cast = FERRY_CXX_CAST_ARRAY_TO_POINTER;
    first->children[0] = array;
    ferry_cxx_node *element = ferry_cxx_node_new(tree, FERRY_CXX_INDEX, item, 2);
    element->children[0] = first;
    element->children[1] = index;
    element->is_lvalue = true;

    ferry_port_scope scope = ferry_port_open(function);
    ferry_rs *range = ferry_rs_binary(ferry_rs_integer(0, "i32"), "..",
                                      ferry_rs_integer((int64_t)array->type->length, "i32"));
    ferry_rs *loop = ferry_rs_node(FERRY_RS_FOR, ferry_port_declare(function, index->decl), range);
    if (node->decl->type->kind == FERRY_CXX_TYPE_REFERENCE) {
        ferry_port_substitute(function, node->decl, element);
    } else {
        ferry_rs *value = ferry_port_convert(function, ferry_port_value(function, element), item,
                                             node->decl->type);
        ferry_port_emit(function,
                        ferry_rs_let(ferry_port_declare(function, node->decl), NULL, value));
    }
    lower_body(function, node, &(ferry_port_target){.lowered = loop, .hint = "outer"});
    ferry_port_emit(function, ferry_rs_add(loop, ferry_port_close(function, scope)));
}

static void general(ferry_port_function *function, ferry_cxx_node *node, ferry_cxx_node *test,
                    ferry_cxx_node *step)
{
    ferry_rs *loop = ferry_rs_node(FERRY_RS_LOOP, NULL);
    ferry_port_target target = {.lowered = loop, .hint = "outer", .step = step};
    ferry_port_scope scope = ferry_port_open(function);
    test = test && test->value.kind && test->value.integer ? NULL : test;
    if (node->kind == FERRY_CXX_DO) {
        target.test = test;
    } else if (test) {
        ferry_rs *condition = ferry_port_value(function, test);
        if (function->block->count) {
            ferry_rs *leave = ferry_rs_add(ferry_rs_block(), ferry_rs_node(FERRY_RS_JUMP, "break"));
            ferry_port_emit(function, ferry_rs_if(ferry_rs_unary("!", condition), leave, NULL));
        } else {
            ferry_rs_add(loop, condition)->kind = FERRY_RS_WHILE;
        }
    }
    lower_body(function, node, &target);
    ferry_port_emit(function, ferry_rs_add(loop, ferry_port_close(function, scope)));
}

/* do { } while (0), as macros have it. */
static bool runs_once(const ferry_cxx_node *node)
{
    const ferry_cxx_node *body = node->children[0], *test = node->children[1];
    return test->value.kind && !test->value.integer && !ferry_port_jumps(body, FERRY_CXX_BREAK) &&
           !ferry_port_jumps(body, FERRY_CXX_CONTINUE);
}

void ferry_port_loop(ferry_port_function *function, ferry_cxx_node *node)
{
    counted_loop loop = {0};
    if (node->kind == FERRY_CXX_FOR_EACH) {
        (takes_values(function, node) ? over_values : over_array)(function, node);
    } else if (node->kind == FERRY_CXX_DO && runs_once(node)) {
        ferry_port_emit(function, ferry_port_block(function, node->children[0]));
    } else if (node->kind != FERRY_CXX_FOR) {
        general(function, node, node->children[node->kind == FERRY_CXX_DO], NULL);
    } else if (is_counted(function, node, &loop)) {
        counted(function, node, &loop);
    } else {
        /* A later variable may take the name of this one, which C++ can no longer see. */
        size_t name_count = function->locals->name_count;
        ferry_cxx_node *start = node->children[0];
        if (start && start->kind == FERRY_CXX_BLOCK) {
            ferry_port_statements(function, start, 0, start->count);
        } else if (start) {
            ferry_port_statement(function, start);
        }
        general(function, node, node->children[1], node->children[2]);
        function->locals->name_count = name_count;
    }
}
