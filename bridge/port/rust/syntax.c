#include "port/rust/syntax.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local ferry_arena pool;

void *ferry_rs_alloc(size_t count, size_t size)
{
    return ferry_arena_alloc(&pool, count, size);
}

const char *ferry_rs_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *kept = ferry_arena_vformat(&pool, format, arguments);
    va_end(arguments);
    return kept;
}

const char *ferry_rs_keep(ferry_text *text)
{
    const char *kept = ferry_arena_strndup(&pool, ferry_text_view(text), text->length);
    free(ferry_text_take(text));
    return kept;
}

void ferry_rs_release(void)
{
    ferry_arena_free(&pool);
    pool = (ferry_arena){0};
}

/* The capacity is the count, rounded up to a power of two. */
void *ferry_rs_grow(void *array, size_t count, size_t size)
{
    if (count & (count - 1)) {
        memset((char *)array + count * size, 0, size);
        return array;
    }
    void *grown = ferry_rs_alloc(count ? 2 * count : 1, size);
    return count ? memcpy(grown, array, count * size) : grown;
}

static ferry_rs *add_all(ferry_rs *node, va_list parts)
{
    for (ferry_rs *part = va_arg(parts, ferry_rs *); part; part = va_arg(parts, ferry_rs *)) {
        ferry_rs_add(node, part);
    }
    return node;
}

ferry_rs *ferry_rs_make(ferry_rs_kind kind, const char *text, ...)
{
    ferry_rs *node = ferry_rs_alloc(1, sizeof *node);
    node->kind = kind;
    node->text = text;
    va_list parts;
    va_start(parts, text);
    add_all(node, parts);
    va_end(parts);
    return node;
}

ferry_rs *ferry_rs_on(ferry_rs *receiver, const char *method, ...)
{
    ferry_rs *node = ferry_rs_node(FERRY_RS_METHOD, method, receiver);
    va_list parts;
    va_start(parts, method);
    add_all(node, parts);
    va_end(parts);
    return node;
}

ferry_rs *ferry_rs_literal(const char *digits, const char *type)
{
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_LITERAL, digits), type);
}

ferry_rs *ferry_rs_integer(int64_t value, const char *type)
{
    bool negative = value < 0 && type[0] != 'u';
    uint64_t size = negative ? 0 - (uint64_t)value : (uint64_t)value;
    ferry_rs *literal = ferry_rs_literal(ferry_rs_text("%" PRIu64, size), type);
    return negative ? ferry_rs_unary("-", literal) : literal;
}

bool ferry_rs_is(const ferry_rs *node, ferry_rs_kind kind, const char *text)
{
    return node->kind == kind && ferry_same_text(node->text, text);
}

bool ferry_rs_is_comparison(const ferry_rs *node)
{
    return node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "< > <= >= == !=");
}

bool ferry_rs_is_among(const char *word, const char *list)
{
    size_t length = word ? strlen(word) : 0;
    for (const char *at = length ? strstr(list, word) : NULL; at; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ' ') && (at[length] == ' ' || !at[length])) {
            return true;
        }
    }
    return false;
}

/* The comparison that holds just when this one does not. With a NaN, only == and != have one. */
static const char *opposite(const ferry_rs *node)
{
    static const char *const pairs[][2] = {{"==", "!="}, {"!=", "=="}, {"<", ">="},
                                           {">=", "<"},  {">", "<="},  {"<=", ">"}};
    if (!ferry_rs_is_comparison(node)) {
        return NULL;
    }
    bool ordered = ferry_rs_is_integer_type(node->parts[0]->type) ||
                   ferry_rs_is_integer_type(node->parts[1]->type);
    for (size_t i = 0; i < (ordered ? FERRY_COUNT_OF(pairs) : 2); i++) {
        if (strcmp(node->text, pairs[i][0]) == 0) {
            return pairs[i][1];
        }
    }
    return NULL;
}

