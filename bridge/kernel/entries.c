#include "kernel/entries.h"

#include "base/log.h"
#include "kernel/forms.h"
#include "ptx/outline.h"

#include <stdlib.h>
#include <string.h>

static const char how_to_make[] = "\n  A kernel file is the PTX that ferry build writes.";

static const struct {
    const char *magic;
    const char *what;
} other_formats[] = {
    {"\177ELF", "a program, library or cubin"},
    {"\x50\xed\x55\xba", "a fatbin"},
    {"\x89HDF", "an HDF5 file"},
    {"BC\xc0\xde", "LLVM bitcode"},
    {"\xff\xfe", "UTF-16 text"},
};

static ferry_status not_ptx(const ferry_kernel_file *file, ferry_ptx_token first)
{
    const char *what = ferry_ends_with(file->path, ".rs") ? "Rust source" : NULL;
    for (size_t i = 0; i < FERRY_COUNT_OF(other_formats); i++) {
        what = ferry_starts_with(file->text.data, other_formats[i].magic) ? other_formats[i].what
                                                                          : what;
    }
    const char *cause = first.kind == FERRY_PTX_END ? "it is empty, or cut before its first line"
                                                    : "it does not begin with .version";
    return ferry_fail(FERRY_INVALID, "kernel file %s is not PTX: %s%s%s", file->path,
                      what ? "it is " : "", what ? what : cause, how_to_make);
}

static ferry_status cut(const ferry_kernel_file *file, uint32_t line)
{
    return ferry_fail(FERRY_INVALID,
                      "kernel file %s is cut: it ends inside what begins at line %u\n"
                      "  Copy or build it again.",
                      file->path, line);
}

static ferry_status too_many(const ferry_kernel_file *file, uint32_t line, const char *what,
                             int limit)
{
    return ferry_fail(FERRY_TOO_LARGE, "%s:%u: over the limit of %d %s", file->path, line, limit,
                      what);
}

/* Reads ".param .align 8 .b8 name[24]" up to the comma or parenthesis after it, and returns that.
 */
static ferry_ptx_token read_parameter(ferry_ptx_lexer *lexer, ferry_arena *arena,
                                      ferry_entry_parameter *parameter)
{
    ferry_text spelling = {0};
    ferry_ptx_token token;
    bool in_brackets = false;
    for (;;) {
        token = ferry_ptx_lexer_next(lexer);
        if (token.kind == FERRY_PTX_END || *token.text == ',' || *token.text == ')') {
            break;
        }
        parameter->is_pointer |= ferry_ptx_begins(token, ".ptr");
        in_brackets |= *token.text == '[';
        bool is_type = token.length >= 3 && *token.text == '.' && strchr("bsuf", token.text[1]) &&
                       token.text[2] >= '1' && token.text[2] <= '9';
        if (is_type || in_brackets) {
            ferry_text_append(&spelling, token.text, token.length);
            parameter->is_float = is_type && token.text[1] == 'f';
        }
    }
    parameter->declaration = ferry_arena_strndup(arena, ferry_text_view(&spelling), SIZE_MAX);
    free(spelling.data);
    return token;
}

static ferry_status read_entry(ferry_ptx_token name, ferry_ptx_lexer *lexer,
                               ferry_kernel_file *file)
{
    if (name.length > FERRY_ENTRY_NAME_LIMIT) {
        return too_many(file, name.line, "characters in a name", FERRY_ENTRY_NAME_LIMIT);
    }
    ferry_entry_parameter parameters[FERRY_PARAMETER_LIMIT] = {{0}};
    size_t count = 0;
    ferry_ptx_lexer ahead = *lexer;
    bool more = ferry_ptx_token_is(ferry_ptx_lexer_next(&ahead), "(") &&
                !ferry_ptx_token_is(ferry_ptx_lexer_next(&ahead), ")");
    while (more) {
        if (count == FERRY_PARAMETER_LIMIT) {
            return too_many(file, name.line, "parameters", FERRY_PARAMETER_LIMIT);
        }
        more = ferry_ptx_token_is(read_parameter(lexer, &file->arena, &parameters[count++]), ",");
    }
    if (file->port_count == FERRY_PORT_LIMIT) {
        return too_many(file, name.line, "kernels", FERRY_PORT_LIMIT);
    }
    ferry_kernel_port *port = FERRY_APPEND(file->ports, file->port_count);
    port->entry = ferry_arena_strndup(&file->arena, name.text, name.length);
    port->parameters = memcpy(ferry_arena_alloc(&file->arena, count, sizeof *parameters),
                              parameters, count * sizeof *parameters);
    port->parameter_count = count;
    return FERRY_OK;
}

static bool is_form(const ferry_kernel_file *file, ferry_ptx_token name)
{
    return file->manifest.version && name.text &&
           memmem(name.text, name.length, FERRY_KERNEL_FORM_INFIX, strlen(FERRY_KERNEL_FORM_INFIX));
}

bool ferry_entries_mark_pointers(const ferry_kernel_port *port)
{
    bool marked = false;
    for (size_t i = 0; i < port->parameter_count; i++) {
        marked |= port->parameters[i].is_pointer;
    }
    return marked;
}

ferry_status ferry_entries_read(ferry_kernel_file *file)
{
    ferry_ptx_lexer lexer = ferry_ptx_lexer_start(file->text.data, file->text.length);
    ferry_ptx_lexer ahead = lexer;
    ferry_ptx_token token = ferry_ptx_lexer_next(&ahead);
    if (!ferry_ptx_token_is(token, ".version")) {
        return not_ptx(file, token);
    }
    ferry_ptx_definition next;
    ferry_status status = FERRY_OK;
    while (status == FERRY_OK && ferry_ptx_outline_next(&lexer, &next)) {
        if (next.is_kernel && next.has_body && !is_form(file, next.name)) {
            status = next.name.text ? read_entry(next.name, &next.head, file)
                                    : cut(file, next.first.line);
        }
    }
    return status == FERRY_OK && next.first.kind == FERRY_PTX_WORD ? cut(file, next.first.line)
                                                                   : status;
}
