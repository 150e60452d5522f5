#include "preload/pair/origin.h"

#include "base/file.h"
#include "base/log.h"
#include "preload/hook/hooks.h"
#include "preload/hook/objects.h"
#include "program/binary/cubin.h"
#include "program/binary/fatbin.h"
#include "program/binary/units.h"
#include "ptx/rewrite/link.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct ferry_analysed {
    char *symbol;
    ferry_ptx_effects effects;
    struct ferry_analysed *next;
} analysed;

/* These are guarded by the session's lock. */
static ferry_origin *origins;
static uint64_t loads;

static bool is_wanted(const ferry_session *session)
{
    return session->plan.inspecting || session->kernels.port_count;
}

static void keep(void *owner, bool is_library, const void *image)
{
    ferry_session *session = ferry_session_get();
    if (!session || !is_wanted(session)) {
        return;
    }
    ferry_origin *origin = ferry_alloc(1, sizeof *origin);
    *origin = (ferry_origin){.owner = owner, .is_library = is_library};
    Dl_info where;
    origin->loaded_from = dladdr(image, &where) ? image : NULL;
    /* What nvcc's host code registers is part of the program, and may be hundreds of megabytes. */
    const ferry_fatbin_wrapper *wrapper = ferry_fatbin_wrapper_of(image);
    origin->borrowed = wrapper;
    origin->relocatable = wrapper && wrapper->version == 2;
    origin->units = origin->relocatable ? wrapper->units : NULL;
    image = wrapper ? wrapper->fatbin : image;
    origin->length = ferry_fatbin_length(image);
    origin->length = origin->length ? origin->length : ferry_cubin_length(image);
    origin->length = origin->length ? origin->length : strlen(image) + 1;
    origin->image = wrapper ? image : memcpy(ferry_alloc(origin->length, 1), image, origin->length);
    if (!origin->loaded_from) {
        origin->hash = ferry_hash_bytes(image, origin->length);
    }
    pthread_mutex_lock(&session->lock);
    origin->serial = ++loads;
    origin->next = origins;
    origins = origin;
    pthread_mutex_unlock(&session->lock);
}

static void keep_file(void *owner, bool is_library, const char *path)
{
    ferry_session *session = ferry_session_get();
    ferry_text file;
    if (session && is_wanted(session) &&
        ferry_file_read(path, "module", FERRY_FATBIN_LIMIT, &file) == FERRY_OK) {
        keep(owner, is_library, file.data);
        free(file.data);
    }
}

CUresult ferry_on_module_load(ferry_next next, CUmodule *module, const char *path)
{
    CUresult result = ((__typeof__(cuModuleLoad) *)next.function)(module, path);
    if (result == CUDA_SUCCESS) {
        keep_file(*module, false, path);
    }
    return result;
}

/* Also stands in for the two that take no options, and ignore what is in those registers. */
CUresult ferry_on_module_load_data(ferry_next next, CUmodule *module, const void *image,
                                   unsigned count, CUjit_option *options, void **values)
{
    CUresult result =
        ((__typeof__(cuModuleLoadDataEx) *)next.function)(module, image, count, options, values);
    if (result == CUDA_SUCCESS) {
        keep(*module, false, image);
    }
    return result;
}

#define ON_LIBRARY_LOAD(handler, keeper)                                                           \
    CUresult handler(ferry_next next, CUlibrary *library, const void *source,                      \
                     CUjit_option *options, void **values, unsigned count, CUlibraryOption *hints, \
                     void **hint_values, unsigned hint_count)                                      \
    {                                                                                              \
        CUresult result = ((__typeof__(cuLibraryLoadData) *)next.function)(                        \
            library, source, options, values, count, hints, hint_values, hint_count);              \
        if (result == CUDA_SUCCESS) {                                                              \
            keeper(*library, true, source);                                                        \
        }                                                                                          \
        return result;                                                                             \
    }
ON_LIBRARY_LOAD(ferry_on_library_load, keep_file)
ON_LIBRARY_LOAD(ferry_on_library_load_data, keep)

unsigned ferry_origin_architecture(void)
{
    CUdevice device = 0;
    int major = 0;
    int minor = 0;
    ferry_driver.cuCtxGetDevice(&device);
    ferry_driver.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    ferry_driver.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    return (unsigned)(10 * major + minor);
}

