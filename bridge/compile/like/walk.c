#include "compile/like/walk.h"

#include "ptx/instruction.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CALL_DEPTH = 8,
    MOST_DETOUR_DEPTH = 200,
    MOST_DETOURS = 8,  /* to one instruction */
    MOST_EVENTS = 200, /* of one instruction */
    /* A stretch may take this many steps for each instruction of the kernel, and then some. */
    STEPS_EACH = 16,
    SPARE_STEPS = 20000,
    SPARE_DETOUR_STEPS = 2000,
    LONG_RUN_STEPS = 500000 /* the first run, in case a loop has a long fixed count */
};

typedef struct {
    bool reached; /* other than on a detour */
    uint8_t detours;
    uint8_t events;
} visit;

typedef struct {
    ferry_like_code *code;
    ferry_like_thread thread;
    ferry_like_observer *observe;
    void *context;
    visit **visits; /* for each function */
    unsigned calls;
    unsigned detours;
    int64_t allowance; /* of steps, for the size of this kernel */
    int64_t steps;     /* left for the thread's own way, or for the outermost detour */
    int64_t detour_steps;
} walker;

static void follow(walker *self, const ferry_like_frame *frame, uint32_t at, uint32_t stop);

static visit *visits_of(walker *self, const ferry_ptx_function *function)
{
    visit **known = &self->visits[function - self->code->module->functions];
    if (!*known) {
        *known = ferry_alloc(function->instruction_count + 1, sizeof **known);
    }
    return *known;
}

static void show(walker *self, const ferry_like_frame *frame, uint32_t at)
{
    const ferry_ptx_instruction *instruction = &frame->function->ptx->instructions[at];
    const ferry_like_step *step = &frame->function->steps[at];
    unsigned width = ferry_like_format_of(instruction->opcode)->width;
    ferry_like_event event = {frame->function, at, step->role, width, .on_detour = self->detours};
    ferry_like_term terms[3] = {0};
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        ferry_like_value value = ferry_like_read(&self->thread, frame, &instruction->operands[i],
                                                 instruction->opcode->type);
        terms[i - 1] = (ferry_like_term){ferry_like_real(value.bits, width), value.product,
                                         value.factor, value.inexact};
        event.varies |= value.varies;
    }
    double a = terms[0].value, b = terms[1].value;
    if (step->role == FERRY_LIKE_FMA) {
        double product = ferry_like_real(ferry_like_bits(a * b, width), width);
        terms[0] = (ferry_like_term){product, at + 1, (float)fmax(fabs(a), fabs(b)),
                                     fma(a, b, -product) != 0};
        terms[1] = terms[2];
    } else if (step->role == FERRY_LIKE_QUOTIENT && instruction->operand_count == 2) {
        terms[0].value = 1;
        terms[1].value = FERRY_PTX_IS(instruction->opcode, "rsqrt") ? (float)sqrt(fabs(a)) : a;
    } else if (step->subtracts) {
        terms[1].value = -b;
    }
    event.terms[0] = terms[0];
    event.terms[1] = terms[1];
    self->observe(self->context, &event);
}

static void copy_slots(walker *self, const ferry_like_frame *caller, const ferry_ptx_operand *list,
                       const ferry_like_frame *callee, bool results)
{
    const ferry_ptx_function *function = callee->function->ptx;
    size_t slot = results ? 0 : function->result_count;
    for (uint32_t i = 0; i < list->index && slot < function->slot_count; i++, slot++) {
        if (list->items[i].kind == FERRY_PTX_FRAME) {
            uint64_t outer = caller->base + list->items[i].value;
            uint64_t inner = callee->base + function->slots[slot].offset;
            ferry_like_copy(&self->thread, results ? outer : inner, results ? inner : outer,
                            function->slots[slot].size);
        }
    }
}

static ferry_like_frame open_frame(walker *self, const ferry_ptx_function *function)
{
    return (ferry_like_frame){ferry_like_function_of(self->code, function),
                              ferry_arena_alloc(&self->thread.registers,
                                                function->register_count + 1,
                                                sizeof(ferry_like_value)),
                              (uint64_t)self->calls << FERRY_LIKE_SHARED_BITS};
}

static void call(walker *self, const ferry_like_frame *frame,
                 const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *name = ferry_ptx_callee(instruction);
    const ferry_ptx_function *function = name && name->kind == FERRY_PTX_FUNCTION
                                             ? &self->code->module->functions[name->index]
                                             : NULL;
    if (!function || !function->defined || self->calls == MOST_CALL_DEPTH) {
        return;
    }
    self->calls++;
    self->steps -= function->register_count / 16;
    ferry_like_frame callee = open_frame(self, function);
    if (name + 1 < instruction->operands + instruction->operand_count &&
        name[1].kind == FERRY_PTX_LIST) {
        copy_slots(self, frame, name + 1, &callee, false);
    }
    follow(self, &callee, 0, FERRY_PTX_NO_NODE);
    if (name > instruction->operands) {
        copy_slots(self, frame, instruction->operands, &callee, true);
    }
    self->calls--;
}

