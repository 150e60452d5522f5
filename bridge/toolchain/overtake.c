/* Lets an unrolled gather fetch all its indices first, then check them at once, and then use them.
 */
#include "toolchain/overtake.h"

#include "toolchain/unit.h"

#include <stdlib.h>

typedef struct {
    ir_map loaded; /* what is computed from the stretch's own loads */
} analysis;

static bool is_invariant(ir_value instruction)
{
    return ir_opcode(instruction) == IR_LOAD && ir_has_metadata(instruction, "invariant.load");
}

/* Sets the loads that may overtake, and returns the place of the last. */
static size_t find_loads(analysis *self, const ir_list *stretch, ir_map *overtaking)
{
    size_t last = 0;
    for (size_t i = 0; i < stretch->count; i++) {
        ir_value item = stretch->items[i];
        bool depends = ir_map_has_operand(&self->loaded, item);
        ir_map_set(&self->loaded, item, depends || ir_opcode(item) == IR_LOAD);
        if (!depends && is_invariant(item)) {
            ir_map_set(overtaking, item, true);
            last = i;
        }
    }
    return last;
}

void ferry_overtaking_find(ir_list *stretch, ir_map *overtaking)
{
    analysis self = {0};
    size_t last_load = find_loads(&self, stretch, overtaking);
    for (size_t i = 0; i < last_load; i++) {
        ir_value item = stretch->items[i];
        if (ferry_is_check(item)) {
            ir_map_set(overtaking, item, ir_map_get(&self.loaded, llvm.GetOperand(item, 3)));
        }
    }
    free(self.loaded.slots);
}
