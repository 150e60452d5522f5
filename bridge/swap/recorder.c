#include "swap/recorder.h"

#include "core/file.h"
#include "core/float_mode.h"
#include "core/log.h"
#include "swap/faults.h"
#include "swap/loader.h"
#include "swap/objects.h"
#include "swap/profile.h"
#include "swap/shadow/shadow.h"
#include "swap/timing.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return nanoseconds(time);
}

static ferry_record_kernel describe_kernel(const ferry_session *session,
                                           const ferry_original *original)
{
    static const char *const tracks[] = {
        [FERRY_TRACK_SAFE] = "safe", [FERRY_TRACK_MIXED] = "mixed", [FERRY_TRACK_RAW] = "raw"};
    ferry_record_kernel kernel = {
        .symbol = original->signature.symbol,
        .name = original->signature.name,
        .refusal = original->refusal,
        .swaps = original->swaps,
        .specialized = original->specialized,
        .perturbed = original->perturbed,
        .capturable = original->capturable,
        .captured = original->captured,
        .errors = original->errors,
        .first_swap_ns = original->first_swap_ns,
        .object = original->object,
        .pairing = original->object ? original->pairing.hex : NULL,
        .registers = original->cpp_needs.registers,
        .port_registers = original->rust_needs.registers,
        .in_graphs = original->in_graphs,
        .cpp_ns = ferry_timing_total(&original->cpp_time),
        .rust_ns = ferry_timing_total(&original->rust_time),
    };
    ferry_profile_describe(original, &kernel);
    kernel.launches = kernel.swaps + original->originals;
    kernel.shadow = ferry_shadow_describe(session, original);
    const ferry_port *port = original->port;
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
    ferry_cpu_get_report_function *cpu_report = ferry_loader_driver_symbol(FERRY_CPU_REPORT_SYMBOL);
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
        .graph_ns = ferry_timing_total(&session->graph_time),
        .objects = session->objects,
        .object_count = session->plan.verifying ? session->object_count : 0,
        .swapping = session->plan.swapping,
        .shadowing = session->plan.shadowing,
        .finished = finished,
        .trouble = session->trouble,
        .kernels = kernels,
        .kernel_count = session->original_count,
    };
    if (cpu_report) {
        cpu_report(&record.cpu);
    }
    ferry_record_format(&record, text);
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
                      (long long)now() / 1000000);
    return ferry_text_take(&path);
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
    free(text.data);
    pthread_mutex_unlock(&session->lock);
    errno = saved_errno;
}

/* The time by the clock that dates the outputs, which on a cluster is not this node's; 0 if the
 * record cannot be touched. */
static int64_t file_system_time(const char *path)
{
    struct stat about;
    bool touched = utimensat(AT_FDCWD, path, NULL, 0) == 0 && stat(path, &about) == 0;
    return touched ? nanoseconds(about.st_mtim) : 0;
}

/* Returns the time, once that clock has moved on from it: files are dated in steps of up to two
 * seconds, and whatever the program writes next must be dated later. */
static int64_t stamp_between_ticks(const char *path)
{
    int64_t stamp = file_system_time(path);
    for (long pause = 250000; stamp && pause < 3000000000 && file_system_time(path) == stamp;
         pause *= 2) {
        nanosleep(&(struct timespec){pause / 1000000000, pause % 1000000000}, NULL);
    }
    return stamp;
}

void ferry_recorder_stamp(ferry_session *session, ferry_original *original)
{
    pthread_mutex_lock(&session->lock);
    if (!original->first_swap_ns) {
        int64_t stamp = session->plan.verifying ? stamp_between_ticks(session->record_path) : 0;
        original->first_swap_ns = stamp ? stamp : now();
    }
    pthread_mutex_unlock(&session->lock);
}

static void warn_of_unused_ports(const ferry_session *session)
{
    ferry_strings launched = {0};
    for (size_t i = 0; i < session->original_count; i++) {
        ferry_strings_add(&launched, session->originals[i]->signature.name);
    }
    for (size_t p = 0; p < session->kernels.port_count && launched.count; p++) {
        const ferry_port *port = &session->kernels.ports[p];
        bool used = false;
        for (size_t i = 0; i < session->original_count; i++) {
            used |= session->originals[i]->port == port;
        }
        if (!used) {
            ferry_warn("%s never ran here: no kernel named %s was launched, and the nearest is %s",
                       port->name, port->target, ferry_nearest(port->target, &launched));
        }
    }
    ferry_strings_free(&launched);
}

/* A destructor runs after the program's exit handlers, which may still launch kernels. */
__attribute__((destructor)) static void finish(void)
{
    ferry_session *session = ferry_session_current;
    if (!session) {
        return;
    }
    pthread_mutex_lock(&session->lock);
    ferry_faults_stop_on_panic(session);
    if (session->plan.records && !session->plan.verifying && session->rank.rank <= 0) {
        warn_of_unused_ports(session);
        ferry_shadow_sum_up(session);
    }
    ferry_recorder_write(session, true);
    pthread_mutex_unlock(&session->lock);
}
