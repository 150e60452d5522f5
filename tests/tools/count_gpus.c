/* Prints the number of GPUs that the CUDA driver offers: 0 if there is no driver. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned) = driver ? dlsym(driver, "cuInit") : NULL;
    int (*get_count)(int *) = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    int count = 0;
    if (init && init(0) == 0 && get_count) {
        get_count(&count);
    }
    printf("%d\n", count);
    return 0;
}
