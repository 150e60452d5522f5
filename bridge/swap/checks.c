#include "swap/checks.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const ferry_parameter *parameter;
    ferry_range range;
} buffer;

static bool read_integer(const ferry_term *term, void *const *arguments, int64_t *value)
{
    uint64_t bits = 0;
    const char *at = (const char *)arguments[term->parameter] + term->offset;
    if (term->size == 4) {
        memcpy(&bits, at, 4); /* the usual case, without a call */
    } else {
        memcpy(&bits, at, term->size);
    }
    unsigned unused = 64 - 8u * term->size;
    *value = term->is_signed ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
    return term->is_signed || *value >= 0;
}

static bool apply(ferry_term_kind kind, int64_t right, int64_t *left)
{
    if (kind == FERRY_TERM_DIVIDE) {
        bool defined = right != 0 && (right != -1 || *left != INT64_MIN);
        *left = defined ? *left / right : 0;
        return defined;
    }
    return !(kind == FERRY_TERM_ADD        ? __builtin_add_overflow(*left, right, left)
             : kind == FERRY_TERM_SUBTRACT ? __builtin_sub_overflow(*left, right, left)
                                           : __builtin_mul_overflow(*left, right, left));
}

static bool evaluate(const ferry_expression *expression, void *const *arguments, ferry_text *why,
                     int64_t *value)
{
    int64_t stack[FERRY_EXPRESSION_DEPTH] = {0};
    size_t depth = 0;
    bool defined = true;
    for (size_t i = 0; i < expression->term_count && defined; i++) {
        const ferry_term *term = &expression->terms[i];
        if (term->kind == FERRY_TERM_CONSTANT) {
            stack[depth++] = term->constant;
        } else if (term->kind == FERRY_TERM_PARAMETER) {
            defined = read_integer(term, arguments, &stack[depth++]);
        } else {
            defined = depth >= 2 && apply(term->kind, stack[depth - 1], &stack[depth - 2]);
            depth--;
        }
    }
    if (!defined) {
        ferry_text_printf(why, "%s overflows or divides by zero", expression->text);
    }
    *value = stack[0];
    return defined;
}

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
        if (!evaluate(&condition->value, arguments, why, &value)) {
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

static bool check_extent(const ferry_parameter *parameter, const ferry_checked_launch *launch,
                         uint64_t length, ferry_text *why, ferry_range *range)
{
    const ferry_type *element = parameter->type;
    ferry_range allocation;
    if (!range->start) {
        ferry_text_printf(why, "%s is null, and its length is %s", parameter->name,
                          ferry_grouped(length).digits);
    } else if (range->start & (element->align - 1)) {
        ferry_text_printf(why, "%s is at %#" PRIx64 ", which is not aligned to %" PRIu64 " bytes",
                          parameter->name, range->start, element->align);
    } else if (!launch->find(launch->context, range->start, &allocation)) {
        ferry_text_printf(why,
                          "%s is at %#" PRIx64 ", which is in no allocation that CUDA knows\n"
                          "  It was freed, or is plain host memory. A raw pointer is not checked.",
                          parameter->name, range->start);
    } else {
        uint64_t room = allocation.start + allocation.size - range->start;
        if (!__builtin_mul_overflow(length, element->size, &range->size) && range->size <= room) {
            return true;
        }
        ferry_text_printf(why,
                          "%s is %s elements long, and its allocation has room for %s\n"
                          "  Correct its length, %s.",
                          parameter->name, ferry_grouped(length).digits,
                          ferry_grouped(room / element->size).digits,
                          parameter->passing == FERRY_PASS_BUFFER ? parameter->length.text
                                                                  : "which the program passes");
    }
    return false;
}

/* Finds the bytes of buffer `i`, and checks that they exist. */
static bool check_buffer(const ferry_parameter *parameter, size_t i,
                         const ferry_checked_launch *launch, ferry_text *why,
                         ferry_port_arguments *arguments, ferry_range *range)
{
    const char *argument = launch->arguments[i];
    int64_t length;
    *range = (ferry_range){0};
    memcpy(&range->start, argument, sizeof range->start);
    if (parameter->passing == FERRY_PASS_SLICE) {
        memcpy(&length, argument + sizeof range->start, sizeof length);
    } else if (!evaluate(&parameter->length, launch->arguments, why, &length)) {
        return false;
    }
    if (length < 0) {
        ferry_text_printf(why, "the length of %s is negative: %" PRId64, parameter->name, length);
        return false;
    }
    if (length > 0) {
        return check_extent(parameter, launch, (uint64_t)length, why, range);
    }
    /* C++ passes anything for an empty buffer, mostly null, which no Rust slice may be. */
    if (!range->start || range->start & (parameter->type->align - 1)) {
        arguments->values[i][0] = parameter->type->align;
        arguments->values[i][1] = 0;
        arguments->pointers[i] = arguments->values[i];
    }
    return true;
}

static bool check_apart(const buffer *a, const buffer *b, ferry_text *why)
{
    if (!(a->parameter->written || b->parameter->written) ||
        a->range.start >= b->range.start + b->range.size ||
        b->range.start >= a->range.start + a->range.size) {
        return true;
    }
    const buffer *written = a->parameter->written ? a : b;
    ferry_text_printf(why,
                      "%s is written, and overlaps %s\n"
                      "  Safe code needs them apart. Correct the lengths, or use raw pointers.",
                      written->parameter->name, (written == a ? b : a)->parameter->name);
    return false;
}

static bool check_buffers(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                          ferry_text *why, ferry_port_arguments *arguments)
{
    buffer buffers[FERRY_PARAMETER_LIMIT];
    size_t count = 0;
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const ferry_parameter *parameter = &kernel->parameters[i];
        arguments->pointers[i] = launch->arguments[i];
        if (parameter->passing == FERRY_PASS_VALUE) {
            continue;
        }
        buffer *added = &buffers[count];
        added->parameter = parameter;
        if (!check_buffer(parameter, i, launch, why, arguments, &added->range)) {
            return false;
        }
        for (size_t other = 0; other < count && added->range.size; other++) {
            if (!check_apart(&buffers[other], added, why)) {
                return false;
            }
        }
        count += added->range.size > 0;
    }
    return true;
}

bool ferry_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                       ferry_text *why, ferry_port_arguments *arguments)
{
    if (check_grid(kernel, launch, why) && check_buffers(kernel, launch, why, arguments) &&
        check_conditions(kernel, launch->arguments, why)) {
        return true;
    }
    ferry_text_printf(why, "\n  Rust  %s   %s:%u", kernel->name, kernel->file, kernel->line);
    return false;
}
