/* Makes pointers of the integers that inline PTX takes as addresses in shared memory.
 *
 *   uint32_t at = __cvta_generic_to_shared(p);      half *at = p;
 *   asm("ldmatrix ... [%4]" : ... : "r"(at));       asm("ldmatrix ... [%4]" : ... : "r"(at));
 *   load(x, at + 32);                               load(x, (uint8_t *)at + 32);
 *
 * A variable or a parameter becomes a pointer if all that it is given are such addresses, and all
 * that it is used for. It points to bytes if it is moved, or is given pointers of several types. */
#include "port/rewrite/rewrite.h"

#include "port/analysis/effects.h"
#include "port/rust/syntax.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_cxx_type *pointer; /* NULL until it is seen to be given an address */
    bool is_integer;               /* it is given something else, or is used as a number */
} variable;

typedef struct {
    ferry_cxx_tree *tree;
    variable *variables; /* by id */
    const ferry_cxx_type *bytes;
    enum {
        FINDING,
        CHECKING,
        REWRITING
    } stage;
    bool changed;
} search;

static bool is_word(const ferry_cxx_type *type)
{
    return type && type->kind == FERRY_CXX_TYPE_INTEGER && type->size >= sizeof(uint32_t);
}

typedef struct {
    size_t conversions, locals;
    bool does_more;
} helper;

static bool read_helper(ferry_cxx_node *node, void *context)
{
    helper *self = context;
    ferry_cxx_kind kind = node->kind;
    bool converts = ferry_port_is_shared_address(node);
    self->conversions += converts;
    self->locals += kind == FERRY_CXX_DECLARE;
    self->does_more |=
        (node->type && ferry_port_is_arithmetic(node->type) && !is_word(node->type)) ||
        !(converts || kind == FERRY_CXX_BLOCK || kind == FERRY_CXX_DECLARE ||
          kind == FERRY_CXX_RETURN || kind == FERRY_CXX_CAST || kind == FERRY_CXX_NAME ||
          kind == FERRY_CXX_EMPTY || (kind == FERRY_CXX_ASSIGN && !node->op)) ||
        ferry_port_is_cast(node, FERRY_CXX_CAST_POINTER_TO_INTEGER);
    return !self->does_more;
}

bool ferry_port_is_shared_address(const ferry_cxx_node *node)
{
    return node->kind == FERRY_CXX_CALL && node->decl && node->decl->is_system &&
           ferry_rs_is_among(node->decl->name, "__cvta_generic_to_shared __nvvm_get_smem_pointer");
}

/* The pointer that a call converts, by itself or as a helper that does nothing else; or NULL. */
static ferry_cxx_node *converted(const ferry_cxx_node *call)
{
    if (call->kind != FERRY_CXX_CALL || !call->decl || call->count != 1 ||
        call->children[0]->type->kind != FERRY_CXX_TYPE_POINTER) {
        return NULL;
    }
    helper found = {0};
    ferry_cxx_walk(call->decl->body, read_helper, &found);
    if (!ferry_port_is_shared_address(call) &&
        (found.conversions != 1 || found.locals > 1 || found.does_more)) {
        return NULL;
    }
    ferry_cxx_node *pointer = call->children[0];
    while ((ferry_port_is_cast(pointer, FERRY_CXX_CAST_POINTER) ||
            ferry_port_is_cast(pointer, FERRY_CXX_CAST_NO_OP)) &&
           !pointer->is_lvalue && pointer->type->target->kind == FERRY_CXX_TYPE_VOID) {
        pointer = pointer->children[0];
    }
    return pointer;
}

static bool is_resized(const ferry_cxx_node *node)
{
    return (ferry_port_is_cast(node, FERRY_CXX_CAST_INTEGER) ||
            ferry_port_is_cast(node, FERRY_CXX_CAST_NO_OP)) &&
           is_word(node->type);
}

static bool moves(const ferry_cxx_node *node, ferry_cxx_kind kind)
{
    return node->kind == kind && (node->op == FERRY_CXX_OP_ADD || node->op == FERRY_CXX_OP_SUB);
}

static const ferry_cxx_type *pointer_of(const search *self, const ferry_cxx_decl *decl)
{
    const variable *found = &self->variables[decl->id];
    return found->is_integer ? NULL : found->pointer;
}

/* The type of the pointer that an integer stands for; NULL if it is no address. */
static const ferry_cxx_type *address_type(const search *self, const ferry_cxx_node *node)
{
    if (is_resized(node) || ferry_port_is_cast(node, FERRY_CXX_CAST_LOAD)) {
        return address_type(self, node->children[0]);
    }
    if (moves(node, FERRY_CXX_BINARY)) {
        bool left = address_type(self, node->children[0]) != NULL;
        bool right = address_type(self, node->children[1]) != NULL;
        return left != right && (left || node->op == FERRY_CXX_OP_ADD) ? self->bytes : NULL;
    }
    const ferry_cxx_node *pointer = converted(node);
    return pointer                        ? pointer->type->plain
           : node->kind == FERRY_CXX_NAME ? pointer_of(self, node->decl)
                                          : NULL;
}

