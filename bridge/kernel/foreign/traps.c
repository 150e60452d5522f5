#include "kernel/foreign/traps.h"

#include "kernel/manifest.h"

#include <stddef.h>

#define LABEL "$ferry_trap_%zu"

static void add_store(size_t offset, const char *value, ferry_text *out)
{
    ferry_text_printf(out, "\tst.volatile.global.b32 [%%ferry_report+%zu], %s;\n", offset, value);
}

static void add_coordinates(size_t offset, const char *name, ferry_text *out)
{
    for (size_t axis = 0; axis < 3; axis++) {
        ferry_text_printf(out, "\tmov.u32 %%ferry_word, %s.%c;\n", name, "xyz"[axis]);
        add_store(offset + 4 * axis, "%ferry_word", out);
    }
}

/* ferry_panic_control has the protocol. */
static void add_report(size_t site, uint32_t kernel, ferry_text *out)
{
    ferry_text_printf(out,
                      "{\n\t.reg .b64 %%ferry_report;\n\t.reg .b32 %%ferry_word;\n"
                      "\t.reg .pred %%ferry_test;\n"
                      "\tld.volatile.global.b64 %%ferry_report, [" FERRY_PANIC_SYMBOL "];\n"
                      "\tsetp.eq.b64 %%ferry_test, %%ferry_report, 0;\n"
                      "\t@%%ferry_test trap;\n"
                      "\tatom.global.exch.b32 %%ferry_word, [" FERRY_PANIC_SYMBOL "+%zu], 1;\n"
                      "\tsetp.ne.b32 %%ferry_test, %%ferry_word, 0;\n"
                      "\t@%%ferry_test exit;\n",
                      offsetof(ferry_panic_control, claimed));
    ferry_text_printf(out, "\tst.volatile.global.b32 [%%ferry_report+%zu], %u;\n",
                      offsetof(ferry_panic_report, kernel), kernel);
    add_coordinates(offsetof(ferry_panic_report, block), "%ctaid", out);
    add_coordinates(offsetof(ferry_panic_report, thread), "%tid", out);
    ferry_text_printf(out,
                      "\tmembar.sys;\n\tst.volatile.global.b32 [%%ferry_report], %zu;\n"
                      "\tmembar.sys;\n"
                      "\tld.volatile.global.b32 %%ferry_word, [" FERRY_PANIC_SYMBOL "+%zu];\n"
                      "\tsetp.eq.b32 %%ferry_test, %%ferry_word, 0;\n"
                      "\t@%%ferry_test trap;\n\texit;\n\t}",
                      site, offsetof(ferry_panic_control, survive));
}

void ferry_foreign_edit_traps(ferry_foreign_traps *traps, const ferry_ptx_function *function,
                              uint32_t kernel, ferry_ptx_edits *edits)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        if (!FERRY_PTX_IS(at->opcode, "trap")) {
            continue;
        }
        const char *path;
        uint32_t line;
        if (!ferry_ptx_source_find(traps->module, function, at, &path, &line) || !line) {
            path = traps->path;
            line = at->line;
        }
        ferry_text_add(&traps->records, "panic");
        ferry_manifest_quote(path, &traps->records);
        ferry_text_printf(&traps->records,
                          " %u \"a trap, such as a failed bounds check ends in\"\n", line);
        ferry_text *out = ferry_ptx_replace(edits, at->span);
        if (at->guard) {
            ferry_text_printf(out, "%.*s bra " LABEL ";\n\tbra " LABEL "_passed;\n" LABEL ":\n\t",
                              (int)(at->guard->span.end - at->span.start),
                              traps->text + at->span.start, i, i, i);
        }
        add_report(++traps->count, kernel, out);
        if (at->guard) {
            ferry_text_printf(out, "\n" LABEL "_passed:", i);
        }
    }
}