static bool is_logical(const ferry_rs *node)
{
    return node->kind == FERRY_RS_BINARY && ferry_rs_is_among(node->text, "&& ||");
}

/* Whether its negation can be written with no `!`. */
static bool negates_plainly(const ferry_rs *node)
{
    if (is_logical(node)) {
        return negates_plainly(node->parts[0]) && negates_plainly(node->parts[1]);
    }
    return opposite(node) || ferry_rs_is(node, FERRY_RS_UNARY, "!");
}

static ferry_rs *negation(ferry_rs *operand)
{
    if (operand->kind == FERRY_RS_LITERAL && ferry_rs_is_among(operand->text, "true false")) {
        return ferry_rs_literal(operand->text[0] == 't' ? "false" : "true", "bool");
    }
    if (!negates_plainly(operand)) {
        return ferry_rs_typed(ferry_rs_node(FERRY_RS_UNARY, "!", operand), operand->type);
    }
    if (operand->kind == FERRY_RS_UNARY) {
        return operand->parts[0];
    }
    if (is_logical(operand)) {
        return ferry_rs_binary(negation(operand->parts[0]), operand->text[0] == '&' ? "||" : "&&",
                               negation(operand->parts[1]));
    }
    return ferry_rs_binary(operand->parts[0], opposite(operand), operand->parts[1]);
}

ferry_rs *ferry_rs_unary(const char *symbol, ferry_rs *operand)
{
    if (symbol[0] == '!') {
        return negation(operand);
    }
    bool undoes = operand->kind == FERRY_RS_UNARY && !operand->unsafe_reason &&
                  operand->text[0] == (symbol[0] == '*' ? '&' : '-') && symbol[0] != '&';
    if (undoes) {
        return operand->parts[0];
    }
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_UNARY, symbol, operand),
                          symbol[0] == '-' ? operand->type : NULL);
}

ferry_rs *ferry_rs_binary(ferry_rs *left, const char *symbol, ferry_rs *right)
{
    ferry_rs *node = ferry_rs_node(FERRY_RS_BINARY, symbol, left, right);
    if (ferry_rs_is_comparison(node) || is_logical(node)) {
        node->type = "bool";
    } else if (symbol[0] != '.') {
        node->type = left->type || ferry_rs_is_among(symbol, "<< >>") ? left->type : right->type;
    }
    return node;
}

unsigned ferry_rs_bits(const char *type)
{
    return strcmp(type + 1, "size") == 0 ? 64 : (unsigned)strtoul(type + 1, NULL, 10);
}

static bool fits(int64_t value, const char *type)
{
    unsigned bits = ferry_rs_bits(type) - (type[0] == 'i');
    if (value < 0 && type[0] == 'u') {
        return false;
    }
    return bits >= 63 || (value < (INT64_C(1) << bits) && value >= -(INT64_C(1) << bits));
}

static bool yields_natural(const ferry_rs *block, const char *type)
{
    int64_t number;
    return block->kind == FERRY_RS_BLOCK && block->count == 1 &&
           ferry_rs_is_integer(block->parts[0], &number) && number >= 0 && fits(number, type);
}

ferry_rs *ferry_rs_cast(ferry_rs *value, const char *type)
{
    int64_t number;
    if (ferry_same_text(value->type, type)) {
        return value;
    }
    if (ferry_rs_is_integer_type(type) && ferry_rs_is_integer(value, &number) &&
        fits(number, type)) {
        return number > 0 ? ferry_rs_literal(value->text, type) : ferry_rs_integer(number, type);
    }
    if (value->kind == FERRY_RS_IF && value->count == 3 && ferry_rs_is_integer_type(type) &&
        yields_natural(value->parts[1], type) && yields_natural(value->parts[2], type)) {
        return ferry_rs_if(value->parts[0],
                           ferry_rs_yield(NULL, ferry_rs_cast(value->parts[1]->parts[0], type)),
                           ferry_rs_yield(NULL, ferry_rs_cast(value->parts[2]->parts[0], type)));
    }
    /* (x as A) as B is x as B, if A has all the bits of B, or of x. */
    if (value->kind == FERRY_RS_CAST && ferry_rs_is_integer_type(type) &&
        ferry_rs_is_integer_type(value->type) && ferry_rs_is_integer_type(value->parts[0]->type) &&
        (ferry_rs_bits(value->type) >= ferry_rs_bits(type) ||
         (ferry_rs_bits(value->type) >= 32 && value->parts[0]->is_natural))) {
        return ferry_rs_cast(value->parts[0], type);
    }
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_CAST, NULL, value), type);
}

