/* The CUDA runtime finds the driver with dlsym, so that is where ferry gets in.
 *
 * glibc resolves RTLD_NEXT and RTLD_DEFAULT from the return address, so a wrapper that calls dlsym
 * changes the answers for everyone. ferry's dlsym only chooses a function, and then jumps to it
 * with the caller's return address in place. It can run before any constructor and from inside a
 * malloc that is starting up, so choosing allocates nothing. */
#include "preload/hook/loader.h"

#include "preload/hook/hooks.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

typedef void *dlsym_function(void *handle, const char *symbol);

#if defined(__x86_64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.2.5"
#define DLSYM_BODY                                                                                 \
    "endbr64\n"                                                                                    \
    "push %rdi\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "push %rsi\n .cfi_adjust_cfa_offset 8\n"                                                       \
    "push %rsi\n .cfi_adjust_cfa_offset 8\n" /* aligns the stack */                                \
    "call ferry_loader_choose\n"                                                                   \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "pop %rsi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "pop %rdi\n .cfi_adjust_cfa_offset -8\n"                                                       \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define FIRST_DLSYM_VERSION "GLIBC_2.17"
#define DLSYM_BODY                                                                                 \
    "hint 34\n" /* bti c */                                                                        \
    "stp x29, x30, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n .cfi_offset 30, -24\n"                 \
    "stp x0, x1, [sp, 16]\n"                                                                       \
    "bl ferry_loader_choose\n"                                                                     \
    "mov x16, x0\n"                                                                                \
    "ldp x0, x1, [sp, 16]\n"                                                                       \
    "ldp x29, x30, [sp], 32\n .cfi_adjust_cfa_offset -32\n .cfi_restore 30\n"                      \
    "br x16\n"
#else
#error "libferry.so supports x86-64 and AArch64"
#endif

__asm__(".pushsection .text\n .globl dlsym\n .type dlsym, %function\n .p2align 4\n"
        "dlsym:\n .cfi_startproc\n" DLSYM_BODY ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n .popsection\n");

static dlsym_function *libc_dlsym(void)
{
    static dlsym_function *_Atomic found;
    if (!found) {
        found = dlvsym(RTLD_NEXT, "dlsym", FIRST_DLSYM_VERSION);
    }
    return found;
}

void *ferry_loader_next(const char *symbol)
{
    /* Volatile, so that this is no tail call: the return address must be in libferry.so. */
    void *volatile next = libc_dlsym()(RTLD_NEXT, symbol);
    return next;
}

/* libc's, or that of a later preload which wraps it too. */
static dlsym_function *next_dlsym(void)
{
    static dlsym_function *_Atomic found;
    if (!found) {
        found = ferry_loader_next("dlsym");
    }
    return found;
}

void *ferry_loader_driver_symbol(const char *symbol)
{
    /* The handle is kept, which also keeps the driver loaded under the pointers taken from it. */
    static void *_Atomic driver;
    if (!driver) {
        driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    }
    return driver ? libc_dlsym()(driver, symbol) : NULL;
}

static void *dlsym_wrapping(void *handle, const char *symbol)
{
    void *found = next_dlsym()(handle, symbol);
    return ferry_hooks_wrap(symbol, found);
}

/* Keeps ferry's exports from making a process without a driver believe that it has one. */
static void *dlsym_hiding(void *handle, const char *symbol)
{
    (void)handle;
    return ferry_loader_next(symbol);
}

__attribute__((used)) dlsym_function *ferry_loader_choose(void *handle, const char *symbol)
{
    if (handle == RTLD_NEXT || !symbol || !ferry_hooks_cover(symbol)) {
        return next_dlsym();
    }
    if (handle != RTLD_DEFAULT) {
        return dlsym_wrapping;
    }
    return ferry_loader_driver_symbol(symbol) ? next_dlsym() : dlsym_hiding;
}

bool ferry_loader_intercepts(void)
{
    /* A runtime that is linked statically is bound to this dlsym, whatever is exported. */
    void *exported = libc_dlsym()(RTLD_DEFAULT, "dlsym");
    return !ferry_loader_next("cudaLaunchKernel") || exported != ferry_loader_next("dlsym");
}
