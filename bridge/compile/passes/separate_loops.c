/* Puts a branch that LLVM cannot decide before some loops of a function that has very many.
 *
 *     first loop                     first loop
 *                         <=>        if (unknown()) { unknown() }
 *     second loop                    second loop
 *
 * To count a loop's rounds, LLVM collects the conditions of all the code before it, and counts the
 * rounds of the loops there. It stops only where two ways join. Without such places, the time would
 * grow with the cube of the number of loops.
 *
 * The calls touch none of a kernel's memory, and both ways do the same. Short loops are unrolled
 * first, and their code is joined again before fusion looks at it. */
#include "compile/llvm/flow.h"
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATE "ferry.separate"
#define UNKNOWN "ferry.unknown"

enum {
    MANY_LOOPS = 128,
    LOOPS_TOGETHER = 8
};

static const char definitions[] = "declare i1 @" UNKNOWN "()\n"
                                  "define void @" SEPARATE "() alwaysinline {\n"
                                  "  %way = call i1 @" UNKNOWN "()\n"
                                  "  br i1 %way, label %aside, label %join\n"
                                  "aside:\n"
                                  "  call i1 @" UNKNOWN "()\n"
                                  "  br label %join\n"
                                  "join:\n"
                                  "  ret void\n"
                                  "}\n";

/* The loops of the ferry crate, mostly over axes, do not count. An ordinary kernel has hundreds. */
static bool is_ferrys_own(const ferry_unit *unit, ir_block header)
{
    ir_metadata place = llvm.InstructionGetDebugLoc(llvm.GetBasicBlockTerminator(header));
    char *path = place ? ferry_place_path(place) : NULL;
    bool found = path && ferry_starts_with(path, unit->crates->device_source);
    free(path);
    return found;
}

/* Lists the last instruction before each loop. */
static void find_loops(const ferry_unit *unit, ir_value function, ir_list *loops)
{
    ferry_llvm_flow flow;
    ferry_llvm_flow_read(function, &flow);
    bool *passed = ferry_alloc(flow.count + 1, sizeof *passed);
    for (size_t i = 0; i < flow.reached; i++) {
        size_t block = flow.order[i];
        bool is_header = false;
        for (size_t k = 0; k < flow.previous[block].count; k++) {
            is_header |= !passed[flow.previous[block].items[k]];
        }
        passed[block] = true;
        if (is_header && !is_ferrys_own(unit, flow.blocks[block])) {
            ir_list_add(loops, llvm.GetBasicBlockTerminator(flow.blocks[flow.dominator[block]]));
        }
    }
    free(passed);
    ferry_llvm_flow_free(&flow);
}

ferry_status ferry_loops_separate(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        ir_list loops = {0};
        if (!llvm.IsDeclaration(function)) {
            find_loops(unit, function, &loops);
        }
        for (size_t i = LOOPS_TOGETHER; loops.count > MANY_LOOPS && i < loops.count;
             i += LOOPS_TOGETHER) {
            ir_builder builder = ir_builder_before(loops.items[i]);
            ir_build_call(builder, SEPARATE, llvm.VoidTypeInContext(unit->context), NULL, 0);
            llvm.DisposeBuilder(builder);
        }
        free(loops.items);
    }
    if (!llvm.GetNamedFunction(unit->module, SEPARATE)) {
        return FERRY_OK;
    }
    ferry_text text = {(char *)definitions, strlen(definitions), 0};
    ferry_status status = ferry_link_text(unit, "separate_loops", &text);
    if (status == FERRY_OK) {
        llvm.SetLinkage(llvm.GetNamedFunction(unit->module, SEPARATE), IR_INTERNAL);
        ferry_compile_check_describe(llvm.GetNamedFunction(unit->module, UNKNOWN));
        status = ferry_unit_run(unit, unit->module, "always-inline");
    }
    return status;
}

ferry_status ferry_loops_rejoin(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    IR_EACH_FUNCTION (function, unit->module) {
        bool found = false;
        IR_EACH_INSTRUCTION (call, function) {
            if (strcmp(ir_callee(call), UNKNOWN) == 0) {
                ir_replace(call, llvm.ConstNull(llvm.TypeOf(call)));
                found = true;
            }
        }
        if (found && status == FERRY_OK) {
            status = ferry_unit_run_on(unit, function, "simplifycfg");
        }
    }
    return status;
}
