#include "preload/shadow/trial.h"

#include "preload/faults.h"
#include "preload/shadow/memory/sides.h"
#include "preload/shadow/twin/observe.h"

#include <stdlib.h>
#include <string.h>

static ferry_origin ports; /* guarded by the session's lock. It borrows the session's text. */

const ferry_ptx_module *ferry_preload_trial_port_module(const ferry_session *session)
{
    if (!ports.ptx.data) {
        ports.ptx = session->kernels.text;
        ferry_ptx_module_parse(ports.ptx.data, ports.ptx.length, &ports.module);
    }
    return &ports.module;
}

/* Where the pointer of the port's buffer `index` lies among its parameters. */
static size_t pointer_offset(const ferry_preload_trial *trial, size_t index)
{
    const ferry_contract_buffer *buffer =
        &trial->site->original->port->kernel->contract.buffers[index];
    return trial->port_layout.slots[buffer->argument].offset + buffer->offset;
}

uint64_t ferry_preload_trial_word(const ferry_preload_trial *trial, bool of_port, size_t offset)
{
    const ferry_original *original = trial->site->original;
    const ferry_layout *layout = of_port ? &trial->port_layout : &original->layout;
    void *const *arguments =
        of_port && original->port->kernel ? trial->rust.call->parameters : trial->arguments;
    size_t at = ferry_layout_find(layout, offset);
    uint64_t word = 0;
    if (at < layout->count) {
        memcpy(&word, (char *)arguments[at] + offset - layout->slots[at].offset, sizeof word);
    }
    return word;
}

static bool is_safe(const ferry_preload_trial *trial)
{
    const ferry_kernel *kernel = trial->site->original->port->kernel;
    return kernel && kernel->track == FERRY_TRACK_SAFE;
}

static bool is_buffer(const ferry_preload_trial *trial, const ferry_ptx_root *root)
{
    bool found = false;
    for (size_t i = 0; i < trial->site->original->port->kernel->contract.buffer_count; i++) {
        found |= pointer_offset(trial, i) == root->offset;
    }
    return found;
}

/* Only a buffer's pointer is moved. A helper with unsafe code may follow any other in a struct. */
static bool can_move(const ferry_preload_trial *trial, const ferry_ptx_root *root)
{
    bool points = ferry_footprint_find(&trial->footprint,
                                       ferry_preload_trial_word(trial, true, root->offset));
    bool followed = points ? root->reads || root->writes : root->whole && root->writes;
    return !((root->reads | root->writes) & FERRY_DEPTH_INDIRECT) && !(root->escapes && points) &&
           (!followed || is_buffer(trial, root));
}

/* A safe port can work on a copy of its buffers, if it reaches nothing else and cannot tell. */
static bool can_relocate(const ferry_preload_trial *trial, const ferry_ptx_effects *effects)
{
    bool can = is_safe(trial) && !effects->lost && !trial->rust.twins->survey.prints;
    for (size_t i = 0; i < effects->root_count && can; i++) {
        can = effects->roots[i].variable || can_move(trial, &effects->roots[i]);
    }
    return can;
}

static bool guess_for_original(ferry_preload_trial *trial, ferry_text *why)
{
    const ferry_original *original = trial->site->original;
    trial->effects = ferry_origin_effects(trial->origin, original->signature.symbol);
    ferry_ptx_effects effects = *trial->effects;
    effects.lost |= !trial->observed;
    trial->arguments = ferry_alloc(original->layout.count, sizeof *trial->arguments);
    if (!ferry_call_unpack(trial->site->call, &original->layout, trial->arguments)) {
        ferry_text_add(why, "the launch does not give all of the kernel's parameters");
        return false;
    }
    ferry_footprint_source source = {&effects,          trial->origin,    &original->signature,
                                     &original->layout, trial->arguments, trial->observed};
    return ferry_footprint_add(&trial->footprint, &source, false, why);
}

static bool guess_for_port(ferry_preload_trial *trial, ferry_text *why)
{
    const ferry_original *original = trial->site->original;
    const ferry_kernel *kernel = original->port->kernel;
    ferry_footprint *footprint = &trial->footprint;
    const ferry_ptx_effects *effects = ferry_origin_effects(&ports, original->port->entry);
    trial->port_effects = effects;
    /* A port with no manifest has the original's parameters, which may be packed. */
    ferry_footprint_source source = {effects,
                                     NULL,
                                     &original->signature,
                                     &trial->port_layout,
                                     kernel ? trial->rust.call->parameters : trial->arguments,
                                     true};
    size_t first = footprint->root_count;
    if (!ferry_footprint_add(footprint, &source, false, why)) {
        return false;
    }
    /* What the port stores says nothing that can be trusted about a buffer's type. */
    for (size_t i = first; i < footprint->root_count; i++) {
        footprint->roots[i].stores = 0;
    }
    for (size_t i = 0; kernel && i < kernel->contract.buffer_count; i++) {
        size_t offset = pointer_offset(trial, i);
        if (kernel->contract.buffers[i].written) {
            ferry_footprint_add_written(footprint,
                                        (ferry_root){ferry_preload_trial_word(trial, true, offset),
                                                     .offset = (uint32_t)offset});
        }
    }
    trial->relocated = !trial->canary && can_relocate(trial, effects);
    return true;
}

