/* Loads, stores, atomics, fences and the conversion of addresses. */
#include "cpu/machine/check.h"
#include "cpu/machine/compute.h"

#define SCALARS ".b8|.b16|.b32|.b64|.u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64|.f32|.f64"
#define SCOPE ".cta|.cluster|.gpu|.sys"
#define EVICTION                                                                                   \
    ".L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate? "
#define PREFETCH ".L2::64B|.L2::128B|.L2::256B? "
#define VECTOR ".v2|.v4? " SCALARS
#define ATOM "atom .relaxed|.acquire|.release|.acq_rel? " SCOPE "? .global|.shared|.shared::cta? "
#define RED "red .relaxed|.release? " SCOPE "? .global|.shared|.shared::cta? "

/* Where a lane's access goes, or NULL after a fault. `region` starts empty. */
FERRY_INLINE uint8_t *locate(ferry_warp *warp, const ferry_op *op, const uint64_t *addresses,
                             unsigned lane, unsigned size, ferry_use use, ferry_region *region)
{
    uint64_t address = addresses[lane] + op->offset;
    address = op->short_address ? (uint32_t)address : address;
    if (__builtin_expect(address - region->start < region->size && address % size == 0, 1)) {
        return region->host + (address - region->start) + lane * region->lane_stride;
    }
    /* By way of a copy, so that the caller's can stay in registers. */
    ferry_region found = *region;
    uint8_t *host = ferry_address_resolve(warp, op, lane, address, use, &found);
    *region = found;
    return host;
}

static void note_poll(ferry_warp *warp, const uint8_t *host, uint64_t value)
{
    warp->polled = ((warp->polled ^ (uintptr_t)host) * 0x9e3779b97f4a7c15 + 2 * value) | 1;
}

FERRY_INLINE const ferry_op *load(ferry_warp *warp, const ferry_op *op, uint32_t lanes,
                                  unsigned bytes, unsigned count)
{
    const uint64_t *addresses = ferry_warp_row(warp, op->in[0]);
    const uint64_t sign = op->width.sign;
    uint64_t unread[FERRY_LANES];
    uint64_t *out[FERRY_OP_OUTPUTS];
    for (unsigned i = 0; i < count; i++) {
        out[i] = op->out[i] ? ferry_path_row(warp, warp->path, op->out[i]) : unread;
    }
    ferry_region region = {0};
    FERRY_FOR_BITS(lane, lanes)
    {
        const uint8_t *host = locate(warp, op, addresses, lane, bytes * count, FERRY_READ, &region);
        if (!host) {
            return NULL;
        }
        for (unsigned i = 0; i < count; i++) {
            uint64_t value = 0;
            memcpy(&value, host + i * bytes, bytes);
            out[i][lane] = bytes == 8 ? value : (value ^ sign) - sign;
            if (op->order) {
                note_poll(warp, host, value);
            }
        }
    }
    if (op->order) {
        atomic_thread_fence(memory_order_acquire);
    }
    return op + 1;
}

FERRY_INLINE const ferry_op *store(ferry_warp *warp, const ferry_op *op, uint32_t lanes,
                                   unsigned bytes, unsigned count)
{
    const uint64_t *addresses = ferry_warp_row(warp, op->in[0]);
    const uint64_t *values[FERRY_OP_OUTPUTS];
    for (unsigned i = 0; i < count; i++) {
        values[i] = ferry_warp_row(warp, op->in[i + 1]);
    }
    if (op->order) {
        atomic_thread_fence(memory_order_release);
    }
    ferry_region region = {0};
    FERRY_FOR_BITS(lane, lanes)
    {
        uint8_t *host = locate(warp, op, addresses, lane, bytes * count, FERRY_WRITE, &region);
        if (!host) {
            return NULL;
        }
        for (unsigned i = 0; i < count; i++) {
            memcpy(host + i * bytes, &values[i][lane], bytes);
        }
    }
    return op + 1;
}

/* Each size of element gets its own loop, and a scalar another. */
#define SIZED(name, bytes)                                                                         \
    static const ferry_op *name##_##bytes(ferry_warp *warp, const ferry_op *op, uint32_t lanes)    \
    {                                                                                              \
        return op->count == 1 ? name(warp, op, lanes, bytes, 1)                                    \
                              : name(warp, op, lanes, bytes, op->count == 2 ? 2 : 4);              \
    }
#define ALL_SIZES(name)                                                                            \
    SIZED(name, 1)                                                                                 \
    SIZED(name, 2)                                                                                 \
    SIZED(name, 4)                                                                                 \
    SIZED(name, 8)                                                                                 \
    static ferry_execute_function *const name##s[] = {name##_1, name##_2, name##_4, name##_8}

