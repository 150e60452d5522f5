/* Asynchronous copies to shared memory, and the barriers in memory that can wait for them.
 *
 * A GPU writes a copy's target at some time between its start and its wait. Here both ends are the
 * worst: the target is poisoned at the start, and the source is read only at the wait. So a kernel
 * that waits too little, or reuses either place too early, cannot pass by luck. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/isa/access.h"

#define SHARED " .shared|.shared::cta? .b64"

/* A NaN as f16, bf16, f32 and f64. */
static const uint32_t poison = 0x7ff7ffab;

/* A copy in flight or, if its size is 0, an arrival that follows its thread's earlier copies. */
struct ferry_async_copy {
    ferry_check_access to;
    ferry_check_access from; /* the rest of the target is set to zero */
    uint32_t group;
    uint8_t *barrier; /* that an arrival or a bulk copy signals */
};
typedef struct ferry_async_copy copy;

/* The 64 bits of an mbarrier, which PTX keeps opaque. A token is the state before an arrival. */
typedef struct {
    uint64_t expected : 20;
    uint64_t pending : 21;
    uint64_t bytes : 22; /* modulo 2^22, since a copy may end before it is expected */
    uint64_t phase : 1;
} mbarrier;

static mbarrier mbarrier_at(const void *place)
{
    mbarrier state;
    memcpy(&state, place, sizeof state);
    return state;
}

/* Stores the state, in its next phase if this one is complete. */
static void settle(uint8_t *place, mbarrier state)
{
    if (!state.pending && !state.bytes) {
        state.pending = state.expected;
        state.phase = !state.phase;
    }
    memcpy(place, &state, sizeof state);
}

static uint64_t input(const ferry_warp *warp, const ferry_op *op, size_t index, unsigned lane)
{
    return ferry_warp_row(warp, op->in[index])[lane];
}

/* The barrier whose address is the op's first input, or NULL after a fault. */
static uint8_t *locate_barrier(ferry_warp *warp, const ferry_op *op, unsigned lane, ferry_use use)
{
    ferry_cursor at = ferry_cursor_for(warp, op);
    return ferry_locate(warp, op, &at, lane, sizeof(mbarrier), use);
}

/* Copies. */

static bool locate(ferry_warp *warp, ferry_check_access *access, ferry_ptx_space space,
                   unsigned alignment)
{
    access->region = ferry_cpu_region_find(warp, access->op, space, access->address);
    return !access->size || ferry_address_admit(warp, access, alignment);
}

/* Threads past the end of a range often copy its last element again, as cooperative groups do. */
static bool repeats(const ferry_warp *warp, const copy *made)
{
    if (!made->to.host || !made->from.host) {
        return false;
    }
    if (memcmp(made->to.host, &poison, sizeof poison) != 0) {
        return made->from.size == made->to.size &&
               memcmp(made->to.host, made->from.host, made->to.size) == 0;
    }
    for (size_t i = 0; i < warp->run->warp_count; i++) {
        const ferry_warp *other = &warp->block->warps[i];
        for (const copy *each = other->copies; each != other->copies + other->copy_count; each++) {
            if (each->to.host == made->to.host && each->from.host == made->from.host &&
                each->to.size == made->to.size && each->from.size == made->from.size) {
                return true;
            }
        }
    }
    return false;
}

/* Its inputs are a barrier or none, the target, the source, and the sizes of those two. */
static const ferry_op *start(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        copy made = {
            {op, lane, FERRY_WRITE, (uint32_t)input(warp, op, 1, lane),
             .size = input(warp, op, 3, lane)},
            {op, lane, FERRY_READ, input(warp, op, 2, lane), .size = input(warp, op, 4, lane)},
            .group = warp->copy_groups[lane]};
        bool bulk = op->in[0];
        if (made.from.size > made.to.size || (bulk && made.to.size % 16)) {
            return ferry_warp_fault(warp, op, lane, FERRY_FAULT_ADDRESS,
                                    bulk ? "a bulk copy whose size is no multiple of 16"
                                         : "an asynchronous copy that reads more than it writes");
        }
        ferry_check_access barrier = {op, lane, FERRY_UPDATE,
                                      bulk ? (uint32_t)input(warp, op, 0, lane) : 0,
                                      .size = sizeof(mbarrier)};
        unsigned alignment = bulk ? 16 : made.to.size;
        if (!locate(warp, &made.to, FERRY_PTX_SHARED, alignment) ||
            !locate(warp, &made.from, FERRY_PTX_GLOBAL, alignment) ||
            (bulk && !locate(warp, &barrier, FERRY_PTX_SHARED, sizeof(mbarrier)))) {
            return NULL;
        }
        if (made.to.region.block != warp->block || (bulk && barrier.region.block != warp->block)) {
            return ferry_warp_fault(warp, op, lane, FERRY_FAULT_UNSUPPORTED,
                                    "the CPU device lacks copies to another block's shared memory");
        }
        made.barrier = barrier.host;
        if (warp->run->races) {
            ferry_check_copy_start(warp, &made.to, &made.from, repeats(warp, &made));
        }
        for (unsigned at = 0; made.to.host && at < made.to.size; at += sizeof poison) {
            memcpy(made.to.host + at, &poison, sizeof poison);
        }
        if (made.to.size) {
            *FERRY_APPEND(warp->copies, warp->copy_count) = made;
        }
    }
    return op + 1;
}

