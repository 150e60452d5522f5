#include "generate/cudarc/tables.h"

#include "ptx/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Adds one byte of a literal. */
static void add_byte(char byte, ferry_text *out)
{
    if (byte == '"' || byte == '\\') {
        ferry_text_printf(out, "\\%c", byte);
    } else if (byte >= ' ' && byte <= '~') {
        ferry_text_append(out, &byte, 1);
    } else {
        ferry_text_printf(out, "\\x%02x", (unsigned char)byte);
    }
}

/* A literal in ASCII, so that no mark in a user's text can hide or reorder the code around it. */
static void add_string(const char *text, ferry_text *out)
{
    ferry_text_add(out, "\"");
    while (*text) {
        size_t length = ferry_utf8_length(text);
        if (length == 1) {
            add_byte(*text, out);
        } else {
            unsigned point = length ? (unsigned char)*text & (0x7fu >> length) : 0xfffd;
            for (size_t i = 1; i < length; i++) {
                point = point << 6 | ((unsigned char)text[i] & 0x3fu);
            }
            ferry_text_printf(out, "\\u{%x}", point);
        }
        text += length ? length : 1;
    }
    ferry_text_add(out, "\"");
}

static const char *spell_bool(bool value)
{
    return value ? "true" : "false";
}

static void add_expression(const ferry_expression *expression, ferry_text *out)
{
    static const char *const operations[] = {[FERRY_TERM_ADD] = "Add",
                                             [FERRY_TERM_SUBTRACT] = "Subtract",
                                             [FERRY_TERM_MULTIPLY] = "Multiply",
                                             [FERRY_TERM_DIVIDE] = "Divide"};
    ferry_text_add(out, "Expression(");
    add_string(expression->text, out);
    ferry_text_add(out, ", &[");
    for (size_t i = 0; i < expression->term_count; i++) {
        const ferry_term *term = &expression->terms[i];
        ferry_text_add(out, i ? ", " : "");
        if (term->kind == FERRY_TERM_CONSTANT) {
            ferry_text_printf(out, "Constant(%" PRId64 ")", term->constant);
        } else if (term->kind == FERRY_TERM_PARAMETER) {
            ferry_text_printf(out, "%s(%u, %u, %u)", term->is_signed ? "Signed" : "Unsigned",
                              term->parameter, term->offset, term->size);
        } else {
            ferry_text_add(out, operations[term->kind]);
        }
    }
    ferry_text_add(out, "])");
}

static size_t buffer_index(const ferry_contract *contract, uint32_t parameter)
{
    size_t index = 0;
    while (contract->buffers[index].parameter != parameter) {
        index++;
    }
    return index;
}

static void add_buffer(const ferry_kernel *kernel, size_t i, ferry_text *out)
{
    const ferry_contract_buffer *buffer = &kernel->contract.buffers[i];
    const ferry_parameter *declared = ferry_kernel_parameter(kernel, buffer->parameter);
    ferry_text_add(out, "Buffer { name: ");
    add_string(buffer->name, out);
    ferry_text_printf(out, ", pointer: (%u, %u), length: ", buffer->argument, buffer->offset);
    add_expression(&buffer->length, out);
    ferry_text_printf(out,
                      ",\n                    counted: %s, element: (%" PRIu64 ", %" PRIu64
                      "), written: %s, nullable: %s, unordered: %s, in_place: ",
                      spell_bool(declared->rest || declared->passing == FERRY_PASS_SLICE),
                      buffer->size, buffer->align, spell_bool(buffer->written),
                      spell_bool(buffer->nullable), spell_bool(buffer->unordered));
    if (declared->in_place) {
        ferry_text_printf(out, "Some(%zu) }", buffer_index(&kernel->contract, buffer->in_place));
    } else {
        ferry_text_add(out, "None }");
    }
}

static void add_condition(const ferry_kernel *kernel, size_t i, ferry_text *out)
{
    const ferry_condition *condition = &kernel->contract.conditions[i];
    ferry_text_add(out, "(");
    add_expression(&condition->value, out);
    ferry_text_printf(out, ", %" PRId64 ", %" PRId64 ")", condition->minimum, condition->maximum);
}

static void add_extent(const ferry_kernel *kernel, size_t i, ferry_text *out)
{
    const ferry_cover *cover = &kernel->covers[i];
    const ferry_contract *contract = &kernel->contract;
    const ferry_expression *length =
        &contract->buffers[buffer_index(contract, cover->buffer)].length;
    ferry_text_printf(out, "(%u, ", cover->axis);
    add_expression(cover->extent.term_count ? &cover->extent : length, out);
    ferry_text_add(out, ")");
}

