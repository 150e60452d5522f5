#include "toolchain/unit.h"

ferry_status ferry_optimise(ferry_unit *unit)
{
    return ferry_unit_run(unit, unit->module, "default<O3>");
}