ferry_rs *ferry_rs_let(const char *pattern, const char *type, ferry_rs *value)
{
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_LET, pattern, value), type);
}

ferry_rs *ferry_rs_parameter(const char *attributes, const char *name, const char *type)
{
    ferry_rs *node = ferry_rs_typed(ferry_rs_node(FERRY_RS_PARAMETER, name), type);
    node->attributes = attributes;
    return node;
}

ferry_rs *ferry_rs_if(ferry_rs *condition, ferry_rs *then, ferry_rs *otherwise)
{
    return ferry_rs_typed(ferry_rs_node(FERRY_RS_IF, NULL, condition, then, otherwise), then->type);
}

ferry_rs *ferry_rs_yield(ferry_rs *block, ferry_rs *value)
{
    block = ferry_rs_add(block ? block : ferry_rs_block(), value);
    block->yields = true;
    return ferry_rs_typed(block, value->type);
}

ferry_rs *ferry_rs_add(ferry_rs *node, ferry_rs *part)
{
    *FERRY_RS_APPEND(node->parts, node->count) = part;
    return node;
}

ferry_rs *ferry_rs_insert(ferry_rs *node, size_t index, ferry_rs *part)
{
    ferry_rs_add(node, part);
    for (size_t i = node->count - 1; i > index; i--) {
        node->parts[i] = node->parts[i - 1];
    }
    node->parts[index] = part;
    return node;
}

ferry_rs *ferry_rs_remove(ferry_rs *node, size_t index)
{
    node->count--;
    for (size_t i = index; i < node->count; i++) {
        node->parts[i] = node->parts[i + 1];
    }
    return node;
}

ferry_rs *ferry_rs_typed(ferry_rs *node, const char *type)
{
    node->type = type;
    return node;
}

ferry_rs *ferry_rs_unsafe(ferry_rs *node, const char *reason)
{
    node->unsafe_reason = reason;
    return node;
}

ferry_rs *ferry_rs_copy(const ferry_rs *node)
{
    return ferry_rs_fill(node, NULL);
}

ferry_rs *ferry_rs_fill(const ferry_rs *node, const ferry_rs *value)
{
    if (value && node->kind == FERRY_RS_HOLE) {
        return ferry_rs_copy(value);
    }
    ferry_rs *copy = ferry_rs_alloc(1, sizeof *copy);
    *copy = *node;
    copy->parts = NULL;
    copy->count = 0;
    for (size_t i = 0; i < node->count; i++) {
        ferry_rs_add(copy, ferry_rs_fill(node->parts[i], value));
    }
    return copy;
}

bool ferry_rs_is_integer(const ferry_rs *node, int64_t *value)
{
    bool negative = ferry_rs_is(node, FERRY_RS_UNARY, "-");
    node = negative ? node->parts[0] : node;
    if (node->kind != FERRY_RS_LITERAL || !ferry_rs_is_integer_type(node->type)) {
        return false;
    }
    char *end;
    errno = 0;
    int64_t number = strtoll(node->text, &end, ferry_starts_with(node->text, "0x") ? 16 : 10);
    if (errno || *end) {
        return false;
    }
    if (value) {
        *value = negative ? -number : number;
    }
    return true;
}

