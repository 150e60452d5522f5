#include "tune/part/bench.h"

#include "base/log.h"
#include "ptx/rewrite/branches.h"
#include "ptx/rewrite/repeat.h"
#include "ptx/rewrite/stores.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 8 << 20,
    FEWEST_REGISTERS = 32
};

static const ferry_stage_functions *const cuda = &ferry_stage_driver;

/* Does not wait for it. */
static ferry_status send(const ferry_tune_bench *bench, ferry_tune_capture *on,
                         const ferry_tune_contender *contender)
{
    const ferry_capture *capture = &on->stage.file.capture;
    const unsigned *grid = capture->grid, *block = capture->block;
    void *originals[FERRY_PARAMETER_LIMIT];
    void **values = on->arguments.pointers;
    CUfunction function = contender->loaded.function;
    if (contender->kind == FERRY_TUNE_ORIGINAL) {
        for (size_t i = 0; i < capture->parameter_count; i++) {
            originals[i] = capture->arguments + capture->parameters[i].offset;
        }
        values = originals;
        function = on->stage.function;
    } else if (contender->kind == FERRY_TUNE_FORM) {
        ferry_kernel_form_launch *launch = &on->arguments.form;
        ferry_kernel_form_plan(bench->writer.port, &contender->form, grid, block, values, launch);
        grid = launch->grid;
        block = contender->form.form.block;
        values = launch->pointers;
    }
    CUlaunchConfig config = {grid[0],  grid[1],  grid[2],         block[0],
                             block[1], block[2], capture->shared, .hStream = NULL};
    return ferry_stage_check(&on->stage, cuda->cuLaunchKernelEx(&config, function, values, NULL),
                             "this device will not launch it");
}

/* Hashes all that the kernel can write. To disturb it, flips the lowest bit of every four bytes. */
static ferry_status read_written(const ferry_tune_bench *bench, const ferry_stage *stage,
                                 bool disturb, ferry_hash *hash)
{
    const ferry_capture *capture = &stage->file.capture;
    ferry_hash chain[2] = {{""}};
    ferry_status status = ferry_stage_check(stage, cuda->cuCtxSynchronize(), "its kernel failed");
    for (size_t i = 0; i < capture->region_count; i++) {
        uint64_t size = capture->regions[i].written ? capture->regions[i].size : 0;
        for (uint64_t at = 0; at < size && status == FERRY_OK; at += PIECE_BYTES) {
            size_t length = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
            status = ferry_stage_read(stage, stage->bases[i] + at, length, bench->piece);
            for (size_t k = 0; disturb && k < length; k += 4) {
                bench->piece[k] ^= 1;
            }
            if (disturb && status == FERRY_OK) {
                status = ferry_stage_check(
                    stage, cuda->cuMemcpyHtoD(stage->bases[i] + at, bench->piece, length),
                    "its memory cannot be written");
            }
            chain[1] = ferry_hash_bytes(bench->piece, length);
            chain[0] = ferry_hash_bytes(chain, sizeof chain);
        }
    }
    *hash = chain[0];
    return status;
}

/* Gives the capture the memory that a check starts from. */
static ferry_status reset(const ferry_tune_bench *bench, ferry_tune_capture *on, ferry_hash *hash)
{
    ferry_status status = ferry_stage_rewind(&on->stage);
    ferry_hash unused;
    return status == FERRY_OK && (hash || on->disturbed)
               ? read_written(bench, &on->stage, on->disturbed, hash ? hash : &unused)
               : status;
}

/* The hash is "" after a panic. */
static ferry_status run(const ferry_tune_bench *bench, ferry_tune_capture *on,
                        const ferry_tune_contender *contender, ferry_hash *hash)
{
    ferry_status status = ferry_staged_port_arm(&on->stage, &contender->loaded);
    status = status == FERRY_OK ? send(bench, on, contender) : status;
    status = status == FERRY_OK ? read_written(bench, &on->stage, false, hash) : status;
    if (contender->loaded.panic && contender->loaded.panic->site) {
        *hash = (ferry_hash){""};
    }
    return status;
}

