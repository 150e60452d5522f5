/* Reads inline PTX that is nothing but asynchronous copies, commits and waits.
 *
 *   asm("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.cg.shared.global [%1], [%2], 16; }"
 * ...);
 *
 * becomes `if (wanted) ferry::copy(to, from, 16, 16);`. Hints for the caches are dropped. */
#include "port/analysis/effects.h"
#include "port/lower/lower.h"
#include "port/rewrite/nodes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const ferry_port_copier *copier;
    ferry_cxx_tree *tree;
    ferry_cxx_node *assembly;
    const char *at;            /* in its text, which has no white space */
    const char *predicate;     /* the name of the one that has been set */
    ferry_cxx_node *condition; /* and its value */
} reader;

static bool take(reader *self, const char *text)
{
    bool found = ferry_starts_with(self->at, text);
    self->at += found ? strlen(text) : 0;
    return found;
}

static const char *take_name(reader *self)
{
    const char *start = self->at;
    self->at += strcspn(start, ",;");
    return ferry_rs_text("%.*s", (int)(self->at - start), start);
}

/* A number, or a copy of the operand that %N names; or NULL. */
static ferry_cxx_node *take_value(reader *self)
{
    bool is_operand = take(self, "%");
    if (!isdigit((unsigned char)*self->at)) {
        return NULL;
    }
    char *end;
    unsigned long number = strtoul(self->at, &end, 0);
    self->at = end;
    if (!is_operand) {
        return literal(self->tree, int_type(self->tree), (int32_t)number);
    }
    return number < self->assembly->count
               ? ferry_cxx_node_copy(self->tree, self->assembly->children[number])
               : NULL;
}

/* An operand "r" is a pointer where it stands for its address in shared memory. */
static ferry_cxx_node *pointer_in(ferry_cxx_node *node)
{
    while (node->type->size == sizeof(uint64_t) && node->type->kind != FERRY_CXX_TYPE_POINTER) {
        bool converts = node->kind == FERRY_CXX_CALL && node->decl && node->decl->is_system &&
                        ferry_same_text(node->decl->name, "__cvta_generic_to_global");
        if (!converts && (node->kind != FERRY_CXX_CAST || node->cast == FERRY_CXX_CAST_LOAD)) {
            return NULL;
        }
        node = node->children[0];
    }
    return node->type->kind == FERRY_CXX_TYPE_POINTER ? node : NULL;
}

static ferry_cxx_node *advance(ferry_cxx_tree *tree, ferry_cxx_node *pointer, ferry_cxx_node *bytes)
{
    size_t unit = pointer->type->target->size;
    if (pointer->type->target->kind == FERRY_CXX_TYPE_VOID || !unit ||
        ferry_port_divisor(NULL, bytes) % unit) {
        unit = 1;
        const ferry_cxx_type *byte = ferry_cxx_type_scalar(tree, FERRY_CXX_TYPE_INTEGER, 1, false);
        pointer = cast(tree, FERRY_CXX_CAST_POINTER, ferry_cxx_type_pointer(tree, byte), pointer);
    }
    return operation(tree, pointer->type, pointer, FERRY_CXX_OP_ADD,
                     ferry_port_divide(tree, bytes, unit));
}

static ferry_cxx_node *take_address(reader *self)
{
    ferry_cxx_node *operand = take(self, "[") ? take_value(self) : NULL;
    ferry_cxx_node *pointer = operand ? pointer_in(operand) : NULL;
    if (pointer && take(self, "+")) {
        ferry_cxx_node *bytes = take_value(self);
        pointer = bytes ? advance(self->tree, pointer, bytes) : NULL;
    }
    return take(self, "],") ? pointer : NULL;
}

/* `p` or `!p`, for the predicate that has been set; or NULL. */
static ferry_cxx_node *take_condition(reader *self)
{
    const char *start = self->at;
    bool negated = take(self, "!");
    if (!self->predicate || !take(self, self->predicate)) {
        self->at = start;
        return NULL;
    }
    ferry_cxx_node *condition = ferry_cxx_node_copy(self->tree, self->condition);
    return negated ? operation(self->tree, condition->type, condition, FERRY_CXX_OP_NOT, NULL)
                   : condition;
}

