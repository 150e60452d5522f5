/* A job that does what its arguments say, in order, to a field of 16 doubles on the device:
 *
 *   KERNEL               launches that kernel of kernels.cu
 *   oversize             launches scale with more threads than a block can have
 *   poison N             makes the first N values NaN
 *   nudge N X            adds X to value N
 *   integers FILE        writes the field as /u, in 64-bit integers
 *   write FILE           writes the field as /u
 *   print DIGITS         prints the field, a value a line
 *   read FILE            reads it
 *   empty FILE           writes a file with no dataset
 *   link FILE TARGET     writes a file whose /u is an external link to that of TARGET
 *   virtual FILE TARGET  likewise, as a virtual dataset
 *   raw FILE TARGET      writes the field as /u, with its values in the plain file TARGET
 *   sh COMMAND           runs a shell command, and stops if it fails
 *   crash                ends by SIGSEGV
 *   catch                makes a later SIGSEGV or SIGTERM end it by _exit(1)
 *   exit N, _exit N      ends so
 *   become PROGRAM       ends by exec
 *   worker N             lets a forked child do the next N words and _exit(0), and waits for it
 *   forever KERNEL       launches that kernel until it is stopped
 *
 * It starts CUDA at once. If the first word is "lazily", it does so at its first launch.
 */
#include <cuda.h>
#include <hdf5.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH 16

static CUmodule module;
static CUdeviceptr on_device;
static double field[LENGTH];

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "job: %s failed\n", what);
        exit(EXIT_FAILURE);
    }
}

#define CUDA(call) require((call) == CUDA_SUCCESS, #call)
#define HDF5(call) require((call) >= 0, #call)

static void start(void)
{
    CUcontext context;
    CUDA(cuInit(0));
    CUDA(cuDevicePrimaryCtxRetain(&context, 0));
    CUDA(cuCtxSetCurrent(context));
    CUDA(cuModuleLoad(&module, JOB_KERNELS));
    CUDA(cuMemAlloc(&on_device, sizeof field));
}

/* Like many a legacy code, it ignores errors. */
static void launch(const char *name, unsigned threads)
{
    if (!module) {
        start();
    }
    char symbol[64];
    snprintf(symbol, sizeof symbol, "_Z%zu%sPdi", strlen(name), name);
    CUfunction kernel;
    require(cuModuleGetFunction(&kernel, module, symbol) == CUDA_SUCCESS, name);
    int length = LENGTH;
    cuMemcpyHtoD(on_device, field, sizeof field);
    cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, NULL, (void *[]){&on_device, &length}, NULL);
    cuMemcpyDtoH(field, on_device, sizeof field);
}

static void read_field(const char *path)
{
    hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    hid_t dataset = H5Dopen2(file, "u", H5P_DEFAULT);
    HDF5(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field));
    H5Dclose(dataset);
    H5Fclose(file);
}

static void write_file(const char *kind, const char *path, const char *target)
{
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(1, (hsize_t[]){LENGTH}, NULL);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    bool is_virtual = strcmp(kind, "virtual") == 0;
    if (is_virtual) {
        HDF5(H5Pset_virtual(layout, space, target, "u", space));
    } else if (strcmp(kind, "raw") == 0) {
        HDF5(H5Pset_external(layout, target, 0, sizeof field));
    }
    if (strcmp(kind, "link") == 0) {
        HDF5(H5Lcreate_external(target, "u", file, "u", H5P_DEFAULT, H5P_DEFAULT));
    } else if (strcmp(kind, "empty") != 0) {
        hid_t type = strcmp(kind, "integers") == 0 ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
        hid_t dataset = H5Dcreate2(file, "u", type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
        if (!is_virtual) {
            HDF5(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, field));
        }
        HDF5(H5Dclose(dataset));
    }
    H5Pclose(layout);
    H5Sclose(space);
    HDF5(H5Fclose(file));
}

static char **words;

static const char *next_word(void)
{
    require(*words != NULL, "reading the arguments");
    return *words++;
}

static void (*on_crash)(int) = SIG_DFL;

static void leave(int number)
{
    (void)number;
    _exit(EXIT_FAILURE);
}

static void obey(const char *verb);

static void run_worker(long count)
{
    char **end = words + count;
    if (fork() == 0) {
        while (words < end) {
            obey(next_word());
        }
        _exit(EXIT_SUCCESS);
    }
    wait(NULL);
    words = end;
}

static void obey(const char *verb)
{
    if (!strcmp(verb, "write") || !strcmp(verb, "integers") || !strcmp(verb, "empty")) {
        write_file(verb, next_word(), NULL);
    } else if (!strcmp(verb, "link") || !strcmp(verb, "virtual") || !strcmp(verb, "raw")) {
        const char *path = next_word();
        write_file(verb, path, next_word());
    } else if (!strcmp(verb, "read")) {
        read_field(next_word());
    } else if (!strcmp(verb, "print")) {
        int digits = (int)strtol(next_word(), NULL, 10);
        for (int i = 0; i < LENGTH; i++) {
            printf("u[%d] = %.*e\n", i, digits - 1, field[i]);
            fflush(stdout);
        }
    } else if (!strcmp(verb, "poison")) {
        for (long i = strtol(next_word(), NULL, 10); i > 0; i--) {
            field[(i - 1) % LENGTH] = NAN;
        }
    } else if (!strcmp(verb, "nudge")) {
        unsigned long index = strtoul(next_word(), NULL, 10);
        field[index % LENGTH] += strtod(next_word(), NULL);
    } else if (!strcmp(verb, "sh")) {
        require(system(next_word()) == 0, "the shell command");
    } else if (!strcmp(verb, "crash")) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(SIGSEGV, on_crash);
        raise(SIGSEGV);
    } else if (!strcmp(verb, "catch")) {
        on_crash = leave;
        signal(SIGTERM, leave);
    } else if (!strcmp(verb, "exit") || !strcmp(verb, "_exit")) {
        (*verb == '_' ? _exit : exit)((int)strtol(next_word(), NULL, 10));
    } else if (!strcmp(verb, "become")) {
        const char *program = next_word();
        require(execlp(program, program, (char *)NULL) == 0, program);
    } else if (!strcmp(verb, "worker")) {
        run_worker(strtol(next_word(), NULL, 10));
    } else if (!strcmp(verb, "forever")) {
        for (const char *name = next_word();; usleep(1000)) {
            launch(name, LENGTH);
        }
    } else if (!strcmp(verb, "oversize")) {
        launch("scale", 4096);
    } else {
        launch(verb, LENGTH);
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < LENGTH; i++) {
        field[i] = i + 1;
    }
    bool lazily = argc > 1 && !strcmp(argv[1], "lazily");
    if (!lazily) {
        start();
    }
    for (words = argv + 1 + lazily; *words;) {
        obey(next_word());
    }
    return EXIT_SUCCESS;
}
