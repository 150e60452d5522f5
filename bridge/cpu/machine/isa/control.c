/* Branches, calls and the ends of threads. */
#include "cpu/machine/isa/call.h"
#include "cpu/machine/isa/compute.h"
#include "cpu/machine/run/warp.h"

enum {
    SPIN_REPEATS = 8,       /* turns of a loop that read the same, before its path gives way */
    TURNS_A_ROUND = 4096,   /* before the warp does, whatever they read */
    TURNS_A_PATH = 1 << 20, /* before the path does, even if it reads nothing volatile */
    MOST_ROWS = 1 << 16     /* below the newest frame */
};

/* Counts a turn of a loop, or a call. */
static void take_turn(ferry_warp *warp, ferry_cpu_path *path)
{
    bool polled = warp->polled != 0;
    if (polled) {
        warp->repeats = warp->polled == warp->polled_before ? warp->repeats + 1 : 0;
        warp->polled_before = warp->polled;
        warp->polled = 0;
    }
    if (++warp->turns % TURNS_A_ROUND == 0) {
        path->yielded = warp->polled_before != 0 || warp->turns % TURNS_A_PATH == 0;
        warp->polled_before = 0;
        warp->pausing = true;
    }
    if (polled && warp->repeats >= SPIN_REPEATS) {
        warp->repeats = 0;
        path->yielded = true;
    }
    warp->block->spun |= path->yielded;
}

static const ferry_op *jump(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const ferry_op *target = warp->run->program->ops + op->target;
    ferry_cpu_path *path = ferry_warp_split(warp, op, lanes);
    path->op = target;
    if (target <= op) {
        take_turn(warp, path);
    }
    return warp->path_count == 1 && !path->yielded && !warp->pausing ? target : NULL;
}

static const ferry_op *end_threads(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    warp->path->op = op + 1;
    warp->path->lanes &= ~lanes;
    if (!warp->path->lanes) {
        *warp->path = warp->paths[--warp->path_count];
    }
    warp->alive &= ~lanes;
    if (!warp->alive) {
        warp->block->live &= ~(1U << warp->index);
    }
    ferry_collective_settle(warp);
    ferry_barrier_settle(warp);
    ferry_cpu_cluster_settle(warp->block->cluster);
    return NULL;
}

static const ferry_op *trap(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    return ferry_warp_fault(warp, op, __builtin_ctz(lanes), FERRY_FAULT_TRAP,
                            "a trap, as from a Rust panic or __trap()");
}

static const ferry_op *miss_table(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    return ferry_warp_fault(warp, op, __builtin_ctz(lanes), FERRY_FAULT_PC,
                            "an index past the end of a table of branches");
}

static const ferry_op *rest(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    (void)lanes;
    warp->polled |= 1;
    return op + 1;
}

ferry_cpu_call ferry_cpu_call_parts(const ferry_ptx_instruction *call)
{
    ferry_cpu_call parts = {0};
    const ferry_ptx_operand *at = call->operands;
    const ferry_ptx_operand *end = at + call->operand_count;
    if (at < end && at->kind == FERRY_PTX_LIST) {
        parts.results = at->items;
        parts.result_count = at++->index;
    }
    parts.callee = at < end ? at++ : NULL;
    if (at < end && at->kind == FERRY_PTX_LIST) {
        parts.arguments = at->items;
        parts.argument_count = at->index;
    }
    return parts;
}

static bool call_fits(const ferry_cpu_call *call, const ferry_ptx_function *callee)
{
    return call->result_count <= callee->result_count &&
           call->argument_count == callee->slot_count - callee->result_count;
}

static void copy_local(ferry_warp *warp, uint32_t lanes, size_t to, size_t from, uint32_t room,
                       uint32_t size)
{
    size = size < room ? size : room;
    FERRY_FOR_BITS(lane, size ? lanes : 0)
    {
        memcpy(ferry_warp_local(warp, lane, to), ferry_warp_local(warp, lane, from), size);
    }
}

static void enter(ferry_warp *warp, const ferry_op *op, uint32_t lanes, uint32_t routine)
{
    const ferry_cpu_program *program = warp->run->program;
    const ferry_routine *caller = &program->routines[op->routine];
    const ferry_routine *callee = &program->routines[routine];
    uint32_t frame = warp->path->frame + caller->rows;
    uint32_t stack = warp->path->stack + caller->frame_bytes;
    if (warp->path->frame > MOST_ROWS || stack > FERRY_PTX_MAX_FRAME_BYTES) {
        ferry_warp_fault(warp, op, __builtin_ctz(lanes), FERRY_FAULT_ADDRESS,
                         "a stack overflow: calls nest too deeply");
        return;
    }
    if (!ferry_warp_reserve(warp, frame + callee->rows, stack + callee->frame_bytes)) {
        return;
    }
    ferry_cpu_call call = ferry_cpu_call_parts(op->source);
    const ferry_ptx_function *function = callee->function->ptx;
    for (size_t i = 0; i < call.argument_count; i++) {
        ferry_ptx_slot slot = function->slots[function->result_count + i];
        copy_local(warp, lanes, stack + slot.offset, warp->path->stack + call.arguments[i].value,
                   slot.size, call.arguments[i].index);
    }
    ferry_cpu_path *path = ferry_warp_split(warp, op, lanes);
    *path = (ferry_cpu_path){
        .op = program->ops + callee->entry, .lanes = lanes, .frame = frame, .stack = stack};
    FERRY_FOR_BITS(lane, lanes)
    {
        ferry_cpu_path_row(warp, path, 0)[lane] = (uintptr_t)op;
    }
    take_turn(warp, path);
}

