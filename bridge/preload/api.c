/* The C API: kernel files that a program loads and launches itself. */
#include "base/log.h"
#include "preload/faults.h"
#include "preload/hook/mappings.h"
#include "preload/launch/call.h"
#include "preload/pair/library.h"
#include "preload/pair/origin.h"
#include "protocol/driver_version.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    unsigned long long id; /* unlike the handle, never used again */
    ferry_preload_context context;
} place;

struct ferry_kernels {
    ferry_kernel_file file;
    CUlibrary library;
    unsigned architecture; /* of the GPU that it was loaded for */
    pthread_mutex_t lock;  /* guards the rest */
    place **places;
    size_t place_count;
};

static ferry_status start_driver(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static bool started;
    pthread_mutex_lock(&lock);
    void *driver = started ? NULL : dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    __typeof__(cuInit) *init = driver ? dlsym(driver, "cuInit") : NULL;
    CUresult result = init ? init(0) : CUDA_ERROR_NO_DEVICE;
    ferry_status status = FERRY_OK;
    if (!started && result != CUDA_SUCCESS) {
        status = ferry_fail(FERRY_DRIVER, "no GPU: the CUDA driver %s%s" FERRY_NO_GPU_ADVICE,
                            init ? "gave " : "is missing", init ? ferry_driver_error(result) : "");
    } else if (!started && !ferry_session_current) {
        status = ferry_driver_load();
    }
    started = status == FERRY_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

ferry_status ferry_kernels_load(const char *path, ferry_kernels **kernels)
{
    if (!path || !kernels) {
        return ferry_fail(FERRY_INVALID, "ferry_kernels_load was given a null pointer");
    }
    ferry_kernels *loaded = ferry_alloc(1, sizeof *loaded);
    pthread_mutex_init(&loaded->lock, NULL);
    ferry_status status = ferry_kernel_file_read(path, &loaded->file);
    if (status == FERRY_OK) {
        status = start_driver();
    }
    loaded->architecture = status == FERRY_OK ? ferry_origin_architecture() : 0;
    ferry_text why = {0};
    if (status == FERRY_OK && !ferry_library_load(&loaded->file, &why, &loaded->library)) {
        status = ferry_fail(FERRY_DRIVER, "%s", why.data);
    }
    free(why.data);
    if (status == FERRY_OK) {
        *kernels = loaded;
    } else {
        ferry_kernels_unload(loaded);
    }
    return status;
}

/* The current context, ready for the kernels' panics; NULL if there is none. */
static ferry_preload_context *enter(ferry_kernels *kernels)
{
    CUcontext context = NULL;
    unsigned long long id;
    ferry_driver.cuCtxGetCurrent(&context);
    if (!context || ferry_driver.cuCtxGetId(context, &id) != CUDA_SUCCESS) {
        ferry_log("this thread has no CUDA context\n  Call cudaSetDevice first.");
        return NULL;
    }
    pthread_mutex_lock(&kernels->lock);
    place *found = NULL;
    for (size_t i = 0; i < kernels->place_count; i++) {
        found = kernels->places[i]->id == id ? kernels->places[i] : found;
    }
    if (!found) {
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
        found = *FERRY_APPEND(kernels->places, kernels->place_count) =
            ferry_alloc(1, sizeof *found);
        found->id = id;
        found->context.survives = true;
        ferry_faults_map_report(&found->context);
        ferry_faults_connect_library(&found->context, kernels->library);
        ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    }
    pthread_mutex_unlock(&kernels->lock);
    return &found->context;
}

static const ferry_kernel_port *find_port(const ferry_kernel_file *file, const char *name)
{
    for (size_t i = 0; i < file->port_count; i++) {
        if (strcmp(file->ports[i].name, name) == 0) {
            return &file->ports[i];
        }
    }
    ferry_log("%s has no kernel '%s'\n  The nearest that it has is %s.", file->path, name,
              ferry_kernel_file_nearest(file, name));
    return NULL;
}

static bool check(const ferry_kernel_port *port, const ferry_checked_launch *launch, size_t count,
                  ferry_text *why, ferry_kernel_arguments *checked)
{
    size_t wanted = port->kernel ? port->kernel->parameter_count : port->parameter_count;
    size_t given = 0;
    while (given < count && given < wanted && launch->arguments[given]) {
        given++;
    }
    if (count != wanted) {
        ferry_text_printf(why, "it has %zu parameters, and was given %zu", wanted, count);
    } else if (given != wanted) {
        ferry_text_printf(why, "the pointer to argument %zu is null", given + 1);
    } else if (port->kernel && port->kernel->variable_count) {
        ferry_text_add(why, "it uses a #[variable], which only a C++ kernel's port can have");
    }
    return !why->length &&
           (!port->kernel || ferry_kernel_checks_pass(port->kernel, launch, NULL, why, checked));
}

static CUresult send(CUlibrary library, const ferry_kernel_port *port,
                     const ferry_checked_launch *launch, unsigned shared, CUstream stream,
                     void **arguments)
{
    CUkernel kernel;
    CUdevice device;
    CUresult result = ferry_driver.cuLibraryGetKernel(&kernel, library, port->entry);
    const CUfunction_attribute limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int allowed;
    if (result == CUDA_SUCCESS && shared && ferry_driver.cuCtxGetDevice(&device) == CUDA_SUCCESS &&
        ferry_driver.cuKernelGetAttribute(&allowed, limit, kernel, device) == CUDA_SUCCESS &&
        (int)shared > allowed) {
        result = ferry_driver.cuKernelSetAttribute(limit, (int)shared, kernel, device);
    }
    const unsigned *grid = launch->grid;
    const unsigned *block = launch->block;
    CUlaunchAttribute together = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {
        grid[0],  grid[1], grid[2], block[0],  block[1],
        block[2], shared,  stream,  &together, port->kernel && port->kernel->cooperative};
    return result ? result
                  : ferry_driver.cuLaunchKernelEx(&config, (CUfunction)kernel, arguments, NULL);
}

ferry_status ferry_kernels_launch(ferry_kernels *kernels, const char *kernel,
                                  const unsigned grid[3], const unsigned block[3],
                                  size_t shared_bytes, void *stream, void *const *arguments,
                                  size_t count)
{
    if (!kernels || !kernel || !grid || !block || (count && !arguments)) {
        return ferry_fail(FERRY_INVALID, "ferry_kernels_launch was given a null pointer");
    }
    const ferry_kernel_port *port = find_port(&kernels->file, kernel);
    if (!port || !enter(kernels)) {
        return port ? FERRY_DRIVER : FERRY_NOT_FOUND;
    }
    ferry_mappings_forget();
    ferry_checked_launch launch = {
        .arguments = arguments, .find = ferry_call_find_allocation, .alias = ferry_mappings_alias};
    memcpy(launch.grid, grid, sizeof launch.grid);
    memcpy(launch.block, block, sizeof launch.block);
    ferry_kernel_arguments checked;
    ferry_text why = {0};
    if (!ferry_kernel_port_runs_on(port, kernels->architecture, &why) ||
        !check(port, &launch, count, &why, &checked)) {
        ferry_log("cannot launch %s: %s", kernel, why.data);
        free(why.data);
        return FERRY_MISMATCH;
    }
    CUresult result = send(kernels->library, port, &launch,
                           shared_bytes < INT_MAX ? (unsigned)shared_bytes : INT_MAX, stream,
                           port->kernel ? checked.pointers : (void **)arguments);
    return result == CUDA_SUCCESS
               ? FERRY_OK
               : ferry_fail(FERRY_DRIVER,
                            "the driver will not launch %s (%s)\n"
                            "  Check the grid, the block size and the shared memory.",
                            kernel, ferry_driver_error(result));
}

static bool report_panic(const ferry_kernels *kernels, const ferry_preload_context *context)
{
    if (!context->panic || !__atomic_load_n(&context->panic->site, __ATOMIC_ACQUIRE)) {
        return false;
    }
    ferry_text text = {0};
    ferry_panic_describe(&kernels->file.manifest, context->panic, &text);
    ferry_log("%s", text.data);
    free(text.data);
    *context->panic = (ferry_panic_report){0};
    return true;
}

ferry_status ferry_kernels_wait(ferry_kernels *kernels, void *stream)
{
    if (!kernels) {
        return ferry_fail(FERRY_INVALID, "ferry_kernels_wait was given a null pointer");
    }
    ferry_preload_context *context = enter(kernels);
    if (!context) {
        return FERRY_DRIVER;
    }
    CUresult result = ferry_driver.cuStreamSynchronize(stream);
    pthread_mutex_lock(&kernels->lock);
    bool panicked = report_panic(kernels, context);
    if (panicked) {
        ferry_faults_connect_library(context, kernels->library);
    }
    pthread_mutex_unlock(&kernels->lock);
    return panicked                 ? FERRY_FAILED
           : result == CUDA_SUCCESS ? FERRY_OK
                                    : ferry_fail(FERRY_DRIVER, "work in the stream failed (%s)",
                                                 ferry_driver_error(result));
}

void ferry_kernels_unload(ferry_kernels *kernels)
{
    if (!kernels) {
        return;
    }
    if (kernels->library) {
        ferry_driver.cuLibraryUnload(kernels->library);
    }
    for (size_t i = 0; i < kernels->place_count; i++) {
        const ferry_preload_context *context = &kernels->places[i]->context;
        report_panic(kernels, context);
        /* A page that another context may still have pinned is left as it is. */
        if (context->panic && ferry_driver.cuMemHostUnregister(context->panic) == CUDA_SUCCESS) {
            munmap(context->panic, (size_t)sysconf(_SC_PAGESIZE));
        }
        free(kernels->places[i]);
    }
    free(kernels->places);
    pthread_mutex_destroy(&kernels->lock);
    ferry_kernel_file_free(&kernels->file);
    free(kernels);
}
