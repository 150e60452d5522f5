/* Prints the syntax tree. Lines are broken only between statements: rustfmt does the rest. */
#include "port/rust/syntax.h"

#include <ctype.h>
#include <string.h>

typedef enum {
    ANY,
    ASSIGNMENT,
    RANGE,
    OR,
    AND,
    COMPARISON,
    BIT_OR,
    BIT_XOR,
    BIT_AND,
    SHIFT,
    SUM,
    PRODUCT,
    CAST,
    PREFIX,
    POSTFIX
} precedence;

static const char *const operators[] = {
    [RANGE] = ".. ..=", [OR] = "||",        [AND] = "&&",    [COMPARISON] = "< > <= >= == !=",
    [BIT_OR] = "|",     [BIT_XOR] = "^",    [BIT_AND] = "&", [SHIFT] = "<< >>",
    [SUM] = "+ -",      [PRODUCT] = "* / %"};

typedef struct {
    ferry_text text;
    int depth;
} printer;

static void print(printer *out, const ferry_rs *node);

static void add(printer *out, const char *text)
{
    ferry_text_add(&out->text, text);
}

static precedence precedence_of(const ferry_rs *node)
{
    switch (node->kind) {
    case FERRY_RS_BINARY:
        for (precedence level = RANGE; level <= PRODUCT; level++) {
            if (ferry_rs_is_among(node->text, operators[level])) {
                return level;
            }
        }
        return ANY;
    case FERRY_RS_UNARY:
        return PREFIX;
    case FERRY_RS_CAST:
        return CAST;
    case FERRY_RS_ASSIGN:
        return ASSIGNMENT;
    case FERRY_RS_UNSAFE:
        return POSTFIX;
    case FERRY_RS_STRUCT:
    case FERRY_RS_CLOSURE:
        return ANY;
    default:
        return node->kind < FERRY_RS_BLOCK ? POSTFIX : ANY;
    }
}

static void print_bracketed(printer *out, const ferry_rs *node, bool brackets)
{
    add(out, brackets ? "(" : "");
    print(out, node);
    add(out, brackets ? ")" : "");
}

static void print_operand(printer *out, const ferry_rs *node, precedence least)
{
    print_bracketed(out, node, precedence_of(node) < least);
}

static void print_list(printer *out, const char *open, const ferry_rs *node, size_t first,
                       const char *close)
{
    add(out, open);
    for (size_t i = first; i < node->count; i++) {
        add(out, i > first ? ", " : "");
        print(out, node->parts[i]);
    }
    add(out, close);
}

/* Rust would take a `<` after it for the start of generic arguments. */
static bool ends_in_type(const ferry_rs *node)
{
    return node->kind == FERRY_RS_CAST ||
           (node->kind == FERRY_RS_BINARY && ends_in_type(node->parts[1]));
}

/* Where few readers know the order, as in `a & b == c` and `a || b && c`. */
static bool is_unclear(precedence outer, const ferry_rs *operand)
{
    precedence inner = precedence_of(operand);
    bool outer_bits = outer >= BIT_OR && outer <= SHIFT;
    bool inner_bits = inner >= BIT_OR && inner <= SHIFT;
    return operand->kind == FERRY_RS_BINARY &&
           (inner == outer ? outer == COMPARISON || outer == SHIFT
                           : outer_bits || inner_bits || (outer == OR && inner == AND));
}

static void print_binary(printer *out, const ferry_rs *node)
{
    precedence level = precedence_of(node);
    const ferry_rs *left = node->parts[0], *right = node->parts[1];
    print_bracketed(out, left,
                    precedence_of(left) < level || is_unclear(level, left) ||
                        (ferry_rs_is_among(node->text, "< <<") && ends_in_type(left)));
    ferry_text_printf(&out->text, level == RANGE ? "%s" : " %s ", node->text);
    bool associates = level == OR || level == AND;
    print_bracketed(out, right,
                    precedence_of(right) < level + !associates || is_unclear(level, right));
}

