#include "generate/launchers.h"

#include "base/file.h"
#include "generate/c_types.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUPPORT_LIMIT = 1 << 20
};

typedef struct {
    const ferry_kernel *kernel;
    ferry_c_types *types;
    ferry_strings taken;
    const char **names;   /* in C, as ferry_kernel_parameter counts */
    const char **lengths; /* of the buffers whose length the caller gives */
    ferry_text declared;  /* the launcher's parameters after the stream and the grid */
    ferry_text passed;
    unsigned expressions; /* written so far */
} launcher;

static void add_constant(int64_t value, ferry_text *out)
{
    if (value == INT64_MIN) {
        ferry_text_add(out, "INT64_MIN");
    } else {
        ferry_text_printf(out, "%" PRId64, value);
    }
}

/* Adds the terms to `out` as a table of their own, and the expression to `row`. */
static void add_expression(launcher *self, const ferry_expression *expression, ferry_text *row,
                           ferry_text *out)
{
    static const char *const kinds[] = {"CONSTANT", "PARAMETER", "ADD",
                                        "SUBTRACT", "MULTIPLY",  "DIVIDE"};
    ferry_text_printf(out, "    static const ferry_term ferry_terms%u[] = {\n", self->expressions);
    for (size_t i = 0; i < expression->term_count; i++) {
        const ferry_term *term = &expression->terms[i];
        ferry_text_printf(out, "        {FERRY_TERM_%s, ", kinds[term->kind]);
        add_constant(term->constant, out);
        ferry_text_printf(out, ", %u, %u, %u, %d},\n", term->parameter, term->offset, term->size,
                          term->is_signed);
    }
    ferry_text_add(out, "    };\n");
    ferry_text_printf(row, "{NULL, ferry_terms%u, %zu}", self->expressions++,
                      expression->term_count);
}

static void declare(launcher *self, const ferry_type *type, bool constant, const char *declarator,
                    const char *name)
{
    ferry_text_add(&self->declared, ",\n    ");
    ferry_c_declare(self->types, type, constant, declarator, &self->declared);
    ferry_text_printf(&self->passed, ", %s", name);
}

static void declare_parameter(launcher *self, size_t index)
{
    const ferry_parameter *parameter = ferry_kernel_parameter(self->kernel, index);
    const char *name = self->names[index];
    if (parameter->passing == FERRY_PASS_VALUE) {
        declare(self, parameter->type, parameter->type->kind == FERRY_TYPE_ARRAY, name, name);
    } else if (index < self->kernel->parameter_count || parameter->variable) {
        char *pointer = ferry_format("*%s", name);
        declare(self, parameter->type, !parameter->written, pointer, name);
        free(pointer);
    }
    if (parameter->rest || parameter->passing == FERRY_PASS_SLICE) {
        char *wanted = ferry_format("%s_len", name);
        self->lengths[index] = ferry_c_name(wanted, &self->taken);
        free(wanted);
        ferry_text_printf(&self->declared, ", size_t %s", self->lengths[index]);
        ferry_text_printf(&self->passed, ", %s", self->lengths[index]);
    }
}

static void add_arguments(launcher *self, ferry_text *out)
{
    const ferry_kernel *kernel = self->kernel;
    const ferry_parameter *parameter;
    ferry_text list = {0};
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        parameter = &kernel->parameters[i];
        const char *name = self->names[i];
        if (parameter->passing == FERRY_PASS_SLICE) {
            ferry_text_printf(out, "    uint64_t ferry_copy%zu[] = {(uintptr_t)%s, %s};\n", i, name,
                              self->lengths[i]);
        } else if (parameter->passing == FERRY_PASS_VALUE &&
                   parameter->type->kind == FERRY_TYPE_ARRAY) {
            ferry_text_printf(out,
                              "    char ferry_copy%zu[%" PRIu64 "];\n"
                              "    memcpy(ferry_copy%zu, %s, sizeof ferry_copy%zu);\n",
                              i, parameter->type->size, i, name, i);
        } else {
            ferry_text_printf(&list, "&%s, ", name);
            continue;
        }
        ferry_text_printf(&list, "ferry_copy%zu, ", i);
    }
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        if (parameter->rest) {
            ferry_text_printf(&list, "&%s, ", self->lengths[i]);
        }
    }
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)); i++) {
        if (parameter->variable) {
            ferry_text_printf(&list, "&%s, ", self->names[i]);
        }
    }
    ferry_text_printf(out, "    void *ferry_arguments[] = {%sNULL};\n", ferry_text_view(&list));
    free(list.data);
}

static void add_buffer(launcher *self, size_t i, ferry_text *row, ferry_text *out)
{
    const ferry_contract_buffer *buffer = &self->kernel->contract.buffers[i];
    ferry_text_printf(row, "NULL, %u, %u, %u, ", buffer->parameter, buffer->argument,
                      buffer->offset);
    add_expression(self, &buffer->length, row, out);
    ferry_text_printf(row, ", %" PRIu64 ", %" PRIu64 ", %#x, %d, %d, %d, %d", buffer->size,
                      buffer->align, buffer->in_place, buffer->written, buffer->nullable,
                      buffer->hidden, buffer->unordered);
}

static void add_condition(launcher *self, size_t i, ferry_text *row, ferry_text *out)
{
    const ferry_condition *condition = &self->kernel->contract.conditions[i];
    add_expression(self, &condition->value, row, out);
    ferry_text_add(row, ", ");
    add_constant(condition->minimum, row);
    ferry_text_add(row, ", ");
    add_constant(condition->maximum, row);
}

