#include "replay/stage/stage.h"

#include "base/log.h"
#include "program/binary/cubin.h"
#include "program/binary/units.h"
#include "protocol/driver_version.h"
#include "ptx/rewrite/link.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define ALIGNMENT 256              /* of every allocation */
#define SHARED_BY_RIGHT (48 << 10) /* a kernel must ask for more */

ferry_stage_functions ferry_stage_driver;
static ferry_stage_functions *const cuda = &ferry_stage_driver;

ferry_status ferry_stage_check(const ferry_stage *stage, CUresult result, const char *what)
{
    const char *name = "an unknown CUDA error";
    if (result == CUDA_SUCCESS) {
        return FERRY_OK;
    }
    cuda->cuGetErrorName(result, &name);
    return ferry_fail(FERRY_DRIVER, "cannot replay %s: %s (%s)", stage->file.path, what, name);
}

static ferry_status start_cuda(const ferry_stage *stage)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    bool whole = driver;
#define SPELL(symbol) #symbol
#define FIND(name) whole = whole && (cuda->name = dlsym(driver, SPELL(name)));
    FERRY_STAGE_FUNCTIONS(FIND)
    if (!whole) {
        return ferry_fail(FERRY_DRIVER, "no GPU: %s" FERRY_NO_GPU_ADVICE, dlerror());
    }
    CUresult result = cuda->cuInit(0);
    result = result ? result : cuda->cuDeviceGet(&cuda->device, 0);
    result = result ? result : cuda->cuDevicePrimaryCtxRetain(&cuda->context, cuda->device);
    return ferry_stage_check(stage, result ? result : cuda->cuCtxSetCurrent(cuda->context),
                             "the device does not start");
}

/* The driver takes code without its length, and believes what the code says. */
static bool is_whole(const char *code, size_t length)
{
    return length >= sizeof(Elf64_Ehdr) && !ferry_fatbin_wrapper_of(code) &&
           ferry_fatbin_length(code) <= length && ferry_cubin_length(code) <= length;
}

static bool takes_parameters(CUfunction function, const ferry_capture *capture)
{
    size_t count = 0;
    for (size_t offset, size; cuda->cuFuncGetParamInfo(function, count, &offset, &size) == 0;
         count++) {
        if (count == capture->parameter_count || capture->parameters[count].size != size) {
            return false;
        }
    }
    return count == capture->parameter_count;
}

ferry_status ferry_stage_allow_shared(const ferry_stage *stage, CUfunction function)
{
    unsigned shared = stage->file.capture.shared;
    CUresult result =
        shared <= SHARED_BY_RIGHT
            ? CUDA_SUCCESS
            : cuda->cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                       (int)shared);
    return ferry_stage_check(stage, result, "it needs more shared memory than this device has");
}

/* With -rdc the device gets what the program gave it. The CPU device then reads the units' PTX.
 * NVIDIA's driver does not, so a GPU of another kind gets that PTX joined into one module. */
static CUresult load_code(ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    if (!is_whole(capture->code, capture->code_bytes)) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    const void **units = ferry_units_unpack(capture->code, capture->code_bytes);
    if (units) {
        stage->linked = ferry_alloc(1, sizeof *stage->linked);
        *stage->linked =
            (ferry_fatbin_wrapper){FERRY_FATBIN_WRAPPER_MAGIC, 2, capture->code, units};
    }
    if (units && cuda->cuModuleLoadData(&stage->module, stage->linked) == CUDA_SUCCESS) {
        return CUDA_SUCCESS;
    }
    CUresult result = cuda->cuModuleLoadData(&stage->module, capture->code);
    ferry_text ptx = {0};
    if (result != CUDA_SUCCESS && units) {
        ferry_stage_read_ptx(stage, &ptx);
    }
    if (ptx.length) {
        result = cuda->cuModuleLoadData(&stage->module, ptx.data);
    }
    free(ptx.data);
    return result;
}

static ferry_status load_kernel(ferry_stage *stage, const char *ptx)
{
    const ferry_capture *capture = &stage->file.capture;
    CUresult result = ptx ? cuda->cuModuleLoadData(&stage->module, ptx) : load_code(stage);
    result = result ? result
                    : cuda->cuModuleGetFunction(&stage->function, stage->module, capture->symbol);
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "cannot replay %s: it has no code that this device can run\n"
                          "  Replay it on its own kind (%s), or compile the program with PTX.",
                          stage->file.path, capture->device);
    }
    if (!result && !takes_parameters(stage->function, capture)) {
        result = CUDA_ERROR_INVALID_IMAGE;
    }
    return result ? ferry_stage_check(stage, result, "its kernel does not load")
                  : ferry_stage_allow_shared(stage, stage->function);
}

