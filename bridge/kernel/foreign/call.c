/* The Rust side of a mapping: a call of the kernel, in terms of the C++ parameters.
 *
 *     smooth(&mut next[..g.nx * g.ny], Size { g.nx, g.ny }, dt as f32) */
#include "kernel/foreign/expression.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BUFFER_FORMS "&x[..n], &mut x[..n], x[..n].as_ptr() or x[..n].as_mut_ptr()"

static const struct {
    const char *name;
    ferry_type_kind kind;
    uint32_t size;
} casts[] = {
    {"i8", FERRY_TYPE_SIGNED, 1},      {"i16", FERRY_TYPE_SIGNED, 2},
    {"i32", FERRY_TYPE_SIGNED, 4},     {"i64", FERRY_TYPE_SIGNED, 8},
    {"isize", FERRY_TYPE_SIGNED, 8},   {"u8", FERRY_TYPE_UNSIGNED, 1},
    {"u16", FERRY_TYPE_UNSIGNED, 2},   {"u32", FERRY_TYPE_UNSIGNED, 4},
    {"u64", FERRY_TYPE_UNSIGNED, 8},   {"f32", FERRY_TYPE_FLOAT, 4},
    {"usize", FERRY_TYPE_UNSIGNED, 8}, {"f64", FERRY_TYPE_FLOAT, 8},
};

static ferry_foreign_argument add_piece(ferry_foreign_mapping *mapping, ferry_foreign_piece piece)
{
    *FERRY_APPEND(mapping->pieces, mapping->piece_count) = piece;
    uint32_t align =
        piece.source == FERRY_FOREIGN_COPY ? (uint32_t)piece.place.type->align : piece.size;
    return (ferry_foreign_argument){
        .first = mapping->piece_count - 1, .count = 1, .size = piece.size, .align = align};
}

/* Reads [..n], [k..n], [..nx, ny] or [..]. */
static void read_bounds(ferry_foreign_scanner *in, ferry_foreign_range *range)
{
    ferry_foreign_mapping *mapping = in->mapping;
    if (!ferry_foreign_accept(in, "[")) {
        ferry_foreign_refuse(mapping, "%s has no length\n  Write " BUFFER_FORMS ".",
                             range->pointer.path);
    }
    if (!ferry_foreign_sees(in, "..")) {
        range->start = ferry_foreign_read_bound(in);
    }
    if (!ferry_foreign_accept(in, "..")) {
        ferry_foreign_refuse(mapping, "%s has no range\n  Write " BUFFER_FORMS ".",
                             range->pointer.path);
    }
    if (ferry_same_text(range->start.postfix, " 0")) {
        range->start = (ferry_foreign_expression){0};
    }
    bool has_rest = false;
    for (size_t i = 0; i < mapping->parameter_count; i++) {
        has_rest |= strcmp(mapping->parameters[i].name, "rest") == 0;
    }
    if (!ferry_foreign_sees(in, "]") && (has_rest || !ferry_foreign_accept(in, "rest"))) {
        range->extents[0] = range->end = ferry_foreign_read_bound(in);
        for (size_t axis = 1; !range->start.postfix && axis < FERRY_MANIFEST_AXES &&
                              ferry_foreign_accept(in, ",");) {
            range->extents[axis] = ferry_foreign_read_bound(in);
            range->end = ferry_foreign_combine(mapping, range->end, '*', range->extents[axis]);
            range->extent_count = ++axis;
        }
    }
    if (range->start.postfix && (!range->end.postfix || range->nullable)) {
        ferry_foreign_refuse(mapping,
                             "a range of %s that has a start needs an end, and cannot be an Option",
                             range->pointer.path);
    }
    ferry_foreign_expect(in, "]");
}

static void check_pointer(ferry_foreign_mapping *mapping, const ferry_foreign_range *range)
{
    const char *name = range->pointer.path;
    const ferry_type *type = range->pointer.type;
    if (type->kind != FERRY_TYPE_POINTER) {
        ferry_foreign_refuse(mapping,
                             "%s is no pointer in C++, so it has no range\n"
                             "  Pass it as it is.",
                             name);
    } else if (!type->element->size) {
        ferry_foreign_refuse(mapping,
                             "the size of the elements of %s is not known\n"
                             "  Define %s before the kernel, in cpp.",
                             name,
                             type->element->name ? type->element->name
                                                 : "it with their type in place of void");
    } else if (range->written && !type->writable) {
        ferry_foreign_refuse(mapping,
                             "%s is mutable, and %s is const in C++\n"
                             "  Check the order of the arguments, or make it &%s[..].",
                             range->text, name, name);
    }
}

