#include "kernel/checks.h"

#include "kernel/expression.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const ferry_parameter *parameter;
    uint32_t owner; /* the argument that holds its pointer, and where */
    uint32_t offset;
    ferry_range range; /* of size 0 if it has no elements; a variable's starts as all of it */
} buffer;

static bool check_grid(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                       ferry_text *why)
{
    for (int axis = 0; axis < 3; axis++) {
        uint64_t threads = (uint64_t)launch->grid[axis] * launch->block[axis];
        uint64_t limit = kernel->max_threads[axis];
        if (limit && threads > limit) {
            ferry_text_printf(why, "the launch has %s threads along %c, ",
                              ferry_grouped(threads).digits, "xyz"[axis]);
            if (limit == 1) {
                ferry_text_add(why,
                               "which the kernel's index ignores, so threads would share "
                               "elements\n  Use an index with as many dimensions as the grid.");
            } else {
                ferry_text_printf(why, "and the kernel's index can tell only %s apart",
                                  ferry_grouped(limit).digits);
            }
            return false;
        }
    }
    return true;
}

static bool check_conditions(const ferry_kernel *kernel, void *const *arguments, ferry_text *why)
{
    for (size_t i = 0; i < kernel->condition_count; i++) {
        const ferry_condition *condition = &kernel->conditions[i];
        int64_t value;
        if (!ferry_expression_evaluate(&condition->value, arguments, why, &value)) {
            return false;
        }
        bool low = value < condition->minimum;
        if (low || value > condition->maximum) {
            ferry_text_printf(why, "%s is %" PRId64 ", and must be at %s %" PRId64,
                              condition->value.text, value, low ? "least" : "most",
                              low ? condition->minimum : condition->maximum);
            return false;
        }
    }
    return true;
}

static bool check_block(const ferry_kernel *kernel, const unsigned block[3], ferry_text *why)
{
    bool other_shape = kernel->block[0] && memcmp(kernel->block, block, sizeof kernel->block) != 0;
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    if (!other_shape && (!kernel->max_block_threads || threads <= kernel->max_block_threads)) {
        return true;
    }
    ferry_text_printf(why, "the launch has blocks of %u x %u x %u threads, and the port ", block[0],
                      block[1], block[2]);
    if (other_shape) {
        ferry_text_printf(why, "is written for %u x %u x %u", kernel->block[0], kernel->block[1],
                          kernel->block[2]);
    } else {
        ferry_text_printf(why, "has launch bounds of %u", kernel->max_block_threads);
    }
    return false;
}

/* Finds how many bytes there are from the start of a buffer to the end of its allocation. */
static bool find_room(const buffer *of, const ferry_checked_launch *launch, ferry_text *why,
                      uint64_t *room)
{
    const char *name = of->parameter->name;
    uint64_t start = of->range.start;
    ferry_range allocation;
    if (!start) {
        ferry_text_printf(why,
                          "%s is null, and its length is not 0\n"
                          "  Make it an Option if the program may leave it out.",
                          name);
    } else if (start & (of->parameter->type->align - 1)) {
        ferry_text_printf(why, "%s is at %#" PRIx64 ", which is not aligned to %" PRIu64 " bytes",
                          name, start, of->parameter->type->align);
    } else if (!launch->find(launch->context, start, &allocation)) {
        ferry_text_printf(why,
                          "%s is at %#" PRIx64 ", which is in no allocation that CUDA knows\n"
                          "  It was freed, or is plain host memory. A raw pointer is not checked.",
                          name, start);
    } else {
        *room = allocation.start + allocation.size - start;
        return true;
    }
    return false;
}

