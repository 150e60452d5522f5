/* Tells LLVM what the launch checks and CUDA's limits guarantee, and nothing else.
 *
 *     require 0 100 n                                assume(n >= 0), assume(n <= 100)
 *     block 256 1 1                          =>      blockDim.x is 256, assume(threadIdx.x < 256)
 *     at most one thread along y                     threadIdx.y and blockIdx.y are 0
 *     blocks of 256, at most 2^20 threads along x    assume(blockIdx.x < 4096)
 *     at most 2^31 - 1 threads along x               blockIdx.x * blockDim.x + threadIdx.x has
 *                                                    32 bits, and cannot overflow
 *
 * Each fact holds from a kernel's first instruction on, in every thread. So it is still true
 * wherever a later pass moves the code that it is attached to. */
#include "compile/unit.h"

#include <string.h>

#define SAFE "ferry-safe"

static ir_value read_parameter(ir_builder builder, const ferry_kernel *kernel, ir_value entry,
                               const ferry_term *term)
{
    ir_value value = llvm.GetParam(entry, term->parameter);
    ir_context context = llvm.GetTypeContext(llvm.TypeOf(value));
    ir_type wide = llvm.IntTypeInContext(context, 64);
    if (ir_is_pointer(value)) {
        ir_value offset = llvm.ConstInt(wide, term->offset, false);
        ir_value place =
            llvm.BuildGEP2(builder, llvm.IntTypeInContext(context, 8), value, &offset, 1, "");
        value =
            llvm.BuildLoad2(builder, llvm.IntTypeInContext(context, 8U * term->size), place, "");
        /* The field of a packed struct is not aligned to its size. */
        uint64_t bits = kernel->parameters[term->parameter].type->align | term->offset | term->size;
        llvm.SetAlignment(value, (unsigned)(bits & -bits));
    }
    return llvm.BuildIntCast2(builder, value, wide, term->is_signed, "");
}

/* Only a condition on one parameter helps LLVM; others would just stand in its way. */
static void assume_conditions(const ferry_unit *unit, const ferry_kernel *kernel, ir_value entry)
{
    ir_builder builder = ir_builder_before(ir_first(entry));
    for (size_t i = 0; i < kernel->condition_count; i++) {
        const ferry_condition *condition = &kernel->conditions[i];
        const ferry_term *term = condition->value.terms;
        if (condition->value.term_count != 1 || term->kind != FERRY_TERM_PARAMETER) {
            continue;
        }
        ir_value value = read_parameter(builder, kernel, entry, term);
        int64_t limits[] = {condition->minimum, condition->maximum};
        for (int k = 0; k < 2; k++) {
            ir_value limit = llvm.ConstInt(llvm.TypeOf(value), (uint64_t)limits[k], true);
            ir_value holds = llvm.BuildICmp(builder, k ? IR_SLE : IR_SGE, value, limit, "");
            ir_build_call(builder, "llvm.assume", llvm.VoidTypeInContext(unit->context), &holds, 1);
        }
    }
    llvm.DisposeBuilder(builder);
}

/* The axis of a call such as ferry.block_y, if `value` is one that begins with `prefix`; else -1.
 */
static int axis_of(ir_value value, const char *prefix)
{
    const char *callee = ir_callee(value);
    if (!ferry_starts_with(callee, prefix)) {
        return -1;
    }
    callee += strlen(prefix);
    return *callee >= 'x' && *callee <= 'z' && !callee[1] ? *callee - 'x' : -1;
}

/* Operand `index`, as it was before any widening. */
static ir_value narrow_operand(ir_value value, unsigned index)
{
    ir_value operand = llvm.GetOperand(value, index);
    return ir_opcode(operand) == IR_ZEXT ? llvm.GetOperand(operand, 0) : operand;
}

/* The axis of blockIdx * blockDim + threadIdx, in either width; or -1. */
static int index_axis(ir_value sum)
{
    ir_value start = ir_opcode(sum) == IR_ADD ? llvm.GetOperand(sum, 0) : NULL;
    if (!start || ir_opcode(start) != IR_MUL) {
        return -1;
    }
    int axis = axis_of(narrow_operand(start, 0), "ferry.block_");
    bool agree = axis == axis_of(narrow_operand(start, 1), "ferry.block_size_") &&
                 axis == axis_of(narrow_operand(sum, 1), "ferry.thread_");
    return agree ? axis : -1;
}

/* index_1d is worked out in 64 bits. In 32, an address takes one instruction. */
static ir_value narrow_index(ir_value sum)
{
    ir_builder builder = ir_builder_before(sum);
    ir_value wide = llvm.GetOperand(sum, 0);
    ir_value start =
        llvm.BuildBinOp(builder, IR_MUL, narrow_operand(wide, 0), narrow_operand(wide, 1), "");
    ir_value narrow = llvm.BuildBinOp(builder, IR_ADD, start, narrow_operand(sum, 1), "");
    ir_replace(sum, llvm.BuildIntCast2(builder, narrow, llvm.TypeOf(sum), false, ""));
    llvm.DisposeBuilder(builder);
    return narrow;
}

