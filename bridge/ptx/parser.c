#include "ptx/parser.h"

#include "base/log.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ferry_ptx_fail(ferry_ptx_parser *parser, ferry_status status, const char *format, ...)
{
    if (parser->status == FERRY_OK) {
        char message[400];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        parser->status =
            ferry_fail(status, "cannot read PTX: line %u: %s", parser->token.line, message);
    }
    parser->lexer.at = parser->lexer.end;
    parser->token = ferry_ptx_lexer_next(&parser->lexer);
}

void ferry_ptx_expected(ferry_ptx_parser *parser, const char *what)
{
    ferry_ptx_token found = parser->token;
    if (found.kind == FERRY_PTX_END) {
        ferry_ptx_fail(parser, FERRY_INVALID, "expected %s, but the text ends", what);
    } else if (found.kind == FERRY_PTX_MARK && (*found.text < ' ' || *found.text > '~')) {
        ferry_ptx_fail(parser, FERRY_INVALID, "expected %s, not the byte 0x%02x", what,
                       (unsigned char)*found.text);
    } else {
        ferry_ptx_fail(parser, FERRY_INVALID, "expected %s, not '%.*s'", what,
                       found.length < 80 ? (int)found.length : 80, found.text);
    }
}

ferry_ptx_token ferry_ptx_take(ferry_ptx_parser *parser)
{
    ferry_ptx_token token = parser->token;
    parser->taken = (uint32_t)(parser->lexer.at - parser->text);
    parser->token = ferry_ptx_lexer_next(&parser->lexer);
    return token;
}

bool ferry_ptx_accept(ferry_ptx_parser *parser, const char *text)
{
    if (parser->token.length == 0 || *parser->token.text != *text ||
        !ferry_ptx_token_is(parser->token, text)) {
        return false;
    }
    ferry_ptx_take(parser);
    return true;
}

void ferry_ptx_expect(ferry_ptx_parser *parser, const char *text)
{
    if (!ferry_ptx_accept(parser, text)) {
        char quoted[32];
        snprintf(quoted, sizeof quoted, "'%s'", text);
        ferry_ptx_expected(parser, quoted);
    }
}

void ferry_ptx_skip_statement(ferry_ptx_parser *parser)
{
    while (parser->token.kind != FERRY_PTX_END && !ferry_ptx_token_is(parser->token, ";")) {
        ferry_ptx_take(parser);
    }
    ferry_ptx_expect(parser, ";");
}

uint64_t ferry_ptx_take_count(ferry_ptx_parser *parser, const char *what, uint64_t limit)
{
    uint64_t count = 0;
    if (!ferry_ptx_token_integer(parser->token, &count)) {
        ferry_ptx_expected(parser, what);
    } else if (count > limit) {
        ferry_ptx_fail(parser, FERRY_TOO_LARGE, "%s is past the limit of %s", what,
                       ferry_grouped(limit).digits);
        count = 0;
    }
    ferry_ptx_take(parser);
    return count;
}