bool ferry_rs_same(const ferry_rs *a, const ferry_rs *b)
{
    bool same = a->kind == b->kind && a->count == b->count && ferry_same_text(a->text, b->text) &&
                ferry_same_text(a->label, b->label) &&
                (a->kind != FERRY_RS_CAST || ferry_same_text(a->type, b->type));
    for (size_t i = 0; same && i < a->count; i++) {
        same = ferry_rs_same(a->parts[i], b->parts[i]);
    }
    return same;
}

static bool is_word_letter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

const char *ferry_rs_find_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = text ? strstr(text, word) : NULL; at; at = strstr(at + 1, word)) {
        if ((at == text || !is_word_letter(at[-1])) && !is_word_letter(at[length])) {
            return at;
        }
    }
    return NULL;
}

bool ferry_rs_hides(const ferry_rs *node, const char *name)
{
    return node->kind == FERRY_RS_CLOSURE && ferry_rs_find_word(node->text, name);
}

bool ferry_rs_mentions(const ferry_rs *node, const char *name)
{
    if (ferry_rs_hides(node, name)) {
        return false;
    }
    bool is_code = node->kind == FERRY_RS_NAME || node->kind == FERRY_RS_FORM ||
                   node->kind == FERRY_RS_VERBATIM;
    const char *at = is_code ? ferry_rs_find_word(node->text, name) : NULL;
    while (at && ferry_starts_with(at + strlen(name), "::")) {
        at = ferry_rs_find_word(at + strlen(name), name);
    }
    bool found =
        at || ferry_rs_is(node, FERRY_RS_CALL, name) || ferry_rs_find_word(node->attributes, name);
    for (size_t i = 0; !found && i < node->count; i++) {
        found = ferry_rs_mentions(node->parts[i], name);
    }
    return found;
}

bool ferry_rs_declares(const ferry_rs *node, const char *name)
{
    bool found = (node->kind >= FERRY_RS_LET || node->kind == FERRY_RS_CLOSURE) &&
                 ferry_rs_find_word(node->text, name);
    for (size_t i = 0; !found && i < node->count; i++) {
        found = ferry_rs_declares(node->parts[i], name);
    }
    return found;
}

bool ferry_rs_is_float_type(const char *type)
{
    return ferry_rs_is_among(type, "f32 f64");
}

bool ferry_rs_is_integer_type(const char *type)
{
    return ferry_rs_is_among(type, "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize");
}

bool ferry_rs_is_pure(const ferry_rs *node)
{
    static const char known[] =
        "get len min max is_null wrapping_add wrapping_sub wrapping_mul wrapping_neg contains rank "
        "thread::index_1d thread::index_2d thread::index_3d block::thread block::index block::size "
        "grid::size warp::lane";
    bool calls = node->kind == FERRY_RS_CALL || node->kind == FERRY_RS_METHOD;
    if (calls && !node->is_pure && !ferry_rs_is_among(node->text, known) &&
        !ferry_ends_with(node->text, "::from")) {
        return false;
    }
    if (node->has_effects || node->kind == FERRY_RS_ASSIGN || node->kind > FERRY_RS_LET ||
        (node->kind == FERRY_RS_FORM && strchr(node->text, '('))) {
        return false;
    }
    for (size_t i = 0; node->kind != FERRY_RS_CLOSURE && i < node->count; i++) {
        if (!ferry_rs_is_pure(node->parts[i])) {
            return false;
        }
    }
    return true;
}

const ferry_rs *ferry_rs_root(const ferry_rs *place)
{
    while (place->kind == FERRY_RS_FIELD || place->kind == FERRY_RS_INDEX) {
        place = place->parts[0];
    }
    return place->kind == FERRY_RS_NAME ? place : NULL;
}

const char *ferry_rs_join(const char *first, const char *second)
{
    return first && second ? ferry_rs_text("%s\n%s", first, second) : first ? first : second;
}
