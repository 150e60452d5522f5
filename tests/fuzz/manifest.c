/* The reader of kernel files: the first line, the manifest and the outline of the PTX. */
#include "base/file.h"
#include "fuzz.h"
#include "kernel/kernel_file.h"
#include "kernel/manifest_parser.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The bridge evaluates an expression with no checks of its own on these. */
static void check_expression(const ferry_kernel *kernel, ferry_expression expression)
{
    size_t depth = 0;
    for (size_t i = 0; i < expression.term_count; i++) {
        const ferry_term *term = &expression.terms[i];
        if (term->kind == FERRY_TERM_PARAMETER) {
            REQUIRE(term->parameter < kernel->parameter_count);
            const ferry_parameter *holder = &kernel->parameters[term->parameter];
            REQUIRE(holder->passing == FERRY_PASS_VALUE);
            REQUIRE((uint64_t)term->offset + term->size <= holder->type->size);
        }
        depth += term->kind <= FERRY_TERM_PARAMETER ? 1 : -1;
        REQUIRE(depth >= 1 && depth <= FERRY_EXPRESSION_DEPTH);
    }
    REQUIRE(depth == 1);
}

static void check_length(const ferry_kernel *kernel, const ferry_parameter *parameter)
{
    if (parameter->passing == FERRY_PASS_BUFFER && !parameter->rest) {
        check_expression(kernel, parameter->length);
    }
}

static void check_kernel(const ferry_kernel *kernel)
{
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        check_length(kernel, &kernel->parameters[i]);
    }
    for (size_t i = 0; i < kernel->inner_buffer_count; i++) {
        const ferry_parameter *inner = &kernel->inner_buffers[i];
        REQUIRE(inner->owner < kernel->parameter_count);
        REQUIRE(inner->offset + sizeof(void *) <= kernel->parameters[inner->owner].type->size);
        check_length(kernel, inner);
    }
    for (size_t i = 0; i < kernel->variable_count; i++) {
        REQUIRE(strlen(kernel->variables[i].variable) <= FERRY_MANIFEST_VARIABLE_NAME);
        check_length(kernel, &kernel->variables[i]);
    }
    for (size_t i = 0; i < kernel->condition_count; i++) {
        check_expression(kernel, kernel->conditions[i].value);
    }
}

static ferry_status read_file(const char *bytes, size_t length)
{
    int descriptor = memfd_create("input", 0);
    REQUIRE(write(descriptor, bytes, length) == (ssize_t)length);
    char *path = ferry_format("/proc/self/fd/%d", descriptor);
    ferry_kernel_file file;
    ferry_status status = ferry_kernel_file_read(path, &file);
    if (status == FERRY_OK) {
        for (size_t i = 0; i < file.manifest.kernel_count; i++) {
            check_kernel(&file.manifest.kernels[i]);
        }
        ferry_kernel_file_free(&file);
    }
    free(path);
    close(descriptor);
    return status;
}

/* No mutation keeps a hash right, so an input that begins with a record is given its first line. */
ferry_status fuzz_read(const char *bytes, size_t length)
{
    size_t mark = strlen(FERRY_MANIFEST_MARK);
    if (length < mark || memcmp(bytes, FERRY_MANIFEST_MARK, mark) != 0 ||
        ferry_manifest_present(bytes, length)) {
        return read_file(bytes, length);
    }
    ferry_text file = {0};
    ferry_text_printf(&file, FERRY_MANIFEST_MARK "kernel-file %d %zu %s\n", FERRY_MANIFEST_VERSION,
                      length, ferry_hash_bytes(bytes, length).hex);
    ferry_text_append(&file, bytes, length);
    ferry_status status = read_file(file.data, file.length);
    free(file.data);
    return status;
}