static void parse_ptx(ferry_origin *origin)
{
    if (origin->ptx.length &&
        ferry_ptx_module_parse(origin->ptx.data, origin->ptx.length, &origin->module) != FERRY_OK) {
        free(ferry_text_take(&origin->ptx));
    }
    for (size_t i = 0; i < origin->module.variable_count; i++) {
        if (origin->module.variables[i].space != FERRY_PTX_SHARED) {
            ferry_strings_add(&origin->variables, origin->module.variables[i].name);
        }
    }
}

static bool read_ptx(ferry_origin *origin, const char *name)
{
    if (ferry_fatbin_length(origin->image)) {
        ferry_fatbin_read_ptx(name, origin->image, origin->length, ferry_origin_architecture(),
                              &origin->ptx);
    } else if (!ferry_cubin_length(origin->image)) {
        ferry_text_add(&origin->ptx, origin->image);
    }
    parse_ptx(origin);
    return origin->ptx.length;
}

/* With -rdc and no machine code, the driver links the units' PTX itself. */
static bool read_units(ferry_origin *origin)
{
    ferry_strings texts = {0};
    if (origin->units && !origin->cubin.length) {
        ferry_units_read_ptx(origin->units, ferry_origin_architecture(), &texts);
    }
    if (texts.count) {
        ferry_ptx_link_module(&texts, FERRY_PTX_LINK_ALL, &origin->ptx);
        parse_ptx(origin);
    }
    ferry_strings_free(&texts);
    return origin->ptx.length;
}

/* Returns false if it cannot tell which variables there are. */
static bool read_cubin(ferry_origin *origin, const char *name)
{
    if (!ferry_fatbin_length(origin->image)) {
        ferry_text_append(&origin->cubin, origin->image, origin->length);
    } else if (ferry_fatbin_read_cubin(name, origin->image, origin->length,
                                       ferry_origin_architecture(), &origin->cubin)) {
        return false;
    }
    bool whole = ferry_cubin_read(origin->cubin.data, origin->cubin.length, &origin->machine_code);
    for (size_t i = 0; i < origin->machine_code.variable_count; i++) {
        ferry_strings_add(&origin->variables, origin->machine_code.variables[i].symbol);
    }
    return whole;
}

static bool open_origin(ferry_origin *origin, const char *name)
{
    if (origin->image && !origin->opened) {
        origin->opened = true;
        origin->readable = read_ptx(origin, name) || read_cubin(origin, name) || read_units(origin);
    }
    return origin->readable;
}

/* A CUfunction can come from a library too, whose module for this context it then belongs to. */
static bool owns(const ferry_origin *origin, ferry_handle kernel, void *owner)
{
    CUkernel found;
    CUmodule module;
    return origin->owner == owner ||
           (origin->is_library && !kernel.is_kernel &&
            ferry_driver.cuLibraryGetKernel(&found, origin->owner, kernel.symbol) == CUDA_SUCCESS &&
            ferry_driver.cuLibraryGetModule(&module, origin->owner) == CUDA_SUCCESS &&
            module == owner);
}

const ferry_origin *ferry_origin_locate(ferry_handle kernel)
{
    void *owner = ferry_handle_home(kernel).pointer;
    /* The newest comes first: a module that ended with its context may have had this address. */
    ferry_origin *origin = owner ? origins : NULL;
    while (origin && !owns(origin, kernel, owner)) {
        origin = origin->next;
    }
    return origin;
}

const ferry_origin *ferry_origin_newest(void)
{
    return origins;
}

CUresult ferry_origin_search(const char *symbol, ferry_range *range)
{
    size_t count = 0;
    pthread_mutex_lock(&ferry_session_current->lock);
    for (const ferry_origin *origin = origins; origin; origin = origin->next) {
        ferry_range found;
        /* Asking loads a module, and NVIDIA's libraries have hundreds. */
        if (origin->borrowed && ferry_objects_in_program(origin->loaded_from) &&
            ferry_origin_variable(origin, symbol, &found)) {
            *range = found;
            count++;
        }
    }
    pthread_mutex_unlock(&ferry_session_current->lock);
    return count == 1 ? CUDA_SUCCESS : count ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_NOT_FOUND;
}

ferry_origin *ferry_origin_find(ferry_handle kernel)
{
    ferry_origin *origin = (ferry_origin *)ferry_origin_locate(kernel);
    return origin && open_origin(origin, kernel.symbol) ? origin : NULL;
}

static void free_linked(ferry_origin *linked)
{
    ferry_ptx_module_free(&linked->module);
    free(linked->ptx.data);
    free(linked);
}

