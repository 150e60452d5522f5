#include "compile/like/rewrite.h"

#include "ptx/instruction.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ONE "0f3F800000"
#define SPAN(operand) FERRY_PTX_SPAN(self->text, (operand)->span)

typedef struct {
    uint32_t *items;
    size_t count;
} numbers;

typedef struct {
    const char *text;
    const ferry_like_function *function;
    const ferry_ptx_instruction *instructions;
    ferry_ptx_edits *edits;
    numbers *writers;  /* of each register */
    uint32_t *copies;  /* for each register, the first of those that go with it; or 0 */
    unsigned declared; /* registers, of each width */
    bool has_halves;
    ferry_arena arena;
} rewriter;

/* What goes with a register that may hold a product which is to be fused. */
enum {
    FIRST_FACTOR,
    SECOND_FACTOR,
    IS_PRODUCT,
    PARTS
};

/* One term of a sum. */
typedef struct {
    numbers products; /* those to fuse, from 1 */
    const ferry_like_format *format;
    unsigned parts; /* that are needed */
} term;

static bool has(const numbers *list, uint32_t number)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == number) {
            return true;
        }
    }
    return false;
}

static void add_once(numbers *list, uint32_t number)
{
    if (!has(list, number)) {
        *FERRY_APPEND(list->items, list->count) = number;
    }
}

static const char *spell(rewriter *self, const ferry_ptx_operand *operand)
{
    return ferry_arena_strndup(&self->arena, self->text + operand->span.start,
                               operand->span.end - operand->span.start);
}

static const char *name_register(rewriter *self, unsigned width, unsigned number)
{
    char name[32];
    self->has_halves |= width == 16;
    int length = snprintf(name, sizeof name, "%%like%s%u",
                          width == 64   ? "d"
                          : width == 32 ? "f"
                                        : "h",
                          number);
    return ferry_arena_strndup(&self->arena, name, (size_t)length);
}

static const char *new_register(rewriter *self, unsigned width)
{
    return name_register(self, width, self->declared++);
}

static const char *guard_of(rewriter *self, const ferry_ptx_instruction *instruction)
{
    const char *start = self->text + instruction->span.start;
    size_t length = instruction->guard ? instruction->guard->span.end - instruction->span.start : 0;
    return ferry_arena_strndup(&self->arena, start, length);
}

static ferry_text *insert_at(rewriter *self, uint32_t offset)
{
    return ferry_ptx_replace(self->edits, (ferry_ptx_span){offset, offset});
}

static const char *part_of(rewriter *self, const term *of, const ferry_ptx_operand *operand,
                           unsigned part)
{
    if (operand->kind == FERRY_PTX_REGISTER && self->copies[operand->index]) {
        return name_register(self, part == IS_PRODUCT ? 32 : of->format->bits,
                             self->copies[operand->index] + part);
    }
    return part == FIRST_FACTOR    ? spell(self, operand)
           : part == SECOND_FACTOR ? of->format->one
                                   : "0";
}

/* How many of an instruction's sources it may hand on as its result. */
static uint32_t count_handed_on(const rewriter *self, uint32_t index)
{
    ferry_like_role role = self->function->steps[index].role;
    const ferry_ptx_operand *operands = self->instructions[index].operands;
    if (role == FERRY_LIKE_MOVE || role == FERRY_LIKE_NEGATION) {
        return operands[0].kind == FERRY_PTX_REGISTER && operands[1].kind == FERRY_PTX_REGISTER;
    }
    return role == FERRY_LIKE_SELECTION ? 2 : 0;
}

/* The registers through which a value can come to `first`. */
static numbers find_sources(const rewriter *self, uint32_t first)
{
    numbers found = {0};
    add_once(&found, first);
    for (size_t i = 0; i < found.count; i++) {
        const numbers *writers = &self->writers[found.items[i]];
        for (size_t w = 0; w < writers->count; w++) {
            const ferry_ptx_operand *sources = self->instructions[writers->items[w]].operands + 1;
            for (uint32_t k = 0; k < count_handed_on(self, writers->items[w]); k++) {
                if (sources[k].kind == FERRY_PTX_REGISTER) {
                    add_once(&found, sources[k].index);
                }
            }
        }
    }
    return found;
}