static void add_extent(launcher *self, size_t i, ferry_text *row, ferry_text *out)
{
    const ferry_cover *cover = &self->kernel->covers[i];
    const ferry_contract_buffer *buffer = self->kernel->contract.buffers;
    while (buffer->parameter != cover->buffer) {
        buffer++;
    }
    ferry_text_printf(row, "%u, ", cover->axis);
    add_expression(self, cover->extent.term_count ? &cover->extent : &buffer->length, row, out);
}

/* Adds a table of `type`, unless it would be empty, and returns the name that stands for it. */
static const char *add_table(launcher *self, const char *type, const char *name, size_t count,
                             void (*add_row)(launcher *, size_t, ferry_text *, ferry_text *),
                             ferry_text *out)
{
    ferry_text rows = {0};
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(&rows, "        {");
        add_row(self, i, &rows, out);
        ferry_text_add(&rows, "},\n");
    }
    if (count) {
        ferry_text_printf(out, "    static const %s %s[] = {\n%s    };\n", type, name, rows.data);
    }
    free(rows.data);
    return count ? name : "NULL";
}

static void add_tables(launcher *self, ferry_text *out)
{
    const ferry_kernel *kernel = self->kernel;
    const ferry_contract *contract = &kernel->contract;
    const char *buffers = add_table(self, "ferry_contract_buffer", "ferry_buffers",
                                    contract->buffer_count, add_buffer, out);
    const char *conditions = add_table(self, "ferry_condition", "ferry_conditions",
                                       contract->condition_count, add_condition, out);
    const char *extents = add_table(self, "ferry_launcher_extent", "ferry_extents",
                                    kernel->cover_count, add_extent, out);
    ferry_text_printf(out,
                      "    static const ferry_launcher_table ferry_this = {\n        \"%s\",\n"
                      "        {{%" PRIu64 ", %" PRIu64 ", %" PRIu64 "}, {%u, %u, %u}, %u, "
                      "%s, %zu, %s, %zu},\n        %s, %zu, %s};\n",
                      kernel->name, contract->max_threads[0], contract->max_threads[1],
                      contract->max_threads[2], contract->block[0], contract->block[1],
                      contract->block[2], contract->max_block_threads, buffers,
                      contract->buffer_count, conditions, contract->condition_count, extents,
                      kernel->cover_count, kernel->cooperative ? "true" : "false");
}

static void add_functions(launcher *self, ferry_text *out)
{
    const ferry_kernel *kernel = self->kernel;
    const char *declared = ferry_text_view(&self->declared);
    ferry_text_printf(
        out,
        "\nstatic inline CUresult %s_launch_on(\n"
        "    CUlibrary ferry_library, CUstream ferry_stream, const ferry_grid *ferry_shape%s)\n{\n",
        kernel->name, declared);
    add_tables(self, out);
    add_arguments(self, out);
    ferry_text_add(out, "    return ferry_launcher_run(&ferry_this, ferry_library, ferry_stream, "
                        "ferry_shape, ferry_arguments);\n}\n");
    if (kernel->cover_count) {
        ferry_text_printf(out,
                          "\nstatic inline CUresult %s_launch(\n"
                          "    CUlibrary ferry_library, CUstream ferry_stream%s)\n{\n"
                          "    return %s_launch_on(ferry_library, ferry_stream, NULL%s);\n}\n",
                          kernel->name, declared, kernel->name, ferry_text_view(&self->passed));
    }
}

static void add_launcher(const ferry_kernel *kernel, ferry_c_types *types, ferry_text *out)
{
    size_t count = kernel->parameter_count + kernel->inner_buffer_count + kernel->variable_count;
    launcher self = {.kernel = kernel,
                     .types = types,
                     .names = ferry_alloc(count + 1, sizeof *self.names),
                     .lengths = ferry_alloc(count + 1, sizeof *self.lengths)};
    for (size_t i = 0; i < count; i++) {
        self.names[i] = ferry_c_name(ferry_kernel_parameter(kernel, i)->name, &self.taken);
    }
    for (size_t i = 0; i < count; i++) {
        declare_parameter(&self, i);
    }
    add_functions(&self, out);
    free(self.declared.data);
    free(self.passed.data);
    free(self.lengths);
    free(self.names);
    ferry_strings_free(&self.taken);
}

ferry_status ferry_launchers_write(const ferry_manifest *manifest, ferry_text *header)
{
    static const char *const support[] = {"include/ferry/contract.h", "include/ferry/checks.h",
                                          "include/ferry/launch.h"};
    ferry_status status = FERRY_OK;
    ferry_text_add(header, FERRY_LAUNCHERS_MARK " Do not edit. */\n#pragma once\n");
    for (size_t i = 0; i < FERRY_COUNT_OF(support) && status == FERRY_OK; i++) {
        char *path = NULL;
        ferry_text text = {0};
        status = ferry_part_find(support[i], &path);
        status =
            status == FERRY_OK ? ferry_file_read(path, "header", SUPPORT_LIMIT, &text) : status;
        ferry_text_printf(header, "\n%s", ferry_text_view(&text));
        free(text.data);
        free(path);
    }
    ferry_c_types types = {0};
    ferry_text functions = {0};
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        add_launcher(&manifest->kernels[i], &types, &functions);
    }
    ferry_text_printf(header, "%s%s%s", ferry_text_view(&types.preamble),
                      ferry_text_view(&types.definitions), ferry_text_view(&functions));
    free(functions.data);
    ferry_c_types_free(&types);
    return status;
}
