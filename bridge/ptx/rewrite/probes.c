#include "ptx/rewrite/probes.h"

#include "ptx/edit.h"
#include "ptx/instruction.h"

#include <stdlib.h>
#include <string.h>

#define TOOL_PREFIX "ferry_shadow_" /* of the functions that a twin has besides its kernel's */

/* A mark, or an instruction that acts on a predicate. */
typedef struct {
    const ferry_ptx_function *function;
    const ferry_ptx_instruction *instruction;
    const ferry_ptx_operand *predicate;
} site;

typedef struct {
    site *items;
    size_t count;
} sites;

static bool is_mark(const ferry_ptx_instruction *instruction)
{
    return FERRY_PTX_IS(instruction->opcode, FERRY_PTX_PROBE) && instruction->operand_count == 1;
}

/* Whether the straight code from `index` on is a failed assertion. */
static bool fails(const ferry_ptx_module *module, const ferry_ptx_function *function, size_t index)
{
    for (; index < function->instruction_count; index++) {
        const ferry_ptx_instruction *at = &function->instructions[index];
        if (!at->guard &&
            (FERRY_PTX_IS(at->opcode, "trap") || ferry_ptx_begins_panic(module, at))) {
            return true;
        }
        if (at->opcode->jumps || at->opcode->ends) {
            break;
        }
    }
    return false;
}

/* The predicate by which an instruction chooses between two ways, or NULL. */
static const ferry_ptx_operand *find_choice(const ferry_ptx_module *module,
                                            const ferry_ptx_function *function, size_t index)
{
    const ferry_ptx_instruction *at = &function->instructions[index];
    if (FERRY_PTX_IS(at->opcode, "selp") && at->operand_count == 4) {
        return at->operands[3].kind == FERRY_PTX_REGISTER ? &at->operands[3] : NULL;
    }
    bool branches = FERRY_PTX_IS(at->opcode, "bra") && at->operand_count == 1 && at->guard;
    return branches && !fails(module, function, index + 1) &&
                   !fails(module, function, at->operands->index)
               ? at->guard
               : NULL;
}

/* One condition in the source often leads to several selects, which count once. */
static void add_choices(const ferry_ptx_module *module, const ferry_ptx_function *function,
                        sites *found)
{
    bool *counted = ferry_alloc(function->register_count + 1, sizeof *counted);
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *at = &function->instructions[i];
        const ferry_ptx_operand *predicate = find_choice(module, function, i);
        if (predicate && !counted[predicate->index]) {
            counted[predicate->index] = true;
            *FERRY_APPEND(found->items, found->count) = (site){function, at, predicate};
        }
        const ferry_ptx_operand *result = ferry_ptx_result(at);
        if (result && result->kind == FERRY_PTX_REGISTER) {
            counted[result->index] = false;
        }
    }
    free(counted);
}

static void add_marks(const ferry_ptx_function *function, sites *found)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        if (is_mark(&function->instructions[i])) {
            *FERRY_APPEND(found->items, found->count) =
                (site){function, &function->instructions[i], NULL};
        }
    }
}

static sites find_sites(const ferry_ptx_survey *survey, ferry_ptx_probing probing)
{
    sites found = {0};
    for (size_t i = 0; i < survey->function_count; i++) {
        const ferry_ptx_function *function = &survey->module->functions[survey->functions[i]];
        if (probing == FERRY_PTX_PROBE_MARKS) {
            add_marks(function, &found);
        } else if (!i || !ferry_starts_with(function->name, TOOL_PREFIX)) {
            add_choices(survey->module, function, &found);
        }
    }
    return found;
}

static int compare_numbers(const void *a, const void *b)
{
    uint32_t first = ((const ferry_ptx_way *)a)->number,
             second = ((const ferry_ptx_way *)b)->number;
    return (first > second) - (first < second);
}

/* A mark has a copy wherever its function was inlined, or its loop unrolled. */
static size_t keep_distinct(ferry_ptx_way *ways, size_t count)
{
    ferry_sort(ways, count, sizeof *ways, compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kept || ways[i].number != ways[kept - 1].number) {
            ways[kept++] = ways[i];
        }
    }
    return kept;
}

