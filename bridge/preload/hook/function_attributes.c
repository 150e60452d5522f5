#include "preload/hook/function_attributes.h"

#include "preload/hook/hooks.h"
#include "preload/launch/attributes.h"

#include <string.h>

/* An attribute that the driver took and ferry does not know. Guarded by the session's lock. */
static struct unknown {
    char *symbol;
    unsigned number;
} * unknowns;
static size_t unknown_count;

static atomic_uint generation = 1; /* of the attributes of all originals that have ports */

static void set_if_different(ferry_handle port, CUdevice device, unsigned id, int wanted)
{
    int present;
    CUresult result = port.is_kernel
                          ? ferry_driver.cuKernelGetAttribute(&present, id, port.pointer, device)
                          : ferry_driver.cuFuncGetAttribute(&present, id, port.pointer);
    if (result != CUDA_SUCCESS || present == wanted) {
        return;
    }
    if (port.is_kernel) {
        ferry_driver.cuKernelSetAttribute(id, wanted, port.pointer, device);
    } else {
        ferry_driver.cuFuncSetAttribute(port.pointer, id, wanted);
    }
}

static void copy_attributes(ferry_handle original, ferry_handle port)
{
    /* The function's value is the one in force, whether it was set there or on the kernel. */
    CUfunction function = ferry_handle_function(original);
    CUdevice device;
    if (!function || ferry_driver.cuCtxGetDevice(&device) != CUDA_SUCCESS) {
        return;
    }
    for (unsigned id = 0; id < FERRY_ATTRIBUTE_NUMBERS; id++) {
        int wanted;
        if (ferry_attribute_treat(FERRY_ATTRIBUTE_FUNCTION, id) == FERRY_ATTRIBUTE_HONOURED &&
            ferry_driver.cuFuncGetAttribute(&wanted, id, function) == CUDA_SUCCESS) {
            set_if_different(port, device, id, wanted);
        }
    }
}

void ferry_function_attributes_copy(ferry_handle original, CUkernel port)
{
    copy_attributes(original, (ferry_handle){.pointer = port, .is_kernel = true});
}

void ferry_function_attributes_refresh(void *handle, CUfunction function, atomic_uint *copied)
{
    unsigned current = generation;
    if (*copied != current) {
        copy_attributes(ferry_handle_identify(handle), (ferry_handle){.pointer = function});
        *copied = current;
    }
}

bool ferry_function_attributes_follow(ferry_session *session, ferry_original *original,
                                      void *handle, ferry_text *why)
{
    CUdevice device = 0;
    ferry_driver.cuCtxGetDevice(&device);
    uint64_t bit = device < 64 ? UINT64_C(1) << device : 0;
    if (atomic_load_explicit(&original->attributes_copied, memory_order_acquire) & bit) {
        return true;
    }
    pthread_mutex_lock(&session->lock);
    size_t at = 0;
    while (at < unknown_count && strcmp(unknowns[at].symbol, original->signature.symbol) != 0) {
        at++;
    }
    bool known = at == unknown_count;
    if (known) {
        ferry_function_attributes_copy(ferry_handle_identify(handle), original->loaded);
        for (size_t i = 0; original->forms && i < original->port->form_count; i++) {
            ferry_function_attributes_copy(ferry_handle_identify(handle), original->forms[i]);
        }
        original->attributes_copied |= bit;
    } else {
        ferry_attribute_explain(FERRY_ATTRIBUTE_FUNCTION, unknowns[at].number, why);
    }
    pthread_mutex_unlock(&session->lock);
    return known;
}

void ferry_function_attributes_forget(ferry_session *session)
{
    for (size_t i = 0; i < session->original_count; i++) {
        session->originals[i]->attributes_copied = 0;
    }
    generation++;
}

/* Libraries set an attribute before each of their launches, which must not slow the ports'. */
static CUresult note_set(void *pointer, unsigned number, CUresult result)
{
    ferry_session *session = ferry_session_current;
    bool matters = result == CUDA_SUCCESS && session && session->kernels.port_count;
    const char *symbol = matters ? ferry_handle_identify(pointer).symbol : NULL;
    if (!symbol) {
        return result;
    }
    pthread_mutex_lock(&session->lock);
    bool is_new =
        ferry_attribute_treat(FERRY_ATTRIBUTE_FUNCTION, number) == FERRY_ATTRIBUTE_UNKNOWN;
    for (size_t i = 0; is_new && i < unknown_count; i++) {
        is_new = strcmp(unknowns[i].symbol, symbol) != 0;
    }
    if (is_new) {
        *FERRY_APPEND(unknowns, unknown_count) = (struct unknown){ferry_strdup(symbol), number};
    }
    for (size_t i = 0; i < session->original_count; i++) {
        ferry_original *original = session->originals[i];
        if (original->port && strcmp(original->signature.symbol, symbol) == 0) {
            original->attributes_copied = 0;
            generation++;
        }
    }
    pthread_mutex_unlock(&session->lock);
    return result;
}

CUresult ferry_on_function_set_attribute(ferry_next next, CUfunction function,
                                         CUfunction_attribute id, int value)
{
    return note_set(function, id,
                    ((__typeof__(cuFuncSetAttribute) *)next.function)(function, id, value));
}

CUresult ferry_on_kernel_set_attribute(ferry_next next, CUfunction_attribute id, int value,
                                       CUkernel kernel, CUdevice device)
{
    return note_set(kernel, id,
                    ((__typeof__(cuKernelSetAttribute) *)next.function)(id, value, kernel, device));
}
