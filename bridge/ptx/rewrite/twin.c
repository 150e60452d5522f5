#include "ptx/rewrite/twin.h"

#include "ptx/analysis/taint.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "ptx/rewrite/link.h"
#include "ptx/rewrite/matrix.h"
#include "ptx/rewrite/trace.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WORKSPACE_BYTES = 64, /* of a cooperative launch, which is the driver's and holds no results */
    /* ferry_shadow_mark takes a store's size, its FERRY_STORES_* and these flags, in one word. */
    KIND_SHIFT = 8,
    GOES_ON = 1 << 16,
    ATOMIC = 1 << 17,
    OLDEST_TARGET = 70 /* that has the tools' instructions */
};

typedef struct {
    const ferry_ptx_twin_request *request;
    const ferry_ptx_module *module; /* the survey's or the tools' */
    const char *text;
    const ferry_ptx_function *function;
    const char *name; /* that it gets */
    ferry_ptx_flow flow;
    bool *tainted; /* NULL unless the twin is dry */
    ferry_text *out;
} writer;

static ferry_ptx_lexer read_span(const writer *w, ferry_ptx_span span)
{
    return ferry_ptx_lexer_start(w->text + span.start, span.end - span.start);
}

/* Calls a tool with the watch and `count` registers, which are named %ferry_a1 and so on. */
static void add_call(ferry_text *out, const char *tool, int count, const char *guard)
{
    ferry_text_add(out, "\tld.global.nc.u64 %ferry_a0, [" FERRY_PTX_TWIN_TABLE "];\n");
    for (int i = 0; i <= count; i++) {
        ferry_text_printf(out, "\t.param .b64 ferry_p%d; st.param.b64 [ferry_p%d], %%ferry_a%d;\n",
                          i, i, i);
    }
    ferry_text_printf(out, "\t%scall ferry_shadow_%s, (ferry_p0%s);\n", guard, tool,
                      count ? ", ferry_p1, ferry_p2" : "");
}

static size_t slot_of(const writer *w, uint32_t variable)
{
    size_t slot = 0;
    while (w->request->survey->variables[slot] != variable) {
        slot++;
    }
    return slot + 1;
}

bool ferry_ptx_twin_binds(const ferry_ptx_variable *variable)
{
    bool is_table =
        ferry_starts_with(variable->name, "__cudart_") ||
        (ferry_starts_with(variable->name, "$") && strstr(variable->name, FERRY_PTX_LINK_SUFFIX));
    return variable->space == FERRY_PTX_GLOBAL && !is_table;
}

/* The operand that names a variable in global memory, or NULL. No instruction has a use for two. */
static const ferry_ptx_operand *find_bound(const writer *w,
                                           const ferry_ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count && !w->request->own_variables; i++) {
        const ferry_ptx_operand *operand = &instruction->operands[i];
        if (operand->kind == FERRY_PTX_VARIABLE &&
            ferry_ptx_twin_binds(&w->module->variables[operand->index])) {
            return operand;
        }
    }
    return NULL;
}

/* An instruction's text in its parts. */
typedef struct {
    char *guard;   /* "@!%p1 ", or "" */
    char *rest;    /* with %ferry_bound for its variable */
    char *address; /* the first token in square brackets, or NULL */
} statement;

static statement read_statement(const writer *w, const ferry_ptx_instruction *instruction,
                                const ferry_ptx_operand *bound)
{
    ferry_text guard = {0};
    ferry_text rest = {0};
    char *address = NULL;
    ferry_ptx_lexer lexer = read_span(w, instruction->span);
    ferry_ptx_token token = ferry_ptx_lexer_next(&lexer);
    for (bool more = instruction->guard; more; token = ferry_ptx_lexer_next(&lexer)) {
        ferry_text_append(&guard, token.text, token.length);
        more = token.kind == FERRY_PTX_MARK;
        ferry_text_add(&guard, more ? "" : " ");
    }
    /* A build with -G is not optimised, and its twin must not be fused either. */
    const ferry_ptx_opcode *opcode = instruction->opcode;
    if (w->module->debug &&
        (opcode->fusable_sum || (opcode->fusable_product && !opcode->approximate))) {
        ferry_text_printf(&rest, "%.3s.rn", token.text);
        token.text += 3;
        token.length -= 3;
    }
    const char *copied = token.text;
    for (bool opened = false; token.kind != FERRY_PTX_END; token = ferry_ptx_lexer_next(&lexer)) {
        const char *other = ferry_ptx_token_is(token, "vprintf") ? "ferry_shadow_vprintf" : NULL;
        if (bound && ferry_ptx_token_is(token, w->module->variables[bound->index].name)) {
            other = "%ferry_bound";
            for (ferry_ptx_lexer ahead = lexer;
                 !strchr(",];", *ferry_ptx_lexer_next(&ahead).text);) {
                lexer = ahead; /* what is added to it */
            }
        }
        if (other) {
            ferry_text_append(&rest, copied, (size_t)(token.text - copied));
            ferry_text_add(&rest, other);
            copied = lexer.at;
        }
        address = opened && !address ? ferry_strndup(token.text, token.length) : address;
        opened = ferry_ptx_token_is(token, "[");
    }
    ferry_text_append(&rest, copied, (size_t)(lexer.at - copied));
    return (statement){ferry_text_take(&guard), ferry_text_take(&rest), address};
}