ALL_SIZES(load);
ALL_SIZES(store);

/* The decoder has checked the offset. */
static const ferry_op *load_parameter(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    size_t bytes = op->width.bits / 8;
    const uint8_t *from = (const uint8_t *)warp->run->launch->parameters + op->offset;
    for (unsigned i = 0; i < op->count; i++) {
        uint64_t value = 0;
        memcpy(&value, from + i * bytes, bytes);
        if (op->out[i]) {
            ferry_warp_fill(warp, op->out[i], lanes, ferry_extend(op->width, value));
        }
    }
    return op + 1;
}

typedef enum {
    CAS = 1,
    EXCHANGE,
    AND,
    OR,
    XOR,
    ADD,
    INC,
    DEC,
    MIN,
    MAX,
    ADD_FLOAT
} update_kind;
static const char *const update_names[] = {".cas", ".exch", ".and", ".or",  ".xor", ".add",
                                           ".inc", ".dec",  ".min", ".max", NULL};

bool ferry_op_compares_and_swaps(const ferry_op *op)
{
    return op->mode == CAS;
}

bool ferry_op_overwrites(const ferry_op *op)
{
    return op->mode == EXCHANGE && !op->out[0];
}

/* In global memory, but not in shared, a single-precision sum flushes subnormals. */
static uint64_t float_sum(ferry_width w, uint64_t old, uint64_t b, bool flush)
{
    if (w.bits == 64) {
        return ferry_double_result(ferry_double(old) + ferry_double(b), b, old, 0);
    }
    old = flush ? ferry_single_flushed(old) : old;
    b = flush ? ferry_single_flushed(b) : b;
    uint64_t sum = ferry_single_result(ferry_single(old) + ferry_single(b));
    return flush ? ferry_single_flushed(sum) : sum;
}

static uint64_t updated(const ferry_op *op, uint64_t old, uint64_t b, uint64_t c, bool global)
{
    bool less = ferry_integer_less(op->width, old, b);
    switch ((update_kind)op->mode) {
    case CAS:
        return old == b ? c : old;
    case EXCHANGE:
        return b;
    case AND:
        return old & b;
    case OR:
        return old | b;
    case XOR:
        return old ^ b;
    case ADD:
        return old + b;
    case INC:
        return less ? old + 1 : 0;
    case DEC:
        return old == 0 || old > b ? b : old - 1;
    case MIN:
        return less ? old : b;
    case MAX:
        return less ? b : old;
    default:
        return float_sum(op->width, old, b, global);
    }
}

