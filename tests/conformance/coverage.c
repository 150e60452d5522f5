/* Prints what the CPU device supports and the given files of cases do not use: a form, one of its
 * suffixes, or a special register. With no files, prints all forms and registers. */
#include "conformance/cases.h"
#include "cpu/machine/decode/decode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_strings opcodes;
    const ferry_ptx_opcode **decoded; /* of each of those */
    const ferry_form **forms;
    ferry_arena arena;
    ferry_strings names;
} usage;

static void add_once(ferry_strings *list, const char *string)
{
    if (!ferry_strings_contain(list, string)) {
        ferry_strings_add(list, string);
    }
}

static void note_function(const ferry_ptx_function *function, usage *used)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        add_once(&used->opcodes, instruction->opcode->text);
        for (size_t k = 0; k < instruction->operand_count; k++) {
            if (instruction->operands[k].kind == FERRY_PTX_UNRESOLVED) {
                add_once(&used->names, instruction->operands[k].name);
            }
        }
    }
}

static void note_file(const char *path, usage *used)
{
    suite cases = suite_read(path, NULL);
    ferry_ptx_module module;
    if (ferry_ptx_module_parse(cases.ptx.data, cases.ptx.length, &module) != FERRY_OK) {
        exit(FERRY_EXIT_TROUBLE);
    }
    for (size_t i = 0; i < module.function_count; i++) {
        note_function(&module.functions[i], used);
    }
    ferry_ptx_module_free(&module);
    suite_free(&cases);
}

/* Without a suffix, whether the form is used at all. */
static bool is_used(const usage *used, const ferry_form *form, const char *suffix)
{
    for (size_t i = 0; i < used->opcodes.count; i++) {
        if (used->forms[i] == form && (!suffix || FERRY_PTX_HAS(used->decoded[i], suffix))) {
            return true;
        }
    }
    return false;
}

static void decode_opcodes(usage *used)
{
    used->decoded = ferry_arena_alloc(&used->arena, used->opcodes.count, sizeof *used->decoded);
    used->forms = ferry_arena_alloc(&used->arena, used->opcodes.count, sizeof *used->forms);
    for (size_t i = 0; i < used->opcodes.count; i++) {
        used->decoded[i] = ferry_ptx_opcode_decode(used->opcodes.items[i], &used->arena);
        used->forms[i] = ferry_form_find(used->decoded[i]);
    }
}

static size_t report_form(const usage *used, const ferry_form *form)
{
    size_t missing = 0;
    if (!is_used(used, form, NULL)) {
        printf("no case for %s\n", form->pattern);
        return 1;
    }
    for (const char *at = strchr(form->pattern, '.'); at; at = strchr(at + 1, '.')) {
        char *suffix = ferry_strndup(at, 1 + strcspn(at + 1, ".|? "));
        if (!is_used(used, form, suffix)) {
            printf("no case for %s in %s\n", suffix, form->pattern);
            missing++;
        }
        free(suffix);
    }
    return missing;
}

int main(int count, char **arguments)
{
    usage used = {0};
    size_t missing = 0;
    for (int i = 1; i < count; i++) {
        note_file(arguments[i], &used);
    }
    decode_opcodes(&used);
    for (size_t i = 0; ferry_form_at(i); i++) {
        if (count == 1) {
            puts(ferry_form_at(i)->pattern);
        } else {
            missing += report_form(&used, ferry_form_at(i));
        }
    }
    for (size_t i = 0; ferry_special_at(i); i++) {
        if (count == 1) {
            puts(ferry_special_at(i));
        } else if (!ferry_strings_contain(&used.names, ferry_special_at(i))) {
            printf("no case for %s\n", ferry_special_at(i));
            missing++;
        }
    }
    ferry_strings_free(&used.opcodes);
    ferry_arena_free(&used.arena);
    ferry_strings_free(&used.names);
    return missing > 0;
}
