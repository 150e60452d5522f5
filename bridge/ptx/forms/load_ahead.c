/* Starts loads early. The usual way through the start of a kernel, and through several rounds of
 * each simple loop, gets a copy (path.h) that first tests all its branches and checks, and then
 * loads all that it can. If a test fails, the kernel's own code runs instead.
 *
 *     loop:                        loop: if any of 4 rounds would leave or panic, goto rest
 *         check i; load a[i];          load a[i], a[i + 1], a[i + 2], a[i + 3]
 *         sum += ...;        =>        sum += ... (4 times); goto loop
 *         goto loop                rest: the loop as it was
 *
 * Which way is the usual one is a guess, on which only speed depends. */
#include "ptx/forms/path.h"
#include "ptx/lexer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PATH = 3000, /* instructions */
    MOST_INSTRUCTIONS = 12000,
    SHORTER_BY = 4 /* a loop's second copy, for the rounds that the first leaves */
};

typedef struct {
    ferry_ptx_draft *draft;
    const ferry_ptx_instruction *code;
    uint32_t count;
    uint32_t *last_jump; /* for each instruction, the last that jumps back to it; or 0 */
    bool *labelled;
    const uint32_t *buffers;
    size_t added;
} planner;

typedef struct {
    uint32_t at;
    bool taken;
} move;

static bool jumps_to_cold(const planner *self, uint32_t branch)
{
    return ferry_starts_with(self->draft->text.data + self->code[branch].operands->span.start,
                             FERRY_PTX_DRAFT_COLD);
}

/* `loop` is the first instruction of the loop that the way should stay in; or the count. */
static bool is_usual(const planner *self, uint32_t branch, bool taken, uint32_t loop)
{
    uint32_t next = taken ? self->code[branch].operands->index : branch + 1;
    if (next >= self->count || !self->draft->normal[next] ||
        (taken && jumps_to_cold(self, branch))) {
        return false;
    }
    return loop < self->count ? next >= loop && next <= self->last_jump[loop]
                              : !self->code[next].opcode->ends;
}

/* Follows the usual way to a fork, an end or a loop. Gives where it stops. */
static uint32_t follow(const planner *self, uint32_t loop, move **moves, size_t *count)
{
    uint32_t at = loop < self->count ? loop : 0;
    for (size_t steps = 0; steps < LONGEST_PATH && at < self->count; steps++) {
        const ferry_ptx_instruction *instruction = &self->code[at];
        bool branches = FERRY_PTX_IS(instruction->opcode, "bra");
        bool taken = branches && (!instruction->guard || is_usual(self, at, true, loop));
        if ((self->last_jump[at] && (steps || at != loop)) ||
            (branches && instruction->guard && taken == is_usual(self, at, false, loop))) {
            break;
        }
        if (!branches || instruction->guard) {
            *FERRY_APPEND(*moves, *count) = (move){at, taken};
        }
        if (instruction->opcode->ends) {
            break;
        }
        at = taken ? instruction->operands->index : at + 1;
    }
    return at;
}

/* A label is seen only inside its braces, so this one goes outside all that it can. */
static void add_label(planner *self, uint32_t at)
{
    if (self->labelled[at]) {
        return;
    }
    self->labelled[at] = true;
    const char *text = self->draft->text.data;
    uint32_t place = at ? self->code[at - 1].span.end : self->code[at].span.start;
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(text + place, self->code[at].span.start - place);
    int depth = 0;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        depth += ferry_ptx_token_is(token, "{") - ferry_ptx_token_is(token, "}");
        if (depth < 0) {
            place = (uint32_t)(token.text + 1 - text);
            depth = 0;
        }
    }
    ferry_text_printf(ferry_ptx_draft_insert(self->draft, place), "\n$resume%u:\n", at);
}

/* Widens the path. Gives whether it differs from the kernel's own code in a way that may pay. */
static bool improve(ferry_ptx_path *path)
{
    bool held_up = false;
    bool gains = false;
    for (size_t i = 0; i < path->count; i++) {
        ferry_ptx_role role = path->items[i]->role;
        gains |= role == FERRY_PTX_ROLE_NONE || (role == FERRY_PTX_ROLE_AHEAD && held_up);
        held_up |=
            role == FERRY_PTX_ROLE_ORDERED ||
            (role == FERRY_PTX_ROLE_AHEAD && path->items[i]->opcode->space == FERRY_PTX_GLOBAL);
    }
    return (path->draft->form->wide && ferry_ptx_path_widen(path)) || gains;
}

static void copy_start(planner *self)
{
    move *moves = NULL;
    size_t count = 0;
    uint32_t end = follow(self, self->count, &moves, &count);
    ferry_ptx_path path = ferry_ptx_path_open(self->draft, self->buffers);
    for (const move *next = moves; next < moves + count; next++) {
        if (!ferry_ptx_path_add(&path, &self->code[next->at], next->taken)) {
            end = next->at;
            break;
        }
    }
    free(moves);
    if (end == self->count || !improve(&path)) {
        ferry_ptx_path_free(&path);
        return;
    }
    ferry_text *out = ferry_ptx_draft_insert(self->draft, self->code[0].span.start);
    ferry_ptx_path_write(&path, "$start", out);
    ferry_text_printf(out, "\tbra $resume%u;\n$start:\n", end);
    add_label(self, end);
}