static bool is_pointed_at(const ferry_capture *capture, size_t region)
{
    for (size_t i = 0; i < capture->pointer_count; i++) {
        if (capture->pointers[i].target == region) {
            return true;
        }
    }
    return false;
}

/* A driver may hide or drop the compiler's own constants, which then stay as they are. */
static ferry_status find_variable(ferry_stage *stage, size_t index)
{
    const ferry_capture_region *region = &stage->file.capture.regions[index];
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = cuda->cuModuleGetGlobal(&address, &size, stage->module, region->variable);
    if (result == CUDA_ERROR_NOT_FOUND && !region->written &&
        !is_pointed_at(&stage->file.capture, index)) {
        return FERRY_OK;
    }
    if (result != CUDA_SUCCESS || size != region->size) {
        return ferry_fail(FERRY_MISMATCH,
                          "cannot replay %s: on this device, its code has no variable %s of %s "
                          "bytes\n  Replay it on its own kind (%s).",
                          stage->file.path, region->variable, ferry_grouped(region->size).digits,
                          stage->file.capture.device);
    }
    stage->bases[index] = address;
    return FERRY_OK;
}

/* Allocates a region, with those that are joined to it, at its old alignment. */
static ferry_status allocate(ferry_stage *stage, size_t first)
{
    const ferry_capture *capture = &stage->file.capture;
    uint64_t size = capture->regions[first].address % ALIGNMENT;
    size_t end = first;
    do {
        stage->bases[end] = size;
        size += capture->regions[end++].size;
    } while (end < capture->region_count && capture->regions[end].joined);
    CUresult result = cuda->cuMemAlloc(&stage->allocations[first], size);
    for (size_t i = first; i < end; i++) {
        stage->bases[i] += stage->allocations[first];
    }
    return ferry_stage_check(stage, result, "its memory does not fit on this device");
}

/* Drops the guesses that the port refutes, and takes functions' addresses from the new module. */
static ferry_status settle_pointers(ferry_stage *stage)
{
    ferry_capture *capture = &stage->file.capture;
    ferry_status status = FERRY_OK;
    ferry_text name = {0};
    size_t kept = 0;
    for (size_t i = 0; i < capture->pointer_count && status == FERRY_OK; i++) {
        ferry_capture_pointer pointer = capture->pointers[i];
        if (pointer.target == FERRY_CAPTURE_NO_REGION && stage->bases[pointer.holder]) {
            status = ferry_stage_read(stage, stage->bases[pointer.holder] + pointer.offset,
                                      sizeof pointer.delta, &pointer.delta);
        }
        if (!pointer.guess ||
            ferry_replay_word_at(capture, stage->port, pointer.offset, &name).may_point) {
            capture->pointers[kept++] = pointer;
        }
    }
    free(name.data);
    capture->pointer_count = kept;
    return status;
}

ferry_status ferry_stage_write(const ferry_stage *stage, size_t region, uint64_t offset,
                               char *bytes, size_t length)
{
    if (!stage->bases[region]) {
        return FERRY_OK;
    }
    ferry_capture_relocate(&stage->file.capture, stage->bases, (uint32_t)region, offset, bytes,
                           length);
    return ferry_stage_check(stage,
                             cuda->cuMemcpyHtoD(stage->bases[region] + offset, bytes, length),
                             "its memory cannot be written");
}

static ferry_status deliver(void *context, size_t region, uint64_t offset, char *bytes,
                            size_t length)
{
    const ferry_stage *stage = context;
    return stage->refilling && !stage->file.capture.regions[region].written
               ? FERRY_OK
               : ferry_stage_write(stage, region, offset, bytes, length);
}

ferry_status ferry_stage_open(const char *path, const char *ptx, ferry_stage *stage)
{
    *stage = (ferry_stage){0};
    ferry_capture *capture = &stage->file.capture;
    ferry_status status = ferry_capture_open(path, &stage->file);
    if (status == FERRY_OK && !cuda->context) {
        status = start_cuda(stage);
    }
    if (status == FERRY_OK) {
        stage->port = ferry_replay_port(capture);
        status = load_kernel(stage, ptx);
    }
    stage->bases = ferry_alloc(capture->region_count, sizeof *stage->bases);
    stage->allocations = ferry_alloc(capture->region_count, sizeof *stage->allocations);
    stage->spares = ferry_alloc(capture->region_count, sizeof *stage->spares);
    for (size_t i = 0; i < capture->region_count && status == FERRY_OK; i++) {
        if (!capture->regions[i].joined) {
            status = capture->regions[i].variable ? find_variable(stage, i) : allocate(stage, i);
        }
    }
    if (status == FERRY_OK) {
        status = settle_pointers(stage);
    }
    if (status == FERRY_OK) {
        ferry_capture_relocate(capture, stage->bases, FERRY_CAPTURE_NO_REGION, 0,
                               capture->arguments, capture->argument_bytes);
        status = ferry_capture_read_memory(&stage->file, deliver, stage);
    }
    return status;
}