static bool read_float(ferry_ptx_token token, ferry_ptx_operand *number)
{
    char text[64];
    if (token.kind != FERRY_PTX_NUMBER || token.length >= sizeof text) {
        return false;
    }
    memcpy(text, token.text, token.length);
    text[token.length] = '\0';

    char *end;
    bool single = token.length == 10 && (text[1] | 0x20) == 'f';
    number->kind = single ? FERRY_PTX_SINGLE : FERRY_PTX_DOUBLE;
    if (text[0] == '0' && (single || (token.length == 18 && (text[1] | 0x20) == 'd'))) {
        number->value = strtoull(text + 2, &end, 16);
        return *end == '\0';
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(text, &end, plain);
    freelocale(plain);
    memcpy(&number->value, &value, sizeof value);
    return *end == '\0' && strpbrk(text, ".eE") && !strpbrk(text, "xX");
}

ferry_ptx_operand ferry_ptx_take_number(ferry_ptx_parser *parser)
{
    bool negative = ferry_ptx_accept(parser, "-");
    ferry_ptx_operand number = {.kind = FERRY_PTX_INTEGER};
    if (ferry_ptx_token_integer(parser->token, &number.value)) {
        number.value = negative ? -number.value : number.value;
    } else if (read_float(parser->token, &number)) {
        number.value ^= (uint64_t)negative << (number.kind == FERRY_PTX_SINGLE ? 31 : 63);
    } else {
        ferry_ptx_expected(parser, "a number");
    }
    ferry_ptx_take(parser);
    return number;
}

uint64_t ferry_ptx_take_addend(ferry_ptx_parser *parser)
{
    uint64_t sum = 0;
    while (ferry_ptx_accept(parser, "+") || ferry_ptx_token_is(parser->token, "-")) {
        sum += ferry_ptx_take_number(parser).value;
    }
    return sum;
}

ferry_ptx_name *ferry_ptx_intern(ferry_ptx_parser *parser, const char *text, size_t length)
{
    ferry_ptx_name *name = ferry_hashmap_enter(&parser->names, text, length, sizeof *name);
    if (!name->text) {
        name->text = ferry_arena_strndup(&parser->module->arena, text, length);
        name->length = length;
    }
    return name;
}

ferry_ptx_name *ferry_ptx_take_name(ferry_ptx_parser *parser)
{
    if (parser->token.kind != FERRY_PTX_WORD || *parser->token.text == '.') {
        ferry_ptx_expected(parser, "a name");
    }
    ferry_ptx_token token = ferry_ptx_take(parser);
    return ferry_ptx_intern(parser, token.text, token.length);
}

ferry_ptx_binding *ferry_ptx_bind(ferry_ptx_parser *parser, ferry_ptx_binding **head,
                                  ferry_ptx_operand meaning)
{
    if (*head && (*head)->depth == parser->depth) {
        ferry_ptx_fail(parser, FERRY_INVALID, "a name is declared twice");
    }
    ferry_ptx_binding *binding = ferry_arena_alloc(&parser->scratch, 1, sizeof *binding);
    *binding = (ferry_ptx_binding){.meaning = meaning,
                                   .depth = parser->depth,
                                   .head = head,
                                   .shadowed = *head,
                                   .previous = parser->latest};
    *head = parser->latest = binding;
    return binding;
}

/* Finds the declaration %r<N> that has a name such as %r12. */
static const ferry_ptx_binding *find_range(ferry_ptx_parser *parser, const ferry_ptx_name *name,
                                           uint32_t *number)
{
    size_t stem = name->length;
    uint32_t sum = 0;
    for (uint32_t scale = 1; stem > 1 && scale < 100000000; scale *= 10) {
        char digit = name->text[--stem];
        if (digit < '0' || digit > '9') {
            break;
        }
        sum += (uint32_t)(digit - '0') * scale;
        const ferry_ptx_name *prefix = ferry_hashmap_find(&parser->names, name->text, stem);
        for (const ferry_ptx_binding *range = prefix ? prefix->range : NULL; range;
             range = range->shadowed) {
            if (sum < range->count) {
                *number = sum;
                return range;
            }
        }
    }
    return NULL;
}

ferry_ptx_operand ferry_ptx_take_symbol(ferry_ptx_parser *parser)
{
    const ferry_ptx_name *name = ferry_ptx_take_name(parser);
    uint32_t number = 0;
    const ferry_ptx_binding *range = find_range(parser, name, &number);
    if (range && (!name->plain || name->plain->depth < range->depth)) {
        ferry_ptx_operand meaning = range->meaning;
        meaning.index += number;
        return meaning;
    }
    if (name->plain && name->plain->meaning.kind != FERRY_PTX_LABEL) {
        return name->plain->meaning;
    }
    return (ferry_ptx_operand){.kind = FERRY_PTX_UNRESOLVED, .name = name->text};
}

ferry_ptx_scope ferry_ptx_scope_open(ferry_ptx_parser *parser)
{
    if (++parser->depth > FERRY_PTX_MAX_NESTING) {
        ferry_ptx_fail(parser, FERRY_TOO_LARGE, "nesting is past the limit of %d levels",
                       FERRY_PTX_MAX_NESTING);
    }
    return (ferry_ptx_scope){parser->unresolved_count, parser->frame_top};
}

void ferry_ptx_scope_close(ferry_ptx_parser *parser, ferry_ptx_scope scope)
{
    size_t kept = scope.unresolved_count;
    for (size_t i = kept; i < parser->unresolved_count; i++) {
        ferry_ptx_operand *operand = parser->unresolved[i];
        const ferry_ptx_binding *label =
            ferry_ptx_intern(parser, operand->name, strlen(operand->name))->plain;
        if (label && label->depth == parser->depth && label->meaning.kind == FERRY_PTX_LABEL) {
            operand->kind = FERRY_PTX_LABEL;
            operand->index = label->meaning.index;
            operand->value = 0;
        } else {
            parser->unresolved[kept++] = operand;
        }
    }
    parser->unresolved_count = parser->depth > 1 ? kept : 0;
    for (; parser->latest && parser->latest->depth == parser->depth;
         parser->latest = parser->latest->previous) {
        *parser->latest->head = parser->latest->shadowed;
    }
    parser->frame_top = scope.frame_top;
    parser->depth--;
}