/* Goes from `to` up to where the ways of `branch` meet again, and takes it all back. */
static void make_detour(walker *self, const ferry_like_frame *frame, uint32_t branch, uint32_t to)
{
    uint32_t stop = frame->function->flow.nodes[branch].postdominator;
    visit *target = &visits_of(self, frame->function->ptx)[to];
    if (to == stop || target->reached || self->detours == MOST_DETOUR_DEPTH ||
        target->detours >= (self->detour_steps > 0 ? MOST_DETOURS : 1)) {
        return;
    }
    target->detours++;
    size_t kept = self->thread.journal_count;
    int64_t steps = self->steps;
    if (self->detours++ == 0) {
        self->steps = self->allowance + SPARE_DETOUR_STEPS;
    } else {
        self->steps /= 2;
    }
    self->thread.journals = true;
    follow(self, frame, to, stop);
    ferry_like_undo(&self->thread, kept);
    self->thread.journals = --self->detours > 0;
    self->steps = steps;
}

/* Where a jump or a return leads. With no steps left, that is the shortest way out. */
static uint32_t jump(walker *self, const ferry_like_frame *frame, uint32_t at, bool taken)
{
    const ferry_ptx_instruction *instruction = &frame->function->ptx->instructions[at];
    const ferry_ptx_node *nodes = frame->function->flow.nodes;
    const ferry_ptx_node *node = &nodes[at];
    if (node->successor_count < 2) {
        return node->successor_count ? node->successors[0] : frame->function->flow.end;
    }
    size_t way = taken ? 0 : node->successor_count - 1;
    if (taken && instruction->operand_count == 2) {
        way =
            ferry_like_read(&self->thread, frame, instruction->operands, (ferry_ptx_type){'u', 32})
                .bits %
            node->successor_count;
    }
    for (size_t i = 0; i < node->successor_count; i++) {
        if (self->steps < 0 &&
            nodes[node->successors[i]].distance < nodes[node->successors[way]].distance) {
            way = i;
        }
    }
    for (size_t i = 0; i < node->successor_count; i++) {
        if (i != way) {
            make_detour(self, frame, at, node->successors[i]);
        }
    }
    return node->successors[way];
}

static bool is_shown(ferry_like_role role)
{
    return role == FERRY_LIKE_SUM || role == FERRY_LIKE_FMA || role == FERRY_LIKE_QUOTIENT ||
           role == FERRY_LIKE_ROOT;
}

static void follow(walker *self, const ferry_like_frame *frame, uint32_t at, uint32_t stop)
{
    const ferry_like_function *function = frame->function;
    visit *visits = visits_of(self, function->ptx);
    while (at != stop && function->flow.nodes[at].distance != FERRY_PTX_NO_NODE &&
           at != function->flow.end && self->steps > -self->allowance) {
        const ferry_ptx_instruction *instruction = &function->ptx->instructions[at];
        ferry_like_role role = function->steps[at].role;
        bool runs = !instruction->guard || ferry_like_read(&self->thread, frame, instruction->guard,
                                                           (ferry_ptx_type){'p', 1})
                                               .bits;
        self->steps--;
        self->detour_steps -= self->detours > 0;
        visits[at].reached |= !self->detours;
        if (role == FERRY_LIKE_JUMP || role == FERRY_LIKE_END) {
            at = jump(self, frame, at, runs);
            continue;
        }
        if (runs && is_shown(role) && visits[at].events < MOST_EVENTS) {
            visits[at].events++;
            show(self, frame, at);
        }
        if (runs && role == FERRY_LIKE_CALL) {
            call(self, frame, instruction);
        } else if (runs) {
            ferry_like_execute(&self->thread, frame, at);
        }
        at++;
    }
}

void ferry_like_walk(ferry_like_code *code, ferry_like_inputs *inputs, ferry_like_observer *observe,
                     void *context)
{
    size_t count;
    const ferry_ptx_function **reached = ferry_like_reach(code->module, inputs->entry, &count);
    walker self = {code,
                   {.inputs = inputs},
                   observe,
                   context,
                   .visits = ferry_alloc(code->module->function_count, sizeof *self.visits)};
    for (size_t i = 0; i < count; i++) {
        self.allowance += STEPS_EACH * (int64_t)reached[i]->instruction_count;
    }
    self.detour_steps = self.allowance + SPARE_STEPS;
    self.steps = self.allowance + (inputs->run == 0 ? LONG_RUN_STEPS : SPARE_STEPS);
    ferry_like_frame frame = open_frame(&self, inputs->entry);
    follow(&self, &frame, 0, FERRY_PTX_NO_NODE);
    for (size_t i = 0; i < code->module->function_count; i++) {
        free(self.visits[i]);
    }
    free(self.visits);
    free(reached);
    ferry_like_thread_free(&self.thread);
}
