#include "replay/vary/guide.h"

#include "program/probed_ports.h"
#include "ptx/rewrite/probes.h"

#include <stdlib.h>
#include <string.h>

static size_t count_ways(const ferry_ptx_survey *survey, ferry_ptx_probing probing)
{
    size_t count;
    free(ferry_ptx_ways(survey, probing, &count));
    return count <= FERRY_GUIDE_MOST_WAYS ? count : 0;
}

/* Adds the probed port to `ptx`, and gives the number of its ways. */
static size_t probe_port(const char *entry, ferry_text *ptx)
{
    ferry_probed_ports probed;
    ferry_ptx_module module;
    size_t ways = 0;
    if (ferry_probed_ports_read(ferry_replay_kernel_file(), &probed) &&
        ferry_ptx_module_parse(probed.ptx.data, probed.ptx.length, &module) == FERRY_OK) {
        ferry_ptx_survey survey = ferry_ptx_survey_of(&module, entry);
        ways = count_ways(&survey, FERRY_PTX_PROBE_MARKS);
        ferry_ptx_probes_add(&probed.ptx, entry, FERRY_PTX_PROBE_MARKS, ptx);
        ferry_ptx_survey_free(&survey);
        ferry_ptx_module_free(&module);
    }
    ferry_probed_ports_free(&probed);
    return ways;
}

void ferry_guide_open(const ferry_stage *stage, const char *entry, const ferry_text *ptx,
                      const ferry_ptx_survey *original, ferry_guide *guide)
{
    ferry_text port = {0}, cpp = {0};
    *guide = (ferry_guide){.port_ways = probe_port(entry, &port),
                           .original_ways = count_ways(original, FERRY_PTX_PROBE_BRANCHES)};
    if (guide->original_ways) {
        ferry_ptx_probes_add(ptx, stage->file.capture.symbol, FERRY_PTX_PROBE_BRANCHES, &cpp);
    }
    if ((guide->port_ways || guide->original_ways) &&
        ferry_stage_open(stage->file.path, cpp.data, &guide->stage) != FERRY_OK) {
        guide->port_ways = guide->original_ways = 0;
    }
    if (guide->port_ways &&
        ferry_staged_port_load(&guide->stage, port.data, entry, &guide->port) != FERRY_OK) {
        guide->port_ways = 0;
    }
    free(cpp.data);
    free(port.data);
}

static bool has_more(const char *taken, size_t ways)
{
    return ways && (!*taken || strchr(taken, '0'));
}

static ferry_status collect(const ferry_stage *stage, CUmodule module, size_t ways, char *taken,
                            bool *any_new)
{
    CUdeviceptr probes = 0;
    ferry_stage_driver.cuModuleGetGlobal(&probes, NULL, module, FERRY_PTX_PROBES);
    char *seen = ferry_alloc(ways, 1);
    ferry_status status = ferry_stage_read(stage, probes, ways, seen);
    for (size_t i = 0; i < ways && status == FERRY_OK; i++) {
        *any_new |= seen[i] && taken[i] != '1';
        taken[i] = seen[i] || taken[i] == '1' ? '1' : '0';
    }
    free(seen);
    return status;
}

static ferry_status measure_original(ferry_guide *guide, ferry_image *image, char *taken,
                                     bool *any_new)
{
    ferry_stage *stage = &guide->stage;
    ferry_status status = ferry_image_upload(image, stage);
    status = status == FERRY_OK ? ferry_stage_launch(stage) : status;
    return status == FERRY_OK ? collect(stage, stage->module, guide->original_ways, taken, any_new)
                              : status;
}

static ferry_status measure_port(ferry_guide *guide, ferry_image *image, char *taken, bool *any_new)
{
    static ferry_kernel_arguments arguments;
    ferry_stage *stage = &guide->stage;
    ferry_text why = {0};
    ferry_status status = ferry_image_upload(image, stage);
    if (status == FERRY_OK && ferry_staged_port_check(stage, &why, &arguments)) {
        status = ferry_staged_port_launch(stage, &guide->port, &arguments);
    }
    free(why.data);
    return status == FERRY_OK ? collect(stage, guide->port.module, guide->port_ways, taken, any_new)
                              : status;
}

ferry_status ferry_guide_measure(ferry_guide *guide, ferry_image *image, ferry_guide_taken *taken,
                                 bool *any_new)
{
    ferry_status status = FERRY_OK;
    if (has_more(taken->port, guide->port_ways)) {
        status = measure_port(guide, image, taken->port, any_new);
    }
    if (status == FERRY_OK && has_more(taken->original, guide->original_ways)) {
        status = measure_original(guide, image, taken->original, any_new);
    }
    return status;
}
