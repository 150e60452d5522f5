/* The launch checks of the safe track: what the compiler assumed and only a launch can confirm.
 * libferry.so and the launchers of `ferry build --header` both run this code. */
#ifndef FERRY_CHECKS_H
#define FERRY_CHECKS_H

#ifndef FERRY_CONTRACT_H
#include "contract.h"
#endif

/* False. libferry.so adds the cause to `why` too; a launcher only returns an error. */
#ifdef FERRY_REFUSE_PRINTF
#define FERRY_REFUSE(why, ...) (FERRY_REFUSE_PRINTF(why, __VA_ARGS__), false)
#else
#define FERRY_REFUSE(why, ...) ((void)(why), false)
#endif

typedef struct {
    const ferry_contract *contract;
    const ferry_checked_launch *launch;
    ferry_range *ranges; /* the bytes of each buffer, as they are found */
    void *why;
} ferry_checker;

static inline uint64_t ferry_check_pointer(const ferry_checker *self, size_t i)
{
    const ferry_contract_buffer *buffer = &self->contract->buffers[i];
    uint64_t pointer;
    memcpy(&pointer, (const char *)self->launch->arguments[buffer->argument] + buffer->offset, 8);
    return pointer;
}

static inline bool ferry_check_value(const ferry_checker *self, const ferry_expression *expression,
                                     int64_t *value)
{
    return ferry_expression_evaluate(expression, self->launch->arguments, value) ||
           FERRY_REFUSE(self->why, "%s overflows or divides by zero", expression->text);
}

static inline bool ferry_check_axis(const ferry_checker *self, int axis)
{
    uint64_t threads = (uint64_t)self->launch->grid[axis] * self->launch->block[axis];
    uint64_t limit = self->contract->max_threads[axis];
    return !limit || threads <= limit ||
           FERRY_REFUSE(self->why,
                        limit > 1 ? "the launch has %s threads along %c, and the kernel's index "
                                    "can tell only %s apart"
                                  : "the launch has %s threads along %c, which the kernel's index "
                                    "ignores, so threads would share elements\n"
                                    "  Use an index with as many dimensions as the grid.",
                        ferry_grouped(threads).digits, "xyz"[axis], ferry_grouped(limit).digits);
}

static inline bool ferry_check_block(const ferry_checker *self)
{
    const unsigned *block = self->launch->block, *wanted = self->contract->block;
    uint32_t limit = self->contract->max_block_threads;
    if (wanted[0] && memcmp(wanted, block, sizeof self->launch->block) != 0) {
        return FERRY_REFUSE(self->why,
                            "the launch has blocks of %u x %u x %u threads, and the port is "
                            "written for %u x %u x %u",
                            block[0], block[1], block[2], wanted[0], wanted[1], wanted[2]);
    }
    return !limit || (uint64_t)block[0] * block[1] * block[2] <= limit ||
           FERRY_REFUSE(self->why,
                        "the launch has blocks of %u x %u x %u threads, and the port has launch "
                        "bounds of %u",
                        block[0], block[1], block[2], limit);
}

/* Extends the range of buffer `i` from its start to the end of its allocation. */
static inline bool ferry_check_room(const ferry_checker *self, size_t i)
{
    const ferry_contract_buffer *buffer = &self->contract->buffers[i];
    uint64_t start = self->ranges[i].start;
    ferry_range allocation;
    if (!start) {
        return FERRY_REFUSE(self->why,
                            "%s is null, and its length is not 0\n"
                            "  Make it an Option if the program may leave it out.",
                            buffer->name);
    }
    if (start & (buffer->align - 1)) {
        return FERRY_REFUSE(self->why, "%s is at %#lx, which is not aligned to %lu bytes",
                            buffer->name, start, buffer->align);
    }
    if (!self->launch->find(self->launch->context, start, &allocation)) {
        return FERRY_REFUSE(
            self->why,
            "%s is at %#lx, which is in no allocation that CUDA knows\n"
            "  It was freed, or is plain host memory. A raw pointer is not checked.",
            buffer->name, start);
    }
    self->ranges[i].size = allocation.start + allocation.size - start;
    return true;
}

