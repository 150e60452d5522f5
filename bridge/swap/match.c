#include "swap/match.h"

#include "swap/faults.h"
#include "swap/handle.h"
#include "swap/shadow/shadow.h"
#include "swap/variants.h"

#include <stdlib.h>
#include <string.h>

/* Loading a library may put off compiling, and with it the log. Loading a module never does. */
static void explain_rejection(const ferry_kernel_file *file, CUresult result, ferry_text *why)
{
    if (ferry_faults_notice(result)) {
        ferry_text_add(why, "an earlier kernel faulted");
        return;
    }
    char log[8192] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module;
    ferry_driver.cuModuleLoadDataEx(&module, file->text.data, FERRY_COUNT_OF(options), options,
                                    values);
    ferry_text_printf(why, "the driver rejects %s (%s)", file->path, ferry_driver_error(result));
    char *rest = NULL;
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        ferry_text_printf(why, "\n    %s", line);
    }
    ferry_text_printf(why, "\n  Build it again, for this GPU and for CUDA %d.%d or earlier.",
                      ferry_driver.version / 1000, ferry_driver.version % 1000 / 10);
}

/* A library belongs to no context, so one load serves every device and outlives resets. */
static bool load_port(ferry_session *session, const ferry_port *port, ferry_text *why,
                      CUkernel *kernel)
{
    CUresult result = CUDA_SUCCESS;
    if (!session->library) {
        result = ferry_driver.cuLibraryLoadData(&session->library, session->kernels.text.data, NULL,
                                                NULL, 0, NULL, NULL, 0);
    }
    if (result == CUDA_SUCCESS) {
        result = ferry_driver.cuLibraryGetKernel(kernel, session->library, port->entry);
    }
    CUcontext context = NULL;
    ferry_driver.cuCtxGetCurrent(&context);
    if (result == CUDA_SUCCESS && context) {
        CUfunction compiled;
        result = ferry_driver.cuKernelGetFunction(&compiled, *kernel);
    }
    if (result != CUDA_SUCCESS) {
        explain_rejection(&session->kernels, result, why);
    }
    return result == CUDA_SUCCESS;
}

/* Sets original->port. Returns false if more than one port names the kernel. */
static bool find_port(const ferry_kernel_file *file, ferry_original *original, ferry_text *why)
{
    for (size_t i = 0; i < file->port_count; i++) {
        const ferry_port *port = &file->ports[i];
        if (!ferry_signature_matches(&original->signature, port->target)) {
            continue;
        }
        if (original->port) {
            ferry_text_printf(why,
                              "both %s and %s stand in for it\n"
                              "  Narrow one with `replaces`, or leave one out with --except.",
                              original->port->name, port->name);
            return false;
        }
        original->port = port;
    }
    return true;
}

/* Whether the port names this kernel alone: among those compiled with it, launched or not, and
 * among those that have been launched from anywhere. */
static bool is_only_candidate(const ferry_session *session, ferry_handle handle,
                              const ferry_original *original, ferry_text *why)
{
    const ferry_port *port = original->port;
    ferry_strings symbols = {0};
    ferry_handle_siblings(handle, &symbols);
    ferry_strings others = {0};
    for (size_t i = 0; i < symbols.count; i++) {
        ferry_signature sibling;
        ferry_signature_parse(symbols.items[i], &sibling);
        if (strcmp(sibling.symbol, handle.symbol) != 0 &&
            ferry_signature_matches(&sibling, port->target)) {
            char *spelt = ferry_signature_spell(&sibling);
            ferry_strings_add(&others, spelt);
            free(spelt);
        }
        ferry_signature_free(&sibling);
    }
    for (size_t i = 0; i < session->original_count; i++) {
        const ferry_original *earlier = session->originals[i];
        char *spelt = ferry_signature_spell(&earlier->signature);
        if (earlier != original && earlier->port == port &&
            !ferry_strings_contain(&others, spelt)) {
            ferry_strings_add(&others, spelt);
        }
        free(spelt);
    }
    bool alone = !others.count;
    if (!alone) {
        char *spelt = ferry_signature_spell(&original->signature);
        ferry_text_printf(why, "the name %s is ambiguous. It could mean:\n    %s", port->target,
                          spelt);
        for (size_t i = 0; i < others.count; i++) {
            ferry_text_printf(why, "\n    %s", others.items[i]);
        }
        ferry_text_printf(why, "\n  Pick one, as in #[kernel(replaces = \"%s\")].", spelt);
        free(spelt);
    }
    ferry_strings_free(&others);
    ferry_strings_free(&symbols);
    return alone;
}

static void read_layout(ferry_handle handle, const ferry_signature *signature, ferry_layout *layout)
{
    ferry_handle_layout(handle, signature->typed ? signature->parameters.count : SIZE_MAX, layout);
}

static void pair_with_port(ferry_session *session, ferry_handle handle, ferry_original *original)
{
    ferry_text *why = &original->fit.mismatch;
    bool unique = find_port(&session->kernels, original, why);
    const ferry_port *port = original->port;
    if (!port) {
        return;
    }
    read_layout(handle, &original->signature, &original->layout);
    CUkernel kernel = NULL;
    bool fits = unique && is_only_candidate(session, handle, original, why) &&
                load_port(session, port, why, &kernel);
    if (fits) {
        ferry_layout layout;
        ferry_handle_layout((ferry_handle){kernel, true, port->entry}, port->parameter_count,
                            &layout);
        fits = ferry_type_check(&original->signature, &original->layout, port, &layout,
                                &original->fit);
        free(layout.slots);
    }
    if (!fits) {
        ferry_session_refuse(session, original, why->data);
    } else if (session->plan.shadowing) {
        original->shadow = ferry_shadow_new(kernel);
    } else if (session->plan.swapping) {
        original->replacement = kernel;
        original->variants = session->plan.specializing ? ferry_variants_new(session, port) : NULL;
    }
}

/* A kernel has a handle in each context and each time that its module is loaded. Two modules can
 * also give one symbol to different kernels, and then the parameters may tell them apart. */
static bool is_same_kernel(const ferry_original *known, ferry_handle handle)
{
    if (strcmp(known->signature.symbol, handle.symbol) != 0) {
        return false;
    }
    if (!known->port) {
        return true;
    }
    ferry_layout layout;
    read_layout(handle, &known->signature, &layout);
    bool same = layout.count == known->layout.count &&
                (!layout.count ||
                 memcmp(layout.slots, known->layout.slots, layout.count * sizeof(ferry_slot)) == 0);
    free(layout.slots);
    return same;
}

static ferry_original *find_or_add(ferry_session *session, ferry_handle handle)
{
    for (size_t i = 0; i < session->original_count; i++) {
        if (is_same_kernel(session->originals[i], handle)) {
            return session->originals[i];
        }
    }
    ferry_original *original = ferry_alloc(1, sizeof *original);
    *FERRY_APPEND(session->originals, session->original_count) = original;
    ferry_signature_parse(handle.symbol, &original->signature);
    pair_with_port(session, handle, original);
    return original;
}

ferry_original *ferry_match_resolve(ferry_session *session, void *pointer)
{
    if (!pointer) {
        return NULL;
    }
    /* What follows must not count against a capture that any thread has under way. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&session->lock);
    ferry_handle handle = ferry_handle_identify(pointer);
    ferry_original *original = handle.symbol ? find_or_add(session, handle) : NULL;
    if (original) {
        ferry_map_set(&session->handles, pointer, original);
    }
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return original;
}
