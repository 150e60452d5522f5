#include "preload/recorder.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/float_mode.h"
#include "base/system/helper.h"
#include "kernel/trailer.h"
#include "preload/faults.h"
#include "preload/hook/loader.h"
#include "preload/hook/objects.h"
#include "preload/shadow/shadow.h"
#include "preload/timing/profile.h"
#include "preload/timing/swap_times.h"
#include "preload/timing/timing.h"
#include "program/port_code.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static ferry_record_kernel describe_kernel(const ferry_session *session, ferry_original *original)
{
    if (original->linked && !*original->port_code.hex) {
        original->port_code = ferry_program_port_code(&session->linked, original->linked);
    }
    static const char *const tracks[] = {
        [FERRY_TRACK_SAFE] = "safe", [FERRY_TRACK_MIXED] = "mixed", [FERRY_TRACK_RAW] = "raw"};
    ferry_record_kernel kernel = {
        .symbol = original->signature.symbol,
        .name = original->linked ? original->linked->name : original->signature.name,
        .refusal = original->refusal,
        .misfit = original->misfit,
        .swaps = original->swaps,
        .specialized = original->specialized,
        .tuned = original->tuned,
        .repeated = original->repeated,
        .perturbed = original->perturbed,
        .capturable = original->capturable,
        .captured = original->captured,
        .errors = original->errors,
        .first_swap_ns = original->first_swap_ns,
        .object = original->object,
        .pairing = original->object ? original->pairing.hex : NULL,
        .code = *original->code.hex ? original->code.hex : NULL,
        .port_code = *original->port_code.hex ? original->port_code.hex : NULL,
        .registers = original->cpp_needs.registers,
        .port_registers = original->rust_needs.registers,
        .in_graphs = original->in_graphs,
        .timed_in_graphs = original->timed_in_graphs,
        .cpp_ns = ferry_timing_total(&original->cpp_time),
        .rust_ns = ferry_timing_total(&original->rust_time),
    };
    ferry_preload_profile_describe(original, &kernel);
    ferry_swap_times_describe(original, &kernel);
    kernel.launches = kernel.swaps + original->originals;
    kernel.shadow = ferry_shadow_describe(session, original);
    const ferry_kernel_port *port = original->port;
    if (port) {
        kernel.port = port->name;
        kernel.track = tracks[port->kernel ? port->kernel->track : FERRY_TRACK_RAW];
    }
    if (port && !original->fit.mismatch.length) {
        kernel.checked = original->fit.by_type ? "types" : "sizes";
        kernel.unchecked = original->fit.unchecked.data;
    }
    if (original->linked) {
        kernel.replaces = original->linked->target;
        kernel.track = tracks[original->linked->kernel->track];
        kernel.port = session->plan.against ? original->linked->name : kernel.port;
        kernel.rust_ns = kernel.cpp_ns;
        kernel.port_registers = kernel.registers;
        kernel.cpp_ns = kernel.registers = 0;
    }
    const ferry_kernel_port *stated = original->linked ? original->linked : port;
    if (stated && stated->kernel) {
        kernel.atomic = stated->kernel->atomic;
        kernel.unordered = stated->kernel->unordered;
        kernel.calls = stated->kernel->calls;
        kernel.foreign = stated->kernel->foreign;
    }
    return kernel;
}

/* As the kernel has it, since MPI_Init may take arguments out. */
static char *read_command(void)
{
    char line[1024];
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, line, sizeof line);
    if (file >= 0) {
        close(file);
    }
    for (ssize_t i = 0; i < length; i++) {
        line[i] = line[i] ? line[i] : ' ';
    }
    return length > 0 ? ferry_strndup(line, (size_t)length - 1) : NULL;
}