static bool may_hold_product(const rewriter *self, const term *of, uint32_t reg)
{
    bool may = false;
    for (size_t w = 0; w < self->writers[reg].count; w++) {
        uint32_t index = self->writers[reg].items[w];
        const ferry_ptx_operand *sources = self->instructions[index].operands + 1;
        may |= has(&of->products, index + 1);
        for (uint32_t k = 0; k < count_handed_on(self, index); k++) {
            may |= sources[k].kind == FERRY_PTX_REGISTER && self->copies[sources[k].index];
        }
    }
    return may;
}

static void copy_factors(rewriter *self, const term *of, uint32_t index, ferry_text *out)
{
    const ferry_ptx_instruction *product = &self->instructions[index];
    const ferry_ptx_operand *o = product->operands;
    const char *guard = guard_of(self, product);
    ferry_like_role role = self->function->steps[index].role;
    ferry_text_printf(out, "%s mov%s %s, %.*s; ", guard, of->format->moved,
                      part_of(self, of, o, FIRST_FACTOR), SPAN(&o[1]));
    ferry_text_printf(out, "%s %s%s %s, %s; ", guard,
                      role == FERRY_LIKE_QUOTIENT ? "rcp.approx.ftz" : "mov", of->format->moved,
                      part_of(self, of, o, SECOND_FACTOR),
                      role == FERRY_LIKE_SUM ? of->format->two : spell(self, &o[2]));
    if (of->parts > IS_PRODUCT) {
        ferry_text_printf(out, "%s mov.b32 %s, 1; ", guard, part_of(self, of, o, IS_PRODUCT));
    }
}

static void hand_on(rewriter *self, const term *of, uint32_t index, ferry_text *out)
{
    const ferry_ptx_instruction *instruction = &self->instructions[index];
    const ferry_ptx_operand *o = instruction->operands;
    bool selects = self->function->steps[index].role == FERRY_LIKE_SELECTION;
    for (unsigned part = 0; part < of->parts; part++) {
        ferry_text_printf(out, "%s ", guard_of(self, instruction));
        if (part == FIRST_FACTOR) {
            ferry_text_add(out, instruction->opcode->text);
        } else {
            ferry_text_printf(out, "%s%s", selects ? "selp" : "mov",
                              part == IS_PRODUCT ? ".b32" : of->format->moved);
        }
        ferry_text_printf(out, " %s, %s", part_of(self, of, o, part),
                          part_of(self, of, o + 1, part));
        if (selects) {
            ferry_text_printf(out, ", %s, %.*s", part_of(self, of, o + 2, part), SPAN(&o[3]));
        }
        ferry_text_add(out, "; ");
    }
}

static void copy_value(rewriter *self, const term *of, uint32_t index, uint32_t reg,
                       ferry_text *out)
{
    const ferry_ptx_instruction *instruction = &self->instructions[index];
    const char *guard = guard_of(self, instruction);
    uint32_t count;
    const ferry_ptx_operand *result = ferry_ptx_items(instruction->operands, &count);
    while (result->kind != FERRY_PTX_REGISTER || result->index != reg) {
        result++;
    }
    ferry_text_printf(out, " %s mov%s %s, %.*s; %s mov%s %s, %s;", guard, of->format->moved,
                      part_of(self, of, result, FIRST_FACTOR), SPAN(result), guard,
                      of->format->moved, part_of(self, of, result, SECOND_FACTOR), of->format->one);
    if (of->parts > IS_PRODUCT) {
        ferry_text_printf(out, " %s mov.b32 %s, 0;", guard, part_of(self, of, result, IS_PRODUCT));
    }
}

/* Makes `parts` hold the factors of `operand`, wherever that can be read. */
static void carry_factors(rewriter *self, const term *of, const ferry_ptx_operand *operand,
                          const char *parts[PARTS])
{
    numbers sources = find_sources(self, operand->index);
    for (bool grown = true; grown;) {
        grown = false;
        for (size_t i = sources.count; i-- > 0;) {
            if (!self->copies[sources.items[i]] && may_hold_product(self, of, sources.items[i])) {
                self->copies[sources.items[i]] = self->declared;
                self->declared += of->parts;
                grown = true;
            }
        }
    }
    for (size_t i = 0; i < sources.count; i++) {
        uint32_t reg = sources.items[i];
        for (size_t w = 0; self->copies[reg] && w < self->writers[reg].count; w++) {
            uint32_t index = self->writers[reg].items[w];
            ferry_ptx_span span = self->instructions[index].span;
            if (has(&of->products, index + 1)) {
                copy_factors(self, of, index, insert_at(self, span.start));
            } else if (count_handed_on(self, index)) {
                hand_on(self, of, index, insert_at(self, span.start));
            } else {
                copy_value(self, of, index, reg, insert_at(self, span.end));
            }
        }
    }
    for (unsigned part = 0; part < of->parts; part++) {
        parts[part] = part_of(self, of, operand, part);
    }
    for (size_t i = 0; i < sources.count; i++) {
        self->copies[sources.items[i]] = 0;
    }
    free(sources.items);
}