/* Leaves it in %ferry_a1. */
static void add_address(const writer *w, const ferry_ptx_instruction *store, const statement *parts,
                        bool bound)
{
    const ferry_ptx_operand *address = ferry_ptx_address(store);
    ferry_text *out = w->out;
    if (bound) {
        ferry_text_add(out, "\tmov.u64 %ferry_a1, %ferry_bound;\n");
    } else if (address->kind == FERRY_PTX_REGISTER) {
        ferry_text_printf(out, "\tadd.s64 %%ferry_a1, %s, %" PRId64 ";\n", parts->address,
                          (int64_t)address->value);
    } else {
        ferry_text_printf(out, "\tmov.u64 %%ferry_a1, %" PRIu64 ";\n", address->value);
    }
}

/* `element` is one of the lane's share of a matrix. */
static void add_mark(const writer *w, const ferry_ptx_instruction *store, const statement *parts,
                     bool bound, uint32_t element)
{
    ferry_text *out = w->out;
    ferry_text_add(out, "{ .reg .b64 %ferry_a<3>; .reg .pred %ferry_marks;\n");
    add_address(w, store, parts, bound);
    if (ferry_ptx_matrix_share(store)) {
        ferry_ptx_matrix_advance(w->text, store, element, out);
    }
    ferry_text_printf(out,
                      "\tmov.u64 %%ferry_a2, %u;\n"
                      "\tsetp.eq.u64 %%ferry_marks, %%ferry_a2, 0;\n"
                      "\t%ssetp.ne.u64 %%ferry_marks, %%ferry_a2, 0;\n",
                      store->opcode->type.bits / 8 * store->opcode->vector |
                          (unsigned)ferry_ptx_store_kind(store->opcode) << KIND_SHIFT |
                          (w->tainted ? GOES_ON : 0) | (store->opcode->atomic ? ATOMIC : 0),
                      parts->guard);
    if (store->opcode->space != FERRY_PTX_GLOBAL) {
        ferry_text_add(out, "\t@%ferry_marks isspacep.global %ferry_marks, %ferry_a1;\n");
    }
    if (w->request->survey->syncs_grid) {
        ferry_text_printf(out,
                          "\t.reg .b32 %%ferry_high, %%ferry_low;\n"
                          "\tmov.u32 %%ferry_high, %%envreg1; mov.u32 %%ferry_low, %%envreg2;\n"
                          "\tmov.b64 %%ferry_a0, {%%ferry_low, %%ferry_high};\n"
                          "\tsub.s64 %%ferry_a0, %%ferry_a1, %%ferry_a0;\n"
                          "\t@%%ferry_marks setp.ge.u64 %%ferry_marks, %%ferry_a0, %d;\n",
                          WORKSPACE_BYTES);
    }
    add_call(out, "mark", 2, "@%ferry_marks ");
    ferry_text_add(out, "}\n\t");
}

/* A lane that strays is ended, and the others must not store its part for it. */
static void add_matrix_marks(const writer *w, const ferry_ptx_instruction *store,
                             const statement *parts, bool bound)
{
    for (uint32_t i = 0; i < ferry_ptx_matrix_share(store); i++) {
        add_mark(w, store, parts, bound, i);
    }
    ferry_text_add(w->out, "{ .reg .b64 %ferry_a<3>; .reg .pred %ferry_undefined;\n");
    add_address(w, store, parts, bound);
    ferry_ptx_matrix_test(w->text, store, parts->guard, w->out);
    if (!w->tainted) {
        ferry_text_add(w->out, "\t{\n");
        add_call(w->out, "check", 0, "");
        ferry_text_add(w->out, "\t}\n");
    }
    ferry_text_printf(w->out, "\tmov.u64 %%ferry_a1, %" PRIu64 "; mov.u64 %%ferry_a2, 1;\n",
                      FERRY_PTX_TWIN_UNDEFINED_MATRIX);
    add_call(w->out, "mark", 2, "@%ferry_undefined ");
    ferry_text_add(w->out, "}\n\t");
}