/* An index is below 2^31: along y and z by CUDA's limits, and along x if the launch checks say so.
 */
static void bound_indices(const ferry_kernel *kernel, ir_value entry)
{
    bool short_x = kernel->max_threads[0] && kernel->max_threads[0] <= INT32_MAX;
    IR_EACH_INSTRUCTION (sum, entry) {
        int axis = index_axis(sum);
        if (axis > 0 || (axis == 0 && short_x)) {
            bool is_wide = ir_opcode(llvm.GetOperand(sum, 1)) == IR_ZEXT;
            ir_value index = is_wide ? narrow_index(sum) : sum;
            ir_value both[] = {index, llvm.GetOperand(index, 0)};
            for (int i = 0; i < 2; i++) {
                llvm.SetNSW(both[i], true);
                llvm.SetNUW(both[i], true);
            }
        }
    }
}

static void assume_below(ir_value call, uint64_t limit)
{
    ir_type type = llvm.TypeOf(call);
    if (limit == 1) {
        ir_replace(call, llvm.ConstInt(type, 0, false));
        return;
    }
    ir_builder builder = ir_builder_before(llvm.GetNextInstruction(call));
    ir_value holds = llvm.BuildICmp(builder, IR_ULT, call, llvm.ConstInt(type, limit, false), "");
    ir_build_call(builder, "llvm.assume", llvm.VoidTypeInContext(llvm.GetTypeContext(type)), &holds,
                  1);
    llvm.DisposeBuilder(builder);
}

static void drop_unused_axes(const ferry_kernel *kernel, ir_value entry)
{
    static const struct {
        const char *prefix;
        unsigned value;
    } constants[] = {{"ferry.thread_", 0},
                     {"ferry.block_", 0},
                     {"ferry.block_size_", 1},
                     {"ferry.grid_size_", 1}};
    IR_EACH_INSTRUCTION (call, entry) {
        for (size_t i = 0; i < FERRY_COUNT_OF(constants); i++) {
            int axis = axis_of(call, constants[i].prefix);
            if (axis >= 0 && kernel->max_threads[axis] == 1) {
                ir_replace(call, llvm.ConstInt(llvm.TypeOf(call), constants[i].value, false));
                break;
            }
        }
    }
}

static void fix_block_shape(const ferry_kernel *kernel, ir_value entry)
{
    IR_EACH_INSTRUCTION (call, entry) {
        int axis = axis_of(call, "ferry.block_size_");
        if (axis >= 0) {
            ir_replace(call, llvm.ConstInt(llvm.TypeOf(call), kernel->block[axis], false));
        } else if ((axis = axis_of(call, "ferry.thread_")) >= 0) {
            assume_below(call, kernel->block[axis]);
        } else if ((axis = axis_of(call, "ferry.block_")) >= 0) {
            uint64_t blocks = kernel->max_threads[axis] / kernel->block[axis];
            if (blocks && blocks <= INT32_MAX) {
                assume_below(call, blocks);
            }
        }
    }
}

static void fix_cluster_shape(const ferry_kernel *kernel, ir_value entry)
{
    const uint32_t *size = kernel->cluster;
    uint32_t blocks = size[0] * size[1] * size[2];
    IR_EACH_INSTRUCTION (call, entry) {
        int axis = axis_of(call, "ferry.cluster_size_");
        if (axis >= 0 || strcmp(ir_callee(call), "ferry.cluster_size_all") == 0) {
            ir_replace(call,
                       llvm.ConstInt(llvm.TypeOf(call), axis < 0 ? blocks : size[axis], false));
        }
    }
}

ferry_status ferry_facts_state(ferry_unit *unit)
{
    ir_value marker = llvm.GetNamedFunction(unit->module, FERRY_INNER_BUFFER);
    if (marker) {
        ir_make_pure(marker);
    }
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        const ferry_kernel *kernel = &unit->manifest.kernels[i];
        ir_value entry = ferry_unit_entry(unit, i);
        for (unsigned place = 1; place <= llvm.CountParams(entry); place++) {
            ir_add_attribute(entry, place, "noundef");
        }
        if (kernel->track == FERRY_TRACK_SAFE) {
            ir_set_text_attribute(entry, SAFE, "");
        }
        assume_conditions(unit, kernel, entry);
        bound_indices(kernel, entry);
        drop_unused_axes(kernel, entry);
        if (kernel->block[0]) {
            fix_block_shape(kernel, entry);
        }
        if (kernel->cluster[0]) {
            fix_cluster_shape(kernel, entry);
        }
    }
    return FERRY_OK;
}

bool ferry_is_safe_kernel(ir_value function)
{
    return llvm.GetStringAttributeAtIndex(function, IR_WHOLE_FUNCTION, SAFE, strlen(SAFE));
}
