/* Declarations of registers, variables and parameters. */
#include "ptx/parser.h"

#include <stdlib.h>
#include <string.h>

/* What stands before the names in a declaration. */
typedef struct {
    bool registers;
    bool floating;
    bool managed;
    bool pointer; /* after .ptr, a space and an alignment describe what is pointed at */
    ferry_ptx_space space;
    unsigned bits;
    unsigned vector;
    uint32_t alignment;
} qualifiers;

/* The first dotted part of a word: .reg.b32 is one token. */
static ferry_ptx_token first_part(ferry_ptx_token token)
{
    const char *dot = token.length > 1 ? memchr(token.text + 1, '.', token.length - 1) : NULL;
    token.length = dot ? (size_t)(dot - token.text) : token.length;
    return token;
}

static bool accept_part(ferry_ptx_parser *parser, const char *word)
{
    ferry_ptx_token part = first_part(parser->token);
    if (!ferry_ptx_token_is(part, word)) {
        return false;
    }
    parser->token.text += part.length;
    parser->token.length -= part.length;
    if (parser->token.length == 0) {
        ferry_ptx_take(parser);
    }
    return true;
}

static const char *next_part(ferry_ptx_parser *parser)
{
    ferry_ptx_token part = first_part(parser->token);
    return ferry_ptx_intern(parser, part.text, part.length)->text;
}

static bool accept_space(ferry_ptx_parser *parser, qualifiers *declared)
{
    const char *part = next_part(parser);
    ferry_ptx_space space = ferry_ptx_space_named(part);
    declared->space = space && !declared->pointer ? space : declared->space;
    return space && accept_part(parser, part);
}

static bool accept_type(ferry_ptx_parser *parser, qualifiers *declared)
{
    const char *part = next_part(parser);
    bool handle = FERRY_PTX_NAMED(part, ".texref", ".surfref", ".samplerref");
    unsigned bits = handle ? 64 : ferry_ptx_type_named(part).bits;
    if (bits) {
        declared->bits = bits;
        declared->floating = part[1] == 'f';
    }
    return bits && accept_part(parser, part);
}

static void read_alignment(ferry_ptx_parser *parser, qualifiers *declared)
{
    uint32_t alignment = ferry_ptx_take_count(parser, "an alignment", FERRY_PTX_MAX_ALIGNMENT);
    if (__builtin_popcount(alignment) != 1) {
        ferry_ptx_fail(parser, FERRY_INVALID, "an alignment must be a power of two");
    } else if (!declared->pointer) {
        declared->alignment = alignment;
    }
}

static void read_attributes(ferry_ptx_parser *parser, qualifiers *declared)
{
    ferry_ptx_expect(parser, "(");
    ferry_ptx_expect(parser, ".managed");
    ferry_ptx_expect(parser, ")");
    declared->managed = true;
}

static bool read_qualifiers(ferry_ptx_parser *parser, qualifiers *declared)
{
    *declared = (qualifiers){.vector = 1, .registers = accept_part(parser, ".reg")};
    if (!declared->registers && !accept_space(parser, declared)) {
        return false;
    }
    for (;;) {
        if (accept_part(parser, ".align")) {
            read_alignment(parser, declared);
        } else if (accept_part(parser, ".attribute")) {
            read_attributes(parser, declared);
        } else if (accept_part(parser, ".ptr")) {
            declared->pointer = true;
        } else if (accept_part(parser, ".v2")) {
            declared->vector = 2;
        } else if (accept_part(parser, ".v4")) {
            declared->vector = 4;
        } else if (!accept_type(parser, declared) &&
                   !(declared->pointer && accept_space(parser, declared))) {
            break;
        }
    }
    if (declared->bits < (declared->registers ? 1U : 8U)) {
        ferry_ptx_expected(parser, "a type");
        declared->bits = 8;
    }
    uint32_t natural = (declared->bits + 7) / 8 * declared->vector;
    declared->alignment = declared->alignment > natural ? declared->alignment : natural;
    return true;
}

/* Gives the size in bytes, which is 0 for name[]. */
static uint64_t read_dimensions(ferry_ptx_parser *parser, const qualifiers *declared)
{
    uint64_t size = declared->bits / 8 * declared->vector;
    while (ferry_ptx_accept(parser, "[")) {
        uint64_t limit = FERRY_PTX_MAX_VARIABLE_BYTES / (size ? size : 1);
        size *= ferry_ptx_token_is(parser->token, "]")
                    ? 0
                    : ferry_ptx_take_count(parser, "an array's length", limit);
        ferry_ptx_expect(parser, "]");
    }
    return size;
}

