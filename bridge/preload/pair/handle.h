/* Asking the driver about the handle in a launch. The runtime passes a CUkernel and a driver-API
 * program a CUfunction, and the driver has a twin of each question for the other. */
#ifndef FERRY_PRELOAD_PAIR_HANDLE_H
#define FERRY_PRELOAD_PAIR_HANDLE_H

#include "kernel/checks.h"
#include "preload/driver.h"

typedef struct {
    void *pointer;
    bool is_kernel;
    const char *symbol; /* the driver's; NULL if the pointer is neither */
} ferry_handle;

ferry_handle ferry_handle_identify(void *pointer);

/* What a kernel was loaded as part of: a CUlibrary for a CUkernel, and a CUmodule for a function.
 */
typedef struct {
    void *pointer;
    bool is_library;
} ferry_home;

ferry_home ferry_handle_home(ferry_handle handle);

/* Where a __device__, __constant__ or __managed__ variable lies in the current context. */
CUresult ferry_home_variable(ferry_home home, const char *symbol, ferry_range *place);

/* `count` is the number of parameters, or SIZE_MAX if that is unknown. Free layout->slots. */
void ferry_handle_layout(ferry_handle handle, size_t count, ferry_layout *layout);

/* Adds the symbols of all kernels in the same library or module. */
void ferry_handle_siblings(ferry_handle handle, ferry_strings *symbols);

/* Its function in the current context, where it is then loaded; or NULL. */
CUfunction ferry_handle_function(ferry_handle handle);

/* What a kernel needs in the current context, where it is then loaded; zeros if unknown. */
typedef struct {
    int registers;
    int most_threads; /* in a block */
    int stack_bytes;
    int needs_cluster;   /* it must be given a cluster size */
    unsigned cluster[3]; /* the size that it has of its own, or zeros */
} ferry_needs;

ferry_needs ferry_handle_needs(ferry_handle handle);

#endif