/* Adds an fma that fuses one side of `sum`. */
static void write_fma(rewriter *self, const ferry_ptx_instruction *sum, unsigned side,
                      const char *const parts[PARTS], const char *result, ferry_text *out)
{
    unsigned width = sum->opcode->type.bits;
    const char *type = ferry_like_format_of(sum->opcode)->type;
    const char *ftz = sum->opcode->flushes ? ".ftz" : "";
    const char *operands[] = {parts[FIRST_FACTOR], spell(self, &sum->operands[2 - side])};
    if (FERRY_PTX_IS(sum->opcode, "sub")) {
        const char *negated = new_register(self, width);
        /* ptxas folds the negation of each bf16 into the fma, but not that of the pair. */
        if (FERRY_PTX_HAS(sum->opcode, ".bf16x2")) {
            const char *x = new_register(self, 16), *y = new_register(self, 16);
            ferry_text_printf(out, "mov.b32 {%s, %s}, %s; neg.bf16 %s, %s; ", x, y, operands[!side],
                              x, x);
            ferry_text_printf(out, "neg.bf16 %s, %s; mov.b32 %s, {%s, %s}; ", y, y, negated, x, y);
        } else {
            ferry_text_printf(out, "neg%s%s %s, %s; ", ftz, type, negated, operands[!side]);
        }
        operands[!side] = negated;
    }
    ferry_text_printf(out, "%s fma.rn%s%s%s %s, %s, %s, %s;", guard_of(self, sum), ftz,
                      FERRY_PTX_HAS(sum->opcode, ".sat") ? ".sat" : "", type, result, operands[0],
                      parts[SECOND_FACTOR], operands[1]);
}

/* The option that a site gets, if a product of side `first` goes before one of the other. */
static unsigned outcome_of(const ferry_like_site *site, const term terms[2], unsigned first)
{
    return has(&terms[first].products, site->products[first])     ? FERRY_LIKE_FUSE_LEFT + first
           : has(&terms[!first].products, site->products[!first]) ? FERRY_LIKE_FUSE_LEFT + !first
                                                                  : FERRY_LIKE_ROUND;
}

static bool is_failed(const ferry_like_site *site, const term terms[2], unsigned first)
{
    return site->chosen && site->inexact && outcome_of(site, terms, first) != site->choice;
}

/* Sets the products of each term, and returns the side whose products go first. */
static unsigned plan_sum(ferry_like_site **sites, size_t count, term terms[2])
{
    bool any_chosen = false;
    for (size_t i = 0; i < count; i++) {
        any_chosen |= sites[i]->chosen;
    }
    for (size_t i = 0; i < count; i++) {
        if (sites[i]->choice != FERRY_LIKE_ROUND && sites[i]->chosen == any_chosen) {
            unsigned side = sites[i]->choice - FERRY_LIKE_FUSE_LEFT;
            add_once(&terms[side].products, sites[i]->products[side]);
        }
    }
    size_t failures[2] = {0};
    for (size_t i = 0; i < count; i++) {
        failures[0] += is_failed(sites[i], terms, 0);
        failures[1] += is_failed(sites[i], terms, 1);
    }
    unsigned first = failures[1] < failures[0];
    for (size_t i = 0; i < count; i++) {
        if (is_failed(sites[i], terms, first)) {
            sites[i]->problem = FERRY_LIKE_SEVERAL_WAYS;
        }
    }
    return first;
}

