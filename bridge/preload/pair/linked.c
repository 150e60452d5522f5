#include "preload/pair/linked.h"

#include "base/log.h"
#include "kernel/embedded.h"
#include "kernel/forms.h"
#include "kernel/selection.h"
#include "preload/hook/loader.h"
#include "preload/hook/objects.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAME "linked into the program"

/* What the generated file defines. In libferry.so they stay undefined. */
#define GENERATED __attribute__((weak, visibility("hidden")))
extern const char ferry_linked_file[] GENERATED;
extern const size_t ferry_linked_length GENERATED;
extern const char ferry_linked_entries[] GENERATED;
extern const char ferry_linked_symbols[] GENERATED;
extern const char ferry_linked_table[] GENERATED;

bool ferry_linked_kernels_present(void)
{
    return ferry_linked_file != NULL;
}

/* The generated file calls this before main, which also draws the library out of its archive. A
 * program that this copy cannot get into would run its C++ kernels in silence. */
void ferry_linked_start(void);
void ferry_linked_start(void)
{
    if (!ferry_objects_in_program(ferry_linked_file) || !ferry_loader_intercepts()) {
        ferry_log("the ports cannot take their kernels' places\n"
                  "  Link them into the executable itself, and let it export dlsym.");
        _exit(FERRY_EXIT_REFUSED);
    }
}

bool ferry_linked_plan(ferry_plan *plan)
{
    if (ferry_linked_kernels_present()) {
        *plan = (ferry_plan){.kernel_file = NAME, .ports = ferry_linked_entries, .swapping = true};
        /* A preloaded libferry.so would not know a copy of a port as that port. */
        const char *recheck = getenv("FERRY_RECHECK");
        plan->checking_once = !ferry_loader_next("ferry_linked_announce") &&
                              (!recheck || !*recheck || strcmp(recheck, "0") == 0);
    }
    return ferry_linked_kernels_present();
}

static bool is_listed(const char *mark, const char *symbol)
{
    char *line = ferry_format("\n%s%s\n", mark, ferry_signature_inner_symbol(symbol));
    bool listed = strstr(ferry_linked_symbols, line);
    free(line);
    return listed;
}

bool ferry_linked_may_replace(const char *symbol)
{
    return !ferry_linked_kernels_present() || is_listed("", symbol);
}

bool ferry_linked_block_unknown(const char *symbol)
{
    return ferry_linked_kernels_present() && is_listed("?", symbol);
}

ferry_status ferry_linked_read(ferry_kernel_file *file)
{
    ferry_status status =
        ferry_kernel_file_parse(NAME, ferry_linked_file, ferry_linked_length, file);
    __typeof__(ferry_linked_take_over) *take_over = ferry_loader_next("ferry_linked_take_over");
    if (status != FERRY_OK || !take_over || !ferry_linked_table) {
        return status;
    }
    ferry_embedded_table table = ferry_embedded_table_parse(ferry_linked_table);
    size_t kept = 0;
    for (size_t i = 0; i < file->port_count; i++) {
        const char *entry = file->ports[i].entry;
        if (!take_over(file->hash.hex, entry, ferry_embedded_has_body(&table, entry))) {
            file->ports[kept++] = file->ports[i];
        }
    }
    file->port_count = kept;
    ferry_embedded_table_free(&table);
    return FERRY_OK;
}

void ferry_linked_tell(CUlibrary library)
{
    __typeof__(ferry_linked_announce) *announce =
        ferry_linked_kernels_present() ? ferry_loader_next("ferry_linked_announce") : NULL;
    if (announce) {
        announce(library, ferry_linked_file, ferry_linked_length, ferry_linked_entries);
    }
}

void ferry_linked_announce(CUlibrary library, const char *kernel_file, size_t length,
                           const char *entries)
{
    ferry_session *session = ferry_session_get();
    if (!session) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    if (!session->linked.path &&
        ferry_kernel_file_parse(NAME, kernel_file, length, &session->linked) == FERRY_OK) {
        ferry_selection_keep(&session->linked, entries);
        session->linked_ports = ferry_strndup(entries + 1, strlen(entries) - 2);
    }
    if (library) {
        *FERRY_APPEND(session->linked_libraries, session->linked_library_count) = library;
    }
    pthread_mutex_unlock(&session->lock);
}

/* What stands in for a lost body must never run, so that only a canary's port can do without. */
bool ferry_linked_take_over(const char *hash, const char *entry, bool has_body)
{
    const ferry_session *session = ferry_session_get();
    const ferry_plan *plan = session ? &session->plan : NULL;
    if (!plan || !plan->unlinked || !plan->kernel_hash || strcmp(plan->kernel_hash, hash) != 0) {
        return false;
    }
    return ferry_selection_has(plan->unlinked, entry) &&
           (has_body || (plan->canary && plan->against && !plan->keep_original));
}

const ferry_kernel_port *ferry_linked_counterpart(const ferry_session *session,
                                                  const ferry_kernel_port *linked)
{
    for (size_t i = 0; i < session->kernels.port_count; i++) {
        const ferry_kernel_port *port = &session->kernels.ports[i];
        if (strcmp(port->entry, linked->entry) == 0 || strcmp(port->target, linked->target) == 0) {
            return port;
        }
    }
    return NULL;
}

static bool is_in(CUlibrary library, ferry_home home)
{
    CUmodule module = NULL;
    if (!home.is_library) {
        ferry_driver.cuLibraryGetModule(&module, library);
    }
    return home.pointer == (home.is_library ? (void *)library : module);
}

const ferry_kernel_port *ferry_linked_port(const ferry_session *session, ferry_handle handle)
{
    for (size_t i = 0; i < session->linked.port_count; i++) {
        const ferry_kernel_port *port = &session->linked.ports[i];
        for (size_t j = 0; j < session->linked_library_count; j++) {
            if (ferry_kernel_form_is_of(port, handle.symbol) &&
                is_in(session->linked_libraries[j], ferry_handle_home(handle))) {
                return port;
            }
        }
    }
    return NULL;
}
