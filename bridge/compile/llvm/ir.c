#include "compile/llvm/ir.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

ir_value ir_first(ir_value function)
{
    ir_block block = llvm.GetFirstBasicBlock(function);
    return block ? llvm.GetFirstInstruction(block) : NULL;
}

ir_value ir_next(ir_value instruction)
{
    ir_value next = llvm.GetNextInstruction(instruction);
    ir_block block = next ? NULL : llvm.GetNextBasicBlock(llvm.GetInstructionParent(instruction));
    return block ? llvm.GetFirstInstruction(block) : next;
}

ir_value ir_function_of(ir_value instruction)
{
    return llvm.GetBasicBlockParent(llvm.GetInstructionParent(instruction));
}

const char *ir_name(ir_value value)
{
    size_t length;
    const char *name = llvm.GetValueName2(value, &length);
    return length ? name : "";
}

void ir_rename(ir_value value, const char *name)
{
    llvm.SetValueName2(value, name, strlen(name));
}

unsigned ir_opcode(ir_value value)
{
    return llvm.GetInstructionOpcode(value);
}

const char *ir_callee(ir_value value)
{
    ir_value callee = ir_opcode(value) == IR_CALL ? llvm.GetCalledValue(value) : NULL;
    return callee && llvm.IsAFunction(callee) ? ir_name(callee) : "";
}

bool ir_is_float(ir_value value)
{
    return llvm.GetTypeKind(llvm.TypeOf(value)) == IR_FLOAT_TYPE;
}

bool ir_is_real(ir_value value)
{
    return ir_is_float(value) || llvm.GetTypeKind(llvm.TypeOf(value)) == IR_DOUBLE_TYPE;
}

bool ir_is_pointer(ir_value value)
{
    return llvm.GetTypeKind(llvm.TypeOf(value)) == IR_POINTER_TYPE;
}

bool ir_is_byval(ir_value value)
{
    if (!llvm.IsAArgument(value)) {
        return false;
    }
    ir_value function = llvm.GetParamParent(value);
    unsigned place = 0;
    while (llvm.GetParam(function, place++) != value) {
    }
    return ir_has_attribute(function, place, "byval");
}

bool ir_is_plain_load(ir_value value)
{
    return ir_opcode(value) == IR_LOAD && !llvm.GetOrdering(value) && !llvm.GetVolatile(value);
}

static bool is_unordered(ir_value value, unsigned opcode)
{
    return ir_opcode(value) == opcode && llvm.GetOrdering(value) <= IR_UNORDERED &&
           !llvm.GetVolatile(value);
}

bool ir_is_unordered_load(ir_value value)
{
    return is_unordered(value, IR_LOAD);
}

bool ir_is_unordered_store(ir_value value)
{
    return is_unordered(value, IR_STORE);
}

bool ir_is_plain_store(ir_value value)
{
    return ir_opcode(value) == IR_STORE && !llvm.GetOrdering(value) && !llvm.GetVolatile(value);
}

bool ir_is_hint(ir_value value)
{
    const char *callee = ir_callee(value);
    return strcmp(callee, "llvm.assume") == 0 ||
           strcmp(callee, "llvm.experimental.noalias.scope.decl") == 0;
}

bool ir_is_arithmetic(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    if (opcode == IR_CALL) {
        ir_value callee = llvm.GetCalledValue(instruction);
        return *ir_callee(instruction) &&
               ir_has_attribute(callee, IR_WHOLE_FUNCTION, "speculatable") &&
               !ir_has_attribute(callee, IR_WHOLE_FUNCTION, "convergent");
    }
    return (opcode >= IR_ADD && opcode <= IR_XOR) || (opcode >= IR_GEP && opcode <= IR_FCMP) ||
           (opcode >= IR_EXTRACT_ELEMENT && opcode <= IR_INSERT_VALUE) || opcode == IR_SELECT ||
           opcode == IR_ADDRSPACECAST || opcode == IR_FNEG || opcode == IR_FREEZE;
}

