/* Loads, stores and the conversion of addresses. */
#include "cpu/machine/isa/access.h"

#define SCALARS ".b8|.b16|.b32|.b64|.u8|.u16|.u32|.u64|.s8|.s16|.s32|.s64|.f32|.f64"
#define EVICTION                                                                                   \
    ".L1::evict_normal|.L1::evict_unchanged|.L1::evict_first|.L1::evict_last|.L1::no_allocate? "
#define PREFETCH ".L2::64B|.L2::128B|.L2::256B?"
#define VECTOR ".v2|.v4? " SCALARS

FERRY_INLINE uint64_t element(const uint8_t *host, unsigned bytes, uint64_t sign)
{
    uint64_t value = 0;
    memcpy(&value, host, bytes);
    return bytes == 8 ? value : (value ^ sign) - sign;
}

/* The usual access: its lanes are neighbours, and go to neighbouring places that need no check of
 * their own. Gives where the first goes, or NULL for any other access. */
FERRY_INLINE uint8_t *locate_run(ferry_warp *warp, const ferry_op *op, const ferry_cursor *at,
                                 uint32_t lanes, unsigned size)
{
    unsigned first = __builtin_ctz(lanes);
    unsigned end = FERRY_LANES - __builtin_clz(lanes);
    if (op->order || warp->run->observed || (lanes + (lanes & -lanes)) & lanes) {
        return NULL;
    }
    uint64_t uneven = 0;
#pragma omp simd reduction(| : uneven)
    for (size_t lane = first + 1; lane < end; lane++) {
        uneven |= at->addresses[lane] - at->addresses[lane - 1] - size;
    }
    uint64_t address = (at->addresses[first] + at->offset) & at->mask;
    if ((uneven & at->mask) || address % size) {
        return NULL;
    }
    ferry_cpu_region region = ferry_cpu_region_find(warp, op, op->space, address);
    uint64_t offset = address - region.start;
    bool inside = offset < region.size && (end - first) * size <= region.size - offset;
    return inside && region.space <= FERRY_PTX_SHARED && !region.read_only ? region.host + offset
                                                                           : NULL;
}

