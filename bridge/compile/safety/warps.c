/* Proves that all of a warp's lanes reach each tensor operation of safe code together.
 *
 *     if (threadIdx.x < n) { mma }           is refused
 *     if (threadIdx.x / 32 < n) { mma }      is accepted
 *
 * The analysis is that of uniform.c, but it knows that a lane's number takes only the low five bits
 * of some values. Which those are depends on the block's shape, and the kernel checks one of these:
 *
 * - Its planes are whole warps. Then that is so of a thread's rank, and threadIdx.z is uniform.
 * - Its rows are, and the grid has at most 2^31 threads along x. Then it is so of threadIdx.x too,
 *   and threadIdx.y is uniform.
 *
 * The second is asked for only if it proves more, and the kernel's `block` does not rule it out.
 * Each ferry.warp_together becomes that answer. Each ferry.is_warp_uniform becomes whether its
 * operands are proved uniform; if not, the lanes compare them. */
#include "compile/build.h"
#include "compile/safety/uniform.h"

#include <stdlib.h>
#include <string.h>

enum {
    LANE_BITS = 5,
    ALL_BITS = 64,
    DEEPEST = 8 /* of the operands that are looked through */
};

typedef struct {
    uint32_t block[3]; /* zeros if it is not known */
    bool whole_rows;
} shape;

static bool is_call(ir_value value, const char *name)
{
    return strcmp(ir_callee(value), name) == 0;
}

static bool is_constant(ir_value value, uint64_t number)
{
    return llvm.IsAConstantInt(value) && llvm.GetIntTypeWidth(llvm.TypeOf(value)) <= ALL_BITS &&
           llvm.ConstIntGetZExtValue(value) == number;
}

/* Of a power of two, or of the amount of a shift; else -1. */
static int exponent(ir_value value, bool is_shift)
{
    for (int bits = 0; bits < 31; bits++) {
        if (is_constant(value, is_shift ? (uint64_t)bits : UINT64_C(1) << bits)) {
            return bits;
        }
    }
    return -1;
}

static bool is_widening(ir_value value)
{
    return ir_opcode(value) == IR_ZEXT || ir_opcode(value) == IR_SEXT;
}

/* A thread's place and its block's size are the same numbers in any wider type. */
static bool is_special(ir_value value, const char *name)
{
    return is_widening(value) ? is_special(llvm.GetOperand(value, 0), name) : is_call(value, name);
}

/* If `value` is `outer * blockDim + threadIdx` along x or y, gives `outer`. */
static ir_value outer_of(const shape *block, ir_value value, int axis)
{
    for (unsigned i = 0; ir_opcode(value) == IR_ADD && i < 4; i++) {
        ir_value product = llvm.GetOperand(value, i / 2);
        ir_value size = ir_opcode(product) == IR_MUL ? llvm.GetOperand(product, i % 2) : NULL;
        if (size &&
            is_special(llvm.GetOperand(value, 1 - i / 2),
                       axis ? "ferry.thread_y" : "ferry.thread_x") &&
            (is_special(size, axis ? "ferry.block_size_y" : "ferry.block_size_x") ||
             (block->block[axis] && is_constant(size, block->block[axis])))) {
            return llvm.GetOperand(product, 1 - i % 2);
        }
    }
    return NULL;
}

/* Whether it is a thread's rank in its plane, or in its block. */
static bool is_rank(const shape *block, ir_value value)
{
    ir_value row = outer_of(block, value, 0);
    ir_value plane = row ? outer_of(block, row, 1) : NULL;
    return plane ? is_special(plane, "ferry.thread_z") : row && is_special(row, "ferry.thread_y");
}

