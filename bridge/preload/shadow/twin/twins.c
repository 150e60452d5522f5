#include "preload/shadow/twin/twins.h"

#include "preload/launch/forms.h"
#include "preload/pair/library.h"
#include "protocol/cpu_report.h"
#include "ptx/rewrite/level.h"
#include "ptx/rewrite/linger.h"
#include "ptx/rewrite/trace.h"
#include "ptx/rewrite/twin.h"
#include "ptx/target.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_REGISTERS = 32 /* with which a GPU still holds all the threads that it can */
};

typedef struct ferry_twin {
    ferry_preload_run_way way;
    unsigned levels;
    int registers; /* the most that it may use */
    CUresult result;
    CUlibrary library;
    CUkernel kernel;
} twin;

static ferry_twins *known;

ferry_twins *ferry_twins_of(const ferry_origin *origin, const char *symbol)
{
    ferry_twins *found = known;
    while (found && (found->serial != origin->serial || strcmp(found->symbol, symbol) != 0)) {
        found = found->next;
    }
    if (!found) {
        found = ferry_alloc(1, sizeof *found);
        *found =
            (ferry_twins){ferry_ptx_survey_of(&origin->module, symbol), .origin = origin,
                          .serial = origin->serial, .symbol = ferry_strdup(symbol), .next = known};
        known = found;
    }
    return found;
}

static bool is_stepped(const twin *of)
{
    return of->way == FERRY_RUN_STEPPED || of->way == FERRY_RUN_STEPPED_QUIET;
}

static void load(const ferry_twins *twins, const ferry_origin *tools, twin *wanted)
{
    bool own_name = wanted->way >= FERRY_RUN_WATCHED;
    bool quiet = wanted->way == FERRY_RUN_QUIET || wanted->way == FERRY_RUN_STEPPED_QUIET;
    ferry_ptx_twin_request request = {quiet                          ? FERRY_PTX_TWIN_QUIET
                                      : wanted->way == FERRY_RUN_DRY ? FERRY_PTX_TWIN_DRY
                                                                     : FERRY_PTX_TWIN_WATCHED,
                                      own_name ? FERRY_OWN_KERNEL_PREFIX "twin" : twins->symbol,
                                      &twins->survey,
                                      twins->origin->ptx.data,
                                      &tools->module,
                                      tools->ptx.data,
                                      twins->probing == FERRY_PTX_PROBE_MARKS,
                                      is_stepped(wanted)};
    ferry_text text = {0};
    ferry_text levelled = {0};
    ferry_ptx_twin_write(&request, &text);
    if (wanted->way == FERRY_RUN_PROBED) {
        ferry_ptx_probes_add(&text, request.name, twins->probing, &levelled);
    } else {
        ferry_ptx_level(text.data, text.length, wanted->levels, &levelled);
    }
    if (twins->survey.maps_shared && wanted->way != FERRY_RUN_DRY && levelled.length) {
        ferry_ptx_linger(&levelled);
    }
    CUjit_option option = CU_JIT_MAX_REGISTERS;
    void *value = (void *)(uintptr_t)wanted->registers;
    char *fitted = ferry_ptx_target_fit(ferry_text_view(&levelled), ferry_origin_architecture());
    wanted->result = ferry_driver.cuLibraryLoadData(&wanted->library,
                                                    fitted ? fitted : ferry_text_view(&levelled),
                                                    &option, &value, 1, NULL, NULL, 0);
    free(fitted);
    if (wanted->result == CUDA_SUCCESS) {
        wanted->result =
            ferry_driver.cuLibraryGetKernel(&wanted->kernel, wanted->library, request.name);
    }
    free(levelled.data);
    free(text.data);
}

static const twin *find(ferry_twins *twins, const ferry_origin *tools, twin wanted)
{
    for (const twin *at = twins->loaded; at < twins->loaded + twins->loaded_count; at++) {
        if (at->way == wanted.way && at->levels == wanted.levels &&
            at->registers == wanted.registers) {
            return at;
        }
    }
    load(twins, tools, &wanted);
    *FERRY_APPEND(twins->loaded, twins->loaded_count) = wanted;
    return &twins->loaded[twins->loaded_count - 1];
}

/* A constant that the driver cannot find is one that the program cannot set either. */
static CUresult copy_constant(const ferry_ptx_variable *variable, ferry_home home,
                              CUlibrary library, CUstream stream)
{
    ferry_range live;
    ferry_range own;
    if (ferry_home_variable(home, variable->name, &live) != CUDA_SUCCESS) {
        return variable->relocation_count || variable->external ? CUDA_ERROR_NOT_FOUND
                                                                : CUDA_SUCCESS;
    }
    CUresult result = ferry_home_variable((ferry_home){library, true}, variable->name, &own);
    return result ? result
                  : ferry_driver.cuMemcpyAsync(own.start, live.start,
                                               own.size < live.size ? own.size : live.size, stream);
}

