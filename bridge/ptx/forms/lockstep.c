/* Runs several independent threads of the program, its elements, in one thread. Each instruction is
 * repeated for each element, so all their loads are under way before any of them stores. What is
 * the same for all is done once.
 *
 *     ld %x, [%p];                ld %x0, [%p0]; ld %x1, [%p1];
 *     mul %y, %x, %scale;   =>    mul %y0, %x0, %scale; mul %y1, %x1, %scale;
 *     st [%q], %y;                st [%q0], %y0; st [%q1], %y1;
 *
 * They follow a branch together if they agree. If not, and nothing has been stored, they start
 * again one by one. After a store, each goes on through a copy of the rest of the kernel: its tail.
 */
#include "ptx/forms/draft.h"

#include <string.h>

enum {
    MOST_INSTRUCTIONS = 20000
};

typedef struct {
    ferry_ptx_draft *draft;
    const ferry_ptx_instruction *code;
    uint32_t count;
    unsigned elements;
    ferry_ptx_draft_uses *uses; /* of each instruction, as are the next three */
    bool *is_target;
    bool *stored;  /* it can come after a store */
    bool **tails;  /* of a branch that needs one: the instructions that can follow it */
    bool *varying; /* of each register: it may differ between elements */
    const char **names[FERRY_PTX_FORM_ELEMENTS];
    const char **panics[FERRY_PTX_FORM_ELEMENTS]; /* labels, in each element's copy of the panics */
    ferry_text *out;
} jam;

static bool can_repeat(const jam *self, uint32_t i)
{
    const ferry_ptx_instruction *at = &self->code[i];
    if (!self->draft->normal[i]) {
        return !FERRY_PTX_IS(at->opcode, "call");
    }
    /* The carry flag is not a register, so it cannot have a copy for each element. */
    return !FERRY_PTX_IS(at->opcode, "call", "brx") && !FERRY_PTX_HAS(at->opcode, ".cc") &&
           !(at->opcode->ends && at->guard);
}

static bool is_varying(const jam *self, uint32_t i)
{
    bool found = false;
    for (size_t k = 0; k < self->uses[i].count; k++) {
        found |= self->varying[self->uses[i].items[k]];
    }
    return found;
}

/* Returns whether any was not yet. */
static bool make_results_vary(jam *self, uint32_t i)
{
    bool grown = false;
    for (size_t k = 0; k < self->uses[i].written; k++) {
        grown |= !self->varying[self->uses[i].items[k]];
        self->varying[self->uses[i].items[k]] = true;
    }
    return grown;
}

static bool is_check(const jam *self, uint32_t branch)
{
    return self->draft->flow.nodes[branch].successor_count < 2 &&
           self->code[branch].operands->index != branch + 1;
}

/* Tails run one after another, so each needs its own copy of all that they write. Gives the size.
 */
static size_t add_tail(jam *self, uint32_t branch)
{
    bool *tail = self->tails[branch] = FERRY_PTX_DRAFT_ARRAY(self->draft, self->count, bool);
    ferry_ptx_flow_reach(&self->draft->flow, branch, FERRY_PTX_NO_NODE, tail);
    size_t size = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        if (tail[i]) {
            make_results_vary(self, i);
            size++;
        }
    }
    return size;
}

/* False if the code would be too long. */
static bool find_varying(jam *self)
{
    size_t size = self->count;
    for (bool grown = true; grown && size * self->elements <= MOST_INSTRUCTIONS;) {
        grown = false;
        for (uint32_t i = 0; i < self->count && size * self->elements <= MOST_INSTRUCTIONS; i++) {
            if (!is_varying(self, i)) {
                continue;
            }
            grown |= make_results_vary(self, i);
            if (self->draft->normal[i] && self->code[i].opcode->jumps && self->stored[i] &&
                !is_check(self, i) && !self->tails[i]) {
                size += add_tail(self, i);
                grown = true;
            }
        }
    }
    return size * self->elements <= MOST_INSTRUCTIONS;
}

/* `others` are the labels of instructions outside the region. */
static const char **label_region(jam *self, const char *prefix, const bool *region, bool inside,
                                 const char *const *others)
{
    const char **labels = FERRY_PTX_DRAFT_ARRAY(self->draft, self->count, const char *);
    for (uint32_t i = 0; i < self->count; i++) {
        if (self->is_target[i] && region[i] == inside) {
            labels[i] = ferry_ptx_draft_format(self->draft, "%s_%u", prefix, i);
        } else if (others) {
            labels[i] = others[i];
        }
    }
    return labels;
}

/* One element's copy of the instructions for which `region` is `inside`. With `next`, the end of
 * the kernel leads there. */
