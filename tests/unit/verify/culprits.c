#include "verify/probe/culprits.h"
#include "unit/unit.h"

#include <stdlib.h>

#define MOST 12

/* A truth table over the sets of suspects, each as a mask. */
typedef struct {
    size_t count;
    bool fails[1 << MOST];
    bool asked[1 << MOST];
    int tests;
    int patience; /* it stops at this test */
    size_t groups[MOST];
} oracle;

static ferry_culprits_answer ask(void *context, const bool *chosen)
{
    oracle *self = context;
    unsigned set = 0;
    for (size_t i = 0; i < self->count; i++) {
        set |= (unsigned)chosen[i] << i;
    }
    CU_ASSERT(set && set + 1 != 1u << self->count && !self->asked[set]);
    CU_ASSERT(!self->patience || self->tests < self->patience);
    self->asked[set] = true;
    return ++self->tests == self->patience ? FERRY_CULPRITS_STOP
           : self->fails[set]              ? FERRY_CULPRITS_FAILS
                                           : FERRY_CULPRITS_PASSES;
}

static void plant(oracle *self, unsigned fault)
{
    for (unsigned set = 0; set < 1u << self->count; set++) {
        self->fails[set] |= (set & fault) == fault;
    }
}

static unsigned group_of(const oracle *self, size_t number)
{
    unsigned set = 0;
    for (size_t i = 0; i < self->count; i++) {
        set |= (unsigned)(self->groups[i] == number) << i;
    }
    return set;
}

static bool search(oracle *self)
{
    return ferry_culprits_find(self->count, ask, self, self->groups);
}

UNIT_TEST(one_culprit_takes_about_log_n_tests)
{
    for (size_t count = 1; count <= MOST; count++) {
        int halvings = count == 1 ? 0 : 32 - __builtin_clz((unsigned)count - 1);
        for (size_t culprit = 0; culprit < count; culprit++) {
            oracle self = {.count = count};
            plant(&self, 1u << culprit);
            CU_ASSERT(search(&self) && self.tests <= halvings + 2);
            CU_ASSERT(group_of(&self, 1) == 1u << culprit && !group_of(&self, 2));
        }
    }
}

UNIT_TEST(every_two_culprits_are_found_whether_alone_or_together)
{
    for (unsigned a = 1; a < 1 << 8; a *= 2) {
        for (unsigned b = 2 * a; b < 1 << 8; b *= 2) {
            oracle alone = {.count = 8}, together = {.count = 8};
            plant(&alone, a);
            plant(&alone, b);
            plant(&together, a | b);
            CU_ASSERT(search(&alone) && group_of(&alone, 1) == a && group_of(&alone, 2) == b);
            CU_ASSERT(search(&together) && group_of(&together, 1) == (a | b));
            CU_ASSERT(!group_of(&alone, 3) && !group_of(&together, 2));
        }
    }
}

UNIT_TEST(what_is_claimed_holds_for_any_truth_table_and_after_any_stop)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        oracle self = {.count = 1 + (size_t)rand_r(&seed) % 7,
                       .patience = round % 2 * (rand_r(&seed) % 9)};
        int odds = 2 + rand_r(&seed) % 9;
        for (unsigned set = 1; set < 1u << self.count; set++) {
            self.fails[set] = set + 1 == 1u << self.count || rand_r(&seed) % odds == 0;
        }
        bool whole = search(&self);
        CU_ASSERT_EQUAL(whole, !self.patience || self.tests < self.patience);
        CU_ASSERT(!whole || !self.fails[group_of(&self, 0)]);
        for (size_t i = 0; i < self.count; i++) {
            unsigned group = group_of(&self, self.groups[i]);
            CU_ASSERT(!self.groups[i] || (self.fails[group] && !self.fails[group ^ 1u << i]));
        }
    }
}
