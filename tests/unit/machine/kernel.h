/* Running one kernel on the machine. */
#ifndef FERRY_TESTS_UNIT_MACHINE_KERNEL_H
#define FERRY_TESTS_UNIT_MACHINE_KERNEL_H

#include "cpu/machine/machine.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

/* `body` has the registers %p0 to %p3, %r0 to %r63 and %x0 to %x3, and starts on line 2. %thread is
 * its index in the block, %id that in the grid, and %words the address of a copy of `words`. */
static inline ferry_machine_fault run_kernel(const char *body, uint32_t blocks, uint32_t threads,
                                             uint32_t *words, size_t word_count)
{
    static unsigned number;
    char *ptx = ferry_format(
        ".version 8.0 .target sm_80 .address_size 64 .entry kernel_%u(.param .u64 words) { "
        ".reg .pred %%p<4>; .reg .b32 %%thread, %%id, %%r<64>; .reg .b64 %%words, %%x<4>; "
        "ld.param.u64 %%words, [words]; mov.u32 %%thread, %%tid.x; mov.u32 %%id, %%ctaid.x; "
        "mad.lo.u32 %%id, %%id, %u, %%thread;\n%s}\n",
        number++, threads, body);
    size_t size = word_count * sizeof *words;
    ferry_machine_module *module;
    void *memory;
    UNIT_REQUIRE(ferry_machine_module_load(ptx, strlen(ptx), 0, &module) == FERRY_OK);
    UNIT_REQUIRE(ferry_machine_allocate(size, FERRY_MEMORY_DEVICE, 0, 0, &memory));
    ferry_machine_note_write(memcpy(memory, words, size), size);
    ferry_machine_launch launch = {{blocks, 1, 1}, {threads, 1, 1}, .parameters = &memory};
    ferry_machine_fault fault = ferry_machine_run(ferry_machine_kernel_at(module, 0), &launch);
    memcpy(words, memory, size);
    ferry_machine_free(memory);
    ferry_machine_module_unload(module);
    free(ptx);
    return fault;
}

#endif
