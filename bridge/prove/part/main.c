/* ferry-prove: stages a capture on the CPU device, whose memory is the host's, and gives it to the
 * prover. What it sets up lasts as long as the process. */
#include "base/log.h"
#include "base/number.h"
#include "base/path.h"
#include "cpu/machine/module.h"
#include "protocol/proof.h"
#include "prove/part/contents.h"
#include "replay/vary/port_launch.h"

#include <stdlib.h>
#include <string.h>

#define TRIALS (1 << 18)

typedef struct {
    ferry_stage stage;
    uint8_t **contents;
    ferry_prove_region *regions;
    ferry_kernel_arguments port_arguments;
    ferry_prove_task task;
} setting;

static ferry_status load_kernel(const setting *self, const ferry_text *ptx, const char *name,
                                const ferry_machine_kernel **kernel)
{
    ferry_machine_module *module;
    ferry_status status = ferry_machine_module_load(ferry_text_view(ptx), ptx->length, 0, &module);
    for (size_t i = 0; status == FERRY_OK && name && i < ferry_machine_kernel_count(module); i++) {
        if (strcmp(ferry_machine_kernel_at(module, i)->name, name) == 0) {
            *kernel = ferry_machine_kernel_at(module, i);
            return FERRY_OK;
        }
    }
    return status != FERRY_OK
               ? status
               : ferry_fail(FERRY_MISMATCH, "cannot prove %s: no PTX kernel takes its parameters",
                            self->stage.file.path);
}

/* The original's code is to find its variables where the stage has put them. */
static void move_variables(const ferry_stage *stage, ferry_machine_module *module)
{
    const ferry_capture *capture = &stage->file.capture;
    for (size_t i = 0; i < module->variable_count; i++) {
        ferry_machine_variable *variable = &module->variables[i].public;
        for (size_t k = 0; variable->address && k < capture->region_count; k++) {
            if (stage->bases[k] && ferry_same_text(capture->regions[k].variable, variable->name)) {
                variable->address = (void *)(uintptr_t)stage->bases[k];
            }
        }
    }
}

static ferry_status load_kernels(setting *self)
{
    const ferry_capture *capture = &self->stage.file.capture;
    const ferry_machine_kernel **kernels = self->task.kernels;
    ferry_text ptx = {0};
    ferry_stage_read_ptx(&self->stage, &ptx);
    ferry_status status = load_kernel(self, &ptx, capture->symbol, &kernels[FERRY_PROVE_ORIGINAL]);
    free(ptx.data);
    if (status != FERRY_OK) {
        return status;
    }
    move_variables(&self->stage, kernels[FERRY_PROVE_ORIGINAL]->module);
    return load_kernel(self, &ferry_replay_kernel_file()->text, ferry_replay_entry(capture),
                       &kernels[FERRY_PROVE_PORT]);
}

/* The port gets what a swap would give it: the program's arguments, then lengths and addresses. */
static ferry_status set_arguments(setting *self)
{
    const ferry_capture *capture = &self->stage.file.capture;
    const ferry_machine_kernel *port = self->task.kernels[FERRY_PROVE_PORT];
    const uint8_t *given = self->contents[capture->region_count];
    self->task.arguments[FERRY_PROVE_ORIGINAL] = (ferry_prove_region){
        0, capture->argument_bytes, (const uint8_t *)capture->arguments, given};
    ferry_text why = {0};
    size_t count = self->stage.port ? ferry_kernel_entry_parameters(self->stage.port)
                                    : capture->parameter_count;
    bool fits = ferry_staged_port_check(&self->stage, &why, &self->port_arguments) &&
                port->parameter_count == count;
    uint8_t *bytes = ferry_alloc(port->parameter_bytes, 1);
    uint8_t *contents =
        memset(ferry_alloc(port->parameter_bytes, 1), FERRY_PROVE_FIXED, port->parameter_bytes);
    self->task.arguments[FERRY_PROVE_PORT] =
        (ferry_prove_region){0, port->parameter_bytes, bytes, contents};
    for (size_t i = 0; fits && i < port->parameter_count; i++) {
        ferry_machine_parameter own = port->parameters[i];
        bool programs = i < capture->parameter_count;
        fits = programs ? own.offset == capture->parameters[i].offset &&
                              own.size == capture->parameters[i].size
                        : own.size == sizeof(uint64_t);
        if (fits) {
            memcpy(bytes + own.offset, self->port_arguments.pointers[i], own.size);
        }
        if (fits && programs) {
            memcpy(contents + own.offset, given + own.offset, own.size);
        }
    }
    ferry_status status =
        fits ? FERRY_OK
             : ferry_fail(FERRY_MISMATCH, "cannot prove %s: %s", self->stage.file.path,
                          why.length ? why.data : "the port's parameters lie in other places");
    free(why.data);
    return status;
}