/* If the loop ends in a branch, that of the last round stays one. Otherwise the kernel's own loop
 * would always have rounds left to do. */
static bool copy_rounds(planner *self, uint32_t loop, const move *moves, size_t count,
                        unsigned rounds, ferry_text *out)
{
    const move *last = &moves[count - 1];
    const ferry_ptx_instruction *latch = &self->code[last->at];
    bool branches = FERRY_PTX_IS(latch->opcode, "bra");
    ferry_ptx_path path = ferry_ptx_path_open(self->draft, self->buffers);
    bool whole = true;
    for (size_t i = 0; i < rounds * count - branches && whole; i++) {
        whole = ferry_ptx_path_add(&path, &self->code[moves[i % count].at], moves[i % count].taken);
    }
    if (!whole || !improve(&path)) {
        ferry_ptx_path_free(&path);
        return false;
    }
    self->added += path.count;
    const char *label = ferry_ptx_draft_format(self->draft, "$loop%u_%u", loop, rounds);
    const char *rest = ferry_ptx_draft_format(self->draft, "%s_rest", label);
    ferry_text_printf(out, "%s:\n\t.pragma \"nounroll\";\n", label);
    ferry_ptx_path_write(&path, rest, out);
    if (branches) {
        uint32_t exit = last->taken ? last->at + 1 : latch->operands->index;
        ferry_text_printf(out, "\t@%s%s bra $resume%u;\n",
                          last->taken == latch->guard->negated ? "" : "!",
                          self->draft->registers[latch->guard->index].name, exit);
        add_label(self, exit);
    }
    ferry_text_printf(out, "\tbra %s;\n%s:\n", label, rest);
    return true;
}

static void copy_loop(planner *self, uint32_t loop)
{
    move *moves = NULL;
    size_t count = 0;
    bool closes = follow(self, loop, &moves, &count) == loop && count;
    unsigned rounds = self->draft->form->unroll;
    while (rounds * count > LONGEST_PATH) {
        rounds /= 2;
    }
    ferry_text code = {0};
    if (closes && copy_rounds(self, loop, moves, count, rounds, &code)) {
        if (rounds >= 2 * SHORTER_BY) {
            copy_rounds(self, loop, moves, count, rounds / SHORTER_BY, &code);
        }
        ferry_text_printf(ferry_ptx_draft_insert(self->draft, self->code[loop].span.start),
                          "%s$round%u:\n", code.data, loop);
        for (uint32_t i = loop; i <= self->last_jump[loop]; i++) {
            const ferry_ptx_instruction *at = &self->code[i];
            if (FERRY_PTX_IS(at->opcode, "bra") && at->operands->index == loop) {
                ferry_text_printf(ferry_ptx_replace(&self->draft->edits, at->operands->span),
                                  "$round%u", loop);
            }
        }
    }
    free(code.data);
    free(moves);
}

/* The instructions that a thread can reach without a jump to cold code. */
static const bool *find_hot(const planner *self)
{
    bool *hot = FERRY_PTX_DRAFT_ARRAY(self->draft, self->count, bool);
    uint32_t *pending = FERRY_PTX_DRAFT_ARRAY(self->draft, self->count, uint32_t);
    hot[0] = true;
    for (size_t count = 1; count;) {
        uint32_t at = pending[--count];
        const ferry_ptx_node *node = &self->draft->flow.nodes[at];
        for (size_t i = 0; i < node->successor_count; i++) {
            uint32_t next = node->successors[i];
            bool cold = FERRY_PTX_IS(self->code[at].opcode, "bra") && jumps_to_cold(self, at) &&
                        next == self->code[at].operands->index;
            if (!cold && !hot[next]) {
                hot[next] = true;
                pending[count++] = next;
            }
        }
    }
    return hot;
}

void ferry_ptx_draft_load_ahead(ferry_ptx_draft *draft)
{
    uint32_t count = (uint32_t)draft->kernel->instruction_count;
    planner self = {draft,
                    draft->kernel->instructions,
                    count,
                    FERRY_PTX_DRAFT_ARRAY(draft, count, uint32_t),
                    .labelled = FERRY_PTX_DRAFT_ARRAY(draft, count, bool),
                    .buffers = ferry_ptx_draft_buffers(draft)};
    const bool *hot = find_hot(&self);
    for (uint32_t i = 0; i < count; i++) {
        const ferry_ptx_instruction *at = &self.code[i];
        /* A failed test would part the threads of a warp, which this instruction shows. */
        if (FERRY_PTX_IS(at->opcode, "activemask")) {
            return;
        }
        if (hot[i] && FERRY_PTX_IS(at->opcode, "bra") && at->operands->index <= i &&
            hot[at->operands->index] && !self.code[at->operands->index].opcode->ends) {
            self.last_jump[at->operands->index] = i;
        }
    }
    copy_start(&self);
    for (uint32_t i = 0; i < count && self.added < MOST_INSTRUCTIONS; i++) {
        if (self.last_jump[i]) {
            copy_loop(&self, i);
        }
    }
}
