/* The functions that the device itself provides: those behind printf, assert, malloc and free. */
#include "base/device_printf.h"
#include "cpu/machine/isa/call.h"
#include "cpu/machine/run/heap.h"
#include "cpu/machine/run/warp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OUTPUT_HELD = 1 << 20 /* bytes, before they are written in mid-launch */
};

/* One thread's call. After a fault, reads give zeros. */
typedef struct {
    ferry_warp *warp;
    const ferry_op *op;
    unsigned lane;
    uint64_t next_value; /* the address of printf's next argument */
    unsigned value_count;
} caller;

static uint8_t *slot_of(const caller *thread, const ferry_ptx_operand *slot)
{
    return ferry_warp_local(thread->warp, thread->lane, thread->warp->path->stack + slot->value);
}

static uint64_t argument(const caller *thread, size_t index)
{
    const ferry_ptx_operand *slot = &ferry_cpu_call_parts(thread->op->source).arguments[index];
    uint64_t value = 0;
    if (slot->index > 0) {
        memcpy(&value, slot_of(thread, slot), slot->index < 8 ? slot->index : 8);
    }
    return value;
}

static void give_result(const caller *thread, const void *value, size_t size)
{
    ferry_cpu_call call = ferry_cpu_call_parts(thread->op->source);
    if (call.result_count > 0 && call.results->index >= size) {
        memcpy(slot_of(thread, call.results), value, size);
    }
}

/* The bytes from `address` to the end of what holds it, of which there are at least `least`. */
static const char *bytes_at(const caller *thread, uint64_t address, size_t least, size_t *length)
{
    ferry_cpu_region region =
        ferry_cpu_region_find(thread->warp, thread->op, FERRY_PTX_GENERIC, address);
    uint64_t offset = address - region.start;
    if (offset < region.size && least <= region.size - offset) {
        *length = region.size - offset;
        return (const char *)region.host + offset + thread->lane * region.lane_stride;
    }
    ferry_warp_fault(thread->warp, thread->op, thread->lane, FERRY_FAULT_ADDRESS,
                     "printf or assert was given the illegal address 0x%llx",
                     (unsigned long long)address);
    *length = 8;
    return "\0\0\0\0\0\0\0";
}

static char *string_at(void *thread, uint64_t address)
{
    if (address == 0) {
        return ferry_strdup("(null)");
    }
    size_t length;
    const char *bytes = bytes_at(thread, address, 1, &length);
    return ferry_strndup(bytes, length);
}

static uint64_t next_value(void *context, size_t size)
{
    caller *thread = context;
    uint64_t value = 0;
    size_t length;
    thread->next_value = (thread->next_value + size - 1) & -size;
    memcpy(&value, bytes_at(thread, thread->next_value, size, &length), size);
    thread->next_value += size;
    thread->value_count++;
    return value;
}

static void add_output(ferry_run *run, const ferry_text *text)
{
    pthread_mutex_lock(&run->output_lock);
    ferry_text_append(&run->output, ferry_text_view(text), text->length);
    if (run->output.length > OUTPUT_HELD) {
        fwrite(run->output.data, 1, run->output.length, stdout);
        run->output.length = 0;
    }
    pthread_mutex_unlock(&run->output_lock);
}

/* Gives the number of arguments that the format took, or -1 without a format. */
static int32_t print_for(caller *thread, ferry_text *text)
{
    if (argument(thread, 0) == 0) {
        return -1;
    }
    char *format = string_at(thread, argument(thread, 0));
    thread->next_value = argument(thread, 1);
    ferry_printf_format(format, &(ferry_printf_values){next_value, string_at, thread}, text);
    free(format);
    return (int32_t)thread->value_count;
}

static const ferry_op *print(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    ferry_text text = {0};
    FERRY_FOR_BITS(lane, lanes)
    {
        caller thread = {.warp = warp, .op = op, .lane = lane};
        int32_t result = print_for(&thread, &text);
        give_result(&thread, &result, sizeof result);
    }
    add_output(warp->run, &text);
    free(text.data);
    return warp->run->fault ? NULL : op + 1;
}

static const ferry_op *fail_assertion(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    caller thread = {.warp = warp, .op = op, .lane = __builtin_ctz(lanes)};
    char *message = string_at(&thread, argument(&thread, 0));
    char *file = string_at(&thread, argument(&thread, 1));
    char *function = string_at(&thread, argument(&thread, 3));
    ferry_warp_fault(warp, op, thread.lane, FERRY_FAULT_ASSERT, "%s:%u: %s: Assertion `%s` failed.",
                     file, (unsigned)argument(&thread, 2), function, message);
    free(message);
    free(file);
    free(function);
    return NULL;
}

static const ferry_op *allocate(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        caller thread = {.warp = warp, .op = op, .lane = lane};
        uint64_t address = ferry_heap_take(warp->run->launch->heap, argument(&thread, 0));
        give_result(&thread, &address, sizeof address);
    }
    return op + 1;
}

static const ferry_op *release(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint64_t address = argument(&(caller){.warp = warp, .op = op, .lane = lane}, 0);
        if (address && !ferry_heap_give_back(warp->run->launch->heap, address)) {
            return ferry_warp_fault(warp, op, lane, FERRY_FAULT_ADDRESS,
                                    "free was given 0x%llx, which is no live block from malloc",
                                    (unsigned long long)address);
        }
    }
    return op + 1;
}

static const struct {
    const char *name;
    size_t parameter_count;
    ferry_execute_function *execute;
} services[] = {{"vprintf", 2, print},
                {"__assertfail", 5, fail_assertion},
                {"malloc", 1, allocate},
                {"free", 1, release}};

ferry_execute_function *ferry_service_find(const char *name, size_t *parameter_count)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(services); i++) {
        if (strcmp(services[i].name, name) == 0) {
            *parameter_count = services[i].parameter_count;
            return services[i].execute;
        }
    }
    return NULL;
}