/* `waited` says that the copy's own thread does this, and not one that polls a barrier. */
static void finish(ferry_warp *warp, const copy *done, bool waited)
{
    if (done->to.host) {
        memset(done->to.host, 0, done->to.size);
    }
    if (done->to.host && done->from.host) {
        memcpy(done->to.host, done->from.host, done->from.size);
    }
    if (warp->run->races) {
        ferry_check_copy_finish(warp, &done->to, &done->from, waited);
    }
    if (done->barrier) {
        mbarrier state = mbarrier_at(done->barrier);
        state.pending -= !done->to.size;
        state.bytes -= done->to.size;
        settle(done->barrier, state);
    }
}

static const ferry_op *commit(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        warp->copy_groups[lane]++;
    }
    return op + 1;
}

/* op->offset is the number of groups that may stay in flight. */
static const ferry_op *wait_groups(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    size_t kept = 0;
    for (const copy *each = warp->copies; each != warp->copies + warp->copy_count; each++) {
        unsigned lane = each->to.lane;
        if (lanes >> lane & 1 && !each->barrier &&
            warp->copy_groups[lane] - each->group > op->offset) {
            finish(warp, each, true);
        } else {
            warp->copies[kept++] = *each;
        }
    }
    warp->copy_count = kept;
    return op + 1;
}

/* Finishes all that a warp has in flight for `barrier`. */
static void finish_for(ferry_warp *warp, const uint8_t *barrier)
{
    size_t arrival[FERRY_LANES] = {0}; /* each lane's last */
    for (size_t i = 0; i < warp->copy_count; i++) {
        if (warp->copies[i].barrier == barrier && !warp->copies[i].to.size) {
            arrival[warp->copies[i].to.lane] = i;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < warp->copy_count; i++) {
        const copy *each = &warp->copies[i];
        if (each->barrier ? each->barrier == barrier : i < arrival[each->to.lane]) {
            finish(warp, each, false);
        } else {
            warp->copies[kept++] = *each;
        }
    }
    warp->copy_count = kept;
}

/* Barriers. */

typedef enum {
    /* They come after the modes of atom, which --check looks for in any op. */
    INITIALISE = 32,
    INVALIDATE,
    ARRIVE,
    DROP,
    AFTER_COPIES,         /* arrives once this thread's copies are done */
    AFTER_COPIES_AS_WELL, /* and has the phase expect that */
    TEST,
    TEST_PARITY
} barrier_mode;

/* Its inputs are the barrier, a count of threads, and a count of bytes to expect. */
static const ferry_op *update(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        uint8_t *place =
            locate_barrier(warp, op, lane, op->mode == INITIALISE ? FERRY_WRITE : FERRY_UPDATE);
        if (!place) {
            return NULL;
        }
        uint32_t count = input(warp, op, 1, lane);
        mbarrier state = mbarrier_at(place);
        if (op->mode == INITIALISE || op->mode == INVALIDATE) {
            state = (mbarrier){.expected = count, .pending = count};
            memcpy(place, &state, sizeof state);
            continue;
        }
        if (!state.expected || count > state.pending) {
            return ferry_warp_fault(warp, op, lane, FERRY_FAULT_TRAP,
                                    "more arrivals at an mbarrier than it was set up for");
        }
        if (op->out[0]) {
            memcpy(&ferry_cpu_path_row(warp, warp->path, op->out[0])[lane], place, sizeof state);
        }
        if (op->mode >= AFTER_COPIES) {
            *FERRY_APPEND(warp->copies, warp->copy_count) =
                (copy){.to.lane = lane, .barrier = place};
        }
        state.pending += (op->mode == AFTER_COPIES_AS_WELL) - (uint64_t)count;
        state.expected -= op->mode == DROP ? count : 0;
        state.bytes += input(warp, op, 2, lane);
        settle(place, state);
    }
    return op + 1;
}

