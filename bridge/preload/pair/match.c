#include "preload/pair/match.h"

#include "preload/launch/early_start.h"
#include "preload/launch/repeats.h"
#include "preload/launch/shape.h"
#include "preload/launch/variants.h"
#include "preload/pair/duplicates.h"
#include "preload/pair/handle.h"
#include "preload/pair/library.h"
#include "preload/pair/linked.h"
#include "preload/pair/vetting.h"
#include "preload/shadow/shadow.h"
#include "program/binary/code_hash.h"

#include <stdlib.h>
#include <string.h>

/* Sets original->port. Returns false if more than one port names the kernel. */
static bool find_port(const ferry_kernel_file *file, ferry_original *original, ferry_text *why)
{
    for (size_t i = 0; i < file->port_count; i++) {
        const ferry_kernel_port *port = &file->ports[i];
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
    const ferry_kernel_port *port = original->port;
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
        if (strcmp(earlier->signature.symbol, handle.symbol) != 0 && earlier->port == port &&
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
    bool unique =
        !ferry_linked_may_replace(handle.symbol) || find_port(&session->kernels, original, why);
    if (original->linked && !original->port) {
        original->port = ferry_linked_counterpart(session, original->linked);
    }
    const ferry_kernel_port *port = original->port;
    if (port || session->plan.profiling) {
        read_layout(handle, &original->signature, &original->layout);
    }
    if (port || session->plan.timing) {
        original->cpp_needs = ferry_handle_needs(handle);
    }
    if (!port) {
        return;
    }
    if (original->linked) {
        bool same = strcmp(session->linked.hash.hex, session->kernels.hash.hex) == 0;
        ferry_text_printf(why, "the program is linked with a port of that name, %s",
                          same ? "and has no C++ body for it, or an earlier ferry linked it\n"
                                 "  Leave it out with --except, or link the program again."
                               : "from another kernel file\n"
                                 "  Give --kernels the program itself, or link the new file.");
        unique = false;
    }
    CUkernel kernel = NULL;
    bool fits = unique && is_only_candidate(session, handle, original, why) &&
                ferry_library_find(session, port, why, &kernel) &&
                ferry_library_has(session, port, why);
    if (fits) {
        ferry_layout layout;
        ferry_handle_layout((ferry_handle){kernel, true, port->entry}, port->parameter_count,
                            &layout);
        fits = ferry_type_check(&original->signature, &original->layout, port, &layout,
                                &original->fit) &&
               ferry_vetting_pass(session, handle, original);
        free(layout.slots);
        original->loaded = kernel;
        original->forms = ferry_library_forms(session, port);
        original->rust_needs = ferry_handle_needs((ferry_handle){kernel, true, port->entry});
        if (fits && ferry_twins_exist(session, original)) {
            ferry_text_printf(why, FERRY_TWIN_KERNELS, port->target);
            fits = false;
        }
        fits = fits && ferry_shape_learn(session, handle, original, why) &&
               ferry_early_start_learn(session, handle, original, why);
    }
    if (!fits) {
        ferry_session_refuse(session, original, why->data);
    } else if (session->plan.shadowing) {
        original->shadow = ferry_alloc(1, sizeof *original->shadow);
    } else if (session->plan.swapping) {
        original->replacement = kernel;
        original->variants = session->plan.specializing ? ferry_variants_new(session, port) : NULL;
    }
    if (fits && session->plan.checking_once && (original->shadow || original->replacement)) {
        original->repeats = ferry_repeats_new(session, port);
    }
}

/* A kernel has a handle in each context and each time that its module is loaded. Two modules can
 * also give one symbol to different kernels, and then the parameters may tell them apart. */
static bool is_same_kernel(const ferry_original *known, ferry_handle handle)
{
    if (strcmp(known->signature.symbol, handle.symbol) != 0) {
        return false;
    }
    if (!known->layout.count && !known->port) {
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
        ferry_original *known = session->originals[i];
        /* The same symbol from another build may have other structs. */
        if (is_same_kernel(known, handle) && known->linked == ferry_linked_port(session, handle) &&
            (!known->object || ferry_vetting_covers(session, handle, known))) {
            return known;
        }
    }
    ferry_original *original = ferry_alloc(1, sizeof *original);
    *FERRY_APPEND(session->originals, session->original_count) = original;
    ferry_signature_parse(handle.symbol, &original->signature);
    original->linked = ferry_linked_port(session, handle);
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
