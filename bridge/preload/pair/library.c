#include "preload/pair/library.h"

#include "base/log.h"
#include "kernel/forms.h"
#include "kernel/trailer.h"
#include "preload/faults.h"
#include "preload/pair/linked.h"
#include "preload/pair/origin.h"
#include "program/binary/fatbin.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

/* Loading a library may put off compiling, and with it the log. Loading a module never does. */
static void explain_rejection(const ferry_kernel_file *file, CUresult result, ferry_text *why)
{
    if (ferry_faults_notice(result)) {
        ferry_text_add(why, "an earlier kernel faulted");
        return;
    }
    char log[8192] = "";
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule module;
    char *fitted = ferry_ptx_target_fit(file->text.data, ferry_origin_architecture());
    ferry_driver.cuModuleLoadDataEx(&module, fitted ? fitted : file->text.data,
                                    FERRY_COUNT_OF(options), options, values);
    free(fitted);
    ferry_text_printf(why, "the driver rejects %s (%s)", file->path, ferry_driver_error(result));
    char *rest = NULL;
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        ferry_text_printf(why, "\n    %s", line);
    }
    ferry_text_printf(why, "\n  Build it again, for this GPU and for CUDA %d.%d or earlier.",
                      ferry_driver.version / 1000, ferry_driver.version % 1000 / 10);
}

/* The driver may put off finding fault with an image until a kernel is asked for. */
static CUresult load(const ferry_kernel_file *file, const char *image, int registers,
                     CUlibrary *library)
{
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *value = (void *)(uintptr_t)registers;
    CUlibrary loaded = NULL;
    CUresult result = ferry_driver.cuLibraryLoadData(&loaded, image, &option, &value,
                                                     registers != 0, NULL, NULL, 0);
    CUkernel first;
    CUcontext context = NULL;
    CUfunction compiled;
    ferry_driver.cuCtxGetCurrent(&context);
    if (result == CUDA_SUCCESS) {
        result = ferry_driver.cuLibraryGetKernel(&first, loaded, file->ports[0].entry);
    }
    if (result == CUDA_SUCCESS && context) {
        result = ferry_driver.cuKernelGetFunction(&compiled, first);
    }
    if (result == CUDA_SUCCESS) {
        *library = loaded;
    } else if (loaded) {
        ferry_driver.cuLibraryUnload(loaded);
    }
    return result;
}

static CUresult load_ptx(const ferry_kernel_file *file, unsigned architecture, int registers,
                         CUlibrary *library)
{
    char *fitted = ferry_ptx_target_fit(file->text.data, architecture);
    CUresult result = load(file, fitted ? fitted : file->text.data, registers, library);
    free(fitted);
    return result;
}

/* An sm_86 GPU takes machine code for sm_80, in which a kernel that needs sm_86 only traps. */
static bool code_lacks_a_port(const ferry_kernel_file *file, unsigned architecture)
{
    ferry_strings listed = {0};
    ferry_trailer_architectures(file, &listed);
    unsigned taken = 0;
    for (size_t i = 0; i < listed.count; i++) {
        unsigned number =
            (unsigned)strtoul(listed.items[i] + strcspn(listed.items[i], "123456789"), NULL, 10);
        taken = number <= architecture && number > taken ? number : taken;
    }
    ferry_strings_free(&listed);
    bool lacks = false;
    for (size_t i = 0; i < file->port_count; i++) {
        lacks |= taken < file->ports[i].architecture && file->ports[i].architecture <= architecture;
    }
    return lacks;
}

bool ferry_library_load(const ferry_kernel_file *file, ferry_text *why, CUlibrary *library)
{
    ferry_text fatbin = {0};
    ferry_trailer_code(file, &fatbin);
    unsigned architecture = ferry_origin_architecture();
    bool whole = fatbin.length > 16 && ferry_fatbin_length(fatbin.data) == fatbin.length &&
                 !code_lacks_a_port(file, architecture);
    CUresult result = whole ? load(file, fatbin.data, 0, library) : CUDA_ERROR_NOT_FOUND;
    free(fatbin.data);
    if (result != CUDA_SUCCESS) {
        result = load_ptx(file, architecture, 0, library);
    }
    if (result != CUDA_SUCCESS) {
        explain_rejection(file, result, why);
    }
    return result == CUDA_SUCCESS;
}

static void add_library(ferry_session *session, ferry_preload_port_library added)
{
    *FERRY_APPEND(session->libraries, session->library_count) = added;
    for (size_t i = 0; i < session->context_count; i++) {
        session->contexts[i]->armed = false;
    }
    ferry_linked_tell(added.library);
}

bool ferry_library_find(ferry_session *session, const ferry_kernel_port *port, ferry_text *why,
                        CUkernel *kernel)
{
    CUlibrary library = session->library_count ? session->libraries[0].library : NULL;
    if (!library) {
        if (!ferry_library_load(&session->kernels, why, &library)) {
            return false;
        }
        add_library(session, (ferry_preload_port_library){library, 0, ferry_origin_architecture()});
    }
    CUresult result = ferry_driver.cuLibraryGetKernel(kernel, library, port->entry);
    CUcontext context = NULL;
    ferry_driver.cuCtxGetCurrent(&context);
    if (result == CUDA_SUCCESS && context) {
        CUfunction compiled;
        result = ferry_driver.cuKernelGetFunction(&compiled, *kernel);
    }
    if (result != CUDA_SUCCESS) {
        explain_rejection(&session->kernels, result, why);
    }
    return result == CUDA_SUCCESS;
}

