/* nvcc counts a value as loaded anew in each statement that reads it, and that decides which
 * product it fuses. So that this outlasts LLVM's passes, each load says which statement it is in:
 *
 *     %x = load double, ptr %at      =>    %loaded = load double, ptr %at
 *                                          %x = call double @ferry.reading.f64(%loaded, 7)
 *
 * A statement is a tree of float operations that lie in one scope, with no assignment between them.
 * rustc opens a scope after each `let`, and an assignment is a store until the code is flattened.
 * No line, column or text plays a part, so the result depends on the program's tokens alone. */
#include "compile/unit.h"

#include <stdlib.h>

#define READING "ferry.reading."
#define FENCE "llvm.arithmetic.fence."

ferry_status ferry_assignments_mark(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (store, function) {
            ir_value value = ir_opcode(store) == IR_STORE ? llvm.GetOperand(store, 0) : NULL;
            if (value && ir_opcode(value) && ir_is_real(value)) {
                ir_builder builder = ir_builder_before(store);
                llvm.SetOperand(store, 0,
                                ir_build_call(builder,
                                              ir_is_float(value) ? FENCE "f32" : FENCE "f64",
                                              llvm.TypeOf(value), &value, 1));
                llvm.DisposeBuilder(builder);
            }
        }
    }
    return FERRY_OK;
}

static bool is_assignment(ir_value instruction)
{
    return ferry_starts_with(ir_callee(instruction), FENCE);
}

bool ferry_is_reading(ir_value instruction)
{
    return ferry_starts_with(ir_callee(instruction), READING);
}

typedef struct {
    ir_metadata scope;
    ir_metadata call; /* through which the scope's function was inlined */
    size_t number;
    ir_list pending;
    ir_map visited; /* to the number of the last statement that reached each */
} statement;

/* What a function computes is part of the statement that calls it. */
static bool is_inside(const statement *self, ir_value instruction)
{
    ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
    while (place && llvm.DILocationGetInlinedAt(place) != self->call) {
        place = llvm.DILocationGetInlinedAt(place);
    }
    return place && llvm.DILocationGetScope(place) == self->scope;
}

static void reach(statement *self, ir_value value)
{
    unsigned opcode = ir_opcode(value);
    if (opcode && opcode != IR_PHI && !is_assignment(value) &&
        ir_map_get(&self->visited, value) != self->number && is_inside(self, value)) {
        ir_map_set(&self->visited, value, self->number);
        ir_list_add(&self->pending, value);
    }
}

static bool reads_memory(ir_value load)
{
    return ir_is_unordered_load(load) && ir_is_real(load) &&
           ir_opcode(ir_base(llvm.GetOperand(load, 0))) != IR_ALLOCA &&
           llvm.InstructionGetDebugLoc(load);
}

/* Gives the next number to `load`, and to the other loads of its statement. */
static void number_statement(const ferry_unit *unit, statement *self, ir_value load,
                             ir_map *numbers)
{
    ir_metadata place = ferry_unit_place(unit, load);
    self->scope = llvm.DILocationGetScope(place);
    self->call = llvm.DILocationGetInlinedAt(place);
    self->number++;
    reach(self, load);
    while (self->pending.count) {
        ir_value value = self->pending.items[--self->pending.count];
        if (reads_memory(value) &&
            llvm.DILocationGetInlinedAt(ferry_unit_place(unit, value)) == self->call) {
            ir_map_set(numbers, value, self->number);
        }
        IR_EACH (use, ir_is_real(value) ? llvm.GetFirstUse(value) : NULL, llvm.GetNextUse) {
            reach(self, llvm.GetUser(use));
        }
        for (int i = 0; i < llvm.GetNumOperands(value); i++) {
            ir_value operand = llvm.GetOperand(value, (unsigned)i);
            if (ir_is_real(operand)) {
                reach(self, operand);
            }
        }
    }
}

ir_value ferry_reading_build(ir_builder builder, ir_value value, size_t number)
{
    ir_type type = llvm.TypeOf(value);
    ir_value arguments[] = {
        value, llvm.ConstInt(llvm.IntTypeInContext(llvm.GetTypeContext(type), 64), number, false)};
    return ir_build_pure_call(builder, ir_is_float(value) ? READING "f32" : READING "f64", type,
                              arguments, 2);
}

static void mark_reading(ir_value load, size_t number)
{
    ir_builder builder = ir_builder_before(llvm.GetNextInstruction(load));
    llvm.SetCurrentDebugLocation2(builder, llvm.InstructionGetDebugLoc(load));
    ir_value call = ferry_reading_build(builder, load, number);
    llvm.ReplaceAllUsesWith(load, call);
    llvm.SetOperand(call, 0, load);
    llvm.DisposeBuilder(builder);
}

ferry_status ferry_readings_mark(ferry_unit *unit)
{
    statement self = {0};
    ir_map numbers = {0};
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (load, function) {
            if (reads_memory(load) && !ir_map_get(&numbers, load)) {
                number_statement(unit, &self, load, &numbers);
            }
        }
    }
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (instruction, function) {
            if (is_assignment(instruction)) {
                ir_replace(instruction, llvm.GetOperand(instruction, 0));
            } else if (ir_map_get(&numbers, instruction)) {
                mark_reading(instruction, ir_map_get(&numbers, instruction));
            }
        }
    }
    ferry_hashmap_free(&numbers);
    ferry_hashmap_free(&self.visited);
    free(self.pending.items);
    return FERRY_OK;
}
