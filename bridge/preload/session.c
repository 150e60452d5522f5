#include "preload/session.h"

#include "base/log.h"
#include "base/system/float_mode.h"
#include "base/system/presence.h"
#include "kernel/selection.h"
#include "preload/contexts.h"
#include "preload/counting.h"
#include "preload/faults.h"
#include "preload/hook/hooks.h"
#include "preload/pair/linked.h"
#include "preload/rank_marks.h"
#include "preload/recorder.h"
#include "protocol/driver_version.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ferry_session *_Atomic ferry_session_current;

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t imported = PTHREAD_ONCE_INIT;
static ferry_plan plan;
static ferry_rank rank; /* at load: without a launcher, MPI_Init later sets only part of it */
static bool planned;
static char *unknown_function; /* noted before there was a session; guarded by `starting` */

/* The child of a fork owns nothing of its parent's session, least of all its record. */
static void forget_in_child(void)
{
    ferry_session_current = NULL;
    starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static void import_plan(void)
{
    FERRY_DEFAULT_FLOAT_MODE;
    planned = ferry_linked_plan(&plan) || ferry_plan_import(&plan);
    rank = ferry_rank_from_environment();
    if (planned && plan.records) {
        ferry_log_share(plan.records);
        ferry_preload_marks_begin(&plan, &rank);
    }
    if (planned && plan.records && plan.verifying) {
        ferry_presence_enter(plan.records);
    }
    pthread_atfork(NULL, NULL, forget_in_child);
}

/* At load, since the program may clear its environment. Another library's constructor may use CUDA
 * even earlier, so starting a session asks too. */
__attribute__((constructor)) static void import_plan_once(void)
{
    pthread_once(&imported, import_plan);
}

_Noreturn void ferry_session_stop(ferry_session *session)
{
    ferry_recorder_write(session, false);
    if (ftrylockfile(stdout) == 0) {
        fflush(stdout);
    }
    _exit(FERRY_EXIT_REFUSED);
}

static void keep_trouble(void *context, const char *message)
{
    ferry_session *session = context;
    ferry_log_redirect(NULL, NULL);
    ferry_session_trouble(session, "%s", message);
}

static ferry_status read_kernels(ferry_session *session)
{
    ferry_kernel_file *file = &session->kernels;
    ferry_status status = ferry_linked_kernels_present()
                              ? ferry_linked_read(file)
                              : ferry_kernel_file_read(plan.kernel_file, file);
    if (status == FERRY_OK && plan.kernel_hash && strcmp(file->hash.hex, plan.kernel_hash) != 0) {
        return ferry_fail(
            FERRY_MISMATCH,
            "kernel file %s on this node is not the one that the job was started with\n"
            "  Put it where all nodes see it, and build to another name while a job runs.",
            plan.kernel_file);
    }
    ferry_selection_keep(file, plan.ports);
    return status;
}

/* Where each rank has a ferry run of its own, each has hashed the file that its node sees. The
 * first leaves its hash for the others, in a link, since that is made in one step. */
static ferry_status agree_on_kernels(void)
{
    if (!plan.records || rank.world < 2 || !*rank.job) {
        return FERRY_OK;
    }
    char *folder = ferry_format("%s/" FERRY_LOG_CLAIMS, plan.records);
    char *claim = ferry_format("%s/kernels-%s", folder, rank.job);
    const char *hash = plan.kernel_hash ? plan.kernel_hash : "none";
    char *own = ferry_format("%s rank %d on %s", hash, rank.rank, rank.host);
    char first[512] = "";
    mkdir(folder, 0777);
    bool differs = symlink(own, claim) != 0 && readlink(claim, first, sizeof first - 1) > 0 &&
                   strncmp(first, own, strlen(hash) + 1) != 0;
    free(own);
    free(claim);
    free(folder);
    return !differs ? FERRY_OK
                    : ferry_fail(FERRY_MISMATCH,
                                 "this rank has another kernel file than%s\n"
                                 "  Give --kernels a file that is the same on every node.",
                                 strchrnul(first, ' '));
}

static ferry_session *new_session(void)
{
    ferry_session *session = ferry_alloc(1, sizeof *session);
    session->plan = plan;
    session->rank = rank;
    session->pid = (int)getpid();
    session->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    return session;
}

static ferry_session *begin(void)
{
    ferry_session *session = new_session();
    ferry_log_redirect(keep_trouble, session);
    if (ferry_driver_load() != FERRY_OK ||
        (plan.kernel_file && read_kernels(session) != FERRY_OK)) {
        ferry_session_stop(session);
    }
    ferry_log_redirect(NULL, NULL);
    if (unknown_function) {
        ferry_session_trouble(session, "%s", unknown_function);
    }
    ferry_contexts_invalidate();
    ferry_counting_start(session);
    ferry_recorder_write(session, false);
    ferry_log_redirect(keep_trouble, session);
    if (agree_on_kernels() != FERRY_OK) {
        ferry_session_stop(session);
    }
    ferry_log_redirect(NULL, NULL);
    ferry_linked_tell(NULL);
    return session;
}

ferry_session *ferry_session_start(void)
{
    import_plan_once();
    if (!planned) {
        return NULL;
    }
    pthread_mutex_lock(&starting);
    if (!ferry_session_current) {
        ferry_session_current = begin();
    }
    pthread_mutex_unlock(&starting);
    return ferry_session_current;
}

CUresult ferry_on_init(ferry_next next, unsigned flags)
{
    CUresult result = ((__typeof__(cuInit) *)next.function)(flags);
    import_plan_once();
    /* The other errors are the program's own: wrong flags, or CUDA used on both sides of a fork. */
    bool no_gpu = result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE &&
                  result != CUDA_ERROR_NOT_INITIALIZED && result != CUDA_ERROR_DEINITIALIZED;
    if (result == CUDA_SUCCESS) {
        ferry_session_get();
    } else if (no_gpu && planned && plan.records) {
        ferry_session *session = new_session();
        ferry_session_trouble(session, "no GPU: the CUDA driver gave %s" FERRY_NO_GPU_ADVICE,
                              ferry_driver_error(result));
        ferry_session_stop(session);
    }
    return result;
}

void ferry_session_trouble(ferry_session *session, const char *format, ...)
{
    ferry_text message = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&session->lock);
    if (!session->trouble || strcmp(session->trouble, ferry_text_view(&message)) != 0) {
        ferry_log("%s", ferry_text_view(&message));
    }
    if (!session->trouble) {
        session->trouble = ferry_text_take(&message);
    }
    pthread_mutex_unlock(&session->lock);
    free(message.data);
}

