#include "preload/launch/background.h"

#include "preload/faults.h"
#include "preload/pair/origin.h"
#include "ptx/target.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* glibc's way to give a thread a destructor. exit runs its caller's before any exit handler. */
int add_thread_destructor(void (*destructor)(void *), void *argument,
                          void *in_library) __asm__("__cxa_thread_atexit_impl");

struct ferry_compiler {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ferry_background_task *queue;
    bool busy;
};

/* An exit handler may still launch kernels, but the compiler may be gone by then. */
static atomic_bool is_exiting;

static void *serve(void *argument)
{
    struct ferry_compiler *compiler = argument;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&compiler->lock);
    while (compiler->queue) {
        ferry_background_task *task = compiler->queue;
        compiler->queue = task->next;
        pthread_mutex_unlock(&compiler->lock);
        task->run(task);
        pthread_mutex_lock(&compiler->lock);
    }
    compiler->busy = false;
    pthread_cond_broadcast(&compiler->changed);
    pthread_mutex_unlock(&compiler->lock);
    return NULL;
}

/* The thread takes none of the program's signals, and ends when it has nothing to do. */
static bool start_thread(struct ferry_compiler *compiler)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, serve, compiler) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
    }
    return started;
}

static void wait_at_exit(void)
{
    is_exiting = true;
    if (ferry_session_current) {
        ferry_background_wait(ferry_session_current);
    }
}

static void wait_at_thread_exit(void *unused)
{
    (void)unused;
    wait_at_exit();
}

/* The driver loads its compiler late, so that library's exit handlers come before the one that ends
 * the contexts. They must not run while it compiles. */
__attribute__((constructor)) static void watch_main_thread(void)
{
    if (gettid() == getpid()) {
        add_thread_destructor(wait_at_thread_exit, NULL, &is_exiting);
    }
}

/* For a program that calls exit in another thread. */
static void add_exit_handler(void)
{
    static atomic_flag has_handler = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_handler)) {
        atexit(wait_at_exit);
    }
}

static struct ferry_compiler *get_compiler(ferry_session *session)
{
    pthread_mutex_lock(&session->lock);
    if (!session->compiler) {
        session->compiler = ferry_alloc(1, sizeof *session->compiler);
        pthread_mutex_init(&session->compiler->lock, NULL);
        pthread_cond_init(&session->compiler->changed, NULL);
    }
    pthread_mutex_unlock(&session->lock);
    return session->compiler;
}

void ferry_background_add(ferry_session *session, ferry_background_task *task)
{
    struct ferry_compiler *compiler = get_compiler(session);
    add_exit_handler();
    pthread_mutex_lock(&compiler->lock);
    if (!is_exiting) {
        task->next = compiler->queue;
        compiler->queue = task;
        compiler->busy = compiler->busy || start_thread(compiler);
    }
    pthread_mutex_unlock(&compiler->lock);
}

void ferry_background_wait(ferry_session *session)
{
    struct ferry_compiler *compiler = get_compiler(session);
    pthread_mutex_lock(&compiler->lock);
    compiler->queue = NULL;
    while (compiler->busy) {
        pthread_cond_wait(&compiler->changed, &compiler->lock);
    }
    pthread_mutex_unlock(&compiler->lock);
}

CUfunction ferry_background_load(const ferry_preload_context *context, const char *ptx,
                                 const char *entry, int registers)
{
    CUcontext current = context->context;
    if (ferry_driver.cuCtxPushCurrent(current) != CUDA_SUCCESS) {
        return NULL;
    }
    CUmodule module;
    CUfunction function;
    CUdeviceptr control;
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *limit = (void *)(uintptr_t)registers;
    char *fitted = ferry_ptx_target_fit(ptx, ferry_origin_architecture());
    bool loaded = ferry_driver.cuModuleLoadDataEx(&module, fitted ? fitted : ptx, registers != 0,
                                                  &option, &limit) == CUDA_SUCCESS &&
                  ferry_driver.cuModuleGetFunction(&function, module, entry) == CUDA_SUCCESS;
    free(fitted);
    if (loaded && context->panic &&
        ferry_driver.cuModuleGetGlobal(&control, NULL, module, FERRY_PANIC_SYMBOL) ==
            CUDA_SUCCESS) {
        ferry_faults_connect(context, control);
    }
    ferry_driver.cuCtxPopCurrent(&current);
    return loaded ? function : NULL;
}
