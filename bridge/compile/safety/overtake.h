/* The one case in which a load may move above a check. overtake.c has the proof. */
#ifndef FERRY_COMPILE_SAFETY_OVERTAKE_H
#define FERRY_COMPILE_SAFETY_OVERTAKE_H

#include "compile/llvm/ir.h"

/* `stretch` has loads, checks and arithmetic that run one after another. Sets some of the loads and
 * checks in `overtaking`: each such load may move above each such check, and above no other check.
 * May add checks to the code and to the stretch. */
void ferry_overtaking_find(ir_list *stretch, ir_map *overtaking);

#endif
