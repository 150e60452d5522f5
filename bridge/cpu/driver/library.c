/* Libraries and their kernels, which belong to no context. A library becomes a module in each
 * context that uses it. */
#include "cpu/driver/driver.h"

#include <stdlib.h>
#include <string.h>

struct CUlib_st {
    ferry_cpu_handle handle;
    ferry_cpu_code code;
    CUmodule modules[FERRY_CONTEXT_LIMIT];
    CUmodule managed; /* the module whose managed variables the host has asked for */
    CUkernel *kernels;
    unsigned kernel_count;
};

static void adopt(CUlibrary library, CUmodule module)
{
    module->library = library;
    library->modules[module->handle.context->slot] = module;
    for (unsigned i = 0; i < module->function_count; i++) {
        module->functions[i]->kernel = library->kernels[i];
    }
}

static CUcontext usual_context(void)
{
    CUcontext current = ferry_context_current();
    return ferry_cpu_handle_is(current, FERRY_HANDLE_CONTEXT) ? current : ferry_context_at(0);
}

static CUresult module_in(CUlibrary library, CUcontext context, CUmodule *module)
{
    for (int slot = 0; !context && slot < FERRY_CONTEXT_LIMIT; slot++) {
        context = library->modules[slot] ? ferry_context_at(slot) : NULL;
    }
    context = context ? context : usual_context();
    if (!library->modules[context->slot]) {
        if (library->managed) {
            ferry_cpu_refuse("__managed__ variables on several devices");
        }
        CUmodule loaded;
        TRY(ferry_module_load(&library->code, context, (ferry_jit_options){0}, &loaded));
        adopt(library, loaded);
    }
    *module = library->modules[context->slot];
    return CUDA_SUCCESS;
}

bool ferry_cpu_library_release_module(CUmodule module)
{
    CUlibrary library = module->library;
    int slot = module->handle.context->slot;
    if (library->managed == module && slot < ferry_device_count()) {
        return false;
    }
    library->managed = library->managed == module ? NULL : library->managed;
    library->modules[slot] = NULL;
    return true;
}

