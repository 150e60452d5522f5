/* Gives a short loop with a step such as 256 a count of its rounds, so that it can be unrolled and
 * have several loads in flight. nvcc takes it that the counter does not overflow. In Rust it may,
 * and LLVM then cannot count the rounds.
 *
 *                                     sure = how often it is sure to go on
 *     do {                            do {
 *         sum += a[i]                     for _ in 0..=sure { sum += a[i]; i += 256 }
 *         i += 256            =>          sure = 0
 *     } while i < n                   } while i < n
 *
 * The rounds and their order stay as they are. The outer loop repeats only if the counter wraps. */
#include "compile/safety/affine.h"
#include "compile/unit.h"

#include <stdlib.h>

enum {
    LONGEST_BODY = 48, /* instructions */
    UNROLL_COUNT = 4
};

/* A sum of a phi and a constant other than 1 or -1, which may overflow. */
static bool is_long_step(ir_value sum)
{
    if (ir_opcode(sum) != IR_ADD || ir_opcode(llvm.GetOperand(sum, 0)) != IR_PHI) {
        return false;
    }
    ir_value step = llvm.GetOperand(sum, 1);
    return llvm.IsAConstantInt(step) && step != llvm.ConstInt(llvm.TypeOf(sum), 1, false) &&
           step != llvm.ConstAllOnes(llvm.TypeOf(sum)) && !llvm.GetNSW(sum);
}

/* A strided range that starts at a constant tests the phi, and not the sum. */
static bool takes_long_step(ir_value phi)
{
    bool takes = false;
    for (int i = 0; i < llvm.GetNumOperands(phi); i++) {
        ir_value sum = llvm.GetOperand(phi, (unsigned)i);
        takes |= is_long_step(sum) && llvm.GetOperand(sum, 0) == phi;
    }
    return takes;
}

static bool is_worthwhile(ir_block body)
{
    size_t length = 0;
    bool loads = false;
    bool plain = !ir_has_metadata(llvm.GetBasicBlockTerminator(body), "llvm.loop");
    ir_map stepped = {0};
    IR_EACH_IN_BLOCK (instruction, body) {
        length += ir_opcode(instruction) != IR_EXTRACT_VALUE;
        loads |= ir_opcode(instruction) == IR_LOAD || ir_is_global_tensor_load(instruction);
        plain &= ir_opcode(instruction) != IR_CALL || ir_is_arithmetic(instruction) ||
                 ferry_is_check(instruction) || ir_is_hint(instruction) ||
                 ir_is_tensor_operation(instruction);
        ir_map_set(&stepped, instruction,
                   ir_opcode(instruction) == IR_PHI
                       ? takes_long_step(instruction)
                       : is_long_step(instruction) || ir_map_has_operand(&stepped, instruction));
    }
    bool ends_by_step = ir_map_get(&stepped, llvm.GetBasicBlockTerminator(body));
    ferry_hashmap_free(&stepped);
    return ends_by_step && loads && plain && length <= LONGEST_BODY;
}

/* An i32: in so many rounds from the first, the loop goes on. NULL if that is not known. */
static ir_value sure_rounds(ferry_affine_loop *loop, ir_type word)
{
    ir_value ends = ferry_affine_count(loop);
    if (!ends) {
        return NULL;
    }
    ir_builder builder = loop->builder;
    ir_value last = loop->last;
    ir_value branch = llvm.GetBasicBlockTerminator(loop->flow->blocks[loop->latch]);
    loop->last = llvm.BuildBinOp(builder, IR_ADD, last, llvm.ConstAllOnes(llvm.TypeOf(last)), "");
    ir_value goes_on =
        ferry_affine_always(loop, llvm.GetCondition(branch),
                            llvm.GetSuccessor(branch, 0) == loop->flow->blocks[loop->header]);
    return goes_on ? llvm.BuildSelect(builder, llvm.BuildBinOp(builder, IR_AND, ends, goes_on, ""),
                                      llvm.BuildCast(builder, IR_TRUNC, last, word, ""),
                                      llvm.ConstNull(word), "sure")
                   : NULL;
}

static ir_value build_phi(ir_builder builder, ir_value values[2], ir_block blocks[2])
{
    ir_value phi = llvm.BuildPhi(builder, llvm.TypeOf(values[0]), "");
    llvm.AddIncoming(phi, values, blocks, 2);
    return phi;
}