/* Divides by 1 in the place of 0. With a sign, x / -1 can overflow, and becomes -x / 1. */
static void guard_divisor(ir_value division)
{
    unsigned opcode = ir_opcode(division);
    ir_value zero = llvm.ConstNull(llvm.TypeOf(division));
    ir_value minus_one = llvm.ConstAllOnes(llvm.TypeOf(division));
    ir_value divisor = llvm.GetOperand(division, 1);
    if (llvm.IsAConstantInt(divisor) && divisor != zero && divisor != minus_one) {
        return;
    }
    ir_builder builder = ir_builder_before(division);
    divisor = llvm.BuildFreeze(builder, divisor, "");
    ir_value replaced = llvm.BuildICmp(builder, IR_EQ, divisor, zero, "");
    if (opcode == IR_SDIV || opcode == IR_SREM) {
        ir_value negates = llvm.BuildICmp(builder, IR_EQ, divisor, minus_one, "");
        replaced = llvm.BuildOr(builder, replaced, negates, "");
        if (opcode == IR_SDIV) {
            ir_value dividend = llvm.GetOperand(division, 0);
            ir_value negated = llvm.BuildBinOp(builder, IR_SUB, zero, dividend, "");
            llvm.SetOperand(division, 0, llvm.BuildSelect(builder, negates, negated, dividend, ""));
        }
    }
    ir_value one = llvm.BuildBinOp(builder, IR_SUB, zero, minus_one, "");
    llvm.SetOperand(division, 1, llvm.BuildSelect(builder, replaced, one, divisor, ""));
    llvm.DisposeBuilder(builder);
}

void ir_make_speculatable(ir_value instruction)
{
    unsigned opcode = ir_opcode(instruction);
    if (opcode == IR_UDIV || opcode == IR_SDIV || opcode == IR_UREM || opcode == IR_SREM) {
        guard_divisor(instruction);
    }
    /* Place 0 is the result. */
    for (unsigned i = 0; opcode == IR_CALL && i <= llvm.GetNumArgOperands(instruction); i++) {
        ir_remove_attribute(instruction, i, "noundef");
    }
}

void ir_move(ir_value instruction, ir_builder builder)
{
    ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
    llvm.InstructionRemoveFromParent(instruction);
    llvm.InsertIntoBuilderWithName(builder, instruction, ir_name(instruction));
    llvm.InstructionSetDebugLoc(instruction, place);
}

bool ir_is_sum(ir_value value)
{
    return ir_opcode(value) == IR_FADD || ir_opcode(value) == IR_FSUB;
}

bool ir_has_one_use(ir_value value)
{
    ir_use first = llvm.GetFirstUse(value);
    return first && !llvm.GetNextUse(first);
}

static bool all_origins(ir_value pointer, bool (*test)(ir_value origin), ir_map *seen)
{
    pointer = ir_base(pointer);
    unsigned opcode = ir_opcode(pointer);
    if (opcode != IR_PHI && opcode != IR_SELECT && opcode != IR_FREEZE) {
        return test(pointer);
    }
    bool all = true;
    bool is_new = !ir_map_get(seen, pointer);
    ir_map_set(seen, pointer, true);
    for (int i = opcode == IR_SELECT; is_new && all && i < llvm.GetNumOperands(pointer); i++) {
        all = all_origins(llvm.GetOperand(pointer, (unsigned)i), test, seen);
    }
    return all;
}

bool ir_all_origins(ir_value pointer, bool (*test)(ir_value origin))
{
    ir_map seen = {0};
    bool all = all_origins(pointer, test, &seen);
    ferry_hashmap_free(&seen);
    return all;
}

ir_value ir_shared_variable(ir_value value)
{
    while (llvm.IsAConstantExpr(value)) {
        value = llvm.GetOperand(value, 0);
    }
    bool is_shared = llvm.IsAGlobalVariable(value) &&
                     llvm.GetPointerAddressSpace(llvm.TypeOf(value)) == IR_SHARED_SPACE;
    return is_shared ? value : NULL;
}

/* The text of inline PTX that is one instruction; else "". */
static const char *lone_instruction(ir_value value)
{
    size_t length = 0;
    const char *text = ir_is_inline_ptx(value)
                           ? llvm.GetInlineAsmAsmString(llvm.GetCalledValue(value), &length)
                           : "";
    return length && memchr(text, ';', length) == text + length - 1 ? text : "";
}

