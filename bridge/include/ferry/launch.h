/* What the launchers of `ferry build --header` share: choosing a grid, checking and launching.
 * Each generated header holds a copy, with what it includes. C11 or C++11; link with -lcuda. */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#ifndef FERRY_CHECKS_H
#include "checks.h"
#endif

#include <assert.h>
#include <cuda.h>

typedef struct {
    unsigned blocks[3];
    unsigned threads[3]; /* in each block */
    unsigned shared_bytes;
} ferry_grid;

/* Nothing below is for calling by hand. */

typedef struct {
    uint32_t axis;
    ferry_expression threads;
} ferry_launcher_extent;

typedef struct {
    const char *name;
    ferry_contract contract;
    const ferry_launcher_extent *extents; /* the greatest along each axis give the natural grid */
    size_t extent_count;
    bool cooperative; /* it has a barrier for the grid */
} ferry_launcher_table;

static inline bool ferry_launcher_infer(const ferry_launcher_table *launcher,
                                        void *const *arguments, ferry_grid *grid)
{
    static const unsigned usual[3][3] = {{256, 1, 1}, {32, 8, 1}, {32, 4, 2}};
    const ferry_contract *contract = &launcher->contract;
    int64_t most[3] = {0, 0, 0};
    uint32_t last_axis = 0;
    bool defined = launcher->extent_count > 0;
    for (size_t i = 0; i < launcher->extent_count; i++) {
        const ferry_launcher_extent *extent = &launcher->extents[i];
        int64_t value;
        defined &= ferry_expression_evaluate(&extent->threads, arguments, &value);
        most[extent->axis] = value > most[extent->axis] ? value : most[extent->axis];
        last_axis = extent->axis > last_axis ? extent->axis : last_axis;
    }
    unsigned *threads = grid->threads;
    memcpy(threads, contract->block[0] ? contract->block : usual[last_axis], sizeof grid->threads);
    for (int axis = 2; axis >= 0 && !contract->block[0] && contract->max_block_threads; axis--) {
        while (threads[axis] > 1 &&
               threads[0] * threads[1] * threads[2] > contract->max_block_threads) {
            threads[axis] /= 2;
        }
    }
    for (uint32_t axis = 0; axis <= last_axis; axis++) {
        uint64_t blocks = ((uint64_t)most[axis] + threads[axis] - 1) / threads[axis];
        defined &= blocks <= INT32_MAX;
        grid->blocks[axis] = (unsigned)blocks;
    }
    return defined;
}

static inline bool ferry_launcher_find(void *unused, uint64_t address, ferry_range *allocation)
{
    (void)unused;
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&allocation->start, &allocation->size};
    allocation->start = allocation->size = 0;
    return cuPointerGetAttributes(2, keys, values, address) == CUDA_SUCCESS &&
           address - allocation->start < allocation->size;
}

/* `arguments` are the launcher's own copies. Without a `given` grid, it takes the natural one. */
static inline CUresult ferry_launcher_run(const ferry_launcher_table *launcher, CUlibrary library,
                                          CUstream stream, const ferry_grid *given,
                                          void **arguments)
{
    const ferry_contract *contract = &launcher->contract;
    ferry_grid grid = {{1, 1, 1}, {1, 1, 1}, 0};
    if (given) {
        grid = *given;
    } else if (!ferry_launcher_infer(launcher, arguments, &grid)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    const unsigned *blocks = grid.blocks, *threads = grid.threads;
    ferry_checked_launch launch = {{0}, {0}, arguments, ferry_launcher_find, NULL, NULL};
    memcpy(launch.grid, blocks, sizeof launch.grid);
    memcpy(launch.block, threads, sizeof launch.block);
    ferry_range ranges[FERRY_CONTRACT_BUFFERS];
    ferry_checker checker = {contract, &launch, ranges, NULL};
    if (!ferry_check_launch(&checker, false)) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    for (size_t i = 0; i < contract->buffer_count; i++) {
        const ferry_contract_buffer *buffer = &contract->buffers[i];
        if (ferry_check_dangles(&checker, i)) {
            memcpy((char *)arguments[buffer->argument] + buffer->offset, &buffer->align, 8);
        }
    }
    CUkernel kernel;
    CUresult result = cuLibraryGetKernel(&kernel, library, launcher->name);
    if (result != CUDA_SUCCESS || !blocks[0] || !blocks[1] || !blocks[2]) {
        return result;
    }
    if (launcher->cooperative) {
        return cuLaunchCooperativeKernel((CUfunction)kernel, blocks[0], blocks[1], blocks[2],
                                         threads[0], threads[1], threads[2], grid.shared_bytes,
                                         stream, arguments);
    }
    return cuLaunchKernel((CUfunction)kernel, blocks[0], blocks[1], blocks[2], threads[0],
                          threads[1], threads[2], grid.shared_bytes, stream, arguments, NULL);
}

#endif
