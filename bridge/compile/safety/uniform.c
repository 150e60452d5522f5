/* Proves that all of a block's threads reach each barrier of safe code together.
 *
 *     if (threadIdx.x < n) { barrier }     is refused
 *     if (blockIdx.x < n) { barrier }      is accepted
 *
 * A value varies if it can differ between the threads of a block. That spreads from the thread's
 * index to what is computed from it, and from a branch on it to all that lies before the paths meet
 * again. A thread's own memory is one value, which varies once anything that varies is stored
 * there. A plain load from an address that does not vary gives one value, since safe code has no
 * races.
 *
 * The barriers of a cluster and of the grid are checked in the same way. There the block's index
 * varies too, and so does what is loaded from shared memory.
 *
 * A thread that panics ends the kernel or exits, and a barrier waits for neither.
 *
 * The check changes no code. It runs before any pass has copied or moved a barrier. What it does
 * not know varies: the result of any other call, and memory whose address is lost to view. */
#include "compile/safety/uniform.h"

#include <stdlib.h>
#include <string.h>

typedef ferry_uniformity analysis;

#define GRID_MEETING "ferry.grid_meeting"

/* Threads that have to be together. */
typedef struct ferry_uniformity_group {
    const char *marker;
    const char *name;
    const char *passed;    /* what its barrier moves to another phase */
    const char *common[8]; /* how the names of functions begin that give all of them one value */
} group;

static const group block_group = {
    "ferry.together", "a block", "tile", {"ferry.block_", "ferry.cluster_"}};
static const group cluster_group = {
    "ferry.together_in_cluster",
    "a cluster",
    "tile",
    {"ferry.block_size_", "ferry.cluster_size_", "ferry.cluster_count_", "ferry.cluster_index_"}};
static const group grid_group = {
    "ferry.together_in_grid", "the grid", "view", {"ferry.block_size_"}};

static bool varies(const analysis *self, ir_value value)
{
    return ir_map_get(&self->varying, value);
}

static void mark(analysis *self, ir_value value)
{
    if (!varies(self, value)) {
        ir_map_set(&self->varying, value, true);
        self->changed = true;
    }
}

static bool passes_pointers_on(unsigned opcode)
{
    return opcode == IR_GEP || opcode == IR_PHI || opcode == IR_SELECT || opcode == IR_FREEZE;
}

static void mark_origins(analysis *self, ir_value pointer, ir_map *seen)
{
    if (!ir_is_pointer(pointer) || ir_map_get(seen, pointer)) {
        return;
    }
    ir_map_set(seen, pointer, true);
    if (ir_opcode(pointer) == IR_ALLOCA) {
        mark(self, pointer);
    } else if (passes_pointers_on(ir_opcode(pointer))) {
        for (int i = 0; i < llvm.GetNumOperands(pointer); i++) {
            mark_origins(self, llvm.GetOperand(pointer, (unsigned)i), seen);
        }
    }
}

/* Marks all of the thread's own memory that operand `index` may point into. */
static void mark_memory(analysis *self, ir_value instruction, unsigned index)
{
    ir_map seen = {0};
    mark_origins(self, llvm.GetOperand(instruction, index), &seen);
    ferry_hashmap_free(&seen);
}

static void mark_all_memory(analysis *self, ir_value instruction)
{
    for (int i = 0; i < llvm.GetNumOperands(instruction); i++) {
        mark_memory(self, instruction, (unsigned)i);
    }
}

/* Whether what a call returns and writes depends only on its arguments. */
static bool is_pure(const analysis *self, const char *callee)
{
    static const char *const prefixes[] = {"__nv_", "ferry.grid_size_", "ferry.dynamic_shared",
                                           "ferry.tile", FERRY_INNER_BUFFER};
    bool found = ferry_starts_with(callee, "llvm.") && !ferry_starts_with(callee, "llvm.nvvm.");
    for (size_t i = 0; i < FERRY_COUNT_OF(prefixes); i++) {
        found |= ferry_starts_with(callee, prefixes[i]);
    }
    for (const char *const *prefix = self->group->common; *prefix; prefix++) {
        found |= ferry_starts_with(callee, *prefix);
    }
    return found;
}

