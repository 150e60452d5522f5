/* Reaches the driver in every way that a program can, and builds arrays of virtual memory. */
#include "driver_common.h"

#include <dlfcn.h>

static CUfunction bump(void)
{
    return function("_Z4bumpPfPKfi");
}

static void launch_through(__typeof__(cuLaunchKernel) *launch)
{
    MUST(launch(bump(), 4, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL));
}

static void linked(void)
{
    launch_through(cuLaunchKernel);
}

static void looked_up(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    launch_through(dlsym(driver, "cuLaunchKernel"));
    launch_through(dlsym(driver, "cuLaunchKernel_ptsz"));
    launch_through(dlsym(RTLD_DEFAULT, "cuLaunchKernel"));
    launch_through(dlsym(RTLD_NEXT, "cuLaunchKernel"));
    for (cuuint64_t flags = 0; flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM; flags++) {
        void *launch;
        MUST(cuGetProcAddress("cuLaunchKernel", &launch, 12050, flags, NULL));
        launch_through(launch);
    }
}

static void extended(void)
{
    CUlaunchConfig config = {4, 1, 1, 64, 1, 1, 0, NULL, NULL, 0};
    MUST(cuLaunchKernelEx(&config, bump(), arguments, NULL));
}

static void packed(void)
{
    struct {
        CUdeviceptr out, in;
        int n;
    } buffer = {out, in, n};
    size_t size = 2 * sizeof out + sizeof n;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    MUST(cuLaunchKernel(bump(), 4, 1, 1, 64, 1, 1, 0, NULL, NULL, extra));
}

static void contexts(void)
{
    linked();
    for (int i = 0; i < 2; i++) {
        CUmodule first_module = module;
        CUdeviceptr first_out = out, first_in = in;
        CUcontext second = new_context();
        linked();
        report();
        MUST(cuCtxDestroy(second));
        module = first_module, out = first_out, in = first_in;
    }
    linked();
}

/* Two modules with one kernel each take turns, so that the driver hands out the same addresses. */
static void reloaded(void)
{
    static const char other[] = ".version 8.0\n.target sm_70\n.address_size 64\n"
                                ".visible .entry idle(.param .u64 a, .param .u64 b, .param .u32 n)"
                                "{ ret; }\n";
    for (int i = 0; i < 10; i++) {
        linked();
        MUST(cuCtxSynchronize());
        MUST(cuModuleUnload(module));
        MUST(cuModuleLoadData(&module, other));
        MUST(cuLaunchKernel(function("idle"), 4, 1, 1, 64, 1, 1, 0, NULL, arguments, NULL));
        MUST(cuCtxSynchronize());
        MUST(cuModuleUnload(module));
        MUST(cuModuleLoad(&module, module_path));
    }
}

/* Virtual memory. `out` has 256 elements, of which 64 lie before `seam`. */
static size_t page;
static CUdeviceptr seam;

static CUmemGenericAllocationHandle new_page(void)
{
    CUmemAllocationProp on_device = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle memory;
    MUST(cuMemGetAllocationGranularity(&page, &on_device, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(cuMemCreate(&memory, page, &on_device, 0));
    return memory;
}

static void map(CUdeviceptr address, CUmemGenericAllocationHandle memory)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    MUST(cuMemMap(address, page, 0, memory, 0));
    MUST(cuMemSetAccess(address, page, &access, 1));
    MUST(cuMemsetD32(address, 0, page / 4));
}

/* Reserves eight pages, at once or in two halves, and maps the one before the middle. */
static CUmemGenericAllocationHandle reserve(int reservations)
{
    CUmemGenericAllocationHandle memory = new_page();
    CUdeviceptr base, part;
    MUST(cuMemAddressReserve(&base, 8 * page, 0, 0, 0));
    if (reservations == 2) {
        MUST(cuMemAddressFree(base, 8 * page));
        MUST(cuMemAddressReserve(&base, 4 * page, 0, base, 0));
        MUST(cuMemAddressReserve(&part, 4 * page, 0, base + 4 * page, 0));
        puts(part == base + 4 * page ? "adjoining" : "apart");
    }
    seam = base + 4 * page;
    out = seam - 64 * sizeof(float);
    map(seam - page, memory);
    return memory;
}

static void two_mappings(void)
{
    reserve(1);
    map(seam, new_page());
    linked();
}

static void two_reservations(void)
{
    reserve(2);
    map(seam, new_page());
    linked();
}

static void grown(void)
{
    reserve(1);
    n = 64;
    linked();
    MUST(cuCtxSynchronize());
    map(seam, new_page());
    n = 256;
    linked();
}

static void shrunk(void)
{
    two_mappings();
    map(seam + page, new_page());
    MUST(cuCtxSynchronize());
    MUST(cuMemUnmap(seam, page));
    linked();
}

static void mapped_twice(void)
{
    CUmemGenericAllocationHandle memory = reserve(1);
    map(seam + page, memory);
    out = seam - page;
    in = seam + page + n * sizeof(float);
    linked();
    in -= sizeof(float);
    linked();
}

static void deprecated(void)
{
    CUresult (*launch)(CUfunction, int, int) = dlsym(RTLD_DEFAULT, "cuLaunchGrid");
    MUST(launch ? launch(bump(), 4, 1) : CUDA_ERROR_NOT_FOUND);
}

int main(int argc, char **argv)
{
    static const way ways[] = {{"linked", linked},
                               {"looked_up", looked_up},
                               {"extended", extended},
                               {"packed", packed},
                               {"contexts", contexts},
                               {"reloaded", reloaded},
                               {"deprecated", deprecated},
                               {"two_mappings", two_mappings},
                               {"two_reservations", two_reservations},
                               {"grown", grown},
                               {"shrunk", shrunk},
                               {"mapped_twice", mapped_twice}};
    return run_way(argc, argv, ways, sizeof ways / sizeof *ways);
}