bool ferry_preload_trial_open(const ferry_site *site, const ferry_call *port, bool canary,
                              ferry_preload_trial *trial, ferry_text *why)
{
    const ferry_original *original = site->original;
    *trial = (ferry_preload_trial){
        site, .canary = canary,
        .origin = ferry_origin_find(ferry_handle_identify(site->call->function))};
    if (!trial->origin || !site->context) {
        ferry_text_add(why, site->context ? "ferry cannot read the module that the kernel is in"
                                          : "its thread has no current context");
        return false;
    }
    ferry_handle_layout((ferry_handle){port->function, true, original->port->entry},
                        original->port->parameter_count, &trial->port_layout);
    ferry_preload_trial_port_module(site->session);
    trial->cpp = (ferry_runner){site, site->call,
                                .twins = ferry_twins_of(trial->origin, original->signature.symbol)};
    trial->rust =
        (ferry_runner){site, port, .twins = ferry_twins_of(&ports, original->port->entry)};
    trial->observed = !trial->cpp.twins->survey.obstacle;
    trial->workspace =
        ferry_workspace_open(site->session, site->context, ferry_route_stream(site->via), why);
    if (!trial->workspace || !guess_for_original(trial, why) || !guess_for_port(trial, why) ||
        !ferry_observe(trial, why)) {
        return false;
    }
    ferry_pieces_cut(&trial->footprint, original, trial->arguments, &trial->port_layout,
                     &trial->pieces);
    trial->tallies = ferry_alloc(trial->pieces.count, sizeof *trial->tallies);
    return true;
}

void ferry_preload_trial_close(ferry_preload_trial *trial)
{
    free(trial->arguments);
    free(trial->port_layout.slots);
    free(trial->tallies);
    ferry_prints_free(&trial->cpp_prints);
    ferry_prints_free(&trial->rust_prints);
    ferry_pieces_free(&trial->pieces);
    ferry_footprint_free(&trial->footprint);
}

/* A block whose threads all panic would end while its cluster uses its shared memory, and the fault
 * would end the program. A twin's blocks stay, which hides nothing of a safe kernel. */
static bool needs_lingering_twin(const ferry_preload_trial *trial)
{
    const ferry_ptx_survey *survey = &trial->rust.twins->survey;
    return survey->maps_shared && is_safe(trial) && !survey->fusable && !survey->obstacle;
}

static CUresult launch_port(ferry_preload_trial *trial, const ferry_runner *port,
                            ferry_preload_run_way way)
{
    way = way == FERRY_RUN_AS_IT_IS && needs_lingering_twin(trial) ? FERRY_RUN_QUIET : way;
    ferry_workspace *workspace = trial->workspace;
    FERRY_WORKSPACE_DO(workspace, cuEventRecord(workspace->events[0], workspace->stream));
    CUresult result = workspace->error ? CUDA_SUCCESS : ferry_twins_launch(port, workspace, way, 0);
    FERRY_WORKSPACE_DO(workspace, cuEventRecord(workspace->events[1], workspace->stream));
    trial->timed = way == FERRY_RUN_AS_IT_IS;
    return result;
}

/* Runs the port on the side OTHER, by moving each of its buffers that is in written memory. */
static CUresult run_relocated(ferry_preload_trial *trial)
{
    const ferry_kernel *kernel = trial->site->original->port->kernel;
    const ferry_layout *layout = &trial->port_layout;
    char *bytes = ferry_alloc(ferry_layout_bytes(layout), 1);
    void **arguments = ferry_alloc(layout->count, sizeof *arguments);
    for (size_t i = 0; i < layout->count; i++) {
        arguments[i] = memcpy(bytes + layout->slots[i].offset, trial->rust.call->parameters[i],
                              layout->slots[i].size);
    }
    for (size_t i = 0; i < kernel->contract.buffer_count; i++) {
        size_t offset = pointer_offset(trial, i);
        uint64_t pointer = ferry_preload_trial_word(trial, true, offset);
        const ferry_region *region = ferry_footprint_find(&trial->footprint, pointer);
        if (region && region->written) {
            pointer = ferry_workspace_place(trial->workspace, FERRY_SIDE_OTHER, pointer);
            memcpy(bytes + offset, &pointer, sizeof pointer);
        }
    }
    ferry_call moved = *trial->rust.call;
    moved.parameters = arguments;
    ferry_runner runner = trial->rust;
    runner.call = &moved;
    CUresult result = launch_port(trial, &runner, FERRY_RUN_AS_IT_IS);
    free(arguments);
    free(bytes);
    return result;
}