/* Whether all blocks find the same in what a pointer starts from. */
static bool is_common_memory(ir_value pointer)
{
    unsigned opcode = ir_opcode(pointer);
    if (opcode == IR_LOAD) {
        return llvm.IsAArgument(ir_base(llvm.GetOperand(pointer, 0)));
    }
    return opcode ? opcode == IR_ALLOCA || strcmp(ir_callee(pointer), FERRY_INNER_BUFFER) == 0
                  : !ir_shared_variable(pointer);
}

/* Whether an instruction may read what each block has a copy of. */
static bool reads_own_copy(const analysis *self, ir_value instruction)
{
    bool found = false;
    for (int i = 0; self->group != &block_group && i < llvm.GetNumOperands(instruction); i++) {
        ir_value operand = llvm.GetOperand(instruction, (unsigned)i);
        found |= ir_is_pointer(operand) && !ir_all_origins(operand, is_common_memory);
    }
    return found;
}

static void visit_call(analysis *self, ir_value call, bool differs)
{
    const char *callee = ir_callee(call);
    if (ferry_starts_with(callee, "llvm.lifetime.") || strcmp(callee, "llvm.assume") == 0 ||
        (strcmp(callee, "ferry.barrier_count") == 0 && self->group == &block_group)) {
        return;
    }
    differs |= reads_own_copy(self, call);
    if (ferry_starts_with(callee, "llvm.mem") && differs) {
        mark_memory(self, call, 0);
    } else if (differs || !is_pure(self, callee)) {
        mark(self, call);
        mark_all_memory(self, call);
    } else if (ir_is_pointer(call)) {
        mark_all_memory(self, call); /* what is stored through the result is lost to view */
    }
}

static void visit_branch(analysis *self, ir_value branch, size_t block)
{
    const ferry_llvm_flow *flow = &self->flow;
    size_t meeting = flow->post_dominator[block];
    bool *between = ferry_llvm_flow_reach(flow, block, meeting);
    for (size_t i = 0; i < flow->count; i++) {
        self->parted[i] = between[i] && !self->parted[i] ? branch : self->parted[i];
    }
    free(between);
    mark(self, branch);
    /* If the other ways only panic, those that go on all come the same way. */
    size_t ways = 0;
    for (size_t i = 0; i < flow->next[block].count; i++) {
        ways += flow->post_dominator[flow->next[block].items[i]] != FERRY_NO_BLOCK;
    }
    if (ways > 1 && meeting < flow->count) {
        IR_EACH_IN_BLOCK (phi, flow->blocks[meeting]) {
            if (ir_opcode(phi) == IR_PHI) {
                mark(self, phi);
            }
        }
    }
}

static void visit(analysis *self, ir_value instruction, size_t block)
{
    unsigned opcode = ir_opcode(instruction);
    bool dependent = ir_map_has_operand(&self->varying, instruction);
    bool differs = dependent || self->parted[block];
    if (self->agrees && !self->parted[block] && self->agrees(self, instruction)) {
        return;
    }
    if (llvm.IsATerminatorInst(instruction)) {
        if (dependent && !varies(self, instruction)) {
            visit_branch(self, instruction, block);
        }
    } else if (opcode == IR_CALL) {
        visit_call(self, instruction, differs);
    } else if (opcode == IR_STORE) {
        mark_memory(self, instruction, 0); /* a pointer that is stored is lost to view */
        if (differs) {
            mark_memory(self, instruction, 1);
        }
    } else if (opcode == IR_LOAD) {
        if (differs || !ir_is_plain_load(instruction) || reads_own_copy(self, instruction)) {
            mark(self, instruction);
        }
    } else {
        if (!passes_pointers_on(opcode) && opcode != IR_ICMP) {
            mark_all_memory(self, instruction);
        }
        if (differs || opcode == IR_ATOMICRMW || opcode == IR_CMPXCHG) {
            mark(self, instruction);
        }
    }
}

char *ferry_uniformity_locate(ferry_unit *unit, ir_value branch)
{
    ferry_text place = {0};
    ir_value condition = llvm.GetOperand(branch, 0);
    bool is_placed = ir_opcode(condition) && ir_opcode(condition) != IR_PHI &&
                     llvm.InstructionGetDebugLoc(condition);
    ferry_unit_locate(unit, is_placed ? condition : branch, &place);
    return ferry_text_take(&place);
}

