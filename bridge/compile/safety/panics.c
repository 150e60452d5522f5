/* A panic on the GPU formats nothing. Its file, line and message go into the manifest, and the
 * thread reports only the number of that site, through ferry.panic in device.ll.
 *
 *     core::panicking::panic_bounds_check(i, n, &location)     =>     ferry.fail(3, kernel, i, n)
 *
 * ferry.fail never returns, as the call that it replaces did not, so no path gains any code.
 * Calls share a site only if they come from one token. So how the source is cut into lines does not
 * decide which of them LLVM can merge. */
#include "compile/unit.h"

#include <stdlib.h>
#include <string.h>

#define OUT_OF_BOUNDS "index out of bounds"

/* Functions of core whose message is not among their arguments, by the end of their names. */
static const struct {
    const char *name;
    const char *message;
    bool has_index; /* it begins with the index and the length */
} known[] = {
    {"ferry.out_of_bounds", OUT_OF_BOUNDS, true},
    {"::panic_bounds_check", OUT_OF_BOUNDS, true},
    {"::slice_index_fail", "range out of bounds", false},
    {"::len_mismatch_fail", "the slices differ in length", false},
    {"option::unwrap_failed", "called `Option::unwrap()` on a `None` value", false},
    {"::panic_const_div_by_zero", "attempt to divide by zero", false},
    {"::panic_const_rem_by_zero", "attempt to calculate the remainder with a divisor of zero",
     false},
    {"_overflow", "arithmetic overflow", false},
};

/* All of core's functions that never return are panics. Their symbols begin with their crate. */
bool ferry_is_panic(ir_value function)
{
    if (!ir_has_attribute(function, IR_WHOLE_FUNCTION, "noreturn")) {
        return false;
    }
    ferry_text path = {0};
    ir_demangle(ir_name(function), &path);
    bool found = ferry_starts_with(ferry_text_view(&path), "core::") ||
                 strcmp(ferry_text_view(&path), known[0].name) == 0;
    bool is_call = strstr(ferry_text_view(&path), "::call"); /* of a closure of the user's */
    free(path.data);
    return found && !is_call;
}

/* A template of core::fmt is a series of pieces: a length below 128 and that much text, or a byte
 * from 0xc0 up for a placeholder, whose low bits tell which options follow it. */
static void add_template(const unsigned char *bytes, size_t length, ferry_text *message)
{
    for (size_t at = 0; at < length && bytes[at];) {
        size_t head = bytes[at++];
        if (head >= 0xc0) {
            ferry_text_add(message, "{}");
            at += 4 * (head & 1) + 2 * (size_t)__builtin_popcount(head & 0xe);
            continue;
        }
        if (head == 0x80 && at + 2 <= length) {
            head = bytes[at] | (size_t)bytes[at + 1] << 8;
            at += 2;
        }
        ferry_text_append(message, (const char *)bytes + at,
                          head < length - at ? head : length - at);
        at += head;
    }
}

/* The pieces of text that `table` points to, with a placeholder after each of the first `values`.
 */
static void add_pieces(ir_value table, uint64_t values, ferry_text *message)
{
    for (int i = 0; i < llvm.GetNumOperands(table); i += 2) {
        size_t length = 0;
        const char *bytes = ir_constant_bytes(llvm.GetOperand(table, (unsigned)i), &length);
        ferry_text_append(message, bytes ? bytes : "", length);
        ferry_text_add(message, (unsigned)i / 2 < values ? "{}" : "");
    }
}

/* The oldest Rusts have no templates. They fill a struct, whose first field points to a table of
 * pieces, and another to an array of values. Returns whether `arguments` is such a struct. */
static bool add_arguments(ir_value arguments, ferry_text *message)
{
    ir_value table = NULL;
    uint64_t values = 0;
    IR_EACH (use, ir_opcode(arguments) == IR_ALLOCA ? llvm.GetFirstUse(arguments) : NULL,
             llvm.GetNextUse) {
        ir_value user = llvm.GetUser(use);
        bool is_first = ir_opcode(user) != IR_GEP;
        ir_value store = is_first ? user : ir_next(user);
        ir_value field = ir_opcode(store) == IR_STORE ? llvm.GetOperand(store, 0) : NULL;
        if (field && is_first && llvm.IsAGlobalVariable(field)) {
            table = llvm.GetInitializer(field);
        } else if (field && ir_opcode(field) == IR_ALLOCA) {
            ir_module module = llvm.GetGlobalParent(ir_function_of(field));
            values =
                llvm.ABISizeOfType(llvm.GetModuleDataLayout(module), llvm.GetAllocatedType(field)) /
                16;
        }
    }
    if (table) {
        add_pieces(table, values, message);
    }
    return message->length;
}

static void add_message(ir_value call, const char *path, ferry_text *message)
{
    size_t length = 0;
    const char *bytes =
        llvm.GetNumArgOperands(call) ? ir_constant_bytes(llvm.GetOperand(call, 0), &length) : NULL;
    if (strstr(path, "::assert_failed")) {
        ferry_text_add(message, "assertion failed");
    } else if (!bytes || !length) {
        bool formats = ferry_ends_with(path, "::panic_fmt");
        if (!formats || !add_arguments(llvm.GetOperand(call, 0), message)) {
            ferry_text_add(message, formats ? "explicit panic" : path);
        }
    } else if (bytes[length - 1] == '\0') {
        add_template((const unsigned char *)bytes, length, message);
    } else {
        ferry_text_append(message, bytes, length);
    }
}

