/* The places in a port where a compiler has a choice of how to round. */
#ifndef FERRY_COMPILE_LIKE_SITES_H
#define FERRY_COMPILE_LIKE_SITES_H

#include "compile/like/walk.h"

/* A sum rounds both its terms, or fuses one. A quotient or a root takes one of the forms. */
enum {
    FERRY_LIKE_ROUND,
    FERRY_LIKE_FUSE_LEFT,
    FERRY_LIKE_FUSE_RIGHT,
    FERRY_LIKE_FIRST_FORM,
    FERRY_LIKE_OPTIONS = FERRY_LIKE_FIRST_FORM + 16
};

/* "round", "fuse", "fuse", and then opcodes without their type, such as "div.approx.ftz". */
extern const char *const ferry_like_option_names[FERRY_LIKE_OPTIONS];

/* The option that a quotient or a root is written in. */
unsigned ferry_like_form_of(const ferry_ptx_opcode *opcode);

#define FERRY_LIKE_SEVERAL_WAYS "the original rounds it in more than one way"

/* What the original did with the same operands, in the events of one site. */
typedef struct {
    uint32_t refuted; /* a bit for each option that would give other bits */
    bool told;        /* by an event in which no term is zero */
    uint32_t votes[FERRY_LIKE_OPTIONS];
    bool found;
    bool clear;     /* at least once, the original did one thing with terms other than 0 */
    bool decisive;  /* at least once, it did one thing, and that mattered */
    bool ambiguous; /* at least once, it did two */
} ferry_like_evidence;

/* A quotient, a root, or a sum with the products that reach it. A sum in a loop may be several
 * sites, as when its first round takes a product from before the loop. */
typedef struct ferry_like_site {
    const ferry_like_function *function;
    uint32_t index;
    uint32_t products[2]; /* instructions, from 1; or 0 */
    ferry_like_role role;
    struct ferry_like_site *sibling; /* the next in a ring of the sites of this instruction */

    bool ran;     /* other than on a detour */
    bool seen;    /* in any event */
    bool inexact; /* one of its products has been */
    bool varies;
    ferry_like_event witness; /* the first event that tells it well from other sites */
    unsigned witness_run;
    unsigned witness_rank;
    ferry_like_evidence evidence[2]; /* from both threads' own ways; and from detours */

    unsigned choice;
    bool chosen;         /* the original or the stored choices say so */
    const char *problem; /* why the port may round differently here; or NULL */
} ferry_like_site;

/* Starts as {0}, but for `fuses_quotients`. */
typedef struct {
    bool fuses_quotients; /* ptxas does so where they are approximate and flush */
    ferry_like_site **items;
    size_t count;
    ferry_hashmap by_place;
} ferry_like_sites;

/* Notes an event of the port's in the site that it belongs to, which it returns. */
ferry_like_site *ferry_like_sites_note(ferry_like_sites *sites, const ferry_like_event *event,
                                       unsigned run);

/* Adds the sites of `function` that no walk came to. */
void ferry_like_sites_complete(ferry_like_sites *sites, const ferry_like_function *function);

/* A bit for each option that the site has. */
uint32_t ferry_like_site_options(const ferry_like_site *site);

/* Identifies an operation by its operands, whatever their order in a sum, and their signs. A rough
 * key goes by their leading digits alone. */
uint64_t ferry_like_event_key(const ferry_like_event *event, bool rough);

/* Which term of a sum is the larger, or else has the larger factor. Compilers may change their
 * order, and not this. */
unsigned ferry_like_event_larger(const ferry_like_event *event);

void ferry_like_sites_free(ferry_like_sites *sites);

/* Whether none of its terms is zero. */
bool ferry_like_event_tells(const ferry_like_event *event);

#endif