ferry_status ferry_tune_bench_check(ferry_tune_bench *bench, const ferry_tune_contender *contender,
                                    bool *same)
{
    ferry_status status = FERRY_OK;
    *same = true;
    for (size_t i = 0; i < bench->count && status == FERRY_OK && *same; i++) {
        ferry_tune_capture *on = &bench->captures[i];
        ferry_hash bits = {""};
        status = reset(bench, on, NULL);
        status = status == FERRY_OK ? run(bench, on, contender, &bits) : status;
        *same = strcmp(bits.hex, on->bits.hex) == 0;
    }
    return status;
}

/* A launch that finds its results already there would pass for a form that stores nothing. Safe
 * code stays in bounds on any data, so it is checked on other data. */
static ferry_status learn_bits(ferry_tune_bench *bench, ferry_tune_capture *on, bool *changes)
{
    ferry_hash before = {""};
    ferry_status status = reset(bench, on, &before);
    status = status == FERRY_OK ? run(bench, on, &bench->plain, &on->bits) : status;
    if (status == FERRY_OK && !*on->bits.hex) {
        ferry_text why = {0};
        ferry_panic_describe(&ferry_replay_kernel_file()->manifest, bench->plain.loaded.panic,
                             &why);
        ferry_log("cannot tune on %s: %s", on->stage.file.path, why.data);
        free(why.data);
        return FERRY_FAILED;
    }
    bool changed = strcmp(before.hex, on->bits.hex) != 0;
    if (status == FERRY_OK && !changed && bench->writer.port->kernel->track == FERRY_TRACK_SAFE) {
        ferry_hash bits = {""};
        on->disturbed = true;
        status = reset(bench, on, NULL);
        status = status == FERRY_OK ? read_written(bench, &on->stage, false, &before) : status;
        status = status == FERRY_OK ? run(bench, on, &bench->plain, &bits) : status;
        changed = on->disturbed = *bits.hex && strcmp(before.hex, bits.hex) != 0;
        on->bits = changed ? bits : on->bits;
    }
    *changes |= changed;
    return status;
}

static ferry_status stage_capture(ferry_tune_bench *bench, const char *path, ferry_tune_capture *on)
{
    ferry_status status = ferry_stage_open(path, NULL, &on->stage);
    const ferry_capture *capture = &on->stage.file.capture;
    ferry_text why = {0};
    if (status == FERRY_OK && !on->stage.port) {
        ferry_text_add(&why, "the port's parameters are not its kernel's");
    } else if (status == FERRY_OK) {
        ferry_staged_port_check(&on->stage, &why, &on->arguments);
        ferry_stage_keep_spares(&on->stage);
    }
    if (why.length) {
        status = ferry_fail(FERRY_MISMATCH, "cannot tune on %s: %s", path, why.data);
    }
    if (capture->cooperative || capture->cluster[0]) {
        bench->obstacle = "its launch is cooperative, or in clusters";
    }
    free(why.data);
    return status;
}

static ferry_status open_writer(ferry_tune_bench *bench)
{
    ferry_text code = {0};
    ferry_ptx_module module = {0};
    ferry_kernel_forms_plain_code(ferry_replay_kernel_file(), &code);
    ferry_status status = ferry_ptx_module_parse(code.data, code.length, &module);
    if (status == FERRY_OK) {
        bench->writer = ferry_kernel_form_writer_open(
            ferry_replay_find_port(&bench->captures->stage.file.capture), code.data, &module);
        bench->obstacle = bench->obstacle ? bench->obstacle : bench->writer.obstacle;
    }
    ferry_ptx_module_free(&module);
    free(code.data);
    return status;
}

static ferry_status allow_shared(const ferry_tune_bench *bench,
                                 const ferry_tune_contender *contender)
{
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < bench->count && status == FERRY_OK; i++) {
        status = ferry_stage_allow_shared(&bench->captures[i].stage, contender->loaded.function);
    }
    return status;
}

static int attribute_of(CUfunction function, CUfunction_attribute id)
{
    int value = 0;
    cuda->cuFuncGetAttribute(&value, id, function);
    return value;
}

