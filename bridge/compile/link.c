/* Joins the crates and the libraries into one module. */
#include "compile/unit.h"

#include "base/file.h"
#include "base/log.h"
#include "base/system/toolkit.h"

#include <ar.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)1 << 30)

static void for_each_definition(ir_module module, void (*visit)(ir_value))
{
    IR_EACH_FUNCTION (function, module) {
        if (!llvm.IsDeclaration(function)) {
            visit(function);
        }
    }
    IR_EACH_GLOBAL (global, module) {
        if (!llvm.IsDeclaration(global) && llvm.GetLinkage(global) != IR_APPENDING) {
            visit(global);
        }
    }
}

static void make_optional(ir_value definition)
{
    if (llvm.GetLinkage(definition) == IR_EXTERNAL) {
        llvm.SetLinkage(definition, IR_LINK_ONCE);
    }
}

/* Consumes `other`. Of a library, only what is in use is taken. */
static ferry_status join(ferry_unit *unit, ir_module other, bool is_library)
{
    if (!unit->module) {
        unit->module = other;
        return FERRY_OK;
    }
    llvm.SetTarget(other, FERRY_RUST_TARGET);
    llvm.SetDataLayout(other, llvm.GetDataLayoutStr(unit->module));
    if (is_library) {
        for_each_definition(other, make_optional);
    }
    return llvm.LinkModules2(unit->module, other) ? FERRY_INVALID : FERRY_OK;
}

static ferry_status join_bitcode(ferry_unit *unit, const char *bytes, size_t length,
                                 bool is_library)
{
    ir_buffer buffer = llvm.CreateMemoryBufferWithMemoryRangeCopy(bytes, length, "kernels");
    ir_module other;
    int failed = is_library ? llvm.GetBitcodeModuleInContext2(unit->context, buffer, &other)
                            : llvm.ParseBitcodeInContext2(unit->context, buffer, &other);
    if (!is_library) {
        llvm.DisposeMemoryBuffer(buffer);
    }
    return failed ? FERRY_INVALID : join(unit, other, is_library);
}

/* For the GPU, the object files in an .rlib are bitcode. */
static ferry_status join_archive(ferry_unit *unit, const ferry_text *archive, bool is_library)
{
    ferry_status status = FERRY_OK;
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) < archive->length && status == FERRY_OK;) {
        size_t size = strtoul(archive->data + at + offsetof(struct ar_hdr, ar_size), NULL, 10);
        at += sizeof(struct ar_hdr);
        if (size > archive->length - at) {
            return ferry_fail(FERRY_INVALID, "a compiled crate is cut short\n  Delete %s.",
                              unit->rust->cache);
        }
        if (ferry_starts_with(archive->data + at, "BC\xc0\xde")) {
            status = join_bitcode(unit, archive->data + at, size, is_library);
        }
        at += size + size % 2;
    }
    return status;
}

ferry_status ferry_link_crates(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (size_t i = unit->crates->count; i-- > 0 && status == FERRY_OK;) {
        status = join_archive(unit, &unit->crates->archives[i], unit->module != NULL);
    }
    if (status == FERRY_OK && !unit->module) {
        return ferry_fail(FERRY_UNSUPPORTED, "%s made no LLVM bitcode", unit->rust->rustc);
    }
    return status;
}

static bool needs(const ferry_unit *unit, const char *prefix)
{
    bool found = false;
    IR_EACH_FUNCTION (function, unit->module) {
        found |= llvm.IsDeclaration(function) && ferry_starts_with(ir_name(function), prefix) &&
                 !ferry_is_panic(function);
    }
    IR_EACH_GLOBAL (global, unit->module) {
        found |= llvm.IsDeclaration(global) && ferry_starts_with(ir_name(global), prefix);
    }
    return found;
}

ferry_status ferry_link_core(ferry_unit *unit)
{
    if (!needs(unit, "_R")) {
        return FERRY_OK;
    }
    ferry_text archive = {0};
    ferry_status status = ferry_file_read(unit->rust->core, "core library", FILE_LIMIT, &archive);
    if (status == FERRY_OK) {
        status = join_archive(unit, &archive, true);
    }
    free(archive.data);
    return status;
}

ferry_status ferry_link_parse(ferry_unit *unit, const char *name, const char *text,
                              ir_module *module)
{
    ir_buffer buffer = llvm.CreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), name);
    char *problem;
    if (llvm.ParseIRInContext(unit->context, buffer, module, &problem)) {
        ferry_log("this rustc's LLVM does not suit ferry: %s", problem);
        llvm.DisposeMessage(problem);
        return FERRY_UNSUPPORTED;
    }
    return FERRY_OK;
}