bool ir_is_tensor_operation(ir_value value)
{
    const char *text = lone_instruction(value);
    return ferry_starts_with(text, "wmma.") || ferry_starts_with(text, "mma.") ||
           ferry_starts_with(text, "ldmatrix.");
}

bool ir_is_global_tensor_load(ir_value value)
{
    const char *text = lone_instruction(value);
    return ferry_starts_with(text, "wmma.load.") && strstr(text, ".global.");
}

bool ir_is_inline_ptx(ir_value value)
{
    return ir_opcode(value) == IR_CALL && llvm.IsAInlineAsm(llvm.GetCalledValue(value));
}

unsigned ir_argument_alignment(ir_value call, unsigned place)
{
    ir_attribute align = llvm.GetCallSiteEnumAttribute(
        call, place, llvm.GetEnumAttributeKindForName("align", strlen("align")));
    return align ? (unsigned)llvm.GetEnumAttributeValue(align) : 1;
}

ir_value ir_base(ir_value pointer)
{
    while (ir_opcode(pointer) == IR_GEP) {
        pointer = llvm.GetOperand(pointer, 0);
    }
    return pointer;
}

void ir_replace(ir_value instruction, ir_value replacement)
{
    llvm.ReplaceAllUsesWith(instruction, replacement);
    llvm.InstructionEraseFromParent(instruction);
}

static ir_context context_of(ir_value value)
{
    return llvm.GetTypeContext(llvm.TypeOf(value));
}

static unsigned attribute_kind(const char *name)
{
    return llvm.GetEnumAttributeKindForName(name, strlen(name));
}

bool ir_has_attribute(ir_value function, unsigned place, const char *name)
{
    return llvm.GetEnumAttributeAtIndex(function, place, attribute_kind(name));
}

void ir_add_attribute(ir_value function, unsigned place, const char *name)
{
    ir_set_attribute(function, place, name, 0);
}

void ir_set_attribute(ir_value function, unsigned place, const char *name, uint64_t value)
{
    ir_attribute attribute =
        llvm.CreateEnumAttribute(context_of(function), attribute_kind(name), value);
    if (llvm.IsAFunction(function)) {
        llvm.AddAttributeAtIndex(function, place, attribute);
    } else {
        llvm.AddCallSiteAttribute(function, place, attribute);
    }
}

void ir_remove_attribute(ir_value function, unsigned place, const char *name)
{
    if (llvm.IsAFunction(function)) {
        llvm.RemoveEnumAttributeAtIndex(function, place, attribute_kind(name));
    } else {
        llvm.RemoveCallSiteEnumAttribute(function, place, attribute_kind(name));
    }
}

void ir_set_text_attribute(ir_value function, const char *name, const char *value)
{
    llvm.AddAttributeAtIndex(
        function, IR_WHOLE_FUNCTION,
        llvm.CreateStringAttribute(context_of(function), name, strlen(name), value, strlen(value)));
}

void ir_make_pure(ir_value function)
{
    /* The value 0 makes the first memory(none). */
    static const char *const pure[] = {"memory", "nounwind", "willreturn", "speculatable"};
    for (size_t i = 0; i < FERRY_COUNT_OF(pure); i++) {
        ir_add_attribute(function, IR_WHOLE_FUNCTION, pure[i]);
    }
    ir_remove_attribute(function, IR_WHOLE_FUNCTION, "convergent");
}

bool ir_has_metadata(ir_value instruction, const char *kind)
{
    return ir_get_metadata(instruction, kind);
}

ir_value ir_get_metadata(ir_value instruction, const char *kind)
{
    return llvm.GetMetadata(instruction,
                            llvm.GetMDKindIDInContext(context_of(instruction), kind, strlen(kind)));
}

void ir_set_metadata(ir_value instruction, const char *kind, ir_metadata node)
{
    ir_context context = context_of(instruction);
    llvm.SetMetadata(instruction, llvm.GetMDKindIDInContext(context, kind, strlen(kind)),
                     node ? llvm.MetadataAsValue(context, node) : NULL);
}

