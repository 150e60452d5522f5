/* What programs that compile their kernels as they run need: the driver's linker, and NVRTC. Where
 * they ask for machine code they get PTX, which is loaded in the same way. */
#include "cpu/driver/driver.h"

#include "ptx/rewrite/link.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct CUlinkState_st {
    ferry_cpu_handle handle;
    ferry_strings texts;
    ferry_text linked;
    ferry_jit_options options;
};

FERRY_CUDA_API CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values,
                                        CUlinkState *state)
{
    ENTER(NEEDS_CONTEXT, state && (!count || (options && values)));
    *state = ferry_cpu_handle_new(FERRY_HANDLE_LINK, NULL, sizeof **state);
    (*state)->options = (ferry_jit_options){count, options, values};
    return CUDA_SUCCESS;
}

static void require_ptx(CUjitInputType type)
{
    if (type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY && type != CU_JIT_INPUT_CUBIN) {
        ferry_cpu_refuse("the linking of objects, libraries or NVVM code");
    }
}

static CUresult add_image(CUlinkState state, const char *image)
{
    ferry_cpu_code code;
    TRY(ferry_cpu_code_read(image, &code));
    for (size_t i = 0; i < code.count; i++) {
        ferry_strings_add(&state->texts, code.texts[i]);
    }
    ferry_cpu_code_free(&code);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLinkAddData_v2(CUlinkState state, CUjitInputType type, void *data,
                                         size_t size, const char *name, unsigned count,
                                         CUjit_option *options, void **values)
{
    (void)name, (void)count, (void)options, (void)values;
    ENTER(NEEDS_INIT, data && size);
    TRY(ferry_cpu_handle_check(state, FERRY_HANDLE_LINK));
    require_ptx(type);
    ferry_text image = {0}; /* PTX may come without its last zero */
    ferry_text_append(&image, data, size);
    CUresult result = add_image(state, image.data);
    free(image.data);
    return result;
}

FERRY_CUDA_API CUresult cuLinkAddFile_v2(CUlinkState state, CUjitInputType type, const char *path,
                                         unsigned count, CUjit_option *options, void **values)
{
    (void)count, (void)options, (void)values;
    ENTER(NEEDS_INIT, path);
    TRY(ferry_cpu_handle_check(state, FERRY_HANDLE_LINK));
    require_ptx(type);
    char *image;
    TRY(ferry_cpu_code_read_file(path, &image));
    CUresult result = add_image(state, image);
    free(image);
    return result;
}

FERRY_CUDA_API CUresult cuLinkComplete(CUlinkState state, void **image, size_t *size)
{
    ENTER(NEEDS_CONTEXT, image);
    TRY(ferry_cpu_handle_check(state, FERRY_HANDLE_LINK));
    if (!state->texts.count) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    free(ferry_text_take(&state->linked));
    ferry_ptx_link_module(&state->texts, FERRY_PTX_LINK_ALL, &state->linked);
    /* Loading it finds what a linker would, and fills in the caller's logs. */
    ferry_cpu_code code = {&state->linked.data, &state->linked.length, .count = 1};
    CUmodule module;
    TRY(ferry_module_load(&code, ferry_context_current(), state->options, &module));
    ferry_module_destroy(module);
    *image = state->linked.data;
    GIVE(size, state->linked.length + 1);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuLinkDestroy(CUlinkState state)
{
    ENTER(NEEDS_INIT, true);
    TRY(ferry_cpu_handle_check(state, FERRY_HANDLE_LINK));
    ferry_strings_free(&state->texts);
    free(state->linked.data);
    ferry_cpu_handle_free(state);
    return CUDA_SUCCESS;
}

typedef int nvrtc_getter(void *program, void *result);

/* A plug-in's libraries are not among those that RTLD_NEXT searches. */
static nvrtc_getter *find_in_nvrtc(const char *name)
{
    static const char *const libraries[] = {"libnvrtc.so.13", "libnvrtc.so.12"};
    void *found = dlsym(RTLD_NEXT, name);
    for (size_t i = 0; i < FERRY_COUNT_OF(libraries) && !found; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        found = library ? dlsym(library, name) : NULL;
    }
    if (!found) {
        ferry_cpu_stop("%s is called, and no NVRTC is loaded", name);
    }
    return found;
}

/* For a virtual architecture there is no machine code, and programs go by that. */
FERRY_CUDA_API int nvrtcGetCUBINSize(void *program, size_t *size);
FERRY_CUDA_API int nvrtcGetCUBINSize(void *program, size_t *size)
{
    TRY(find_in_nvrtc("nvrtcGetCUBINSize")(program, size));
    return *size ? find_in_nvrtc("nvrtcGetPTXSize")(program, size) : 0;
}

FERRY_CUDA_API int nvrtcGetCUBIN(void *program, char *image);
FERRY_CUDA_API int nvrtcGetCUBIN(void *program, char *image)
{
    size_t size = 0;
    TRY(nvrtcGetCUBINSize(program, &size));
    return size ? find_in_nvrtc("nvrtcGetPTX")(program, image) : 0;
}
