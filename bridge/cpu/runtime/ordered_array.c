/* Copies to and from CUDA arrays, with offsets and widths in bytes. */
#include "cpu/runtime/runtime.h"

/* One end of a copy: a place in an array, or else linear memory. */
typedef struct {
    CUarray array;
    size_t x, y;
    const char *memory;
    size_t pitch;
} end;

#define SIDE(side, given, type)                                                                    \
    .side##MemoryType = (given).array ? CU_MEMORYTYPE_ARRAY : (type),                              \
    .side##Array = (given).array, .side##XInBytes = (given).x, .side##Y = (given).y,               \
    .side##Host = (void *)(given).memory, .side##Device = (uintptr_t)(given).memory,               \
    .side##Pitch = (given).pitch

/* `stream` is NULL for a synchronous call. */
static ferry_cuda_error copy_rows(end to, end from, size_t width, size_t height,
                                  enum cudaMemcpyKind kind, const CUstream *stream)
{
    CUmemorytype to_type, from_type;
    TRY(ferry_runtime_copy_types(kind, to.array, from.array, &to_type, &from_type));
    if (height > 1 && ((!to.array && width > to.pitch) || (!from.array && width > from.pitch))) {
        return cudaErrorInvalidPitchValue;
    }
    CUDA_MEMCPY3D copy = {SIDE(src, from, from_type), SIDE(dst, to, to_type), .WidthInBytes = width,
                          .Height = height, .Depth = 1};
    return stream ? DRIVER(cuMemcpy3DAsync)(&copy, *stream) : DRIVER(cuMemcpy3D)(&copy);
}

/* Sets `room` to the bytes that are left in an array's row, and checks that `size` fit the array.
 */
static ferry_cuda_error measure(end at, size_t size, size_t *room)
{
    if (at.array) {
        CUDA_ARRAY3D_DESCRIPTOR shape;
        TRY(DRIVER(cuArray3DGetDescriptor)(&shape, at.array));
        size_t row = shape.Width * ferry_runtime_texel_bytes(&shape), rows = shape.Height ?: 1;
        if (at.x >= row || at.y >= rows || size > (rows - at.y) * row - at.x) {
            return cudaErrorInvalidValue;
        }
        *room = row - at.x;
    }
    return cudaSuccess;
}

static void advance(end *at, size_t size, size_t room)
{
    if (at->array) {
        at->x = size == room ? 0 : at->x + size;
        at->y += size == room;
    } else {
        at->memory += size;
    }
}

/* The bytes run on from the end of one row into the next. */
static ferry_cuda_error copy_run(end to, end from, size_t size, enum cudaMemcpyKind kind,
                                 const CUstream *stream)
{
    while (size) {
        size_t to_room = size, from_room = size;
        TRY(measure(to, size, &to_room));
        TRY(measure(from, size, &from_room));
        size_t piece = to_room < from_room ? to_room : from_room;
        piece = piece < size ? piece : size;
        TRY(copy_rows(to, from, piece, 1, kind, stream));
        advance(&to, piece, to_room);
        advance(&from, piece, from_room);
        size -= piece;
    }
    return cudaSuccess;
}

#define IN_ARRAY(name) ((end){name, name##_x, name##_y, NULL, 0})
#define IN_MEMORY(name, pitch) ((end){NULL, 0, 0, name, pitch})
#define ARRAY(name) CUarray name, size_t name##_x, size_t name##_y

RUNTIME_API PTDS(cudaMemcpyToArray)(ARRAY(to), const void *from, size_t size,
                                    enum cudaMemcpyKind kind)
{
    return BOUND(copy_run(IN_ARRAY(to), IN_MEMORY(from, 0), size, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpyToArrayAsync)(ARRAY(to), const void *from, size_t size,
                                         enum cudaMemcpyKind kind, CUstream stream)
{
    return BOUND(copy_run(IN_ARRAY(to), IN_MEMORY(from, 0), size, kind, &stream));
}

RUNTIME_API PTDS(cudaMemcpyFromArray)(void *to, ARRAY(from), size_t size, enum cudaMemcpyKind kind)
{
    return BOUND(copy_run(IN_MEMORY(to, 0), IN_ARRAY(from), size, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpyFromArrayAsync)(void *to, ARRAY(from), size_t size,
                                           enum cudaMemcpyKind kind, CUstream stream)
{
    return BOUND(copy_run(IN_MEMORY(to, 0), IN_ARRAY(from), size, kind, &stream));
}

RUNTIME_API PTDS(cudaMemcpyArrayToArray)(ARRAY(to), ARRAY(from), size_t size,
                                         enum cudaMemcpyKind kind)
{
    return BOUND(copy_run(IN_ARRAY(to), IN_ARRAY(from), size, kind, NULL));
}

RUNTIME_API PTDS(cudaMemcpy2DToArray)(ARRAY(to), const void *from, size_t pitch, size_t width,
                                      size_t height, enum cudaMemcpyKind kind)
{
    return BOUND(copy_rows(IN_ARRAY(to), IN_MEMORY(from, pitch), width, height, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpy2DToArrayAsync)(ARRAY(to), const void *from, size_t pitch, size_t width,
                                           size_t height, enum cudaMemcpyKind kind, CUstream stream)
{
    return BOUND(copy_rows(IN_ARRAY(to), IN_MEMORY(from, pitch), width, height, kind, &stream));
}

RUNTIME_API PTDS(cudaMemcpy2DFromArray)(void *to, size_t pitch, ARRAY(from), size_t width,
                                        size_t height, enum cudaMemcpyKind kind)
{
    return BOUND(copy_rows(IN_MEMORY(to, pitch), IN_ARRAY(from), width, height, kind, NULL));
}

RUNTIME_API PTSZ(cudaMemcpy2DFromArrayAsync)(void *to, size_t pitch, ARRAY(from), size_t width,
                                             size_t height, enum cudaMemcpyKind kind,
                                             CUstream stream)
{
    return BOUND(copy_rows(IN_MEMORY(to, pitch), IN_ARRAY(from), width, height, kind, &stream));
}

RUNTIME_API PTDS(cudaMemcpy2DArrayToArray)(ARRAY(to), ARRAY(from), size_t width, size_t height,
                                           enum cudaMemcpyKind kind)
{
    return BOUND(copy_rows(IN_ARRAY(to), IN_ARRAY(from), width, height, kind, NULL));
}