ferry_ptx_way *ferry_ptx_ways(const ferry_ptx_survey *survey, ferry_ptx_probing probing,
                              size_t *count)
{
    sites found = find_sites(survey, probing);
    ferry_ptx_way *ways = ferry_alloc(2 * found.count + 1, sizeof *ways);
    size_t used = 0;
    for (const site *at = found.items; at < found.items + found.count; at++) {
        ferry_ptx_way way = {0};
        if (at->predicate) {
            ferry_ptx_source_find(survey->module, at->function, at->instruction, &way.path,
                                  &way.line);
            ways[used++] = way;
        } else {
            way.number = (uint32_t)at->instruction->operands->value;
        }
        ways[used++] = way;
    }
    free(found.items);
    *count = probing == FERRY_PTX_PROBE_MARKS ? keep_distinct(ways, used) : used;
    return ways;
}

/* Sets the byte at %ferry_probe. Looking first keeps a million threads from storing to one place.
 */
#define DECLARE "{ .reg .b64 %%ferry_probe; .reg .b32 %%ferry_seen; .reg .pred %%ferry_new;\n"
#define SET                                                                                        \
    "\tld.global.ca.u8 %%ferry_seen, [%%ferry_probe];\n"                                           \
    "\tsetp.eq.u32 %%ferry_new, %%ferry_seen, 0;\n"                                                \
    "\t@%%ferry_new st.global.u8 [%%ferry_probe], 1; }\n\t"

static void probe_branches(const ferry_ptx_survey *survey, const char *text, ferry_ptx_edits *edits)
{
    sites found = find_sites(survey, FERRY_PTX_PROBE_BRANCHES);
    for (size_t i = 0; i < found.count; i++) {
        ferry_ptx_span whole = found.items[i].instruction->span;
        ferry_ptx_span name = found.items[i].predicate->span;
        name.start += (uint32_t)strspn(text + name.start, "@! \t");
        ferry_text_printf(ferry_ptx_replace(edits, whole),
                          DECLARE "\tmov.u64 %%ferry_probe, " FERRY_PTX_PROBES ";\n"
                                  "\tadd.s64 %%ferry_probe, %%ferry_probe, %zu;\n"
                                  "\t@!%.*s add.s64 %%ferry_probe, %%ferry_probe, 1;\n" SET "%.*s",
                          2 * i, FERRY_PTX_SPAN(text, name), FERRY_PTX_SPAN(text, whole));
    }
    free(found.items);
}

static void probe_marks(const ferry_ptx_module *module, const ferry_ptx_way *ways, size_t count,
                        ferry_ptx_edits *edits)
{
    sites all = {0};
    for (size_t i = 0; i < module->function_count; i++) {
        add_marks(&module->functions[i], &all);
    }
    for (size_t i = 0; i < all.count; i++) {
        const ferry_ptx_instruction *mark = all.items[i].instruction;
        ferry_ptx_way key = {.number = (uint32_t)mark->operands->value};
        const ferry_ptx_way *way = bsearch(&key, ways, count, sizeof key, compare_numbers);
        ferry_text *code = ferry_ptx_replace(edits, mark->span);
        if (way) {
            ferry_text_printf(code,
                              DECLARE "\tmov.u64 %%ferry_probe, " FERRY_PTX_PROBES ";\n"
                                      "\tadd.s64 %%ferry_probe, %%ferry_probe, %td;\n" SET,
                              way - ways);
        }
    }
    free(all.items);
}

/* The variable has to come after the header, and before any function. */
static void declare_probes(const char *text, size_t count, ferry_ptx_edits *edits)
{
    const char *header = strstr(text, ".address_size");
    uint32_t at = header ? (uint32_t)(strchrnul(header, '\n') - text) : 0;
    ferry_text_printf(ferry_ptx_replace(edits, (ferry_ptx_span){at, at}),
                      "\n.visible .global .align 8 .b8 " FERRY_PTX_PROBES "[%zu];", count + 1);
}

void ferry_ptx_probes_add(const ferry_text *text, const char *kernel, ferry_ptx_probing probing,
                          ferry_text *probed)
{
    ferry_ptx_module module;
    if (ferry_ptx_module_parse(text->data, text->length, &module) != FERRY_OK) {
        return;
    }
    ferry_ptx_survey survey = ferry_ptx_survey_of(&module, kernel);
    size_t count;
    ferry_ptx_way *ways = ferry_ptx_ways(&survey, probing, &count);
    ferry_ptx_edits edits = {0};
    declare_probes(text->data, count, &edits);
    if (probing == FERRY_PTX_PROBE_MARKS) {
        probe_marks(&module, ways, count, &edits);
    } else {
        probe_branches(&survey, text->data, &edits);
    }
    ferry_ptx_edits_apply(&edits, text->data, text->length, probed);
    free(ways);
    ferry_ptx_survey_free(&survey);
    ferry_ptx_module_free(&module);
}
