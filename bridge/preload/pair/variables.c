#include "preload/pair/variables.h"

#include "preload/pair/linked.h"
#include "preload/pair/origin.h"

static bool find_variable(const ferry_kernel *port, ferry_home in, const char *name,
                          ferry_text *why, ferry_range *place)
{
    char symbol[FERRY_VARIABLE_SYMBOL_SIZE];
    CUresult result = ferry_home_variable(in, ferry_variable_symbol(name, symbol), place);
    /* A kernel whose C++ body is gone has no module in common with its variables. */
    if (result == CUDA_ERROR_NOT_FOUND &&
        (ferry_linked_kernels_present() || ferry_session_current->linked.path)) {
        result = ferry_origin_search(ferry_variable_symbol(name, symbol), place);
    }
    if (result == CUDA_ERROR_INVALID_VALUE) {
        ferry_text_printf(why,
                          "several source files have a variable %s\n"
                          "  Define it in one, or keep the kernel's C++ body.",
                          name);
    } else if (result == CUDA_ERROR_NOT_FOUND) {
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
    ferry_home in = ferry_handle_home(ferry_handle_identify(original));
    bool found = true;
    for (size_t i = 0; i < port->variable_count && found; i++) {
        found = find_variable(port, in, port->variables[i].variable, why, &places[i]);
    }
    ferry_driver.cuThreadExchangeStreamCaptureMode(&mode);
    return found;
}