/* A slice, or the pointer to one. */
static ferry_foreign_argument read_buffer(ferry_foreign_scanner *in, bool nullable)
{
    ferry_foreign_mapping *mapping = in->mapping;
    size_t start = in->at;
    bool is_slice = ferry_foreign_accept(in, "&");
    ferry_foreign_range range = {.written = is_slice && ferry_foreign_accept(in, "mut"),
                                 .nullable = nullable};
    range.pointer = ferry_foreign_read_place(in);
    read_bounds(in, &range);
    if (!is_slice) {
        bool has_method = ferry_foreign_accept(in, ".");
        range.written = has_method && ferry_foreign_accept(in, "as_mut_ptr");
        if (!has_method || (!range.written && !ferry_foreign_accept(in, "as_ptr"))) {
            ferry_foreign_refuse(mapping,
                                 "%s is no slice and no pointer\n  Write " BUFFER_FORMS ".",
                                 ferry_foreign_spell(in, start));
        }
        ferry_foreign_expect(in, "(");
        ferry_foreign_expect(in, ")");
    }
    range.text = ferry_foreign_spell(in, start);
    check_pointer(mapping, &range);
    *FERRY_APPEND(mapping->ranges, mapping->range_count) = range;
    ferry_foreign_piece piece = {FERRY_FOREIGN_ADDRESS, range.text, FERRY_TYPE_POINTER, 8,
                                 .range = mapping->range_count - 1};
    ferry_foreign_argument argument = add_piece(mapping, piece);
    if (is_slice) {
        piece.source = FERRY_FOREIGN_LENGTH;
        piece.text = ferry_foreign_format(mapping, "the length of %s", range.text);
        piece.kind = FERRY_TYPE_UNSIGNED;
        piece.offset = 8;
        add_piece(mapping, piece);
        argument = (ferry_foreign_argument){NULL, argument.first, 2, 16, 8, true};
    }
    return argument;
}

static bool is_float_literal(const char *token)
{
    return isdigit((unsigned char)*token) && !ferry_starts_with(token, "0x") &&
           strpbrk(token, ".eE");
}

static ferry_foreign_piece read_float(ferry_foreign_scanner *in)
{
    double sign = ferry_foreign_accept(in, "-") ? -1 : 1;
    char *end;
    double number = strtod(ferry_foreign_peek(in, 0), &end);
    if (*end) {
        ferry_foreign_unexpected(in, "a number such as 0.5");
    }
    ferry_foreign_take(in);
    return (ferry_foreign_piece){FERRY_FOREIGN_FLOAT, .kind = FERRY_TYPE_FLOAT,
                                 .number = sign * number};
}

/* Without a cast, it has the type of its widest operand. */
static ferry_foreign_piece read_integer(ferry_foreign_scanner *in)
{
    ferry_foreign_piece piece = {FERRY_FOREIGN_INTEGER, .kind = FERRY_TYPE_SIGNED,
                                 .expression = ferry_foreign_read_expression(in)};
    for (size_t i = 0; i < piece.expression.value.term_count; i++) {
        const ferry_term *term = &piece.expression.value.terms[i];
        if (term->kind == FERRY_TERM_PARAMETER && term->size > piece.size) {
            piece.size = term->size;
            piece.kind = term->is_signed ? FERRY_TYPE_SIGNED : FERRY_TYPE_UNSIGNED;
        }
    }
    return piece;
}

static ferry_foreign_piece read_boolean(ferry_foreign_scanner *in)
{
    static const ferry_term terms[] = {{.constant = 0}, {.constant = 1}};
    bool value = *ferry_foreign_take(in) == 't';
    return (ferry_foreign_piece){
        FERRY_FOREIGN_INTEGER, .kind = FERRY_TYPE_UNSIGNED, .size = 1,
        .expression = {{value ? "1" : "0", &terms[value], 1}, value ? " 1" : " 0"}};
}

static void read_cast(ferry_foreign_scanner *in, ferry_foreign_piece *piece, const char *operand)
{
    size_t i = 0;
    while (i < FERRY_COUNT_OF(casts) && !ferry_foreign_accept(in, casts[i].name)) {
        i++;
    }
    if (i == FERRY_COUNT_OF(casts)) {
        ferry_foreign_unexpected(in, "an integer or float type, such as usize or f32,");
        return;
    }
    bool is_address = piece->kind == FERRY_TYPE_POINTER && casts[i].size == 8;
    bool is_float = piece->kind == FERRY_TYPE_FLOAT;
    if ((casts[i].kind == FERRY_TYPE_FLOAT) != is_float ||
        (piece->source == FERRY_FOREIGN_COPY && !is_address && (!is_float || piece->size < 4))) {
        ferry_foreign_refuse(in->mapping,
                             "%s cannot be cast to %s\n"
                             "  A cast is between integers, or between f32 and f64.",
                             operand, casts[i].name);
    }
    if (piece->source == FERRY_FOREIGN_COPY && piece->size != casts[i].size) {
        piece->source = FERRY_FOREIGN_CONVERSION;
    }
    piece->kind = casts[i].kind;
    piece->size = casts[i].size;
}

static bool sees_operator(const ferry_foreign_scanner *in)
{
    const char *token = ferry_foreign_peek(in, 0);
    return *token && strchr("+-*/", *token);
}

