/* Makes the accesses of ferry::Unordered, for which Rust has no syntax.
 *
 *     x = ferry.load_unordered.f64(p)       =>      x = load atomic double p, unordered
 *
 * LLVM may hoist, forward and drop such accesses as it does plain ones, so the code keeps the shape
 * that the C++ has. But it may not load twice where the source loads once, so an index that has
 * passed its check stays what it was. In PTX they are relaxed, across the device.
 *
 * This follows the check of uniformity, for which the result of any call varies. */
#include "compile/unit.h"

#include <string.h>

static void lower(const ferry_unit *unit, ir_value call, bool is_store)
{
    static const char scope[] = "device";
    ir_builder builder = ir_builder_before(call);
    ir_value place = llvm.GetOperand(call, 0);
    ir_value value = is_store ? llvm.GetOperand(call, 1) : call;
    ir_value access = is_store ? llvm.BuildStore(builder, value, place)
                               : llvm.BuildLoad2(builder, llvm.TypeOf(value), place, "");
    llvm.DisposeBuilder(builder);
    llvm.SetAlignment(access, (unsigned)llvm.ABISizeOfType(llvm.GetModuleDataLayout(unit->module),
                                                           llvm.TypeOf(value)));
    llvm.SetOrdering(access, IR_UNORDERED);
    llvm.SetAtomicSyncScopeID(access, llvm.GetSyncScopeID(unit->context, scope, strlen(scope)));
    ir_replace(call, access);
}

bool ferry_unordered_is_shared(ir_value origin)
{
    return ir_shared_variable(origin) || strcmp(ir_callee(origin), "ferry.dynamic_shared") == 0;
}

ferry_status ferry_unordered_lower(ferry_unit *unit)
{
    IR_EACH_FUNCTION (marker, unit->module) {
        bool is_store = ferry_starts_with(ir_name(marker), "ferry.store_unordered.");
        if (is_store || ferry_starts_with(ir_name(marker), "ferry.load_unordered.")) {
            IR_EACH_USE (use, marker) {
                lower(unit, llvm.GetUser(use), is_store);
            }
        }
    }
    return FERRY_OK;
}
