/* Strings, printf and inline PTX. */
#include "port/lower/library.h"
#include "port/lower/rules.h"

#include <ctype.h>
#include <string.h>

const char *ferry_port_quote(const char *text)
{
    ferry_text quoted = {0};
    ferry_text_add(&quoted, "\"");
    for (const char *at = text; *at;) {
        size_t length = ferry_utf8_length(at);
        const char *escape = strchr("\n\t\r\"\\", *at);
        if (escape) {
            ferry_text_printf(&quoted, "\\%c",
                              *at == '\n'   ? 'n'
                              : *at == '\t' ? 't'
                              : *at == '\r' ? 'r'
                                            : *at);
        } else if (!length) {
            ferry_text_add(&quoted, "\\u{fffd}");
        } else if (length == 1 && !isprint((unsigned char)*at)) {
            ferry_text_printf(&quoted, "\\x%02x", (unsigned)*at);
        } else {
            ferry_text_append(&quoted, at, length);
        }
        at += length ? length : 1;
    }
    ferry_text_add(&quoted, "\"");
    return ferry_rs_keep(&quoted);
}

static const char signed_chars[] =
    "/// The bytes of a string, as C++ has them.\n"
    "pub const fn " FERRY_PORT_OWN_NAME "<const N: usize>(bytes: &[u8; N]) -> [i8; N] {\n"
    "    let (mut chars, mut i) = ([0; N], 0);\n"
    "    while i < N {\n"
    "        chars[i] = bytes[i] as i8;\n"
    "        i += 1;\n"
    "    }\n"
    "    chars\n"
    "}\n";

ferry_rs *ferry_port_string(ferry_port_function *function, const ferry_cxx_node *node)
{
    const ferry_cxx_type *type = node->type;
    if (type->kind != FERRY_CXX_TYPE_ARRAY || type->target->size != 1) {
        return ferry_port_refuse(function, node, "a string of wide characters");
    }
    ferry_text text = {0};
    ferry_text_add(&text, "b\"");
    for (size_t i = 0; i < type->length; i++) {
        unsigned char byte = (unsigned char)node->text[i];
        if (byte == '\n') {
            ferry_text_add(&text, "\\n");
        } else if (!byte) {
            ferry_text_add(&text, isdigit((unsigned char)node->text[i + (i + 1 < type->length)])
                                      ? "\\x00"
                                      : "\\0");
        } else {
            ferry_text_printf(
                &text, byte < 127 && isprint(byte) && !strchr("\"\\", byte) ? "%c" : "\\x%02x",
                byte);
        }
    }
    ferry_text_add(&text, "\"");
    ferry_rs *bytes = ferry_rs_literal(ferry_rs_keep(&text), "&[u8]");
    if (!type->target->is_signed) {
        return ferry_rs_typed(ferry_rs_unary("*", bytes), ferry_port_type(function, type));
    }
    ferry_port_item model = {.kind = FERRY_PORT_ITEM_FUNCTION,
                             .name = "chars",
                             .text = signed_chars,
                             .place = node->place};
    const char *name =
        ferry_port_item_path(function, ferry_port_item_add(function->unit, "chars", model, NULL));
    ferry_rs *chars = ferry_rs_call(name, bytes);
    chars->is_pure = true;
    return ferry_rs_typed(function->locals->is_constant ? chars
                                                        : ferry_rs_form("const { $ }", chars),
                          ferry_port_type(function, type));
}

ferry_rs *ferry_port_timer(ferry_port_function *function, ferry_cxx_node *call, const char *name)
{
    if (!ferry_rs_is_among(name, "clock clock64")) {
        return NULL;
    }
    ferry_rs *cycles = ferry_rs_typed(ferry_rs_call("thread::clock"), "i64");
    return ferry_port_convert(function, cycles, call->type, call->type);
}

static const char *string_in(const ferry_cxx_node *node)
{
    while (node->kind == FERRY_CXX_CAST) {
        node = node->children[0];
    }
    return node->kind == FERRY_CXX_STRING ? node->text : NULL;
}

/* printf! knows a size_t as %lu, and not as %zu. */
static const char *without_sizes(const char *format)
{
    char *copy = (char *)ferry_rs_text("%s", format);
    for (char *at = strchr(copy, '%'); at; at = strchr(at + (*at != '\0'), '%')) {
        at += 1 + strspn(at + 1, "0123456789.-+ #");
        if (*at == 'z') {
            *at = 'l';
        }
    }
    return copy;
}

