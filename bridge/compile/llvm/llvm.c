#include "compile/llvm/llvm.h"

#include "base/log.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

ferry_llvm_api ferry_llvm;

static void stop(const char *reason)
{
    ferry_log(FERRY_LLVM_FAILED "%s", reason);
    _exit(FERRY_EXIT_TROUBLE);
}

ferry_status ferry_llvm_load(const char *path)
{
    static const struct {
        const char *name;
        size_t offset;
    } functions[] = {
#define LLVM(result, name, ...) {"LLVM" #name, offsetof(ferry_llvm_api, name)},
#include "compile/llvm/llvm.def"
#undef LLVM
    };
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        return ferry_fail(FERRY_SYSTEM, "cannot load rustc's LLVM: %s", dlerror());
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function) {
            return ferry_fail(FERRY_UNSUPPORTED,
                              "rustc's LLVM, %s, lacks %s\n  Use a toolchain from rustup.", path,
                              functions[i].name);
        }
        memcpy((char *)&llvm + functions[i].offset, &function, sizeof function);
    }
    /* effort.c may leave passes out. LLVM looks only once whether this option is in use. */
    ferry_llvm_option("-opt-disable=none");
    ferry_llvm_option("-opt-bisect-verbose=false"); /* or LLVM 23 lists each pass */
    llvm.InstallFatalErrorHandler(stop);
    llvm.InitializeNVPTXTargetInfo();
    llvm.InitializeNVPTXTarget();
    llvm.InitializeNVPTXTargetMC();
    llvm.InitializeNVPTXAsmPrinter();
    return FERRY_OK;
}

void ferry_llvm_option(const char *option)
{
    llvm.ParseCommandLineOptions(2, (const char *[]){"ferry", option}, "");
}
