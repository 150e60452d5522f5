/* Helpers for reading and changing LLVM IR. */
#ifndef FERRY_COMPILE_LLVM_IR_H
#define FERRY_COMPILE_LLVM_IR_H

#include "base/hashmap.h"
#include "compile/llvm/llvm.h"

/* In each of these loops the body may delete the current item. */
#define IR_EACH(item, first, next)                                                                 \
    for (__typeof__(first)(item) = (first), item##_after;                                          \
         (item) && (item##_after = next(item), true); (item) = item##_after)
#define IR_EACH_FUNCTION(item, module)                                                             \
    IR_EACH (item, llvm.GetFirstFunction(module), llvm.GetNextFunction)
#define IR_EACH_GLOBAL(item, module) IR_EACH (item, llvm.GetFirstGlobal(module), llvm.GetNextGlobal)
#define IR_EACH_BLOCK(item, function)                                                              \
    IR_EACH (item, llvm.GetFirstBasicBlock(function), llvm.GetNextBasicBlock)
#define IR_EACH_IN_BLOCK(item, block)                                                              \
    IR_EACH (item, llvm.GetFirstInstruction(block), llvm.GetNextInstruction)
#define IR_EACH_INSTRUCTION(item, function) IR_EACH (item, ir_first(function), ir_next)
#define IR_EACH_USE(item, value) IR_EACH (item, llvm.GetFirstUse(value), llvm.GetNextUse)

ir_value ir_first(ir_value function);
ir_value ir_next(ir_value instruction);
ir_value ir_function_of(ir_value instruction);

const char *ir_name(ir_value value);
void ir_rename(ir_value value, const char *name);

/* 0 for what is not an instruction. */
unsigned ir_opcode(ir_value value);

/* The name of the function that `value` calls; "" if it is not a direct call. */
const char *ir_callee(ir_value value);

bool ir_is_float(ir_value value);
bool ir_is_real(ir_value value); /* a float or a double */
bool ir_is_pointer(ir_value value);

/* The variable of shared memory that a constant address lies in; or NULL. */
ir_value ir_shared_variable(ir_value value);

/* Whether `test` holds of all that a pointer may start from, through offsets, phis and selects. */
bool ir_all_origins(ir_value pointer, bool (*test)(ir_value origin));

bool ir_is_inline_ptx(ir_value value);

/* Inline PTX that is one instruction of wmma, mma or ldmatrix; and one that is a global load. */
bool ir_is_tensor_operation(ir_value value);
bool ir_is_global_tensor_load(ir_value value);

/* Whether `value` is a parameter that points to a copy of what was passed. */
bool ir_is_byval(ir_value value);

/* Neither atomic nor volatile. */
bool ir_is_plain_load(ir_value value);
bool ir_is_plain_store(ir_value value);

/* The same, or with LLVM's weakest atomic ordering, which may be reordered as freely. */
bool ir_is_unordered_load(ir_value value);
bool ir_is_unordered_store(ir_value value);

/* A call that only tells LLVM something, and becomes no code. */
bool ir_is_hint(ir_value value);

/* Whether an instruction only computes a value from its operands. For some operands that may be
 * undefined behaviour, as in a division by zero. */
bool ir_is_arithmetic(ir_value instruction);

/* Makes such an instruction defined for all operands, poison included, so that it can run where it
 * did not before. Its result stays the same wherever it was defined. */
void ir_make_speculatable(ir_value instruction);

/* Moves an instruction to where the builder is. */
void ir_move(ir_value instruction, ir_builder builder);

/* An addition or a subtraction of floats. */
bool ir_is_sum(ir_value value);

bool ir_has_one_use(ir_value value);

/* What a call states of the pointer at `place`, from 1. */
unsigned ir_argument_alignment(ir_value call, unsigned place);

/* A pointer without its offsets. */
ir_value ir_base(ir_value pointer);

/* Replaces an instruction's uses, and deletes it. */
void ir_replace(ir_value instruction, ir_value replacement);

bool ir_has_attribute(ir_value function, unsigned place, const char *name);
void ir_add_attribute(ir_value function, unsigned place, const char *name);
void ir_set_attribute(ir_value function, unsigned place, const char *name, uint64_t value);
void ir_remove_attribute(ir_value function, unsigned place, const char *name);
void ir_set_text_attribute(ir_value function, const char *name, const char *value);

/* Declares that a function only computes a value from its arguments, and is defined for all. */
void ir_make_pure(ir_value function);

bool ir_has_metadata(ir_value instruction, const char *kind);
ir_value ir_get_metadata(ir_value instruction, const char *kind);

/* A `node` of NULL takes it off. */
void ir_set_metadata(ir_value instruction, const char *kind, ir_metadata node);

/* A builder that inserts before `instruction`, at its place in the source. Dispose of it. */
ir_builder ir_builder_before(ir_value instruction);

/* Calls the function of this name, and declares it if need be. */
ir_value ir_build_call(ir_builder builder, const char *name, ir_type result, ir_value *arguments,
                       unsigned count);

/* Likewise, for a function that only computes a value, whatever its arguments. */
ir_value ir_build_pure_call(ir_builder builder, const char *name, ir_type result,
                            ir_value *arguments, unsigned count);

/* Replaces an instruction by a call that takes its first `count` operands, at most 3. */
void ir_replace_by_call(ir_value instruction, const char *name, unsigned count);

/* The bytes of the constant that `pointer` points to, or NULL. */
const char *ir_constant_bytes(ir_value pointer, size_t *length);

/* Adds the path that a Rust symbol stands for, such as core::option::unwrap_failed. */
void ir_demangle(const char *symbol, ferry_text *text);

/* Starts as {0}; free `items`. */
typedef struct {
    ir_value *items;
    size_t count;
} ir_list;

void ir_list_add(ir_list *list, ir_value value);

/* A map from addresses to numbers. */
typedef ferry_hashmap ir_map;

/* 0 for a key that was never set. */
size_t ir_map_get(const ir_map *map, const void *key);
void ir_map_set(ir_map *map, const void *key, size_t value);

/* Maps to 1 `value`, which may be NULL, and every function and constant that leads to it. */
void ir_find_users(ir_value value, ir_map *users);

/* Whether any operand of `instruction` maps to more than 0. */
bool ir_map_has_operand(const ir_map *map, ir_value instruction);

#endif
