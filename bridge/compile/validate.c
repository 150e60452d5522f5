/* Checks the PTX before it is written: that ptxas takes the user's inline PTX, that ferry's own
 * parser takes all of it, and that each function keeps its float policy. An LLVM that ignored an
 * attribute would otherwise change the bits in silence. */
#include "base/log.h"
#include "compile/ahead.h"
#include "compile/unit.h"
#include "ptx/module.h"
#include "ptx/outline.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_ptx_token function;
    uint64_t file;
    uint64_t line;
} origin;

static uint64_t take_integer(ferry_ptx_lexer *lexer)
{
    uint64_t value = 0;
    ferry_ptx_token_integer(ferry_ptx_lexer_next(lexer), &value);
    return value;
}

/* It goes by tokens, since the PTX may not parse. */
static origin origin_of(const ferry_text *ptx, unsigned long line)
{
    origin found = {.function.text = ""};
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx->data, ptx->length);
    ferry_ptx_definition at;
    while (ferry_ptx_outline_next(&lexer, &at) && lexer.line < line) {
    }
    found.function = at.name.text ? at.name : found.function;
    lexer = at.all;
    for (ferry_ptx_token token;
         (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END && token.line <= line;) {
        if (ferry_ptx_token_is(token, ".loc")) {
            found.file = take_integer(&lexer);
            found.line = take_integer(&lexer);
        }
    }
    return found;
}

static char *file_of(const ferry_text *ptx, uint64_t number)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx->data, ptx->length);
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_token_is(token, ".file") && take_integer(&lexer) == number &&
            (token = ferry_ptx_lexer_next(&lexer)).length >= 2) {
            return ferry_strndup(token.text + 1, token.length - 2);
        }
    }
    return NULL;
}

/* Logs an error at the place in the source that `line` of the PTX comes from. */
static void refuse_line(ferry_unit *unit, const ferry_text *ptx, unsigned long line,
                        const char *message)
{
    origin from = origin_of(ptx, line);
    char *name = ferry_strndup(from.function.text, from.function.length);
    char *file = from.line ? file_of(ptx, from.file) : NULL;
    const ferry_kernel *kernel =
        ferry_unit_kernel_of(unit, llvm.GetNamedFunction(unit->module, name));
    if (kernel) {
        ferry_kernel placed = *kernel;
        placed.file = file ? file : kernel->file;
        placed.line = file ? (uint32_t)from.line : kernel->line;
        ferry_unit_refuse_kernel(unit, &placed, "%s", message);
    } else {
        ferry_log("%s: %s", unit->request->source, message);
        unit->failed = true;
    }
    free(file);
    free(name);
}

/* `report` is that of a reader of PTX, which names a line. The cause follows ": " after that. */
static void refuse_as_reported(ferry_unit *unit, const ferry_text *ptx, const char *reader,
                               const char *report, const char *advice)
{
    const char *line = strstr(report, "line ");
    const char *cause = line ? strstr(line, ": ") : NULL;
    cause = cause ? cause + strlen(": ") : report;
    char *message = ferry_format("%s does not take this PTX: %.*s%s", reader,
                                 (int)strcspn(cause, "\n"), cause, advice);
    refuse_line(unit, ptx, line ? strtoul(line + strlen("line "), NULL, 10) : 0, message);
    free(message);
}

static ferry_status check_with_ptxas(ferry_unit *unit, const ferry_text *ptx)
{
    ferry_text errors = {0};
    ferry_status status = ferry_ahead_check(ptx->data, &errors);
    if (errors.length) {
        refuse_as_reported(
            unit, ptx, "ptxas", errors.data,
            strstr(errors.data, "requires .target sm_") &&
                    ferry_ptx_target_read(ptx->data) < FERRY_PTX_NEWEST_TARGET
                ? "\n  Ask for that architecture, as in #[kernel(arch = \"sm_80\")]. "
                  "The newest is sm_90."
                : "\n  Inline PTX can use the instructions of PTX 8.1, up to sm_90.");
    }
    free(errors.data);
    return status;
}

/* One kernel's target would hide that ferry takes another's instructions for older than they are.
 */
static ferry_status check_each_target(ferry_unit *unit, const ferry_text *ptx)
{
    ferry_status status = check_with_ptxas(unit, ptx);
    ferry_ptx_target *targets;
    size_t count = ferry_ptx_targets_find(ptx->data, &targets);
    for (size_t i = 0; i < count && status == FERRY_OK && !unit->failed; i++) {
        size_t first = 0;
        while (targets[first].architecture != targets[i].architecture) {
            first++;
        }
        char *fitted = first == i ? ferry_ptx_target_fit(ptx->data, targets[i].architecture) : NULL;
        if (fitted) {
            status =
                check_with_ptxas(unit, &(ferry_text){.data = fitted, .length = strlen(fitted)});
        }
        free(fitted);
    }
    ferry_ptx_targets_free(targets, count);
    return status;
}

/* An instruction whose mnemonic and type a rule lists must have `mark` in its opcode, or must not.
 * It is excused where the function calls an intrinsic that asks for just that, as `div_rounded` and
 * parts of libdevice do. */
typedef struct {
    bool fast;
    const char *mnemonics;
    const char *type;
    const char *mark;
    bool wanted;
    const char *intrinsics; /* how the name of one that excuses it begins */
    const char *promise;
} rule;

#define FLUSHABLE " add sub mul fma div rcp sqrt min max setp "
#define NVVM "llvm.nvvm."