static void add_region(jam *self, unsigned element, const bool *region, bool inside,
                       const char *const *labels, const char *next)
{
    ferry_ptx_draft_names names = {self->names[element], self->names[element], labels};
    for (uint32_t i = 0; i < self->count; i++) {
        const ferry_ptx_instruction *at = &self->code[i];
        if (region[i] != inside) {
            continue;
        }
        if (labels[i]) {
            ferry_text_printf(self->out, "%s:\n", labels[i]);
        }
        if (next && at->opcode->ends) {
            ferry_text_printf(self->out, "\tbra %s;\n", next);
            continue;
        }
        ferry_ptx_draft_copy(self->draft, at, names, self->out);
        if (at->guard && at->opcode->jumps && region[i + 1] != inside) {
            ferry_text_printf(self->out, "\tbra %s;\n", labels[i + 1] ? labels[i + 1] : "$next");
        }
    }
}

static const char *guard_of(const jam *self, uint32_t branch, unsigned element)
{
    return self->names[element][self->code[branch].guard->index];
}

/* A predicate: whether the guard of any element is `value`. */
static const char *add_any(jam *self, uint32_t branch, bool value)
{
    const char *any = ferry_ptx_draft_temporary(self->draft, 1);
    ferry_text_printf(self->out, "\tmov.pred %s, %s;\n", any, guard_of(self, branch, 0));
    for (unsigned k = 1; k < self->elements && is_varying(self, branch); k++) {
        ferry_text_printf(self->out, "\t%s.pred %s, %s, %s;\n", value ? "or" : "and", any, any,
                          guard_of(self, branch, k));
    }
    if (!value) {
        ferry_text_printf(self->out, "\tnot.pred %s, %s;\n", any, any);
    }
    return any;
}

/* The value of a check's guard that leads to its panic. */
static bool failing_value(const jam *self, uint32_t check)
{
    return self->draft->normal[check + 1] != self->code[check].guard->negated;
}

static const char *split_label(jam *self, uint32_t branch)
{
    return ferry_ptx_draft_format(self->draft, FERRY_PTX_DRAFT_COLD "_split%u", branch);
}

static void add_branch(jam *self, uint32_t i, const char *const *labels, const char *apart)
{
    const ferry_ptx_instruction *at = &self->code[i];
    const char *split = self->stored[i] ? split_label(self, i) : apart;
    if (is_check(self, i)) {
        ferry_text_printf(self->out, "\t@%s bra %s;\n", add_any(self, i, failing_value(self, i)),
                          split);
        if (!self->draft->normal[i + 1]) {
            ferry_text_printf(self->out, "\tbra %s;\n", labels[at->operands->index]);
        }
        return;
    }
    if (is_varying(self, i)) {
        const char *set = add_any(self, i, true);
        const char *clear = add_any(self, i, false);
        ferry_text_printf(self->out, "\tand.pred %s, %s, %s;\n\t@%s bra %s;\n", set, set, clear,
                          set, split);
    }
    ferry_ptx_draft_copy(self->draft, at, (ferry_ptx_draft_names){self->names[0], NULL, labels},
                         self->out);
}

static void add_together(jam *self, const char *apart)
{
    const bool *normal = self->draft->normal;
    const char **labels = label_region(self, "$all", normal, true, NULL);
    for (uint32_t i = 0; i < self->count; i++) {
        const ferry_ptx_instruction *at = &self->code[i];
        if (!normal[i]) {
            continue;
        }
        if (labels[i]) {
            ferry_text_printf(self->out, "%s:\n", labels[i]);
        }
        if (at->opcode->jumps && at->guard) {
            add_branch(self, i, labels, apart);
            continue;
        }
        for (unsigned k = 0; k < (is_varying(self, i) ? self->elements : 1); k++) {
            ferry_ptx_draft_copy(self->draft, at,
                                 (ferry_ptx_draft_names){self->names[k], self->names[k], labels},
                                 self->out);
        }
    }
}

/* The first element that fails the check panics. */
static void add_failure(jam *self, uint32_t check)
{
    uint32_t panic = self->draft->normal[check + 1] ? self->code[check].operands->index : check + 1;
    ferry_text_printf(self->out, "%s:\n", split_label(self, check));
    for (unsigned k = 0; k + 1 < self->elements; k++) {
        ferry_text_printf(self->out, "\t@%s%s bra %s;\n", failing_value(self, check) ? "" : "!",
                          guard_of(self, check, k), self->panics[k][panic]);
    }
    ferry_text_printf(self->out, "\tbra %s;\n", self->panics[self->elements - 1][panic]);
}

