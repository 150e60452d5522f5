/* launchers K.ptx CASE: calls the launchers that ferry build --header wrote for launchers.rs. */
#include "launchers.h"
#include "cpu/expect.h"

enum {
    COUNT = 1000
};

static CUlibrary library;
static float *a;
static float *b;
static float *c;

static float *counting(float step)
{
    CUdeviceptr address;
    MUST(cuMemAllocManaged(&address, COUNT * sizeof(float), CU_MEM_ATTACH_GLOBAL));
    float *values;
    memcpy(&values, &address, sizeof values);
    for (int i = 0; i < COUNT; i++) {
        values[i] = step * (float)i;
    }
    return values;
}

static void finish(CUresult result)
{
    MUST(result);
    MUST(cuCtxSynchronize());
}

static void infer(void)
{
    finish(vector_add_launch(library, NULL, a, COUNT - 1, b, COUNT - 1, c, COUNT - 1));
    for (int i = 0; i < COUNT; i++) {
        EXPECT(c[i], i < COUNT - 1 ? 3 * i : 0);
    }
    Plate plate = {.class_ = 7, .slope = {1, 100}, .nx = 45, .ny = 22};
    finish(ramp_launch(library, NULL, c, plate));
    for (int i = 0; i < 45 * 22; i++) {
        EXPECT(c[i], 7 + i % 45 + 100 * (i / 45));
    }
    finish(vector_add_launch(library, NULL, NULL, 0, NULL, 0, NULL, 0));
}

static void pass(void)
{
    const float weights[] = {2, 10};
    finish(look_up_launch(library, NULL, c, a, 5, NULL, weights, COUNT));
    EXPECT(c[COUNT - 1], 8);
    finish(look_up_launch(library, NULL, c, a, 6, b, weights, COUNT));
    EXPECT(c[COUNT - 1], 10 + 20 * (COUNT - 1));
    finish(count_launch_on(library, NULL, &(ferry_grid){{3, 2, 1}, {5, 1, 1}, 0}, a));
    EXPECT(a[0], 30);
}

static void refuse(void)
{
    const ferry_grid two_axes = {{1, 2, 1}, {32, 1, 1}, 0};
    const ferry_grid other_block = {{1, 1, 1}, {32, 1, 1}, 0};
    const float weights[] = {1, 1};
    const CUresult results[] = {
        vector_add_launch(library, NULL, a, COUNT, b, COUNT, c, COUNT + 1),
        vector_add_launch(library, NULL, a, SIZE_MAX, b, COUNT, c, COUNT),
        vector_add_launch(library, NULL, c + 9, 10, b, 10, c, 10),
        vector_add_launch(library, NULL, NULL, 10, b, 10, c, 10),
        vector_add_launch(library, NULL, weights, 2, b, 2, c, 2),
        vector_add_launch_on(library, NULL, &two_axes, a, 10, b, 10, c, 10),
        look_up_launch_on(library, NULL, &other_block, c, a, 5, b, weights, 10),
        ramp_launch(library, NULL, c, (Plate){.class_ = 1, .nx = -2, .ny = -2}),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        EXPECT(results[i] == CUDA_ERROR_INVALID_VALUE ? -1 : (int)i, -1);
    }
    MUST(cuCtxSynchronize());
    EXPECT(c[1], 0);
}

int main(int argc, char **argv)
{
    CUcontext context;
    EXPECT(argc, 3);
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuLibraryLoadFromFile(&library, argv[1], NULL, NULL, 0, NULL, NULL, 0));
    a = counting(1);
    b = counting(2);
    c = counting(0);
    (strcmp(argv[2], "infer") == 0 ? infer : strcmp(argv[2], "pass") == 0 ? pass : refuse)();
    printf("finished %s\n", argv[2]);
    return 0;
}