/* As a swap does: with a cap on registers only if the block needs one. */
static ferry_status load_plain(const ferry_tune_bench *bench, const char *ptx,
                               ferry_tune_contender *plain)
{
    const ferry_stage *first = &bench->captures->stage;
    const unsigned *block = first->file.capture.block;
    const char *entry = bench->writer.port->entry;
    ferry_status status = ferry_staged_port_load_capped(first, ptx, entry, 0, &plain->loaded);
    if (status == FERRY_OK &&
        attribute_of(plain->loaded.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) <
            (int)(block[0] * block[1] * block[2])) {
        status = ferry_staged_port_load(first, ptx, entry, &plain->loaded);
    }
    return status == FERRY_OK ? allow_shared(bench, plain) : status;
}

static ferry_status try_plain(ferry_tune_bench *bench)
{
    const ferry_stage *first = &bench->captures->stage;
    ferry_status status =
        ferry_stage_check(first, cuda->cuMemHostAlloc((void **)&bench->piece, PIECE_BYTES, 0),
                          "the host has no room");
    status =
        status == FERRY_OK ? load_plain(bench, bench->writer.isolated.data, &bench->plain) : status;
    bool changes = false;
    bool same = false;
    for (size_t i = 0; i < bench->count && status == FERRY_OK; i++) {
        status = learn_bits(bench, &bench->captures[i], &changes);
    }
    status = status == FERRY_OK ? ferry_tune_bench_check(bench, &bench->plain, &same) : status;
    bench->obstacle = !same      ? "its own bits differ from run to run"
                      : !changes ? "it changes nothing in these captures"
                                 : NULL;
    return status;
}

ferry_status ferry_tune_bench_open(char *const *paths, size_t count, ferry_tune_bench *bench)
{
    *bench = (ferry_tune_bench){ferry_alloc(count, sizeof *bench->captures), count,
                                .plain.kind = FERRY_TUNE_PLAIN};
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        status = stage_capture(bench, paths[i], &bench->captures[i]);
    }
    status = status == FERRY_OK ? open_writer(bench) : status;
    return status == FERRY_OK && !bench->obstacle ? try_plain(bench) : status;
}

bool ferry_tune_bench_write(ferry_tune_bench *bench, const ferry_ptx_form *form, ferry_text *ptx,
                            ferry_tune_contender *contender)
{
    *contender = (ferry_tune_contender){.kind = FERRY_TUNE_FORM};
    ferry_text definition = {0};
    bool valid = !ferry_kernel_form_write(&bench->writer, form, 0, 0, &bench->arena, &definition,
                                          &contender->form);
    for (size_t i = 0; i < bench->count && valid; i++) {
        ferry_tune_capture *on = &bench->captures[i];
        const ferry_capture *capture = &on->stage.file.capture;
        valid = ferry_kernel_form_plan(bench->writer.port, &contender->form, capture->grid,
                                       capture->block, on->arguments.pointers, &on->arguments.form);
    }
    if (valid) {
        contender->form.form.repeated = bench->writer.of_copy;
        contender->form.form.uniform = contender->form.recipe.count;
        ferry_text_printf(ptx, "%s%s", bench->writer.shared.data, definition.data);
    }
    free(definition.data);
    return valid;
}

ferry_status ferry_tune_bench_load(const ferry_tune_bench *bench, const char *ptx,
                                   ferry_tune_contender *contender)
{
    cuda->cuCtxSetCurrent(cuda->context);
    ferry_status status = ferry_staged_port_load_capped(
        &bench->captures->stage, ptx, contender->form.entry, 0, &contender->loaded);
    return status == FERRY_OK ? allow_shared(bench, contender) : status;
}

/* A swap may hold the copy to the original's registers, so a form has to beat the faster of the
 * two. */