FERRY_INLINE const ferry_op *load(ferry_warp *warp, const ferry_op *op, uint32_t lanes,
                                  unsigned bytes, unsigned count)
{
    ferry_cursor at = ferry_cursor_for(warp, op);
    const uint64_t sign = op->width.sign;
    uint64_t unread[FERRY_LANES];
    uint64_t *out[FERRY_OP_OUTPUTS];
    for (unsigned i = 0; i < count; i++) {
        out[i] = op->out[i] ? ferry_cpu_path_row(warp, warp->path, op->out[i]) : unread;
    }
    const uint8_t *run = count == 1 ? locate_run(warp, op, &at, lanes, bytes) : NULL;
    if (run) {
        uint64_t *to = out[0] + __builtin_ctz(lanes);
        size_t length = FERRY_LANES - __builtin_clz(lanes) - __builtin_ctz(lanes);
#pragma omp simd
        for (size_t i = 0; i < length; i++) {
            to[i] = element(run + i * bytes, bytes, sign);
        }
        return op + 1;
    }
    const bool strong = op->order;
    FERRY_FOR_BITS(lane, lanes)
    {
        const uint8_t *host = ferry_locate(warp, op, &at, lane, bytes * count, FERRY_READ);
        if (!host) {
            return NULL;
        }
        for (unsigned i = 0; i < count; i++) {
            out[i][lane] = element(host + i * bytes, bytes, sign);
            if (strong) {
                ferry_note_poll(warp, host, out[i][lane]);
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
    ferry_cursor at = ferry_cursor_for(warp, op);
    const uint64_t *values[FERRY_OP_OUTPUTS];
    for (unsigned i = 0; i < count; i++) {
        values[i] = ferry_warp_row(warp, op->in[i + 1]);
    }
    if (op->order) {
        atomic_thread_fence(memory_order_release);
    }
    uint8_t *run = count == 1 ? locate_run(warp, op, &at, lanes, bytes) : NULL;
    if (run) {
        const uint64_t *from = values[0] + __builtin_ctz(lanes);
        size_t length = FERRY_LANES - __builtin_clz(lanes) - __builtin_ctz(lanes);
#pragma omp simd
        for (size_t i = 0; i < length; i++) {
            memcpy(run + i * bytes, &from[i], bytes);
        }
        return op + 1;
    }
    FERRY_FOR_BITS(lane, lanes)
    {
        uint8_t *host = ferry_locate(warp, op, &at, lane, bytes * count, FERRY_WRITE);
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

/* Global and constant addresses are generic as they are. */
static const ferry_op *test_space(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint64_t address = ferry_warp_row(warp, op->in[0])[lane];
        ferry_cpu_region region = ferry_cpu_region_find(warp, op, FERRY_PTX_GENERIC, address);
        bool in_reach = op->mode || !region.block || region.block == warp->block;
        ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] =
            region.space == op->space && in_reach;
    }
    return op + 1;
}

static ferry_ptx_space decode_space(const ferry_decoder *decoder)
{
    return ferry_decode_has(decoder, ".param::func") ? FERRY_PTX_LOCAL : decoder->opcode->space;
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

uint8_t ferry_decode_order(const ferry_decoder *decoder, bool atomic)
{
    static const char *const kinds[] = {".release", ".acq_rel", ".volatile",
                                        ".relaxed", ".acquire", NULL};
    unsigned kind = ferry_decode_choice(decoder, kinds, UINT8_MAX);
    return (atomic || kind != UINT8_MAX ? FERRY_ORDER_STRONG : 0) |
           (kind < 2 ? FERRY_ORDER_RELEASE : 0) |
           (ferry_decode_has(decoder, ".cta") ? FERRY_ORDER_BLOCK : 0);
}

ferry_op ferry_decode_access(ferry_decoder *decoder, size_t address_index, bool atomic)
{
    ferry_ptx_operand address = decoder->operands[address_index];
    ferry_op op = {.steady = true,
                   .space = decode_space(decoder),
                   .width = ferry_cpu_type_width(decoder->type),
                   .count = decoder->opcode->vector,
                   .order = ferry_decode_order(decoder, atomic),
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
    ferry_op op = ferry_decode_access(decoder, 1, false);
    const ferry_ptx_operand *targets =
        ferry_decode_elements(decoder, &decoder->operands[0], op.count);
    for (size_t i = 0; targets && i < op.count; i++) {
        op.out[i] = ferry_decode_target(decoder, &targets[i]);
    }
    uint32_t bytes = decoder->type.bits / 8;
    uint32_t available = decoder->program->kernel->parameter_bytes;
    bool direct = decoder->operands[1].kind == FERRY_PTX_PARAMETER && op.offset < available &&
                  op.count * bytes <= available - op.offset;
    op.role = FERRY_ROLE_LOAD;
    op.execute = direct ? load_parameter : loads[__builtin_ctz(bytes)];
    ferry_decode_emit(decoder, op);
}

static void lower_store(ferry_decoder *decoder)
{
    ferry_op op = ferry_decode_access(decoder, 0, false);
    const ferry_ptx_operand *values =
        ferry_decode_elements(decoder, &decoder->operands[1], op.count);
    for (size_t i = 0; values && i < op.count; i++) {
        op.in[i + 1] = ferry_decode_value(decoder, &values[i], decoder->type);
    }
    op.role = FERRY_ROLE_STORE;
    op.execute = stores[__builtin_ctz(decoder->type.bits / 8)];
    ferry_decode_emit(decoder, op);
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
                   .mode = ferry_decode_has(decoder, ".shared::cluster"),
                   .space = decode_space(decoder),
                   .in = {ferry_decode_source(decoder, 1)}};
    ferry_decode_result(decoder, ferry_decode_compute(decoder, NULL, op));
}

/* There is no cache to fill, and no earlier kernel to wait for. */
static void lower_nothing(ferry_decoder *decoder)
{
    (void)decoder;
}

const ferry_form ferry_access_forms[] = {
    {"ld .weak|.volatile? "
     ".global|.const|.shared|.shared::cta|.shared::cluster|.local|.param|.param::entry|"
     ".param::func? .nc? .ca|.cg|.cs|.lu|.cv? " EVICTION PREFETCH " " VECTOR,
     2, lower_load, NULL},
    {"ld .relaxed|.acquire " FERRY_SCOPES " .global|.shared|.shared::cta|.shared::cluster? " VECTOR,
     2, lower_load, NULL},
    {"ldu .global? " VECTOR, 2, lower_load, NULL},
    {"st .weak|.volatile? "
     ".global|.shared|.shared::cta|.shared::cluster|.local|.param|.param::func? "
     ".wb|.cg|.cs|.wt? " EVICTION VECTOR,
     2, lower_store, NULL},
    {"st .relaxed|.release " FERRY_SCOPES " .global|.shared|.shared::cta|.shared::cluster? " VECTOR,
     2, lower_store, NULL},
    {"cvta .to? .global|.const|.shared|.shared::cta|.shared::cluster|.local|.param .u64", 2,
     lower_convert_address, NULL},
    {"isspacep .global|.shared|.shared::cluster|.local", 2, lower_test_space, NULL},
    {"prefetch .global|.local? .L1|.L2", 1, lower_nothing, NULL},
    {"griddepcontrol .wait|.launch_dependents", 0, lower_nothing, NULL},
    {0},
};
