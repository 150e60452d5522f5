/* Marks the loads from read-only buffers. LLVM can then move them past stores, and they go through
 * the GPU's read-only cache.
 *
 *     x = load b[i]       =>      x = load b[i], !invariant.load
 *
 * A load is marked only if every pointer that its address may come from is that of a buffer which
 * the launch checks keep apart from all written ones. Such a pointer is one of these:
 *
 * - an entry's parameter that the manifest calls a buffer;
 * - the first word of one that it calls a slice;
 * - the result of ferry.inner_buffer, for a buffer whose pointer lies in a by-value parameter. The
 *   field itself is a raw pointer, which may reach beyond the buffer. This pass removes the calls.
 *
 * A kernel that waits for the one before it has no such loads, since they could overtake the wait.
 *
 * A variable has a parameter of its own after all those. The entry says what is known of it. */
#include "compile/unit.h"

#include <string.h>

/* Bytes inside one of an entry's parameters. */
typedef struct {
    ir_value parameter;
    uint64_t offset;
} place;

/* Where the entry was passed `pointer`. `parameter` is NULL if it was not. */
static place place_of(ir_value entry, ir_value pointer)
{
    if (ir_opcode(pointer) != IR_LOAD) {
        return (place){llvm.IsAArgument(pointer) && !ir_is_byval(pointer) ? pointer : NULL, 0};
    }
    ir_value address = llvm.GetOperand(pointer, 0);
    uint64_t offset = 0;
    if (ir_opcode(address) == IR_GEP && llvm.GetNumOperands(address) == 2 &&
        llvm.IsAConstantInt(llvm.GetOperand(address, 1))) {
        ir_layout layout = llvm.GetModuleDataLayout(llvm.GetGlobalParent(entry));
        offset = llvm.ConstIntGetZExtValue(llvm.GetOperand(address, 1)) *
                 llvm.ABISizeOfType(layout, llvm.GetGEPSourceElementType(address));
        address = llvm.GetOperand(address, 0);
    }
    return (place){ir_is_byval(address) ? address : NULL, offset};
}

/* The buffer whose pointer this is, or NULL. */
static const ferry_parameter *buffer_of(const ferry_kernel *kernel, ir_value entry,
                                        ir_value pointer)
{
    bool is_inner = strcmp(ir_callee(pointer), FERRY_INNER_BUFFER) == 0;
    place passed = place_of(entry, is_inner ? llvm.GetOperand(pointer, 0) : pointer);
    const ferry_parameter *candidates = is_inner ? kernel->inner_buffers : kernel->parameters;
    size_t count = is_inner ? kernel->inner_buffer_count : kernel->parameter_count;
    for (unsigned i = 0; i < count; i++) {
        const ferry_parameter *buffer = &candidates[i];
        if (buffer->passing != FERRY_PASS_VALUE && buffer->offset == passed.offset &&
            llvm.GetParam(entry, is_inner ? buffer->owner : i) == passed.parameter) {
            return buffer;
        }
    }
    return NULL;
}

bool ferry_is_buffer(const ferry_kernel *kernel, ir_value entry, ir_value pointer)
{
    return buffer_of(kernel, entry, pointer) != NULL;
}

static bool is_read_only(const ferry_kernel *kernel, ir_value entry, ir_value pointer, ir_map *seen)
{
    pointer = ir_base(pointer);
    unsigned opcode = ir_opcode(pointer);
    if (opcode != IR_PHI && opcode != IR_SELECT) {
        const ferry_parameter *buffer = buffer_of(kernel, entry, pointer);
        return buffer && !buffer->written && !buffer->in_place;
    }
    if (ir_map_get(seen, pointer)) {
        return true;
    }
    ir_map_set(seen, pointer, true);
    bool all = true;
    for (int i = opcode == IR_SELECT; i < llvm.GetNumOperands(pointer) && all; i++) {
        ir_value choice = llvm.GetOperand(pointer, (unsigned)i);
        /* Null is the None of an Option<&T>, through which nothing is loaded. */
        all = llvm.IsNull(choice) || is_read_only(kernel, entry, choice, seen);
    }
    return all;
}

bool ferry_is_read_only(const ferry_kernel *kernel, ir_value entry, ir_value pointer)
{
    ir_map seen = {0};
    bool found = llvm.IsNull(pointer) || is_read_only(kernel, entry, pointer, &seen);
    ferry_hashmap_free(&seen);
    return found;
}

ferry_status ferry_invariant_loads_mark(ferry_unit *unit)
{
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        ir_value entry = ferry_unit_entry(unit, i);
        IR_EACH_INSTRUCTION (load, entry) {
            ir_map seen = {0};
            if (ir_is_plain_load(load) && !unit->manifest.kernels[i].dependent &&
                is_read_only(&unit->manifest.kernels[i], entry, llvm.GetOperand(load, 0), &seen)) {
                ir_set_metadata(load, "invariant.load",
                                llvm.MDNodeInContext2(unit->context, NULL, 0));
            }
            ferry_hashmap_free(&seen);
        }
    }
    ir_value marker = llvm.GetNamedFunction(unit->module, FERRY_INNER_BUFFER);
    IR_EACH (use, marker ? llvm.GetFirstUse(marker) : NULL, llvm.GetNextUse) {
        ir_replace(llvm.GetUser(use), llvm.GetOperand(llvm.GetUser(use), 0));
    }
    return FERRY_OK;
}
