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
} launcher;

static void add_constant(int64_t value, ferry_text *out)
{
    if (value == INT64_MIN) {
        ferry_text_add(out, "INT64_MIN");
    } else {
        ferry_text_printf(out, "%" PRId64, value);
    }
}

/* Writes the expression that ends before `end`, and returns where it begins. */
static const ferry_term *add_terms(const ferry_term *end, ferry_text *out)
{
    static const char marks[] = {[FERRY_TERM_ADD] = '+',
                                 [FERRY_TERM_SUBTRACT] = '-',
                                 [FERRY_TERM_MULTIPLY] = '*',
                                 [FERRY_TERM_DIVIDE] = '/'};
    const ferry_term *term = end - 1;
    if (term->kind == FERRY_TERM_CONSTANT) {
        add_constant(term->constant, out);
        return term;
    }
    if (term->kind == FERRY_TERM_PARAMETER) {
        ferry_text_printf(out, "ferry_launch_integer(&ferry_this, ferry_arguments[%u], %u, %u, %s)",
                          term->parameter, term->offset, term->size,
                          term->is_signed ? "true" : "false");
        return term;
    }
    ferry_text right = {0};
    const ferry_term *middle = add_terms(term, &right);
    ferry_text_printf(out, "ferry_launch_evaluate(&ferry_this, '%c', ", marks[term->kind]);
    const ferry_term *start = add_terms(middle, out);
    ferry_text_printf(out, ", %s)", right.data);
    free(right.data);
    return start;
}

static void add_expression(const ferry_expression *expression, ferry_text *out)
{
    add_terms(expression->terms + expression->term_count, out);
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

/* The place of `wanted` among the kernel's buffers, or -1. */
static int buffer_number(const ferry_kernel *kernel, const ferry_parameter *wanted)
{
    const ferry_parameter *parameter;
    int number = 0;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(kernel, i)) != wanted; i++) {
        number += parameter->passing != FERRY_PASS_VALUE;
    }
    return wanted ? number : -1;
}

static void add_buffer(const launcher *self, size_t index, ferry_text *out)
{
    const ferry_parameter *buffer = ferry_kernel_parameter(self->kernel, index);
    if (buffer->variable) {
        ferry_text_printf(out, "        {&%s, ", self->names[index]);
    } else if (index < self->kernel->parameter_count) {
        ferry_text_printf(out, "        {ferry_arguments[%zu], ", index);
    } else {
        ferry_text_printf(out, "        {(char *)ferry_arguments[%u] + %u, ", buffer->owner,
                          buffer->offset);
    }
    if (self->lengths[index]) {
        ferry_text_printf(out, "(int64_t)%s", self->lengths[index]);
    } else {
        add_expression(&buffer->length, out);
    }
    ferry_text_printf(out, ", %" PRIu64 ", %" PRIu64 ", %s, %s, %d},\n", buffer->type->size,
                      buffer->type->align, buffer->written ? "true" : "false",
                      buffer->nullable ? "true" : "false",
                      buffer_number(self->kernel, buffer->in_place));
}

static size_t add_buffers(const launcher *self, ferry_text *out)
{
    const ferry_parameter *parameter;
    size_t count = 0;
    for (size_t i = 0; (parameter = ferry_kernel_parameter(self->kernel, i)); i++) {
        if (parameter->passing != FERRY_PASS_VALUE) {
            ferry_text_add(out, count++ ? "" : "    ferry_launch_buffer ferry_buffers[] = {\n");
            add_buffer(self, i, out);
        }
    }
    ferry_text_add(out, count ? "    };\n" : "");
    return count;
}

static void add_conditions(const ferry_kernel *kernel, ferry_text *out)
{
    for (size_t i = 0; i < kernel->condition_count; i++) {
        ferry_text_add(out, "    ferry_launch_require(&ferry_this, ");
        add_constant(kernel->conditions[i].minimum, out);
        ferry_text_printf(out, ", %" PRId64 ", ", kernel->conditions[i].maximum);
        add_expression(&kernel->conditions[i].value, out);
        ferry_text_add(out, ");\n");
    }
}

static void add_inference(const ferry_kernel *kernel, ferry_text *out)
{
    unsigned rank = 1;
    for (size_t i = 0; i < kernel->cover_count; i++) {
        const ferry_cover *cover = &kernel->covers[i];
        ferry_text_printf(out, "    ferry_launch_cover(&ferry_this, %u, ", cover->axis);
        if (cover->extent.term_count) {
            add_expression(&cover->extent, out);
        } else {
            ferry_text_printf(out, "ferry_buffers[%d].length",
                              buffer_number(kernel, ferry_kernel_parameter(kernel, cover->buffer)));
        }
        ferry_text_add(out, ");\n");
        rank = cover->axis < rank ? rank : cover->axis + 1;
    }
    ferry_text_printf(out,
                      "    ferry_grid ferry_inferred;\n"
                      "    if (!ferry_shape) {\n"
                      "        ferry_inferred = ferry_launch_infer(&ferry_this, %u);\n"
                      "        ferry_shape = &ferry_inferred;\n"
                      "    }\n",
                      rank);
}

static void add_functions(launcher *self, ferry_text *out)
{
    const ferry_kernel *kernel = self->kernel;
    const char *declared = ferry_text_view(&self->declared);
    ferry_text_printf(
        out,
        "\nstatic inline CUresult %s_launch_on(\n"
        "    CUlibrary ferry_library, CUstream ferry_stream, const ferry_grid *ferry_shape%s)\n{\n"
        "    ferry_launch ferry_this = {\"%s\", {%" PRIu64 ", %" PRIu64 ", %" PRIu64
        "}, {%u, %u, %u}, %u, false, {0, 0, 0}};\n",
        kernel->name, declared, kernel->name, kernel->max_threads[0], kernel->max_threads[1],
        kernel->max_threads[2], kernel->block[0], kernel->block[1], kernel->block[2],
        kernel->max_block_threads);
    add_arguments(self, out);
    size_t buffers = add_buffers(self, out);
    add_conditions(kernel, out);
    if (kernel->cover_count) {
        add_inference(kernel, out);
    }
    ferry_text_printf(out,
                      "    return ferry_launch_go(&ferry_this, ferry_library, ferry_stream, "
                      "ferry_shape, ferry_arguments,\n                           %s, %zu);\n}\n",
                      buffers ? "ferry_buffers" : "NULL", buffers);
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
    char *path = NULL;
    ferry_text support = {0};
    ferry_status status = ferry_part_find("include/ferry/launch.h", &path);
    if (status == FERRY_OK) {
        status = ferry_file_read(path, "header", SUPPORT_LIMIT, &support);
    }
    if (status == FERRY_OK) {
        ferry_c_types types = {0};
        ferry_text functions = {0};
        for (size_t i = 0; i < manifest->kernel_count; i++) {
            add_launcher(&manifest->kernels[i], &types, &functions);
        }
        ferry_text_printf(header, FERRY_LAUNCHERS_MARK " Do not edit. */\n#pragma once\n\n%s%s%s",
                          ferry_text_view(&support), ferry_text_view(&types.definitions),
                          ferry_text_view(&functions));
        free(functions.data);
        ferry_c_types_free(&types);
    }
    free(support.data);
    free(path);
    return status;
}
