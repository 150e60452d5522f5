/* A mapping as records of a manifest. Each C++ pointer that the call takes ranges of is one buffer,
 * which reaches to the end of the last of them. */
#include "kernel/foreign/expression.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_RECORD_BYTES (1 << 20)

static void add_type(const ferry_type *type, ferry_text *out)
{
    if (out->length > MOST_RECORD_BYTES) {
        return;
    }
    if (type->kind == FERRY_TYPE_POINTER) {
        ferry_text_add(out, type->writable ? " *mut" : " *const");
        add_type(type->element, out);
    } else if (type->kind == FERRY_TYPE_ARRAY) {
        ferry_text_printf(out, " array %" PRIu64, type->count);
        add_type(type->element, out);
    } else if (type->kind == FERRY_TYPE_STRUCT) {
        ferry_text_add(out, " struct");
        ferry_manifest_quote(type->name, out);
        ferry_text_printf(out, " %" PRIu64 " %" PRIu64 " %zu", type->size, type->align,
                          type->field_count);
        for (size_t i = 0; i < type->field_count; i++) {
            ferry_text_printf(out, " %s %" PRIu64, type->fields[i].name, type->fields[i].offset);
            add_type(type->fields[i].type, out);
        }
    } else if (type->kind == FERRY_TYPE_FLOAT && type->size == 2) {
        ferry_text_add(out, type->is_bfloat ? " bf16" : " f16");
    } else if (ferry_type_is_number(type)) {
        ferry_text_add(out, " ");
        ferry_type_spell_rust(type, out);
    } else {
        ferry_text_add(out, " opaque");
        ferry_manifest_quote(type->name ? type->name : "void", out);
        ferry_text_add(out, " 0 1");
    }
}

static void add_expression(ferry_foreign_expression expression, ferry_text *out)
{
    ferry_manifest_quote(expression.value.text, out);
    ferry_text_printf(out, "%s\n", expression.postfix);
}

static void require(int64_t least, int64_t most, ferry_foreign_expression value, ferry_text *out)
{
    ferry_text_printf(out, "require %" PRId64 " %" PRId64, least, most);
    add_expression(value, out);
}

/* The value where each integer is 1,000. It only puts ranges in order; each launch confirms that.
 */
static int64_t typical_value(ferry_foreign_expression expression)
{
    size_t count = expression.value.term_count;
    ferry_term *terms = ferry_alloc(count + 1, sizeof *terms);
    for (size_t i = 0; i < count; i++) {
        terms[i] = expression.value.terms[i].kind == FERRY_TERM_PARAMETER
                       ? (ferry_term){.kind = FERRY_TERM_CONSTANT, .constant = 1000}
                       : expression.value.terms[i];
    }
    int64_t value;
    ferry_expression_evaluate(&(ferry_expression){"", terms, count}, NULL, &value);
    free(terms);
    return value;
}

static bool comes_before(const ferry_foreign_range *a, const ferry_foreign_range *b)
{
    int64_t a_end = typical_value(a->end), b_end = typical_value(b->end);
    return a_end != b_end                                      ? a_end < b_end
           : !a->start.postfix != !b->start.postfix            ? !a->start.postfix
           : ferry_same_text(a->start.postfix, b->end.postfix) ? false
                                                               : a < b;
}

static bool is_first_of_buffer(const ferry_foreign_mapping *mapping,
                               const ferry_foreign_range *range)
{
    const ferry_foreign_range *other = mapping->ranges;
    while (!ferry_foreign_same_place(other->pointer, range->pointer)) {
        other++;
    }
    return other == range;
}

/* All the ranges of one pointer, as one. `text` is NULL if it has none. */
static ferry_foreign_range buffer_at(const ferry_foreign_mapping *mapping,
                                     ferry_foreign_place place)
{
    const ferry_foreign_range *last = NULL;
    bool written = false, nullable = true;
    for (size_t i = 0; i < mapping->range_count; i++) {
        const ferry_foreign_range *range = &mapping->ranges[i];
        if (ferry_foreign_same_place(range->pointer, place)) {
            last = !last || comes_before(last, range) ? range : last;
            written |= range->written;
            nullable &= range->nullable;
        }
    }
    ferry_foreign_range whole = last ? *last : (ferry_foreign_range){0};
    whole.written = written;
    whole.nullable = nullable;
    return whole;
}

static bool is_inner(const ferry_foreign_mapping *mapping, ferry_foreign_place place)
{
    return mapping->parameters[place.parameter].type->kind != FERRY_TYPE_POINTER;
}

size_t ferry_foreign_rest_number(const ferry_foreign_mapping *mapping,
                                 const ferry_foreign_range *range)
{
    size_t number = 0;
    const ferry_foreign_range *own = mapping->ranges;
    while (range && !ferry_foreign_same_place(own->pointer, range->pointer)) {
        own++;
    }
    for (size_t i = 0; i < mapping->range_count; i++) {
        const ferry_foreign_range *other = &mapping->ranges[i];
        bool inner = is_inner(mapping, other->pointer);
        bool earlier = !range                                     ? true
                       : inner != is_inner(mapping, own->pointer) ? !inner
                       : inner                                    ? other < own
                               : other->pointer.parameter < own->pointer.parameter;
        number += earlier && !other->end.postfix && is_first_of_buffer(mapping, other);
    }
    return number;
}