/* A kernel that is not repeatable may write where its twin did not. Then there is no telling its
 * bytes from those of another writer, and neither can be put back. */
static void give_up_undoing(const ferry_preload_trial *trial, const char *whose)
{
    ferry_session_trouble(trial->site->session,
                          "while %s of %s ran, memory changed where ferry had not seen it write. "
                          "That cannot be undone, so this run's results are void\n"
                          "  Verify it with --output in place of --shadow.",
                          whose, trial->site->original->signature.name);
}

bool ferry_preload_trial_port_is_repeatable(const ferry_preload_trial *trial)
{
    return ferry_ptx_survey_writes_alike(&trial->rust.twins->survey, is_safe(trial));
}

/* Where a port writes may depend on the order of its threads. Then its twin's run is the one that
 * counts, if that has the same bits, since only its stores are known exactly. A tuned form has no
 * twin. */
static CUresult run_in_place(ferry_preload_trial *trial, ferry_text *why)
{
    const ferry_ptx_survey *survey = &trial->rust.twins->survey;
    bool repeatable = ferry_preload_trial_port_is_repeatable(trial);
    bool has_twin = !survey->fusable && !trial->site->original->forms;
    ferry_preload_run_way way = !repeatable && (has_twin || survey->prints) ? FERRY_RUN_TRACED
                                : survey->prints                            ? FERRY_RUN_QUIET
                                                                            : FERRY_RUN_AS_IT_IS;
    if (way != FERRY_RUN_AS_IT_IS) {
        ferry_observe_reset(trial->workspace);
    }
    CUresult result = launch_port(trial, &trial->rust, way);
    bool unmarked =
        ferry_sides_settle(trial->workspace, (ferry_settling){FERRY_SIDE_OTHER, FERRY_SIDE_BEFORE,
                                                              .spares_own = true});
    if (way == FERRY_RUN_TRACED && ferry_observe_strayed(trial->workspace)) {
        ferry_text_add(why, "the port writes to other allocations from one run to the next");
    } else if (way == FERRY_RUN_AS_IT_IS && unmarked && !repeatable) {
        give_up_undoing(trial, "the port");
        ferry_text_add(why, "the port's writes could not be undone");
    } else if (survey->prints) {
        ferry_prints_take(trial->workspace, &trial->rust_prints, why);
    }
    return result;
}

/* A way to run the original that prints nothing, and whose writes the mask will cover. */
static ferry_preload_run_way way_to_rerun(const ferry_preload_trial *trial)
{
    const ferry_ptx_survey *survey = &trial->cpp.twins->survey;
    if (!trial->observed || (survey->oblivious && !survey->prints)) {
        return FERRY_RUN_AS_IT_IS;
    }
    return survey->oblivious ? FERRY_RUN_QUIET : FERRY_RUN_WATCHED;
}

CUresult ferry_preload_trial_run_port(ferry_preload_trial *trial, ferry_text *why)
{
    ferry_sides_save_marked(trial->workspace, trial->relocated);
    if (trial->observed && trial->cpp.twins->survey.prints) {
        ferry_preload_trial_rerun(trial);
        ferry_preload_trial_undo(trial);
        ferry_prints_take(trial->workspace, &trial->cpp_prints, why);
    }
    return why->length        ? CUDA_SUCCESS
           : trial->relocated ? run_relocated(trial)
                              : run_in_place(trial, why);
}

/* What a port keeps for itself would go on twice. */
static bool has_own_state(const ferry_workspace *workspace)
{
    bool any = false;
    for (size_t i = 0; i < workspace->span_count; i++) {
        any |= workspace->spans[i].region.own;
    }
    return any;
}

static bool run_again_in_place(ferry_preload_trial *trial)
{
    ferry_workspace *workspace = trial->workspace;
    ferry_text why = {0};
    bool ran =
        ferry_preload_trial_port_is_repeatable(trial) && ferry_preload_trial_keep(trial, &why);
    if (ran) {
        ferry_preload_trial_undo(trial);
        ran = run_in_place(trial, &why) == CUDA_SUCCESS && !why.length;
        ferry_preload_trial_restore(trial);
        FERRY_WORKSPACE_DO(workspace, cuStreamSynchronize(workspace->stream));
        ferry_room_free(&workspace->rooms[FERRY_ROOM_KEPT]);
    }
    free(why.data);
    return ran;
}