static const ferry_op *test(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    FERRY_FOR_BITS(lane, lanes)
    {
        const uint8_t *place = locate_barrier(warp, op, lane, FERRY_READ);
        if (!place) {
            return NULL;
        }
        uint64_t given = input(warp, op, 1, lane);
        unsigned phase = op->mode == TEST_PARITY ? given & 1 : mbarrier_at(&given).phase;
        for (size_t i = 0; i < warp->run->warp_count && mbarrier_at(place).phase == phase; i++) {
            finish_for(&warp->block->warps[i], place);
        }
        bool complete = mbarrier_at(place).phase != phase;
        if (op->out[0]) {
            ferry_cpu_path_row(warp, warp->path, op->out[0])[lane] = complete;
        }
        ferry_note_poll(warp, place, complete);
    }
    return op + 1;
}

FERRY_SCALAR(static, size_unless, b & 1 ? 0 : a);
FERRY_SCALAR(static, pending_count, mbarrier_at(&(uint64_t){a}).pending);

/* Lowering. */

static ferry_row decode_word(ferry_decoder *decoder, size_t index)
{
    return ferry_decode_value(decoder, &decoder->operands[index], FERRY_TYPE('u', 32));
}

static ferry_row decode_address(ferry_decoder *decoder, size_t index)
{
    if (!decoder->operands[index].address) {
        ferry_decode_invalid(decoder, "needs an address in square brackets");
    }
    return ferry_decode_value(decoder, &decoder->operands[index], FERRY_TYPE('u', 64));
}

/* An op on the barrier at operand `index`. To --check it is an atomic of the block's. */
static ferry_op decode_barrier(ferry_decoder *decoder, size_t index, barrier_mode mode)
{
    decoder->type = FERRY_TYPE('b', 64);
    ferry_op op = ferry_decode_access(decoder, index, true);
    op.execute = mode >= TEST ? test : update;
    op.mode = mode;
    op.order = FERRY_ORDER_STRONG | FERRY_ORDER_BLOCK |
               (mode >= ARRIVE && mode < TEST ? FERRY_ORDER_RELEASE : 0);
    op.in[1] = op.in[2] = ferry_decode_constant(decoder, 0);
    return op;
}

static void lower_copy(ferry_decoder *decoder)
{
    size_t count = decoder->instruction->operand_count;
    const ferry_ptx_operand *sizes = &decoder->operands[2];
    if (count < 3 || count > 4 || sizes->kind != FERRY_PTX_INTEGER ||
        (sizes->value != 4 && sizes->value != 8 && sizes->value != 16)) {
        ferry_decode_invalid(decoder, "must copy 4, 8 or 16 bytes");
        return;
    }
    ferry_row size = decode_word(decoder, 2);
    ferry_row read = count == 4 ? decode_word(decoder, 3) : size;
    if (count == 4 && sizes[1].kind == FERRY_PTX_REGISTER && sizes[1].bits == 1) {
        /* The predicate says to ignore the source. */
        read = FERRY_APPLY(decoder, &size_unless, FERRY_TYPE('u', 32), size, read);
    }
    ferry_op op = {.execute = start, .steady = true, .in = {0, decode_address(decoder, 0)}};
    op.in[2] = decode_address(decoder, 1);
    op.in[3] = size;
    op.in[4] = read;
    ferry_decode_emit(decoder, op);
}

static void lower_bulk_copy(ferry_decoder *decoder)
{
    ferry_op op = {.execute = start, .steady = true, .in = {decode_address(decoder, 3)}};
    op.in[1] = decode_address(decoder, 0);
    op.in[2] = decode_address(decoder, 1);
    op.in[3] = op.in[4] = decode_word(decoder, 2);
    ferry_decode_emit(decoder, op);
    /* This changes nothing. It tells --check that a wait at the barrier follows the copy. */
    ferry_decode_emit(decoder, decode_barrier(decoder, 3, ARRIVE));
}