CUresult ferry_cpu_kernel_function(CUkernel kernel, CUcontext context, CUfunction *function)
{
    TRY(ferry_cpu_handle_check(kernel, FERRY_HANDLE_KERNEL));
    CUmodule module;
    TRY(module_in(kernel->library, context, &module));
    *function = module->functions[kernel->index];
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLibraryLoadData(CUlibrary *loaded, const void *image,
                                          CUjit_option *options, void **values, unsigned count,
                                          CUlibraryOption *hints, void **hint_values,
                                          unsigned hint_count)
{
    ENTER(NEEDS_INIT, loaded && image && (!count || (options && values)) &&
                          (!hint_count || (hints && hint_values)));
    ferry_cpu_code code;
    TRY(ferry_cpu_code_read(image, &code));
    CUmodule module;
    CUresult result = ferry_module_load(&code, usual_context(),
                                        (ferry_jit_options){count, options, values}, &module);
    if (result) {
        ferry_cpu_code_free(&code);
        return result;
    }
    CUlibrary library = ferry_cpu_handle_new(FERRY_HANDLE_LIBRARY, NULL, sizeof *library);
    library->code = code;
    for (unsigned i = 0; i < module->function_count; i++) {
        CUkernel kernel = ferry_cpu_handle_new(FERRY_HANDLE_KERNEL, NULL, sizeof *kernel);
        kernel->library = library;
        kernel->index = i;
        kernel->name = ferry_strdup(module->functions[i]->code->name);
        *FERRY_APPEND(library->kernels, library->kernel_count) = kernel;
    }
    adopt(library, module);
    *loaded = library;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path,
                                              CUjit_option *options, void **values, unsigned count,
                                              CUlibraryOption *hints, void **hint_values,
                                              unsigned hint_count)
{
    ENTER(NEEDS_INIT, path);
    char *image;
    TRY(ferry_cpu_code_read_file(path, &image));
    CUresult result =
        cuLibraryLoadData(library, image, options, values, count, hints, hint_values, hint_count);
    free(image);
    return result;
}

FERRY_CUDA_API CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    for (int slot = 0; slot < FERRY_CONTEXT_LIMIT; slot++) {
        if (library->modules[slot]) {
            ferry_module_destroy(library->modules[slot]);
        }
    }
    for (unsigned i = 0; i < library->kernel_count; i++) {
        free(library->kernels[i]->name);
        ferry_cpu_handle_free(library->kernels[i]);
    }
    free(library->kernels);
    ferry_cpu_code_free(&library->code);
    ferry_cpu_handle_free(library);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER(NEEDS_INIT, kernel && name);
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    for (unsigned i = 0; i < library->kernel_count; i++) {
        if (strcmp(library->kernels[i]->name, name) == 0) {
            *kernel = library->kernels[i];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

FERRY_CUDA_API CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library)
{
    ENTER(NEEDS_INIT, count);
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    *count = library->kernel_count;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count,
                                                  CUlibrary library)
{
    ENTER(NEEDS_INIT, kernels);
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    for (unsigned i = 0; i < count && i < library->kernel_count; i++) {
        kernels[i] = library->kernels[i];
    }
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    ENTER(NEEDS_CONTEXT, module);
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    return module_in(library, ferry_context_current(), module);
}

FERRY_CUDA_API CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library,
                                           const char *name)
{
    ENTER(NEEDS_CONTEXT, name && (address || size));
    CUmodule module;
    TRY(cuLibraryGetModule(&module, library));
    return ferry_module_find_variable(module, name, address, size);
}

FERRY_CUDA_API CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *size, CUlibrary library,
                                            const char *name)
{
    ENTER(NEEDS_INIT, name && (address || size));
    TRY(ferry_cpu_handle_check(library, FERRY_HANDLE_LIBRARY));
    CUmodule module = library->managed;
    TRY(module ? CUDA_SUCCESS : module_in(library, NULL, &module));
    const ferry_machine_variable *variable = ferry_machine_variable_find(module->code, name);
    if (!variable || !variable->managed) {
        return CUDA_ERROR_NOT_FOUND;
    }
    library->managed = module;
    return ferry_module_find_variable(module, name, address, size);
}

FERRY_CUDA_API CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    ENTER(NEEDS_INIT, name);
    TRY(ferry_cpu_handle_check(kernel, FERRY_HANDLE_KERNEL));
    *name = kernel->name;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel kernel)
{
    ENTER(NEEDS_INIT, library);
    TRY(ferry_cpu_handle_check(kernel, FERRY_HANDLE_KERNEL));
    *library = kernel->library;
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    ENTER(NEEDS_CONTEXT, function);
    return ferry_cpu_kernel_function(kernel, ferry_context_current(), function);
}

FERRY_CUDA_API CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset,
                                             size_t *size)
{
    ENTER(NEEDS_INIT, true);
    CUfunction function;
    TRY(ferry_cpu_kernel_function(kernel, NULL, &function));
    return cuFuncGetParamInfo(function, index, offset, size);
}

static CUresult function_on(CUkernel kernel, CUdevice device, CUfunction *function)
{
    TRY(ferry_device_check(device));
    CUcontext context = usual_context();
    return ferry_cpu_kernel_function(
        kernel, context->device == device ? context : ferry_context_at(device), function);
}

FERRY_CUDA_API CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute,
                                             CUkernel kernel, CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    CUfunction function;
    TRY(function_on(kernel, device, &function));
    return cuFuncGetAttribute(value, attribute, function);
}

FERRY_CUDA_API CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value,
                                             CUkernel kernel, CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    CUfunction function;
    TRY(function_on(kernel, device, &function));
    return cuFuncSetAttribute(function, attribute, value);
}

FERRY_CUDA_API CUresult cuKernelSetCacheConfig(CUkernel kernel, CUfunc_cache cache, CUdevice device)
{
    ENTER(NEEDS_INIT, true);
    CUfunction function;
    TRY(function_on(kernel, device, &function));
    return cuFuncSetCacheConfig(function, cache);
}
