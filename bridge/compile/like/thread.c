#include "compile/like/thread.h"

#include "ptx/instruction.h"

#include <math.h>
#include <stdlib.h>

struct ferry_like_change {
    ferry_like_value *place;
    ferry_like_value old;
};

/* A word of memory. Its `product` has a bit for each byte that the thread has written. */
static ferry_like_value *word_at(ferry_like_thread *thread, uint64_t address)
{
    uint64_t aligned = address & ~UINT64_C(7);
    size_t known = thread->memory.count;
    ferry_like_value *word =
        ferry_hashmap_enter(&thread->memory, &aligned, sizeof aligned, sizeof *word);
    uint64_t region = address >> FERRY_LIKE_REGION_BITS;
    if (thread->memory.count > known && region != FERRY_LIKE_LOCAL && region != FERRY_LIKE_SHARED) {
        word->bits = ferry_like_word(thread->inputs, aligned);
    }
    return word;
}

static void change(ferry_like_thread *thread, ferry_like_value *place, ferry_like_value value)
{
    if (thread->journals) {
        *FERRY_APPEND(thread->journal, thread->journal_count) =
            (struct ferry_like_change){place, *place};
    }
    *place = value;
}

void ferry_like_undo(ferry_like_thread *thread, size_t kept)
{
    while (thread->journal_count > kept) {
        const struct ferry_like_change *last = &thread->journal[--thread->journal_count];
        *last->place = last->old;
    }
}

/* Compilers lay shared variables out as they like. So what other threads have put in one is made
 * from the offset, and from the first value that this thread stored there. */
static ferry_like_value *first_stored(ferry_like_thread *thread, uint64_t address)
{
    return word_at(thread, address | ((1U << FERRY_LIKE_SHARED_BITS) - 1));
}

static uint64_t mask_of(unsigned size)
{
    return size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
}

static uint64_t load(ferry_like_thread *thread, uint64_t address, unsigned size)
{
    const ferry_like_value *word = word_at(thread, address);
    uint64_t bits = word->bits;
    if (address >> FERRY_LIKE_REGION_BITS == FERRY_LIKE_SHARED) {
        uint64_t offset = address % (1U << FERRY_LIKE_SHARED_BITS) / 8;
        uint64_t others = ferry_like_any_word(
            thread->inputs,
            ferry_hash_mix(ferry_hash_mix(first_stored(thread, address)->bits) + offset));
        for (unsigned i = 0; i < 8; i++) {
            uint64_t byte = word->product >> i & 1 ? 0 : UINT64_C(0xff) << 8 * i;
            bits = (bits & ~byte) | (others & byte);
        }
    }
    return bits >> 8 * (address % 8) & mask_of(size);
}

static void store(ferry_like_thread *thread, uint64_t address, unsigned size, uint64_t bits)
{
    ferry_like_value *word = word_at(thread, address);
    unsigned shift = 8 * (address % 8);
    uint64_t mask = mask_of(size) << shift;
    change(thread, word,
           (ferry_like_value){.bits = (word->bits & ~mask) | (bits << shift & mask),
                              .product = word->product | ((1U << size) - 1) << address % 8});
    if (address >> FERRY_LIKE_REGION_BITS == FERRY_LIKE_SHARED &&
        !first_stored(thread, address)->bits) {
        change(thread, first_stored(thread, address),
               (ferry_like_value){.bits = bits & mask_of(size)});
    }
}

void ferry_like_copy(ferry_like_thread *thread, uint64_t to, uint64_t from, uint32_t size)
{
    uint64_t local = FERRY_LIKE_REGION(FERRY_LIKE_LOCAL);
    for (uint32_t i = 0; i < size; i++) {
        store(thread, local + to + i, 1, load(thread, local + from + i, 1));
    }
}