ir_builder ir_builder_before(ir_value instruction)
{
    ir_builder builder = llvm.CreateBuilderInContext(context_of(instruction));
    llvm.PositionBuilderBefore(builder, instruction);
    llvm.SetCurrentDebugLocation2(builder, llvm.InstructionGetDebugLoc(instruction));
    return builder;
}

ir_value ir_build_call(ir_builder builder, const char *name, ir_type result, ir_value *arguments,
                       unsigned count)
{
    ir_type *types = ferry_alloc(count + 1, sizeof *types);
    for (unsigned i = 0; i < count; i++) {
        types[i] = llvm.TypeOf(arguments[i]);
    }
    ir_type type = llvm.FunctionType(result, types, count, false);
    free(types);
    ir_module module = llvm.GetGlobalParent(llvm.GetBasicBlockParent(llvm.GetInsertBlock(builder)));
    ir_value function = llvm.GetNamedFunction(module, name);
    return llvm.BuildCall2(builder, type,
                           function ? function : llvm.AddFunction(module, name, type), arguments,
                           count, "");
}

ir_value ir_build_pure_call(ir_builder builder, const char *name, ir_type result,
                            ir_value *arguments, unsigned count)
{
    ir_value call = ir_build_call(builder, name, result, arguments, count);
    ir_make_pure(llvm.GetCalledValue(call));
    return call;
}

void ir_replace_by_call(ir_value instruction, const char *name, unsigned count)
{
    ir_value arguments[3];
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = llvm.GetOperand(instruction, i);
    }
    ir_builder builder = ir_builder_before(instruction);
    ir_replace(instruction,
               ir_build_call(builder, name, llvm.TypeOf(instruction), arguments, count));
    llvm.DisposeBuilder(builder);
}

const char *ir_constant_bytes(ir_value pointer, size_t *length)
{
    ir_value contents = llvm.IsAGlobalVariable(pointer) ? llvm.GetInitializer(pointer) : NULL;
    return contents && llvm.IsAConstantDataArray(contents) && llvm.IsConstantString(contents)
               ? llvm.GetAsString(contents, length)
               : NULL;
}

/* In Rust's v0 mangling a name is its length and then its letters. Hashes and references back,
 * which run from s or B to an underscore, are left out. */
void ir_demangle(const char *symbol, ferry_text *text)
{
    if (!ferry_starts_with(symbol, "_R")) {
        ferry_text_add(text, symbol);
        return;
    }
    const char *separator = "";
    for (const char *at = symbol + 2; *at;) {
        if (isdigit((unsigned char)*at)) {
            char *name;
            size_t length = strtoul(at, &name, 10);
            name += *name == '_';
            length = strnlen(name, length);
            ferry_text_printf(text, "%s%.*s", length ? separator : "", (int)length, name);
            separator = "::";
            at = name + length;
        } else {
            at += *at == 's' || *at == 'B' ? strcspn(at, "_") : 1;
        }
    }
}

void ir_list_add(ir_list *list, ir_value value)
{
    *FERRY_APPEND(list->items, list->count) = value;
}

size_t ir_map_get(const ir_map *map, const void *key)
{
    const size_t *value = ferry_hashmap_find(map, &key, sizeof key);
    return value ? *value : 0;
}

void ir_map_set(ir_map *map, const void *key, size_t value)
{
    *(size_t *)ferry_hashmap_enter(map, &key, sizeof key, sizeof value) = value;
}

void ir_find_users(ir_value value, ir_map *users)
{
    if (!value || ir_map_get(users, value)) {
        return;
    }
    ir_map_set(users, value, true);
    IR_EACH_USE (use, value) {
        ir_value user = llvm.GetUser(use);
        ir_find_users(ir_opcode(user) ? ir_function_of(user) : user, users);
    }
}

bool ir_map_has_operand(const ir_map *map, ir_value instruction)
{
    bool found = false;
    for (int i = 0; i < llvm.GetNumOperands(instruction) && !found; i++) {
        found = ir_map_get(map, llvm.GetOperand(instruction, (unsigned)i));
    }
    return found;
}