/* How many low bits are known to be zero. */
static int zero_bits(const shape *block, ir_value value, int depth)
{
    unsigned opcode = depth < DEEPEST ? ir_opcode(value) : 0;
    if (llvm.IsAConstantInt(value) && llvm.GetIntTypeWidth(llvm.TypeOf(value)) <= ALL_BITS) {
        return __builtin_ctzll(llvm.ConstIntGetZExtValue(value) | 1 << LANE_BITS);
    }
    if (is_widening(value) || opcode == IR_TRUNC) {
        return zero_bits(block, llvm.GetOperand(value, 0), depth + 1);
    }
    if (opcode != IR_ADD && opcode != IR_MUL && opcode != IR_SHL) {
        return block->whole_rows && is_call(value, "ferry.block_size_x") ? LANE_BITS : 0;
    }
    int left = zero_bits(block, llvm.GetOperand(value, 0), depth + 1);
    if (opcode == IR_SHL) {
        int shift = exponent(llvm.GetOperand(value, 1), true);
        return shift > 0 ? left + shift : left;
    }
    int right = zero_bits(block, llvm.GetOperand(value, 1), depth + 1);
    return opcode == IR_MUL ? left + right : left < right ? left : right;
}

/* Whether it differs among a warp's lanes in its low five bits at most. */
static bool is_nearly_uniform(const ferry_uniformity *self, ir_value value, int depth)
{
    const shape *block = self->context;
    unsigned opcode = depth < DEEPEST ? ir_opcode(value) : 0;
    if (!ir_map_get(&self->varying, value) || is_rank(block, value) ||
        (block->whole_rows && is_call(value, "ferry.thread_x"))) {
        return true;
    }
    if (is_widening(value) || opcode == IR_TRUNC) {
        return llvm.GetIntTypeWidth(llvm.TypeOf(value)) > LANE_BITS &&
               is_nearly_uniform(self, llvm.GetOperand(value, 0), depth + 1);
    }
    for (unsigned i = 0; opcode == IR_ADD && i < 2; i++) {
        ir_value start = llvm.GetOperand(value, i);
        if (!ir_map_get(&self->varying, start) && zero_bits(block, start, 0) >= LANE_BITS) {
            return is_nearly_uniform(self, llvm.GetOperand(value, 1 - i), depth + 1);
        }
    }
    return false;
}

static bool is_natural(const shape *block, ir_value value)
{
    ir_value outer = block->whole_rows ? outer_of(block, value, 0) : NULL;
    return ir_opcode(value) == IR_ZEXT || is_rank(block, value) ||
           is_special(value, "ferry.thread_x") || (outer && is_special(outer, "ferry.block_x"));
}

/* threadIdx.x < 64 and its kin. */
static bool compares_warps(const ferry_uniformity *self, ir_value test)
{
    unsigned predicate = llvm.GetICmpPredicate(test);
    bool bound_is_last =
        predicate == IR_ULT || predicate == IR_UGE || predicate == IR_SLT || predicate == IR_SGE;
    ir_value bound = llvm.GetOperand(test, bound_is_last);
    return predicate != IR_EQ && predicate != IR_NE && !ir_map_get(&self->varying, bound) &&
           zero_bits(self->context, bound, 0) >= LANE_BITS &&
           is_nearly_uniform(self, llvm.GetOperand(test, !bound_is_last), 0);
}

/* A ballot of the whole warp, and a shuffle that gives it one lane's value. */
static bool call_agrees(const ferry_uniformity *self, ir_value call)
{
    const shape *block = self->context;
    if (is_call(call, "ferry.shuffle")) {
        return is_constant(llvm.GetOperand(call, 0), 0) &&
               is_constant(llvm.GetOperand(call, 1), UINT32_MAX) &&
               !ir_map_get(&self->varying, llvm.GetOperand(call, 3)) &&
               is_constant(llvm.GetOperand(call, 4), 31);
    }
    return is_call(call, "ferry.ballot")
               ? is_constant(llvm.GetOperand(call, 0), UINT32_MAX)
               : is_call(call, "ferry.thread_z") ||
                     (block->whole_rows && is_call(call, "ferry.thread_y"));
}

