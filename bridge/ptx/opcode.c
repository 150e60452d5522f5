#include "ptx/opcode.h"

#include "kernel/manifest.h"

#include <stdlib.h>
#include <string.h>

bool ferry_ptx_opcode_is(const char *opcode, const char *const *names)
{
    for (; *names; names++) {
        size_t length = strlen(*names);
        if (strncmp(opcode, *names, length) == 0 && strchr(".:", opcode[length])) {
            return true;
        }
    }
    return false;
}

static const char *next_part(const char *part)
{
    const char *dot = strchr(part, '.');
    return dot ? dot + 1 : NULL;
}

bool ferry_ptx_opcode_has(const char *opcode, const char *const *names)
{
    const char *part = opcode;
    while (part && !ferry_ptx_opcode_is(part, names)) {
        part = next_part(part);
    }
    return part;
}

const char *ferry_ptx_last_part(const char *opcode)
{
    const char *dot = strrchr(opcode, '.');
    return dot ? dot + 1 : "";
}

uint8_t ferry_ptx_store_kind(const char *opcode)
{
    const char *type = ferry_ptx_last_part(opcode);
    return strcmp(type, "f32") == 0       ? FERRY_STORES_F32
           : strcmp(type, "f64") == 0     ? FERRY_STORES_F64
           : *type == 'u' || *type == 's' ? FERRY_STORES_INTEGERS
                                          : FERRY_STORES_BITS;
}

uint32_t ferry_ptx_type_bytes(const char *opcode)
{
    uint32_t bytes = 0;
    for (const char *part = next_part(opcode); part; part = next_part(part)) {
        size_t letters = strspn(part, "busf");
        char *end;
        uint32_t bits = (uint32_t)strtoul(part + letters, &end, 10);
        if (letters && bits) {
            bytes = bits / 8 * (ferry_starts_with(end, "x2") ? 2 : 1);
        }
    }
    return bytes;
}

uint32_t ferry_ptx_access_bytes(const char *opcode)
{
    uint32_t length = FERRY_PTX_HAS(opcode, "v8")   ? 8
                      : FERRY_PTX_HAS(opcode, "v4") ? 4
                      : FERRY_PTX_HAS(opcode, "v2") ? 2
                                                    : 1;
    return length * ferry_ptx_type_bytes(opcode);
}

bool ferry_ptx_may_fuse(const char *opcode)
{
    return FERRY_PTX_IS(opcode, "add", "sub", "mul") &&
           FERRY_PTX_HAS(opcode, "f32", "f64", "f16", "bf16", "f16x2", "bf16x2", "f32x2") &&
           !FERRY_PTX_HAS(opcode, "rn", "rz", "rm", "rp");
}

const ferry_ptx_operand *ferry_ptx_items(const ferry_ptx_operand *operand, uint32_t *count)
{
    bool many = operand->kind == FERRY_PTX_LIST || operand->kind == FERRY_PTX_PAIR;
    *count = many ? operand->index : 1;
    return many ? operand->items : operand;
}

const ferry_ptx_operand *ferry_ptx_address(const ferry_ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].address) {
            return &instruction->operands[i];
        }
    }
    return NULL;
}

const ferry_ptx_operand *ferry_ptx_result(const ferry_ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    bool none = !instruction->operand_count || instruction->operands[0].address ||
                FERRY_PTX_IS(opcode, "bra", "brx", "call", "nanosleep", ".branchtargets") ||
                (FERRY_PTX_IS(opcode, "bar", "barrier") && !FERRY_PTX_HAS(opcode, "red"));
    return none ? NULL : instruction->operands;
}

const ferry_ptx_operand *ferry_ptx_callee(const ferry_ptx_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        if (instruction->operands[i].kind != FERRY_PTX_LIST) {
            return FERRY_PTX_IS(instruction->opcode, "call") ? &instruction->operands[i] : NULL;
        }
    }
    return NULL;
}

/* Copies name the space that they write to first. */
static bool copies_to_shared(const char *opcode)
{
    const char *shared = strstr(opcode, ".shared");
    const char *global = strstr(opcode, ".global");
    return shared && (!global || shared < global);
}

ferry_ptx_writing ferry_ptx_writes(const ferry_ptx_instruction *instruction)
{
    const char *opcode = instruction->opcode;
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    if (!address ||
        FERRY_PTX_IS(opcode, "ld", "ldu", "tex", "tld4", "txq", "suld", "suq", "wmma.load",
                     "ldmatrix", "stmatrix", "mbarrier", "prefetch", "prefetchu", "applypriority",
                     "createpolicy", "fence", "cp.async.bulk.prefetch", "cp.async.mbarrier",
                     "st.bulk") ||
        (FERRY_PTX_IS(opcode, "cp", "wmma.store") && copies_to_shared(opcode))) {
        return FERRY_PTX_WRITES_NOTHING;
    }
    if (!FERRY_PTX_IS(opcode, "st", "atom", "red")) {
        return FERRY_PTX_WRITES_UNKNOWN;
    }
    if (FERRY_PTX_HAS(opcode, "shared", "local", "param") || address->kind == FERRY_PTX_FRAME) {
        return FERRY_PTX_WRITES_NOTHING;
    }
    bool plain = address->kind == FERRY_PTX_REGISTER
                     ? address->bits == 64
                     : address->kind == FERRY_PTX_VARIABLE || address->kind == FERRY_PTX_INTEGER;
    return plain && ferry_ptx_type_bytes(opcode) ? FERRY_PTX_WRITES_ADDRESS
                                                 : FERRY_PTX_WRITES_UNKNOWN;
}

bool ferry_ptx_begins_panic(const ferry_ptx_module *module,
                            const ferry_ptx_instruction *instruction)
{
    const ferry_ptx_operand *address = ferry_ptx_address(instruction);
    const ferry_ptx_operand *callee = ferry_ptx_callee(instruction);
    if (callee && callee->kind == FERRY_PTX_FUNCTION) {
        return strcmp(module->functions[callee->index].name, "__assertfail") == 0;
    }
    return address && address->kind == FERRY_PTX_VARIABLE && !address->value &&
           FERRY_PTX_IS(instruction->opcode, "ld") &&
           strcmp(module->variables[address->index].name, FERRY_PANIC_SYMBOL) == 0;
}
