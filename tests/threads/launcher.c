/* Eight threads that start CUDA and launch at once, each on a buffer of its own.
 *
 *   launcher [WORD...]
 *
 *   contexts   each thread makes a context, and not only a stream
 *   graphs     each also captures its launches, and runs the graph
 *   subtract   amounts are negative, which the port of add gets wrong
 *   linger     they go on until a specialised variant has had time to compile
 */
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    THREADS = 8,
    ROUNDS = 40,
    LENGTH = 32,
    TIMES = 3
};

static char **words;
static pthread_barrier_t together;

#define CUDA(call) require((call) == CUDA_SUCCESS, #call)

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "launcher: %s failed\n", what);
        _exit(EXIT_FAILURE);
    }
}

static bool asked(const char *word)
{
    char **at = words;
    while (*at && strcmp(*at, word) != 0) {
        at++;
    }
    return *at != NULL;
}

static void launch(CUmodule module, const char *symbol, CUstream stream, CUdeviceptr u, void *value)
{
    CUfunction function;
    CUDA(cuModuleGetFunction(&function, module, symbol));
    CUDA(cuLaunchKernel(function, 1, 1, 1, LENGTH, 1, 1, 0, stream,
                        (void *[]){&u, value, &(int){LENGTH}}, NULL));
}

/* Returns what it adds to each element. */
static double launch_all(CUmodule module, CUstream stream, CUdeviceptr u)
{
    double amount = asked("subtract") ? -2 : 2;
    launch(module, "_Z3addPddi", stream, u, &amount);
    launch(module, "_Z6repeatPdii", stream, u, &(int){TIMES});
    launch(module, "_Z8unportedPddi", stream, u, &amount);
    return 2 * amount + TIMES;
}

static double launch_graph(CUmodule module, CUstream stream, CUdeviceptr u)
{
    CUgraph graph;
    CUgraphExec executable;
    CUDA(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    double added = launch_all(module, stream, u);
    CUDA(cuStreamEndCapture(stream, &graph));
    CUDA(cuGraphInstantiate(&executable, graph, 0));
    CUDA(cuGraphLaunch(executable, stream));
    CUDA(cuStreamSynchronize(stream));
    CUDA(cuGraphExecDestroy(executable));
    CUDA(cuGraphDestroy(graph));
    return added;
}

static CUcontext enter_context(void)
{
    CUcontext context;
    if (asked("contexts")) {
#if CUDA_VERSION >= 13000
        CUDA(cuCtxCreate(&context, NULL, 0, 0));
#else
        CUDA(cuCtxCreate(&context, 0, 0));
#endif
    } else {
        CUDA(cuDevicePrimaryCtxRetain(&context, 0));
        CUDA(cuCtxSetCurrent(context));
    }
    return context;
}

static void *work(void *unused)
{
    CUmodule module;
    CUstream stream;
    CUdeviceptr u;
    double values[LENGTH] = {0};
    pthread_barrier_wait(&together);
    CUDA(cuInit(0));
    CUcontext context = enter_context();
    CUDA(cuModuleLoad(&module, LAUNCHER_KERNELS));
    CUDA(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    CUDA(cuMemAlloc(&u, sizeof values));
    CUDA(cuMemcpyHtoDAsync(u, values, sizeof values, stream));

    /* The first launches do the most with what threads share, so all make them at once. */
    pthread_barrier_wait(&together);
    double expected = 0;
    for (int round = 0; round < ROUNDS; round++) {
        expected += launch_all(module, stream, u);
        expected += asked("graphs") && round % 8 == 0 ? launch_graph(module, stream, u) : 0;
        if (asked("linger")) {
            usleep(20000);
        }
    }
    CUDA(cuMemcpyDtoHAsync(values, u, sizeof values, stream));
    CUDA(cuStreamSynchronize(stream));
    for (int i = 0; i < LENGTH; i++) {
        require(values[i] == expected, "the check of the results");
    }
    CUDA(cuMemFree(u));
    CUDA(cuStreamDestroy(stream));
    CUDA(cuModuleUnload(module));
    if (asked("contexts")) {
        CUDA(cuCtxDestroy(context));
    }
    return unused;
}

int main(int argc, char **argv)
{
    (void)argc;
    words = argv + 1;
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        require(pthread_create(&threads[i], NULL, work, NULL) == 0, "pthread_create");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("%d threads got the right results\n", THREADS);
    return EXIT_SUCCESS;
}