static void rewrite_sum(rewriter *self, ferry_like_site **sites, size_t count)
{
    const ferry_ptx_instruction *sum = &self->instructions[sites[0]->index];
    unsigned width = sum->opcode->type.bits;
    const ferry_like_format *format = ferry_like_format_of(sum->opcode);
    term terms[2] = {{.format = format, .parts = IS_PRODUCT},
                     {.format = format, .parts = IS_PRODUCT}};
    unsigned first = plan_sum(sites, count, terms);
    bool both = terms[0].products.count && terms[1].products.count;
    terms[first].parts = both ? PARTS : IS_PRODUCT;
    const char *parts[2][PARTS] = {0};
    const char *results[2] = {0};
    ferry_text code = {0};
    for (unsigned side = 0; side < 2; side++) {
        if (terms[side].products.count) {
            carry_factors(self, &terms[side], &sum->operands[1 + side], parts[side]);
            results[side] = both ? new_register(self, width) : spell(self, sum->operands);
            write_fma(self, sum, side, parts[side], results[side], &code);
        }
        free(terms[side].products.items);
    }
    if (both) {
        ferry_text_printf(&code, " setp.ne.b32 %%likep, %s, 0; %s selp%s %.*s, %s, %s, %%likep;",
                          parts[first][IS_PRODUCT], guard_of(self, sum), format->moved,
                          SPAN(sum->operands), results[first], results[!first]);
    }
    if (code.length) {
        *ferry_ptx_replace(self->edits, sum->span) = code;
    }
}

/* The square root that alone can be `operand`; or NULL. */
static const ferry_ptx_instruction *root_behind(const rewriter *self,
                                                const ferry_ptx_operand *operand)
{
    const numbers *writers =
        operand->kind == FERRY_PTX_REGISTER ? &self->writers[operand->index] : &(numbers){0};
    return writers->count == 1 && self->function->steps[writers->items[0]].role == FERRY_LIKE_ROOT
               ? &self->instructions[writers->items[0]]
               : NULL;
}

/* Returns false if the chosen form does not compute this quotient. */
static bool rewrite_quotient(rewriter *self, const ferry_like_site *site, ferry_text *out)
{
    const ferry_ptx_instruction *old = &self->instructions[site->index];
    const ferry_ptx_operand *o = old->operands;
    const char *form = ferry_like_option_names[site->choice];
    const char *guard = guard_of(self, old);
    bool divides = old->operand_count == 3;
    const char *dividend = divides ? spell(self, &o[1]) : ONE;
    const char *divisor = spell(self, &o[1 + divides]);
    const ferry_ptx_instruction *root = root_behind(self, &o[1 + divides]);
    bool was_rsqrt = FERRY_PTX_IS(old->opcode, "rsqrt");
    bool is_rsqrt = FERRY_PTX_NAMED(form, "rsqrt");
    if (was_rsqrt && !is_rsqrt) {
        const char *taken = new_register(self, 32);
        ferry_text_printf(out, "sqrt.approx%s.f32 %s, %s; ", old->opcode->flushes ? ".ftz" : "",
                          taken, divisor);
        divisor = taken;
    }
    if (FERRY_PTX_NAMED(form, "div")) {
        ferry_text_printf(out, "%s %s.f32 %.*s, %s, %s;", guard, form, SPAN(o), dividend, divisor);
        return true;
    }
    bool negates = strcasecmp(dividend, "0fBF800000") == 0;
    if ((!negates && strcasecmp(dividend, ONE) != 0) || (is_rsqrt && !was_rsqrt && !root)) {
        return false;
    }
    if (is_rsqrt && !was_rsqrt) {
        divisor = new_register(self, 32);
        ferry_text_printf(insert_at(self, root->span.start), "%s mov.f32 %s, %.*s; ",
                          guard_of(self, root), divisor, SPAN(&root->operands[1]));
    }
    ferry_text_printf(out, "%s %s.f32 %.*s, %s;", guard, form, SPAN(o), divisor);
    if (negates) {
        ferry_text_printf(out, " %s neg.f32 %.*s, %.*s;", guard, SPAN(o), SPAN(o));
    }
    return true;
}

