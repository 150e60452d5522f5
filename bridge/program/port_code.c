#include "program/port_code.h"

#include "kernel/forms.h"
#include "kernel/manifest_parser.h"
#include "program/binary/code_hash.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY ".visible .entry "
#define KERNEL FERRY_MANIFEST_MARK "kernel "
#define END FERRY_MANIFEST_MARK "end"

static bool names(const char *at, const char *entry)
{
    return ferry_starts_with(at, entry) && strchr("( ", at[strlen(entry)]);
}

/* Labels and stack frames carry the number of their function. */
static void add_statement(const char *line, size_t length, ferry_text *code)
{
    const char *comment = memmem(line, length, "//", 2);
    length = comment ? (size_t)(comment - line) : length;
    for (size_t i = 0; i < length; i++) {
        if (!isspace((unsigned char)line[i])) {
            ferry_text_append(code, &line[i], 1);
        }
        if (code->length &&
            (ferry_ends_with(code->data + (code->length > 16 ? code->length - 16 : 0), "$L__BB") ||
             ferry_ends_with(code->data + (code->length > 16 ? code->length - 16 : 0),
                             "__local_depot"))) {
            i += strspn(&line[i + 1], "0123456789");
        }
    }
}

static bool is_for_tools(const char *line)
{
    line += strspn(line, " \t");
    return (ferry_starts_with(line, ".loc") && isspace((unsigned char)line[4])) ||
           ferry_starts_with(line, ".file") || ferry_starts_with(line, "$L__tmp") ||
           ferry_starts_with(line, "$L__func_");
}

/* What the manifest says of the port's launches, without its place in the source. */
static void add_checks(const ferry_kernel_file *file, const ferry_kernel_port *port,
                       ferry_text *code)
{
    ferry_text_printf(code, "%d", port->kernel->track);
    for (int axis = 0; axis < 3; axis++) {
        ferry_text_printf(code, " %llu", (unsigned long long)port->kernel->max_threads[axis]);
    }
    bool own = false;
    for (const char *line = file->text.data; *line && !ferry_starts_with(line, END);) {
        size_t length = strcspn(line, "\r\n");
        if (ferry_starts_with(line, KERNEL)) {
            own = names(line + strlen(KERNEL), port->entry);
        } else if (own && !ferry_starts_with(line, FERRY_MANIFEST_MARK "panic")) {
            ferry_text_append(code, line, length);
        }
        line += length + strspn(line + length, "\r\n");
    }
}

ferry_hash ferry_program_port_code(const ferry_kernel_file *file, const ferry_kernel_port *port)
{
    ferry_text code = {0};
    ferry_text_printf(&code, "%s\n", port->target);
    if (port->kernel) {
        add_checks(file, port, &code);
    }
    bool defined = ferry_code_add_ptx(file->text.data, file->text.length, port->entry, &code);
    for (size_t i = 0; i < port->form_count; i++) {
        ferry_text_printf(&code, "\n%s\n", port->forms[i].description);
        defined &=
            port->forms[i].form.repeated ||
            ferry_code_add_ptx(file->text.data, file->text.length, port->forms[i].entry, &code);
    }
    ferry_hash hash = defined ? ferry_hash_bytes(code.data, code.length) : file->hash;
    free(code.data);
    return hash;
}

ferry_hash ferry_program_plain_port_code(const ferry_kernel_file *file,
                                         const ferry_kernel_port *port)
{
    ferry_kernel_port plain = *port;
    plain.form_count = 0;
    return ferry_program_port_code(file, &plain);
}

/* The text is LLVM's, with one statement to a line. */
ferry_hash ferry_program_port_code_v1(const ferry_kernel_file *file, const ferry_kernel_port *port)
{
    if (!port->kernel || port->form_count) {
        return file->hash;
    }
    ferry_text code = {0};
    add_checks(file, port, &code);
    bool own = true;
    for (const char *line = strstr(file->text.data, END);
         line && *line && !ferry_starts_with(line, "\t.section");) {
        size_t length = strcspn(line, "\r\n");
        own = ferry_starts_with(line, ENTRY) ? names(line + strlen(ENTRY), port->entry) : own;
        add_statement(line, own && !is_for_tools(line) ? length : 0, &code);
        own |= *line == '}';
        line += length + strspn(line + length, "\r\n");
    }
    ferry_hash hash = ferry_hash_bytes(code.data, code.length);
    free(code.data);
    return hash;
}