static void add_list(const ferry_kernel *kernel, const char *name, size_t count,
                     void (*add_row)(const ferry_kernel *, size_t, ferry_text *), ferry_text *out)
{
    ferry_text_printf(out, "            %s: &[", name);
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(out, "\n                ");
        add_row(kernel, i, out);
        ferry_text_add(out, ",");
    }
    ferry_text_add(out, count ? "\n            ],\n" : "],\n");
}

static unsigned architecture_of(const ferry_kernel_file *file, const ferry_kernel *kernel)
{
    const ferry_kernel_port *port = file->ports;
    while (port->kernel != kernel) {
        port++;
    }
    return port->architecture ? port->architecture : FERRY_PTX_OLDEST_TARGET;
}

static void add_kernel(const ferry_kernel_file *file, const ferry_kernel *kernel, ferry_text *out)
{
    static const uint32_t one_block[3] = {1, 1, 1};
    const uint32_t *cluster = kernel->cluster[0] ? kernel->cluster : one_block;
    const ferry_contract *contract = &kernel->contract;
    ferry_text_printf(out,
                      "        Kernel { name: \"%s\", architecture: %u, cluster: [%u, %u, %u], "
                      "cooperative: %s, contract: Contract {\n",
                      kernel->name, architecture_of(file, kernel), cluster[0], cluster[1],
                      cluster[2], spell_bool(kernel->cooperative));
    ferry_text_printf(out,
                      "            max_threads: [%" PRIu64 ", %" PRIu64 ", %" PRIu64
                      "], block: [%u, %u, %u], max_block_threads: %u,\n",
                      contract->max_threads[0], contract->max_threads[1], contract->max_threads[2],
                      contract->block[0], contract->block[1], contract->block[2],
                      contract->max_block_threads);
    add_list(kernel, "buffers", contract->buffer_count, add_buffer, out);
    add_list(kernel, "conditions", contract->condition_count, add_condition, out);
    add_list(kernel, "extents", kernel->cover_count, add_extent, out);
    ferry_text_add(out, "        } },\n");
}

static void add_site(const ferry_panic_site *site, ferry_text *out)
{
    ferry_text_add(out, "        Site(");
    add_string(site->file, out);
    ferry_text_printf(out, ", %u, ", site->line);
    add_string(site->message, out);
    ferry_text_printf(out, ", %s),\n", spell_bool(site->has_index));
}

/* The comments that only ferry reads are left out. */
static void add_ptx(const char *line, ferry_text *out)
{
    ferry_text_add(out, "c\"");
    while (*line) {
        size_t length = strcspn(line, "\n");
        if (!ferry_starts_with(line, "// ferry")) {
            for (size_t i = 0; i < length; i++) {
                if (line[i] == '\t') {
                    ferry_text_add(out, "\t");
                } else {
                    add_byte(line[i], out);
                }
            }
            ferry_text_add(out, "\n");
        }
        line += length + (line[length] != 0);
    }
    ferry_text_add(out, "\"");
}

/* Adds the PTX once for each architecture that is the oldest for some kernel. */
static void add_each_ptx(const ferry_kernel_file *file, ferry_text *out)
{
    for (unsigned oldest = FERRY_PTX_NEWEST_TARGET; oldest >= FERRY_PTX_OLDEST_TARGET; oldest--) {
        bool is_needed = false;
        for (size_t i = 0; i < file->manifest.kernel_count; i++) {
            is_needed |= architecture_of(file, &file->manifest.kernels[i]) == oldest;
        }
        if (is_needed) {
            char *fitted = ferry_ptx_target_fit(file->text.data, oldest);
            ferry_text_printf(out, "(%u, ", oldest);
            add_ptx(fitted ? fitted : file->text.data, out);
            ferry_text_add(out, "),\n");
            free(fitted);
        }
    }
}

void ferry_cudarc_tables(const ferry_kernel_file *file, ferry_text *out)
{
    const ferry_manifest *manifest = &file->manifest;
    ferry_text_add(out, "\n#[rustfmt::skip]\n#[allow(unused_imports)]\nmod tables {\n"
                        "    use super::checks::{Buffer, Contract, Expression, Term::*};\n"
                        "    use super::launch::{Kernel, KernelFile, Site};\n\n"
                        "    const KERNELS: &[Kernel] = &[\n");
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        add_kernel(file, &manifest->kernels[i], out);
    }
    ferry_text_add(out, "    ];\n\n    const SITES: &[Site] = &[\n");
    for (size_t i = 0; i < manifest->panic_site_count; i++) {
        add_site(&manifest->panic_sites[i], out);
    }
    ferry_text_add(out, "    ];\n\n    pub static FILE: KernelFile = KernelFile {\n"
                        "        kernels: KERNELS,\n        sites: SITES,\n"
                        "        panic_symbol: c\"" FERRY_PANIC_SYMBOL "\",\n        ptx: &[");
    add_each_ptx(file, out);
    ferry_text_add(out, "        ],\n    };\n}\n");
}