static void print_form(printer *out, const ferry_rs *node)
{
    size_t next = 0;
    for (const char *at = node->text; *at; at++) {
        if ((*at == '$' || *at == '@') && next < node->count) {
            print_operand(out, node->parts[next++], *at == '@' ? POSTFIX : ANY);
        } else {
            ferry_text_append(&out->text, at, 1);
        }
    }
}

/* rustc takes only UTF-8, and refuses the characters that turn text round. */
static void add_comment_line(ferry_text *out, const char *line, size_t length)
{
    while (length && isspace((unsigned char)line[length - 1])) {
        length--;
    }
    ferry_text_add(out, length ? " " : "");
    for (size_t i = 0; i < length;) {
        const unsigned char *at = (const unsigned char *)line + i;
        size_t size = ferry_utf8_length(line + i);
        bool turns = size == 3 && at[0] == 0xe2 &&
                     ((at[1] == 0x80 && at[2] >= 0xaa && at[2] <= 0xae) ||
                      (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
        if (!size || turns) {
            ferry_text_add(out, "\xef\xbf\xbd");
        } else {
            ferry_text_append(out, *at < ' ' ? " " : line + i, size);
        }
        i += size ? size : 1;
    }
}

/* Markdown would take an indented line for code, and others for lists or quotations. */
static bool is_plain_prose(const char *comment)
{
    for (const char *line = comment; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (*line && *line != '\n' && !isalpha((unsigned char)*line) && *line != '`') {
            return false;
        }
        if (!*line) {
            break;
        }
    }
    return !strstr(comment, "```");
}

static void add_comment(ferry_text *out, const char *comment, const char *mark, int depth)
{
    for (const char *line = comment; line;) {
        size_t length = strcspn(line, "\n");
        ferry_text_printf(out, "%*s%s", 4 * depth, "", mark);
        add_comment_line(out, line, length);
        ferry_text_add(out, "\n");
        line = line[length] ? line + length + 1 : NULL;
    }
}

void ferry_rs_print_comment(ferry_text *out, const char *comment, bool documents)
{
    add_comment(out, comment, comment && documents && is_plain_prose(comment) ? "///" : "//", 0);
}

static void indent(printer *out)
{
    ferry_text_printf(&out->text, "%*s", 4 * out->depth, "");
}

static bool ends_in_block(const ferry_rs *node)
{
    bool has_block = node->kind >= FERRY_RS_BLOCK && node->kind <= FERRY_RS_LOOP;
    return has_block && node->kind != FERRY_RS_LET;
}

/* A statement that begins with a block ends with that block. */
static bool begins_with_block(const ferry_rs *node)
{
    bool leads = node->kind == FERRY_RS_BINARY || node->kind == FERRY_RS_CAST ||
                 node->kind == FERRY_RS_INDEX;
    return leads && (node->parts[0]->kind == FERRY_RS_UNSAFE || begins_with_block(node->parts[0]));
}

static void print_statement(printer *out, const ferry_rs *node, bool is_first, bool is_value)
{
    add(out, node->spaced && !is_first ? "\n" : "");
    bool is_empty = node->kind == FERRY_RS_VERBATIM && !node->text;
    bool trails =
        node->trailing && !is_empty && !ends_in_block(node) && !strchr(node->trailing, '\n');
    add_comment(&out->text, node->comment, "//", out->depth);
    add_comment(&out->text, trails ? NULL : node->trailing, "//", out->depth);
    if (is_empty) {
        return;
    }
    indent(out);
    print_bracketed(out, node, begins_with_block(node));
    bool is_whole = is_value || ends_in_block(node) || node->kind == FERRY_RS_VERBATIM;
    add(out, is_whole ? "" : ";");
    if (trails) {
        add(out, " //");
        add_comment_line(&out->text, node->trailing, strlen(node->trailing));
    }
    add(out, "\n");
}

static bool is_bare(const ferry_rs *statement)
{
    return !statement->comment && !statement->trailing;
}

static void print_block(printer *out, const ferry_rs *node)
{
    if (node->count == 1 && node->yields && is_bare(node->parts[0]) &&
        !ends_in_block(node->parts[0])) {
        add(out, "{ ");
        print_bracketed(out, node->parts[0], begins_with_block(node->parts[0]));
        add(out, " }");
        return;
    }
    add(out, "{\n");
    out->depth++;
    for (size_t i = 0; i < node->count; i++) {
        print_statement(out, node->parts[i], i == 0, node->yields && i + 1 == node->count);
    }
    out->depth--;
    indent(out);
    add(out, "}");
}

static void print_if(printer *out, const ferry_rs *node)
{
    ferry_text_printf(&out->text, node->text ? "if let %s = " : "if ", node->text);
    print(out, node->parts[0]);
    add(out, " ");
    print(out, node->parts[1]);
    if (node->count > 2) {
        const ferry_rs *rest = node->parts[2];
        bool chains = rest->kind == FERRY_RS_BLOCK && rest->count == 1 && !rest->label &&
                      rest->parts[0]->kind == FERRY_RS_IF && is_bare(rest->parts[0]);
        add(out, " else ");
        print(out, chains ? rest->parts[0] : rest);
    }
}

static void print_arm(printer *out, const ferry_rs *node)
{
    const ferry_rs *body = node->parts[0], *only = body->count == 1 ? body->parts[0] : NULL;
    bool is_short = only && is_bare(only) &&
                    (body->yields || only->kind == FERRY_RS_ASSIGN || only->kind == FERRY_RS_JUMP);
    ferry_text_printf(&out->text, "%s => ", node->text);
    print(out, is_short ? only : body);
    add(out, is_short ? "," : "");
}

static void print_match(printer *out, const ferry_rs *node)
{
    add(out, "match ");
    print(out, node->parts[0]);
    add(out, " {\n");
    out->depth++;
    for (size_t i = 1; i < node->count; i++) {
        print_statement(out, node->parts[i], i == 1, false);
    }
    out->depth--;
    indent(out);
    add(out, "}");
}

static void print_binding(printer *out, const ferry_rs *node, bool with_type)
{
    ferry_text_printf(&out->text, "%s%s", node->is_mutable ? "mut " : "", node->text);
    if (with_type && node->type) {
        ferry_text_printf(&out->text, ": %s", node->type);
    }
}

static void print_attributes(printer *out, const ferry_rs *node, const char *end)
{
    if (node->attributes && *node->attributes) {
        add(out, node->attributes);
        add(out, ferry_ends_with(node->attributes, "\n") ? "" : end);
    }
}

static void print_function(printer *out, const ferry_rs *node)
{
    ferry_rs_print_comment(&out->text, node->comment, true);
    if (node->unsafe_reason) {
        add(out, node->comment && is_plain_prose(node->comment) ? "///\n" : "");
        add(out, "/// # Safety\n///\n");
        add_comment(&out->text, node->unsafe_reason, "///", 0);
    }
    print_attributes(out, node, "\n");
    ferry_text_printf(&out->text, "%s%sfn %s", node->is_private ? "" : "pub ",
                      node->unsafe_reason ? "unsafe " : "", node->text);
    if (node->label) {
        ferry_text_printf(&out->text, "<%s>", node->label);
    }
    print_list(out, "(", node, 1, ") ");
    if (node->type) {
        ferry_text_printf(&out->text, "-> %s ", node->type);
    }
    print(out, node->parts[0]);
    add(out, "\n");
}

static void print_member(printer *out, const ferry_rs *node)
{
    if (!node->text) {
        add(out, "..");
    } else if (!ferry_rs_is(node->parts[0], FERRY_RS_NAME, node->text)) {
        ferry_text_printf(&out->text, "%s: ", node->text);
    }
    print(out, node->parts[0]);
}

/* What comes after a keyword and a head: the parts, with spaces between them. */
static void print_parts(printer *out, const ferry_rs *node)
{
    for (size_t i = 0; i < node->count; i++) {
        add(out, " ");
        print(out, node->parts[i]);
    }
}

static void print(printer *out, const ferry_rs *node)
{
    if (node->label && node->kind != FERRY_RS_JUMP && node->kind != FERRY_RS_FUNCTION) {
        ferry_text_printf(&out->text, "'%s: ", node->label);
    }
    switch (node->kind) {
    case FERRY_RS_LITERAL:
        ferry_text_printf(&out->text, node->is_typed ? "%s_%s" : "%s", node->text, node->type);
        break;
    case FERRY_RS_NAME:
    case FERRY_RS_VERBATIM:
        add(out, node->text ? node->text : "");
        break;
    case FERRY_RS_UNARY:
        add(out, node->text);
        print_operand(out, node->parts[0], PREFIX);
        break;
    case FERRY_RS_BINARY:
        print_binary(out, node);
        break;
    case FERRY_RS_ASSIGN:
        print(out, node->parts[0]);
        ferry_text_printf(&out->text, " %s ", node->text);
        print(out, node->parts[1]);
        break;
    case FERRY_RS_CAST:
        print_operand(out, node->parts[0], CAST);
        ferry_text_printf(&out->text, " as %s", node->type);
        break;
    case FERRY_RS_CALL:
        add(out, node->text);
        print_list(out, "(", node, 0, ")");
        break;
    case FERRY_RS_METHOD:
    case FERRY_RS_FIELD:
        print_operand(out, node->parts[0], POSTFIX);
        ferry_text_printf(&out->text, ".%s", node->text);
        if (node->kind == FERRY_RS_METHOD) {
            print_list(out, "(", node, 1, ")");
        }
        break;
    case FERRY_RS_INDEX:
        print_operand(out, node->parts[0], POSTFIX);
        print_list(out, "[", node, 1, "]");
        break;
    case FERRY_RS_ARRAY:
        print_list(out, "[", node, 0, "]");
        break;
    case FERRY_RS_REPEAT:
        print_form(out, ferry_rs_form("[$; $]", node->parts[0], node->parts[1]));
        break;
    case FERRY_RS_TUPLE:
        print_list(out, "(", node, 0, node->count == 1 ? ",)" : ")");
        break;
    case FERRY_RS_STRUCT:
        add(out, node->text);
        print_list(out, " { ", node, 0, " }");
        break;
    case FERRY_RS_MEMBER:
        print_member(out, node);
        break;
    case FERRY_RS_CLOSURE:
        ferry_text_printf(&out->text, "|%s|", node->text ? node->text : "");
        if (node->type && node->parts[0]->kind == FERRY_RS_BLOCK) {
            ferry_text_printf(&out->text, " -> %s", node->type);
        }
        print_parts(out, node);
        break;
    case FERRY_RS_FORM:
        print_form(out, node);
        break;
    case FERRY_RS_HOLE:
        add(out, "_");
        break;
    case FERRY_RS_BLOCK:
        print_block(out, node);
        break;
    case FERRY_RS_IF:
        print_if(out, node);
        break;
    case FERRY_RS_MATCH:
        print_match(out, node);
        break;
    case FERRY_RS_ARM:
        print_arm(out, node);
        break;
    case FERRY_RS_LET:
        add(out, "let ");
        print_binding(out, node, node->is_typed);
        add(out, node->count ? " =" : "");
        print_parts(out, node);
        break;
    case FERRY_RS_FOR:
        add(out, "for ");
        print_binding(out, node, false);
        add(out, " in");
        print_parts(out, node);
        break;
    case FERRY_RS_UNSAFE:
    case FERRY_RS_WHILE:
    case FERRY_RS_LOOP:
        add(out, node->kind == FERRY_RS_UNSAFE  ? "unsafe"
                 : node->kind == FERRY_RS_WHILE ? "while"
                                                : "loop");
        print_parts(out, node);
        break;
    case FERRY_RS_JUMP:
        ferry_text_printf(&out->text, node->label ? "%s '%s" : "%s", node->text, node->label);
        print_parts(out, node);
        break;
    case FERRY_RS_PARAMETER:
        if (node->comment) {
            add(out, "\n");
            add_comment(&out->text, node->comment, "//", 1);
        }
        print_attributes(out, node, " ");
        print_binding(out, node, true);
        break;
    case FERRY_RS_FUNCTION:
        print_function(out, node);
        break;
    }
}

const char *ferry_rs_print(const ferry_rs *node)
{
    printer out = {0};
    print(&out, node);
    return ferry_rs_keep(&out.text);
}
