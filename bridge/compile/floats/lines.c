/* An instruction that LLVM moves to another block loses its line, or gets the branch's. It keeps
 * its name. Stored choices and the line of a difference need the line of each float operation. So
 * this pass, which runs several times, keeps that in the name:
 *
 *     %sum = fadd double %a, %b, !dbg !7    =>    %line.0. = fadd double %a, %b, !dbg !7
 *     %line.0. = fadd double %a, %b         =>    %line.0. = fadd double %a, %b, !dbg !7 */
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define PREFIX "line."

struct ferry_kept_line {
    ir_value function;
    ir_metadata place;
};

static void keep(ferry_unit *unit, ir_value function, ir_value instruction, ir_metadata place)
{
    char *name = ferry_format(PREFIX "%zu.", unit->kept_line_count);
    *FERRY_APPEND(unit->kept_lines, unit->kept_line_count) =
        (struct ferry_kept_line){function, place};
    ir_rename(instruction, name);
    free(name);
}

/* A place belongs to one function, so what has since been inlined goes without. */
static bool restore(const ferry_unit *unit, ir_value function, ir_value instruction)
{
    const char *name = ir_name(instruction);
    size_t number =
        ferry_starts_with(name, PREFIX) ? strtoul(name + strlen(PREFIX), NULL, 10) : SIZE_MAX;
    bool kept = number < unit->kept_line_count && unit->kept_lines[number].function == function;
    if (kept) {
        llvm.InstructionSetDebugLoc(instruction, unit->kept_lines[number].place);
    }
    return kept;
}

ferry_status ferry_lines_keep(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        IR_EACH_INSTRUCTION (instruction, function) {
            ir_metadata place = llvm.InstructionGetDebugLoc(instruction);
            if (ir_is_real(instruction) && ir_opcode(instruction) != IR_PHI &&
                !restore(unit, function, instruction) && place && llvm.DILocationGetLine(place)) {
                keep(unit, function, instruction, place);
            }
        }
    }
    return FERRY_OK;
}