/* LLVM's C API cannot change where a phi's value comes from, so this makes the phis anew. */
static void redirect_phis(ir_builder builder, ir_block block, ir_block from, ir_block to)
{
    IR_EACH_IN_BLOCK (old, block) {
        if (ir_opcode(old) != IR_PHI) {
            break;
        }
        llvm.PositionBuilderBefore(builder, old);
        ir_value phi = llvm.BuildPhi(builder, llvm.TypeOf(old), "");
        for (unsigned i = 0; i < (unsigned)llvm.GetNumOperands(old); i++) {
            ir_block way = llvm.GetIncomingBlock(old, i);
            llvm.AddIncoming(phi, &(ir_value){llvm.GetOperand(old, i)}, way == from ? &to : &way,
                             1);
        }
        ir_replace(old, phi);
    }
}

static void nest(const ferry_unit *unit, const ferry_affine_loop *loop, ir_value sure)
{
    ir_block body = loop->flow->blocks[loop->header];
    ir_block before = loop->flow->blocks[loop->before];
    ir_value function = llvm.GetBasicBlockParent(body);
    ir_block outer = llvm.AppendBasicBlockInContext(unit->context, function, "outer");
    ir_block again = llvm.AppendBasicBlockInContext(unit->context, function, "again");
    ir_value branch = llvm.GetBasicBlockTerminator(body);
    unsigned back = llvm.GetSuccessor(branch, 0) != body;
    ir_builder builder = ir_builder_before(branch);
    ir_value zero = llvm.ConstNull(llvm.TypeOf(sure));

    llvm.PositionBuilderAtEnd(builder, outer);
    ir_value count = build_phi(builder, (ir_value[]){sure, zero}, (ir_block[]){before, again});
    IR_EACH_IN_BLOCK (phi, body) {
        if (ir_opcode(phi) == IR_PHI) {
            ir_value values[] = {ferry_affine_incoming(loop, phi, loop->before),
                                 ferry_affine_incoming(loop, phi, loop->latch)};
            llvm.SetOperand(phi, llvm.GetIncomingBlock(phi, 0) != before,
                            build_phi(builder, values, (ir_block[]){before, again}));
        }
    }
    llvm.BuildBr(builder, body);
    llvm.SetSuccessor(llvm.GetBasicBlockTerminator(before), 0, outer);
    llvm.PositionBuilderAtEnd(builder, again);
    ir_move(branch, builder);
    llvm.SetSuccessor(branch, back, outer);
    redirect_phis(builder, body, before, outer);
    redirect_phis(builder, llvm.GetSuccessor(branch, !back), body, again);

    llvm.PositionBuilderBefore(builder, llvm.GetFirstInstruction(body));
    ir_value round = llvm.BuildPhi(builder, llvm.TypeOf(sure), "round");
    llvm.PositionBuilderAtEnd(builder, body);
    ir_value next =
        llvm.BuildBinOp(builder, IR_ADD, round, llvm.ConstInt(llvm.TypeOf(sure), 1, false), "");
    llvm.AddIncoming(round, (ir_value[]){zero, next}, (ir_block[]){outer, body}, 2);
    llvm.BuildCondBr(builder, llvm.BuildICmp(builder, IR_ULT, round, count, ""), body, again);
    llvm.DisposeBuilder(builder);
}

/* Returns whether the flow has changed. */
static bool count_loop(const ferry_unit *unit, const ferry_llvm_flow *flow, size_t header)
{
    bool *inside = ferry_llvm_flow_loop(flow, header);
    ferry_affine_loop loop = {.flow = flow, .inside = inside, .header = header};
    ir_value sure = NULL;
    if (inside && ferry_affine_read_shape(&loop) && loop.latch == header &&
        is_worthwhile(flow->blocks[header])) {
        loop.builder = ir_builder_before(llvm.GetBasicBlockTerminator(flow->blocks[loop.before]));
        sure = sure_rounds(&loop, llvm.IntTypeInContext(unit->context, 32));
        llvm.DisposeBuilder(loop.builder);
    }
    if (sure) {
        nest(unit, &loop, sure);
    }
    ferry_hashmap_free(&loop.known);
    free(inside);
    return sure;
}

ferry_status ferry_loops_count(ferry_unit *unit)
{
    ferry_status status = ferry_unit_run(unit, unit->module, "function(loop-simplify)");
    IR_EACH_FUNCTION (function, unit->module) {
        if (llvm.IsDeclaration(function)) {
            continue;
        }
        ferry_llvm_flow flow;
        ferry_llvm_flow_read(function, &flow);
        for (size_t header = 0; header < flow.count; header++) {
            if (count_loop(unit, &flow, header)) {
                ferry_llvm_flow_free(&flow);
                ferry_llvm_flow_read(function, &flow);
                ferry_llvm_flow_hint(&flow, header, "llvm.loop.unroll.count", UNROLL_COUNT, true);
            }
        }
        ferry_llvm_flow_free(&flow);
    }
    return status;
}