static const ferry_op *call_direct(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    enter(warp, op, lanes, op->target);
    return NULL;
}

/* Those of `lanes` that have the same value in `row` as the first. */
static uint32_t like_the_first(const uint64_t *row, uint32_t lanes)
{
    uint32_t same = 0;
    FERRY_FOR_BITS(lane, lanes)
    {
        same |= (uint32_t)(row[lane] == row[__builtin_ctz(lanes)]) << lane;
    }
    return same;
}

static const ferry_op *call_indirect(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const ferry_cpu_program *program = warp->run->program;
    const uint64_t *pointers = ferry_warp_row(warp, op->in[0]);
    uint32_t same = like_the_first(pointers, lanes);
    uint64_t pointer = pointers[__builtin_ctz(lanes)];
    uint64_t index = (pointer - FERRY_FUNCTION_ADDRESS(0)) / 16;
    bool known = index < program->kernel->module->function_count &&
                 pointer == FERRY_FUNCTION_ADDRESS(index) && program->routine_of[index] > 1;
    ferry_cpu_call call = ferry_cpu_call_parts(op->source);
    if (!known || !call_fits(&call, program->kernel->module->functions[index].ptx)) {
        return ferry_warp_fault(warp, op, __builtin_ctz(lanes), FERRY_FAULT_PC,
                                "a call of 0x%llx, which is no such function of this module",
                                (unsigned long long)pointer);
    }
    if (same != lanes) {
        ferry_cpu_path_split(warp, warp->path, lanes & ~same)->op = op;
    }
    enter(warp, op, same, program->routine_of[index] - 1);
    return NULL;
}

static const ferry_op *leave(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const ferry_routine *routines = warp->run->program->routines;
    const ferry_ptx_function *function = routines[op->routine].function->ptx;
    while (lanes) {
        const ferry_op *site = (const ferry_op *)warp->frame[__builtin_ctz(lanes)];
        uint32_t same = like_the_first(warp->frame, lanes);
        ferry_cpu_path *path = ferry_warp_split(warp, op, same);
        uint32_t stack = path->stack - routines[site->routine].frame_bytes;
        ferry_cpu_call call = ferry_cpu_call_parts(site->source);
        for (size_t i = 0; i < call.result_count; i++) {
            copy_local(warp, same, stack + call.results[i].value,
                       path->stack + function->slots[i].offset, call.results[i].index,
                       function->slots[i].size);
        }
        path->op = site + 1;
        path->frame -= routines[site->routine].rows;
        path->stack = stack;
        lanes &= ~same;
    }
    return NULL;
}

void ferry_decode_jump(ferry_decoder *decoder, uint32_t instruction)
{
    ferry_decode_emit(decoder, (ferry_op){.execute = jump,
                                          .role = FERRY_ROLE_JUMP,
                                          .jumps = true,
                                          .leaves = true,
                                          .target = instruction});
}

static bool is_kernels_end(const ferry_ptx_function *function, uint32_t label)
{
    return function->kernel && label < function->instruction_count &&
           !function->instructions[label].guard &&
           strcmp(function->instructions[label].opcode->text, "ret") == 0;
}

/* Threads that only go off to end do so at once, which leaves the rest a whole warp. */
static void lower_branch(ferry_decoder *decoder)
{
    if (decoder->operands[0].kind != FERRY_PTX_LABEL) {
        ferry_decode_invalid(decoder, "needs a label of its function");
    } else if (is_kernels_end(decoder->function->ptx, decoder->operands[0].index)) {
        ferry_lower_return(decoder);
    } else {
        ferry_decode_jump(decoder, decoder->operands[0].index);
    }
}

FERRY_VECTOR(static, is_chosen, (uint32_t)a == b && ((c ^ d) & 1));