static void set_launch(setting *self)
{
    const ferry_capture *capture = &self->stage.file.capture;
    self->regions = ferry_alloc(capture->region_count, sizeof *self->regions);
    for (size_t i = 0; i < capture->region_count; i++) {
        uint64_t base = self->stage.bases[i];
        self->regions[i] =
            (ferry_prove_region){base, base ? capture->regions[i].size : 0,
                                 (const uint8_t *)(uintptr_t)base, self->contents[i]};
    }
    self->task.regions = self->regions;
    self->task.region_count = capture->region_count;
    memcpy(self->task.launch.grid, capture->grid, sizeof capture->grid);
    memcpy(self->task.launch.block, capture->block, sizeof capture->block);
    self->task.launch.dynamic_shared_bytes = capture->shared;
}

/* The process holds the capture's memory, and as much again for its contents. */
static bool fits_in_memory(const char *path, uint64_t *bytes)
{
    ferry_capture_file file;
    bool fits = true;
    if (ferry_capture_open(path, &file) == FERRY_OK) {
        for (size_t i = 0; i < file.capture.region_count && fits; i++) {
            uint64_t size = file.capture.regions[i].size;
            fits = size < UINT32_MAX && 2 * size < *bytes;
            *bytes -= fits ? 2 * size : 0;
        }
        ferry_capture_close(&file);
    }
    return fits;
}

static json_t *encode_candidates(const ferry_prove_result *result)
{
    json_t *candidates = json_array();
    for (size_t i = 0; i < result->candidate_count; i++) {
        json_t *changes = json_array();
        for (size_t k = 0; k < result->candidates[i].count; k++) {
            ferry_variation_change change = result->candidates[i].changes[k];
            json_array_append_new(
                changes, json_pack("[IIII]", (json_int_t)change.region, (json_int_t)change.size,
                                   (json_int_t)change.offset, (json_int_t)change.bits));
        }
        json_array_append_new(candidates, changes);
    }
    return candidates;
}

static ferry_status write_result(const setting *self, const ferry_prove_result *result)
{
    char *element = result->in_memory
                        ? ferry_prove_element_name(&self->stage, result->region, result->offset)
                        : NULL;
    char *ignored = result->lopsided ? ferry_prove_element_name(&self->stage, result->input_region,
                                                                result->input_offset)
                                     : NULL;
    const ferry_document_member members[] = {
        {"obstacle", ferry_document_text(result->obstacle)},
        {"reason", ferry_document_text(result->reason)},
        {"place", ferry_document_text(result->place)},
        {"element", ferry_document_text(element)},
        {"ignored", ferry_document_text(ignored)},
        {"values", ferry_document_count(result->values)},
        {"floats", ferry_document_count(result->floats)},
        {"untyped", ferry_document_count(result->untyped)},
        {"port_races", json_boolean(result->port_races)},
        {"fusable", json_boolean(result->fusable)},
        {"approximate", json_boolean(result->approximate)},
    };
    char *path = ferry_path_join(ferry_replay_plan()->records, FERRY_PROOF_RESULT);
    ferry_status status = ferry_document_write(
        json_pack("{ss si so so}", "format", FERRY_PROOF_FORMAT, "version", FERRY_PROOF_VERSION,
                  "proof", ferry_document_object(members, FERRY_COUNT_OF(members)), "candidates",
                  encode_candidates(result)),
        path);
    free(path);
    free(ignored);
    free(element);
    return status;
}

static ferry_status prove(setting *self, const char *path)
{
    if (!fits_in_memory(path, &self->task.bytes)) {
        return write_result(self, &(ferry_prove_result){
                                      .obstacle = "limit",
                                      .reason = "it needs more memory than --memory-limit gives"});
    }
    ferry_status status = ferry_stage_open(path, NULL, &self->stage);
    status = status == FERRY_OK ? load_kernels(self) : status;
    if (status == FERRY_OK) {
        self->contents = ferry_prove_contents(&self->stage);
        set_launch(self);
        status = set_arguments(self);
    }
    if (status != FERRY_OK) {
        return status;
    }
    ferry_prove_result result = ferry_prove_kernels(&self->task);
    status = write_result(self, &result);
    ferry_prove_result_free(&result);
    return status;
}

int main(int argc, char **argv)
{
    static setting self;
    uint64_t seconds, mebibytes;
    if (argc != 4 || ferry_parse_count(argv[1], &seconds) ||
        ferry_parse_count(argv[2], &mebibytes) || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "this program is a part of ferry prove");
    }
    self.task.trials = TRIALS;
    self.task.seconds = (double)seconds;
    self.task.bytes = (mebibytes < UINT32_MAX ? mebibytes : UINT32_MAX) << 20;
    return prove(&self, argv[3]) == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