bool ferry_library_has(const ferry_session *session, const ferry_kernel_port *port, ferry_text *why)
{
    unsigned present = ferry_origin_architecture();
    unsigned loaded = session->libraries[0].architecture;
    if (ferry_kernel_port_runs_on(port, loaded < present ? loaded : present, why)) {
        return true;
    }
    ferry_text_add(why, loaded < present ? " Hide the older GPU with CUDA_VISIBLE_DEVICES."
                                         : " On this one, leave it out with --except.");
    return false;
}

CUkernel *ferry_library_forms(const ferry_session *session, const ferry_kernel_port *port)
{
    CUkernel *forms = port->form_count ? ferry_alloc(port->form_count, sizeof(CUkernel)) : NULL;
    for (size_t i = 0; i < port->form_count; i++) {
        if (ferry_driver.cuLibraryGetKernel(&forms[i], session->libraries[0].library,
                                            port->forms[i].entry) != CUDA_SUCCESS) {
            forms[i] = NULL;
        }
    }
    return forms;
}

static CUlibrary find_capped(ferry_session *session, int registers)
{
    for (size_t i = 0; i < session->library_count; i++) {
        if (session->libraries[i].registers == registers) {
            return session->libraries[i].library;
        }
    }
    /* A second library would have statics of its own. */
    const ferry_kernel_file *file = &session->kernels;
    unsigned architecture = session->libraries[0].architecture;
    CUlibrary library = NULL;
    if (!strstr(file->text.data, FERRY_STATIC_PREFIX)) {
        load_ptx(file, architecture, registers, &library);
    }
    add_library(session, (ferry_preload_port_library){library, registers, architecture});
    return library;
}

bool ferry_library_is_eager(void)
{
    CUmoduleLoadingMode mode = CU_MODULE_LAZY_LOADING;
    ferry_driver.cuModuleGetLoadingMode(&mode);
    return mode == CU_MODULE_EAGER_LOADING;
}

static ferry_needs preload_entry(CUlibrary library, const char *entry)
{
    CUkernel kernel;
    if (!library || ferry_driver.cuLibraryGetKernel(&kernel, library, entry) != CUDA_SUCCESS) {
        return (ferry_needs){0};
    }
    ferry_needs needs = ferry_handle_needs((ferry_handle){kernel, true, entry});
    size_t stack = SIZE_MAX;
    ferry_driver.cuCtxGetLimit(&stack, CU_LIMIT_STACK_SIZE);
    if ((size_t)needs.stack_bytes > stack) {
        ferry_driver.cuCtxSetLimit(CU_LIMIT_STACK_SIZE, (size_t)needs.stack_bytes);
    }
    return needs;
}

/* Only on request: each cap compiles the whole file again, and few are ever used. */
static void preload_caps(ferry_session *session, const ferry_kernel_port *port, ferry_needs needs)
{
    for (int threads = 1024; threads > needs.most_threads; threads -= 128) {
        int registers = ferry_library_register_limit((uint64_t)threads);
        if (registers > 0 && registers < needs.registers) {
            preload_entry(find_capped(session, registers), port->entry);
        }
    }
}

void ferry_library_preload(ferry_session *session, ferry_preload_context *context)
{
    const ferry_kernel_file *file = &session->kernels;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    ferry_text why = {0};
    CUkernel first;
    if (file->port_count && ferry_library_find(session, file->ports, &why, &first)) {
        for (size_t i = 0; i < file->port_count; i++) {
            const ferry_kernel_port *port = &file->ports[i];
            ferry_needs needs = preload_entry(session->libraries[0].library, port->entry);
            for (size_t k = 0; k < port->form_count; k++) {
                preload_entry(session->libraries[0].library, port->forms[k].entry);
            }
            if (session->plan.swapping && ferry_library_is_eager()) {
                preload_caps(session, port, needs);
            }
        }
        ferry_faults_arm(session, session->plan.swapping ? context : NULL);
    }
    free(why.data);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
}

CUkernel ferry_library_cap(ferry_session *session, ferry_original *original, int registers)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    pthread_mutex_lock(&session->lock);
    CUlibrary library = registers > 0 ? find_capped(session, registers) : NULL;
    CUkernel kernel = NULL;
    if (library &&
        ferry_driver.cuLibraryGetKernel(&kernel, library, original->port->entry) == CUDA_SUCCESS &&
        !original->capped) {
        original->capped = true;
        ferry_log("%s needs %d registers, which is too many for the program's launch, so it was "
                  "compiled again with %d",
                  original->port->name, original->rust_needs.registers, registers);
    }
    pthread_mutex_unlock(&session->lock);
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return kernel;
}

/* A multiprocessor has four schedulers, each with a quarter of the registers, which a thread gets
 * in eights. */
int ferry_library_register_limit(uint64_t threads)
{
    CUdevice device = 0;
    int registers = 0;
    ferry_driver.cuCtxGetDevice(&device);
    ferry_driver.cuDeviceGetAttribute(&registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK,
                                      device);
    return (int)((uint64_t)registers / ((threads + 127) / 128 * 128) / 8 * 8);
}
