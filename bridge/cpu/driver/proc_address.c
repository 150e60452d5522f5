/* cuGetProcAddress: from a call's plain name and a CUDA version to one of the exports. */
#include "cpu/driver/driver.h"

#include <stdio.h>
#include <string.h>

/* The CUDA versions that brought a call's _v2, _v3 and _v4. Any other call's _v2 is so old that it
 * is the only one in use. */
static const struct {
    const char *name;
    int since[3];
} revisions[] = {
    {"cuCtxCreate", {3020, 11040, 12050}},
    {"cuCtxGetDevice", {13000}},
    {"cuCtxSynchronize", {13000}},
    {"cuDeviceGetUuid", {11040}},
    {"cuEventElapsedTime", {12080}},
    {"cuGetProcAddress", {12000}},
    {"cuGraphAddDependencies", {12030}},
    {"cuGraphAddKernelNode", {12000}},
    {"cuGraphAddNode", {12030}},
    {"cuGraphExecKernelNodeSetParams", {12000}},
    {"cuGraphExecUpdate", {12000}},
    {"cuGraphGetEdges", {12030}},
    {"cuGraphKernelNodeGetParams", {12000}},
    {"cuGraphKernelNodeSetParams", {12000}},
    {"cuGraphNodeGetDependencies", {12030}},
    {"cuGraphNodeGetDependentNodes", {12030}},
    {"cuGraphRemoveDependencies", {12030}},
    {"cuLaunchHostFunc", {13010}},
    {"cuMemAdvise", {12020}},
    {"cuMemPrefetchAsync", {12020}},
    {"cuStreamBeginCapture", {10010}},
    {"cuStreamGetCaptureInfo", {11030, 12030}},
    {"cuStreamGetCtx", {12050}},
    {"cuStreamUpdateCaptureDependencies", {12030}},
};

static const char *revision_suffix(const char *name, int version)
{
    static const char *const suffixes[] = {"", "_v2", "_v3", "_v4"};
    for (size_t i = 0; i < FERRY_COUNT_OF(revisions); i++) {
        if (strcmp(revisions[i].name, name) == 0) {
            const int *since = revisions[i].since;
            size_t count = 0;
            while (count < 3 && since[count] && since[count] <= version) {
                count++;
            }
            return suffixes[count];
        }
    }
    return suffixes[1];
}

static const ferry_cpu_export *find_revision(const char *name, const char *revision,
                                             bool per_thread)
{
    static const char *const streams[] = {"_ptsz", "_ptds", ""};
    const ferry_cpu_export *found = NULL;
    for (size_t i = per_thread ? 0 : 2; i < FERRY_COUNT_OF(streams) && !found; i++) {
        char symbol[128];
        snprintf(symbol, sizeof symbol, "%s%s%s", name, revision, streams[i]);
        found = ferry_cpu_export_find(symbol);
    }
    return found;
}

FERRY_CUDA_API CUresult cuGetProcAddress_v2(const char *name, void **function, int version,
                                            cuuint64_t flags,
                                            CUdriverProcAddressQueryResult *status)
{
    int newest;
    cuDriverGetVersion(&newest);
    if (!name || !function || version / 1000 > newest / 1000 ||
        flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    bool per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const ferry_cpu_export *found = NULL;
    if (!strchr(name, '_')) {
        found = find_revision(name, revision_suffix(name, version), per_thread);
        found = found ? found : find_revision(name, "", per_thread);
    }
    *function = found ? (void *)found->function : NULL;
    GIVE(status, found ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
    return CUDA_SUCCESS;
}

FERRY_CUDA_API CUresult cuGetProcAddress(const char *name, void **function, int version,
                                         cuuint64_t flags)
{
    TRY(cuGetProcAddress_v2(name, function, version, flags, NULL));
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