/* Returns whether the call passes. */
static bool check_together(ferry_unit *unit, const analysis *self, ir_value call)
{
    ir_value branch = self->parted[ferry_llvm_flow_block_of(&self->flow, call)];
    bool differs = llvm.GetNumArgOperands(call) && varies(self, llvm.GetOperand(call, 0));
    if (branch) {
        char *place = ferry_uniformity_locate(unit, branch);
        ferry_unit_refuse(unit, call,
                          "some threads of %s may get here without the rest\n"
                          "  They can part at %s, where the condition may differ between them.\n"
                          "  Let all take the same path here: move the call out of that branch or "
                          "loop, or before that return.",
                          self->group->name, place);
        free(place);
    } else if (differs) {
        ferry_unit_refuse(unit, call,
                          "the threads of %s may pass different %ss here\n"
                          "  Choose the %s by a value that is the same in all of them.",
                          self->group->name, self->group->passed, self->group->passed);
    }
    return !branch && !differs;
}

static bool check_tile(ferry_unit *unit, const analysis *self, ir_value call)
{
    size_t block = ferry_llvm_flow_block_of(&self->flow, call);
    bool *after = ferry_llvm_flow_reach(&self->flow, block, FERRY_NO_BLOCK);
    bool repeats = after[block];
    free(after);
    if (repeats) {
        ferry_unit_refuse(unit, call,
                          "a tile is made inside a loop, while some threads may still "
                          "read the last one\n  Make it before the loop.");
    }
    return !repeats;
}

static bool is_marker(ir_value instruction)
{
    const char *callee = ir_callee(instruction);
    return strcmp(callee, "ferry.together") == 0 || strcmp(callee, "ferry.tile") == 0;
}

static ir_value first_marker(ir_value function)
{
    IR_EACH_INSTRUCTION (instruction, function) {
        if (is_marker(instruction)) {
            return instruction;
        }
    }
    return NULL;
}

static analysis analyse(ir_value function, const group *threads, ferry_uniformity_rule *agrees,
                        const void *context)
{
    analysis self = {.group = threads, .changed = true, .agrees = agrees, .context = context};
    ferry_llvm_flow_read(function, &self.flow);
    self.parted = ferry_alloc(self.flow.count, sizeof *self.parted);
    while (self.changed) {
        self.changed = false;
        for (size_t i = 0; i < self.flow.count; i++) {
            IR_EACH_IN_BLOCK (instruction, self.flow.blocks[i]) {
                visit(&self, instruction, i);
            }
        }
    }
    return self;
}

ferry_uniformity ferry_uniformity_of(ir_value function, ferry_uniformity_rule *agrees,
                                     const void *context)
{
    return analyse(function, &block_group, agrees, context);
}

void ferry_uniformity_free(ferry_uniformity *self)
{
    free(self->parted);
    ferry_hashmap_free(&self->varying);
    ferry_llvm_flow_free(&self->flow);
}

static bool calls(ir_value function, const char *marker)
{
    IR_EACH_INSTRUCTION (instruction, function) {
        if (strcmp(ir_callee(instruction), marker) == 0) {
            return true;
        }
    }
    return false;
}

/* A grid has one counter, so where grid::sync relies on it, grid::barrier must keep in step. */
static void check_wider_group(ferry_unit *unit, ir_value function, const group *threads)
{
    analysis self = analyse(function, threads, NULL, NULL);
    IR_EACH_INSTRUCTION (call, function) {
        bool counts = strcmp(ir_callee(call), threads->marker) == 0 ||
                      (threads == &grid_group && strcmp(ir_callee(call), GRID_MEETING) == 0);
        if (counts && !check_together(unit, &self, call)) {
            break;
        }
    }
    ferry_uniformity_free(&self);
}