bool ferry_preload_trial_run_version(ferry_preload_trial *trial,
                                     const ferry_preload_version *version)
{
    if (has_own_state(trial->workspace) || trial->rust.twins->survey.prints) {
        return false;
    }
    if (trial->relocated) {
        ferry_sides_reset_other(trial->workspace);
    }
    trial->rust.version = version;
    bool ran = trial->relocated ? run_relocated(trial) == CUDA_SUCCESS : run_again_in_place(trial);
    trial->rust.version = NULL;
    return ran;
}

void ferry_preload_trial_compare(ferry_preload_trial *trial, const ferry_tolerance *tolerances)
{
    ferry_observe_late(trial);
    ferry_preload_tally_compare(trial->workspace, &trial->pieces, FERRY_SIDE_OTHER, tolerances,
                                trial->tallies);
}

bool ferry_preload_trial_same(ferry_preload_trial *trial)
{
    ferry_preload_trial_compare(trial, NULL);
    bool same = !trial->workspace->error;
    for (size_t i = 0; i < trial->pieces.count; i++) {
        same &= !trial->tallies[i].unequal;
    }
    return same;
}

char *ferry_preload_trial_take_panic(const ferry_preload_trial *trial)
{
    const ferry_preload_context *context = trial->site->context;
    if (!context->panic || !context->panic->site) {
        return NULL;
    }
    ferry_text text = {0};
    ferry_panic_describe(&trial->site->session->kernels.manifest, context->panic, &text);
    *context->panic = (ferry_panic_report){0};
    ferry_faults_connect_ports(trial->site->session, context);
    return text.data;
}

bool ferry_preload_trial_keep(ferry_preload_trial *trial, ferry_text *why)
{
    ferry_workspace *workspace = trial->workspace;
    bool kept = ferry_workspace_make_room(workspace, FERRY_ROOM_KEPT, workspace->side_bytes, why);
    if (kept) {
        ferry_observe_late(trial);
        ferry_sides_keep(workspace, FERRY_SIDE_KEPT);
    }
    return kept;
}

void ferry_preload_trial_restore(ferry_preload_trial *trial)
{
    ferry_sides_settle(trial->workspace, (ferry_settling){.restore = FERRY_SIDE_KEPT});
}

void ferry_preload_trial_undo(ferry_preload_trial *trial)
{
    ferry_sides_settle(trial->workspace, (ferry_settling){.restore = FERRY_SIDE_BEFORE});
}

void ferry_preload_trial_rerun(ferry_preload_trial *trial)
{
    ferry_workspace *workspace = trial->workspace;
    ferry_preload_trial_undo(trial);
    ferry_observe_reset(workspace);
    if (!workspace->error) {
        ferry_workspace_note(workspace,
                             ferry_twins_launch(&trial->cpp, workspace, way_to_rerun(trial), 0));
    }
    if (!trial->observed && ferry_sides_settle(workspace, (ferry_settling){0}) &&
        !trial->site->session->trouble) {
        give_up_undoing(trial, "a rerun");
    }
}

ferry_runner ferry_preload_trial_original(const ferry_preload_trial *trial)
{
    const char *symbol = trial->site->original->signature.symbol;
    const ferry_origin *linked = ferry_origin_linked(trial->origin, symbol);
    ferry_runner runner = trial->cpp;
    runner.twins = linked ? ferry_twins_of(linked, symbol) : runner.twins;
    return runner;
}

bool ferry_preload_trial_experiment(ferry_preload_trial *trial, const ferry_runner *runner,
                                    ferry_preload_run_way way, unsigned levels)
{
    ferry_workspace *workspace = trial->workspace;
    if (runner->twins->survey.obstacle) {
        return false;
    }
    ferry_preload_trial_undo(trial);
    ferry_observe_reset(workspace);
    bool ran = !workspace->error && !ferry_twins_launch(runner, workspace, way, levels) &&
               !ferry_observe_strayed(workspace) && !workspace->error;
    char *panic = ferry_preload_trial_take_panic(trial);
    ran &= !panic;
    free(panic);
    return ran;
}

void ferry_preload_trial_set_reference(ferry_preload_trial *trial)
{
    if (way_to_rerun(trial) == FERRY_RUN_AS_IT_IS) {
        ferry_preload_trial_restore(trial);
    } else {
        ferry_preload_trial_rerun(trial);
    }
    ferry_sides_settle(trial->workspace, (ferry_settling){.save = FERRY_SIDE_OTHER});
}
