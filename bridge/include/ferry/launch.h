/* What the launchers of `ferry build --header` share: choosing a grid, and the checks that safe
 * Rust rests on. Each generated header holds a copy. C11 or C++11; link with -lcuda. */
#ifndef FERRY_LAUNCH_H
#define FERRY_LAUNCH_H

#include <assert.h>
#include <cuda.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    unsigned blocks[3];
    unsigned threads[3]; /* in each block */
    unsigned shared_bytes;
} ferry_grid;

/* Nothing below is for calling by hand. */

typedef struct {
    void *argument; /* where its pointer is stored */
    int64_t length;
    size_t size; /* of one element */
    size_t align;
    bool written;
    bool nullable;
    int in_place; /* the buffer that may have its address, or -1 */
} ferry_launch_buffer;

typedef struct {
    const char *name;
    uint64_t max_threads[3];
    unsigned block[3];
    unsigned max_block_threads;
    bool refused;
    int64_t extents[3];
} ferry_launch;

static inline int64_t ferry_launch_evaluate(ferry_launch *launch, char mark, int64_t a, int64_t b)
{
    int64_t result = 0;
    if (mark != '/') {
        launch->refused |= mark == '+'   ? __builtin_add_overflow(a, b, &result)
                           : mark == '-' ? __builtin_sub_overflow(a, b, &result)
                                         : __builtin_mul_overflow(a, b, &result);
    } else if (b == 0 || (a == INT64_MIN && b == -1)) {
        launch->refused = true;
    } else {
        result = a / b;
    }
    return result;
}

static inline int64_t ferry_launch_integer(ferry_launch *launch, const void *argument,
                                           size_t offset, size_t size, bool is_signed)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)argument + offset, size);
    uint64_t sign = is_signed ? UINT64_C(1) << (8 * size - 1) : 0;
    launch->refused |= !is_signed && bits > INT64_MAX;
    return (int64_t)((bits ^ sign) - sign);
}

static inline void ferry_launch_require(ferry_launch *launch, int64_t minimum, int64_t maximum,
                                        int64_t value)
{
    launch->refused |= value < minimum || value > maximum;
}

static inline void ferry_launch_cover(ferry_launch *launch, int axis, int64_t extent)
{
    launch->extents[axis] = extent > launch->extents[axis] ? extent : launch->extents[axis];
}

static inline ferry_grid ferry_launch_infer(ferry_launch *launch, int rank)
{
    static const unsigned usual[3][3] = {{256, 1, 1}, {32, 8, 1}, {32, 4, 2}};
    ferry_grid grid = {{1, 1, 1}, {1, 1, 1}, 0};
    unsigned *threads = grid.threads;
    memcpy(threads, launch->block[0] ? launch->block : usual[rank - 1], sizeof grid.threads);
    for (int axis = 2; axis >= 0 && !launch->block[0] && launch->max_block_threads; axis--) {
        while (threads[axis] > 1 &&
               threads[0] * threads[1] * threads[2] > launch->max_block_threads) {
            threads[axis] /= 2;
        }
    }
    for (int axis = 0; axis < rank; axis++) {
        uint64_t blocks = ((uint64_t)launch->extents[axis] + threads[axis] - 1) / threads[axis];
        launch->refused |= blocks > INT32_MAX;
        grid.blocks[axis] = (unsigned)blocks;
    }
    return grid;
}

static inline bool ferry_launch_fits(const ferry_launch *launch, const ferry_grid *grid)
{
    bool fits = true;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t limit = launch->max_threads[axis];
        fits &= !limit || (uint64_t)grid->blocks[axis] * grid->threads[axis] <= limit;
        fits &= !launch->block[axis] || launch->block[axis] == grid->threads[axis];
    }
    return fits;
}

static inline CUdeviceptr ferry_launch_start(const ferry_launch_buffer *buffer)
{
    CUdeviceptr start;
    memcpy(&start, buffer->argument, sizeof start);
    return start;
}

static inline uint64_t ferry_launch_bytes(const ferry_launch_buffer *buffer)
{
    return ferry_launch_start(buffer) ? (uint64_t)buffer->length * buffer->size : 0;
}

static inline bool ferry_launch_exists(const ferry_launch_buffer *buffer)
{
    CUdeviceptr start = ferry_launch_start(buffer);
    if (!start && buffer->nullable) {
        return true;
    }
    bool aligned = start && start % buffer->align == 0;
    if (buffer->length == 0 && !aligned) {
        /* Rust needs even an empty slice to have an aligned address. */
        memcpy(buffer->argument, &buffer->align, sizeof start);
    }
    if (buffer->length <= 0 || !aligned) {
        return buffer->length == 0;
    }
    CUdeviceptr base = 0;
    size_t size = 0;
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&base, &size};
    return cuPointerGetAttributes(2, keys, values, start) == CUDA_SUCCESS && start - base < size &&
           (uint64_t)buffer->length <= (size - (start - base)) / buffer->size;
}

static inline bool ferry_launch_apart(const ferry_launch_buffer *buffers, int i, int j)
{
    const ferry_launch_buffer *a = &buffers[i];
    const ferry_launch_buffer *b = &buffers[j];
    CUdeviceptr first = ferry_launch_start(a);
    CUdeviceptr second = ferry_launch_start(b);
    return !(a->written || b->written) || !ferry_launch_bytes(a) || !ferry_launch_bytes(b) ||
           (first == second && (a->in_place == j || b->in_place == i)) ||
           first >= second + ferry_launch_bytes(b) || second >= first + ferry_launch_bytes(a);
}

static inline CUresult ferry_launch_go(const ferry_launch *launch, CUlibrary library,
                                       CUstream stream, const ferry_grid *grid, void **arguments,
                                       const ferry_launch_buffer *buffers, int count)
{
    bool sound = !launch->refused && ferry_launch_fits(launch, grid);
    for (int i = 0; i < count && sound; i++) {
        sound = ferry_launch_exists(&buffers[i]);
        for (int j = 0; j < i && sound; j++) {
            sound = ferry_launch_apart(buffers, i, j);
        }
    }
    if (!sound) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    CUkernel kernel;
    CUresult result = cuLibraryGetKernel(&kernel, library, launch->name);
    if (result != CUDA_SUCCESS || !grid->blocks[0] || !grid->blocks[1] || !grid->blocks[2]) {
        return result;
    }
    return cuLaunchKernel((CUfunction)kernel, grid->blocks[0], grid->blocks[1], grid->blocks[2],
                          grid->threads[0], grid->threads[1], grid->threads[2], grid->shared_bytes,
                          stream, arguments, NULL);
}

#endif
