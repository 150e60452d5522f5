#include "compile/like/sites.h"

#include "ptx/instruction.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const ferry_like_option_names[FERRY_LIKE_OPTIONS] = {
    "round",      "fuse",         "fuse",           "div.rn",         "div.rn.ftz",
    "div.full",   "div.full.ftz", "div.approx",     "div.approx.ftz", "rcp.rn",
    "rcp.rn.ftz", "rcp.approx",   "rcp.approx.ftz", "rsqrt.approx",   "rsqrt.approx.ftz",
    "sqrt.rn",    "sqrt.rn.ftz",  "sqrt.approx",    "sqrt.approx.ftz"};

enum {
    FIRST_ROOT_FORM = FERRY_LIKE_OPTIONS - 4
};

unsigned ferry_like_form_of(const ferry_ptx_opcode *opcode)
{
    unsigned form = FERRY_LIKE_FIRST_FORM;
    while (form + 2 < FERRY_LIKE_OPTIONS && !FERRY_PTX_IS(opcode, ferry_like_option_names[form])) {
        form += 2;
    }
    return form + opcode->flushes;
}

uint32_t ferry_like_site_options(const ferry_like_site *site)
{
    if (site->role == FERRY_LIKE_SUM) {
        return 1U << FERRY_LIKE_ROUND | (site->products[0] ? 1U << FERRY_LIKE_FUSE_LEFT : 0) |
               (site->products[1] ? 1U << FERRY_LIKE_FUSE_RIGHT : 0);
    }
    return site->role == FERRY_LIKE_ROOT ? (1U << FERRY_LIKE_OPTIONS) - (1U << FIRST_ROOT_FORM)
                                         : (1U << FIRST_ROOT_FORM) - (1U << FERRY_LIKE_FIRST_FORM);
}

unsigned ferry_like_event_larger(const ferry_like_event *event)
{
    double left = event->terms[0].value;
    double right = event->terms[1].value;
    float factors[] = {event->terms[0].factor, event->terms[1].factor};
    return fabs(left) != fabs(right)  ? fabs(right) > fabs(left)
           : factors[0] != factors[1] ? factors[1] > factors[0]
                                      : right > left;
}

bool ferry_like_event_tells(const ferry_like_event *event)
{
    return event->terms[0].value != 0 &&
           (event->terms[1].value != 0 || event->role == FERRY_LIKE_ROOT);
}

uint64_t ferry_like_event_key(const ferry_like_event *event, bool rough)
{
    bool sums = event->role == FERRY_LIKE_SUM || event->role == FERRY_LIKE_FMA;
    unsigned first = sums ? ferry_like_event_larger(event) : 0;
    unsigned dropped = !rough ? 0 : event->width == 32 ? 37 : 20;
    uint64_t key = (sums ? FERRY_LIKE_SUM : event->role) + 64 * event->width + dropped * 8192;
    for (unsigned i = 0; i < 2; i++) {
        uint64_t bits = ferry_like_bits(fabs(event->terms[first ^ i].value), 64);
        key = ferry_hash_mix(ferry_hash_mix(key) + (bits >> dropped));
    }
    return key;
}

static ferry_like_site *enter(ferry_like_sites *sites, const ferry_like_function *function,
                              uint32_t index, uint32_t products[2])
{
    ferry_like_role role = function->steps[index].role;
    for (unsigned side = 0; side < 2; side++) {
        bool divides =
            products[side] && function->steps[products[side] - 1].role == FERRY_LIKE_QUOTIENT;
        if (role != FERRY_LIKE_SUM || (divides && !sites->fuses_quotients)) {
            products[side] = 0;
        }
    }
    uint64_t place[] = {(uintptr_t)function, index, products[0], products[1]};
    ferry_like_site *site =
        ferry_hashmap_enter(&sites->by_place, place, sizeof place, sizeof *site);
    if (!site->function) {
        *site = (ferry_like_site){function, index, {products[0], products[1]}, .role = role};
        *FERRY_APPEND(sites->items, sites->count) = site;
        ferry_like_site **first =
            ferry_hashmap_enter(&sites->by_place, place, 2 * sizeof *place, sizeof *first);
        *first = *first ? *first : site;
        site->sibling = (*first)->sibling ? (*first)->sibling : site;
        (*first)->sibling = site;
    }
    return site;
}

ferry_like_site *ferry_like_sites_note(ferry_like_sites *sites, const ferry_like_event *event,
                                       unsigned run)
{
    const ferry_like_term *terms = event->terms;
    ferry_like_site *site = enter(sites, event->function, event->index,
                                  (uint32_t[]){terms[0].product, terms[1].product});
    bool inexact =
        (site->products[0] && terms[0].inexact) || (site->products[1] && terms[1].inexact);
    unsigned rank = 1 + 4U * ferry_like_event_tells(event) + 2U * inexact + !event->on_detour;
    if (rank > site->witness_rank) {
        site->witness = *event;
        site->witness_run = run;
        site->witness_rank = rank;
    }
    site->seen = true;
    site->ran |= !event->on_detour;
    site->inexact |= inexact;
    site->varies |= event->varies;
    return site;
}

void ferry_like_sites_complete(ferry_like_sites *sites, const ferry_like_function *function)
{
    const ferry_ptx_function *ptx = function->ptx;
    bool *seen = ferry_alloc(ptx->instruction_count + 1, sizeof *seen);
    for (size_t i = 0; i < sites->count; i++) {
        seen[sites->items[i]->function == function ? sites->items[i]->index + 1 : 0] = true;
    }
    uint8_t *writes = ferry_ptx_count_writes(ptx);
    uint32_t *held = ferry_alloc(ptx->register_count + 1, sizeof *held);
    for (uint32_t i = 0; i < ptx->instruction_count; i++) {
        const ferry_ptx_instruction *instruction = &ptx->instructions[i];
        const ferry_ptx_operand *operands = instruction->operands;
        ferry_like_role role = function->steps[i].role;
        uint32_t products[2] = {0};
        for (uint32_t k = 1; k < instruction->operand_count && k < 3; k++) {
            products[k - 1] = operands[k].kind == FERRY_PTX_REGISTER ? held[operands[k].index] : 0;
        }
        bool hands_on = role == FERRY_LIKE_MOVE || role == FERRY_LIKE_NEGATION;
        if ((hands_on || function->steps[i].is_product) && operands->kind == FERRY_PTX_REGISTER &&
            writes[operands->index] == 1) {
            held[operands->index] = hands_on ? products[0] : i + 1;
        }
        if (!seen[i + 1] && function->flow.nodes[i].distance != FERRY_PTX_NO_NODE &&
            (role == FERRY_LIKE_SUM || role == FERRY_LIKE_QUOTIENT || role == FERRY_LIKE_ROOT)) {
            enter(sites, function, i, products);
        }
    }
    free(held);
    free(writes);
    free(seen);
}

void ferry_like_sites_free(ferry_like_sites *sites)
{
    ferry_hashmap_free(&sites->by_place);
    free(sites->items);
}