ferry_rs *ferry_port_printf(ferry_port_function *function, ferry_cxx_node *call)
{
    const char *format = string_in(call->children[0]);
    if (!format) {
        return ferry_port_refuse(function, call, "a printf whose format is no literal");
    }
    ferry_rs *lowered =
        ferry_rs_call("printf!", ferry_rs_literal(ferry_port_quote(without_sizes(format)), "&str"));
    for (size_t i = 1; i < call->count; i++) {
        ferry_cxx_node *argument = call->children[i];
        const char *string = string_in(argument);
        /* The macro promotes its arguments itself. */
        if (argument->is_implicit && (ferry_port_is_cast(argument, FERRY_CXX_CAST_FLOAT) ||
                                      ferry_port_is_cast(argument, FERRY_CXX_CAST_INTEGER))) {
            argument = argument->children[0];
        }
        size_t mark = function->block->count;
        ferry_rs *value =
            string ? ferry_rs_literal(ferry_rs_text("c%s", ferry_port_quote(string)), "&CStr")
                   : ferry_port_value(function, argument);
        ferry_port_add_operand(function, lowered, mark, value);
    }
    return ferry_rs_typed(lowered, "i32");
}

/* %1 becomes {1}, and braces are doubled. */
static const char *rust_template(const char *text, size_t count)
{
    ferry_text out = {0};
    bool *is_used = ferry_rs_alloc(count + 1, sizeof *is_used);
    for (const char *at = text; *at; at++) {
        size_t digits = *at == '%' ? strspn(at + 1, "0123456789") : 0, index = 0;
        for (size_t i = 1; i <= digits && index <= count; i++) {
            index = 10 * index + (size_t)(at[i] - '0');
        }
        if (digits) {
            is_used[index < count ? index : count] = true;
            ferry_text_printf(&out, "{%zu}", index);
            at += digits;
        } else {
            ferry_text_append(&out, at, 1);
            ferry_text_append(&out, at, *at == '{' || *at == '}');
            at += at[0] == '%' && at[1] == '%';
        }
    }
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(&out, is_used[i] ? "" : ferry_rs_text(" /* {%zu} */", i));
    }
    return ferry_port_quote(ferry_rs_keep(&out));
}

void ferry_port_assembly(ferry_port_function *function, ferry_cxx_node *node)
{
    const ferry_cxx_assembly *assembly = node->assembly;
    ferry_rs *call =
        ferry_rs_call("ptx!", ferry_rs_literal(rust_template(node->text, node->count), "&str"));
    ferry_rs **results = ferry_rs_alloc(node->count + 1, sizeof *results);
    for (size_t i = 0; i < node->count; i++) {
        ferry_cxx_node *operand = node->children[i];
        const char *constraint = assembly->constraints[i];
        char letter = constraint[strlen(constraint) - 1];
        const char *class = letter == 'h' ? "reg16" : strchr("rf", letter) ? "reg32" : "reg64";
        if (!strchr("hrfldn", letter) || (letter == 'n' && !operand->value.kind)) {
            ferry_port_refuse(function, node, "inline PTX with the constraint \"%s\"", constraint);
            return;
        }
        if (letter == 'n') {
            ferry_rs_add(
                call, ferry_rs_form("const $",
                                    ferry_port_constant(function, &operand->value, operand->type)));
        } else if (i >= assembly->output_count) {
            ferry_rs *value = ferry_port_value(function, operand);
            value->is_typed = value->kind == FERRY_RS_LITERAL;
            if (letter == 'r' && operand->type->kind == FERRY_CXX_TYPE_POINTER) {
                value = ferry_rs_call("raw::shared_address", value);
            }
            ferry_rs_add(call, ferry_rs_form(ferry_rs_text("in(%s) $", class), value));
        } else {
            results[i] =
                ferry_port_hoist(function, "output",
                                 *constraint == '+' ? ferry_port_value(function, operand)
                                                    : ferry_port_zero(function, operand->type));
            ferry_rs *let = function->block->parts[function->block->count - 1];
            let->is_mutable = let->is_typed = true;
            ferry_rs_add(call, ferry_rs_form(ferry_rs_text("inout(%s) $", class),
                                             ferry_rs_copy(results[i])));
        }
    }
    ferry_port_emit(function, ferry_rs_unsafe(call, "this is the original's inline PTX"));
    for (size_t i = 0; i < assembly->output_count; i++) {
        ferry_port_store(function, ferry_port_lvalue(function, node->children[i], FERRY_PORT_WRITE),
                         results[i]);
    }
}
