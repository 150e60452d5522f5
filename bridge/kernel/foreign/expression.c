#include "kernel/foreign/expression.h"

#include "base/wording.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const ferry_type refused = {.kind = FERRY_TYPE_SIGNED, .size = 4, .align = 4};

/* Frees `known`. */
static void refuse_name(ferry_foreign_mapping *mapping, const char *owner, const char *what,
                        const char *name, ferry_strings *known)
{
    const char *close = ferry_suggest(name, known);
    char *all = ferry_wording_list(known);
    ferry_foreign_refuse(mapping, "%s has no %s '%s'\n  %s %s%s", owner, what, name,
                         close ? "Did you mean" : "It has",
                         close  ? close
                         : *all ? all
                                : "none",
                         close ? "?" : ".");
    free(all);
    ferry_strings_free(known);
}

static void step_to_field(ferry_foreign_scanner *in, ferry_foreign_place *place)
{
    const char *name = ferry_foreign_take_name(in, "a field's name");
    ferry_strings known = {0};
    for (size_t i = 0; i < place->type->field_count; i++) {
        const ferry_field *field = &place->type->fields[i];
        if (strcmp(field->name, name) == 0) {
            place->path = ferry_foreign_format(in->mapping, "%s.%s", place->path, name);
            place->offset += (uint32_t)field->offset;
            place->type = field->type;
            ferry_strings_free(&known);
            return;
        }
        ferry_strings_add(&known, field->name);
    }
    refuse_name(in->mapping, place->path, "field", name, &known);
}

static void step_to_element(ferry_foreign_scanner *in, ferry_foreign_place *place)
{
    uint64_t index = (uint64_t)ferry_foreign_take_integer(in, INT32_MAX);
    if (index >= place->type->count) {
        ferry_foreign_refuse(in->mapping, "%s has no element %" PRIu64 "\n  It has %" PRIu64 ".",
                             place->path, index, place->type->count);
    }
    ferry_foreign_expect(in, "]");
    place->path = ferry_foreign_format(in->mapping, "%s.%" PRIu64, place->path, index);
    place->type = place->type->element;
    place->offset += (uint32_t)(index * place->type->size);
}

ferry_foreign_place ferry_foreign_read_place(ferry_foreign_scanner *in)
{
    ferry_foreign_mapping *mapping = in->mapping;
    ferry_foreign_place place = {.path = ferry_foreign_take_name(in, "a C++ parameter's name")};
    ferry_strings known = {0};
    for (uint32_t i = 0; i < mapping->parameter_count; i++) {
        ferry_strings_add(&known, mapping->parameters[i].name);
        if (strcmp(mapping->parameters[i].name, place.path) == 0) {
            place.parameter = i;
            place.type = mapping->parameters[i].type;
        }
    }
    if (!place.type) {
        refuse_name(mapping, "the C++ kernel", "parameter", place.path, &known);
        place.type = &refused;
    }
    ferry_strings_free(&known);
    for (;;) {
        if (ferry_foreign_accept(in, ".")) {
            step_to_field(in, &place);
        } else if (place.type->kind == FERRY_TYPE_ARRAY && ferry_foreign_accept(in, "[")) {
            step_to_element(in, &place);
        } else {
            return place;
        }
    }
}

static ferry_foreign_expression single(ferry_foreign_mapping *mapping, const char *word,
                                       ferry_term term)
{
    ferry_term *kept = ferry_arena_alloc(&mapping->arena, 1, sizeof *kept);
    *kept = term;
    return (ferry_foreign_expression){{word, kept, 1}, ferry_foreign_format(mapping, " %s", word)};
}

static const char *enclosed(ferry_foreign_mapping *mapping, ferry_foreign_expression operand)
{
    return operand.value.term_count > 1 ? ferry_foreign_format(mapping, "(%s)", operand.value.text)
                                        : operand.value.text;
}

ferry_foreign_expression ferry_foreign_combine(ferry_foreign_mapping *mapping,
                                               ferry_foreign_expression left, char operation,
                                               ferry_foreign_expression right)
{
    size_t before = left.value.term_count, count = before + right.value.term_count + 1;
    if (count > FERRY_MANIFEST_TERMS) {
        ferry_foreign_refuse(mapping, "an expression is over the limit of 256 terms");
    }
    if (!right.value.term_count || mapping->problem.length) {
        return left;
    }
    ferry_term *terms = ferry_arena_alloc(&mapping->arena, count, sizeof *terms);
    memcpy(terms, left.value.terms, before * sizeof *terms);
    memcpy(terms + before, right.value.terms, right.value.term_count * sizeof *terms);
    terms[count - 1].kind = operation == '+'   ? FERRY_TERM_ADD
                            : operation == '-' ? FERRY_TERM_SUBTRACT
                            : operation == '*' ? FERRY_TERM_MULTIPLY
                                               : FERRY_TERM_DIVIDE;
    const char *text = ferry_foreign_format(mapping, "%s %c %s", enclosed(mapping, left), operation,
                                            enclosed(mapping, right));
    return (ferry_foreign_expression){
        {text, terms, count},
        ferry_foreign_format(mapping, "%s%s %c", left.postfix, right.postfix, operation)};
}