static ferry_cxx_node *cast(const search *self, ferry_cxx_cast kind, const ferry_cxx_type *type,
                            ferry_cxx_node *operand)
{
    if (operand->type->plain == type->plain) {
        return operand;
    }
    ferry_cxx_node *node = ferry_cxx_node_new(self->tree, FERRY_CXX_CAST, type, 1);
    node->cast = kind;
    node->children[0] = operand;
    node->place = operand->place;
    node->is_implicit = true;
    return node;
}

/* Such an address has 32 bits, so a step that wraps goes backwards. */
static ferry_cxx_node *as_step(const search *self, ferry_cxx_node *by)
{
    return cast(self, FERRY_CXX_CAST_INTEGER,
                ferry_cxx_type_scalar(self->tree, FERRY_CXX_TYPE_INTEGER, 4, true),
                is_resized(by) ? by->children[0] : by);
}

static void visit(search *self, ferry_cxx_node *node);

/* Visits a value that is used as an address. Gives it as a pointer when rewriting. */
static ferry_cxx_node *use(search *self, ferry_cxx_node *node)
{
    bool rewrites = self->stage == REWRITING;
    const ferry_cxx_type *type = address_type(self, node);
    if (is_resized(node)) {
        ferry_cxx_node *inner = use(self, node->children[0]);
        return rewrites ? inner : node;
    }
    if (node->kind == FERRY_CXX_CALL) {
        visit(self, node->children[0]);
        return rewrites ? converted(node) : node;
    }
    if (node->kind == FERRY_CXX_BINARY) {
        size_t side = !address_type(self, node->children[0]);
        ferry_cxx_node *start = use(self, node->children[side]), *by = node->children[!side];
        visit(self, by);
        if (rewrites) {
            node->children[0] = cast(self, FERRY_CXX_CAST_POINTER, type, start);
            node->children[1] = as_step(self, by);
        }
    } else if (node->kind == FERRY_CXX_CAST) {
        node->children[0] = use(self, node->children[0]);
    }
    node->type = rewrites ? type : node->type;
    return node;
}

static void rule_out(search *self, const ferry_cxx_decl *decl)
{
    variable *found = &self->variables[decl->id];
    if (self->stage == CHECKING && !found->is_integer) {
        self->changed = found->is_integer = true;
    }
}

static void widen(search *self, const ferry_cxx_decl *decl, const ferry_cxx_type *type)
{
    variable *found = &self->variables[decl->id];
    type = found->pointer && found->pointer != type ? self->bytes : type;
    if (self->stage == FINDING && found->pointer != type) {
        found->pointer = type;
        self->changed = true;
    }
}

/* Visits a value that a variable or a parameter is given. */
static void give(search *self, const ferry_cxx_decl *decl, ferry_cxx_node **value)
{
    const ferry_cxx_type *type = address_type(self, *value);
    if (!type) {
        rule_out(self, decl);
    } else if (ferry_port_is_local(decl) && is_word(decl->type)) {
        widen(self, decl, type);
    }
    if (type && pointer_of(self, decl)) {
        *value = use(self, *value);
        *value = self->stage == REWRITING
                     ? cast(self, FERRY_CXX_CAST_POINTER, pointer_of(self, decl), *value)
                     : *value;
    } else {
        visit(self, *value);
    }
}

static void visit_assignment(search *self, ferry_cxx_node *node)
{
    ferry_cxx_node *name = node->children[0];
    if (node->op == FERRY_CXX_OP_NONE) {
        give(self, name->decl, &node->children[1]);
    } else {
        visit(self, node->children[1]);
    }
    const ferry_cxx_type *type = pointer_of(self, name->decl);
    if (type && node->op) {
        widen(self, name->decl, self->bytes);
    }
    if (type && self->stage == REWRITING) {
        name->type = node->type = node->operand_type = type;
        node->children[1] = node->op ? as_step(self, node->children[1]) : node->children[1];
    }
}

/* Whether the operand is only the shared address of an ldmatrix or of an asynchronous copy. */
static bool is_shared_operand(const ferry_cxx_node *node, size_t index)
{
    const char *name = ferry_rs_text("%%%zu", index);
    size_t uses = 0, addresses = 0;
    for (const char *at = node->text; (at = strstr(at, name)); at++) {
        const char *after = at + strlen(name);
        uses += *after < '0' || *after > '9';
        addresses += strspn(after + strspn(after, " "), "]+") > 0;
    }
    return uses == 1 && addresses == 1 && strstr(node->text, ".shared") &&
           (strstr(node->text, "ldmatrix") || strstr(node->text, "cp.async.c"));
}