static void declare_registers(ferry_ptx_parser *parser, const qualifiers *declared)
{
    ferry_ptx_name *name = ferry_ptx_take_name(parser);
    ferry_ptx_function *function = parser->function;
    ferry_ptx_operand meaning = {
        .kind = FERRY_PTX_REGISTER, .bits = declared->bits, .index = function->register_count};
    if (declared->vector > 1) {
        meaning = (ferry_ptx_operand){.kind = FERRY_PTX_UNRESOLVED, .name = name->text};
    }
    uint32_t count = 1;
    if (declared->vector == 1 && ferry_ptx_accept(parser, "<")) {
        count = ferry_ptx_take_count(parser, "a count of registers", FERRY_PTX_MAX_REGISTERS);
        ferry_ptx_expect(parser, ">");
        ferry_ptx_bind(parser, &name->range, meaning)->count = count;
    } else {
        ferry_ptx_bind(parser, &name->plain, meaning);
    }
    function->register_count += count;
    if (function->register_count > FERRY_PTX_MAX_REGISTERS) {
        ferry_ptx_fail(parser, FERRY_TOO_LARGE, "a function has more than %s registers",
                       ferry_grouped(FERRY_PTX_MAX_REGISTERS).digits);
    }
}

/* Places a parameter or a local variable at `top`, and moves that up. */
static ferry_ptx_slot declare_slot(ferry_ptx_parser *parser, const qualifiers *declared,
                                   ferry_ptx_operand_kind kind, uint32_t *top)
{
    ferry_ptx_name *name = ferry_ptx_take_name(parser);
    uint64_t size = read_dimensions(parser, declared);
    uint32_t offset = (*top + declared->alignment - 1) & -declared->alignment;
    if (offset + size > FERRY_PTX_MAX_FRAME_BYTES) {
        ferry_ptx_fail(parser, FERRY_TOO_LARGE,
                       "parameters and local variables are past the limit of %s bytes",
                       ferry_grouped(FERRY_PTX_MAX_FRAME_BYTES).digits);
        return (ferry_ptx_slot){0};
    }
    *top = offset + size;
    if (parser->frame_top > parser->function->frame_bytes) {
        parser->function->frame_bytes = parser->frame_top;
    }
    ferry_ptx_bind(parser, &name->plain,
                   (ferry_ptx_operand){.kind = kind, .index = size, .value = offset});
    return (ferry_ptx_slot){offset, size, .alignment = declared->alignment};
}

/* Reads name+8 or generic(name)+8. */
static void read_relocation(ferry_ptx_parser *parser, ferry_ptx_variable *variable, unsigned size,
                            unsigned shift)
{
    bool generic = ferry_ptx_accept(parser, "generic");
    if (generic) {
        ferry_ptx_expect(parser, "(");
    }
    ferry_ptx_operand target = ferry_ptx_take_symbol(parser);
    if (target.kind != FERRY_PTX_VARIABLE && target.kind != FERRY_PTX_FUNCTION) {
        ferry_ptx_fail(parser, FERRY_INVALID, "%s starts as the address of something undeclared",
                       variable->name);
    }
    if (generic) {
        ferry_ptx_expect(parser, ")");
    }
    target.value = ferry_ptx_take_addend(parser);
    *FERRY_APPEND(variable->relocations, variable->relocation_count) = (ferry_ptx_relocation){
        .offset = variable->initial.length, .target = target, .size = size, .shift = shift};
}

static void read_element(ferry_ptx_parser *parser, const qualifiers *declared,
                         ferry_ptx_variable *variable)
{
    uint64_t bytes[2] = {0};
    unsigned size = declared->bits / 8;
    if (parser->token.kind == FERRY_PTX_WORD) {
        read_relocation(parser, variable, size < 8 ? size : 8, 0);
    } else {
        ferry_ptx_operand number = ferry_ptx_take_number(parser);
        if (number.value != 0 && ferry_ptx_accept(parser, "(")) {
            /* 0xFF00(name) is one byte of an address. */
            read_relocation(parser, variable, 1, __builtin_ctzll(number.value));
            ferry_ptx_expect(parser, ")");
        } else {
            bytes[0] = ferry_ptx_number_bits(&number, declared->floating ? declared->bits : 0);
        }
    }
    ferry_text_append(&variable->initial, (const char *)bytes, size);
}