static void refuse_hidden_meetings(ferry_unit *unit, ir_value kernel)
{
    IR_EACH_USE (use, llvm.GetNamedFunction(unit->module, GRID_MEETING)) {
        ir_value caller = ir_function_of(llvm.GetUser(use));
        ir_map users = {0};
        ir_find_users(caller, &users);
        if (caller != kernel && ir_map_get(&users, kernel)) {
            ferry_unit_refuse(
                unit, llvm.GetUser(use),
                "beside grid::sync, this needs all of the grid's threads, which cannot be "
                "proved in a function that is recursive or is called through a pointer");
        }
        ferry_hashmap_free(&users);
    }
}

static void check_kernel(ferry_unit *unit, ir_value function)
{
    bool failed_before = unit->failed;
    analysis self = ferry_uniformity_of(function, NULL, NULL);
    IR_EACH_INSTRUCTION (call, function) {
        bool is_tile = strcmp(ir_callee(call), "ferry.tile") == 0;
        if (is_marker(call) && !(is_tile ? check_tile : check_together)(unit, &self, call)) {
            break;
        }
    }
    ferry_uniformity_free(&self);
    if (unit->failed == failed_before && calls(function, cluster_group.marker)) {
        check_wider_group(unit, function, &cluster_group);
    }
    if (unit->failed == failed_before && calls(function, grid_group.marker)) {
        check_wider_group(unit, function, &grid_group);
        refuse_hidden_meetings(unit, function);
    }
}

bool ferry_uniformity_holds(ir_module module)
{
    bool holds = true;
    IR_EACH_FUNCTION (function, module) {
        if (first_marker(function) && ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            analysis self = ferry_uniformity_of(function, NULL, NULL);
            IR_EACH_INSTRUCTION (call, function) {
                holds &= strcmp(ir_callee(call), "ferry.together") != 0 ||
                         !self.parted[ferry_llvm_flow_block_of(&self.flow, call)];
            }
            ferry_uniformity_free(&self);
        }
    }
    return holds;
}

ferry_status ferry_uniformity_check(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        ir_value marker = first_marker(function);
        if (marker && ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX)) {
            check_kernel(unit, function);
        } else if (marker) {
            ferry_unit_refuse(unit, marker,
                              "this needs all of a block's threads, which cannot be proved in a "
                              "function that is recursive or is called through a pointer");
        }
    }
    return FERRY_OK;
}

static bool is_unaligned_barrier(ir_value instruction)
{
    return strcmp(ir_callee(instruction), FERRY_UNALIGNED_BARRIER) == 0;
}

/* One barrier that threads may reach apart can meet any other, so all change or none does. */
static void align_barriers(ferry_unit *unit, ir_value function)
{
    analysis self = ferry_uniformity_of(function, NULL, NULL);
    bool together = true;
    IR_EACH_INSTRUCTION (call, function) {
        together &=
            !is_unaligned_barrier(call) || !self.parted[ferry_llvm_flow_block_of(&self.flow, call)];
    }
    ferry_uniformity_free(&self);
    IR_EACH_INSTRUCTION (call, function) {
        if (together && is_unaligned_barrier(call)) {
            ir_builder builder = ir_builder_before(call);
            ir_value aligned = ir_build_call(builder, "ferry.barrier",
                                             llvm.VoidTypeInContext(unit->context), NULL, 0);
            ir_add_attribute(llvm.GetCalledValue(aligned), IR_WHOLE_FUNCTION, "convergent");
            llvm.DisposeBuilder(builder);
            llvm.InstructionEraseFromParent(call);
        }
    }
}

ferry_status ferry_barriers_align(ferry_unit *unit)
{
    ir_map users = {0};
    ir_find_users(llvm.GetNamedFunction(unit->module, FERRY_UNALIGNED_BARRIER), &users);
    bool all_inlined = true;
    IR_EACH_FUNCTION (function, unit->module) {
        all_inlined &= !ir_map_get(&users, function) || llvm.IsDeclaration(function) ||
                       ferry_starts_with(ir_name(function), FERRY_ENTRY_PREFIX);
    }
    IR_EACH_FUNCTION (function, unit->module) {
        if (all_inlined && ir_map_get(&users, function) && !llvm.IsDeclaration(function)) {
            align_barriers(unit, function);
        }
    }
    ferry_hashmap_free(&users);
    return FERRY_OK;
}
