/* Starting and ending, the lock, and handles. */
#include "cpu/driver/driver.h"

#include "base/log.h"
#include "base/number.h"
#include "base/system/rank.h"
#include "protocol/cpu_environment.h"

#include <search.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Programs refuse a driver that is older than their toolkit. */
#if CUDA_VERSION > 13000
#define DRIVER_VERSION CUDA_VERSION
#else
#define DRIVER_VERSION 13000
#endif

/* As with a real driver, a child cannot use what its parent started. */
static _Atomic enum {
    UNSTARTED,
    STARTED,
    FORKED
} state;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int device_count;
static size_t check_only_count;
static void *handles;

CUresult ferry_cpu_driver_enter(ferry_cpu_driver_need need)
{
    if (state != STARTED) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    pthread_mutex_lock(&lock);
    return need == NEEDS_CONTEXT ? ferry_context_check(ferry_context_current()) : CUDA_SUCCESS;
}

void ferry_cpu_driver_leave(const CUresult *entered)
{
    if (*entered != CUDA_ERROR_NOT_INITIALIZED) {
        pthread_mutex_unlock(&lock);
    }
}

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

void *ferry_cpu_handle_new(ferry_cpu_handle_kind kind, CUcontext context, size_t size)
{
    static uint64_t last_id;
    ferry_cpu_handle *handle = ferry_alloc(1, size);
    *handle = (ferry_cpu_handle){kind, ++last_id, context};
    if (!tsearch(handle, &handles, compare_addresses)) {
        ferry_cpu_stop("out of memory");
    }
    return handle;
}

bool ferry_cpu_handle_is(const void *handle, ferry_cpu_handle_kind kind)
{
    return handle && tfind(handle, &handles, compare_addresses) &&
           ((const ferry_cpu_handle *)handle)->kind == kind;
}

void ferry_cpu_handle_free(void *handle)
{
    tdelete(handle, &handles, compare_addresses);
    free(handle);
}

static ferry_cpu_handle **collected;
static size_t collected_count;

static void collect(const void *node, VISIT visit, int depth)
{
    (void)depth;
    if (visit == postorder || visit == leaf) {
        *FERRY_APPEND(collected, collected_count) = *(ferry_cpu_handle *const *)node;
    }
}

void ferry_cpu_handle_destroy_all(CUcontext context, ferry_cpu_handle_kind kind,
                                  void (*destroy)(void *))
{
    twalk(handles, collect);
    for (size_t i = 0; i < collected_count; i++) {
        if (ferry_cpu_handle_is(collected[i], kind) && collected[i]->context == context) {
            destroy(collected[i]);
        }
    }
    free(collected);
    collected = NULL;
    collected_count = 0;
}

static unsigned read_count(const char *variable, unsigned least, unsigned most)
{
    const char *text = getenv(variable);
    uint64_t count = least;
    if (text && (ferry_parse_count(text, &count) || count < least || count > most)) {
        ferry_cpu_stop("%s is not a number from %u to %u\n"
                       "  Start the program with ferry run --device cpu.",
                       variable, least, most);
    }
    return (unsigned)count;
}

static ferry_strings read_list(const char *variable)
{
    ferry_strings list = {0};
    for (const char *at = getenv(variable); at && *at;) {
        int length = (int)strcspn(at, "\n");
        ferry_strings_printf(&list, "%.*s", length, at);
        at += length + (at[length] != '\0');
    }
    return list;
}

static void enable_check(void)
{
    ferry_strings kernels = read_list(FERRY_CPU_CHECK_ONLY_VARIABLE);
    ferry_strings suppressions = read_list(FERRY_CPU_SUPPRESS_VARIABLE);
    if (ferry_machine_check_enable(&kernels, &suppressions) != FERRY_OK) {
        _exit(FERRY_EXIT_REFUSED);
    }
    check_only_count = kernels.count;
    ferry_strings_free(&kernels);
    ferry_strings_free(&suppressions);
}

static void note_fork(void)
{
    state = FORKED;
}

static void start(void)
{
    device_count = (int)read_count(FERRY_CPU_DEVICES_VARIABLE, 1, FERRY_CPU_DEVICE_LIMIT);
    ferry_machine_set_threads(read_count(FERRY_CPU_THREADS_VARIABLE, 0, FERRY_CPU_THREAD_LIMIT));
    ferry_machine_set_shuffled(read_count(FERRY_CPU_SHUFFLE_VARIABLE, 0, 1));
    ferry_machine_set_coherent(read_count(FERRY_CPU_COHERENT_VARIABLE, 0, 1));
    if (read_count(FERRY_CPU_CHECK_VARIABLE, 0, 1)) {
        enable_check();
    }
    ferry_context_create_primaries();
    pthread_atfork(NULL, NULL, note_fork);
    state = STARTED;
}