static void visit_child(search *self, ferry_cxx_node *node, size_t index)
{
    ferry_cxx_node **child = &node->children[index];
    const ferry_cxx_decl *callee = node->kind == FERRY_CXX_CALL ? node->decl : NULL;
    size_t position = index - (callee && callee->role == FERRY_CXX_FUNCTION_METHOD);
    if (node->kind == FERRY_CXX_DECLARE) {
        give(self, node->decl, child);
    } else if (callee && callee->body && !callee->is_system && position < callee->member_count) {
        give(self, callee->members[position], child);
    } else if (node->kind == FERRY_CXX_ASM && index >= node->assembly->output_count &&
               address_type(self, *child) && is_shared_operand(node, index)) {
        *child = use(self, *child);
        if (self->stage == REWRITING) {
            node->assembly->constraints[index] = "r";
        }
    } else if ((node->kind == FERRY_CXX_BLOCK || (node->kind == FERRY_CXX_FOR && index != 1)) &&
               (*child)->kind == FERRY_CXX_ASSIGN &&
               (*child)->children[0]->kind == FERRY_CXX_NAME &&
               (!(*child)->op || moves(*child, FERRY_CXX_ASSIGN))) {
        visit_assignment(self, *child);
    } else {
        visit(self, *child);
    }
}

static void visit(search *self, ferry_cxx_node *node)
{
    bool names = node->kind == FERRY_CXX_NAME;
    if (names) {
        rule_out(self, node->decl);
    }
    /* A function whose address is taken may be given anything. */
    for (size_t i = 0; names && i < node->decl->member_count; i++) {
        rule_out(self, node->decl->members[i]);
    }
    for (size_t i = 0; i < node->count; i++) {
        if (node->children[i]) {
            visit_child(self, node, i);
        }
    }
}

/* Whether it is inline PTX that gives its pointer's shared address, and does nothing else. */
static bool is_conversion(const ferry_cxx_node *node)
{
    bool is = node->kind == FERRY_CXX_ASM && node->count == 2 && strstr(node->text, "cvta.") &&
              node->assembly->output_count == 1 && is_word(node->children[0]->type) &&
              node->children[1]->type->kind == FERRY_CXX_TYPE_POINTER;
    static const char between[] = "{}; \t\r\n";
    for (const char *at = node->text; is && *(at += strspn(at, between)); at += strcspn(at, ";")) {
        const char *word = ferry_rs_text("%.*s", (int)strcspn(at, between), at);
        is = ferry_rs_is_among(word, ".reg .reg.u64 .reg.b64 cvta.to.shared.u64 cvt.u32.u64");
    }
    return is;
}

/* Makes such PTX an assignment of __cvta_generic_to_shared's result. */
static bool call_conversion(ferry_cxx_node *node, void *context)
{
    ferry_cxx_tree *tree = context;
    if (is_conversion(node)) {
        const ferry_cxx_type *type = node->children[0]->type;
        ferry_cxx_node *call = ferry_cxx_node_new(tree, FERRY_CXX_CALL, type->plain, 1);
        call->decl = ferry_cxx_decl_new(tree, FERRY_CXX_DECL_FUNCTION, "__cvta_generic_to_shared",
                                        type->plain);
        call->decl->is_system = true;
        call->place = node->place;
        call->children[0] = node->children[1];
        node->kind = FERRY_CXX_ASSIGN;
        node->type = type;
        node->is_lvalue = true;
        node->children[1] = call;
    }
    return true;
}

static void visit_all(search *self, size_t count)
{
    do {
        self->changed = false;
        for (size_t i = 0; i < count; i++) {
            const ferry_cxx_decl *decl = self->tree->decls[i];
            if (decl->body && !decl->is_system) {
                visit(self, decl->body);
            }
        }
    } while (self->changed);
}

void ferry_port_rewrite_shared_addresses(ferry_cxx_tree *tree)
{
    for (size_t i = 0; i < tree->decl_count; i++) {
        ferry_cxx_walk(tree->decls[i]->is_system ? NULL : tree->decls[i]->body, call_conversion,
                       tree);
    }
    size_t count = tree->decl_count;
    const ferry_cxx_type *byte = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 1, false);
    search self = {tree, ferry_alloc(count + 1, sizeof(variable)),
                   .bytes = ferry_cxx_type_pointer(tree, byte)};
    for (self.stage = FINDING; self.stage <= REWRITING; self.stage++) {
        visit_all(&self, count);
    }
    for (size_t i = 0; i < count; i++) {
        const ferry_cxx_type *type = pointer_of(&self, tree->decls[i]);
        tree->decls[i]->type = type ? type : tree->decls[i]->type;
    }
    free(self.variables);
}