static void add_tails(jam *self, uint32_t branch)
{
    const char *split = split_label(self, branch);
    ferry_text_printf(self->out, "%s:\n", split);
    for (unsigned k = 0; k < self->elements; k++) {
        const char *prefix = ferry_ptx_draft_format(self->draft, "%s_%u", split, k);
        const char **labels =
            label_region(self, prefix, self->tails[branch], true, self->panics[k]);
        ferry_ptx_draft_copy(self->draft, &self->code[branch],
                             (ferry_ptx_draft_names){self->names[k], NULL, labels}, self->out);
        ferry_text_printf(self->out, "\tbra %s;\n", labels[branch + 1]);
        add_region(self, k, self->tails[branch], true, labels, prefix);
        ferry_text_printf(self->out, "%s:\n", prefix);
    }
    ferry_text_add(self->out, "\tret;\n");
}

static void add_splits(jam *self)
{
    const bool *normal = self->draft->normal;
    for (unsigned k = 0; k < self->elements; k++) {
        const char *prefix =
            ferry_ptx_draft_format(self->draft, FERRY_PTX_DRAFT_COLD "_panic%u", k);
        self->panics[k] = label_region(self, prefix, normal, false, NULL);
    }
    bool split = false;
    for (uint32_t i = 0; i < self->count; i++) {
        const ferry_ptx_instruction *at = &self->code[i];
        if (self->tails[i]) {
            add_tails(self, i);
            split = true;
        } else if (normal[i] && at->opcode->jumps && at->guard && self->stored[i] &&
                   is_check(self, i)) {
            add_failure(self, i);
            split = true;
        }
    }
    for (unsigned k = 0; k < self->elements && split; k++) {
        add_region(self, k, normal, false, self->panics[k], NULL);
    }
}

static void name_registers(jam *self)
{
    ferry_ptx_draft *draft = self->draft;
    for (unsigned k = 0; k < self->elements; k++) {
        self->names[k] = FERRY_PTX_DRAFT_ARRAY(draft, draft->kernel->register_count, const char *);
        for (uint32_t i = 0; i < draft->kernel->register_count; i++) {
            self->names[k][i] = self->varying[i]
                                    ? ferry_ptx_draft_temporary(draft, draft->registers[i].bits)
                                    : draft->registers[i].name;
        }
    }
}

static bool survey(jam *self)
{
    for (uint32_t i = 0; i < self->count; i++) {
        const ferry_ptx_instruction *at = &self->code[i];
        if (!can_repeat(self, i)) {
            return false;
        }
        self->uses[i] = ferry_ptx_draft_uses_of(self->draft, at);
        self->is_target[i + 1] |= at->opcode->jumps && at->guard;
        for (uint32_t k = 0; k < at->operand_count; k++) {
            if (at->operands[k].kind == FERRY_PTX_LABEL) {
                self->is_target[at->operands[k].index] = true;
            }
        }
        if (self->draft->normal[i] && at->opcode->stores && !self->stored[i]) {
            ferry_ptx_flow_reach(&self->draft->flow, i, FERRY_PTX_NO_NODE, self->stored);
        }
    }
    return true;
}

bool ferry_ptx_draft_lockstep(ferry_ptx_draft *draft, const char *place, unsigned step,
                              const char *apart, ferry_text *out)
{
    const ferry_ptx_function *kernel = draft->kernel;
    uint32_t count = (uint32_t)kernel->instruction_count;
    jam self = {draft,
                kernel->instructions,
                count,
                draft->form->elements,
                FERRY_PTX_DRAFT_ARRAY(draft, count, ferry_ptx_draft_uses),
                FERRY_PTX_DRAFT_ARRAY(draft, count, bool),
                FERRY_PTX_DRAFT_ARRAY(draft, count, bool),
                FERRY_PTX_DRAFT_ARRAY(draft, count, bool *),
                FERRY_PTX_DRAFT_ARRAY(draft, kernel->register_count, bool),
                .out = out};
    uint32_t first = 0;
    while (first < kernel->register_count &&
           !ferry_same_text(draft->registers[first].name, place)) {
        first++;
    }
    self.varying[first] = true;
    /* Elements would share local memory. */
    if (first == kernel->register_count || kernel->frame_bytes || !survey(&self) ||
        !find_varying(&self)) {
        return false;
    }
    name_registers(&self);
    for (unsigned k = 0; k < self.elements; k++) {
        ferry_text_printf(out, "\tadd.u32 %s, %s, %u;\n", self.names[k][first], place, k * step);
    }
    add_together(&self, apart);
    add_splits(&self);
    return true;
}
