#include "compile/like/assembly.h"

#include "base/log.h"
#include "compile/ahead.h"
#include "program/binary/cubin.h"

#include <stdlib.h>
#include <string.h>

/* From sm_70 on, an instruction is two words. Its opcode, its result and its sources lie so. */
enum {
    OLDEST_ARCHITECTURE = 70,
    OPCODE_MASK = 0x1ff,
    FMUL = 0x20,
    FADD = 0x21,
    FFMA = 0x23,
    DMUL = 0x28,
    DADD = 0x29,
    DFMA = 0x2b,
    RESULT_SHIFT = 16,
    REGISTERS = 256,
    LONGEST_ENTRY_LIST = 100000 /* that fits in an argument */
};

typedef struct {
    ferry_like_unit *unit;
    uint32_t products[REGISTERS]; /* the line of the product that each was last given; or 0 */
} reader;

/* Where the addend is a constant, the register in its place is the second factor. */
static bool adds_register(uint64_t first_word)
{
    unsigned form = first_word >> 9 & 7;
    return form != 2 && form != 3 && form != 7;
}

static void read_instruction(void *context, uint32_t number, const uint64_t words[2])
{
    reader *self = context;
    if (number >= self->unit->line_count) {
        return;
    }
    ferry_like_line *line = &self->unit->lines[number];
    unsigned opcode = words[0] & OPCODE_MASK;
    bool multiplies = opcode == FMUL || opcode == DMUL;
    bool adds = opcode == FADD || opcode == DADD;
    bool fuses = opcode == FFMA || opcode == DFMA;
    line->multiplies |= multiplies;
    line->adds |= adds;
    line->fuses |= fuses;
    if (fuses && adds_register(words[0]) && !line->addend) {
        line->addend = self->products[words[1] % REGISTERS];
    }
    if (multiplies || adds || fuses) {
        self->products[(words[0] >> RESULT_SHIFT) % REGISTERS] = multiplies ? number : 0;
    }
}

static void list_options(const ferry_like_unit *unit, ferry_strings *options)
{
    ferry_text entries = {0};
    for (size_t i = 0; i < unit->entries.count; i++) {
        ferry_text_printf(&entries, "%s%s", i ? "," : "--entry=", unit->entries.items[i]);
    }
    ferry_strings_printf(options, "--gpu-name=sm_%u%.1s", unit->architecture, &unit->module.suffix);
    ferry_strings_add(options, "--generate-line-info");
    if (unit->relocatable) {
        ferry_strings_add(options, "--compile-only");
    } else if (entries.length < LONGEST_ENTRY_LIST) {
        ferry_strings_add(options, entries.data);
    }
    free(entries.data);
}

static void assemble(ferry_like_unit *unit)
{
    ferry_strings options = {0};
    ferry_text cubin = {0};
    ferry_text errors = {0};
    list_options(unit, &options);
    ferry_ahead_assemble(unit->text, &options, "--like", &cubin, &errors);
    unit->line_count = 2;
    for (const char *at = unit->text; (at = strchr(at, '\n')); at++) {
        unit->line_count++;
    }
    unit->lines = ferry_alloc(unit->line_count, sizeof *unit->lines);
    reader self = {.unit = unit};
    if (!ferry_cubin_each_instruction(cubin.data, cubin.length, read_instruction, &self)) {
        ferry_warn("ptxas does not show how it compiles %s, so --like goes by a model of it\n"
                   "  %.*s\n  Build with the CUDA toolkit that built the program.",
                   unit->entries.items[0], (int)strcspn(ferry_text_view(&errors), "\n"),
                   errors.length ? errors.data : "");
    }
    free(errors.data);
    free(cubin.data);
    ferry_strings_free(&options);
}

ferry_like_line ferry_like_unit_line(ferry_like_unit *unit, uint32_t line)
{
    if (!unit->assembled && unit->entries.count && unit->architecture >= OLDEST_ARCHITECTURE) {
        assemble(unit);
    }
    unit->assembled = true;
    return line < unit->line_count ? unit->lines[line] : (ferry_like_line){0};
}

void ferry_like_unit_free(ferry_like_unit *unit)
{
    free(unit->text);
    free(unit->lines);
    ferry_strings_free(&unit->entries);
    ferry_ptx_module_free(&unit->module);
}
