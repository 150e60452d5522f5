/* --check: races. Two accesses to a byte race if they are by different threads, one writes, they
 * are not both atomic, and nothing orders them. That does not depend on the order in which they
 * happened to run.
 *
 * Barriers and warp instructions order threads exactly. Order through fences and flags is judged
 * generously, in constant space: a thread that sees a release has seen all earlier ones too. */
#include "base/log.h"
#include "cpu/machine/check/check.h"

#include <stdlib.h>
#include <string.h>

enum {
    PAGE_BYTES = 1024
};

typedef struct {
    uint32_t time; /* 0 for none */
    uint32_t block;
    uint32_t op;
    uint16_t thread;
    uint8_t use;
    uint8_t order;
} stamp;

/* Accesses that do not race among themselves are kept as a pair: the last, and of those that are
 * not ordered before it, the one from furthest away. */
typedef struct {
    stamp write;    /* the last that was not atomic */
    stamp reads[2]; /* since then */
} cell;

/* Likewise for the atomic and volatile accesses since that write. */
typedef struct {
    stamp reads[2];
    stamp writes[2];
    uint32_t released;
} atomic_cell;

/* A cell stands for as many bytes as the smallest access to the page had. */
typedef struct ferry_shadow_page {
    unsigned shift;
    atomic_cell *atomics; /* NULL until there is such an access */
    cell cells[];
} page;

/* An atomic write after a fence. It publishes what its thread knew to have happened before that. */
typedef struct {
    uint32_t time;
    uint32_t fenced[2];
    uint32_t knows_block;
    uint32_t knows_warp;
    uint32_t thread;
} release;

typedef struct {
    release *releases;
    size_t count;
} history;

typedef struct ferry_races {
    uint32_t now;
    ferry_cpu_shadow *shadows; /* for each allocation */
    size_t shadow_count;
    history *histories; /* for each block, up to the last that released */
    size_t history_count;
} races;

static uint32_t later(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static uint32_t tick(races *state)
{
    if (state->now < UINT32_MAX && ++state->now == UINT32_MAX) {
        ferry_warn("check: this launch synchronises too often; races in the rest are not found");
    }
    return state->now;
}

static void free_page(page *old)
{
    if (old) {
        free(old->atomics);
        free(old);
    }
}

static void clear_shadow(ferry_cpu_shadow *shadow)
{
    for (size_t i = 0; i < shadow->page_count; i++) {
        free_page(shadow->pages[i]);
    }
    free(shadow->pages);
    *shadow = (ferry_cpu_shadow){0};
}

struct ferry_races *ferry_races_create(const ferry_run *run)
{
    races *state = ferry_alloc(1, sizeof *state);
    state->now = 1;
    state->shadow_count = run->memory->count;
    state->shadows = ferry_alloc(state->shadow_count, sizeof *state->shadows);
    return state;
}

void ferry_races_free(struct ferry_races *state)
{
    if (!state) {
        return;
    }
    for (size_t i = 0; i < state->shadow_count; i++) {
        clear_shadow(&state->shadows[i]);
    }
    for (size_t i = 0; i < state->history_count; i++) {
        free(state->histories[i].releases);
    }
    free(state->shadows);
    free(state->histories);
    free(state);
}

void ferry_races_block_free(ferry_cpu_block *block)
{
    if (block->order) {
        clear_shadow(&block->order->shadow);
        free(block->order->written);
        free(block->order->threads);
        free(block->order->knows_lane);
        free(block->order);
    }
}

void ferry_races_block_begin(ferry_cpu_block *block)
{
    const ferry_run *run = block->worker->run;
    size_t threads = (size_t)run->warp_count * FERRY_LANES;
    ferry_races_block_free(block);
    block->order = ferry_alloc(1, sizeof *block->order);
    block->order->written = ferry_alloc(run->shared_end - FERRY_SHARED_START, 1);
    block->order->threads = ferry_alloc(threads, sizeof *block->order->threads);
    block->order->knows_lane = ferry_alloc(threads, sizeof *block->order->knows_lane);
    tick(run->races);
}

void ferry_races_fence(ferry_cpu_block *block, const ferry_op *op)
{
    block->order->fenced[1] = tick(block->worker->run->races);
    if (!(op->order & FERRY_ORDER_BLOCK)) {
        block->order->fenced[0] = block->order->fenced[1];
    }
}

/* Gives the members the latest release that any of the `sources` has seen. */
static void share_acquired(ferry_thread_order *threads, uint32_t lanes, uint32_t *acquired,
                           bool give)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        *acquired = later(*acquired, threads[lane].acquired);
        threads[lane].acquired = give ? *acquired : threads[lane].acquired;
    }
}

