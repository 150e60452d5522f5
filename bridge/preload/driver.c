#include "preload/driver.h"

#include "preload/hook/loader.h"
#include "protocol/driver_version.h"

#include <stddef.h>

ferry_driver_table ferry_driver;

#define SPELL(symbol) #symbol
#define ENTRY(name) {SPELL(name), offsetof(ferry_driver_table, name)},

static const struct {
    const char *symbol;
    size_t offset;
} functions[] = {FERRY_DRIVER_FUNCTIONS(ENTRY)};

ferry_status ferry_driver_load(void)
{
    __typeof__(cuDriverGetVersion) *get_version = ferry_loader_driver_symbol("cuDriverGetVersion");
    if (get_version) {
        get_version(&ferry_driver.version);
    }
    ferry_status status = ferry_protocol_driver_version_check(ferry_driver.version);
    for (size_t i = 0; i < FERRY_COUNT_OF(functions) && status == FERRY_OK; i++) {
        void *function = ferry_loader_driver_symbol(functions[i].symbol);
        *(void **)((char *)&ferry_driver + functions[i].offset) = function;
        if (!function) {
            status = ferry_fail(FERRY_DRIVER, "the CUDA driver lacks %s", functions[i].symbol);
        }
    }
    return status;
}

const char *ferry_driver_error(CUresult result)
{
    __typeof__(cuGetErrorName) *get_name = ferry_loader_driver_symbol("cuGetErrorName");
    const char *name = NULL;
    return get_name && get_name(result, &name) == CUDA_SUCCESS ? name : "an unknown CUDA error";
}