static bool take_setp(reader *self)
{
    bool differs = take(self, "ne.");
    if (!(differs || take(self, "eq.")) ||
        !(take(self, "b32") || take(self, "u32") || take(self, "s32"))) {
        return false;
    }
    self->predicate = take_name(self);
    ferry_cxx_node *value = take(self, ",") ? take_value(self) : NULL;
    if (!value || !ferry_port_is_arithmetic(value->type) ||
        value->type->kind == FERRY_CXX_TYPE_FLOAT || !take(self, ",0")) {
        return false;
    }
    const ferry_cxx_type *truth = ferry_cxx_type_scalar(self->tree, FERRY_CXX_TYPE_BOOL, 1, false);
    while (value->kind == FERRY_CXX_CAST && value->cast != FERRY_CXX_CAST_LOAD &&
           value->children[0]->type->size <= value->type->size &&
           (value->cast == FERRY_CXX_CAST_INTEGER || value->cast == FERRY_CXX_CAST_NO_OP)) {
        value = value->children[0];
    }
    value = value->type->plain == truth ? value
                                        : cast(self->tree, FERRY_CXX_CAST_TO_BOOL, truth, value);
    self->condition = differs ? value : operation(self->tree, truth, value, FERRY_CXX_OP_NOT, NULL);
    return true;
}

static ferry_cxx_node *take_copy(reader *self)
{
    ferry_cxx_tree *tree = self->tree;
    if (!(take(self, "ca") || take(self, "cg")) ||
        !(take(self, ".shared.global") || take(self, ".shared::cta.global"))) {
        return NULL;
    }
    (void)(take(self, ".L2::64B") || take(self, ".L2::128B") || take(self, ".L2::256B"));
    ferry_cxx_node *to = take_address(self);
    ferry_cxx_node *from = to ? take_address(self) : NULL;
    ferry_cxx_node *bytes = from ? take_value(self) : NULL, *read = NULL;
    int64_t piece = bytes && bytes->value.kind ? bytes->value.integer : 0;
    if (piece != 4 && piece != 8 && piece != 16) {
        return NULL;
    }
    if (take(self, ",")) {
        ferry_cxx_node *ignores = take_condition(self);
        if (ignores) {
            read = make(tree, (ferry_cxx_node){FERRY_CXX_CONDITIONAL, .type = int_type(tree)},
                        ignores, literal(tree, int_type(tree), 0));
            ferry_cxx_node_insert(tree, read, 2, literal(tree, int_type(tree), piece));
        } else if (!(read = take_value(self))) {
            return NULL;
        }
    }
    return CALL_OF(tree, self->copier->copy, to, from, size(tree, piece), size(tree, piece), read);
}

/* Adds one instruction's statements to `block`. */
static bool take_instruction(reader *self, ferry_cxx_node *block)
{
    ferry_cxx_tree *tree = self->tree;
    if (take(self, ".reg.pred")) {
        return take_name(self);
    }
    if (take(self, "setp.")) {
        return take_setp(self);
    }
    if (take(self, "@")) {
        ferry_cxx_node *condition = take_condition(self);
        if (!condition) {
            return false;
        }
        ferry_cxx_node *inner = ferry_cxx_node_new(tree, FERRY_CXX_BLOCK, NULL, 0);
        ferry_cxx_node *test = make(tree, (ferry_cxx_node){.kind = FERRY_CXX_IF}, condition, inner);
        ferry_cxx_node_insert(tree, test, 2, NULL);
        ferry_cxx_node_insert(tree, block, block->count, test);
        block = inner;
    }
    if (!take(self, "cp.async.")) {
        return false;
    }
    bool waits_for_all = take(self, "wait_all");
    if (waits_for_all || take(self, "commit_group")) {
        ferry_cxx_node_insert(tree, block, block->count, CALL_OF(tree, self->copier->commit, NULL));
        if (!waits_for_all) {
            return true;
        }
    }
    ferry_cxx_node *call = NULL;
    if (waits_for_all || take(self, "wait_group")) {
        ferry_cxx_node *pending = waits_for_all ? size(tree, 0) : take_value(self);
        call = pending ? CALL_OF(tree, self->copier->wait, pending) : NULL;
    } else {
        call = take_copy(self);
    }
    if (call) {
        call->place = self->assembly->place;
        ferry_cxx_node_insert(tree, block, block->count, call);
    }
    return call;
}

ferry_cxx_node *ferry_port_read_copy_ptx(const ferry_port_copier *copier, ferry_cxx_node *assembly)
{
    bool fits = strstr(assembly->text, "cp.async") && !assembly->assembly->output_count;
    for (size_t i = 0; fits && i < assembly->count; i++) {
        /* An operand is evaluated once for each use. */
        ferry_cxx_node *operand = assembly->children[i];
        fits = !ferry_port_has_effects(pointer_in(operand) ?: operand);
    }
    if (!fits) {
        return NULL;
    }
    ferry_text text = {0};
    for (const char *at = assembly->text; *at; at++) {
        ferry_text_append(&text, at, !isspace((unsigned char)*at) && !strchr("{}", *at));
    }
    reader self = {copier, copier->tree, assembly, .at = ferry_rs_keep(&text)};
    ferry_cxx_node *block = ferry_cxx_node_new(copier->tree, FERRY_CXX_BLOCK, NULL, 0);
    while (*self.at) {
        if (!take_instruction(&self, block) || !take(&self, ";")) {
            return NULL;
        }
    }
    return block;
}
