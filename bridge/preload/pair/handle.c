#include "preload/pair/handle.h"

#include <stdlib.h>

ferry_handle ferry_handle_identify(void *pointer)
{
    ferry_handle handle = {.pointer = pointer};
    handle.is_kernel = ferry_driver.cuKernelGetName(&handle.symbol, pointer) == CUDA_SUCCESS;
    if (!handle.is_kernel && ferry_driver.cuFuncGetName(&handle.symbol, pointer) != CUDA_SUCCESS) {
        handle.symbol = NULL;
    }
    return handle;
}

ferry_home ferry_handle_home(ferry_handle handle)
{
    CUlibrary library = NULL;
    CUmodule module = NULL;
    if (handle.is_kernel) {
        ferry_driver.cuKernelGetLibrary(&library, handle.pointer);
        return (ferry_home){library, true};
    }
    ferry_driver.cuFuncGetModule(&module, handle.pointer);
    return (ferry_home){module, false};
}

CUresult ferry_home_variable(ferry_home home, const char *symbol, ferry_range *place)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = home.is_library
                          ? ferry_driver.cuLibraryGetGlobal(&address, &size, home.pointer, symbol)
                          : ferry_driver.cuModuleGetGlobal(&address, &size, home.pointer, symbol);
    if (result == CUDA_ERROR_NOT_FOUND && home.is_library) {
        result = ferry_driver.cuLibraryGetManaged(&address, &size, home.pointer, symbol);
    }
    *place = (ferry_range){address, size};
    return result;
}

void ferry_handle_layout(ferry_handle handle, size_t count, ferry_layout *layout)
{
    /* Asking past the end is the only way to learn the count, and tools report it as an error. */
    *layout = (ferry_layout){0};
    for (size_t i = 0; i < count; i++) {
        ferry_slot slot;
        CUresult result =
            handle.is_kernel
                ? ferry_driver.cuKernelGetParamInfo(handle.pointer, i, &slot.offset, &slot.size)
                : ferry_driver.cuFuncGetParamInfo(handle.pointer, i, &slot.offset, &slot.size);
        if (result != CUDA_SUCCESS) {
            return;
        }
        *FERRY_APPEND(layout->slots, layout->count) = slot;
    }
}

static void add_kernels(CUkernel kernel, ferry_strings *symbols)
{
    CUlibrary library;
    unsigned count;
    if (ferry_driver.cuKernelGetLibrary(&library, kernel) != CUDA_SUCCESS ||
        ferry_driver.cuLibraryGetKernelCount(&count, library) != CUDA_SUCCESS) {
        return;
    }
    CUkernel *all = ferry_alloc(count, sizeof *all);
    ferry_driver.cuLibraryEnumerateKernels(all, count, library);
    for (unsigned i = 0; i < count; i++) {
        const char *symbol;
        if (all[i] && ferry_driver.cuKernelGetName(&symbol, all[i]) == CUDA_SUCCESS) {
            ferry_strings_add(symbols, symbol);
        }
    }
    free(all);
}

static void add_functions(CUfunction function, ferry_strings *symbols)
{
    CUmodule module;
    unsigned count;
    if (ferry_driver.cuFuncGetModule(&module, function) != CUDA_SUCCESS ||
        ferry_driver.cuModuleGetFunctionCount(&count, module) != CUDA_SUCCESS) {
        return;
    }
    CUfunction *all = ferry_alloc(count, sizeof *all);
    ferry_driver.cuModuleEnumerateFunctions(all, count, module);
    for (unsigned i = 0; i < count; i++) {
        const char *symbol;
        if (all[i] && ferry_driver.cuFuncGetName(&symbol, all[i]) == CUDA_SUCCESS) {
            ferry_strings_add(symbols, symbol);
        }
    }
    free(all);
}

void ferry_handle_siblings(ferry_handle handle, ferry_strings *symbols)
{
    if (handle.is_kernel) {
        add_kernels(handle.pointer, symbols);
    } else {
        add_functions(handle.pointer, symbols);
    }
}

CUfunction ferry_handle_function(ferry_handle handle)
{
    CUfunction function = handle.is_kernel ? NULL : handle.pointer;
    if (handle.is_kernel) {
        ferry_driver.cuKernelGetFunction(&function, handle.pointer);
    }
    return function;
}

ferry_needs ferry_handle_needs(ferry_handle handle)
{
    ferry_needs needs = {0};
    CUfunction function = ferry_handle_function(handle);
    if (function) {
        ferry_driver.cuFuncGetAttribute(&needs.registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
        ferry_driver.cuFuncGetAttribute(&needs.most_threads,
                                        CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function);
        ferry_driver.cuFuncGetAttribute(&needs.stack_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                                        function);
        ferry_driver.cuFuncGetAttribute(&needs.needs_cluster,
                                        CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET, function);
        for (int axis = 0; axis < 3; axis++) {
            ferry_driver.cuFuncGetAttribute((int *)&needs.cluster[axis],
                                            CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH + axis,
                                            function);
        }
    }
    return needs;
}