static ferry_foreign_argument read_value(ferry_foreign_scanner *in)
{
    size_t start = in->at;
    ferry_foreign_piece piece;
    if (is_float_literal(ferry_foreign_peek(in, ferry_foreign_sees(in, "-")))) {
        piece = read_float(in);
    } else if (ferry_foreign_sees(in, "true") || ferry_foreign_sees(in, "false")) {
        piece = read_boolean(in);
    } else if (ferry_foreign_is_name(ferry_foreign_peek(in, 0))) {
        ferry_foreign_place place = ferry_foreign_read_place(in);
        ferry_type_kind kind = place.type->kind;
        piece = (ferry_foreign_piece){FERRY_FOREIGN_COPY, .kind = kind,
                                      .size = (uint32_t)place.type->size, .place = place};
        bool is_integer = kind == FERRY_TYPE_SIGNED || kind == FERRY_TYPE_UNSIGNED;
        if (ferry_foreign_sees(in, "[")) {
            in->at = start;
            return read_buffer(in, false);
        }
        if (sees_operator(in) || (is_integer && ferry_foreign_sees(in, "as"))) {
            in->at = start;
            piece = read_integer(in);
        }
    } else {
        piece = read_integer(in);
    }
    const char *operand = ferry_foreign_spell(in, start);
    if (ferry_foreign_accept(in, "as")) {
        read_cast(in, &piece, operand);
    }
    piece.text = ferry_foreign_spell(in, start);
    return add_piece(in->mapping, piece);
}

static ferry_foreign_argument read_argument(ferry_foreign_scanner *in, int depth);

/* The members of a struct or an array, which are laid out in order, as in C. */
static ferry_foreign_argument read_members(ferry_foreign_scanner *in, const char *close, int depth)
{
    ferry_foreign_mapping *mapping = in->mapping;
    ferry_foreign_argument whole = {.first = mapping->piece_count, .align = 1};
    if (depth == FERRY_FOREIGN_NESTING_LIMIT) {
        ferry_foreign_refuse(mapping, "a struct is over the limit of 16 levels of nesting");
    }
    do {
        if (strcmp(ferry_foreign_peek(in, 1), ":") == 0) {
            in->at += 2;
        }
        ferry_foreign_argument member = read_argument(in, depth + 1);
        if (!member.size) {
            ferry_foreign_refuse(mapping,
                                 "%s has no type, and a field needs one\n"
                                 "  Give it a cast, as in '1 as u32' or '0.5 as f32'.",
                                 member.text);
            break;
        }
        uint32_t offset = (whole.size + member.align - 1) / member.align * member.align;
        for (size_t i = member.first; i < member.first + member.count; i++) {
            mapping->pieces[i].offset += offset;
        }
        whole.count += member.count;
        whole.size = offset + member.size;
        whole.align = member.align > whole.align ? member.align : whole.align;
    } while (ferry_foreign_accept(in, ",") && !ferry_foreign_sees(in, close));
    ferry_foreign_expect(in, close);
    whole.size = (whole.size + whole.align - 1) / whole.align * whole.align;
    return whole;
}

static ferry_foreign_argument read_argument(ferry_foreign_scanner *in, int depth)
{
    size_t start = in->at;
    const char *first = ferry_foreign_peek(in, 0), *second = ferry_foreign_peek(in, 1);
    ferry_foreign_argument argument;
    if (strcmp(first, "Option") == 0 && *second == '(') {
        in->at += 2;
        argument = read_buffer(in, true);
        ferry_foreign_expect(in, ")");
    } else if (ferry_foreign_is_name(first) && (*second == '(' || *second == '{')) {
        in->at += 2;
        argument = read_members(in, *second == '(' ? ")" : "}", depth);
    } else if (ferry_foreign_accept(in, "[")) {
        argument = read_members(in, "]", depth);
    } else {
        argument = *first == '&' ? read_buffer(in, false) : read_value(in);
    }
    argument.text = ferry_foreign_spell(in, start);
    return argument;
}

bool ferry_foreign_read_call(ferry_foreign_mapping *mapping, const char *text)
{
    ferry_foreign_scanner in = ferry_foreign_scan(mapping, text);
    mapping->callee = ferry_foreign_take_name(&in, "the Rust kernel's name");
    size_t start = in.at;
    ferry_foreign_expect(&in, "(");
    while (*ferry_foreign_peek(&in, 0) && !ferry_foreign_sees(&in, ")")) {
        ferry_foreign_argument argument = read_argument(&in, 0);
        *FERRY_APPEND(mapping->arguments, mapping->argument_count) = argument;
        if (!ferry_foreign_accept(&in, ",")) {
            break;
        }
    }
    ferry_foreign_expect(&in, ")");
    mapping->call = ferry_foreign_spell(&in, start);
    ferry_foreign_accept(&in, ";");
    if (*ferry_foreign_peek(&in, 0)) {
        ferry_foreign_unexpected(&in, "nothing");
    }
    return !mapping->problem.length;
}
