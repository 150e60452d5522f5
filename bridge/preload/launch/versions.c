#include "preload/launch/versions.h"

#include "preload/launch/forms.h"
#include "preload/launch/repeats.h"

static void add_copies(const ferry_site *site, const ferry_call *port,
                       const ferry_kernel_form *form, ferry_preload_version **versions,
                       size_t *count)
{
    if (!site->original->repeats || ferry_call_needs_plain_port(site->original, port)) {
        return;
    }
    const ferry_preload_copy *first =
        ferry_repeats_compile_now(site, port, form, FERRY_COPY_PROVED);
    bool is_repeated = ferry_call_threads(port) >= FERRY_REPEATS_FEWEST_THREADS &&
                       form == ferry_call_repeated_form(site->original, port);
    bool has_table = first && first->table.address;
    /* The other kinds are otherwise the same code as the first. */
    const bool differs[] = {[FERRY_COPY_PROVED] = first,
                            [FERRY_COPY_UNPROVED] = first && first->repeat.proved.count,
                            [FERRY_COPY_NO_TABLE] = has_table,
                            [FERRY_COPY_FULLEST] = !has_table};
    for (ferry_preload_copy_kind kind = 0; kind < FERRY_COUNT_OF(differs); kind++) {
        ferry_preload_copy *copy =
            differs[kind] ? ferry_repeats_compile_now(site, port, form, kind) : NULL;
        if (copy && (!copy->repeat.proved.count ||
                     ferry_preload_copy_admits(copy, port) != FERRY_PTX_REPEAT_NEVER)) {
            *FERRY_APPEND(*versions, *count) =
                (ferry_preload_version){form, copy, is_repeated && kind != FERRY_COPY_FULLEST};
            is_repeated = false;
        }
    }
}

ferry_preload_version *ferry_preload_version_list(const ferry_site *site, const ferry_call *port,
                                                  size_t *count)
{
    const ferry_original *original = site->original;
    const ferry_kernel_form *first = ferry_call_first_form(original, port);
    ferry_preload_version *versions = NULL;
    *count = 0;
    if (first) {
        *FERRY_APPEND(versions, *count) = (ferry_preload_version){0};
    }
    add_copies(site, port, NULL, &versions, count);
    for (size_t i = 0; i < original->port->form_count; i++) {
        const ferry_kernel_form *form = &original->port->forms[i];
        if (form == first || !ferry_call_admits_form(original, port, form)) {
            continue;
        }
        if (form->form.repeated) {
            add_copies(site, port, form, &versions, count);
        } else {
            *FERRY_APPEND(versions, *count) = (ferry_preload_version){.form = form};
        }
    }
    return versions;
}

CUresult ferry_preload_version_launch(const ferry_preload_version *version, const ferry_site *site,
                                      const ferry_call *port)
{
    if (version->copy) {
        return ferry_preload_copy_launch(version->copy, site, port) ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_NOT_SUPPORTED;
    }
    ferry_kernel_form_launch launch;
    ferry_call call = *port;
    return version->form && !ferry_call_use_form(site->original, version->form, &launch, &call)
               ? CUDA_ERROR_NOT_SUPPORTED
               : ferry_route_send_instead(site->via, site->call, &call);
}

char *ferry_preload_version_blame(const ferry_preload_version *version)
{
    const char *fault =
        "That is a fault of ferry's, unless the kernel's results vary from run to run";
    if (version->form) {
        return ferry_format("the port agrees, but its tuned form for %ssm_%u does not.\n"
                            "  %s. Take the form out of the tuning file.",
                            version->copy ? "repeated launches on " : "",
                            version->form->architecture, fault);
    }
    return version->copy
               ? ferry_format("the port agrees, but its copy for repeated launches does not.\n"
                              "  %s. --recheck runs no such copy.",
                              fault)
               : ferry_format("the tuned form agrees, but the plain port does not.\n  %s.", fault);
}