static void lower_indexed_branch(ferry_decoder *decoder)
{
    const ferry_ptx_function *function = decoder->function->ptx;
    const ferry_ptx_operand *label = &decoder->operands[1];
    if (label->kind != FERRY_PTX_LABEL || label->index == function->instruction_count ||
        !FERRY_PTX_IS(function->instructions[label->index].opcode, ".branchtargets")) {
        ferry_decode_invalid(decoder, "needs a .branchtargets list");
        return;
    }
    const ferry_ptx_instruction *table = &function->instructions[label->index];
    ferry_ptx_type type = FERRY_TYPE('u', 32);
    ferry_row index = ferry_decode_value(decoder, &decoder->operands[0], type);
    ferry_row guard = decoder->guard;
    ferry_row asked = guard ? guard : ferry_decode_constant(decoder, 1);
    bool negated = decoder->guard_negated;
    ferry_row flip = ferry_decode_constant(decoder, negated);
    decoder->guard_negated = false;
    for (size_t i = 0; i < table->operand_count; i++) {
        if (table->operands[i].kind != FERRY_PTX_LABEL) {
            ferry_decode_invalid(decoder, "has a target that is not a label");
            return;
        }
        decoder->guard = FERRY_APPLY(decoder, &is_chosen, type, index,
                                     ferry_decode_constant(decoder, i), asked, flip);
        ferry_decode_jump(decoder, table->operands[i].index);
    }
    decoder->guard = guard;
    decoder->guard_negated = negated;
    ferry_decode_emit(decoder,
                      (ferry_op){.execute = miss_table, .role = FERRY_ROLE_FAULT, .leaves = true});
}

static bool all_in_frame(const ferry_decoder *decoder, const ferry_ptx_operand *list, size_t count)
{
    uint32_t frame_bytes = decoder->function->ptx->frame_bytes;
    for (size_t i = 0; i < count; i++) {
        if (list[i].kind != FERRY_PTX_FRAME || list[i].value > frame_bytes - list[i].index) {
            return false;
        }
    }
    return true;
}

static void lower_direct_call(ferry_decoder *decoder, const ferry_cpu_call *call)
{
    uint32_t index = ferry_module_resolve(decoder->module, decoder->function->unit, call->callee);
    const ferry_ptx_function *callee = decoder->module->functions[index].ptx;
    uint32_t routine = decoder->program->routine_of[index];
    size_t parameter_count = 0;
    ferry_execute_function *service = ferry_service_find(callee->name, &parameter_count);
    if (callee->kernel) {
        ferry_decode_invalid(decoder, "names a kernel");
    } else if (routine == 0 && !service) {
        ferry_decode_lacks(decoder, "function", callee->name);
    } else if (routine ? !call_fits(call, callee) : call->argument_count != parameter_count) {
        ferry_decode_invalid(decoder, "has the wrong number of arguments or results");
    } else {
        decoder->program->allocates |= !routine && strcmp(callee->name, "malloc") == 0;
        ferry_decode_emit(decoder,
                          (ferry_op){.execute = routine ? call_direct : service,
                                     .role = routine ? FERRY_ROLE_CALL : FERRY_ROLE_SERVICE,
                                     .target = routine - 1});
    }
}

static void lower_call(ferry_decoder *decoder)
{
    ferry_cpu_call call = ferry_cpu_call_parts(decoder->instruction);
    if (!all_in_frame(decoder, call.results, call.result_count) ||
        !all_in_frame(decoder, call.arguments, call.argument_count)) {
        ferry_decode_lacks(decoder, "instruction", "call with arguments outside .param");
    } else if (call.callee && call.callee->kind == FERRY_PTX_FUNCTION) {
        lower_direct_call(decoder, &call);
    } else if (call.callee && call.callee->kind == FERRY_PTX_REGISTER) {
        ferry_row pointer = ferry_decode_value(decoder, call.callee, FERRY_TYPE('u', 64));
        ferry_decode_emit(decoder, (ferry_op){.execute = call_indirect, .in = {pointer}});
    } else {
        ferry_decode_invalid(decoder, "needs a declared function");
    }
}

static void lower_exit(ferry_decoder *decoder)
{
    ferry_decode_emit(decoder,
                      (ferry_op){.execute = end_threads, .role = FERRY_ROLE_EXIT, .leaves = true});
}

void ferry_lower_return(ferry_decoder *decoder)
{
    bool kernel = decoder->function->ptx->kernel;
    ferry_decode_emit(decoder, (ferry_op){.execute = kernel ? end_threads : leave,
                                          .role = kernel ? FERRY_ROLE_EXIT : FERRY_ROLE_RETURN,
                                          .leaves = true});
}

static void lower_trap(ferry_decoder *decoder)
{
    ferry_decode_emit(decoder,
                      (ferry_op){.execute = trap, .role = FERRY_ROLE_FAULT, .leaves = true});
}

static void lower_sleep(ferry_decoder *decoder)
{
    ferry_decode_emit(decoder, (ferry_op){.execute = rest});
}

const ferry_form ferry_control_forms[] = {
    {"bra .uni?", 1, lower_branch, NULL},
    {"brx .idx .uni?", 2, lower_indexed_branch, NULL},
    {"call .uni?", FERRY_ANY_OPERANDS, lower_call, NULL},
    {"ret .uni?", 0, ferry_lower_return, NULL},
    {"exit", 0, lower_exit, NULL},
    {"trap", 0, lower_trap, NULL},
    {"brkpt", 0, lower_trap, NULL},
    {"nanosleep .u32", 1, lower_sleep, NULL},
    {0},
};
