/* Uses the C API rightly and wrongly, and prints the status of each call. */
#include <cuda.h>
#include <ferry/ferry.h>
#include <stdio.h>

enum {
    LENGTH = 256
};

static ferry_status launch(ferry_kernels *kernels, const char *name, void **arguments, size_t count)
{
    const unsigned grid[] = {1, 1, 1}, block[] = {LENGTH, 1, 1};
    ferry_status status =
        ferry_kernels_launch(kernels, name, grid, block, 0, NULL, arguments, count);
    return status ? status : ferry_kernels_wait(kernels, NULL);
}

int main(int argc, char **argv)
{
    ferry_kernels *kernels, *others;
    CUcontext context;
    CUdeviceptr buffers[3];
    if (argc != 3 || ferry_kernels_load(argv[1], &kernels) ||
        ferry_kernels_load(argv[2], &others)) {
        return 1;
    }
    double scale = 3, values[LENGTH];
    int length = LENGTH;
    void *arguments[] = {&buffers[0], &buffers[1], &buffers[2], &scale, &length};
    printf("no context %d\n", launch(kernels, "triad", arguments, 5));
    if (cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) {
        return 1;
    }
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < LENGTH; j++) {
            values[j] = i * j;
        }
        cuMemAlloc(&buffers[i], sizeof values);
        cuMemcpyHtoD(buffers[i], values, sizeof values);
    }
    printf("no file %d\n", ferry_kernels_load("missing.ptx", &(ferry_kernels *){NULL}));
    printf("no kernel %d\n", launch(kernels, "triax", arguments, 5));
    printf("too few %d\n", launch(kernels, "triad", arguments, 4));
    printf("overlap %d\n",
           launch(kernels, "triad", (void *[]){buffers, buffers, buffers, &scale, &length}, 5));
    for (int i = 0; i < 2; i++) {
        printf("panic %d\n", launch(others, "twice", (void *[]){&buffers[0], &(int){1}}, 2));
    }
    printf("right %d\n", launch(kernels, "triad", arguments, 5));
    cuMemcpyDtoH(values, buffers[0], sizeof values);
    printf("last %g\n", values[LENGTH - 1]);
    ferry_kernels_unload(others);
    ferry_kernels_unload(kernels);
    return 0;
}
