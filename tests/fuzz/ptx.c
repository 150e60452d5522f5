/* The PTX reader, and the CPU device behind it: whatever loads is also decoded and run, since no
 * kernel may crash its host. Kernels whose names begin with "checked" run under --check. */
#include "cpu/machine/machine.h"
#include "fuzz.h"
#include "ptx/analysis/effects.h"
#include "ptx/rewrite/level.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 1024
};

__attribute__((constructor)) static void set_up(void)
{
    ferry_strings checked = {0};
    ferry_strings_add(&checked, "checked*");
    REQUIRE(ferry_machine_check_enable(&checked, NULL) == FERRY_OK);
    ferry_strings_free(&checked);
    ferry_machine_set_threads(1);
}

/* Every parameter of 8 bytes points to one buffer, and every other is 5. */
static void run(const ferry_machine_kernel *kernel)
{
    void *buffer;
    REQUIRE(ferry_machine_allocate(BUFFER_BYTES, FERRY_MEMORY_DEVICE, 0, 0, &buffer));
    ferry_machine_note_write(memset(buffer, 1, BUFFER_BYTES), BUFFER_BYTES / 2);
    char *parameters = ferry_alloc(kernel->parameter_bytes, 1);
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        ferry_machine_parameter parameter = kernel->parameters[i];
        REQUIRE((uint64_t)parameter.offset + parameter.size <= kernel->parameter_bytes);
        if (parameter.size == sizeof buffer) {
            memcpy(parameters + parameter.offset, &buffer, sizeof buffer);
        } else if (parameter.size > 0) {
            parameters[parameter.offset] = 5;
        }
    }
    ferry_machine_launch launch = {.grid = {2, 1, 1},
                                   .block = {40, 1, 1},
                                   .dynamic_shared_bytes = 256,
                                   .parameters = parameters,
                                   .instruction_limit = 20000};
    ferry_machine_run(kernel, &launch);
    free(parameters);
    REQUIRE(ferry_machine_free(buffer));
}

/* What a shadow does with a program's PTX. */
static void analyse(const char *bytes, size_t length)
{
    ferry_ptx_module module;
    if (ferry_ptx_module_parse(bytes, length, &module) != FERRY_OK) {
        return;
    }
    for (size_t i = 0; i < module.function_count; i++) {
        ferry_ptx_effects effects = {0};
        ferry_ptx_effects_find(&module, module.functions[i].name, &effects);
        ferry_ptx_float_traits_of(&module, module.functions[i].name);
        free(effects.roots);
    }
    ferry_text levelled = {0};
    ferry_ptx_level(bytes, length, ~0U, &levelled);
    free(levelled.data);
    ferry_ptx_module_free(&module);
}

ferry_status fuzz_read(const char *bytes, size_t length)
{
    analyse(bytes, length);
    ferry_machine_module *module;
    ferry_status status = ferry_machine_module_load(bytes, length, 0, &module);
    if (status != FERRY_OK) {
        return status;
    }
    for (size_t i = 0; i < ferry_machine_kernel_count(module); i++) {
        run(ferry_machine_kernel_at(module, i));
    }
    ferry_machine_module_unload(module);
    return FERRY_OK;
}
