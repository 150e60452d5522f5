/* Refuses what is past a limit of CUDA's, or of ferry's own readers. docs/reference/limitations.md
 * lists them. Those of the manifest are checked as it is read. */
#include "compile/unit.h"
#include "kernel/entries.h"
#include "kernel/type_check.h"
#include "ptx/module.h"

#include <stdlib.h>
#include <string.h>

enum {
    PARAMETER_BYTES = 32764,
    STATIC_SHARED_BYTES = 48 << 10
};

static void check(ferry_unit *unit, const ferry_kernel *kernel, uint64_t count, uint64_t limit,
                  const char *what, const char *advice)
{
    if (count > limit) {
        ferry_unit_refuse_kernel(unit, kernel, "%s %s are past the limit of %s\n  %s",
                                 ferry_grouped(count).digits, what, ferry_grouped(limit).digits,
                                 advice);
    }
}

static uint64_t aligned(uint64_t offset, uint64_t alignment)
{
    return offset + -offset % alignment;
}

static void check_parameters(ferry_unit *unit, const ferry_kernel *kernel)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter *parameter = &kernel->parameters[i];
        uint64_t alignment = parameter->passing == FERRY_PASS_VALUE ? parameter->type->align : 8;
        bytes = aligned(bytes, alignment) + ferry_parameter_size(parameter);
    }
    size_t count = ferry_kernel_entry_parameters(kernel);
    for (size_t i = kernel->parameter_count; i < count; i++) {
        bytes = aligned(bytes, 8) + 8;
    }
    check(unit, kernel, count, FERRY_PARAMETER_LIMIT, "parameters",
          "Gather some in a struct. Each #[len(rest)] and #[variable] adds one.");
    check(unit, kernel, bytes, PARAMETER_BYTES, "bytes of parameters",
          "Pass the large ones in buffers. Each #[len(rest)] and #[variable] adds 8.");
}

ferry_status ferry_limits_check_interfaces(ferry_unit *unit)
{
    const ferry_manifest *manifest = &unit->manifest;
    if (manifest->kernel_count > FERRY_PORT_LIMIT) {
        check(unit, &manifest->kernels[FERRY_PORT_LIMIT], manifest->kernel_count, FERRY_PORT_LIMIT,
              "kernels in a file", "Split the crate.");
    }
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        const ferry_kernel *kernel = &manifest->kernels[i];
        check(unit, kernel, strlen(kernel->name), FERRY_ENTRY_NAME_LIMIT, "characters in a name",
              "Shorten it, and name the C++ kernel with #[kernel(replaces = \"...\")].");
        check_parameters(unit, kernel);
    }
    return FERRY_OK;
}

static uint64_t size_of(const ferry_unit *unit, ir_type type)
{
    return llvm.ABISizeOfType(llvm.GetModuleDataLayout(unit->module), type);
}

/* Lays a variable out after the others of each kernel that reaches it. */
static void add_to_kernels(const ferry_unit *unit, ir_value variable, uint64_t *totals)
{
    ir_map users = {0};
    ir_find_users(variable, &users);
    uint64_t alignment = llvm.GetAlignment(variable);
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        if (ir_map_get(&users, ferry_unit_entry(unit, i))) {
            totals[i] = aligned(totals[i], alignment ? alignment : 1) +
                        size_of(unit, llvm.GlobalGetValueType(variable));
        }
    }
    ferry_hashmap_free(&users);
}

static void check_shared_memory(ferry_unit *unit)
{
    uint64_t *totals = ferry_alloc(unit->manifest.kernel_count + 1, sizeof *totals);
    IR_EACH_GLOBAL (global, unit->module) {
        if (llvm.GetPointerAddressSpace(llvm.TypeOf(global)) == IR_SHARED_SPACE &&
            !llvm.IsDeclaration(global)) {
            add_to_kernels(unit, global, totals);
        }
    }
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        check(unit, &unit->manifest.kernels[i], totals[i], STATIC_SHARED_BYTES,
              "bytes of static shared memory", "Use smaller tiles, or raw::dynamic_shared.");
    }
    free(totals);
}

/* Blames the first kernel that reaches `user`. */
static void check_user(ferry_unit *unit, ir_value user, uint64_t count, uint64_t limit,
                       const char *what, const char *advice)
{
    const ferry_kernel *kernel = count > limit ? ferry_unit_kernel_of(unit, user) : NULL;
    if (kernel) {
        check(unit, kernel, count, limit, what, advice);
    }
}

static void check_alignment(ferry_unit *unit, ir_value user, ir_value variable)
{
    check_user(unit, user, llvm.GetAlignment(variable), FERRY_PTX_MAX_ALIGNMENT,
               "bytes of alignment", "Give the variable's type less.");
}

ferry_status ferry_limits_check_memory(ferry_unit *unit)
{
    check_shared_memory(unit);
    IR_EACH_GLOBAL (global, unit->module) {
        check_alignment(unit, global, global);
    }
    IR_EACH_FUNCTION (function, unit->module) {
        uint64_t bytes = 0;
        IR_EACH_INSTRUCTION (variable, function) {
            if (ir_opcode(variable) == IR_ALLOCA) {
                check_alignment(unit, function, variable);
                bytes = aligned(bytes, llvm.GetAlignment(variable)) +
                        size_of(unit, llvm.GetAllocatedType(variable));
            }
        }
        check_user(unit, function, bytes, FERRY_PTX_MAX_FRAME_BYTES, "bytes of local variables",
                   "Keep the large arrays in buffers.");
    }
    return FERRY_OK;
}
