#include "kernel/checks.h"

#define FERRY_REFUSE_PRINTF ferry_text_printf
#include "ferry/checks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void *add_argument(ferry_kernel_arguments *arguments, const void *bytes, size_t size)
{
    arguments->used += size;
    return memcpy(arguments->bytes + arguments->used - size, bytes, size);
}

/* Cuts `range`, which starts as all of the variable, to the buffer's length. */
static bool measure_variable(const ferry_checker *self, const ferry_parameter *parameter,
                             ferry_range *range)
{
    ferry_text *why = self->why;
    uint64_t room = range->size;
    int64_t length = (int64_t)(room / parameter->type->size);
    if (!parameter->rest && !ferry_check_value(self, &parameter->length, &length)) {
        return false;
    }
    if (__builtin_mul_overflow(length, parameter->type->size, &range->size) || range->size > room ||
        (parameter->whole && range->size != room)) {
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
    return !(range->start & (parameter->type->align - 1)) ||
           FERRY_REFUSE(why, "the variable %s is not aligned to %" PRIu64 " bytes, as %s: %s needs",
                        parameter->variable, parameter->type->align, parameter->name,
                        parameter->spelling);
}

/* A #[len(rest)] buffer ends with its allocation, or where the next buffer begins that it
 * must not overlap. */
static bool measure_rest(const ferry_checker *self, size_t index)
{
    ferry_range *rest = &self->ranges[index];
    bool found = !rest->start || ferry_check_room(self, index);
    for (size_t i = 0; i < self->contract->buffer_count; i++) {
        uint64_t distance = self->ranges[i].start - rest->start;
        if (distance && distance < rest->size && !ferry_check_may_overlap(self, index, i)) {
            rest->size = distance;
        }
    }
    return found;
}

/* Finds the bytes of the hidden buffers, and adds the arguments that the program does not pass. */
static bool find_hidden(const ferry_checker *self, const ferry_kernel *kernel,
                        const ferry_range *variables, ferry_kernel_arguments *arguments)
{
    const ferry_contract_buffer *buffers = kernel->contract.buffers;
    ferry_range *ranges = self->ranges;
    for (size_t i = 0; i < kernel->contract.buffer_count; i++) {
        if (buffers[i].argument < kernel->parameter_count) {
            ranges[i] = (ferry_range){ferry_check_pointer(self, i), 0};
        } else {
            ranges[i] = *variables++;
            arguments->pointers[buffers[i].argument] = add_argument(arguments, &ranges[i].start, 8);
        }
    }
    for (size_t i = 0; i < kernel->contract.buffer_count; i++) {
        const ferry_parameter *declared = ferry_kernel_parameter(kernel, buffers[i].parameter);
        if (declared->variable ? !measure_variable(self, declared, &ranges[i])
                               : declared->rest && !measure_rest(self, i)) {
            return false;
        }
        if (declared->rest) {
            uint64_t length = ranges[i].size / buffers[i].size;
            ranges[i].size = length * buffers[i].size;
            arguments->pointers[buffers[i].length.terms->parameter] =
                add_argument(arguments, &length, 8);
        }
    }
    return true;
}

bool ferry_kernel_checks_pass(const ferry_kernel *kernel, const ferry_checked_launch *launch,
                              const ferry_range *variables, ferry_text *why,
                              ferry_kernel_arguments *arguments)
{
    ferry_range ranges[FERRY_CONTRACT_BUFFERS];
    ferry_checker checker = {&kernel->contract, launch, ranges, why};
    memcpy(arguments->pointers, launch->arguments, kernel->parameter_count * sizeof(void *));
    arguments->used = 0;
    if (!find_hidden(&checker, kernel, variables, arguments) ||
        !ferry_check_launch(&checker, true)) {
        return FERRY_REFUSE(why, "\n  Rust  %s   %s:%u", kernel->name, kernel->file, kernel->line);
    }
    for (size_t i = 0; i < kernel->contract.buffer_count; i++) {
        const ferry_contract_buffer *buffer = &kernel->contract.buffers[i];
        size_t owner = buffer->argument;
        if (owner < kernel->parameter_count && ferry_check_dangles(&checker, i)) {
            void **argument = &arguments->pointers[owner];
            if (*argument ==
                launch->arguments[owner]) { /* the program's own, which must not change */
                *argument = add_argument(arguments, *argument,
                                         ferry_parameter_size(&kernel->parameters[owner]));
            }
            memcpy((char *)*argument + buffer->offset, &buffer->align, sizeof buffer->align);
        }
    }
    return true;
}

const char *ferry_variable_symbol(const char *name, char symbol[FERRY_VARIABLE_SYMBOL_SIZE])
{
    if (!strstr(name, "::")) {
        return name;
    }
    char *end = stpcpy(symbol, "_ZN");
    for (const char *part = name; *part; part += strspn(part, ":")) {
        int length = (int)strcspn(part, ":");
        end += sprintf(end, "%d%.*s", length, length, part);
        part += length;
    }
    memcpy(end, "E", 2);
    return symbol;
}

void ferry_panic_describe(const ferry_manifest *manifest, const ferry_panic_report *report,
                          ferry_text *text)
{
    bool named = report->kernel < manifest->kernel_count;
    ferry_text_printf(text, "%s panicked",
                      named ? manifest->kernels[report->kernel].name : "a port");
    if (report->site <= manifest->panic_site_count) {
        const ferry_panic_site *site = &manifest->panic_sites[report->site - 1];
        ferry_text_printf(text, " at %s:%u: %s", site->file, site->line, site->message);
        if (site->has_index) {
            ferry_text_printf(text, ": the index is %" PRId64 ", and the length is %" PRId64,
                              report->index, report->length);
        }
    }
    ferry_text_printf(text, "\n  in block (%u, %u, %u), thread (%u, %u, %u)", report->block[0],
                      report->block[1], report->block[2], report->thread[0], report->thread[1],
                      report->thread[2]);
}