static void add_member_check(const writer *w, const ferry_ptx_instruction *instruction,
                             const statement *parts)
{
    const ferry_ptx_operand *mask = ferry_ptx_member_mask(instruction);
    if (!mask || (mask->kind == FERRY_PTX_INTEGER && (uint32_t)mask->value == UINT32_MAX)) {
        return;
    }
    const char *comma = strrchr(parts->rest, ',');
    const char *text = comma ? comma + 1 : parts->rest + strlen(instruction->opcode->text);
    ferry_text_printf(w->out,
                      "{ .reg .b64 %%ferry_a<3>; .reg .b32 %%ferry_mask, %%ferry_lane;\n"
                      "\t.reg .pred %%ferry_outside;\n"
                      "\tmov.u32 %%ferry_mask, 1;\n"
                      "\t%smov.b32 %%ferry_mask, %.*s;\n"
                      "\tmov.u32 %%ferry_lane, %%laneid;\n"
                      "\t%sshr.b32 %%ferry_mask, %%ferry_mask, %%ferry_lane;\n"
                      "\tand.b32 %%ferry_mask, %%ferry_mask, 1;\n"
                      "\tsetp.eq.u32 %%ferry_outside, %%ferry_mask, 0;\n"
                      "\tmov.u64 %%ferry_a1, %" PRIu64 "; mov.u64 %%ferry_a2, 1;\n",
                      parts->guard, (int)strcspn(text, ";"), text, parts->guard,
                      FERRY_PTX_TWIN_NOT_A_MEMBER);
    add_call(w->out, "mark", 2, "@%ferry_outside ");
    ferry_text_add(w->out, "}\n\t");
}

/* Where a thread can learn from another, or wait for one. If that one has been ended at a stray
 * store, what it learns is garbage, and the wait never ends. */
static bool hears_from_others(const ferry_ptx_instruction *instruction)
{
    return (instruction->opcode->waits &&
            !FERRY_PTX_IS(instruction->opcode, "barrier.cluster.arrive")) ||
           (ferry_ptx_address(instruction) && ferry_ptx_sees_timing(instruction));
}

/* A dry twin keeps the arithmetic and the branches that its stores can depend on. Any other branch
 * takes the shortest way to the end, and so soon comes to where both its ways meet. */
static void add_dry(const writer *w, uint32_t index, const statement *parts)
{
    const ferry_ptx_instruction *instruction = &w->function->instructions[index];
    const ferry_ptx_node *node = &w->flow.nodes[index];
    const ferry_ptx_opcode *opcode = instruction->opcode;
    bool ends = FERRY_PTX_IS(opcode, "trap") || ferry_ptx_begins_panic(w->module, instruction);
    bool jumps = ends || opcode->jumps || opcode->ends;
    const char *rest = ends ? "exit;" : parts->rest;
    if (w->tainted[index] && jumps && instruction->guard) {
        bool taken = w->flow.nodes[node->successors[0]].distance < node->distance;
        ferry_text_add(w->out, taken ? rest : "");
    } else if (jumps || FERRY_PTX_IS(opcode, ".branchtargets") ||
               (!w->tainted[index] && ferry_ptx_result(instruction) &&
                !ferry_ptx_writes(instruction))) {
        ferry_text_printf(w->out, "%s%s", parts->guard, rest);
    }
}

