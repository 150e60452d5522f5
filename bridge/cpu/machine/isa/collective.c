/* Shuffles, votes and the other instructions that a warp's lanes run together. A lane leaves its
 * inputs in the warp's exchange rows and waits for its partners, who may be on other paths. */
#include "cpu/machine/check/check.h"
#include "cpu/machine/isa/compute.h"

typedef enum {
    SYNC,
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BUTTERFLY,
    SHUFFLE_INDEX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNIFORM,
    VOTE_BALLOT,
    MATCH_ALL,
    MATCH_ANY,
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR
} collective;

enum {
    MEMBERS = FERRY_EXCHANGE_ROWS
}; /* the input that has the member mask */

typedef struct {
    uint64_t value;
    bool flag;
} outcome;

unsigned ferry_shuffle_source(const ferry_op *op, unsigned lane, uint64_t b, uint64_t c,
                              bool *in_range)
{
    int own = (int)lane;
    int step = (int)(b & 31);
    int segment = (int)(c >> 8 & 31);
    int bound = (own & segment) | ((int)(c & 31) & ~segment);
    int source = op->mode == SHUFFLE_UP          ? own - step
                 : op->mode == SHUFFLE_DOWN      ? own + step
                 : op->mode == SHUFFLE_BUTTERFLY ? own ^ step
                                                 : (own & segment) | (step & ~segment);
    *in_range = op->mode == SHUFFLE_UP ? source >= bound : source <= bound;
    return *in_range ? (unsigned)source : lane;
}

static outcome shuffle(const ferry_warp *warp, const ferry_op *op, unsigned lane, uint32_t group)
{
    bool in_range;
    unsigned source =
        ferry_shuffle_source(op, lane, warp->exchange[1][lane], warp->exchange[2][lane], &in_range);
    return (outcome){group >> source & 1 ? warp->exchange[0][source] : 0, in_range};
}

/* The lanes of `group` whose input equals `value` in the bits of `mask`. */
static uint32_t matching(const ferry_warp *warp, uint32_t group, uint64_t value, uint64_t mask)
{
    uint32_t same = 0;
    FERRY_FOR_BITS(lane, group)
    {
        same |= (uint32_t)(((warp->exchange[0][lane] ^ value) & mask) == 0) << lane;
    }
    return same;
}

static uint64_t reduce(const ferry_warp *warp, const ferry_op *op, uint32_t group)
{
    uint64_t sum = warp->exchange[0][__builtin_ctz(group)];
    FERRY_FOR_BITS(lane, group & (group - 1))
    {
        uint64_t value = warp->exchange[0][lane];
        bool less = ferry_integer_less(op->width, sum, value);
        const uint64_t sums[] = {sum + value, less ? sum : value, less ? value : sum,
                                 sum & value, sum | value,        sum ^ value};
        sum = sums[op->mode - REDUCE_ADD];
    }
    return sum;
}

static outcome combine(const ferry_warp *warp, const ferry_op *op, unsigned lane, uint32_t group)
{
    collective kind = op->mode;
    if (kind <= SHUFFLE_INDEX) {
        return shuffle(warp, op, lane, group);
    }
    if (kind <= VOTE_BALLOT) {
        uint32_t yes = matching(warp, group, 1, 1);
        const uint64_t answers[] = {yes == group, yes != 0, yes == group || yes == 0, yes};
        return (outcome){answers[kind - VOTE_ALL], false};
    }
    if (kind <= MATCH_ANY) {
        uint32_t same = matching(warp, group, warp->exchange[0][lane], op->width.mask);
        return (outcome){kind == MATCH_ANY || same == group ? same : 0, same == group};
    }
    return (outcome){reduce(warp, op, group), false};
}

static void finish(ferry_warp *warp, ferry_cpu_path *path, uint32_t group)
{
    const ferry_op *op = path->waiting;
    bool alike = op->mode >= VOTE_ALL && op->mode != MATCH_ANY;
    outcome result = {0};
    path->waiting = NULL;
    FERRY_FOR_BITS(lane, op->mode == SYNC ? 0 : path->lanes)
    {
        if (!alike || lane == (unsigned)__builtin_ctz(path->lanes)) {
            result = combine(warp, op, lane, group);
        }
        ferry_cpu_path_row(warp, path, op->out[0])[lane] = result.value;
        if (op->out[1]) {
            ferry_cpu_path_row(warp, path, op->out[1])[lane] = result.flag;
        }
    }
}