static ferry_status try_fewer_registers(ferry_tune_bench *bench, const char *ptx)
{
    const ferry_stage *first = &bench->captures->stage;
    int registers = (attribute_of(first->function, CU_FUNC_ATTRIBUTE_NUM_REGS) + 7) / 8 * 8;
    registers = registers > FEWEST_REGISTERS ? registers : FEWEST_REGISTERS;
    if (attribute_of(bench->plain.loaded.function, CU_FUNC_ATTRIBUTE_NUM_REGS) <= registers) {
        return FERRY_OK;
    }
    ferry_tune_contender capped = {.kind = FERRY_TUNE_PLAIN};
    ferry_status status = ferry_staged_port_load_capped(first, ptx, bench->writer.port->entry,
                                                        (uintptr_t)registers, &capped.loaded);
    status = status == FERRY_OK ? allow_shared(bench, &capped) : status;
    if (status == FERRY_OK) {
        status =
            ferry_tune_bench_time(bench, (ferry_tune_contender *[]){&bench->plain, &capped}, 2, 3);
    }
    if (status == FERRY_OK &&
        ferry_tune_median(&capped.times) < ferry_tune_median(&bench->plain.times)) {
        bench->plain = capped;
    }
    return status;
}

/* The plain port has run to its end on each capture, so the checks that are dropped would pass. */
ferry_status ferry_tune_bench_repeat(ferry_tune_bench *bench, bool *found, bool *fewer_checks)
{
    const ferry_kernel_port *port = bench->writer.port;
    const ferry_text *code = &bench->writer.isolated;
    ferry_ptx_repeat repeat = {0};
    *found = ferry_kernel_form_write_copy(port, code, NULL, &repeat);
    *fewer_checks = repeat.drops_checks;
    ferry_status status = FERRY_OK;
    if (*found) {
        ferry_kernel_form_writer_free(&bench->writer);
        bench->writer = ferry_kernel_form_writer_of_copy(port, repeat.text.data);
        /* A form must beat the copy as a swap runs it, and only that gets these rewrites. */
        ferry_ptx_group_stores(&repeat.text);
        ferry_ptx_write_branches(&repeat.text);
        status = load_plain(bench, repeat.text.data, &bench->plain);
        status = status == FERRY_OK ? try_fewer_registers(bench, repeat.text.data) : status;
    }
    ferry_ptx_repeat_free(&repeat);
    return status;
}

static ferry_status send_between(const ferry_tune_bench *bench, ferry_tune_capture *on,
                                 const ferry_tune_contender *contender, CUevent events[2])
{
    ferry_status status = ferry_stage_rewind(&on->stage);
    CUresult result = cuda->cuEventCreate(&events[0], 0);
    result = result ? result : cuda->cuEventCreate(&events[1], 0);
    result = result ? result : cuda->cuEventRecord(events[0], NULL);
    status = status == FERRY_OK ? send(bench, on, contender) : status;
    result = result ? result : cuda->cuEventRecord(events[1], NULL);
    return status == FERRY_OK ? ferry_stage_check(&on->stage, result, "it cannot be timed")
                              : status;
}

/* All launches are sent before any is waited for, so the device does not wait for the host. */
ferry_status ferry_tune_bench_time(ferry_tune_bench *bench, ferry_tune_contender *const *contenders,
                                   size_t count, size_t runs)
{
    const ferry_stage *first = &bench->captures->stage;
    size_t launches = runs * count * bench->count;
    CUevent(*events)[2] = ferry_alloc(launches, sizeof *events);
    ferry_status status = FERRY_OK;
    for (size_t i = 0; i < count && status == FERRY_OK; i++) {
        contenders[i]->times = (ferry_tune_times){.count = runs};
        status = ferry_staged_port_arm(first, &contenders[i]->loaded);
    }
    for (size_t i = 0; i < launches && status == FERRY_OK; i++) {
        status = send_between(bench, &bench->captures[i % bench->count],
                              contenders[i / bench->count % count], events[i]);
    }
    if (status == FERRY_OK) {
        status = ferry_stage_check(first, cuda->cuCtxSynchronize(), "its kernel failed");
    }
    for (size_t i = 0; i < launches && status == FERRY_OK; i++) {
        float milliseconds = 0;
        status = ferry_stage_check(
            first, cuda->cuEventElapsedTime(&milliseconds, events[i][0], events[i][1]),
            "it cannot be timed");
        contenders[i / bench->count % count]->times.runs[i / bench->count / count] +=
            1000 * (double)milliseconds;
        cuda->cuEventDestroy(events[i][0]);
        cuda->cuEventDestroy(events[i][1]);
    }
    free(events);
    return status;
}