static void add_instruction(const writer *w, uint32_t index)
{
    const ferry_ptx_instruction *instruction = &w->function->instructions[index];
    const ferry_ptx_operand *bound = find_bound(w, instruction);
    statement parts = read_statement(w, instruction, bound);
    bool watched = w->request->kind != FERRY_PTX_TWIN_QUIET;
    if (w->request->traces) {
        ferry_ptx_trace_before(instruction, w->out);
    }
    if (bound) {
        ferry_text_printf(w->out,
                          "{ .reg .b64 %%ferry_bound;\n"
                          "\tld.global.nc.u64 %%ferry_bound, [" FERRY_PTX_TWIN_TABLE "+%zu];\n"
                          "\tadd.s64 %%ferry_bound, %%ferry_bound, %" PRId64 ";\n\t",
                          8 * slot_of(w, bound->index), (int64_t)bound->value);
    }
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    /* A variable that is not bound is in shared memory. */
    if (watched && ferry_ptx_writes(instruction) && !(w->tainted && w->tainted[index]) &&
        (address == bound || address->kind != FERRY_PTX_VARIABLE)) {
        if (ferry_ptx_matrix_share(instruction)) {
            add_matrix_marks(w, instruction, &parts, address == bound);
        } else {
            add_mark(w, instruction, &parts, address == bound, 0);
        }
    }
    if (watched && !w->tainted) {
        add_member_check(w, instruction, &parts);
    }
    if (w->tainted) {
        add_dry(w, index, &parts);
    } else {
        ferry_text_printf(w->out, "%s%s", parts.guard, parts.rest);
    }
    if (w->request->traces) {
        ferry_ptx_trace_after(w->text, w->module, w->function, index, bound, w->out);
    }
    ferry_text_add(w->out, bound ? " }" : "");
    if (watched && !w->tainted && hears_from_others(instruction)) {
        ferry_text_add(w->out, "\n\t{ .reg .b64 %ferry_a0;\n");
        add_call(w->out, "check", 0, "");
        ferry_text_add(w->out, "}");
    }
    free(parts.guard);
    free(parts.rest);
    free(parts.address);
}

static void add_head(const writer *w)
{
    ferry_ptx_lexer lexer = read_span(w, w->function->head);
    const char *copied = lexer.at;
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        if (ferry_ptx_token_is(token, w->function->name)) {
            ferry_text_append(w->out, copied, (size_t)(token.text - copied));
            ferry_text_add(w->out, w->name);
            copied = lexer.at;
        }
    }
    ferry_text_append(w->out, copied, (size_t)(lexer.end - copied));
}

/* A .loc may name labels in sections that the twin does not have, so only its numbers are kept. */
static void add_location(const writer *w, ferry_ptx_lexer *lexer)
{
    ferry_ptx_lexer ahead = *lexer;
    uint32_t line = lexer->line;
    bool numbers = w->module != w->request->tools;
    ferry_text_add(w->out, numbers ? ".loc" : "");
    for (ferry_ptx_token token;
         (token = ferry_ptx_lexer_next(&ahead)).line == line && token.kind;) {
        numbers &= token.kind == FERRY_PTX_NUMBER;
        if (numbers) {
            ferry_text_printf(w->out, " %.*s", (int)token.length, token.text);
        }
        *lexer = ahead;
    }
}

static void add_body(const writer *w)
{
    const ferry_ptx_function *function = w->function;
    uint32_t count = w->module == w->request->tools ? 0 : (uint32_t)function->instruction_count;
    ferry_ptx_lexer lexer = read_span(w, function->body);
    const char *copied = lexer.at;
    uint32_t next = 0;
    if (count && w->request->traces) {
        const ferry_ptx_survey *survey = w->request->survey;
        ferry_ptx_lexer_next(&lexer);
        copied = lexer.at;
        ferry_text_add(w->out, "\n{");
        ferry_ptx_trace_begin(function->kernel && !survey->racy && !survey->syncs_grid &&
                                  !survey->maps_shared,
                              w->out);
    }
    for (ferry_ptx_token token; (token = ferry_ptx_lexer_next(&lexer)).kind != FERRY_PTX_END;) {
        bool instruction =
            next < count && token.text == w->text + function->instructions[next].span.start;
        if (!instruction && !ferry_ptx_token_is(token, ".loc")) {
            continue;
        }
        ferry_text_append(w->out, copied, (size_t)(token.text - copied));
        if (instruction) {
            lexer.at = w->text + function->instructions[next].span.end;
            add_instruction(w, next++);
        } else {
            add_location(w, &lexer);
        }
        copied = lexer.at;
    }
    ferry_text_append(w->out, copied, (size_t)(lexer.end - copied));
    ferry_text_add(w->out, "\n");
}

static void add_function(writer w, const char *keyword, bool with_body)
{
    ferry_text_add(w.out, keyword);
    add_head(&w);
    if (with_body) {
        add_body(&w);
    } else {
        ferry_text_add(w.out, ";\n");
    }
}

static void add_tool(const ferry_ptx_twin_request *request, const char *name, ferry_text *out)
{
    const ferry_ptx_function *tool = ferry_ptx_kernel_find(request->tools, name);
    if (tool) {
        add_function((writer){request, request->tools, request->tools_text, tool, name, .out = out},
                     ".func", true);
    }
}