static void add_buffer(const ferry_foreign_range *buffer, ferry_text *out)
{
    ferry_text spelling = {0};
    ferry_type_spell(buffer->pointer.type, &spelling);
    ferry_text_printf(out, " %s", buffer->pointer.path);
    ferry_manifest_quote(spelling.data, out);
    free(spelling.data);
    add_type(buffer->pointer.type->element, out);
    ferry_text_printf(out, "%s%s%s\n", buffer->written ? " written" : "",
                      buffer->nullable ? " nullable" : "", buffer->end.postfix ? "" : " rest");
}

static void add_lengths(const ferry_foreign_range *buffer, ferry_text *out)
{
    if (buffer->end.postfix) {
        ferry_text_printf(out, "length %s", buffer->pointer.path);
        add_expression(buffer->end, out);
    }
    for (size_t i = 0; i < buffer->extent_count && buffer->written; i++) {
        ferry_text_printf(out, "extent %s", buffer->pointer.path);
        add_expression(buffer->extents[i], out);
    }
}

/* Two ranges of one pointer must be apart if either is written. */
static bool add_pair(ferry_foreign_mapping *mapping, const ferry_foreign_range *a,
                     const ferry_foreign_range *b, ferry_text *out)
{
    if (!a->written && !b->written) {
        return !a->end.postfix == !b->end.postfix ||
               ferry_foreign_refuse(mapping,
                                    "%s and %s are ranges of one buffer, and one has no end\n"
                                    "  Give it an end.",
                                    a->text, b->text);
    }
    if (!a->end.postfix || !b->end.postfix || !b->start.postfix ||
        ferry_same_text(a->start.postfix, b->start.postfix)) {
        return ferry_foreign_refuse(
            mapping,
            "%s and %s overlap, and one is mutable\n"
            "  Rust needs them apart. Check the names, or give each a range "
            "of its own, as in [..n] and [n..2 * n].",
            a->text, b->text);
    }
    ferry_foreign_expression gap = ferry_foreign_combine(mapping, b->start, '-', a->end);
    gap.value.text = ferry_foreign_format(mapping, "the gap between %s and %s", a->text, b->text);
    require(0, INT64_MAX, gap, out);
    return true;
}

static bool add_conditions(ferry_foreign_mapping *mapping, const ferry_foreign_range *range,
                           ferry_text *out)
{
    ferry_foreign_range buffer = buffer_at(mapping, range->pointer);
    for (size_t i = 0; i < range->extent_count; i++) {
        require(0, INT64_MAX, range->extents[i], out);
    }
    bool is_last = ferry_same_text(buffer.end.postfix, range->end.postfix);
    if (range->start.postfix) {
        require(0, INT64_MAX, range->start, out);
    }
    if (range->end.postfix && (range->start.postfix || !is_last)) {
        require(0, INT64_MAX, ferry_foreign_combine(mapping, range->end, '-', range->start), out);
    }
    if (range->end.postfix && buffer.end.postfix && !is_last) {
        require(0, INT64_MAX, ferry_foreign_combine(mapping, buffer.end, '-', range->end), out);
    }
    bool sound = true;
    for (const ferry_foreign_range *other = mapping->ranges; other < range && sound; other++) {
        bool ordered = comes_before(other, range);
        sound = !ferry_foreign_same_place(other->pointer, range->pointer) ||
                add_pair(mapping, ordered ? other : range, ordered ? range : other, out);
    }
    return sound;
}

/* An integer that is computed or cast must keep its value. */
static void add_bounds(const ferry_foreign_piece *piece, ferry_text *out)
{
    bool is_signed = piece->kind == FERRY_TYPE_SIGNED;
    unsigned bits = 8 * piece->size - is_signed;
    int64_t most = bits < 63 ? (INT64_C(1) << bits) - 1 : INT64_MAX;
    require(is_signed ? -most - 1 : 0, most, piece->expression, out);
}

bool ferry_foreign_add_records(ferry_foreign_mapping *mapping, ferry_text *records)
{
    ferry_text out = {0};
    for (uint32_t i = 0; i < mapping->parameter_count; i++) {
        const ferry_foreign_parameter *parameter = &mapping->parameters[i];
        ferry_foreign_range buffer = buffer_at(mapping, (ferry_foreign_place){.parameter = i});
        if (buffer.text && !is_inner(mapping, buffer.pointer)) {
            ferry_text_add(&out, "buffer");
            add_buffer(&buffer, &out);
        } else {
            ferry_text_printf(&out, "value %s", parameter->name);
            ferry_manifest_quote(parameter->spelling, &out);
            add_type(parameter->type, &out);
            ferry_text_add(&out, "\n");
        }
    }
    for (size_t i = 0; i < mapping->range_count; i++) {
        const ferry_foreign_range *range = &mapping->ranges[i];
        ferry_foreign_range buffer = buffer_at(mapping, range->pointer);
        if (is_first_of_buffer(mapping, range) && is_inner(mapping, range->pointer)) {
            ferry_text_printf(&out, "inner %s", range->pointer.path);
            add_buffer(&buffer, &out);
        }
        if (is_first_of_buffer(mapping, range)) {
            add_lengths(&buffer, &out);
        }
        add_conditions(mapping, range, &out);
    }
    for (size_t i = 0; i < mapping->piece_count; i++) {
        if (mapping->pieces[i].source == FERRY_FOREIGN_INTEGER) {
            add_bounds(&mapping->pieces[i], &out);
        }
    }
    if (out.length > MOST_RECORD_BYTES) {
        ferry_foreign_refuse(mapping, "the description of these types is over the limit of 1 MiB");
    }
    ferry_text_add(records, ferry_text_view(&out));
    free(out.data);
    return !mapping->problem.length;
}
