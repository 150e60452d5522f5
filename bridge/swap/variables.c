#include "swap/variables.h"

#include "swap/handle.h"

#include <stdio.h>
#include <string.h>

/* A length takes no more characters than the name and the "::" beside it. */
#define SYMBOL_SIZE (2 * FERRY_MANIFEST_VARIABLE_NAME)

/* A kernel belongs to a library, and a function to a module. */
typedef struct {
    CUlibrary library;
    CUmodule module;
} home;

/* hydro::gas is _ZN5hydro3gasE, and a name outside any namespace is its own symbol. */
static const char *mangle(const char *name, char symbol[SYMBOL_SIZE])
{
    if (!strstr(name, "::")) {
        return name;
    }
    char *end = stpcpy(symbol, "_ZN");
    for (const char *part = name; *part; part += strspn(part, ":")) {
        int length = (int)strcspn(part, ":");
        end += sprintf(end, "%d%.*s", length, length, part);
        part += length;
    }
    memcpy(end, "E", 2);
    return symbol;
}

static CUresult find_symbol(home in, const char *symbol, ferry_range *place)
{
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = in.library
                          ? ferry_driver.cuLibraryGetGlobal(&address, &size, in.library, symbol)
                          : ferry_driver.cuModuleGetGlobal(&address, &size, in.module, symbol);
    if (result == CUDA_ERROR_NOT_FOUND && in.library) {
        result = ferry_driver.cuLibraryGetManaged(&address, &size, in.library, symbol);
    }
    *place = (ferry_range){address, size};
    return result;
}

static bool find_variable(const ferry_kernel *port, home in, const char *name, ferry_text *why,
                          ferry_range *place)
{
    char symbol[SYMBOL_SIZE];
    CUresult result = find_symbol(in, mangle(name, symbol), place);
    if (result == CUDA_ERROR_NOT_FOUND) {
        ferry_text_printf(why,
                          "no variable %s was compiled with it\n"
                          "  Give #[variable] the C++ name with its namespaces, or the symbol.",
                          name);
    } else if (result != CUDA_SUCCESS) {
        ferry_text_printf(why, "the driver cannot find the variable %s (%s)", name,
                          ferry_driver_error(result));
    } else {
        return true;
    }
    ferry_text_printf(why, "\n  Rust  %s   %s:%u", port->name, port->file, port->line);
    return false;
}

bool ferry_variables_find(const ferry_kernel *port, void *original, ferry_text *why,
                          ferry_range *places)
{
    /* Asking may load the module, which must not count against another thread's capture. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    home in = {0};
    if (ferry_handle_identify(original).is_kernel) {
        ferry_driver.cuKernelGetLibrary(&in.library, original);
    } else {
        ferry_driver.cuFuncGetModule(&in.module, original);
    }
    bool found = true;
    for (size_t i = 0; i < port->variable_count && found; i++) {
        found = find_variable(port, in, port->variables[i].variable, why, &places[i]);
    }
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return found;
}