static uint64_t locate(ferry_like_thread *thread, const ferry_like_frame *frame,
                       const ferry_ptx_operand *operand)
{
    switch (operand->kind) {
    case FERRY_PTX_VARIABLE:
        return ferry_like_variable(thread->inputs, operand->index) + operand->value;
    case FERRY_PTX_PARAMETER:
        return FERRY_LIKE_REGION(FERRY_LIKE_PARAMETERS) + operand->value;
    case FERRY_PTX_FRAME:
        return frame->base + operand->value;
    case FERRY_PTX_UNRESOLVED:
        return ferry_like_special(thread->inputs, operand->name);
    default:
        return 0;
    }
}

ferry_like_value ferry_like_read(ferry_like_thread *thread, const ferry_like_frame *frame,
                                 const ferry_ptx_operand *operand, ferry_ptx_type type)
{
    ferry_like_value value = {.varies = true};
    if (operand->kind == FERRY_PTX_REGISTER) {
        value = frame->registers[operand->index];
        value.bits = (value.bits ^ operand->negated) + (operand->address ? operand->value : 0);
    } else if (operand->kind >= FERRY_PTX_INTEGER && operand->kind <= FERRY_PTX_DOUBLE) {
        value = (ferry_like_value){
            .bits = ferry_ptx_number_bits(operand, type.kind == 'f' ? type.bits : 0)};
    } else if (operand->kind == FERRY_PTX_LIST) {
        for (uint32_t i = 0; i < operand->index; i++) {
            ferry_ptx_type part = {'b', (uint8_t)(type.bits / operand->index)};
            uint64_t bits = ferry_like_read(thread, frame, &operand->items[i], part).bits;
            value.bits ^= ferry_like_extend(bits, part) << (i * part.bits % 64);
        }
    } else {
        value.bits = locate(thread, frame, operand);
    }
    return value;
}

static void set(ferry_like_thread *thread, const ferry_like_frame *frame,
                const ferry_ptx_operand *operand, ferry_like_value value)
{
    if (operand->kind == FERRY_PTX_REGISTER) {
        value.bits = ferry_like_extend(value.bits, (ferry_ptx_type){'b', operand->bits});
        change(thread, &frame->registers[operand->index], value);
    }
}

/* What makes an address in the instruction's space a generic one. */
static uint64_t window_of(const ferry_ptx_opcode *opcode)
{
    return opcode->space == FERRY_PTX_SHARED  ? FERRY_LIKE_REGION(FERRY_LIKE_SHARED)
           : opcode->space == FERRY_PTX_LOCAL ? FERRY_LIKE_REGION(FERRY_LIKE_LOCAL)
                                              : 0;
}

static void access(ferry_like_thread *thread, const ferry_like_frame *frame,
                   const ferry_ptx_instruction *instruction, bool stores)
{
    const ferry_ptx_opcode *opcode = instruction->opcode;
    const ferry_ptx_operand *place = ferry_ptx_address(instruction);
    uint64_t address = ferry_like_read(thread, frame, place, (ferry_ptx_type){'b', 64}).bits;
    uint64_t window =
        place->kind == FERRY_PTX_FRAME ? FERRY_LIKE_REGION(FERRY_LIKE_LOCAL) : window_of(opcode);
    address = window ? window + (uint32_t)address : address;
    unsigned size = opcode->type.bits < 64 ? opcode->type.bits / 8U : 8;
    uint32_t count;
    const ferry_ptx_operand *items = ferry_ptx_items(&instruction->operands[stores], &count);
    for (uint32_t i = 0; i < count; i++, address += size) {
        if (stores) {
            store(thread, address, size,
                  ferry_like_read(thread, frame, &items[i], opcode->type).bits);
        } else {
            uint64_t bits = ferry_like_extend(load(thread, address, size), opcode->type);
            set(thread, frame, &items[i], (ferry_like_value){.bits = bits, .varies = true});
        }
    }
}