static ferry_foreign_expression read_operand(ferry_foreign_scanner *in)
{
    ferry_foreign_place place = ferry_foreign_read_place(in);
    ferry_type_kind kind = place.type->kind;
    if ((kind != FERRY_TYPE_SIGNED && kind != FERRY_TYPE_UNSIGNED) || place.type->size > 8) {
        ferry_foreign_refuse(in->mapping,
                             "%s is %s, and cannot be part of a length or a sum\n"
                             "  Those take integer parameters, their fields, whole numbers and "
                             "+ - * /.",
                             place.path,
                             kind == FERRY_TYPE_POINTER ? "a pointer"
                             : kind == FERRY_TYPE_FLOAT ? "a float"
                                                        : "no integer of up to 64 bits");
    }
    return single(in->mapping, place.path,
                  (ferry_term){FERRY_TERM_PARAMETER, 0, place.parameter, place.offset,
                               (uint8_t)place.type->size, kind == FERRY_TYPE_SIGNED});
}

static ferry_foreign_expression constant(ferry_foreign_mapping *mapping, int64_t value)
{
    return single(mapping, ferry_foreign_format(mapping, "%" PRId64, value),
                  (ferry_term){.kind = FERRY_TERM_CONSTANT, .constant = value});
}

static ferry_foreign_expression read_sum(ferry_foreign_scanner *in, int depth);

static ferry_foreign_expression read_factor(ferry_foreign_scanner *in, int depth)
{
    /* Each level can leave a sum and a product waiting on the stack. */
    if (2 * depth + 4 > FERRY_EXPRESSION_DEPTH) {
        ferry_foreign_refuse(in->mapping, "an expression is over the limit of 6 levels of nesting");
    }
    if (ferry_foreign_accept(in, "(")) {
        ferry_foreign_expression inner = read_sum(in, depth + 1);
        ferry_foreign_expect(in, ")");
        return inner;
    }
    if (ferry_foreign_accept(in, "-")) {
        ferry_foreign_expression negated = read_factor(in, depth + 1);
        return ferry_foreign_combine(in->mapping, constant(in->mapping, 0), '-', negated);
    }
    return isdigit((unsigned char)*ferry_foreign_peek(in, 0))
               ? constant(in->mapping, ferry_foreign_take_integer(in, INT64_MAX))
               : read_operand(in);
}

/* Sums have 64 bits anyway, so such a cast changes nothing. */
static bool sees_wide_cast(const ferry_foreign_scanner *in)
{
    const char *type = ferry_foreign_peek(in, 1);
    return ferry_foreign_sees(in, "as") && (*type == 'u' || *type == 'i') &&
           (strcmp(type + 1, "size") == 0 || strcmp(type + 1, "64") == 0);
}

/* A cast at the very end is left to the caller. */
static ferry_foreign_expression read_cast_factor(ferry_foreign_scanner *in, int depth)
{
    ferry_foreign_expression factor = read_factor(in, depth);
    const char *after = ferry_foreign_peek(in, 2);
    if (sees_wide_cast(in) && (depth > 0 || (*after && strchr("+-*/", *after)))) {
        in->at += 2;
    }
    return factor;
}

static ferry_foreign_expression read_product(ferry_foreign_scanner *in, int depth)
{
    ferry_foreign_expression left = read_cast_factor(in, depth);
    while (ferry_foreign_sees(in, "*") || ferry_foreign_sees(in, "/")) {
        char operation = *ferry_foreign_take(in);
        left = ferry_foreign_combine(in->mapping, left, operation, read_cast_factor(in, depth));
    }
    return left;
}

static ferry_foreign_expression read_sum(ferry_foreign_scanner *in, int depth)
{
    ferry_foreign_expression left = read_product(in, depth);
    while (ferry_foreign_sees(in, "+") || ferry_foreign_sees(in, "-")) {
        char operation = *ferry_foreign_take(in);
        left = ferry_foreign_combine(in->mapping, left, operation, read_product(in, depth));
    }
    return left;
}

ferry_foreign_expression ferry_foreign_read_expression(ferry_foreign_scanner *in)
{
    size_t start = in->at;
    ferry_foreign_expression read = read_sum(in, 0);
    read.value.text = ferry_foreign_spell(in, start);
    return read;
}

ferry_foreign_expression ferry_foreign_read_bound(ferry_foreign_scanner *in)
{
    ferry_foreign_expression read = ferry_foreign_read_expression(in);
    in->at += sees_wide_cast(in) ? 2 : 0;
    return read;
}
