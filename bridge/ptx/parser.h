/* What the files of the PTX reader share. The first error is logged and kept, and from then on the
 * text seems to have ended, so callers need not test each step. */
#ifndef FERRY_PTX_PARSER_H
#define FERRY_PTX_PARSER_H

#include "base/hashmap.h"
#include "ptx/lexer.h"
#include "ptx/module.h"

typedef struct ferry_ptx_binding ferry_ptx_binding;

/* There is one for each spelling. */
typedef struct {
    const char *text;
    size_t length;
    ferry_ptx_binding *plain;       /* the innermost declaration of the name itself */
    ferry_ptx_binding *range;       /* and of registers name<count> */
    const ferry_ptx_opcode *opcode; /* once it has been used as one */
} ferry_ptx_name;

struct ferry_ptx_binding {
    ferry_ptx_operand meaning;
    uint32_t count; /* of a range */
    unsigned depth;
    ferry_ptx_binding **head;
    ferry_ptx_binding *shadowed;
    ferry_ptx_binding *previous; /* declared before it, of any name */
};

typedef struct {
    ferry_ptx_module *module;
    ferry_status status;
    ferry_ptx_lexer lexer;
    ferry_ptx_token token; /* the next one */
    const char *text;
    uint32_t taken; /* the offset at which the last one ended */
    ferry_arena scratch;
    ferry_hashmap names; /* of ferry_ptx_name */
    ferry_ptx_binding *latest;
    unsigned depth;
    ferry_ptx_function *function; /* being read, or NULL */
    uint32_t frame_top;
    uint32_t location;
    ferry_ptx_operand **unresolved; /* may turn out to be labels */
    size_t unresolved_count;
} ferry_ptx_parser;

/* Tokens and names (ptx/parser.c). */

void ferry_ptx_fail(ferry_ptx_parser *parser, ferry_status status, const char *format, ...)
    FERRY_PRINTF(3, 4);
void ferry_ptx_expected(ferry_ptx_parser *parser, const char *what);
ferry_ptx_token ferry_ptx_take(ferry_ptx_parser *parser);
bool ferry_ptx_accept(ferry_ptx_parser *parser, const char *text);
void ferry_ptx_expect(ferry_ptx_parser *parser, const char *text);
void ferry_ptx_skip_statement(ferry_ptx_parser *parser);

/* Takes an integer of at most `limit`; gives 0 after an error. */
uint64_t ferry_ptx_take_count(ferry_ptx_parser *parser, const char *what, uint64_t limit);

/* Takes a number of any kind, with its sign. */
ferry_ptx_operand ferry_ptx_take_number(ferry_ptx_parser *parser);

/* Takes what follows a name in name+8, if anything. */
uint64_t ferry_ptx_take_addend(ferry_ptx_parser *parser);

ferry_ptx_name *ferry_ptx_intern(ferry_ptx_parser *parser, const char *text, size_t length);
ferry_ptx_name *ferry_ptx_take_name(ferry_ptx_parser *parser);

/* Declares in the current scope. `head` is a name's `plain` or `range`. */
ferry_ptx_binding *ferry_ptx_bind(ferry_ptx_parser *parser, ferry_ptx_binding **head,
                                  ferry_ptx_operand meaning);

/* Takes a name and gives what it stands for. Labels stay unresolved until their scope closes. */
ferry_ptx_operand ferry_ptx_take_symbol(ferry_ptx_parser *parser);

typedef struct {
    size_t unresolved_count;
    uint32_t frame_top;
} ferry_ptx_scope;

ferry_ptx_scope ferry_ptx_scope_open(ferry_ptx_parser *parser);
void ferry_ptx_scope_close(ferry_ptx_parser *parser, ferry_ptx_scope scope);

/* Declarations (ptx/declare.c). */

typedef struct {
    bool external;
    bool visible;
} ferry_ptx_linkage;

/* Reads a statement that declares registers or variables, if one is next. */
bool ferry_ptx_read_declaration(ferry_ptx_parser *parser, ferry_ptx_linkage linkage);

/* Reads a list of the function's results or parameters, if one is next. */
void ferry_ptx_read_parameters(ferry_ptx_parser *parser);

/* Bodies (ptx/body.c). Reads what follows an opening brace, and the closing one. */
void ferry_ptx_read_block(ferry_ptx_parser *parser);

/* Line information (ptx/source.c). Each reads what follows its directive. */
void ferry_ptx_read_file(ferry_ptx_parser *parser);
void ferry_ptx_read_location(ferry_ptx_parser *parser);

#endif
