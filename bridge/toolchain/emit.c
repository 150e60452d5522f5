/* Writes the PTX. Nothing in it depends on where the build ran. */
#include "toolchain/unit.h"

#include "core/log.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Rust's symbols hold hashes of paths. A Rust name has no $, so none of these is a kernel's. */
static void name_plainly(ir_value symbol, size_t *count)
{
    if (llvm.IsDeclaration(symbol) || llvm.GetLinkage(symbol) == IR_EXTERNAL) {
        return;
    }
    ferry_text name = {0};
    const char *old = ir_name(symbol);
    ir_demangle(ferry_starts_with(old, "alloc_") || ferry_starts_with(old, "anon.") ? "constant"
                                                                                    : old,
                &name);
    ferry_text plain = {0};
    if (llvm.IsAGlobalVariable(symbol) && !llvm.IsGlobalConstant(symbol) &&
        llvm.GetPointerAddressSpace(llvm.TypeOf(symbol)) != IR_SHARED_SPACE) {
        ferry_text_add(&plain, FERRY_STATIC_PREFIX);
    }
    for (const char *at = ferry_text_view(&name); *at && *at != '.'; at++) {
        ferry_text_printf(&plain, "%c", isalnum((unsigned char)*at) ? *at : '_');
    }
    ferry_text_printf(&plain, "$%zu", ++*count);
    ir_rename(symbol, plain.data);
    free(plain.data);
    free(name.data);
}

static void name_symbols(ferry_unit *unit)
{
    size_t count = 0;
    IR_EACH_GLOBAL (global, unit->module) {
        name_plainly(global, &count);
    }
    IR_EACH_FUNCTION (function, unit->module) {
        name_plainly(function, &count);
    }
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        const ferry_kernel *kernel = &unit->manifest.kernels[i];
        ir_value entry = ferry_unit_entry(unit, i);
        ir_rename(entry, kernel->name);
        if (strcmp(ir_name(entry), kernel->name) != 0) {
            ferry_log("%s:%u: the name %s is taken in PTX\n"
                      "  Rename the kernel, and give it #[kernel(replaces = \"%s\")].",
                      kernel->file, kernel->line, kernel->name, kernel->name);
            unit->failed = true;
        }
    }
}

/* A profiler or a checker should point at the user's line, not into the crates that it calls. */
static void attribute_lines(const ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (instruction, function) {
            llvm.InstructionSetDebugLoc(instruction, ferry_unit_place(unit, instruction));
        }
    }
}

/* LLVM cannot negate a branch in PTX, so it writes "@p bra NEXT; bra.uni COLD; NEXT:". ptxas takes
 * COLD for the likely way, and puts it in the middle of the hot code. This adds "@!p bra COLD;" in
 * their place, and returns how much of `text` that stands for, or 0. */
static size_t negate_branch(const char *text, ferry_text *ptx)
{
    char lines[256] = {0};
    char predicate[32];
    char taken[64];
    char other[64];
    char next[64];
    int length = 0;
    memcpy(lines, text, strnlen(text, sizeof lines - 1));
    if (sscanf(lines, " @%31[%p0-9] bra %63[^;]; bra.uni %63[^;];%n %63[^:\n]", predicate, taken,
               other, &length, next) != 4 ||
        strcmp(taken, next) != 0) {
        return 0;
    }
    ferry_text_printf(ptx, "\t@!%s bra \t%s;", predicate, other);
    return (size_t)length;
}

static void copy_assembly(const char *text, ferry_text *ptx)
{
    while (*text) {
        text += ferry_starts_with(text, "\t@") ? negate_branch(text, ptx) : 0;
        const char *end = strchrnul(text, '\n');
        end += *end != '\0';
        ferry_text_append(ptx, text, (size_t)(end - text));
        text = end;
    }
}

ferry_status ferry_emit(ferry_unit *unit, ferry_text *ptx)
{
    enum {
        ASSEMBLY = 0,
        RETURN_STATUS = 2
    };
    name_symbols(unit);
    attribute_lines(unit);
    char *problem = NULL;
    ir_buffer buffer = NULL;
    if (llvm.VerifyModule(unit->module, RETURN_STATUS, &problem) ||
        llvm.TargetMachineEmitToMemoryBuffer(unit->machine, unit->module, ASSEMBLY, &problem,
                                             &buffer)) {
        ferry_log("LLVM cannot compile these kernels for the GPU: %s", problem);
        unit->failed = true;
    } else {
        ferry_text assembly = {0};
        ferry_text_append(&assembly, llvm.GetBufferStart(buffer), llvm.GetBufferSize(buffer));
        copy_assembly(ferry_text_view(&assembly), ptx);
        free(assembly.data);
        llvm.DisposeMemoryBuffer(buffer);
    }
    llvm.DisposeMessage(problem);
    return unit->failed ? FERRY_INVALID : FERRY_OK;
}