static bool check_variable(const ferry_checked_launch *launch, ferry_text *why, buffer *of)
{
    const ferry_parameter *parameter = of->parameter;
    uint64_t room = of->range.size;
    int64_t length = (int64_t)(room / parameter->type->size);
    if (!parameter->rest &&
        !ferry_expression_evaluate(&parameter->length, launch->arguments, why, &length)) {
        return false;
    }
    if (__builtin_mul_overflow(length, parameter->type->size, &of->range.size) ||
        of->range.size > room || (parameter->whole && of->range.size != room)) {
        ferry_text_printf(why, "the variable %s has %s bytes, and %s: %s needs ",
                          parameter->variable, ferry_grouped(room).digits, parameter->name,
                          parameter->spelling);
        if (parameter->rest) {
            ferry_text_add(why, "a multiple of ");
        } else if (!parameter->whole) {
            ferry_text_printf(why, "%" PRId64 " times ", length);
        }
        ferry_text_printf(why, "%s\n  Give it the type and length that it has in C++.",
                          ferry_grouped(parameter->type->size).digits);
        return false;
    }
    if (of->range.start & (parameter->type->align - 1)) {
        ferry_text_printf(
            why, "the variable %s is not aligned to %" PRIu64 " bytes, as %s: %s needs",
            parameter->variable, parameter->type->align, parameter->name, parameter->spelling);
        return false;
    }
    return true;
}

/* Finds the bytes of a buffer, and checks that they exist. For #[len(rest)], finds all there are.
 */
static bool check_extent(const ferry_checked_launch *launch, ferry_text *why, buffer *of)
{
    const ferry_parameter *parameter = of->parameter;
    if (parameter->variable) {
        return check_variable(launch, why, of);
    }
    const char *argument = (const char *)launch->arguments[of->owner] + of->offset;
    memcpy(&of->range.start, argument, sizeof of->range.start);
    if (!of->range.start && (parameter->nullable || parameter->rest)) {
        return true;
    }
    if (parameter->rest) {
        return find_room(of, launch, why, &of->range.size);
    }
    int64_t length;
    if (parameter->passing == FERRY_PASS_SLICE) {
        memcpy(&length, argument + sizeof of->range.start, sizeof length);
    } else if (!ferry_expression_evaluate(&parameter->length, launch->arguments, why, &length)) {
        return false;
    }
    if (length < 0) {
        ferry_text_printf(why, "the length of %s is negative: %" PRId64, parameter->name, length);
        return false;
    }
    uint64_t room = 0;
    if (length > 0 && !find_room(of, launch, why, &room)) {
        return false;
    }
    if (!__builtin_mul_overflow((uint64_t)length, parameter->type->size, &of->range.size) &&
        of->range.size <= room) {
        return true;
    }
    ferry_text_printf(why,
                      "%s is %s elements long, and its allocation has room for %s\n"
                      "  Correct its length, %s.",
                      parameter->name, ferry_grouped((uint64_t)length).digits,
                      ferry_grouped(room / parameter->type->size).digits,
                      parameter->passing == FERRY_PASS_BUFFER ? parameter->length.text
                                                              : "which the program passes");
    return false;
}

static void *add_argument(ferry_port_arguments *arguments, const void *bytes, size_t size)
{
    arguments->used += size;
    return memcpy(arguments->bytes + arguments->used - size, bytes, size);
}

/* Ends a #[len(rest)] buffer where the next one begins, and gives its length in elements. */
static uint64_t trim_rest(const buffer *all, size_t count, buffer *rest)
{
    for (size_t i = 0; i < count && !rest->parameter->variable; i++) {
        uint64_t distance = all[i].range.start - rest->range.start;
        if (distance && distance < rest->range.size) {
            rest->range.size = distance;
        }
    }
    uint64_t size = rest->parameter->type->size;
    uint64_t length = size ? rest->range.size / size : 0;
    rest->range.size = length * size;
    return length;
}