int ferry_device_count(void)
{
    return device_count;
}

FERRY_CUDA_API CUresult cuInit(unsigned flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (flags) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    pthread_once(&once, start);
    return state == STARTED ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

FERRY_CUDA_API void ferry_cpu_get_report(ferry_protocol_cpu_report *report)
{
    *report = (ferry_protocol_cpu_report){0};
    if (state == STARTED) {
        ferry_machine_get_report(report);
    }
}

/* Gives whether --check-only left nothing at all to check. */
static bool report_unchecked(void)
{
    ferry_strings unmatched = {0};
    if (ferry_machine_instructions() > 0) {
        ferry_machine_check_unmatched(&unmatched);
    }
    for (size_t i = 0; i < unmatched.count; i++) {
        ferry_warn("--check-only %s names no kernel that this process launched",
                   unmatched.items[i]);
    }
    bool nothing = unmatched.count > 0 && unmatched.count == check_only_count;
    ferry_strings_free(&unmatched);
    return nothing;
}

static void judge_check(int status, void *unused)
{
    (void)unused;
    if (state != STARTED) {
        return;
    }
    ferry_protocol_cpu_report report;
    ferry_machine_get_report(&report);
    /* One rank of several may have no part in a kernel. */
    ferry_rank self = ferry_rank_from_environment();
    bool idle = report_unchecked() && (self.rank < 0 || self.world == 1);
    if (report.findings == 0 && !idle) {
        return;
    }
    fflush(NULL);
    if (idle) {
        ferry_log("--check checked nothing\n  Correct --check-only, or leave it out.");
    } else {
        ferry_log("--check found %s %s", ferry_grouped(report.findings).digits,
                  report.findings == 1 ? "fault" : "faults");
    }
    _exit(status & 0xff ? status : idle ? FERRY_EXIT_TROUBLE : FERRY_EXIT_DIFFERS);
}

/* Registered before main, so it runs after every other exit handler and destructor: the program's
 * files and libferry.so's record are complete by then. */
__attribute__((constructor)) static void watch_exit(void)
{
    on_exit(judge_check, NULL);
}

FERRY_CUDA_API CUresult cuDriverGetVersion(int *version)
{
    GIVE(version, DRIVER_VERSION);
    return version ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult describe_error(CUresult code, bool by_name, const char **text)
{
    const ferry_cpu_error *error = ferry_cpu_error_find((int)code);
    bool known = error && error->driver_name;
    GIVE(text, !known ? NULL : by_name ? error->driver_name : error->text);
    return known && text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

FERRY_CUDA_API CUresult cuGetErrorName(CUresult code, const char **name)
{
    return describe_error(code, true, name);
}

FERRY_CUDA_API CUresult cuGetErrorString(CUresult code, const char **text)
{
    return describe_error(code, false, text);
}

/* The driver's private tables. NVRTC asks for one, and does without it. NVIDIA's runtime asks for
 * others before it does anything else, so any other caller has that runtime linked into it. */
FERRY_CUDA_API CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    static const char nvrtcs[] = "\xda\x91\x51\xd3\x3a\xe6\xcc\x41\xa5\xc0\x4f\x26\xd5\x33\xe3\x28";
    const char *caller = ferry_cpu_object_name(__builtin_return_address(0));
    GIVE(table, NULL);
    if (strstr(caller, "libnvrtc") || (id && memcmp(id->bytes, nvrtcs, sizeof id->bytes) == 0)) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    ferry_cpu_stop("%s has the CUDA runtime linked in statically, and the CPU device cannot "
                   "replace it\n"
                   "  Link it with nvcc -cudart shared (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY "
                   "to Shared).\n"
                   "  NVIDIA's own libraries, such as cuBLAS, run only on a GPU.",
                   caller);
}

/* As on a GPU when no profiler is attached, these have nothing to do. */
FERRY_CUDA_API CUresult cuProfilerStart(void)
{
    ENTER(NEEDS_CONTEXT, true);
    return CUDA_SUCCESS;
}
FERRY_CUDA_ALIAS(cuProfilerStop, cuProfilerStart);