/* Points the twin at the kernel's own variables. It has to have constants of its own. */
static CUresult bind(const ferry_runner *runner, const twin *to, const ferry_workspace *workspace)
{
    const ferry_ptx_survey *survey = &runner->twins->survey;
    ferry_home home = ferry_handle_home(ferry_handle_identify(runner->call->function));
    uint64_t *table = ferry_alloc(survey->variable_count + 1, sizeof *table);
    table[0] = FERRY_STATE_AT(workspace, watch);
    ferry_range place;
    CUresult result = CUDA_SUCCESS;
    size_t count = runner->twins->probing == FERRY_PTX_PROBE_MARKS ? 0 : survey->variable_count;
    for (size_t i = 0; i < count && !result; i++) {
        const ferry_ptx_variable *variable = &survey->module->variables[survey->variables[i]];
        if (ferry_ptx_twin_binds(variable)) {
            result = ferry_home_variable(home, variable->name, &place);
            table[i + 1] = result ? 0 : place.start;
        } else if (variable->space == FERRY_PTX_CONST && to->way != FERRY_RUN_DRY) {
            result = copy_constant(variable, home, to->library, workspace->stream);
        }
    }
    if (!result) {
        result = ferry_home_variable((ferry_home){to->library, true}, FERRY_PTX_TWIN_TABLE, &place);
    }
    if (!result) {
        result = ferry_driver.cuMemcpyHtoDAsync(place.start, table, place.size, workspace->stream);
    }
    free(table);
    return result;
}

static CUresult clear_probes(ferry_twins *twins, const twin *of, const ferry_workspace *workspace)
{
    ferry_range place = {0};
    CUresult result =
        ferry_home_variable((ferry_home){of->library, true}, FERRY_PTX_PROBES, &place);
    twins->probes = place.start;
    return result ? result
                  : ferry_driver.cuMemsetD8Async(place.start, 0, place.size, workspace->stream);
}

static CUresult bind_trace(const twin *of, const ferry_workspace *workspace)
{
    ferry_range place;
    CUresult result =
        ferry_home_variable((ferry_home){of->library, true}, FERRY_PTX_TRACE_PLACE, &place);
    return result ? result
                  : ferry_driver.cuMemcpyHtoDAsync(place.start,
                                                   &workspace->rooms[FERRY_ROOM_TRACE].start,
                                                   sizeof(uint64_t), workspace->stream);
}

static CUresult launch_twin(const ferry_runner *runner, const ferry_workspace *workspace,
                            twin wanted)
{
    const twin *found = find(runner->twins, workspace->tools, wanted);
    CUresult result = found->result ? found->result : bind(runner, found, workspace);
    if (!result && wanted.way == FERRY_RUN_PROBED) {
        result = clear_probes(runner->twins, found, workspace);
    } else if (!result && is_stepped(found)) {
        result = bind_trace(found, workspace);
    }
    ferry_call call = *runner->call;
    call.function = found->kernel;
    /* Without the original's clusters a twin would still start, and would mark other bytes. */
    ferry_handle original = ferry_handle_identify(runner->site->call->function);
    if (!result && ferry_handle_needs(original).cluster[0]) {
        ferry_function_attributes_copy(original, found->kernel);
    }
    return result ? result : ferry_route_send_instead(runner->site->via, runner->site->call, &call);
}

/* The form that a swap would run is the one that is compared. Twins are of the plain port. */
static CUresult launch_port(const ferry_site *site, ferry_call port)
{
    ferry_kernel_form_launch form;
    ferry_call_tune(site->original, &form, &port);
    return ferry_route_send_instead(site->via, site->call, &port);
}

CUresult ferry_twins_launch(const ferry_runner *runner, ferry_workspace *workspace,
                            ferry_preload_run_way way, unsigned levels)
{
    const ferry_site *site = runner->site;
    const ferry_call *call = runner->call;
    if (way == FERRY_RUN_AS_IT_IS) {
        return call == site->call ? site->via->send(site->via, call)
               : runner->version  ? ferry_preload_version_launch(runner->version, site, call)
                                  : launch_port(site, *call);
    }
    uint64_t threads = (uint64_t)call->block[0] * call->block[1] * call->block[2];
    int most = ferry_handle_needs(ferry_handle_identify(call->function)).most_threads;
    /* A block of 1 may stand for the one that the kernel requires. */
    threads = threads > 1 ? threads : (uint64_t)most;
    twin wanted = {way, levels, .registers = ferry_library_register_limit(threads)};
    CUresult result = launch_twin(runner, workspace, wanted);
    /* The program sized the grid so that all the original's blocks are resident at once. */
    if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
        int registers = (site->original->cpp_needs.registers + 7) / 8 * 8;
        wanted.registers = registers > FEWEST_REGISTERS ? registers : FEWEST_REGISTERS;
        result = launch_twin(runner, workspace, wanted);
    }
    return result;
}