/* Each of `learners` comes to know the `times` of the `members`, and all that those knew. */
static void pool_knowledge(uint32_t (*knows)[FERRY_LANES], uint32_t members, const uint32_t *times,
                           uint32_t learners)
{
    uint32_t pooled[FERRY_LANES] = {0};
    FERRY_FOR_BITS(member, members)
    {
        for (size_t i = 0; i < FERRY_LANES; i++) {
            pooled[i] = later(pooled[i], knows[member][i]);
        }
        pooled[member] = later(pooled[member], times[member]);
    }
    FERRY_FOR_BITS(learner, learners)
    {
        memcpy(knows[learner], pooled, sizeof pooled);
    }
}

void ferry_races_warp_sync(ferry_warp *warp, uint32_t lanes)
{
    struct ferry_block_order *order = warp->block->order;
    uint32_t first = ferry_warp_thread(warp, 0);
    uint32_t now = tick(warp->run->races);
    uint32_t times[FERRY_LANES];
    for (size_t i = 0; i < FERRY_LANES; i++) {
        times[i] = now;
    }
    pool_knowledge(&order->knows_lane[first], lanes, times, lanes);
    uint32_t acquired = 0;
    share_acquired(&order->threads[first], lanes, &acquired, false);
    share_acquired(&order->threads[first], lanes, &acquired, true);
}

void ferry_races_barrier_arrive(ferry_warp *warp, unsigned number)
{
    warp->block->order->arrived_at[number][warp->index] = tick(warp->run->races);
}

void ferry_races_barrier_release(ferry_cpu_block *block, unsigned number)
{
    const ferry_run *run = block->worker->run;
    struct ferry_block_order *order = block->order;
    const ferry_barrier *barrier = &block->barriers[number];
    uint32_t members = barrier->arrived;
    for (uint32_t index = 0; index < run->warp_count && !barrier->needed; index++) {
        if (!(members >> index & 1)) {
            ferry_races_barrier_arrive(&block->warps[index], number);
            members |= 1U << index;
        }
    }
    pool_knowledge(order->knows_warp, members, order->arrived_at[number], barrier->held);
    uint32_t acquired = 0;
    for (int give = 0; give < 2; give++) {
        FERRY_FOR_BITS(index, give ? barrier->held : members)
        {
            share_acquired(&order->threads[index * FERRY_LANES], FERRY_ALL_LANES, &acquired, give);
        }
    }
}

/* From the last arrival on, as if all had waited at once. */
void ferry_races_cluster_release(ferry_cpu_cluster *cluster)
{
    const ferry_run *run = cluster->blocks[0]->worker->run;
    cluster->released = tick(run->races);
    uint32_t acquired = 0;
    for (int give = 0; give < 2; give++) {
        for (uint32_t rank = 0; rank < cluster->count; rank++) {
            struct ferry_block_order *order = cluster->blocks[rank]->order;
            for (uint32_t index = 0; index < run->warp_count; index++) {
                share_acquired(&order->threads[index * FERRY_LANES], FERRY_ALL_LANES, &acquired,
                               give);
                for (uint32_t other = 0; other < run->warp_count; other++) {
                    order->knows_warp[index][other] = cluster->released;
                }
            }
        }
    }
}

static bool is_behind_cluster_barrier(const ferry_cpu_cluster *cluster, stamp earlier)
{
    for (uint32_t rank = 0; earlier.time < cluster->released && rank < cluster->count; rank++) {
        if (earlier.block == (uint32_t)cluster->blocks[rank]->number) {
            return true;
        }
    }
    return false;
}

/* Whether a release up to `acquired` covers `earlier`, for a thread of its own block or another. */
static bool is_published(const races *state, stamp earlier, uint32_t acquired, bool same_block)
{
    if (earlier.block >= state->history_count || acquired <= earlier.time) {
        return false;
    }
    const history *past = &state->histories[earlier.block];
    size_t count = 0;
    for (size_t high = past->count; count < high;) {
        size_t middle = (count + high) / 2;
        if (past->releases[middle].time <= acquired) {
            count = middle + 1;
        } else {
            high = middle;
        }
    }
    while (count-- > 0 && past->releases[count].time > earlier.time) {
        const release *seen = &past->releases[count];
        bool same_warp = seen->thread / FERRY_LANES == earlier.thread / FERRY_LANES;
        if (earlier.time < seen->fenced[same_block] &&
            (seen->thread == earlier.thread || earlier.time < seen->knows_block ||
             (same_warp && earlier.time < seen->knows_warp))) {
            return true;
        }
    }
    return false;
}

