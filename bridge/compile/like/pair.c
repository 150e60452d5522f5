#include "compile/like/pair.h"

#include <stdlib.h>

/* What the original did with two terms. For a quotient or a root, the ways are its options. */
enum {
    ROUNDED,
    FUSED_SMALLER,
    FUSED_LARGER,
    EXACT_SMALLER, /* fused, but to no effect */
    EXACT_LARGER
};

enum {
    MOST_IN_ORDER = 4,
    /* Many sums have a term that is zero, so such an event may have been paired with another's. */
    TELLING_VOTES = 1000
};

/* The instructions that one kernel has for a key, in the order in which they first ran. */
typedef struct {
    const ferry_ptx_instruction *items[MOST_IN_ORDER];
    unsigned count; /* MOST_IN_ORDER + 1, if there are more */
} order;

/* All the original's events of one key, in one run. */
typedef struct {
    uint32_t ways[2]; /* a bit for each: on the thread's own way, and on detours */
    uint32_t taken;   /* those of them that the port has written out, as an fma */
    order original, port;
    uint32_t ways_in_order[MOST_IN_ORDER + 1];
    bool paired;
} occasion;

typedef struct {
    const occasion *rough;
    const ferry_ptx_instruction *instruction;
} fused_sum;

/* An event of the port's. */
typedef struct {
    ferry_like_site *site;
    ferry_like_event event;
    const occasion *partner;
    unsigned place; /* in its order */
} pair;

typedef struct {
    ferry_like_original *original;
    ferry_like_sites *sites;
    unsigned run;
    ferry_hashmap occasions;
    fused_sum *fused; /* in this run */
    size_t fused_count;
    pair *pairs; /* likewise */
    size_t pair_count;
    ferry_hashmap partnered; /* for each instruction that is such a sum, whether it ever was */
    size_t partnered_count;
} pairing;

static unsigned take_place(order *in, const ferry_like_event *event)
{
    const ferry_ptx_instruction *instruction = &event->function->ptx->instructions[event->index];
    unsigned place = 0;
    while (place < in->count && place < MOST_IN_ORDER && in->items[place] != instruction) {
        place++;
    }
    if (place < MOST_IN_ORDER) {
        in->items[place] = instruction;
    }
    in->count += place == in->count;
    return place;
}

/* A bit for each way. */
static uint32_t ways_of(pairing *self, const ferry_like_event *event)
{
    if (event->role != FERRY_LIKE_SUM && event->role != FERRY_LIKE_FMA) {
        return 1U << ferry_like_form_of(event->function->ptx->instructions[event->index].opcode);
    }
    unsigned options = event->role == FERRY_LIKE_FMA
                           ? 1U << FERRY_LIKE_FUSE_LEFT
                           : ferry_like_original_fusion(self->original, event);
    uint32_t ways = (options >> FERRY_LIKE_ROUND & 1) << ROUNDED;
    for (unsigned side = 0; side < 2; side++) {
        unsigned way = (event->terms[side].inexact ? FUSED_SMALLER : EXACT_SMALLER) +
                       (ferry_like_event_larger(event) == side);
        ways |= (options >> (FERRY_LIKE_FUSE_LEFT + side) & 1) << way;
    }
    return ways;
}

static void observe_original(void *context, const ferry_like_event *event)
{
    pairing *self = context;
    uint32_t ways = ways_of(self, event);
    occasion *found = NULL;
    for (int rough = 0; rough < 2; rough++) {
        uint64_t key = ferry_like_event_key(event, rough);
        found = ferry_hashmap_enter(&self->occasions, &key, sizeof key, sizeof *found);
        found->ways[event->on_detour] |= ways;
        found->ways_in_order[take_place(&found->original, event)] |= ways;
    }
    bool sums = event->role == FERRY_LIKE_SUM || event->role == FERRY_LIKE_FMA;
    if (sums && ways & (1U << FUSED_SMALLER | 1U << FUSED_LARGER) && !event->on_detour &&
        event->terms[0].value != 0 && event->terms[1].value != 0) {
        *FERRY_APPEND(self->fused, self->fused_count) =
            (fused_sum){found, &event->function->ptx->instructions[event->index]};
    }
}

/* The options of a sum that give the bits of the original's `way`. `literal` is the nearest. */
static uint32_t options_like(const ferry_like_site *site, const ferry_like_event *event,
                             unsigned way, unsigned *literal)
{
    const ferry_like_term *terms = event->terms;
    unsigned larger = ferry_like_event_larger(event);
    unsigned side = way == FUSED_LARGER || way == EXACT_LARGER ? larger : !larger;
    if (terms[0].value == terms[1].value && terms[0].factor == terms[1].factor) {
        side = !(site->products[0] && terms[0].inexact);
    }
    *literal =
        way != ROUNDED && site->products[side] ? FERRY_LIKE_FUSE_LEFT + side : FERRY_LIKE_ROUND;
    if (terms[0].value == 0 || terms[1].value == 0) {
        return ferry_like_site_options(site);
    }
    if (way == FUSED_SMALLER || way == FUSED_LARGER) {
        return site->products[side] && terms[side].inexact ? 1U << *literal : 0;
    }
    return ferry_like_site_options(site) & ~((uint32_t)terms[0].inexact << FERRY_LIKE_FUSE_LEFT |
                                             (uint32_t)terms[1].inexact << FERRY_LIKE_FUSE_RIGHT);
}

/* Two formulas can have the same operands, as x * x + y * y has before and after abs. If both
 * kernels have as many, they are paired in order. */
static uint32_t partner_ways(const pair *of)
{
    const occasion *found = of->partner;
    if (found->port.count == found->original.count && found->port.count <= MOST_IN_ORDER) {
        return found->ways_in_order[of->place];
    }
    uint32_t ways = found->ways[0] | (of->event.on_detour || !found->ways[0] ? found->ways[1] : 0);
    return ways & ~found->taken ? ways & ~found->taken : ways;
}

