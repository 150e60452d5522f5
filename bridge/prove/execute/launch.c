/* A whole launch: block after block, and in each, warp after warp up to the next barrier. */
#include "base/log.h"
#include "cpu/machine/memory.h"
#include "prove/execute/run.h"
#include "ptx/symbols.h"

#include <stdlib.h>
#include <string.h>

bool ferry_prove_stop(ferry_prove_run *run, const ferry_op *op, const char *obstacle,
                      const char *format, ...)
{
    ferry_prove_result *result = run->result;
    if (result->obstacle) {
        return false;
    }
    ferry_text reason = {0}, place = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&reason, format, arguments);
    va_end(arguments);
    ferry_text_add(&place, run->side == FERRY_PROVE_PORT ? "the port" : "the original");
    if (op) {
        ferry_text_add(&place, ", at ");
        ferry_cpu_program_describe(run->program, op->routine, op->source, &place);
    }
    result->obstacle = obstacle;
    result->reason = ferry_text_take(&reason);
    result->place = ferry_text_take(&place);
    return false;
}

bool ferry_prove_stop_unsupported(ferry_prove_run *run, const ferry_op *op)
{
    return ferry_prove_stop(run, op, "unsupported", "the prover cannot follow this %s",
                            op->source->opcode->text);
}

static bool run_warp(ferry_prove_run *run, ferry_prove_thread *lanes, unsigned count)
{
    for (bool released = true; released;) {
        for (unsigned lane = 0; lane < count; lane++) {
            if (!ferry_prove_thread_run(run, &lanes[lane])) {
                return false;
            }
        }
        released = false;
        if (!ferry_prove_warp_settle(run, lanes, count, &released)) {
            return false;
        }
    }
    return true;
}

/* Only a barrier for the whole block, with no vote, is known. */
static bool is_plain_barrier(const ferry_prove_run *run, const ferry_prove_path *path,
                             const ferry_op *op)
{
    const ferry_ptx_instruction *source = op->source;
    return FERRY_PTX_HAS(source->opcode, ".sync") && source->operand_count == 1 &&
           !ferry_prove_row(run, path, op->in[0]).expr;
}

/* Every thread has ended or waits. Sets `any` if some wait. */
static bool release_barrier(ferry_prove_run *run, ferry_prove_thread *threads, unsigned count,
                            bool *any)
{
    const ferry_op *first = NULL;
    uint32_t first_number = 0;
    for (unsigned i = 0; i < count; i++) {
        ferry_prove_path *path = ferry_prove_thread_waiting(&threads[i]);
        if (!path) {
            continue;
        }
        const ferry_op *op = &run->program->ops[path->op];
        if (op->role == FERRY_ROLE_BARRIER && !is_plain_barrier(run, path, op)) {
            return ferry_prove_stop_unsupported(run, op);
        }
        uint32_t number = (uint32_t)ferry_prove_row(run, path, op->in[0]).bits;
        first_number = first ? first_number : number;
        first = first ? first : op;
        if (op->role != FERRY_ROLE_BARRIER || number != first_number ||
            (op != first && (op->order | first->order) & FERRY_ORDER_ALIGNED)) {
            return ferry_prove_stop(run, op, "barrier",
                                    "a block's threads wait at different places");
        }
        path->op++;
        path->waiting = false;
    }
    run->clock.block_sync = ++run->clock.now;
    *any = first;
    return true;
}

static bool run_block(ferry_prove_run *run, ferry_prove_thread *threads, unsigned count)
{
    if (run->clock.now > UINT32_MAX / 2) {
        return ferry_prove_stop(run, NULL, "limit", "the launch has too many barriers");
    }
    run->clock.block_start = ++run->clock.now;
    for (unsigned i = 0; i < count; i++) {
        ferry_prove_thread_start(run, &threads[i], i);
    }
    bool going = true;
    for (bool waited = true; going && waited;) {
        for (unsigned first = 0; going && first < count; first += FERRY_LANES) {
            going = run_warp(run, threads + first,
                             count - first < FERRY_LANES ? count - first : FERRY_LANES);
        }
        going = going && release_barrier(run, threads, count, &waited);
    }
    for (unsigned i = 0; i < count; i++) {
        ferry_prove_thread_end(run, &threads[i]);
    }
    ferry_prove_area_clear(run->graph, &run->shared);
    return going;
}