static void add_printer(const ferry_ptx_twin_request *request, ferry_text *out)
{
    add_tool(request, "ferry_shadow_print", out);
    ferry_text_add(out, ".func (.param .b32 result) ferry_shadow_vprintf(.param .b64 format, "
                        ".param .b64 values)\n"
                        "{ .reg .b64 %ferry_a<3>;\n"
                        "\tld.param.b64 %ferry_a1, [format]; ld.param.b64 %ferry_a2, [values];\n");
    add_call(out, "print", 2, "");
    ferry_text_add(out, "\tst.param.b32 [result], 0;\n\tret;\n}\n");
}

/* A constant starts as the text has it, and is overwritten if the driver can find the program's. */
static void add_variable(const ferry_ptx_variable *variable, ferry_text *out)
{
    bool shared = variable->space == FERRY_PTX_SHARED;
    ferry_text_printf(out, "%s%s .align %u .b8 %s[", shared && !variable->size ? ".extern " : "",
                      shared                               ? ".shared"
                      : variable->space == FERRY_PTX_CONST ? ".const"
                                                           : ".global",
                      variable->alignment, variable->name);
    if (variable->size) {
        ferry_text_printf(out, "%" PRIu64, variable->size);
    }
    ferry_text_add(out, "]");
    for (size_t i = 0; i < variable->initial.length; i++) {
        ferry_text_printf(out, "%s%u", i ? "," : " = {", (unsigned char)variable->initial.data[i]);
    }
    ferry_text_add(out, variable->initial.length ? "};\n" : ";\n");
}

static void add_header(const ferry_ptx_twin_request *request, ferry_text *out)
{
    const ferry_ptx_module *module = request->survey->module;
    uint32_t version =
        module->version > request->tools->version ? module->version : request->tools->version;
    ferry_text_printf(out, ".version %u.%u\n.target sm_%u%.1s\n.address_size 64\n", version / 10,
                      version % 10, module->target > OLDEST_TARGET ? module->target : OLDEST_TARGET,
                      &module->suffix);
    for (size_t i = 0; i < module->file_count; i++) {
        ferry_text_printf(out, ".file %u \"%s\"\n", module->files[i].number, module->files[i].path);
    }
    ferry_text_printf(out, ".visible .global .align 8 .b8 " FERRY_PTX_TWIN_TABLE "[%zu];\n",
                      8 * (request->survey->variable_count + 1));
    if (request->traces) {
        ferry_text_add(out, ".visible .global .align 8 .b8 " FERRY_PTX_TRACE_PLACE "[8];\n");
    }
    for (size_t i = 0; i < request->survey->variable_count; i++) {
        const ferry_ptx_variable *variable = &module->variables[request->survey->variables[i]];
        if ((!ferry_ptx_twin_binds(variable) || request->own_variables) && !variable->inner) {
            add_variable(variable, out);
        }
    }
}

/* All are declared before any is defined, since they may call each other. */
static void add_callees(writer w, bool with_bodies)
{
    const ferry_ptx_survey *survey = w.request->survey;
    for (size_t i = 1; i < survey->function_count; i++) {
        w.function = &survey->module->functions[survey->functions[i]];
        w.name = w.function->name;
        if (w.function->defined) {
            add_function(w, ".func", with_bodies);
        } else if (!with_bodies && strcmp(w.name, "vprintf") != 0) {
            add_function(w, ".extern .func", false);
        }
    }
}

void ferry_ptx_twin_write(const ferry_ptx_twin_request *request, ferry_text *twin)
{
    const ferry_ptx_survey *survey = request->survey;
    bool dry = request->kind == FERRY_PTX_TWIN_DRY;
    writer w = {request, survey->module, request->text, survey->kernel, request->name, .out = twin};
    add_header(request, twin);
    if (request->kind != FERRY_PTX_TWIN_QUIET) {
        add_tool(request, "ferry_shadow_mark", twin);
        add_tool(request, "ferry_shadow_check", twin);
    }
    if (dry) {
        w.flow = ferry_ptx_flow_of(survey->module, survey->kernel);
        w.tainted = ferry_ptx_taint(survey->kernel, &w.flow, FERRY_PTX_TAINT_DATA);
    } else {
        if (survey->prints) {
            add_printer(request, twin);
        }
        add_callees(w, false);
        add_callees(w, true);
    }
    add_function(w, ".visible .entry", true);
    if (dry) {
        free(w.tainted);
        ferry_ptx_flow_free(&w.flow);
    }
}