static bool is_inexact(const ferry_like_step *step, const uint64_t *sources, unsigned width,
                       uint64_t result)
{
    double a = ferry_like_real(sources[0], width);
    double b = ferry_like_real(sources[1], width);
    double rounded = ferry_like_real(result, width);
    /* ptxas fuses a quotient as a product with the reciprocal. */
    return step->role == FERRY_LIKE_PRODUCT    ? fma(a, b, -rounded) != 0
           : step->role == FERRY_LIKE_QUOTIENT ? fma(a, (float)(1 / b), -rounded) != 0
                                               : false;
}

static ferry_like_value compute(ferry_like_thread *thread, const ferry_like_frame *frame,
                                uint32_t index)
{
    const ferry_ptx_instruction *instruction = &frame->function->ptx->instructions[index];
    const ferry_like_step *step = &frame->function->steps[index];
    const ferry_ptx_opcode *opcode = instruction->opcode;
    ferry_like_value values[FERRY_LIKE_SOURCES] = {0};
    uint64_t sources[FERRY_LIKE_SOURCES] = {0};
    ferry_like_value result = {0};
    for (uint32_t i = 0; i + 1 < instruction->operand_count && i < FERRY_LIKE_SOURCES; i++) {
        values[i] = ferry_like_read(thread, frame, &instruction->operands[i + 1], opcode->type);
        sources[i] = values[i].bits;
        result.varies |= values[i].varies;
    }
    if (step->role == FERRY_LIKE_MOVE || step->role == FERRY_LIKE_SELECTION) {
        return values[step->role == FERRY_LIKE_SELECTION && !sources[2]];
    }
    if (step->role == FERRY_LIKE_CAST) {
        result.bits = FERRY_PTX_HAS(opcode, ".to") ? sources[0] - window_of(opcode)
                                                   : sources[0] + window_of(opcode);
        return result;
    }
    if (step->role == FERRY_LIKE_NEGATION) {
        result = values[0];
    }
    result.bits = step->evaluate(opcode, sources);
    if (step->is_product) {
        unsigned width = ferry_like_format_of(opcode)->width;
        double second = step->role == FERRY_LIKE_SUM ? 2 : ferry_like_real(sources[1], width);
        result.product = index + 1;
        result.factor = (float)fmax(fabs(ferry_like_real(sources[0], width)), fabs(second));
        result.inexact = is_inexact(step, sources, width, result.bits);
    }
    return result;
}

void ferry_like_execute(ferry_like_thread *thread, const ferry_like_frame *frame, uint32_t index)
{
    const ferry_ptx_instruction *instruction = &frame->function->ptx->instructions[index];
    ferry_like_role role = frame->function->steps[index].role;
    if (role == FERRY_LIKE_LOAD || role == FERRY_LIKE_STORE) {
        access(thread, frame, instruction, role == FERRY_LIKE_STORE);
        return;
    }
    const ferry_ptx_operand *result = ferry_ptx_result(instruction);
    if (!result) {
        return;
    }
    ferry_like_value value = compute(thread, frame, index);
    if (result->kind == FERRY_PTX_PAIR) {
        set(thread, frame, &result->items[0], value);
        set(thread, frame, &result->items[1],
            (ferry_like_value){.bits = instruction->opcode->waits || !value.bits, .varies = true});
    } else if (result->kind == FERRY_PTX_LIST) {
        unsigned width =
            role == FERRY_LIKE_MOVE ? instruction->opcode->type.bits / result->index : 0;
        for (uint32_t i = 0; i < result->index; i++) {
            uint64_t bits = width ? value.bits >> (i * width % 64) : value.bits ^ i << 12;
            set(thread, frame, &result->items[i],
                (ferry_like_value){.bits = bits, .varies = value.varies});
        }
    } else {
        set(thread, frame, result, value);
    }
}

void ferry_like_thread_free(ferry_like_thread *thread)
{
    ferry_hashmap_free(&thread->memory);
    ferry_arena_free(&thread->registers);
    free(thread->journal);
}