unsigned ferry_stage_architecture(void)
{
    int major = 0, minor = 0;
    cuda->cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, cuda->device);
    cuda->cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, cuda->device);
    return (unsigned)(10 * major + minor);
}

void ferry_stage_read_ptx(const ferry_stage *stage, ferry_text *ptx)
{
    const ferry_capture *capture = &stage->file.capture;
    unsigned architecture = ferry_stage_architecture();
    if (stage->linked) {
        ferry_strings texts = {0};
        ferry_units_read_ptx(stage->linked->units, architecture, &texts);
        size_t own = ferry_units_find(&texts, capture->symbol);
        if (own < texts.count) {
            ferry_ptx_link_module(&texts, own, ptx);
        }
        ferry_strings_free(&texts);
    } else if (ferry_fatbin_length(capture->code)) {
        ferry_fatbin_read_ptx(capture->symbol, capture->code, capture->code_bytes, architecture,
                              ptx);
    } else if (!ferry_cubin_length(capture->code)) {
        ferry_text_add(ptx, capture->code);
    }
}

void ferry_stage_close(ferry_stage *stage)
{
    for (size_t i = 0; i < stage->file.capture.region_count; i++) {
        if (stage->allocations[i]) {
            cuda->cuMemFree(stage->allocations[i]);
        }
        if (stage->spares[i]) {
            cuda->cuMemFree(stage->spares[i]);
        }
    }
    if (stage->module) {
        cuda->cuModuleUnload(stage->module);
    }
    free(stage->linked ? (void *)stage->linked->units : NULL);
    free(stage->linked);
    free(stage->spares);
    free(stage->allocations);
    free(stage->bases);
    ferry_capture_close(&stage->file);
}

ferry_status ferry_stage_send(const ferry_stage *stage, CUfunction function, void **values)
{
    const ferry_capture *capture = &stage->file.capture;
    const unsigned *grid = capture->grid, *block = capture->block, *cluster = capture->cluster;
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {grid[0],  grid[1],         grid[2], block[0],   block[1],
                             block[2], capture->shared, NULL,    attributes, 0};
    if (capture->cooperative) {
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    }
    if (cluster[0]) {
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                .value.clusterDim = {cluster[0], cluster[1], cluster[2]}};
    }
    ferry_status status =
        ferry_stage_check(stage, cuda->cuLaunchKernelEx(&config, function, values, NULL),
                          "this device will not launch it");
    return status == FERRY_OK
               ? ferry_stage_check(stage, cuda->cuCtxSynchronize(), "its kernel failed")
               : status;
}

ferry_status ferry_stage_launch(const ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    void **values = ferry_alloc(capture->parameter_count, sizeof *values);
    for (size_t i = 0; i < capture->parameter_count; i++) {
        values[i] = capture->arguments + capture->parameters[i].offset;
    }
    ferry_status status = ferry_stage_send(stage, stage->function, values);
    free(values);
    return status;
}

void ferry_stage_keep_spares(ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    for (size_t i = 0; i < capture->region_count; i++) {
        CUdeviceptr spare;
        uint64_t size = capture->regions[i].size;
        if (!capture->regions[i].written || cuda->cuMemAlloc(&spare, size) != CUDA_SUCCESS) {
            continue;
        }
        if (cuda->cuMemcpyDtoD(spare, stage->bases[i], size) == CUDA_SUCCESS) {
            stage->spares[i] = spare;
        } else {
            cuda->cuMemFree(spare);
        }
    }
}

ferry_status ferry_stage_rewind(ferry_stage *stage)
{
    const ferry_capture *capture = &stage->file.capture;
    CUresult result = CUDA_SUCCESS;
    for (size_t i = 0; i < capture->region_count && !result; i++) {
        if (capture->regions[i].written && !stage->spares[i]) {
            stage->refilling = true;
            return ferry_capture_read_memory(&stage->file, deliver, stage);
        }
        if (stage->spares[i]) {
            result =
                cuda->cuMemcpyDtoD(stage->bases[i], stage->spares[i], capture->regions[i].size);
        }
    }
    return ferry_stage_check(stage, result, "its memory cannot be written");
}

ferry_status ferry_stage_read(const ferry_stage *stage, uint64_t address, size_t length,
                              void *bytes)
{
    return ferry_stage_check(stage, cuda->cuMemcpyDtoH(bytes, address, length),
                             "its memory cannot be read");
}