/* C++ passes anything for an empty buffer, mostly null, which no Rust slice may be. */
static void make_dangling(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                          const buffer *empty, ferry_port_arguments *arguments)
{
    uint64_t align = empty->parameter->type->align;
    if (empty->range.start ? !(empty->range.start & (align - 1)) : empty->parameter->nullable) {
        return;
    }
    void **argument = &arguments->pointers[empty->owner];
    if (*argument == launch->arguments[empty->owner]) {
        *argument = add_argument(arguments, *argument,
                                 ferry_parameter_size(&kernel->parameters[empty->owner]));
    }
    memcpy((char *)*argument + empty->offset, &align, sizeof align);
}

/* `a` and `b` may be one buffer, which can then hold some memory twice. */
static bool check_apart(const ferry_checked_launch *launch, const buffer *a, const buffer *b,
                        ferry_text *why)
{
    if (!a->parameter->written && !b->parameter->written) {
        return true;
    }
    bool in_place = a->range.start == b->range.start && (a->parameter->in_place == b->parameter ||
                                                         b->parameter->in_place == a->parameter);
    bool overlap = a != b && !in_place && ferry_range_intersect(a->range, b->range).size;
    if (!overlap && !(launch->alias && launch->alias(a->range, b->range))) {
        return true;
    }
    const buffer *written = a->parameter->written ? a : b;
    ferry_text_printf(why,
                      "%s is written, and overlaps %s%s\n"
                      "  Safe code needs them apart. Correct the lengths, or use raw pointers.",
                      written->parameter->name,
                      a == b ? "itself" : (written == a ? b : a)->parameter->name,
                      overlap ? "" : " through a second mapping of the same memory");
    return false;
}

static size_t list_buffers(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                           buffer *buffers)
{
    size_t count = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].passing != FERRY_PASS_VALUE) {
            buffers[count++] = (buffer){.parameter = &kernel->parameters[i], .owner = i};
        }
    }
    for (size_t i = 0; i < kernel->inner_buffer_count; i++) {
        const ferry_parameter *inner = &kernel->inner_buffers[i];
        buffers[count++] =
            (buffer){.parameter = inner, .owner = inner->owner, .offset = inner->offset};
    }
    for (size_t i = 0; i < kernel->variable_count; i++) {
        buffers[count++] =
            (buffer){.parameter = &kernel->variables[i], .range = launch->variables[i]};
    }
    return count;
}

static bool check_buffers(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                          ferry_text *why, ferry_port_arguments *arguments)
{
    buffer buffers[FERRY_MANIFEST_PARAMETERS];
    size_t count = list_buffers(kernel, launch, buffers);
    for (size_t i = 0; i < count; i++) {
        if (!check_extent(launch, why, &buffers[i])) {
            return false;
        }
    }
    size_t given = kernel->parameter_count;
    memcpy(arguments->pointers, launch->arguments, given * sizeof *launch->arguments);
    arguments->used = 0;
    for (size_t i = 0; i < count; i++) {
        if (buffers[i].parameter->rest) {
            uint64_t length = trim_rest(buffers, count, &buffers[i]);
            arguments->pointers[given++] = add_argument(arguments, &length, sizeof length);
        }
        if (!buffers[i].range.size && !buffers[i].parameter->variable) {
            make_dangling(kernel, launch, &buffers[i], arguments);
        }
        for (size_t other = 0; other <= i; other++) {
            if (!check_apart(launch, &buffers[other], &buffers[i], why)) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < kernel->variable_count; i++) {
        arguments->pointers[given++] =
            add_argument(arguments, &launch->variables[i].start, sizeof(uint64_t));
    }
    return true;
}

bool ferry_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                       ferry_text *why, ferry_port_arguments *arguments)
{
    if (check_grid(kernel, launch, why) && check_block(kernel, launch->block, why) &&
        check_buffers(kernel, launch, why, arguments) &&
        check_conditions(kernel, launch->arguments, why)) {
        return true;
    }
    ferry_text_printf(why, "\n  Rust  %s   %s:%u", kernel->name, kernel->file, kernel->line);
    return false;
}