void ferry_collective_settle(ferry_warp *warp)
{
    for (uint32_t rest = warp->at_collective; rest;) {
        uint32_t members = warp->partners[__builtin_ctz(rest)];
        uint32_t group = 0;
        FERRY_FOR_BITS(lane, rest)
        {
            group |= (uint32_t)(warp->partners[lane] == members) << lane;
        }
        rest &= ~group;
        if (members & warp->alive & ~group) {
            continue;
        }
        warp->at_collective &= ~group;
        for (size_t i = 0, count = warp->path_count; i < count; i++) {
            ferry_cpu_path *path = &warp->paths[i];
            if (path->lanes & group) {
                finish(warp, ferry_cpu_path_split(warp, path, path->lanes & group), group);
            }
        }
        if (warp->run->races) {
            ferry_races_warp_sync(warp, group);
        }
    }
}

static const ferry_op *meet(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    const uint64_t *members = ferry_warp_row(warp, op->in[MEMBERS]);
    for (size_t i = 0; i < FERRY_EXCHANGE_ROWS && op->in[i]; i++) {
        const uint64_t *values = ferry_warp_row(warp, op->in[i]);
        FERRY_FOR_BITS(lane, lanes)
        {
            warp->exchange[i][lane] = values[lane];
        }
    }
    FERRY_FOR_BITS(lane, lanes)
    {
        warp->partners[lane] = (uint32_t)members[lane];
        if (warp->run->races && !(members[lane] >> lane & 1)) {
            ferry_check_not_a_member(warp, op, lane);
        }
    }
    warp->at_collective |= lanes;
    ferry_warp_split(warp, op, lanes)->waiting = op;
    ferry_collective_settle(warp);
    return NULL;
}

static const ferry_op *read_active(ferry_warp *warp, const ferry_op *op, uint32_t lanes)
{
    ferry_warp_fill(warp, op->out[0], lanes, lanes);
    return op + 1;
}

/* The operands are a target, unless the mask is alone; then the inputs; then the member mask. */
static void lower_meeting(ferry_decoder *decoder, collective first, const char *const *names)
{
    size_t last = decoder->instruction->operand_count - 1;
    ferry_op op = {.execute = meet,
                   .role = FERRY_ROLE_COLLECTIVE,
                   .mode = first + (names ? ferry_decode_choice(decoder, names, 0) : 0),
                   .width = ferry_cpu_type_width(decoder->type)};
    for (size_t i = 1; i < last; i++) {
        op.in[i - 1] = ferry_decode_source(decoder, i);
    }
    op.in[MEMBERS] = ferry_decode_value(decoder, &decoder->operands[last], FERRY_TYPE('b', 32));
    if (last > 0) {
        ferry_decode_targets(decoder, &decoder->operands[0], &op);
    }
    ferry_decode_emit(decoder, op);
}

static void lower_sync(ferry_decoder *decoder)
{
    lower_meeting(decoder, SYNC, NULL);
}

static void lower_shuffle(ferry_decoder *decoder)
{
    lower_meeting(decoder, SHUFFLE_UP,
                  (const char *const[]){".up", ".down", ".bfly", ".idx", NULL});
}

static void lower_vote(ferry_decoder *decoder)
{
    lower_meeting(decoder, VOTE_ALL,
                  (const char *const[]){".all", ".any", ".uni", ".ballot", NULL});
}

static void lower_match(ferry_decoder *decoder)
{
    lower_meeting(decoder, MATCH_ALL, (const char *const[]){".all", ".any", NULL});
}

static void lower_reduce(ferry_decoder *decoder)
{
    lower_meeting(decoder, REDUCE_ADD,
                  (const char *const[]){".add", ".min", ".max", ".and", ".or", ".xor", NULL});
}

static void lower_active(ferry_decoder *decoder)
{
    ferry_row target = ferry_decode_target(decoder, &decoder->operands[0]);
    ferry_decode_emit(decoder, (ferry_op){.execute = read_active, .out = {target}});
}

const ferry_form ferry_collective_forms[] = {
    {"bar .warp .sync", 1, lower_sync, NULL},
    {"shfl .sync .up|.down|.bfly|.idx .b32", 5, lower_shuffle, NULL},
    {"vote .sync .all|.any|.uni .pred", 3, lower_vote, NULL},
    {"vote .sync .ballot .b32", 3, lower_vote, NULL},
    {"match .sync .all|.any .b32|.b64", 3, lower_match, NULL},
    {"redux .sync .add|.min|.max .u32|.s32", 3, lower_reduce, NULL},
    {"redux .sync .and|.or|.xor .b32", 3, lower_reduce, NULL},
    {"activemask .b32", 1, lower_active, NULL},
    {0},
};
