/* Writes the PTX. Nothing in it depends on where the build ran. */
#include "compile/unit.h"

#include "compile/narrow_stores.h"
#include "ptx/edit.h"
#include "ptx/outline.h"
#include "ptx/rewrite/reductions.h"
#include "ptx/target.h"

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

/* The words that ptxas does not take for names. */
static bool is_reserved(const char *name)
{
    static const char *const words[] = {"WARP_SZ", "function_name", "inlined_at", "A7"};
    bool found = false;
    for (size_t i = 0; i < FERRY_COUNT_OF(words); i++) {
        found |= strcmp(name, words[i]) == 0;
    }
    return found;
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
        if (strcmp(ir_name(entry), kernel->name) != 0 || is_reserved(kernel->name)) {
            ferry_unit_refuse_kernel(
                unit, kernel,
                "the name %s is taken in PTX\n"
                "  Rename the kernel, and give it #[kernel(replaces = \"%s\")].",
                kernel->name, kernel->name);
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

/* What LLVM does not write for sm_70: a kernel's clusters, and the architecture that it asks for.
 */
static void add_requirements(const ferry_kernel *kernel, ferry_ptx_span brace,
                             ferry_ptx_edits *edits)
{
    ferry_text *text = ferry_ptx_replace(edits, brace);
    const uint32_t *cluster = kernel->cluster;
    if (cluster[0]) {
        ferry_text_printf(text, ".explicitcluster\n.reqnctapercluster %u, %u, %u\n", cluster[0],
                          cluster[1], cluster[2]);
    }
    ferry_text_add(text, "{");
    if (kernel->architecture) {
        ferry_text_printf(text, "\n\t" FERRY_PTX_TARGET_MARK "%u", kernel->architecture);
    }
}

static void set_targets(const ferry_unit *unit, ferry_text *ptx)
{
    ferry_ptx_edits edits = {0};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx->data, ptx->length);
    for (ferry_ptx_definition next; ferry_ptx_outline_next(&lexer, &next);) {
        for (size_t i = 0; next.is_kernel && next.has_body && i < unit->manifest.kernel_count;
             i++) {
            if (ferry_ptx_token_is(next.name, unit->manifest.kernels[i].name)) {
                uint32_t brace = (uint32_t)(next.head.end - ptx->data);
                add_requirements(&unit->manifest.kernels[i], (ferry_ptx_span){brace, brace + 1},
                                 &edits);
            }
        }
    }
    ferry_ptx_edits_make(&edits, ptx);
    ferry_ptx_target_raise(ptx);
}

/* rustc marks each asm! with its place. Those of the ferry crate are known to assemble. */
static bool has_inline_ptx(const ferry_unit *unit)
{
    bool found = false;
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (call, function) {
            found |= ir_opcode(call) == IR_CALL && ir_has_metadata(call, "srcloc") &&
                     ferry_unit_place(unit, call) == llvm.InstructionGetDebugLoc(call);
        }
    }
    return found;
}

ferry_status ferry_emit(ferry_unit *unit, ferry_text *ptx)
{
    bool unchecked = has_inline_ptx(unit);
    name_symbols(unit);
    attribute_lines(unit);
    ferry_text assembly = {0};
    ferry_status status = unit->failed ? FERRY_INVALID : ferry_backend_run(unit, &assembly);
    if (status == FERRY_OK) {
        copy_assembly(ferry_text_view(&assembly), ptx);
        set_targets(unit, ptx);
        status = ferry_validate(unit, ptx, unchecked);
    }
    if (status == FERRY_OK) {
        ferry_compile_back_edges_straighten(ptx);
        ferry_compile_narrow_stores_mask(ptx);
    }
    if (status == FERRY_OK && strstr(ptx->data, "\tatom.")) {
        ferry_ptx_write_reductions(ptx);
    }
    free(assembly.data);
    return status;
}

ferry_status ferry_emit_quickly(ferry_unit *unit, ferry_text *ptx)
{
    name_symbols(unit);
    ferry_status status = unit->failed ? FERRY_INVALID : ferry_backend_run_quickly(unit, ptx);
    if (status == FERRY_OK) {
        set_targets(unit, ptx);
        ferry_compile_narrow_stores_mask(ptx);
    }
    return status;
}
