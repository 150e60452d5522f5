/* Inlines accessors. A function that gives a reference or a pointer into a buffer has no safe Rust
 * form that suits every view, but the subscript that it stands for has. */
#include "port/flow/flow.h"
#include "port/lower/lower.h"

typedef struct {
    ferry_cxx_tree *tree;
    const ferry_cxx_decl **visited;
    size_t visited_count;
} inliner;

typedef struct {
    ferry_cxx_tree *tree;
    const ferry_cxx_node *call;
    ferry_cxx_expansion *as_macro; /* so that the subscript can be written once */
} expansion;

static ferry_cxx_node *wrap(ferry_cxx_tree *tree, ferry_cxx_kind kind, const ferry_cxx_type *type,
                            ferry_cxx_node *child)
{
    ferry_cxx_node *node = ferry_cxx_node_new(tree, kind, type, 1);
    node->children[0] = child;
    node->place = child->place;
    node->is_lvalue = kind == FERRY_CXX_TEMPORARY;
    return node;
}

/* The argument or the initialiser that a name in the accessor stands for. */
static ferry_cxx_node *meaning(const expansion *in, const ferry_cxx_node *name)
{
    const ferry_cxx_decl *function = in->call->decl;
    size_t first = function->role == FERRY_CXX_FUNCTION_METHOD;
    for (size_t i = 0; name->kind == FERRY_CXX_NAME && i < function->member_count; i++) {
        if (function->members[i] == name->decl) {
            return in->call->children[first + i];
        }
    }
    return NULL;
}

static ferry_cxx_node *local_value(const expansion *in, const ferry_cxx_node *name)
{
    const ferry_cxx_node *body = in->call->decl->body;
    for (size_t i = 0; name->kind == FERRY_CXX_NAME && i < body->count; i++) {
        const ferry_cxx_node *statement = body->children[i];
        if (statement->kind == FERRY_CXX_DECLARE && statement->decl == name->decl) {
            return statement->count ? statement->children[0] : NULL;
        }
    }
    return NULL;
}

/* A macro with the accessor's parameters, which is named after the object. */
static ferry_cxx_expansion *as_macro(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    const ferry_cxx_decl *function = call->decl;
    const ferry_cxx_decl *named = function->role == FERRY_CXX_FUNCTION_METHOD
                                      ? ferry_cxx_skip_loads(call->children[0])->decl
                                      : NULL;
    ferry_cxx_expansion *use = ferry_arena_alloc(&tree->arena, 1, sizeof *use);
    use->macro = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_MACRO,
                                    named && named->name ? named->name : "element", NULL);
    use->macro->is_function_like = true;
    use->macro->members = function->members;
    use->argument_count = use->macro->member_count = function->member_count;
    use->arguments =
        ferry_arena_alloc(&tree->arena, use->argument_count + 1, sizeof *use->arguments);
    return use;
}

static void record_use(const expansion *in, const ferry_cxx_decl *parameter, ferry_cxx_node *value)
{
    while (value->kind == FERRY_CXX_CAST && value->is_implicit) {
        value = value->children[0];
    }
    for (size_t i = 0; i < in->as_macro->argument_count; i++) {
        ferry_cxx_macro_argument *argument = &in->as_macro->arguments[i];
        if (in->as_macro->macro->members[i] == parameter) {
            ferry_cxx_node **uses =
                ferry_arena_alloc(&in->tree->arena, argument->use_count + 1, sizeof *uses);
            for (size_t k = 0; k < argument->use_count; k++) {
                uses[k] = argument->uses[k];
            }
            uses[argument->use_count] = value;
            *argument = (ferry_cxx_macro_argument){
                .uses = uses, .use_count = argument->use_count + 1, .is_whole = true};
        }
    }
}

