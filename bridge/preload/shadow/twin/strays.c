#include "preload/shadow/twin/strays.h"

#include "ptx/rewrite/twin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ADDRESS_OF(stray) ((stray) & ((UINT64_C(1) << FERRY_STRAY_KIND_SHIFT) - 1))

enum {
    PAGE = 4096 /* where one byte can be written, this much around it can be read */
};

static int by_address(const void *left, const void *right)
{
    uint64_t a = ADDRESS_OF(*(const uint64_t *)left), b = ADDRESS_OF(*(const uint64_t *)right);
    return (a > b) - (a < b);
}

static bool holds(ferry_range range, uint64_t address)
{
    return address - range.start < range.size;
}

/* The port's statics, and the report of its panics. */
static bool find_own(const ferry_preload_trial *trial, uint64_t address, ferry_range *range)
{
    const ferry_ptx_survey *survey = &trial->rust.twins->survey;
    ferry_home home = ferry_handle_home(ferry_handle_identify(trial->rust.call->function));
    for (size_t i = 0; i < survey->variable_count; i++) {
        const ferry_ptx_variable *variable = &survey->module->variables[survey->variables[i]];
        if (variable->space == FERRY_PTX_GLOBAL &&
            ferry_home_variable(home, variable->name, range) == CUDA_SUCCESS &&
            holds(*range, address)) {
            return true;
        }
    }
    ferry_panic_report *report = trial->site->context->panic;
    CUdeviceptr mapped = 0;
    bool has = report && ferry_driver.cuMemHostGetDevicePointer(&mapped, report, 0) == CUDA_SUCCESS;
    *range = (ferry_range){mapped, has ? sizeof *report : 0};
    return holds(*range, address);
}

static bool is_borrowed(const ferry_workspace *workspace, uint64_t address)
{
    bool borrowed = false;
    for (size_t i = 0; i < FERRY_ROOM_COUNT; i++) {
        borrowed |=
            holds((ferry_range){workspace->rooms[i].start, workspace->rooms[i].bytes}, address);
    }
    return borrowed;
}

/* The best name for an allocation: a way in that was taken to be only read, a variable, or a
 * pointer at any offset in the arguments. */
static ferry_root find_root(const ferry_preload_trial *trial, ferry_range allocation)
{
    const ferry_footprint *footprint = &trial->footprint;
    for (size_t i = 0; i < footprint->root_count; i++) {
        if (holds(allocation, footprint->roots[i].address)) {
            return footprint->roots[i];
        }
    }
    const ferry_strings *variables = &trial->origin->variables;
    for (size_t i = 0; i < variables->count; i++) {
        ferry_range range;
        if (ferry_origin_variable(trial->origin, variables->items[i], &range) &&
            range.start == allocation.start) {
            return (ferry_root){range.start, .variable = variables->items[i]};
        }
    }
    const ferry_layout *layout = &trial->site->original->layout;
    for (size_t i = 0; i < layout->count; i++) {
        for (size_t at = 0; at + sizeof(uint64_t) <= layout->slots[i].size; at++) {
            uint64_t word;
            memcpy(&word, (const char *)trial->arguments[i] + at, sizeof word);
            if (holds(allocation, word)) {
                return (ferry_root){word, .offset = (uint32_t)(layout->slots[i].offset + at)};
            }
        }
    }
    return (ferry_root){allocation.start, .hidden = true};
}

/* The driver knows nothing of the device's heap or of the host's own memory. Pages that adjoin
 * become one region. */
static void add_page(ferry_footprint *footprint, uint64_t address, uint8_t stores)
{
    ferry_range page = {address / PAGE * PAGE, PAGE};
    const ferry_region *before = ferry_footprint_find(footprint, page.start - 1);
    bool continues = before && before->unplaced;
    ferry_range range = {page.start - continues, PAGE + continues};
    ferry_footprint_add_region(footprint, (ferry_region){range, .unplaced = true})->unplaced = true;
    ferry_footprint_find(footprint, address)->written = true;
    if (!continues) {
        ferry_footprint_add_written(footprint,
                                    (ferry_root){address, .hidden = true, .stores = stores});
    }
}

static bool place(ferry_preload_trial *trial, bool by_port, uint64_t address, uint8_t stores,
                  ferry_text *why)
{
    ferry_footprint *footprint = &trial->footprint;
    ferry_range range;
    if (by_port && find_own(trial, address, &range)) {
        ferry_footprint_add_region(footprint, (ferry_region){range, .written = true, .own = true});
        return true;
    }
    bool borrowed = is_borrowed(trial->workspace, address);
    if (!borrowed && ferry_call_find_allocation(NULL, address, &range)) {
        ferry_root root = find_root(trial, range);
        root.stores = stores;
        return ferry_footprint_add_written(footprint, root);
    }
    /* The original would write there in a plain run too. Where only the port does, there may be no
     * memory at all, and looking would end the program. */
    if (borrowed || address < PAGE || (by_port && !trial->canary)) {
        ferry_text_printf(why, "the %s writes to %#" PRIx64 ", which is in no allocation%s",
                          by_port ? "port" : "original", address,
                          by_port ? ", and where the original does not write. That is a bug in the "
                                    "port, whose line --device cpu --check gives"
                                  : "");
        return false;
    }
    add_page(footprint, address, stores);
    return true;
}

bool ferry_strays_place(ferry_preload_trial *trial, const ferry_runner *runner, ferry_text *why)
{
    uint64_t *strays = ferry_alloc(FERRY_STRAY_SLOTS, sizeof *strays);
    ferry_workspace_fetch(trial->workspace, strays, FERRY_STATE_AT(trial->workspace, strays),
                          FERRY_STRAY_SLOTS * sizeof *strays);
    qsort(strays, FERRY_STRAY_SLOTS, sizeof *strays, by_address);
    bool by_port = runner == &trial->rust;
    uint64_t last = ADDRESS_OF(strays[FERRY_STRAY_SLOTS - 1]);
    bool placed = last != FERRY_PTX_TWIN_NOT_A_MEMBER && last != FERRY_PTX_TWIN_UNDEFINED_MATRIX;
    if (last == FERRY_PTX_TWIN_UNDEFINED_MATRIX) {
        ferry_text_printf(why,
                          "in the %s, a warp stores a matrix without all of its lanes, from "
                          "different addresses, or with a stride that is no multiple of 16 bytes. "
                          "That is undefined",
                          by_port ? "port" : "original");
    } else if (!placed) {
        ferry_text_printf(why,
                          "in the %s, a lane shuffles, votes or syncs with a mask that leaves it "
                          "out. That is undefined, and --device cpu --check gives the line",
                          by_port ? "port" : "original");
    }
    bool grown = false;
    for (size_t i = 0; i < FERRY_STRAY_SLOTS && placed; i++) {
        const ferry_region *known = ferry_footprint_find(&trial->footprint, ADDRESS_OF(strays[i]));
        if (strays[i] && !(known && known->written)) {
            uint8_t stores = by_port ? 0 : (uint8_t)(strays[i] >> FERRY_STRAY_KIND_SHIFT);
            grown = placed = place(trial, by_port, ADDRESS_OF(strays[i]), stores, why);
        }
    }
    if (placed && !grown) {
        ferry_text_printf(why, "a store of the %s is misaligned, or lies across two allocations",
                          by_port ? "port" : "original");
    }
    free(strays);
    return grown;
}