static bool is_ordered(const ferry_warp *warp, stamp earlier, stamp now)
{
    const struct ferry_block_order *order = warp->block->order;
    bool same_block = earlier.block == now.block;
    unsigned its_warp = earlier.thread / FERRY_LANES;
    if (same_block &&
        (earlier.thread == now.thread || earlier.time < order->knows_warp[warp->index][its_warp] ||
         (its_warp == warp->index &&
          earlier.time < order->knows_lane[now.thread][earlier.thread % FERRY_LANES]))) {
        return true;
    }
    return is_behind_cluster_barrier(warp->block->cluster, earlier) ||
           is_published(warp->run->races, earlier, order->threads[now.thread].acquired, same_block);
}

/* Notes an atomic write, and gives the time that it releases; 0 if it follows no fence. */
static uint32_t note_release(ferry_warp *warp, uint32_t thread)
{
    races *state = warp->run->races;
    struct ferry_block_order *order = warp->block->order;
    if (!order->fenced[1]) {
        return 0;
    }
    release made = {.time = tick(state),
                    .fenced = {order->fenced[0], order->fenced[1]},
                    .knows_block = order->threads[thread].acquired,
                    .thread = thread};
    for (size_t i = 0; i < FERRY_LANES; i++) {
        made.knows_block = later(made.knows_block, order->knows_warp[warp->index][i]);
        made.knows_warp = later(made.knows_warp, order->knows_lane[thread][i]);
    }
    /* All of these only grow, so an equal sum means that the last release says as much. */
    uint32_t limit = made.fenced[1];
    uint32_t summary = made.fenced[0] + limit +
                       (made.knows_block < limit ? made.knows_block : limit) +
                       (made.knows_warp < limit ? made.knows_warp : limit);
    if (summary != order->threads[thread].released) {
        order->threads[thread].released = summary;
        while (state->history_count <= (uint32_t)warp->block->number) {
            (void)FERRY_APPEND(state->histories, state->history_count);
        }
        history *past = &state->histories[(uint32_t)warp->block->number];
        *FERRY_APPEND(past->releases, past->count) = made;
    }
    return made.time;
}

static bool conflict(const ferry_op *ops, stamp earlier, stamp now, bool same_value)
{
    if (!earlier.time || !((earlier.use | now.use) & FERRY_WRITE)) {
        return false;
    }
    if (earlier.order & now.order & FERRY_ORDER_STRONG) {
        return earlier.block != now.block && ((earlier.order | now.order) & FERRY_ORDER_BLOCK);
    }
    /* Threads may raise one flag together, and may read a first guess for a compare-and-swap. */
    return !(same_value && earlier.use == FERRY_WRITE) &&
           !(earlier.use == FERRY_READ && ferry_op_compares_and_swaps(&ops[now.op])) &&
           !(now.use == FERRY_READ && ferry_op_compares_and_swaps(&ops[earlier.op]));
}

static void report(ferry_warp *warp, const ferry_check_access *access, stamp earlier, stamp now)
{
    static const char *const deeds[] = {NULL, "read by", "write by", "atomic update by"};
    ferry_cpu_program *program = warp->run->program;
    const ferry_check_thread parties[2] = {
        {deeds[earlier.use], earlier.block, earlier.thread, &program->ops[earlier.op]},
        {deeds[now.use], now.block, now.thread, access->op}};
    if (ferry_cpu_finding_is_new(program, FERRY_FINDING_RACE, parties[0].op, parties[1].op)) {
        char *place = ferry_check_describe_place(warp, access);
        ferry_cpu_finding_report(warp->run, FERRY_FINDING_RACE,
                                 access->region.entry
                                     ? "nothing orders two accesses to global memory"
                                     : "nothing orders two accesses to shared memory",
                                 parties, place);
        free(place);
    }
}

/* How unlikely it is that whatever orders `now` before a later access does so for `other`. */
static int remoteness(const ferry_warp *warp, stamp other, stamp now)
{
    if (!other.time || is_ordered(warp, other, now)) {
        return 0;
    }
    return other.block != now.block                                 ? 3
           : other.thread / FERRY_LANES != now.thread / FERRY_LANES ? 2
                                                                    : 1;
}