static bool is_in_region(const ferry_prove_task *task, uint64_t address)
{
    for (size_t i = 0; i < task->region_count; i++) {
        if (address - task->regions[i].address < task->regions[i].size) {
            return true;
        }
    }
    return false;
}

/* What a port's own statics hold at this launch is not known, so they are left out. */
static void make_areas(ferry_prove_run *run)
{
    const ferry_prove_task *task = run->task;
    const ferry_machine_module *module = task->kernels[run->side]->module;
    for (uint32_t i = 0; i < task->region_count; i++) {
        *FERRY_APPEND(run->areas, run->area_count) =
            (ferry_prove_area){.region = task->regions[i], .number = i};
    }
    for (size_t i = 0; i < module->variable_count; i++) {
        const ferry_machine_variable *variable = &module->variables[i].public;
        uint64_t address = (uintptr_t)variable->address;
        if (address && !is_in_region(task, address)) {
            bool known = !ferry_starts_with(variable->name, FERRY_STATIC_PREFIX);
            *FERRY_APPEND(run->areas, run->area_count) = (ferry_prove_area){
                .region = {address, variable->size, known ? variable->address : NULL, NULL},
                .read_only = true};
        }
    }
    run->arguments = (ferry_prove_area){
        .region = task->arguments[run->side], .number = FERRY_PROVE_ARGUMENTS, .read_only = true};
    const ferry_cpu_reach *reach = &run->program->reach;
    uint64_t dynamic = task->launch.dynamic_shared_bytes;
    run->shared.region.address = FERRY_SHARED_START;
    run->shared.region.size =
        dynamic ? reach->dynamic_address + dynamic - FERRY_SHARED_START : reach->shared_bytes;
}

static void keep_first_line(void *text, const char *message)
{
    ferry_text_append(text, message, strcspn(message, "\n"));
}

static bool decode(ferry_prove_run *run)
{
    ferry_text message = {0};
    ferry_cpu_program *program = NULL;
    ferry_log_hook before = ferry_log_redirect(keep_first_line, &message);
    ferry_machine_lock();
    ferry_status status = ferry_cpu_program_get(run->task->kernels[run->side], &program);
    ferry_machine_unlock();
    ferry_log_redirect(before.sink, before.context);
    run->program = program;
    bool decoded = status == FERRY_OK ||
                   ferry_prove_stop(run, NULL, "unsupported", "%s", ferry_text_view(&message));
    free(message.data);
    return decoded;
}

bool ferry_prove_run_launch(ferry_expr_graph *graph, const ferry_prove_task *task,
                            ferry_prove_side side, ferry_prove_result *result, ferry_prove_run *run)
{
    *run = (ferry_prove_run){.graph = graph, .task = task, .result = result, .side = side};
    if (!decode(run) || !ferry_prove_find_live_rows(run)) {
        return false;
    }
    run->plans = ferry_alloc(run->program->op_count, sizeof *run->plans);
    make_areas(run);
    const uint32_t *grid = task->launch.grid, *shape = task->launch.block;
    unsigned count = shape[0] * shape[1] * shape[2];
    ferry_prove_thread *threads = ferry_alloc(count, sizeof *threads);
    bool going = true;
    for (uint64_t i = 0; going && i < (uint64_t)grid[0] * grid[1] * grid[2]; i++) {
        run->block[0] = i % grid[0];
        run->block[1] = i / grid[0] % grid[1];
        run->block[2] = i / grid[0] / grid[1];
        going = run_block(run, threads, count);
    }
    free(threads);
    return going;
}

void ferry_prove_run_close(ferry_prove_run *run)
{
    for (size_t i = 0; i < run->area_count; i++) {
        ferry_prove_area_clear(run->graph, &run->areas[i]);
    }
    ferry_prove_area_clear(run->graph, &run->arguments);
    free(run->areas);
    free(run->plans);
    free(run->live);
}