void ferry_session_note_unknown_hook(const char *function, int version)
{
    pthread_mutex_lock(&starting);
    if (!unknown_function) {
        unknown_function = ferry_format(
            "the program asked for %s of CUDA %d.%d, whose interface this ferry does not know, so "
            "launches may run unswapped and uncounted\n  Use a later ferry.",
            function, version / 1000, version % 1000 / 10);
        if (ferry_session_current) {
            ferry_session_trouble(ferry_session_current, "%s", unknown_function);
        }
    }
    pthread_mutex_unlock(&starting);
}

void ferry_session_refuse(ferry_session *session, ferry_original *original, const char *why)
{
    pthread_mutex_lock(&session->lock);
    if (!session->plan.shadowing) {
        /* After a panic the driver fails every call, and with them the next launch's checks. */
        ferry_faults_stop_on_panic(session);
    }
    if (!original->refusal) {
        original->refusal = ferry_format("cannot swap %s: %s", original->signature.name, why);
        if (!session->plan.keep_original && !original->shadow) {
            ferry_session_trouble(session, "%s", original->refusal);
            ferry_session_stop(session);
        }
        ferry_log("%s\n  Keeping the C++ kernel for such launches, %s.", original->refusal,
                  original->shadow ? "which are not compared" : "as --on-refusal original asks");
    }
    pthread_mutex_unlock(&session->lock);
}