#define UPDATE_AS(type)                                                                            \
    do {                                                                                           \
        type seen = __atomic_load_n((type *)host, __ATOMIC_RELAXED);                               \
        while (!__atomic_compare_exchange_n((type *)host, &seen,                                   \
                                            (type)updated(op, seen, b, c, global), true,           \
                                            __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {                 \
        }                                                                                          \
        return seen;                                                                               \
    } while (0)

static uint64_t update_one(const ferry_op *op, void *host, uint64_t b, uint64_t c, bool global)
{
    if (op->width.bits == 16) {
        UPDATE_AS(uint16_t);
    }
    if (op->width.bits == 32) {
        UPDATE_AS(uint32_t);
    }
    UPDATE_AS(uint64_t);
}

static const ferry_op *update(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const uint64_t *addresses = ferry_warp_row(warp, op->in[0]);
    const uint64_t *bs = ferry_warp_row(warp, op->in[1]);
    const uint64_t *cs = ferry_warp_row(warp, op->in[2]);
    const ferry_block *block = warp->block;
    ferry_region region = {0};
    FERRY_FOR_BITS(lane, lanes)
    {
        uint8_t *host =
            locate(warp, op, addresses, lane, op->width.bits / 8, FERRY_UPDATE, &region);
        if (!host) {
            return NULL;
        }
        bool global = (uintptr_t)host - (uintptr_t)block->shared >=
                      warp->run->shared_end - FERRY_SHARED_START;
        uint64_t old = update_one(op, host, bs[lane] & op->width.mask, cs[lane], global);
        if (op->out[0]) {
            ferry_path_row(warp, warp->path, op->out[0])[lane] = old;
            note_poll(warp, host, old);
        }
    }
    return op + 1;
}

static const ferry_op *fence(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    (void)lanes;
    atomic_thread_fence(memory_order_seq_cst);
    if (warp->run->races) {
        ferry_races_fence(warp->block, op);
    }
    return op + 1;
}

/* Global and constant addresses are generic as they are. */
static const ferry_op *test_space(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint64_t address = ferry_warp_row(warp, op->in[0])[lane];
        ferry_path_row(warp, warp->path, op->out[0])[lane] =
            ferry_region_find(warp, op, FERRY_PTX_GENERIC, address).space == op->space;
    }
    return op + 1;
}

static ferry_ptx_space decode_space(const ferry_decoder *decoder)
{
    static const char *const names[] = {".global",       ".const",       ".shared",
                                        ".local",        ".param",       ".shared::cta",
                                        ".param::entry", ".param::func", NULL};
    static const ferry_ptx_space spaces[] = {FERRY_PTX_GLOBAL, FERRY_PTX_CONST, FERRY_PTX_SHARED,
                                             FERRY_PTX_LOCAL,  FERRY_PTX_PARAM, FERRY_PTX_SHARED,
                                             FERRY_PTX_PARAM,  FERRY_PTX_LOCAL, FERRY_PTX_GENERIC};
    return spaces[ferry_decode_choice(decoder, names, FERRY_COUNT_OF(spaces) - 1)];
}

/* The space of a variable that an operand names, else `otherwise`. */
static ferry_ptx_space named_space(const ferry_decoder *decoder, const ferry_ptx_operand *operand,
                                   ferry_ptx_space otherwise)
{
    return operand->kind == FERRY_PTX_FRAME       ? FERRY_PTX_LOCAL
           : operand->kind == FERRY_PTX_PARAMETER ? FERRY_PTX_PARAM
           : operand->kind == FERRY_PTX_VARIABLE
               ? decoder->function->unit->ptx.variables[operand->index].space
               : otherwise;
}

static uint8_t decode_order(const ferry_decoder *decoder, bool atomic)
{
    static const char *const kinds[] = {".release", ".acq_rel", ".volatile",
                                        ".relaxed", ".acquire", NULL};
    unsigned kind = ferry_decode_choice(decoder, kinds, UINT8_MAX);
    return (atomic || kind != UINT8_MAX ? FERRY_ORDER_STRONG : 0) |
           (kind < 2 ? FERRY_ORDER_RELEASE : 0) |
           (ferry_decode_has(decoder, ".cta") ? FERRY_ORDER_BLOCK : 0);
}

/* An op with the address, type and order of an access. */
static ferry_op decode_access(ferry_decoder *decoder, size_t address_index, bool atomic)
{
    ferry_ptx_operand address = decoder->operands[address_index];
    ferry_op op = {.space = decode_space(decoder),
                   .width = ferry_type_width(decoder->type),
                   .count = ferry_decode_has(decoder, ".v4")   ? 4
                            : ferry_decode_has(decoder, ".v2") ? 2
                                                               : 1,
                   .order = decode_order(decoder, atomic),
                   .short_address = address.kind == FERRY_PTX_REGISTER && address.bits < 64};
    if (!address.address) {
        ferry_decode_invalid(decoder, "needs an address in square brackets");
    }
    if (op.space == FERRY_PTX_PARAM && !decoder->function->ptx->kernel &&
        !ferry_decode_has(decoder, ".param::entry")) {
        op.space = FERRY_PTX_LOCAL;
    }
    op.space = named_space(decoder, &address, op.space);
    if (address.kind == FERRY_PTX_REGISTER || address.kind == FERRY_PTX_PARAMETER) {
        op.offset = address.value;
        address.value = 0;
    }
    op.in[0] = ferry_decode_value(decoder, &address, FERRY_TYPE('u', 64));
    return op;
}

static void lower_load(ferry_decoder *decoder)
{
    ferry_op op = decode_access(decoder, 1, false);
    const ferry_ptx_operand *targets =
        ferry_decode_elements(decoder, &decoder->operands[0], op.count);
    for (size_t i = 0; targets && i < op.count; i++) {
        op.out[i] = ferry_decode_target(decoder, &targets[i]);
    }
    uint32_t bytes = decoder->type.bits / 8;
    uint32_t available = decoder->program->kernel->parameter_bytes;
    bool direct = decoder->operands[1].kind == FERRY_PTX_PARAMETER && op.offset < available &&
                  op.count * bytes <= available - op.offset;
    op.execute = direct ? load_parameter : loads[__builtin_ctz(bytes)];
    ferry_decode_emit(decoder, op);
}

static void lower_store(ferry_decoder *decoder)
{
    ferry_op op = decode_access(decoder, 0, false);
    const ferry_ptx_operand *values =
        ferry_decode_elements(decoder, &decoder->operands[1], op.count);
    for (size_t i = 0; values && i < op.count; i++) {
        op.in[i + 1] = ferry_decode_value(decoder, &values[i], decoder->type);
    }
    op.execute = stores[__builtin_ctz(decoder->type.bits / 8)];
    ferry_decode_emit(decoder, op);
}

static void lower_update(ferry_decoder *decoder)
{
    size_t address = ferry_opcode_is(decoder->instruction->opcode, "atom");
    ferry_op op = decode_access(decoder, address, true);
    op.execute = update;
    op.mode =
        decoder->type.kind == 'f' ? ADD_FLOAT : CAS + ferry_decode_choice(decoder, update_names, 0);
    for (size_t i = address + 1; i < decoder->instruction->operand_count; i++) {
        op.in[i - address] = ferry_decode_source(decoder, i);
    }
    op.out[0] = address ? ferry_decode_target(decoder, &decoder->operands[0]) : 0;
    ferry_decode_emit(decoder, op);
}

static void lower_fence(ferry_decoder *decoder)
{
    ferry_decode_emit(decoder, (ferry_op){.execute = fence, .order = decode_order(decoder, false)});
}

static void lower_convert_address(ferry_decoder *decoder)
{
    ferry_ptx_space space = named_space(decoder, &decoder->operands[1], decode_space(decoder));
    ferry_row address = ferry_decode_source(decoder, 1);
    if (space >= FERRY_PTX_SHARED) {
        uint64_t window = FERRY_WINDOW(space);
        ferry_row shift =
            ferry_decode_constant(decoder, ferry_decode_has(decoder, ".to") ? -window : window);
        address = FERRY_APPLY(decoder, &ferry_add, decoder->type, address, shift);
    }
    ferry_decode_result(decoder, address);
}

static void lower_test_space(ferry_decoder *decoder)
{
    ferry_op op = {.execute = test_space,
                   .space = decode_space(decoder),
                   .in = {ferry_decode_source(decoder, 1)}};
    ferry_decode_result(decoder, ferry_decode_compute(decoder, NULL, op));
}

/* There is no cache to fill. */
static void lower_prefetch(ferry_decoder *decoder)
{
    (void)decoder;
}

const ferry_form ferry_access_forms[] = {
    {"ld .weak|.volatile? .global|.const|.shared|.shared::cta|.local|.param|.param::entry|"
     ".param::func? .nc? .ca|.cg|.cs|.lu|.cv? " EVICTION PREFETCH VECTOR,
     2, lower_load, NULL},
    {"ld .relaxed|.acquire " SCOPE " .global|.shared|.shared::cta? " VECTOR, 2, lower_load, NULL},
    {"ldu .global? " VECTOR, 2, lower_load, NULL},
    {"st .weak|.volatile? .global|.shared|.shared::cta|.local|.param|.param::func? "
     ".wb|.cg|.cs|.wt? " EVICTION VECTOR,
     2, lower_store, NULL},
    {"st .relaxed|.release " SCOPE " .global|.shared|.shared::cta? " VECTOR, 2, lower_store, NULL},
    {ATOM ".cas .b16|.b32|.b64", 4, lower_update, NULL},
    {ATOM ".exch|.and|.or|.xor .b32|.b64", 3, lower_update, NULL},
    {ATOM ".add .u32|.s32|.u64|.f32|.f64", 3, lower_update, NULL},
    {ATOM ".inc|.dec .u32", 3, lower_update, NULL},
    {ATOM ".min|.max .u32|.s32|.u64|.s64", 3, lower_update, NULL},
    {RED ".and|.or|.xor .b32|.b64", 2, lower_update, NULL},
    {RED ".add .u32|.s32|.u64|.f32|.f64", 2, lower_update, NULL},
    {RED ".inc|.dec .u32", 2, lower_update, NULL},
    {RED ".min|.max .u32|.s32|.u64|.s64", 2, lower_update, NULL},
    {"membar .cta|.gl|.sys", 0, lower_fence, NULL},
    {"fence .sc|.acq_rel|.acquire|.release? " SCOPE, 0, lower_fence, NULL},
    {"cvta .to? .global|.const|.shared|.shared::cta|.local|.param .u64", 2, lower_convert_address,
     NULL},
    {"isspacep .global|.shared|.local", 2, lower_test_space, NULL},
    {"prefetch .global|.local? .L1|.L2", 1, lower_prefetch, NULL},
    {0},
};