static ferry_status join_text(ferry_unit *unit, const char *name, const ferry_text *text,
                              bool is_library)
{
    ir_module other;
    ferry_status status = ferry_link_parse(unit, name, ferry_text_view(text), &other);
    return status == FERRY_OK ? join(unit, other, is_library) : status;
}

ferry_status ferry_link_text(ferry_unit *unit, const char *name, const ferry_text *text)
{
    return join_text(unit, name, text, false);
}

ferry_status ferry_link_device(ferry_unit *unit)
{
    char *path = ferry_format("%s/device.ll", unit->crates->device_source);
    ferry_text text = {0};
    ferry_status status = ferry_file_read(path, "part of the ferry crate", FILE_LIMIT, &text);
    if (status == FERRY_OK) {
        status = join_text(unit, path, &text, true);
    }
    free(text.data);
    free(path);
    return status;
}

/* LLVM links a function to a declaration of another type, and then drops the calls. */
static void check_declarations(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        bool is_maths = ferry_starts_with(ir_name(function), "__nv_");
        IR_EACH (use, is_maths ? llvm.GetFirstUse(function) : NULL, llvm.GetNextUse) {
            ir_value call = llvm.GetUser(use);
            if (ir_opcode(call) == IR_CALL && llvm.GetCalledValue(call) == function &&
                llvm.GetCalledFunctionType(call) != llvm.GlobalGetValueType(function)) {
                ferry_unit_refuse(unit, call,
                                  "`%s` is declared with other types than it has in libdevice",
                                  ir_name(function));
            }
        }
    }
}

ferry_status ferry_link_libdevice(ferry_unit *unit)
{
    if (!needs(unit, "__nv_")) {
        return FERRY_OK;
    }
    char *path;
    if (ferry_toolkit_find("nvvm/libdevice/libdevice.10.bc", "the maths in these kernels", &path)) {
        return FERRY_NOT_FOUND;
    }
    ferry_text bitcode = {0};
    ferry_status status = ferry_file_read(path, "maths library", FILE_LIMIT, &bitcode);
    if (status == FERRY_OK) {
        status = join_bitcode(unit, bitcode.data, bitcode.length, true);
        check_declarations(unit);
    }
    free(bitcode.data);
    free(path);
    return status;
}

static void hide(ir_value definition)
{
    const char *name = ir_name(definition);
    bool visible =
        ferry_starts_with(name, FERRY_ENTRY_PREFIX) || strcmp(name, FERRY_PANIC_SYMBOL) == 0;
    if (llvm.IsAFunction(definition) && !visible &&
        !ir_has_attribute(definition, IR_WHOLE_FUNCTION, "noinline")) {
        ir_add_attribute(definition, IR_WHOLE_FUNCTION, "alwaysinline");
    }
    llvm.SetComdat(definition, NULL);
    llvm.SetVisibility(definition, 0);
    llvm.SetLinkage(definition, visible ? IR_EXTERNAL : IR_INTERNAL);
}

ferry_status ferry_link_close(ferry_unit *unit, ir_module module)
{
    IR_EACH_GLOBAL (global, module) {
        if (llvm.GetLinkage(global) == IR_APPENDING) {
            llvm.DeleteGlobal(global);
        }
    }
    for_each_definition(module, hide);
    return ferry_unit_run(unit, module, "globaldce");
}

static ir_value first_instruction_using(ir_value value)
{
    IR_EACH_USE (use, value) {
        if (ir_opcode(llvm.GetUser(use))) {
            return llvm.GetUser(use);
        }
    }
    return NULL;
}

static void check_symbol(ferry_unit *unit, ir_value symbol)
{
    static const char *const from_driver[] = {"vprintf", "malloc", "free", "dynamic_shared"};
    const char *name = ir_name(symbol);
    bool known = !llvm.IsDeclaration(symbol) || !llvm.GetFirstUse(symbol) ||
                 ferry_starts_with(name, "llvm.");
    for (size_t i = 0; i < FERRY_COUNT_OF(from_driver); i++) {
        known |= strcmp(name, from_driver[i]) == 0;
    }
    if (known) {
        return;
    }
    ferry_text message = {0};
    ferry_text_add(&message, "undefined symbol `");
    ir_demangle(name, &message);
    ferry_text_add(
        &message,
        "`\n  A kernel can use Rust, libdevice's __nv_ functions, and C++ that #[cxx] declares.");
    ir_value user = first_instruction_using(symbol);
    if (user) {
        ferry_unit_refuse(unit, user, "%s", message.data);
    } else {
        ferry_log("%s", message.data);
        unit->failed = true;
    }
    free(message.data);
}

void ferry_link_check(ferry_unit *unit)
{
    IR_EACH_FUNCTION (function, unit->module) {
        check_symbol(unit, function);
    }
    IR_EACH_GLOBAL (global, unit->module) {
        check_symbol(unit, global);
    }
}