/* Gives whether there were braces within the braces. */
static bool read_initialiser(ferry_ptx_parser *parser, const qualifiers *declared,
                             ferry_ptx_variable *variable)
{
    if (!ferry_ptx_accept(parser, "{")) {
        read_element(parser, declared, variable);
        return false;
    }
    ferry_ptx_scope scope = ferry_ptx_scope_open(parser);
    bool nested = ferry_ptx_token_is(parser->token, "{");
    if (!ferry_ptx_token_is(parser->token, "}")) {
        do {
            read_initialiser(parser, declared, variable);
        } while (ferry_ptx_accept(parser, ","));
    }
    ferry_ptx_expect(parser, "}");
    ferry_ptx_scope_close(parser, scope);
    return nested;
}

/* Gives the variable that `name` declares: a new one, or one that was .extern so far. */
static ferry_ptx_variable *variable_for(ferry_ptx_parser *parser, ferry_ptx_name *name)
{
    ferry_ptx_module *module = parser->module;
    const ferry_ptx_binding *earlier = name->plain;
    if (earlier && earlier->meaning.kind == FERRY_PTX_VARIABLE && parser->depth == 0 &&
        module->variables[earlier->meaning.index].external) {
        return &module->variables[earlier->meaning.index];
    }
    ferry_ptx_bind(
        parser, &name->plain,
        (ferry_ptx_operand){.kind = FERRY_PTX_VARIABLE, .index = module->variable_count});
    return FERRY_APPEND(module->variables, module->variable_count);
}

static void declare_variable(ferry_ptx_parser *parser, const qualifiers *declared,
                             ferry_ptx_linkage linkage)
{
    ferry_ptx_name *name = ferry_ptx_take_name(parser);
    ferry_ptx_variable *variable = variable_for(parser, name);
    *variable = (ferry_ptx_variable){.name = name->text,
                                     .space = declared->space,
                                     .size = read_dimensions(parser, declared),
                                     .alignment = declared->alignment,
                                     .external = linkage.external,
                                     .visible = linkage.visible,
                                     .managed = declared->managed,
                                     .inner = parser->function != NULL};
    if (linkage.external || !ferry_ptx_accept(parser, "=")) {
        return;
    }
    bool nested = read_initialiser(parser, declared, variable);
    variable->size = variable->size ? variable->size : variable->initial.length;
    if (variable->initial.length > variable->size) {
        ferry_ptx_fail(parser, FERRY_INVALID, "%s has too many initial values", variable->name);
    } else if (nested && variable->initial.length < variable->size) {
        ferry_ptx_fail(parser, FERRY_INVALID, "%s has nested initial values, so must have all",
                       variable->name);
    }
}

bool ferry_ptx_read_declaration(ferry_ptx_parser *parser, ferry_ptx_linkage linkage)
{
    qualifiers declared;
    if (!read_qualifiers(parser, &declared)) {
        return false;
    }
    bool in_frame = declared.space == FERRY_PTX_LOCAL || declared.space == FERRY_PTX_PARAM;
    if ((declared.registers || in_frame) && !parser->function) {
        ferry_ptx_fail(parser, FERRY_INVALID, "this must be declared inside a function");
        return true;
    }
    do {
        if (declared.registers) {
            declare_registers(parser, &declared);
        } else if (in_frame) {
            declare_slot(parser, &declared, FERRY_PTX_FRAME, &parser->frame_top);
        } else {
            declare_variable(parser, &declared, linkage);
        }
    } while (ferry_ptx_accept(parser, ","));
    ferry_ptx_expect(parser, ";");
    return true;
}

void ferry_ptx_read_parameters(ferry_ptx_parser *parser)
{
    ferry_ptx_function *function = parser->function;
    if (!ferry_ptx_accept(parser, "(") || ferry_ptx_accept(parser, ")")) {
        return;
    }
    do {
        qualifiers declared;
        uint32_t start = (uint32_t)(parser->token.text - parser->text);
        if (!read_qualifiers(parser, &declared) ||
            (declared.registers ? function->kernel : declared.space != FERRY_PTX_PARAM)) {
            ferry_ptx_expected(parser, "a .param");
        } else if (declared.registers) {
            function->register_parameters = true;
            declare_registers(parser, &declared);
        } else {
            ferry_ptx_slot slot =
                function->kernel
                    ? declare_slot(parser, &declared, FERRY_PTX_PARAMETER,
                                   &function->parameter_bytes)
                    : declare_slot(parser, &declared, FERRY_PTX_FRAME, &parser->frame_top);
            slot.span = (ferry_ptx_span){start, parser->taken};
            *FERRY_APPEND(function->slots, function->slot_count) = slot;
        }
    } while (ferry_ptx_accept(parser, ","));
    ferry_ptx_expect(parser, ")");
}
