/* Two kernels over one buffer, for the prover and for the machine. */
#ifndef FERRY_TESTS_UNIT_PROVE_PAIR_H
#define FERRY_TESTS_UNIT_PROVE_PAIR_H

#include "prove/prover.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAIR_THREAD_BYTES = 64 /* of the buffer, for each thread */
};

typedef struct {
    ferry_machine_module *modules[FERRY_PROVE_SIDES];
    ferry_prove_task task;
    ferry_prove_region region;
    uint8_t *memory;
    uint8_t *contents;
} pair;

/* A body has %p0 to %p31, %f0 to %f31, %d0 to %d31, %r0 to %r31 and %x0 to %x31. %thread is its
 * index in the block, %all the buffer's address, %own that of the thread's part, and %slot that of
 * its 8 bytes in `tile`, which is shared. It has 64 bytes of local memory in `stack`. `functions`
 * come before it. The buffer starts as zeros. */
static inline void pair_open(pair *self, const char *functions, const char *const bodies[2],
                             uint32_t blocks, uint32_t threads, ferry_prove_content content)
{
    size_t size = (size_t)blocks * threads * PAIR_THREAD_BYTES;
    *self =
        (pair){.task = {.launch = {{blocks, 1, 1}, {threads, 1, 1}, .parameters = &self->memory},
                        .regions = &self->region,
                        .region_count = 1,
                        .seconds = 20,
                        .bytes = 1 << 28,
                        .trials = 1 << 12},
               .contents = memset(ferry_alloc(size, 1), content, size)};
    UNIT_REQUIRE(ferry_machine_allocate(size, FERRY_MEMORY_DEVICE, 0, 0, (void **)&self->memory));
    memset(self->memory, 0, size);
    self->region =
        (ferry_prove_region){(uintptr_t)self->memory, size, self->memory, self->contents};
    for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
        char *ptx = ferry_format(
            ".version 8.0 .target sm_80 .address_size 64 %s .entry kernel(.param .u64 all) { "
            ".reg .pred %%p<32>; .reg .f32 %%f<32>; .reg .f64 %%d<32>; "
            ".reg .b32 %%thread, %%slot, %%r<32>; .reg .b64 %%all, %%own, %%x<32>; "
            ".shared .align 8 .b8 tile[8192]; .local .align 8 .b8 stack[64]; "
            "ld.param.u64 %%all, [all]; mov.u32 %%thread, %%tid.x; mov.u32 %%slot, %%ctaid.x; "
            "mad.lo.u32 %%slot, %%slot, %u, %%thread; mad.wide.u32 %%own, %%slot, %d, %%all; "
            "mov.u32 %%slot, tile; mad.lo.u32 %%slot, %%thread, 8, %%slot;\n%s}\n",
            functions, threads, PAIR_THREAD_BYTES, bodies[side]);
        if (ferry_machine_module_load(ptx, strlen(ptx), 0, &self->modules[side]) != FERRY_OK) {
            UNIT_EQUAL(unit_log(), ptx);
            UNIT_REQUIRE(false);
        }
        self->task.kernels[side] = ferry_machine_kernel_at(self->modules[side], 0);
        self->task.arguments[side] =
            (ferry_prove_region){0, sizeof self->memory, (const uint8_t *)&self->memory, NULL};
        free(ptx);
    }
}

static inline void pair_close(pair *self)
{
    for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
        ferry_machine_module_unload(self->modules[side]);
    }
    ferry_machine_free(self->memory);
    free(self->contents);
}

static inline bool pair_is_nan(const uint8_t *bytes, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return size == sizeof(float) ? (bits & INT32_MAX) > 0x7f800000
                                 : (bits & INT64_MAX) > 0x7ff0000000000000;
}

/* Runs both from the buffer as it is, which it leaves so. Any NaN equals any NaN, and nothing
 * differs from an original that faults. */
static inline bool pair_runs_differ(pair *self)
{
    size_t size = self->region.size, each = *self->contents == FERRY_PROVE_F32 ? 4 : 8;
    uint8_t *before = memcpy(ferry_alloc(size, 1), self->memory, size), *after[FERRY_PROVE_SIDES];
    bool faults[FERRY_PROVE_SIDES];
    for (size_t side = 0; side < FERRY_PROVE_SIDES; side++) {
        faults[side] =
            ferry_machine_run(self->task.kernels[side], &self->task.launch) != FERRY_FAULT_NONE;
        after[side] = memcpy(ferry_alloc(size, 1), self->memory, size);
        memcpy(self->memory, before, size);
    }
    bool differ = faults[FERRY_PROVE_PORT];
    for (size_t at = 0; at < size; at += each) {
        differ |= memcmp(after[0] + at, after[1] + at, each) != 0 &&
                  !(pair_is_nan(after[0] + at, each) && pair_is_nan(after[1] + at, each));
    }
    free(before);
    free(after[0]);
    free(after[1]);
    return differ && !faults[FERRY_PROVE_ORIGINAL];
}

/* Whether the kernels differ on one of the result's candidates. */
static inline bool pair_is_refuted(pair *self, const ferry_prove_result *result)
{
    bool differ = false;
    uint8_t *before = memcpy(ferry_alloc(self->region.size, 1), self->memory, self->region.size);
    for (size_t i = 0; i < result->candidate_count && !differ; i++) {
        for (size_t k = 0; k < result->candidates[i].count; k++) {
            ferry_variation_change change = result->candidates[i].changes[k];
            memcpy(self->memory + change.offset, &change.bits, change.size);
        }
        differ = pair_runs_differ(self);
        memcpy(self->memory, before, self->region.size);
    }
    free(before);
    return differ;
}

#endif
