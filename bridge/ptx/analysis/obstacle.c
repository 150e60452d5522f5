/* Why a kernel should not be specialised. */
#include "kernel/manifest.h"
#include "ptx/rewrite/specialize.h"
#include "ptx/statement.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_strings products; /* registers that may hold a product with no rounding mode */
    bool fusable;
    bool approximates;
    bool converts;
    bool has_static;
} hazards;

static bool is_unrounded_float(ferry_ptx_token opcode)
{
    return (ferry_ptx_has(opcode, ".f32") || ferry_ptx_has(opcode, ".f64")) &&
           !ferry_ptx_has(opcode, ".r");
}

static void look_for_hazards(const ferry_ptx_statement *next, hazards *found)
{
    ferry_ptx_token opcode = next->first;
    bool reads_product = false;
    for (size_t i = 0; i < next->count; i++) {
        ferry_ptx_token operand = next->operands[i];
        reads_product |= i && ferry_ptx_index_in(&found->products, operand) < found->products.count;
        found->has_static |=
            (ferry_ptx_begins(opcode, "mov.") || ferry_ptx_has(opcode, ".global")) &&
            *opcode.text != '.' && ferry_ptx_begins(operand, FERRY_STATIC_PREFIX);
    }
    bool passes_on = ferry_ptx_begins(opcode, "mov.") || ferry_ptx_begins(opcode, "selp.") ||
                     ferry_ptx_begins(opcode, "neg.");
    bool makes_product = ferry_ptx_begins(opcode, "mul.") && is_unrounded_float(opcode);
    if ((makes_product || (passes_on && reads_product)) && next->count &&
        ferry_ptx_index_in(&found->products, next->operands[0]) == found->products.count) {
        ferry_ptx_add_token(&found->products, next->operands[0]);
    }
    found->fusable |= (ferry_ptx_begins(opcode, "add.") || ferry_ptx_begins(opcode, "sub.")) &&
                      is_unrounded_float(opcode) && reads_product;
    found->approximates |= ferry_ptx_has(opcode, ".approx") || ferry_ptx_has(opcode, ".full");
    found->converts |= ferry_ptx_begins(opcode, "cvt.") &&
                       (ferry_ptx_has(opcode, ".f32.s") || ferry_ptx_has(opcode, ".f32.u") ||
                        ferry_ptx_has(opcode, ".f64.s") || ferry_ptx_has(opcode, ".f64.u"));
}

/* Why a variant might compute other bits, or NULL. */
static const char *find_hazard(const ferry_text *ptx)
{
    hazards found = {0};
    /* A loop can carry a product back to an earlier line, so go on until nothing more is found. */
    for (size_t known = SIZE_MAX; known != found.products.count;) {
        known = found.products.count;
        ferry_ptx_lexer lexer = ferry_ptx_lexer_start(ptx->data, ptx->length);
        for (ferry_ptx_statement next; ferry_ptx_statement_read(&lexer, &next);) {
            if (next.first.text) {
                look_for_hazards(&next, &found);
            }
        }
    }
    ferry_strings_free(&found.products);
    if (found.has_static) {
        return "a variant would have its own copy of a static";
    }
    if (found.fusable) {
        return "the driver is free to fuse a multiply and an add in it, and might choose otherwise";
    }
    if (found.approximates && found.converts) {
        return "constants could reach its approximate instructions, and be folded to other bits";
    }
    return NULL;
}

typedef struct {
    ferry_strings known; /* parameters, and the registers that are computed from them */
    bool loops;
    bool gains; /* one of those is a divisor, or decides whether a loop goes on */
} prospects;

static bool is_known(const prospects *found, ferry_ptx_token token)
{
    return token.text && ferry_ptx_index_in(&found->known, token) < found->known.count;
}

static bool is_earlier_label(const char *body, ferry_ptx_token label)
{
    char *definition = ferry_format("%.*s:", (int)label.length, label.text);
    bool found = memmem(body, (size_t)(label.text - body), definition, label.length + 1);
    free(definition);
    return found;
}

static void look_for_gains(const char *body, const ferry_ptx_statement *next, prospects *found)
{
    ferry_ptx_token opcode = next->first;
    if (ferry_ptx_begins(opcode, "bra") && is_earlier_label(body, next->operands[0])) {
        found->loops = true;
        found->gains |= is_known(found, next->guard);
    }
    found->gains |= (ferry_ptx_begins(opcode, "div.") || ferry_ptx_begins(opcode, "rem.")) &&
                    !ferry_ptx_has(opcode, ".f") && is_known(found, next->operands[2]);
    bool loads = ferry_ptx_begins(opcode, "ld.") && !ferry_ptx_begins(opcode, "ld.param");
    for (size_t i = 1; i < next->count && !loads; i++) {
        if (is_known(found, next->operands[i]) && !is_known(found, next->operands[0])) {
            ferry_ptx_add_token(&found->known, next->operands[0]);
        }
    }
}

/* With constants that change nothing in a loop, the driver only schedules it anew, and that can
 * make a gather half as slow again. */
static bool has_only_fixed_loops(const ferry_ptx_isolated *module)
{
    const char *body = module->text.data + module->body;
    prospects found = {0};
    for (size_t i = 0; i < module->parameters.count; i++) {
        ferry_strings_add(&found.known, module->parameters.items[i]);
    }
    for (size_t known = SIZE_MAX; known != found.known.count && !found.gains;) {
        known = found.known.count;
        ferry_ptx_lexer lexer = ferry_ptx_lexer_start(body, module->end - module->body);
        for (ferry_ptx_statement next; ferry_ptx_statement_read(&lexer, &next);) {
            if (next.count) {
                look_for_gains(body, &next, &found);
            }
        }
    }
    ferry_strings_free(&found.known);
    return found.loops && !found.gains;
}

const char *ferry_ptx_specialize_obstacle(const char *ptx, size_t length, const char *entry)
{
    ferry_ptx_isolated module = ferry_ptx_isolate(ptx, length, entry);
    const char *obstacle = find_hazard(&module.text);
    if (!obstacle && has_only_fixed_loops(&module)) {
        obstacle = "no argument is a divisor or the length of one of its loops";
    }
    ferry_ptx_isolated_free(&module);
    return obstacle;
}