static void lower_groups(ferry_decoder *decoder)
{
    bool counted = decoder->instruction->operand_count;
    if (counted && decoder->operands->kind != FERRY_PTX_INTEGER) {
        ferry_decode_invalid(decoder, "needs a constant");
    }
    if (!counted) {
        ferry_decode_emit(decoder, (ferry_op){.execute = commit, .steady = true});
    }
    if (!ferry_decode_has(decoder, ".commit_group")) {
        ferry_decode_emit(decoder, (ferry_op){.execute = wait_groups,
                                              .steady = true,
                                              .offset = counted ? decoder->operands->value : 0});
    }
}

static void lower_arrive_after_copies(ferry_decoder *decoder)
{
    barrier_mode mode = ferry_decode_has(decoder, ".noinc") ? AFTER_COPIES : AFTER_COPIES_AS_WELL;
    ferry_decode_emit(decoder, decode_barrier(decoder, 0, mode));
}

static void lower_initialise(ferry_decoder *decoder)
{
    bool valid = ferry_decode_has(decoder, ".init");
    ferry_op op = decode_barrier(decoder, 0, valid ? INITIALISE : INVALIDATE);
    op.in[1] = valid ? decode_word(decoder, 1) : op.in[1];
    ferry_decode_emit(decoder, op);
}

static void lower_expect(ferry_decoder *decoder)
{
    ferry_op op = decode_barrier(decoder, 0, ARRIVE);
    op.in[2] = decode_word(decoder, 1);
    ferry_decode_emit(decoder, op);
}

static void lower_arrive(ferry_decoder *decoder)
{
    size_t count = decoder->instruction->operand_count;
    if (count < 2 || count > 3) {
        ferry_decode_invalid(decoder, "has the wrong number of operands");
        return;
    }
    ferry_op op =
        decode_barrier(decoder, 1, ferry_decode_has(decoder, ".arrive_drop") ? DROP : ARRIVE);
    op.in[1] = ferry_decode_constant(decoder, 1);
    if (count == 3) {
        op.in[ferry_decode_has(decoder, ".expect_tx") ? 2 : 1] = decode_word(decoder, 2);
    }
    op.out[0] = ferry_decode_target(decoder, decoder->operands);
    ferry_decode_emit(decoder, op);
}

/* try_wait may give up at any time, so it is test_wait, whatever its hint. */
static void lower_test(ferry_decoder *decoder)
{
    if (decoder->instruction->operand_count < 3) {
        ferry_decode_invalid(decoder, "has the wrong number of operands");
        return;
    }
    ferry_op op =
        decode_barrier(decoder, 1, ferry_decode_has(decoder, ".parity") ? TEST_PARITY : TEST);
    op.in[1] = ferry_decode_source(decoder, 2);
    op.out[0] = ferry_decode_target(decoder, decoder->operands);
    ferry_decode_emit(decoder, op);
}

/* Bulk copies reach memory as all other accesses do. */
static void lower_proxy_fence(ferry_decoder *decoder)
{
    (void)decoder;
}

const ferry_form ferry_async_forms[] = {
    {"cp .async .ca|.cg .shared|.shared::cta .global .L2::64B|.L2::128B|.L2::256B?",
     FERRY_ANY_OPERANDS, lower_copy, NULL},
    {"cp .async .commit_group|.wait_all", 0, lower_groups, NULL},
    {"cp .async .wait_group", 1, lower_groups, NULL},
    {"cp .async .mbarrier .arrive .noinc?" SHARED, 1, lower_arrive_after_copies, NULL},
    {"cp .async .bulk .shared::cluster|.shared::cta .global .mbarrier::complete_tx::bytes", 4,
     lower_bulk_copy, NULL},
    {"mbarrier .init" SHARED, 2, lower_initialise, NULL},
    {"mbarrier .inval" SHARED, 1, lower_initialise, NULL},
    {"mbarrier .arrive|.arrive_drop .noComplete|.expect_tx? .release? .cta?" SHARED,
     FERRY_ANY_OPERANDS, lower_arrive, NULL},
    {"mbarrier .expect_tx .relaxed? .cta?" SHARED, 2, lower_expect, NULL},
    {"mbarrier .test_wait|.try_wait .parity? .acquire? .cta?" SHARED, FERRY_ANY_OPERANDS,
     lower_test, NULL},
    {"mbarrier .pending_count .b64", 2, ferry_lower_compute, &pending_count},
    {"fence .proxy .async .global|.shared::cta?", 0, lower_proxy_fence, NULL},
    {0},
};