/* `node` is a copy, which this changes. */
static ferry_cxx_node *substitute(const expansion *in, ferry_cxx_node *node)
{
    ferry_cxx_tree *tree = in->tree;
    if (node->kind == FERRY_CXX_THIS) {
        ferry_cxx_node *address = wrap(tree, FERRY_CXX_UNARY, node->type,
                                       ferry_cxx_node_copy(tree, in->call->children[0]));
        address->op = FERRY_CXX_OP_ADDRESS;
        return address;
    }
    ferry_cxx_node *argument = meaning(in, node), *local = local_value(in, node);
    if (argument || local) {
        ferry_cxx_node *value = ferry_cxx_node_copy(tree, argument ? argument : local);
        value = argument ? value : substitute(in, value);
        record_use(in, node->decl, value);
        if (ferry_port_is_cast(value, FERRY_CXX_CAST_LOAD)) {
            return value->children[0];
        }
        return value->is_lvalue ? value : wrap(tree, FERRY_CXX_TEMPORARY, node->type, value);
    }
    node->place = in->call->place;
    for (size_t i = 0; i < node->count; i++) {
        node->children[i] = substitute(in, node->children[i]);
    }
    const ferry_cxx_node *inner = node->count ? node->children[0] : node;
    bool undoes =
        (ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) && inner->kind == FERRY_CXX_TEMPORARY) ||
        (ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE) &&
         ferry_port_is_unary(inner, FERRY_CXX_OP_ADDRESS));
    return undoes ? inner->children[0] : node;
}

static bool is_plain_declaration(const ferry_cxx_node *statement)
{
    if (statement->kind != FERRY_CXX_DECLARE) {
        return statement->kind == FERRY_CXX_EMPTY;
    }
    return statement->decl->space == FERRY_CXX_SPACE_EXTERN_SHARED ||
           (statement->decl->space == FERRY_CXX_SPACE_LOCAL && statement->count &&
            statement->children[0] && !ferry_port_has_effects(statement->children[0]));
}

/* What the function returns, if it does nothing else and its arguments can be repeated. */
static ferry_cxx_node *result_of(const ferry_cxx_node *call)
{
    const ferry_cxx_decl *function = call->decl;
    const ferry_cxx_node *body = function->body;
    ferry_cxx_type_kind kind = function->type->kind;
    if ((kind != FERRY_CXX_TYPE_POINTER && kind != FERRY_CXX_TYPE_REFERENCE) || !body->count ||
        (function->parent && function->parent->is_closure)) {
        return NULL;
    }
    const ferry_cxx_node *last = body->children[body->count - 1];
    bool fits = last->kind == FERRY_CXX_RETURN && !ferry_port_has_effects(last->children[0]);
    for (size_t i = 0; fits && i + 1 < body->count; i++) {
        fits = is_plain_declaration(body->children[i]);
    }
    for (size_t i = 0; fits && i < call->count; i++) {
        fits = !ferry_port_has_effects(call->children[i]);
    }
    /* `const T &max(const T &, const T &)` is a function of values. */
    bool is_choice = fits && last->children[0]->kind == FERRY_CXX_CONDITIONAL && call->is_lvalue;
    return fits && !is_choice ? last->children[0] : NULL;
}

/* Whether a parameter is `T *&` or `T **`, and its argument is a pointer variable. */
static bool lends_pointer(const ferry_cxx_node *call, size_t position)
{
    const ferry_cxx_decl *parameter = call->decl->members[position];
    const ferry_cxx_node *argument = call->children[position];
    if (ferry_port_is_unary(argument, FERRY_CXX_OP_ADDRESS) &&
        !ferry_port_changes(call->decl->body, parameter)) {
        argument = argument->children[0];
    } else if (parameter->type->kind != FERRY_CXX_TYPE_REFERENCE) {
        return false;
    }
    argument = ferry_cxx_skip_loads(argument);
    return argument->kind == FERRY_CXX_NAME && ferry_flow_is_pointer(argument->type);
}