static void weigh(const pair *of)
{
    ferry_like_site *site = of->site;
    const ferry_like_event *event = &of->event;
    uint32_t ways = partner_ways(of);
    ferry_like_evidence *evidence = &site->evidence[event->on_detour || !of->partner->ways[0]];
    uint32_t some = 0, all = UINT32_MAX;
    bool tells = ferry_like_event_tells(event);
    for (unsigned way = 0; ways >> way; way++) {
        if (ways >> way & 1) {
            unsigned literal = way;
            uint32_t options =
                site->role == FERRY_LIKE_SUM ? options_like(site, event, way, &literal) : 1U << way;
            some |= options;
            all &= options;
            evidence->votes[literal] += tells ? TELLING_VOTES : 1;
        }
    }
    evidence->found = true;
    evidence->told |= tells;
    evidence->refuted |= ~some;
    evidence->ambiguous |= some && !all;
    evidence->clear |= all && tells;
    evidence->decisive |= all && all != ferry_like_site_options(site);
}

static void observe_port(void *context, const ferry_like_event *event)
{
    pairing *self = context;
    ferry_like_site *site =
        event->role == FERRY_LIKE_FMA ? NULL : ferry_like_sites_note(self->sites, event, self->run);
    for (int rough = 0; rough < 2 && self->original; rough++) {
        uint64_t key = ferry_like_event_key(event, rough);
        occasion *found = ferry_hashmap_find(&self->occasions, &key, sizeof key);
        if (!found) {
            continue;
        }
        unsigned place = take_place(&found->port, event);
        found->paired = true;
        if (site) {
            *FERRY_APPEND(self->pairs, self->pair_count) = (pair){site, *event, found, place};
            site = NULL;
        } else if (event->role == FERRY_LIKE_FMA) {
            found->taken |= ways_of(self, event);
        }
    }
}

/* A run in which little pairs has inputs that the program never gives, such as a second block for a
 * kernel that goes by threadIdx alone. */
static void end_run(pairing *self)
{
    for (const pair *at = self->pairs; at < self->pairs + self->pair_count; at++) {
        weigh(at);
    }
    size_t paired = 0;
    for (size_t i = 0; i < self->fused_count; i++) {
        paired += self->fused[i].rough->paired;
    }
    for (size_t i = 0; i < self->fused_count && (2 * paired > self->fused_count || !self->run);
         i++) {
        bool *partnered = ferry_hashmap_enter(&self->partnered, &self->fused[i].instruction,
                                              sizeof(void *), sizeof *partnered);
        self->partnered_count += !*partnered && self->fused[i].rough->paired;
        *partnered |= self->fused[i].rough->paired;
    }
    self->fused_count = self->pair_count = 0;
    ferry_hashmap_free(&self->occasions);
    self->occasions = (ferry_hashmap){0};
}

static void choose(ferry_like_site *site)
{
    /* A sum that was paired only while a term was zero has no partner, if it also adds others. */
    if (site->role == FERRY_LIKE_SUM && ferry_like_event_tells(&site->witness) &&
        !site->evidence[0].told && !site->evidence[1].told) {
        return;
    }
    const ferry_like_evidence *own = &site->evidence[0];
    uint32_t options = ferry_like_site_options(site);
    bool open = !own->found || (!(own->refuted & options) && site->evidence[1].decisive);
    const ferry_like_evidence *evidence = &site->evidence[open];
    if (!evidence->found) {
        return;
    }
    if (!(options & ~evidence->refuted)) {
        site->problem = options == 1U << FERRY_LIKE_ROUND
                            ? "the original fuses a product that is out of the port's reach"
                            : FERRY_LIKE_SEVERAL_WAYS;
    } else {
        options &= ~evidence->refuted;
        site->problem = evidence->ambiguous && !evidence->clear ? FERRY_LIKE_SEVERAL_WAYS : NULL;
    }
    site->chosen = true;
    site->choice = (unsigned)__builtin_ctz(options);
    for (unsigned option = 0; option < FERRY_LIKE_OPTIONS; option++) {
        if (options >> option & 1 && evidence->votes[option] &&
            evidence->votes[option] >= evidence->votes[site->choice]) {
            site->choice = option;
        }
    }
}

static void walk(pairing *self, const ferry_kernel *kernel, ferry_like_code *code,
                 const ferry_ptx_function *entry, ferry_like_observer *observe)
{
    ferry_like_inputs inputs = {kernel, code->module, entry, .run = self->run};
    ferry_like_walk(code, &inputs, observe, self);
    ferry_like_inputs_free(&inputs);
}

size_t ferry_like_pair(const ferry_like_port *port, ferry_like_original *original,
                       ferry_like_sites *sites)
{
    pairing self = {.original = original, .sites = sites};
    for (; self.run < FERRY_LIKE_RUNS; self.run++) {
        if (original) {
            walk(&self, port->kernel, &original->code, original->kernel, observe_original);
        }
        walk(&self, port->kernel, port->code, port->entry, observe_port);
        end_run(&self);
    }
    size_t count;
    const ferry_ptx_function **functions =
        ferry_like_reach(port->code->module, port->entry, &count);
    for (size_t i = 0; i < count; i++) {
        ferry_like_sites_complete(sites, ferry_like_function_of(port->code, functions[i]));
    }
    for (size_t i = 0; i < sites->count; i++) {
        choose(sites->items[i]);
    }
    size_t alone = self.partnered.count - self.partnered_count;
    free(functions);
    free(self.fused);
    free(self.pairs);
    ferry_hashmap_free(&self.partnered);
    return alone;
}
