/* A program that never uses CUDA, but looks for it as MPI libraries and Python packages do. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    printf("cuInit: %s\n", dlsym(RTLD_DEFAULT, "cuInit") ? "found" : dlerror() ? "missing" : "?");
    printf("puts: %s\n", dlsym(RTLD_DEFAULT, "puts") && !dlerror() ? "found" : "missing");
    printf("parent: %s\n", getppid() > 0 ? "known" : "unknown");
    return 0;
}