/* Finds the bytes of buffer `i`, and checks that they exist. */
static inline bool ferry_check_extent(const ferry_checker *self, size_t i)
{
    const ferry_contract_buffer *buffer = &self->contract->buffers[i];
    ferry_range *range = &self->ranges[i];
    int64_t length;
    range->start = ferry_check_pointer(self, i);
    range->size = 0;
    if (!range->start && buffer->nullable) {
        return true;
    }
    if (!ferry_check_value(self, &buffer->length, &length)) {
        return false;
    }
    if (length < 0) {
        return FERRY_REFUSE(self->why, "the length of %s is negative: %ld", buffer->name, length);
    }
    if (length > 0 && !ferry_check_room(self, i)) {
        return false;
    }
    uint64_t room = range->size;
    return (!__builtin_mul_overflow((uint64_t)length, buffer->size, &range->size) &&
            range->size <= room) ||
           FERRY_REFUSE(self->why,
                        "%s is %s elements long, and its allocation has room for %s\n"
                        "  Correct its length, %s.",
                        buffer->name, ferry_grouped((uint64_t)length).digits,
                        ferry_grouped(room / buffer->size).digits, buffer->length.text);
}

static inline bool ferry_check_may_overlap(const ferry_checker *self, size_t i, size_t j)
{
    return self->contract->buffers[i].unordered && self->contract->buffers[j].unordered;
}

/* `i` and `j` may be one buffer, which can then hold some memory twice. */
static inline bool ferry_check_apart(const ferry_checker *self, size_t i, size_t j)
{
    const ferry_contract_buffer *a = &self->contract->buffers[i], *b = &self->contract->buffers[j];
    if (!a->written && !b->written) {
        return true;
    }
    ferry_range first = self->ranges[i], second = self->ranges[j];
    bool in_place =
        first.start == second.start && (a->in_place == b->parameter || b->in_place == a->parameter);
    bool overlap = i != j && !in_place && ferry_range_intersect(first, second).size;
    overlap = overlap && !ferry_check_may_overlap(self, i, j);
    return (!overlap && !(self->launch->alias && self->launch->alias(first, second))) ||
           FERRY_REFUSE(self->why,
                        "%s is written, and overlaps %s%s\n"
                        "  Safe code needs them apart. Correct the lengths, or use raw pointers.",
                        (a->written ? a : b)->name, i == j ? "itself" : (a->written ? b : a)->name,
                        overlap ? "" : " through a second mapping of the same memory");
}

static inline bool ferry_check_condition(const ferry_checker *self, const ferry_condition *bounds)
{
    int64_t value;
    return ferry_check_value(self, &bounds->value, &value) &&
           ((value >= bounds->minimum && value <= bounds->maximum) ||
            FERRY_REFUSE(self->why, "%s is %ld, and must be at %s %ld", bounds->value.text, value,
                         value < bounds->minimum ? "least" : "most",
                         value < bounds->minimum ? bounds->minimum : bounds->maximum));
}

/* If `hidden_found`, the caller has found the ranges of the hidden buffers, and that they exist. */
static inline bool ferry_check_launch(const ferry_checker *self, bool hidden_found)
{
    const ferry_contract *contract = self->contract;
    bool sound = ferry_check_axis(self, 0) && ferry_check_axis(self, 1) &&
                 ferry_check_axis(self, 2) && ferry_check_block(self);
    for (size_t i = 0; i < contract->buffer_count && sound; i++) {
        sound = (hidden_found && contract->buffers[i].hidden) || ferry_check_extent(self, i);
    }
    for (size_t j = 0; j < contract->buffer_count && sound; j++) {
        for (size_t i = 0; i <= j && sound; i++) {
            sound = ferry_check_apart(self, i, j);
        }
    }
    for (size_t i = 0; i < contract->condition_count && sound; i++) {
        sound = ferry_check_condition(self, &contract->conditions[i]);
    }
    return sound;
}

/* C++ passes anything for an empty buffer, mostly null, which no Rust slice may be. Whether the
 * kernel must be given the alignment of buffer `i` as its address instead. */
static inline bool ferry_check_dangles(const ferry_checker *self, size_t i)
{
    const ferry_contract_buffer *buffer = &self->contract->buffers[i];
    ferry_range range = self->ranges[i];
    return !range.size && (range.start ? range.start & (buffer->align - 1) : !buffer->nullable);
}

#endif