static void format_record(ferry_session *session, bool finished, ferry_text *text)
{
    ferry_record_kernel *kernels = ferry_alloc(session->original_count, sizeof *kernels);
    for (size_t i = 0; i < session->original_count; i++) {
        kernels[i] = describe_kernel(session, session->originals[i]);
    }
    ferry_record_object program = ferry_objects_find(session, NULL);
    char *command = read_command();
    if (session->plan.verifying) {
        ferry_objects_note_all(session);
    }
    ferry_strings sources = {0};
    if (session->plan.against && session->linked.path) {
        ferry_trailer_sources(&session->linked, &sources);
    }
    ferry_record_object *linked_sources = ferry_alloc(sources.count / 2, sizeof *linked_sources);
    for (size_t i = 0; i < sources.count / 2; i++) {
        linked_sources[i] = (ferry_record_object){sources.items[2 * i], sources.items[2 * i + 1]};
    }
    ferry_protocol_cpu_get_report_function *cpu_report =
        ferry_loader_driver_symbol(FERRY_CPU_REPORT_SYMBOL);
    ferry_record record = {
        .ferry_version = ferry_version(),
        .rank = session->rank.rank,
        .world = session->rank.world,
        .job = session->rank.job,
        .host = session->rank.host,
        .pid = (int)getpid(),
        .program = program.path,
        .build = program.build,
        .command = command,
        .device = cpu_report ? "cpu" : "gpu",
        .driver_version = ferry_driver.version,
        .gpus = session->gpus,
        .gpu_count = session->gpu_count,
        .kernel_file = session->plan.kernel_file,
        .kernel_hash = session->plan.kernel_hash,
        .linked_hash = session->linked.path ? session->linked.hash.hex : NULL,
        .linked_ports = session->linked_ports,
        .linked_sources = linked_sources,
        .linked_source_count = sources.count / 2,
        .graph_ns = ferry_timing_total(&session->graph_time),
        .objects = session->objects,
        .object_count = session->plan.verifying ? session->object_count : 0,
        .swapping = session->plan.swapping,
        .shadowing = session->plan.shadowing,
        .finished = finished,
        .progress = session->progress,
        .trouble = session->trouble,
        .kernels = kernels,
        .kernel_count = session->original_count,
    };
    if (cpu_report) {
        cpu_report(&record.cpu);
    }
    ferry_record_format(&record, text);
    free(linked_sources);
    ferry_strings_free(&sources);
    free(command);
    free(kernels);
}

/* The start time keeps apart processes that reuse a folder and a process id, as containers do. */
static char *name_record(const ferry_session *session)
{
    ferry_text path = {0};
    ferry_text_printf(&path, "%s/", session->plan.records);
    if (session->rank.rank >= 0) {
        ferry_text_printf(&path, "rank-%d.", session->rank.rank);
    }
    ferry_text_printf(&path, "%s.%d.%llx" FERRY_RECORD_SUFFIX, session->rank.host, (int)getpid(),
                      (long long)ferry_swap_times_now() / 1000000);
    return ferry_text_take(&path);
}

/* The errors of later launches may be greater, so this is done again at exit. */
static void enter_differences(const ferry_session *session)
{
    bool any = false;
    for (size_t i = 0; session->plan.ledger && i < session->original_count; i++) {
        const ferry_record_shadow_record *shadow =
            ferry_shadow_describe(session, session->originals[i]);
        any |= shadow && shadow->differed;
    }
    if (any && !ferry_helper_run((const char *[]){session->plan.ledger, session->plan.lock,
                                                  session->record_path, NULL},
                                 false, NULL)) {
        ferry_warn("%s does not have this difference: %s cannot be started", session->plan.lock,
                   session->plan.ledger);
    }
}

void ferry_recorder_write(ferry_session *session, bool finished)
{
    if (!session->plan.records) {
        return;
    }
    FERRY_DEFAULT_FLOAT_MODE;
    int saved_errno = errno;
    pthread_mutex_lock(&session->lock);
    if (!session->record_path) {
        session->record_path = name_record(session);
    }
    ferry_text text = {0};
    format_record(session, finished, &text);
    if (!session->record_failed &&
        (ferry_folder_make(session->plan.records) != FERRY_OK ||
         ferry_file_write(session->record_path, text.data, text.length) != FERRY_OK)) {
        session->record_failed = true;
        ferry_log("this process goes on without a run record\n"
                  "  Give --results a folder that every node can write to.");
    }
    if (!session->record_failed) {
        enter_differences(session);
    }
    free(text.data);
    pthread_mutex_unlock(&session->lock);
    errno = saved_errno;
}

static void warn_of_unused_ports(const ferry_session *session)
{
    ferry_strings launched = {0};
    for (size_t i = 0; i < session->original_count; i++) {
        ferry_strings_add(&launched, session->originals[i]->signature.name);
    }
    for (size_t p = 0; p < session->kernels.port_count && launched.count; p++) {
        const ferry_kernel_port *port = &session->kernels.ports[p];
        bool used = false;
        for (size_t i = 0; i < session->original_count; i++) {
            used |= session->originals[i]->port == port;
        }
        if (!used) {
            const char *similar = ferry_suggest(port->target, &launched);
            ferry_warn("%s never ran here: no kernel named %s was launched%s%s", port->name,
                       port->target, similar ? ", and one with a similar name was: " : "",
                       similar ? similar : "");
        }
    }
    ferry_strings_free(&launched);
}

void ferry_recorder_finish(ferry_session *session)
{
    pthread_mutex_lock(&session->lock);
    ferry_faults_stop_on_panic(session);
    if (session->plan.records && !session->plan.verifying && session->rank.rank <= 0) {
        warn_of_unused_ports(session);
        ferry_shadow_sum_up(session);
    }
    ferry_recorder_write(session, true);
    pthread_mutex_unlock(&session->lock);
}
