/* Which values of a kernel can differ among some of its threads. uniform.c has the rules. */
#ifndef FERRY_COMPILE_SAFETY_UNIFORM_H
#define FERRY_COMPILE_SAFETY_UNIFORM_H

#include "compile/llvm/flow.h"
#include "compile/unit.h"

typedef struct ferry_uniformity ferry_uniformity;

/* For fewer threads than a block: whether they get one result from an instruction that they run
 * together, though a block would not. More in `varying` must never turn a no into a yes. */
typedef bool ferry_uniformity_rule(const ferry_uniformity *so_far, ir_value instruction);

struct ferry_uniformity {
    const struct ferry_uniformity_group *group; /* among which values are compared */
    ferry_llvm_flow flow;
    ir_map varying;
    ir_value *parted; /* for each block, a branch that only some threads may have taken to it */
    bool changed;
    ferry_uniformity_rule *agrees; /* NULL for a block */
    const void *context;
};

ferry_uniformity ferry_uniformity_of(ir_value function, ferry_uniformity_rule *agrees,
                                     const void *context);
void ferry_uniformity_free(ferry_uniformity *self);

/* Where a branch's condition is in the source. Free it. */
char *ferry_uniformity_locate(ferry_unit *unit, ir_value branch);

#endif