static bool agrees(const ferry_uniformity *self, ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    bool is_shift = opcode == IR_LSHR || opcode == IR_ASHR;
    if (opcode == IR_CALL || opcode == IR_ICMP) {
        return (opcode == IR_CALL ? call_agrees : compares_warps)(self, instruction);
    }
    if (!is_shift && opcode != IR_UDIV && opcode != IR_SDIV && opcode != IR_AND) {
        return false;
    }
    ir_value value = llvm.GetOperand(instruction, 0), by = llvm.GetOperand(instruction, 1);
    bool drops_lane =
        !ir_map_get(&self->varying, by) &&
        (is_shift ? exponent(by, true) : zero_bits(self->context, by, 0)) >= LANE_BITS;
    /* A signed quotient rounds the negative numbers the other way. */
    return drops_lane && is_nearly_uniform(self, value, 0) &&
           (opcode != IR_SDIV || is_natural(self->context, value));
}

static ir_value parting(const ferry_uniformity *self, ir_value call)
{
    return self->parted[ferry_llvm_flow_block_of(&self->flow, call)];
}

static bool is_marker(ir_value call)
{
    return is_call(call, FERRY_WARP_TOGETHER) || is_call(call, FERRY_IS_WARP_UNIFORM);
}

static bool is_proved(const ferry_uniformity *self, ir_value marker)
{
    return !parting(self, marker) && !ir_map_has_operand(&self->varying, marker);
}

/* Gives the markers their answers, or refuses the first that the warp may not reach together. */
static void answer(ferry_unit *unit, const ferry_uniformity *self, const ir_list *markers)
{
    const shape *block = self->context;
    for (size_t i = 0; i < markers->count; i++) {
        ir_value call = markers->items[i];
        if (parting(self, call)) {
            char *place = ferry_uniformity_locate(unit, parting(self, call));
            ferry_unit_refuse(unit, call,
                              FERRY_LANES_PART
                              "\n  They can part at %s, where the condition may differ between "
                              "them.\n  Let all take the same path here. A value x that they agree "
                              "on is known to be uniform as warp::ALL.shuffle(x, 0).",
                              place);
            free(place);
            return;
        }
        bool holds = is_call(call, FERRY_WARP_TOGETHER) ? block->whole_rows : is_proved(self, call);
        ir_replace(call, llvm.ConstInt(llvm.TypeOf(call), holds, false));
    }
}

static void check_kernel(ferry_unit *unit, ir_value entry, const ir_list *markers)
{
    shape planes = {0};
    const ferry_kernel *kernel = ferry_unit_kernel_of(unit, entry);
    for (int axis = 0; kernel && axis < 3; axis++) {
        planes.block[axis] = kernel->block[axis];
    }
    shape rows = planes;
    rows.whole_rows = planes.block[0] % (1 << LANE_BITS) == 0;
    ferry_uniformity weak = ferry_uniformity_of(entry, agrees, &planes);
    ferry_uniformity strong = ferry_uniformity_of(entry, agrees, &rows);
    bool proves_more = false;
    for (size_t i = 0; i < markers->count; i++) {
        proves_more |=
            is_proved(&strong, markers->items[i]) && !is_proved(&weak, markers->items[i]);
    }
    answer(unit, proves_more ? &strong : &weak, markers);
    ferry_uniformity_free(&strong);
    ferry_uniformity_free(&weak);
}

ferry_status ferry_warps_check(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        ir_list markers = {0};
        IR_EACH_INSTRUCTION (call, function) {
            if (is_marker(call)) {
                ir_list_add(&markers, call);
            }
        }
        if (markers.count && ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            check_kernel(unit, function, &markers);
        } else if (markers.count) {
            ferry_unit_refuse(unit, markers.items[0],
                              "this needs all of a warp's lanes, which cannot be proved in a "
                              "function that is recursive or is called through a pointer");
        }
        free(markers.items);
    }
    return FERRY_OK;
}