const ferry_origin *ferry_origin_linked(ferry_origin *origin, const char *symbol)
{
    ferry_origin *linked = origin->linked;
    while (linked && !ferry_ptx_kernel_find(&linked->module, symbol)) {
        linked = linked->next;
    }
    if (linked || !origin->units) {
        return linked;
    }
    linked = ferry_alloc(1, sizeof *linked);
    ferry_strings texts = {0};
    ferry_units_read_ptx(origin->units, ferry_origin_architecture(), &texts);
    size_t own = ferry_units_find(&texts, symbol);
    if (own < texts.count) {
        ferry_ptx_link(texts.items[own], &texts, &linked->ptx);
    }
    ferry_strings_free(&texts);
    if (!linked->ptx.length ||
        ferry_ptx_module_parse(linked->ptx.data, linked->ptx.length, &linked->module) != FERRY_OK) {
        free_linked(linked);
        return NULL;
    }
    linked->serial = ++loads;
    linked->next = origin->linked;
    origin->linked = linked;
    return linked;
}

static bool declares(const ferry_origin *origin, const char *function)
{
    size_t i = 0;
    while (i < origin->module.function_count &&
           strcmp(origin->module.functions[i].name, function) != 0) {
        i++;
    }
    return i < origin->module.function_count;
}

static bool calls(const ferry_ptx_module *module, const ferry_ptx_function *function,
                  const char *name)
{
    bool found = false;
    for (size_t i = 0; i < function->instruction_count && !found; i++) {
        const ferry_ptx_operand *callee = ferry_ptx_callee(&function->instructions[i]);
        found = callee && callee->kind == FERRY_PTX_FUNCTION &&
                strcmp(module->functions[callee->index].name, name) == 0;
    }
    return found;
}

bool ferry_origin_may_print(ferry_origin *origin, const char *symbol)
{
    /* Any device function may be behind a pointer. */
    const ferry_ptx_module *module = &origin->module;
    bool prints = false;
    for (const ferry_ptx_function *function = module->functions;
         function < module->functions + module->function_count; function++) {
        prints |= (!function->kernel || strcmp(function->name, symbol) == 0) &&
                  calls(module, function, "vprintf");
    }
    for (size_t i = 0; i < origin->machine_code.kernel_count; i++) {
        const ferry_cubin_kernel *kernel = &origin->machine_code.kernels[i];
        prints |= kernel->prints && strcmp(kernel->symbol, symbol) == 0;
    }
    return prints;
}

static bool allocates(const ferry_origin *origin)
{
    bool any = declares(origin, "malloc") || declares(origin, "free");
    for (size_t i = 0; i < origin->machine_code.kernel_count; i++) {
        any |= origin->machine_code.kernels[i].allocates;
    }
    return any;
}

bool ferry_origin_heap_in_use(ferry_origin *origin)
{
    bool used = allocates(origin);
    for (ferry_origin *other = origins; other && !used; other = other->next) {
        used = other->borrowed && ferry_objects_in_program(other->loaded_from) &&
               open_origin(other, "the program") && allocates(other);
    }
    return used;
}

const ferry_ptx_effects *ferry_origin_effects(ferry_origin *origin, const char *symbol)
{
    analysed *known = origin->analysed;
    while (known && strcmp(known->symbol, symbol) != 0) {
        known = known->next;
    }
    if (!known) {
        known = ferry_alloc(1, sizeof *known);
        *known = (analysed){ferry_strdup(symbol), {.lost = true}, origin->analysed};
        ferry_ptx_effects_find(&origin->module, symbol, &known->effects);
        origin->analysed = known;
    }
    return &known->effects;
}

bool ferry_origin_variable(const ferry_origin *origin, const char *symbol, ferry_range *range)
{
    return ferry_home_variable((ferry_home){origin->owner, origin->is_library}, symbol, range) ==
           CUDA_SUCCESS;
}

void ferry_origin_forget(const void *owner)
{
    ferry_origin **link = &origins;
    while (*link && (*link)->owner != owner) {
        link = &(*link)->next;
    }
    ferry_origin *origin = *link;
    if (!origin) {
        return;
    }
    *link = origin->next;
    for (analysed *known = origin->analysed, *next; known; known = next) {
        next = known->next;
        free(known->effects.roots);
        free(known->symbol);
        free(known);
    }
    for (ferry_origin *linked = origin->linked, *next; linked; linked = next) {
        next = linked->next;
        free_linked(linked);
    }
    ferry_strings_free(&origin->variables);
    ferry_ptx_module_free(&origin->module);
    free(origin->ptx.data);
    ferry_cubin_free(&origin->machine_code);
    free(origin->cubin.data);
    free(origin->borrowed ? NULL : (void *)origin->image);
    free(origin);
}