/* Numbers count from 1. Column 0 is one that LLVM does not know. */
static size_t add_site(ferry_unit *unit, ir_map *sites, const char *record, unsigned column)
{
    char *text = ferry_format("%u %s", column, record);
    ir_metadata key = llvm.MDStringInContext2(unit->context, text, strlen(text)); /* interned */
    free(text);
    if (!column || !ir_map_get(sites, key)) {
        ferry_strings_add(&unit->panics, record);
        ir_map_set(sites, key, unit->panics.count);
    }
    return ir_map_get(sites, key);
}

static size_t site_number(ferry_unit *unit, ir_map *sites, ir_value call, bool *has_index)
{
    ferry_text path = {0};
    ferry_text message = {0};
    ir_demangle(ir_callee(call), &path);
    for (size_t i = 0; i < FERRY_COUNT_OF(known) && !message.length; i++) {
        if (ferry_ends_with(path.data, known[i].name)) {
            ferry_text_add(&message, known[i].message);
            *has_index = known[i].has_index;
        }
    }
    if (!message.length) {
        add_message(call, path.data, &message);
    }
    ir_metadata place = ferry_unit_place(unit, call);
    char *file = ferry_place_file(place);
    ferry_text record = {0};
    ferry_text_add(&record, "panic");
    ferry_manifest_quote(file, &record);
    ferry_text_printf(&record, " %u", place ? llvm.DILocationGetLine(place) : 0);
    ferry_manifest_quote(ferry_text_view(&message), &record);
    ferry_text_add(&record, *has_index ? " index" : "");
    size_t number = add_site(unit, sites, record.data, place ? llvm.DILocationGetColumn(place) : 0);
    free(record.data);
    free(file);
    free(message.data);
    free(path.data);
    return number;
}

static void lower(ferry_unit *unit, ir_map *sites, ir_value call, uint32_t kernel)
{
    bool has_index = false;
    size_t site = site_number(unit, sites, call, &has_index);
    ir_type word = llvm.IntTypeInContext(unit->context, 32);
    ir_value zero = llvm.ConstInt(llvm.IntTypeInContext(unit->context, 64), 0, false);
    ir_value arguments[] = {llvm.ConstInt(word, site, false), llvm.ConstInt(word, kernel, false),
                            has_index ? llvm.GetOperand(call, 0) : zero,
                            has_index ? llvm.GetOperand(call, 1) : zero};
    ir_builder builder = ir_builder_before(call);
    ir_value report = ir_build_call(builder, FERRY_FAIL, llvm.VoidTypeInContext(unit->context),
                                    arguments, FERRY_COUNT_OF(arguments));
    ferry_compile_check_describe(llvm.GetCalledValue(report));
    ir_add_attribute(report, IR_WHOLE_FUNCTION, "noreturn");
    ir_add_attribute(report, IR_WHOLE_FUNCTION, "cold");
    llvm.DisposeBuilder(builder);
    llvm.InstructionEraseFromParent(call);
}

static void lower_all(ferry_unit *unit, ir_map *sites, ir_value function, uint32_t kernel)
{
    IR_EACH_INSTRUCTION (call, function) {
        if (*ir_callee(call) && ferry_is_panic(llvm.GetCalledValue(call))) {
            lower(unit, sites, call, kernel);
        }
    }
}

ferry_status ferry_panics_lower(ferry_unit *unit)
{
    ir_map sites = {0};
    for (size_t i = 0; i < unit->manifest.kernel_count; i++) {
        lower_all(unit, &sites, ferry_unit_entry(unit, i), (uint32_t)i);
    }
    IR_EACH_FUNCTION (function, unit->module) {
        if (!ferry_is_panic(function)) {
            lower_all(unit, &sites, function, UINT32_MAX);
        }
    }
    ferry_hashmap_free(&sites);
    return ferry_unit_run(unit, unit->module, "globaldce");
}

enum {
    REPORT_OPERANDS = 4
};

/* Ends a function with the block that reports, and gives its phis. */
static ir_block add_tail(ferry_unit *unit, ir_value call, ir_value phis[REPORT_OPERANDS])
{
    ir_block tail = llvm.AppendBasicBlockInContext(unit->context, ir_function_of(call), "");
    ir_builder builder = ir_builder_before(call);
    llvm.PositionBuilderAtEnd(builder, tail);
    for (unsigned i = 0; i < REPORT_OPERANDS; i++) {
        phis[i] = llvm.BuildPhi(builder, llvm.TypeOf(llvm.GetOperand(call, i)), "");
    }
    ir_build_call(builder, "ferry.panic", llvm.TypeOf(call), phis, REPORT_OPERANDS);
    llvm.BuildUnreachable(builder);
    llvm.DisposeBuilder(builder);
    return tail;
}

ferry_status ferry_panics_join(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        ir_block tail = NULL;
        ir_value phis[REPORT_OPERANDS];
        IR_EACH_BLOCK (block, function) {
            ir_value end = llvm.GetBasicBlockTerminator(block);
            ir_value call = llvm.GetPreviousInstruction(end);
            if (!call || strcmp(ir_callee(call), FERRY_FAIL) != 0) {
                continue;
            }
            tail = tail ? tail : add_tail(unit, call, phis);
            for (unsigned i = 0; i < REPORT_OPERANDS; i++) {
                llvm.AddIncoming(phis[i], &(ir_value){llvm.GetOperand(call, i)}, &block, 1);
            }
            ir_builder builder = ir_builder_before(call);
            llvm.BuildBr(builder, tail);
            llvm.DisposeBuilder(builder);
            llvm.InstructionEraseFromParent(call);
            llvm.InstructionEraseFromParent(end);
        }
    }
    return FERRY_OK;
}