static void remember(const ferry_warp *warp, stamp pair[2], stamp now)
{
    if (remoteness(warp, pair[0], now) >= remoteness(warp, pair[1], now)) {
        pair[1] = pair[0];
    }
    pair[0] = now;
}

static void compare(ferry_warp *warp, const ferry_check_access *access, const stamp *before,
                    size_t count, stamp now, bool same_value)
{
    for (size_t i = 0; i < count; i++) {
        if (conflict(warp->run->program->ops, before[i], now, same_value) &&
            !is_ordered(warp, before[i], now)) {
            report(warp, access, before[i], now);
        }
    }
}

static void visit(ferry_warp *warp, const ferry_check_access *access, page *in, size_t index,
                  stamp now, bool same_value)
{
    if (now.order && !in->atomics) {
        in->atomics = ferry_alloc(PAGE_BYTES >> in->shift, sizeof *in->atomics);
    }
    cell *plain = &in->cells[index];
    atomic_cell *atomic = in->atomics ? &in->atomics[index] : NULL;
    if (now.order && (now.use & FERRY_READ)) {
        ferry_thread_order *thread = &warp->block->order->threads[now.thread];
        thread->acquired = later(thread->acquired, atomic->released);
    }
    compare(warp, access, &plain->write, 1, now, same_value);
    compare(warp, access, plain->reads, 2, now, same_value);
    if (atomic) {
        compare(warp, access, atomic->reads, 2, now, same_value);
        compare(warp, access, atomic->writes, 2, now, same_value);
    }
    if (now.use == FERRY_READ) {
        remember(warp, now.order ? atomic->reads : plain->reads, now);
    } else if (now.order) {
        remember(warp, atomic->writes, now);
        atomic->released = later(atomic->released, note_release(warp, now.thread));
    } else {
        *plain = (cell){.write = now};
        if (atomic) {
            *atomic = (atomic_cell){0};
        }
    }
}

/* A page of smaller cells, which takes the place of `coarse` if there is one. */
static page *refine(page *coarse, unsigned shift)
{
    size_t count = PAGE_BYTES >> shift;
    page *fine = ferry_alloc(1, sizeof *fine + count * sizeof(cell));
    fine->shift = shift;
    fine->atomics = coarse && coarse->atomics ? ferry_alloc(count, sizeof *fine->atomics) : NULL;
    for (size_t i = 0; coarse && i < count; i++) {
        size_t from = i >> (coarse->shift - shift);
        fine->cells[i] = coarse->cells[from];
        if (coarse->atomics) {
            fine->atomics[i] = coarse->atomics[from];
        }
    }
    free_page(coarse);
    return fine;
}

static page *page_for(ferry_cpu_shadow *shadow, uint64_t region_size, uint64_t offset,
                      unsigned shift)
{
    if (!shadow->pages) {
        shadow->page_count = (region_size + PAGE_BYTES - 1) / PAGE_BYTES;
        shadow->pages = ferry_alloc(shadow->page_count, sizeof *shadow->pages);
    }
    page **slot = &shadow->pages[offset / PAGE_BYTES];
    if (!*slot || (*slot)->shift > shift) {
        *slot = refine(*slot, shift);
    }
    return *slot;
}

void ferry_races_access(ferry_warp *warp, const ferry_check_access *access, uint64_t offset,
                        unsigned size, bool same)
{
    const ferry_run *run = warp->run;
    const ferry_cpu_region *region = &access->region;
    if (run->races->now == UINT32_MAX) {
        return;
    }
    if (access->op->order & FERRY_ORDER_RELEASE) {
        ferry_races_fence(warp->block, access->op);
    }
    stamp now = {.time = run->races->now,
                 .block = (uint32_t)warp->block->number,
                 .op = (uint32_t)(access->op - run->program->ops),
                 .thread = ferry_warp_thread(warp, access->lane),
                 .use = access->use,
                 .order = access->op->order};
    ferry_cpu_shadow *shadow = region->entry
                                   ? &run->races->shadows[region->entry - run->memory->entries]
                                   : &region->block->order->shadow;
    /* Registered memory need not start at a round address. */
    offset += region->start % 8;
    page *found = page_for(shadow, region->size + 8, offset, __builtin_ctz(size));
    size_t first = offset % PAGE_BYTES >> found->shift;
    for (unsigned i = 0; i < size >> found->shift; i++) {
        visit(warp, access, found, first + i, now, same);
    }
}