static bool changes_pointers(const ferry_cxx_node *statement)
{
    const ferry_cxx_decl *function = statement->kind == FERRY_CXX_CALL ? statement->decl : NULL;
    bool lends = false;
    if (!function || !function->body || function->role != FERRY_CXX_FUNCTION_FREE ||
        function->member_count != statement->count) {
        return false;
    }
    for (size_t i = 0; i < statement->count; i++) {
        lends |= lends_pointer(statement, i);
    }
    const ferry_cxx_node *body = function->body;
    return lends && !ferry_port_count(body, FERRY_CXX_RETURN, NULL) &&
           !ferry_port_count(body, FERRY_CXX_LAMBDA, NULL) &&
           !ferry_port_count(body, FERRY_CXX_LABEL, NULL) &&
           !ferry_port_count(body, FERRY_CXX_CALL, function);
}

static ferry_cxx_node *lend(ferry_cxx_tree *tree, const ferry_cxx_node *call, ferry_cxx_node *node)
{
    const ferry_cxx_node *name =
        ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD) ? node->children[0] : node;
    for (size_t i = 0; name->kind == FERRY_CXX_NAME && i < call->count; i++) {
        bool is_reference = name->decl->type->kind == FERRY_CXX_TYPE_REFERENCE;
        if (name->decl == call->decl->members[i] && lends_pointer(call, i) &&
            is_reference == (name == node)) {
            return ferry_cxx_node_copy(tree, call->children[i]);
        }
    }
    for (size_t i = 0; i < node->count; i++) {
        node->children[i] = node->children[i] ? lend(tree, call, node->children[i]) : NULL;
    }
    bool undoes = ferry_port_is_unary(node, FERRY_CXX_OP_DEREFERENCE) &&
                  ferry_port_is_unary(node->children[0], FERRY_CXX_OP_ADDRESS);
    return undoes ? node->children[0]->children[0] : node;
}

/* A pointer variable is an offset, so a function that moves its caller's is inlined too. */
static ferry_cxx_node *body_for(ferry_cxx_tree *tree, const ferry_cxx_node *call)
{
    ferry_cxx_node *body = lend(tree, call, ferry_cxx_node_copy(tree, call->decl->body));
    for (size_t i = call->count; i--;) {
        if (!lends_pointer(call, i)) {
            ferry_cxx_node *declaration = wrap(tree, FERRY_CXX_DECLARE, NULL, call->children[i]);
            declaration->decl = call->decl->members[i];
            ferry_cxx_node_insert(tree, body, 0, declaration);
        }
    }
    body->comments = call->comments;
    return body;
}

static void inline_in(inliner *self, const ferry_cxx_decl *function);

static bool visit(ferry_cxx_node *node, void *context)
{
    inliner *self = context;
    for (size_t i = 0; i < node->count; i++) {
        ferry_cxx_walk(node->children[i], visit, self);
        if (node->kind == FERRY_CXX_BLOCK && changes_pointers(node->children[i])) {
            node->children[i] = body_for(self->tree, node->children[i]);
        }
    }
    bool is_call = node->kind == FERRY_CXX_CALL || node->kind == FERRY_CXX_CONSTRUCT;
    if (!is_call || !node->decl || !node->decl->body) {
        return false;
    }
    inline_in(self, node->decl);
    ferry_cxx_node *result = node->kind == FERRY_CXX_CALL ? result_of(node) : NULL;
    if (result) {
        expansion in = {self->tree, node, as_macro(self->tree, node)};
        ferry_cxx_node inlined = *substitute(&in, ferry_cxx_node_copy(self->tree, result));
        inlined.comments = node->comments;
        inlined.expansion = inlined.kind == FERRY_CXX_INDEX ? in.as_macro : NULL;
        *node = inlined;
    }
    return false;
}

static void inline_in(inliner *self, const ferry_cxx_decl *function)
{
    for (size_t i = 0; i < self->visited_count; i++) {
        if (self->visited[i] == function) {
            return;
        }
    }
    *FERRY_RS_APPEND(self->visited, self->visited_count) = function;
    ferry_cxx_walk(function->body, visit, self);
}

void ferry_flow_inline_accessors(ferry_cxx_tree *tree, ferry_cxx_decl *kernel)
{
    inliner self = {.tree = tree};
    inline_in(&self, kernel);
}
