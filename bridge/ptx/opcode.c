#include "ptx/opcode.h"

#include <string.h>

#define IS(...) FERRY_PTX_IS(op, __VA_ARGS__)
#define HAS(...) FERRY_PTX_HAS(op, __VA_ARGS__)

/* To teach the analyses an instruction, add its name to each list that is true of it. */
static void classify(ferry_ptx_opcode *op)
{
    op->jumps = IS("bra", "brx");
    op->ends = IS("ret", "exit", "trap");
    op->no_result = op->jumps || IS("call", "nanosleep", ".branchtargets") ||
                    (IS("bar", "barrier") && !HAS(".red"));
    op->atomic = IS("atom", "red");
    op->stores = IS("st") || op->atomic;
    op->leaves_global =
        IS("ld", "ldu", "tex", "tld4", "txq", "suld", "suq", "wmma.load", "ldmatrix", "stmatrix",
           "mbarrier", "prefetch", "prefetchu", "applypriority", "createpolicy", "fence",
           "cp.async.bulk.prefetch", "cp.async.mbarrier", "st.bulk") ||
        (IS("cp", "wmma.store") && op->space == FERRY_PTX_SHARED) ||
        (op->stores && op->space >= FERRY_PTX_SHARED);
    op->copies =
        IS("cp.async") && op->space == FERRY_PTX_SHARED && HAS(".global") && !HAS(".tensor");
    op->writes_opaque = IS("sust", "sured") || HAS(".tensor");
    op->reads_opaque = op->writes_opaque || IS("tex", "tld4", "txq", "suld", "suq");
    op->keeps_address = !op->is_float && IS("mov", "cvta", "add", "sub", "mad", "and", "or", "xor",
                                            "selp", "slct", "min", "max", "shfl", "lop3", "mapa");
    op->sees_timing = IS("atom", "activemask", "mbarrier", "elect") ||
                      HAS(".volatile", ".relaxed", ".acquire", ".mmio", ".cv");
    op->waits = IS("bar", "barrier", "shfl", "vote", "match", "redux", "wmma", "mma", "ldmatrix",
                   "stmatrix", "movmatrix");

    /* ptxas makes div.approx.ftz a reciprocal and a mul. */
    bool unrounded = op->is_float && !op->rounds;
    op->fusable_sum = unrounded && IS("add", "sub");
    op->fusable_product = unrounded && IS("mul", "div.approx.ftz");
    op->exact = IS("mov", "cvt", "cvta", "add", "sub", "mul", "mad", "mul24", "mad24", "fma", "div",
                   "rem", "abs", "neg", "min", "max", "and", "or", "xor", "not", "cnot", "shl",
                   "shr", "shf", "bfe", "bfi", "prmt", "lop3", "popc", "clz", "brev", "bfind",
                   "selp", "slct", "set", "setp", "ld.param") &&
                !HAS(".cc") && !op->approximate && !op->fusable_sum && !op->fusable_product &&
                (op->space <= FERRY_PTX_GLOBAL || op->space == FERRY_PTX_PARAM);
}

bool ferry_ptx_named(const char *text, const char *const *names)
{
    for (; *names; names++) {
        size_t length = strlen(*names);
        if (strncmp(text, *names, length) == 0 && strchr(".:", text[length])) {
            return true;
        }
    }
    return false;
}

bool ferry_ptx_opcode_has(const ferry_ptx_opcode *opcode, const char *const *modifiers)
{
    for (; *modifiers; modifiers++) {
        for (const char **own = opcode->modifiers; *own; own++) {
            if (strcmp(*own, *modifiers) == 0) {
                return true;
            }
        }
    }
    return false;
}

ferry_ptx_type ferry_ptx_type_named(const char *modifier)
{
    static const struct {
        const char *name;
        ferry_ptx_type type;
    } types[] = {{".pred", {'p', 1}},   {".b8", {'b', 8}},      {".b16", {'b', 16}},
                 {".b32", {'b', 32}},   {".b64", {'b', 64}},    {".b128", {'b', 128}},
                 {".u8", {'u', 8}},     {".u16", {'u', 16}},    {".u32", {'u', 32}},
                 {".u64", {'u', 64}},   {".s8", {'s', 8}},      {".s16", {'s', 16}},
                 {".s32", {'s', 32}},   {".s64", {'s', 64}},    {".f16", {'f', 16}},
                 {".f32", {'f', 32}},   {".f64", {'f', 64}},    {".bf16", {'h', 16}},
                 {".f16x2", {'x', 32}}, {".bf16x2", {'x', 32}}, {".f32x2", {'x', 64}}};
    for (size_t i = 0; i < FERRY_COUNT_OF(types); i++) {
        if (strcmp(modifier, types[i].name) == 0) {
            return types[i].type;
        }
    }
    return (ferry_ptx_type){'b', 0};
}

ferry_ptx_space ferry_ptx_space_named(const char *modifier)
{
    static const char *const spaces[] = {"", ".global", ".const", ".shared", ".local", ".param"};
    ferry_ptx_space space = FERRY_PTX_PARAM;
    while (space && !FERRY_PTX_NAMED(modifier, spaces[space])) {
        space--;
    }
    return space;
}

static void read_modifier(ferry_ptx_opcode *op, const char *modifier)
{
    static const char *const modes[] = {".rn", ".rz", ".rm", ".rp", ".rni", ".rzi", ".rmi", ".rpi"};
    op->space = op->space ? op->space : ferry_ptx_space_named(modifier);
    for (size_t i = 0; i < FERRY_COUNT_OF(modes) && !op->rounds; i++) {
        op->rounds = strcmp(modifier, modes[i]) == 0;
        op->rounding = op->rounds ? i % 4 : FERRY_PTX_ROUND_NEAREST;
    }
    if (FERRY_PTX_NAMED(modifier, ".v2", ".v4", ".v8")) {
        op->vector = modifier[2] - '0';
    }
    ferry_ptx_type type = ferry_ptx_type_named(modifier);
    if (type.bits) {
        op->first_type = op->first_type.bits ? op->first_type : type;
        op->type = type;
    }
}

const ferry_ptx_opcode *ferry_ptx_opcode_decode(const char *text, ferry_arena *arena)
{
    ferry_ptx_opcode *op = ferry_arena_alloc(arena, 1, sizeof *op);
    *op = (ferry_ptx_opcode){.text = text, .first_type.kind = 'b', .type.kind = 'b', .vector = 1};
    const char **next = op->modifiers = ferry_arena_alloc(arena, strlen(text) + 1, sizeof *next);
    for (const char *at = text; *at && (at = strchr(at + 1, '.')); next++) {
        *next = ferry_arena_strndup(arena, at, 1 + strcspn(at + 1, "."));
        read_modifier(op, *next);
    }
    op->flushes = HAS(".ftz");
    op->approximate = HAS(".approx", ".full");
    op->is_float = strchr("fhx", op->type.kind);
    classify(op);
    return op;
}