static void rewrite_form(rewriter *self, ferry_like_site **sites, size_t count)
{
    ferry_like_site *site = sites[0];
    const ferry_ptx_instruction *old = &self->instructions[site->index];
    for (size_t i = 1; i < count; i++) {
        sites[i]->problem =
            sites[i]->choice != site->choice ? FERRY_LIKE_SEVERAL_WAYS : sites[i]->problem;
    }
    if (site->choice == ferry_like_form_of(old->opcode)) {
        return;
    }
    ferry_text code = {0};
    if (site->role == FERRY_LIKE_ROOT) {
        ferry_text_printf(&code, "%s %s.f32 %.*s, %.*s;", guard_of(self, old),
                          ferry_like_option_names[site->choice], SPAN(&old->operands[0]),
                          SPAN(&old->operands[1]));
    } else if (!rewrite_quotient(self, site, &code)) {
        site->problem = "the original's approximation does not fit this quotient";
        free(code.data);
        return;
    }
    *ferry_ptx_replace(self->edits, old->span) = code;
}

static numbers *find_writers(const ferry_ptx_function *function)
{
    numbers *writers = ferry_alloc(function->register_count + 1, sizeof *writers);
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_operand *result = ferry_ptx_result(&function->instructions[i]);
        uint32_t count = 0;
        const ferry_ptx_operand *items = result ? ferry_ptx_items(result, &count) : NULL;
        for (uint32_t k = 0; k < count; k++) {
            if (items[k].kind == FERRY_PTX_REGISTER) {
                numbers *of = &writers[items[k].index];
                *FERRY_APPEND(of->items, of->count) = i;
            }
        }
    }
    return writers;
}

void ferry_like_rewrite(const char *text, ferry_like_site **sites, size_t count,
                        ferry_ptx_edits *edits)
{
    const ferry_ptx_function *function = sites[0]->function->ptx;
    rewriter self = {text,
                     sites[0]->function,
                     function->instructions,
                     edits,
                     find_writers(function),
                     ferry_alloc(function->register_count + 1, sizeof *self.copies),
                     .declared = 1};
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || sites[end]->index != sites[first]->index) {
            (sites[first]->role == FERRY_LIKE_SUM ? rewrite_sum : rewrite_form)(
                &self, sites + first, end - first);
            first = end;
        }
    }
    if (self.declared > 1) {
        const char *brace = strchr(text + function->body.start, '{');
        ferry_text_printf(insert_at(&self, (uint32_t)(brace + 1 - text)),
                          " .reg .b32 %%likef<%u>; .reg .b64 %%liked<%u>; .reg .pred %%likep;",
                          self.declared, self.declared);
        if (self.has_halves) {
            ferry_text_printf(insert_at(&self, (uint32_t)(brace + 1 - text)),
                              " .reg .b16 %%likeh<%u>;", self.declared);
        }
    }
    for (uint32_t i = 0; i < function->register_count; i++) {
        free(self.writers[i].items);
    }
    free(self.writers);
    free(self.copies);
    ferry_arena_free(&self.arena);
}

/* So the ferry crate marks the inline PTX of half precision, which nvcc would leave alone too. */
static bool is_as_written(const char *text, const ferry_ptx_instruction *instruction)
{
    static const char mark[] = "// as written";
    const char *end = strchrnul(text + instruction->span.start, '\n');
    return (size_t)(end - text) >= strlen(mark) && ferry_starts_with(end - strlen(mark), mark);
}

void ferry_like_flush(const char *text, const ferry_ptx_function *function, ferry_ptx_edits *edits)
{
    for (size_t i = 0; i < function->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &function->instructions[i];
        const ferry_ptx_opcode *opcode = instruction->opcode;
        bool converts =
            FERRY_PTX_IS(opcode, "cvt") &&
            (FERRY_PTX_HAS(opcode, ".f64") ||
             (opcode->is_float && opcode->type.bits == 32 && opcode->first_type.bits >= 32));
        if (opcode->flushes || !FERRY_PTX_HAS(opcode, ".f32") || is_as_written(text, instruction) ||
            !(converts ||
              FERRY_PTX_IS(opcode, "add", "sub", "mul", "fma", "div", "rcp", "sqrt", "rsqrt", "min",
                           "max", "abs", "neg", "setp", "ex2", "lg2", "sin", "cos"))) {
            continue;
        }
        const char *place = strstr(text + instruction->span.start, opcode->text);
        place += strcspn(opcode->text, ".");
        for (const char **each = opcode->modifiers;
             strcmp(*each, ".sat") != 0 && !ferry_ptx_type_named(*each).bits; each++) {
            place += strlen(*each);
        }
        uint32_t offset = (uint32_t)(place - text);
        ferry_text_add(ferry_ptx_replace(edits, (ferry_ptx_span){offset, offset}), ".ftz");
    }
}
