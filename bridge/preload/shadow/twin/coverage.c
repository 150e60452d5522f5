#include "preload/shadow/twin/coverage.h"

#include "preload/faults.h"
#include "preload/shadow/shadow.h"
#include "program/probed_ports.h"

#include <stdlib.h>
#include <string.h>

/* A launch that is measured costs about three that are only compared. So each kernel has an
 * allowance of threads times instructions, within which all its launches are measured. After that,
 * the gap from one to the next grows until a new branch is taken. The longest is a prime, so that
 * it meets each stage of a time step. */
#define ALLOWANCE 0x1p23
#define LEAST_WORK 0x1p14
static const unsigned gaps[] = {1, 4, 15, 47};

typedef struct {
    ferry_twins *twins; /* NULL if it is not measured */
    size_t ways;
    char *taken, *places;
    char *seen; /* the probes of the launch at hand */
    bool collected;
} kernel_state;

typedef struct ferry_preload_coverage_state {
    kernel_state sides[FERRY_PROBED_SIDES];
    double work;
    uint64_t next; /* the compared launch, from 0, that is to be measured next */
    size_t gap;    /* among `gaps` */
} state;

/* The probed copy of the kernel file. Its text is empty if there is none. */
static ferry_probed_ports copy;
static ferry_origin copy_origin;

static void read_copy(const ferry_session *session)
{
    if (!copy_origin.serial && ferry_probed_ports_read(&session->kernels, &copy)) {
        copy_origin.ptx = copy.ptx;
        ferry_ptx_module_parse(copy.ptx.data, copy.ptx.length, &copy_origin.module);
    }
    copy_origin.serial = UINT64_MAX;
}

/* The copy has variables of its own, which cannot follow the port's or hold addresses. */
static const char *find_port_obstacle(const ferry_ptx_survey *survey)
{
    for (size_t i = 0; i < survey->variable_count; i++) {
        const ferry_ptx_variable *variable = &survey->module->variables[survey->variables[i]];
        if (variable->relocation_count || ferry_starts_with(variable->name, FERRY_STATIC_PREFIX)) {
            return "it has a static, or a table of addresses";
        }
    }
    return survey->obstacle;
}

static void describe(kernel_state *side, ferry_twins *twins, ferry_ptx_probing probing)
{
    twins->probing = probing;
    ferry_ptx_way *ways = ferry_ptx_ways(&twins->survey, probing, &side->ways);
    ferry_text places = {0};
    bool placed = probing == FERRY_PTX_PROBE_MARKS;
    for (const ferry_ptx_way *way = ways; way < ways + side->ways; way++) {
        if (probing == FERRY_PTX_PROBE_MARKS && way->number < copy.places.count) {
            ferry_text_add(&places, copy.places.items[way->number]);
        } else if (way->path) {
            ferry_text_printf(&places, "%u 0 %s", way->line, way->path);
            placed = true;
        }
        ferry_text_add(&places, "\n");
    }
    side->twins = twins;
    side->places = placed ? ferry_text_take(&places) : NULL;
    side->taken = ferry_alloc(side->ways + 1, 1);
    for (size_t i = 0; i < side->ways; i++) {
        side->taken[i] = '0';
    }
    side->seen = ferry_alloc(side->ways + 1, 1);
    free(places.data);
    free(ways);
}

static state *start(const ferry_preload_trial *trial)
{
    const ferry_original *original = trial->site->original;
    state *made = ferry_alloc(1, sizeof *made);
    read_copy(trial->site->session);
    ferry_twins *port = ferry_twins_of(&copy_origin, original->port->entry);
    const char *why_not = port->survey.kernel ? find_port_obstacle(&port->survey)
                          : original->port->kernel && original->port->kernel->foreign
                              ? "another compiler made it"
                              : "its kernel file has no probes; build it again with ferry build";
    original->shadow->record.coverage.why_not = why_not;
    if (!why_not) {
        describe(&made->sides[FERRY_PROBED_PORT], port, FERRY_PTX_PROBE_MARKS);
    }
    if (trial->observed) {
        describe(&made->sides[FERRY_PROBED_ORIGINAL], trial->cpp.twins, FERRY_PTX_PROBE_BRANCHES);
    }
    return made;
}

static double work_of(const ferry_preload_trial *trial)
{
    const ferry_ptx_function *kernel = trial->rust.twins->survey.kernel;
    double work =
        (kernel ? (double)kernel->instruction_count : 1) * ferry_call_threads(trial->site->call);
    return work > LEAST_WORK ? work : LEAST_WORK;
}

bool ferry_preload_coverage_choose(ferry_preload_trial *trial)
{
    ferry_shadow *shadow = trial->site->original->shadow;
    uint64_t plan = trial->site->session->plan.shadow.coverage;
    if (!plan || trial->canary) {
        return false;
    }
    state *own = shadow->coverage = shadow->coverage ? shadow->coverage : start(trial);
    own->work += work_of(trial);
    trial->measured = plan == FERRY_COVERAGE_ALL || own->work <= ALLOWANCE ||
                      shadow->record.compared >= own->next;
    const ferry_runner *runners[] = {
        [FERRY_PROBED_PORT] = &trial->rust, [FERRY_PROBED_ORIGINAL] = &trial->cpp};
    bool any = false;
    for (int i = 0; i < FERRY_PROBED_SIDES && trial->measured; i++) {
        kernel_state *side = &own->sides[i];
        /* The program may have loaded the original anew. */
        bool is_there = side->twins && (i == FERRY_PROBED_PORT || side->twins == trial->cpp.twins);
        side->collected = is_there && !strchr(side->taken, '0');
        trial->probed[i] = *runners[i];
        trial->probed[i].twins = is_there && !side->collected ? side->twins : NULL;
        any |= is_there && !side->collected;
    }
    return any;
}

void ferry_preload_coverage_collect(ferry_preload_trial *trial, int side, CUresult result)
{
    ferry_shadow *shadow = trial->site->original->shadow;
    kernel_state *own = &shadow->coverage->sides[side];
    if (result == CUDA_SUCCESS) {
        ferry_workspace_fetch(trial->workspace, own->seen, own->twins->probes, own->ways);
        own->collected = !trial->workspace->error;
        return;
    }
    ferry_faults_notice(result);
    own->twins = NULL;
    if (side == FERRY_PROBED_PORT) {
        shadow->record.coverage.why_not = "the driver cannot run its probed copy";
    }
}

void ferry_preload_coverage_enter(const ferry_preload_trial *trial)
{
    if (!trial->measured) {
        return;
    }
    ferry_shadow *shadow = trial->site->original->shadow;
    state *own = shadow->coverage;
    ferry_record_coverage *record = &shadow->record.coverage;
    ferry_branches *branches[] = {
        [FERRY_PROBED_PORT] = &record->port, [FERRY_PROBED_ORIGINAL] = &record->original};
    bool any_new = false;
    for (int i = 0; i < FERRY_PROBED_SIDES; i++) {
        kernel_state *side = &own->sides[i];
        for (size_t way = 0; side->collected && way < side->ways; way++) {
            any_new |= side->seen[way] && side->taken[way] == '0';
            side->taken[way] = side->seen[way] ? '1' : side->taken[way];
        }
        if (side->collected) {
            *branches[i] = (ferry_branches){side->taken, side->places};
        }
    }
    record->launches++;
    own->gap = any_new ? 0 : own->gap + (own->gap + 1 < FERRY_COUNT_OF(gaps));
    own->next = shadow->record.compared - 1 + gaps[own->gap];
}
