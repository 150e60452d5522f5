/* Atomics and fences. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/isa/access.h"
#include "cpu/machine/isa/half.h"

#define ATOM                                                                                       \
    "atom .relaxed|.acquire|.release|.acq_rel? " FERRY_SCOPES                                      \
    "? .global|.shared|.shared::cta|.shared::cluster? "
#define RED                                                                                        \
    "red .relaxed|.release? " FERRY_SCOPES "? .global|.shared|.shared::cta|.shared::cluster? "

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
    ADD_FLOAT,
    ADD_HALF,
    ADD_BFLOAT
} update_kind;
static const char *const update_names[] = {".cas", ".exch", ".and", ".or",  ".xor", ".add",
                                           ".inc", ".dec",  ".min", ".max", NULL};

bool ferry_op_compares_and_swaps(const ferry_op *op)
{
    return op->order && op->mode == CAS;
}

bool ferry_op_overwrites(const ferry_op *op)
{
    return op->mode == EXCHANGE && !op->out[0];
}

/* In global memory, but not in shared, a single-precision sum flushes subnormals, and a
 * double-precision one passes a NaN on as it is. */
static uint64_t float_sum(ferry_width w, uint64_t old, uint64_t b, bool global)
{
    if (w.bits == 64) {
        double x = ferry_double(old);
        double y = ferry_double(b);
        return global && y != y   ? b
               : global && x != x ? old
                                  : ferry_double_result(x + y, old, b, 0);
    }
    old = global ? ferry_single_flushed(old) : old;
    b = global ? ferry_single_flushed(b) : b;
    uint64_t sum = ferry_single_result(ferry_single(old) + ferry_single(b));
    return global ? ferry_single_flushed(sum) : sum;
}

/* A sum of one part is cut to its 16 bits when it is stored. */
static uint64_t half_sums(uint64_t old, uint64_t b, uint64_t mode)
{
    return ferry_half_sum(old, b, mode) | ferry_half_sum(old >> 16, b >> 16, mode) << 16;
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
    case ADD_HALF:
        return half_sums(old, b, 0);
    case ADD_BFLOAT:
        return half_sums(old, b, FERRY_HALF_BFLOAT);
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
    const uint64_t *bs = ferry_warp_row(warp, op->in[1]);
    const uint64_t *cs = ferry_warp_row(warp, op->in[2]);
    const ferry_cpu_block *block = warp->block;
    ferry_cursor at = ferry_cursor_for(warp, op);
    FERRY_FOR_BITS(lane, lanes)
    {
        uint8_t *host = ferry_locate(warp, op, &at, lane, op->width.bits / 8, FERRY_UPDATE);
        if (!host) {
            return NULL;
        }
        bool global = (uintptr_t)host - (uintptr_t)block->shared >=
                      warp->run->shared_end - FERRY_SHARED_START;
        uint64_t old = update_one(op, host, bs[lane] & op->width.mask, cs[lane], global);
        if (op->out[0]) {
            ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] = old;
            ferry_note_poll(warp, host, old);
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

static void lower_update(ferry_decoder *decoder)
{
    size_t address = FERRY_PTX_IS(decoder->opcode, "atom");
    ferry_op op = ferry_decode_access(decoder, address, true);
    op.execute = update;
    op.role = FERRY_ROLE_ATOMIC;
    op.mode = !decoder->opcode->is_float ? CAS + ferry_decode_choice(decoder, update_names, 0)
              : !ferry_decode_has(decoder, ".noftz")                 ? ADD_FLOAT
              : ferry_half_mode(decoder->opcode) & FERRY_HALF_BFLOAT ? ADD_BFLOAT
                                                                     : ADD_HALF;
    for (size_t i = address + 1; i < decoder->instruction->operand_count; i++) {
        op.in[i - address] = ferry_decode_source(decoder, i);
    }
    op.out[0] = address ? ferry_decode_target(decoder, &decoder->operands[0]) : 0;
    ferry_decode_emit(decoder, op);
}

static void lower_fence(ferry_decoder *decoder)
{
    ferry_decode_emit(decoder, (ferry_op){.execute = fence,
                                          .role = FERRY_ROLE_FENCE,
                                          .order = ferry_decode_order(decoder, false)});
}

const ferry_form ferry_atomic_forms[] = {
    {ATOM ".cas .b16|.b32|.b64", 4, lower_update, NULL},
    {ATOM ".exch|.and|.or|.xor .b32|.b64", 3, lower_update, NULL},
    {ATOM ".add .u32|.s32|.u64|.f32|.f64", 3, lower_update, NULL},
    {ATOM ".add .noftz .f16|.f16x2|.bf16|.bf16x2", 3, lower_update, NULL},
    {ATOM ".inc|.dec .u32", 3, lower_update, NULL},
    {ATOM ".min|.max .u32|.s32|.u64|.s64", 3, lower_update, NULL},
    {RED ".and|.or|.xor .b32|.b64", 2, lower_update, NULL},
    {RED ".add .u32|.s32|.u64|.f32|.f64", 2, lower_update, NULL},
    {RED ".add .noftz .f16|.f16x2|.bf16|.bf16x2", 2, lower_update, NULL},
    {RED ".inc|.dec .u32", 2, lower_update, NULL},
    {RED ".min|.max .u32|.s32|.u64|.s64", 2, lower_update, NULL},
    {"membar .cta|.gl|.sys", 0, lower_fence, NULL},
    {"fence .sc|.acq_rel|.acquire|.release? " FERRY_SCOPES, 0, lower_fence, NULL},
    {0},
};