static const rule rules[] = {
    {true, FLUSHABLE, ".f32", ".ftz", true, NVVM, "flushes f32 subnormals"},
    {true, " div rcp sqrt ", ".f32", ".approx", true, NVVM, "approximates f32 division and roots"},
    {true, " div rcp sqrt ", ".f64", ".approx", false, NVVM, "rounds f64 division and roots"},
    {true, " add sub mul ", ".f", ".r", true, NULL, "leaves ptxas nothing to fuse"},
    {true, " fma mad ", ".f", "ma", false, "llvm.", "leaves LLVM nothing to fuse"},
    {false, FLUSHABLE, ".f32", ".ftz", false, NVVM, "keeps subnormals"},
    {false, " div rcp sqrt ", ".f", ".r", true, NVVM, "rounds division and roots"},
    {false, " add sub mul ", ".f", ".r", true, NULL, "leaves ptxas nothing to fuse"},
    {false, " fma mad ", ".f", "ma", false, "llvm.", "leaves LLVM nothing to fuse"},
};

static bool is_excused(const rule *broken, const char *mnemonic, const ferry_strings *intrinsics)
{
    const char *operation = strcmp(mnemonic, "sub") == 0 ? "add" : mnemonic;
    for (size_t i = 0; broken->intrinsics && i < intrinsics->count; i++) {
        const char *name = intrinsics->items[i];
        const char *rest =
            ferry_starts_with(name, broken->intrinsics) ? strstr(name, operation) : NULL;
        if (rest && (strstr(rest, broken->mark) != NULL) != broken->wanted) {
            return true;
        }
    }
    return false;
}

static const rule *broken_by(const char *opcode, bool fast, const ferry_strings *intrinsics)
{
    const char *type = strrchr(opcode, '.');
    if (!type || !ferry_starts_with(type, ".f")) {
        return NULL;
    }
    char *mnemonic = ferry_strndup(opcode, strcspn(opcode, "."));
    char *word = ferry_format(" %s ", mnemonic);
    const rule *broken = NULL;
    for (const rule *each = rules; each < rules + FERRY_COUNT_OF(rules) && !broken; each++) {
        if (each->fast == fast && strstr(each->mnemonics, word) &&
            ferry_starts_with(type, each->type) &&
            (strstr(opcode, each->mark) != NULL) != each->wanted &&
            !is_excused(each, mnemonic, intrinsics)) {
            broken = each;
        }
    }
    free(word);
    free(mnemonic);
    return broken;
}

/* Whether each line, from 1, is inline PTX, which says what it means. Free the result. */
static bool *find_inline_lines(const ferry_text *ptx)
{
    bool *lines = NULL;
    size_t count = 0;
    bool inside = false;
    *FERRY_APPEND(lines, count) = false;
    for (const char *at = ptx->data; *at; at += *at == '\n') {
        inside = ferry_starts_with(at, "\t// begin inline asm") ||
                 (inside && !ferry_starts_with(at, "\t// end inline asm"));
        *FERRY_APPEND(lines, count) = inside;
        at = strchrnul(at, '\n');
    }
    return lines;
}

static void check_policy(ferry_unit *unit, const ferry_text *ptx, const ferry_ptx_function *code,
                         const bool *inline_lines)
{
    ir_value function = llvm.GetNamedFunction(unit->module, code->name);
    ferry_strings intrinsics = {0};
    IR_EACH (call, function ? ir_first(function) : NULL, ir_next) {
        const char *name = ir_callee(call);
        if (ferry_starts_with(name, "llvm.") && !ferry_strings_contain(&intrinsics, name)) {
            ferry_strings_add(&intrinsics, name);
        }
    }
    const rule *broken = NULL;
    for (size_t i = 0; function && i < code->instruction_count && !broken; i++) {
        const ferry_ptx_instruction *instruction = &code->instructions[i];
        broken = inline_lines[instruction->line]
                     ? NULL
                     : broken_by(instruction->opcode->text, ferry_is_fast(function), &intrinsics);
        if (broken) {
            char *message = ferry_format("its float policy %s, but this rustc's LLVM wrote %s\n"
                                         "  Build it with another release of Rust.",
                                         broken->promise, instruction->opcode->text);
            refuse_line(unit, ptx, instruction->line, message);
            free(message);
        }
    }
    ferry_strings_free(&intrinsics);
}

static void keep_message(void *text, const char *message)
{
    ferry_text_add(text, message);
}

static void check_parsed(ferry_unit *unit, const ferry_text *ptx)
{
    ferry_ptx_module module = {0};
    ferry_text report = {0};
    ferry_log_hook before = ferry_log_redirect(keep_message, &report);
    ferry_status status = ferry_ptx_module_parse(ptx->data, ptx->length, &module);
    ferry_log_redirect(before.sink, before.context);
    if (status == FERRY_OK) {
        bool *inline_lines = find_inline_lines(ptx);
        for (size_t i = 0; i < module.function_count; i++) {
            check_policy(unit, ptx, &module.functions[i], inline_lines);
        }
        free(inline_lines);
        ferry_ptx_module_free(&module);
    } else {
        refuse_as_reported(unit, ptx, "ferry", ferry_text_view(&report), "");
    }
    free(report.data);
}

ferry_status ferry_validate(ferry_unit *unit, const ferry_text *ptx, bool has_inline_ptx)
{
    ferry_status status = has_inline_ptx ? check_each_target(unit, ptx) : FERRY_OK;
    if (status == FERRY_OK && !unit->failed) {
        check_parsed(unit, ptx);
    }
    return unit->failed ? FERRY_INVALID : status;
}
