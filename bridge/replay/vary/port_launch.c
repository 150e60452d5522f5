#include "replay/vary/port_launch.h"
#include "base/log.h"
#include "ptx/target.h"
#include "replay/stage/port.h"

#include <string.h>

enum {
    BLOCK_REGISTERS = 64 << 10,
    MOST_REGISTERS = 255
};

/* The most with which the launch's block can run. Warps get registers four at a time, in eights. */
static uintptr_t register_limit(const ferry_capture *capture)
{
    uint64_t threads = (uint64_t)capture->block[0] * capture->block[1] * capture->block[2];
    uint64_t each = BLOCK_REGISTERS / ((threads + 127) / 128 * 128) / 8 * 8;
    return each < MOST_REGISTERS ? each : MOST_REGISTERS;
}

ferry_status ferry_staged_port_load(const ferry_stage *stage, const char *ptx, const char *entry,
                                    ferry_staged_port *port)
{
    return ferry_staged_port_load_capped(stage, ptx, entry, register_limit(&stage->file.capture),
                                         port);
}

ferry_status ferry_staged_port_load_capped(const ferry_stage *stage, const char *ptx,
                                           const char *entry, uintptr_t registers,
                                           ferry_staged_port *port)
{
    const ferry_stage_functions *cuda = &ferry_stage_driver;
    *port = (ferry_staged_port){.tuned = ptx == ferry_replay_kernel_file()->text.data};
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *limit = (void *)registers;
    ferry_text why = {0};
    const ferry_kernel_port *own = ferry_replay_find_port(&stage->file.capture);
    if (own && !ferry_kernel_port_runs_on(own, ferry_stage_architecture(), &why)) {
        ferry_log("%s", why.data);
        free(why.data);
        return FERRY_UNSUPPORTED;
    }
    char *fitted = ferry_ptx_target_fit(ptx, ferry_stage_architecture());
    CUresult result = cuda->cuModuleLoadDataEx(&port->module, fitted ? fitted : ptx, registers != 0,
                                               &option, &limit);
    free(fitted);
    result = result ? result : cuda->cuModuleGetFunction(&port->function, port->module, entry);
    CUdeviceptr control;
    if (!result && !cuda->cuModuleGetGlobal(&control, NULL, port->module, FERRY_PANIC_SYMBOL)) {
        result = cuda->cuMemHostAlloc((void **)&port->panic, sizeof *port->panic,
                                      CU_MEMHOSTALLOC_DEVICEMAP);
    }
    ferry_status status = ferry_stage_check(stage, result, "its port does not load");
    return status == FERRY_OK ? ferry_stage_allow_shared(stage, port->function) : status;
}

/* Regions that are joined are one allocation. */
static bool find_allocation(void *context, uint64_t address, ferry_range *allocation)
{
    const ferry_stage *stage = context;
    const ferry_capture *capture = &stage->file.capture;
    ferry_range range = {0};
    for (size_t i = 0; i < capture->region_count; i++) {
        if (!capture->regions[i].joined) {
            range = (ferry_range){stage->bases[i], 0};
        }
        range.size += capture->regions[i].size;
        bool is_whole = i + 1 == capture->region_count || !capture->regions[i + 1].joined;
        if (is_whole && range.start && address - range.start < range.size) {
            *allocation = range;
            return true;
        }
    }
    return false;
}

bool ferry_staged_port_check(const ferry_stage *stage, ferry_text *why,
                             ferry_kernel_arguments *arguments)
{
    const ferry_capture *capture = &stage->file.capture;
    void *pointers[FERRY_PARAMETER_LIMIT];
    for (size_t i = 0; i < capture->parameter_count && i < FERRY_PARAMETER_LIMIT; i++) {
        pointers[i] = arguments->pointers[i] = capture->arguments + capture->parameters[i].offset;
    }
    if (!stage->port) {
        return true;
    }
    ferry_range variables[FERRY_PARAMETER_LIMIT];
    for (size_t i = 0; i < stage->port->variable_count; i++) {
        const char *name = stage->port->variables[i].variable;
        char symbol[FERRY_VARIABLE_SYMBOL_SIZE];
        CUdeviceptr address;
        size_t size;
        if (ferry_stage_driver.cuModuleGetGlobal(&address, &size, stage->module,
                                                 ferry_variable_symbol(name, symbol))) {
            ferry_text_printf(why, "no variable %s was compiled with it", name);
            return false;
        }
        variables[i] = (ferry_range){address, size};
    }
    ferry_checked_launch launch = {
        .arguments = pointers, .find = find_allocation, .context = (void *)stage};
    memcpy(launch.grid, capture->grid, sizeof launch.grid);
    memcpy(launch.block, capture->block, sizeof launch.block);
    return ferry_kernel_checks_pass(stage->port, &launch, variables, why, arguments);
}

static CUresult arm(const ferry_staged_port *port)
{
    const ferry_stage_functions *cuda = &ferry_stage_driver;
    CUdeviceptr control, report = 0;
    *port->panic = (ferry_panic_report){0};
    CUresult result = cuda->cuModuleGetGlobal(&control, NULL, port->module, FERRY_PANIC_SYMBOL);
    result = result ? result : cuda->cuMemHostGetDevicePointer(&report, port->panic, 0);
    ferry_panic_control fresh = {report, .survive = true};
    return result ? result : cuda->cuMemcpyHtoD(control, &fresh, sizeof fresh);
}

ferry_status ferry_staged_port_arm(const ferry_stage *stage, const ferry_staged_port *port)
{
    return ferry_stage_check(stage, port->panic ? arm(port) : CUDA_SUCCESS,
                             "its port does not load");
}

/* NULL if the plain port would run. */
static const ferry_kernel_form *plan_form(const ferry_stage *stage,
                                          ferry_kernel_arguments *arguments)
{
    const ferry_capture *capture = &stage->file.capture;
    const ferry_kernel_port *port = ferry_replay_find_port(capture);
    return port && !capture->cooperative && !capture->cluster[0]
               ? ferry_kernel_form_choose(port, ferry_stage_architecture(), capture->grid,
                                          capture->block, arguments->pointers, &arguments->form)
               : NULL;
}

static ferry_status send_form(const ferry_stage *stage, const ferry_staged_port *port,
                              const ferry_kernel_form *form, ferry_kernel_form_launch *launch)
{
    ferry_stage moved = *stage;
    memcpy(moved.file.capture.grid, launch->grid, sizeof launch->grid);
    memcpy(moved.file.capture.block, form->form.block, sizeof form->form.block);
    CUfunction function;
    ferry_status status = ferry_stage_check(
        stage, ferry_stage_driver.cuModuleGetFunction(&function, port->module, form->entry),
        "its port does not load");
    status = status == FERRY_OK ? ferry_stage_allow_shared(stage, function) : status;
    return status == FERRY_OK ? ferry_stage_send(&moved, function, launch->pointers) : status;
}

ferry_status ferry_staged_port_launch(const ferry_stage *stage, const ferry_staged_port *port,
                                      ferry_kernel_arguments *arguments)
{
    ferry_status status = ferry_staged_port_arm(stage, port);
    if (status != FERRY_OK) {
        return status;
    }
    const ferry_kernel_form *form = port->tuned ? plan_form(stage, arguments) : NULL;
    return form ? send_form(stage, port, form, &arguments->form)
                : ferry_stage_send(stage, port->function, arguments->pointers);
}
