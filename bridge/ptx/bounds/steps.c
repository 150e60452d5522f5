/* What each integer instruction does to words and conditions. */
#include "ptx/bounds/plan.h"

#include <string.h>

typedef ferry_ptx_linear linear;
typedef ferry_ptx_condition condition;

/* One step, with its inputs read. */
typedef struct {
    ferry_ptx_solver *solver;
    const ferry_ptx_fact **facts;
    ferry_ptx_word_type type;
    int variant;
    const linear *words[3];
    condition conditions[3];
} operands;

/* Variants. */
enum {
    SWAPPED = 1 << 0,
    NEGATED = 1 << 1,
    EQUALITY = 1 << 2,
    WIDE = 1 << 3,
    ADDS = 1 << 4,
    EXCLUSIVE = 1 << 5,
    REMAINDER = 1 << 6
};

static const linear *number(const operands *in, size_t index)
{
    return ferry_ptx_word_number(in->solver, *in->facts, in->words[index], in->type);
}

static const linear *copy(const operands *in)
{
    return in->words[0];
}

static const linear *add(const operands *in)
{
    return ferry_ptx_linear_add(in->solver, in->words[0], in->variant & NEGATED ? -1 : 1,
                                in->words[1]);
}

static const linear *negate(const operands *in)
{
    return ferry_ptx_linear_scale(in->solver, in->words[0], -1, 0);
}

static const linear *invert(const operands *in)
{
    return ferry_ptx_linear_scale(in->solver, in->words[0], -1, -1);
}

static const linear *multiply(const operands *in)
{
    const linear *a = in->variant & WIDE ? number(in, 0) : in->words[0];
    const linear *b = in->variant & WIDE ? number(in, 1) : in->words[1];
    uint64_t low_bits = (uint64_t)a->constant * (uint64_t)b->constant;
    const linear *product = a->count || b->count
                                ? ferry_ptx_word_multiply(in->solver, *in->facts, a, b)
                                : ferry_ptx_linear_constant(in->solver, low_bits);
    return in->variant & ADDS ? ferry_ptx_linear_add(in->solver, product, 1, in->words[2])
                              : product;
}

static const linear *multiply_high(const operands *in)
{
    return in->words[1]->count ? NULL
                               : ferry_ptx_word_high_part(in->solver, *in->facts, number(in, 0),
                                                          number(in, 1)->constant, in->type.bits);
}

/* PTX rounds towards 0, so the dividend must not be negative. */
static const linear *divide(const operands *in)
{
    const linear *a = number(in, 0), *b = number(in, 1);
    ferry_ptx_interval divisor = ferry_ptx_linear_range(in->solver, *in->facts, b);
    if (divisor.low <= 0 || !ferry_ptx_linear_at_most(in->solver, *in->facts, -1, a, 0)) {
        return NULL;
    }
    if (divisor.low != divisor.high) {
        ferry_ptx_wide most = in->variant & REMAINDER
                                  ? divisor.high - 1
                                  : ferry_ptx_linear_range(in->solver, *in->facts, a).high;
        return ferry_ptx_linear_unknown(in->solver, (ferry_ptx_interval){0, most});
    }
    const linear *quotient = ferry_ptx_word_divide(in->solver, *in->facts, a, divisor.low);
    return in->variant & REMAINDER ? ferry_ptx_linear_add(in->solver, a, -divisor.low, quotient)
                                   : quotient;
}

/* 0 unless the distance is a constant below the width. */
static ferry_ptx_wide shift_factor(const operands *in)
{
    const linear *distance = in->words[1];
    return distance->count || distance->constant < 0 || distance->constant >= in->type.bits
               ? 0
               : FERRY_PTX_POWER(distance->constant);
}

static const linear *shift_left(const operands *in)
{
    operands product = *in;
    product.words[1] = ferry_ptx_linear_constant(in->solver, shift_factor(in));
    return shift_factor(in) ? multiply(&product) : NULL;
}

static const linear *shift_right(const operands *in)
{
    return shift_factor(in)
               ? ferry_ptx_word_divide(in->solver, *in->facts, number(in, 0), shift_factor(in))
               : NULL;
}

static const linear *and_words(const operands *in)
{
    return ferry_ptx_word_and(in->solver, *in->facts, in->words[0], in->words[1], in->type.bits);
}

static const linear *or_words(const operands *in)
{
    return ferry_ptx_word_or(in->solver, *in->facts, in->words[0], in->words[1], in->type.bits,
                             in->variant & EXCLUSIVE);
}

/* So many bits of a word, from bit `first` on, which must all be within its type. */
static const linear *field(const operands *in, const linear *word, unsigned first, unsigned count)
{
    const linear *from =
        ferry_ptx_word_divide(in->solver, *in->facts, word, FERRY_PTX_POWER(first));
    const linear *above =
        ferry_ptx_word_divide(in->solver, *in->facts, word, FERRY_PTX_POWER(first + count));
    return ferry_ptx_linear_add(in->solver, from, -FERRY_PTX_POWER(count), above);
}

static const linear *extract_field(const operands *in)
{
    const linear *first = in->words[1], *count = in->words[2];
    bool is_plain = !in->type.is_signed && !first->count && !count->count && first->constant >= 0 &&
                    count->constant >= 0 && first->constant + count->constant <= in->type.bits;
    return is_plain ? field(in, in->words[0], (unsigned)first->constant, (unsigned)count->constant)
                    : NULL;
}

/* Each digit of the third word picks a byte of the other two. One from 8 up would give its sign. */
static const linear *permute_bytes(const operands *in)
{
    unsigned digits = (unsigned)in->words[2]->constant;
    const linear *sum =
        in->words[2]->count || digits & 0x8888 ? NULL : ferry_ptx_linear_constant(in->solver, 0);
    for (unsigned i = 0; sum && i < 4; i++, digits >>= 4) {
        sum = ferry_ptx_linear_add(in->solver, sum, FERRY_PTX_POWER(8 * i),
                                   field(in, in->words[digits >> 2 & 1], 8 * (digits & 3), 8));
    }
    return sum;
}

static const linear *any_multiple(ferry_ptx_solver *solver, uint64_t factor, unsigned bits)
{
    ferry_ptx_interval range = {0, FERRY_PTX_POWER(bits) / factor - 1};
    return ferry_ptx_linear_scale(solver, ferry_ptx_linear_unknown(solver, range), factor, 0);
}

/* It keeps the alignment. */
static const linear *make_generic(const operands *in)
{
    const linear *window = any_multiple(in->solver, FERRY_PTX_BOUNDS_ALIGNMENT, in->type.bits);
    return ferry_ptx_linear_add(in->solver, in->words[0], 1, window);
}

static const linear *choose(const operands *in, condition first, const linear *a, const linear *b)
{
    const ferry_ptx_fact *paths[2] = {*in->facts, *in->facts};
    if (!ferry_ptx_condition_assume(in->solver, first, &paths[0])) {
        return b;
    }
    if (!ferry_ptx_condition_assume(in->solver, ferry_ptx_condition_not(first), &paths[1])) {
        return a;
    }
    return ferry_ptx_word_join(in->solver, paths, (const linear *[]){a, b}, in->facts);
}

static const linear *select_word(const operands *in)
{
    return choose(in, in->conditions[2], in->words[0], in->words[1]);
}

static const linear *minimum(const operands *in)
{
    const linear *a = number(in, 0), *b = number(in, 1);
    condition below =
        ferry_ptx_condition_compare(in->solver, FERRY_PTX_FORMULA_LESS, a, b, in->type);
    return in->variant & SWAPPED ? choose(in, below, b, a) : choose(in, below, a, b);
}

static const linear *absolute(const operands *in)
{
    operands larger = *in;
    larger.words[1] = negate(in);
    larger.variant = SWAPPED;
    return minimum(&larger);
}

static condition compare(const operands *in)
{
    bool swapped = in->variant & SWAPPED;
    condition result = ferry_ptx_condition_compare(
        in->solver, in->variant & EQUALITY ? FERRY_PTX_FORMULA_EQUAL : FERRY_PTX_FORMULA_LESS,
        in->words[swapped], in->words[!swapped], in->type);
    return in->variant & NEGATED ? ferry_ptx_condition_not(result) : result;
}

static condition copy_condition(const operands *in)
{
    return in->variant & NEGATED ? ferry_ptx_condition_not(in->conditions[0]) : in->conditions[0];
}

static condition both(const operands *in)
{
    return ferry_ptx_condition_and(in->solver, in->conditions[0], in->conditions[1]);
}

static condition either(const operands *in)
{
    condition any = ferry_ptx_condition_or(in->solver, in->conditions[0], in->conditions[1]);
    return in->variant & EXCLUSIVE
               ? ferry_ptx_condition_and(in->solver, any, ferry_ptx_condition_not(both(in)))
               : any;
}

/* An opcode must be the name and its types, with no other modifier. In the inputs, w is a word of
 * the opcode's type, d one of twice its bits, s one of 32 bits, and p a predicate. */
static const struct ferry_ptx_operation {
    const char *name;
    const char *inputs;
    const linear *(*word)(const operands *in);
    condition (*condition)(const operands *in);
    int variant;
} operations[] = {
    {"mov", "w", copy, NULL, 0},
    {"ld.param", "w", copy, NULL, 0},
    {"ld.param.v2", "w", copy, NULL, 0},
    {"ld.param.v4", "w", copy, NULL, 0},
    {"cvta.shared", "w", make_generic, NULL, 0},
    {"cvt", "w", copy, NULL, 0},
    {"add", "ww", add, NULL, 0},
    {"sub", "ww", add, NULL, NEGATED},
    {"neg", "w", negate, NULL, 0},
    {"not", "w", invert, NULL, 0},
    {"mul.lo", "ww", multiply, NULL, 0},
    {"mul.wide", "ww", multiply, NULL, WIDE},
    {"mad.lo", "www", multiply, NULL, ADDS},
    {"mad.wide", "wwd", multiply, NULL, WIDE | ADDS},
    {"mul.hi", "ww", multiply_high, NULL, 0},
    {"div", "ww", divide, NULL, 0},
    {"rem", "ww", divide, NULL, REMAINDER},
    {"shl", "ws", shift_left, NULL, 0},
    {"shr", "ws", shift_right, NULL, 0},
    {"and", "ww", and_words, NULL, 0},
    {"or", "ww", or_words, NULL, 0},
    {"xor", "ww", or_words, NULL, EXCLUSIVE},
    {"bfe", "wss", extract_field, NULL, 0},
    {"prmt", "www", permute_bytes, NULL, 0},
    {"selp", "wwp", select_word, NULL, 0},
    {"min", "ww", minimum, NULL, 0},
    {"max", "ww", minimum, NULL, SWAPPED},
    {"abs", "w", absolute, NULL, 0},
    {"setp.eq", "ww", NULL, compare, EQUALITY},
    {"setp.ne", "ww", NULL, compare, EQUALITY | NEGATED},
    {"setp.lt", "ww", NULL, compare, 0},
    {"setp.gt", "ww", NULL, compare, SWAPPED},
    {"setp.ge", "ww", NULL, compare, NEGATED},
    {"setp.le", "ww", NULL, compare, SWAPPED | NEGATED},
    {"mov.pred", "p", NULL, copy_condition, 0},
    {"not.pred", "p", NULL, copy_condition, NEGATED},
    {"and.pred", "pp", NULL, both, 0},
    {"or.pred", "pp", NULL, either, 0},
    {"xor.pred", "pp", NULL, either, EXCLUSIVE},
};

/* Takes a type such as .s32 off the end of the first `length` bytes. */
static bool take_type(const char *text, size_t *length, ferry_ptx_word_type *type)
{
    static const char *const widths[] = {"8", "16", "32", "64"};
    for (size_t i = 0; i < FERRY_COUNT_OF(widths); i++) {
        size_t size = 2 + strlen(widths[i]);
        const char *end = *length > size ? text + *length - size : "";
        if (end[0] == '.' && strchr("bus", end[1]) && memcmp(end + 2, widths[i], size - 2) == 0) {
            *type = (ferry_ptx_word_type){(uint8_t)(8 << i), end[1] == 's'};
            *length -= size;
            return true;
        }
    }
    return false;
}

size_t ferry_ptx_bounds_step_decode(const ferry_ptx_opcode *opcode, ferry_ptx_bounds_step *step)
{
    size_t length = strlen(opcode->text);
    bool typed = take_type(opcode->text, &length, &step->type);
    step->result_type = step->type;
    if (FERRY_PTX_IS(opcode, "cvt") && !take_type(opcode->text, &length, &step->result_type)) {
        return 0;
    }
    for (size_t i = 0; i < FERRY_COUNT_OF(operations); i++) {
        const struct ferry_ptx_operation *operation = &operations[i];
        if (strlen(operation->name) == length &&
            memcmp(operation->name, opcode->text, length) == 0 &&
            typed == (operation->inputs[0] == 'w')) {
            step->operation = operation;
            step->result_type.bits *= operation->variant & WIDE ? 2 : 1;
            step->result_type.bits = operation->word ? step->result_type.bits : 1;
            return strlen(operation->inputs);
        }
    }
    return 0;
}

static ferry_ptx_bounds_value *find_register(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                                             uint32_t index)
{
    return index < run->plan->path_registers ? &path->registers[index] : &run->registers[index];
}

condition ferry_ptx_input_condition(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                                    const ferry_ptx_input *input)
{
    condition value = {0};
    if (input->kind == FERRY_PTX_INPUT_CONSTANT) {
        value = ferry_ptx_condition_constant(input->value);
    } else if (input->kind == FERRY_PTX_INPUT_REGISTER) {
        value = find_register(run, path, input->index)->condition;
    }
    value.negated ^= input->negated;
    return value;
}

static const linear *any_word(ferry_ptx_bounds_run *run, unsigned bits)
{
    return ferry_ptx_linear_unknown(
        &run->solver, ferry_ptx_word_limits((ferry_ptx_word_type){(uint8_t)bits, true}));
}

static const linear *read_word(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                               const ferry_ptx_input *input, unsigned bits)
{
    const linear *word = NULL;
    if (input->kind == FERRY_PTX_INPUT_CONSTANT) {
        word = ferry_ptx_linear_constant(&run->solver, (int64_t)input->value);
    } else if (input->kind == FERRY_PTX_INPUT_PARAMETER) {
        uint64_t value = 0;
        memcpy(&value, (const char *)run->launch->parameters[input->index] + input->value,
               bits / 8);
        word = ferry_ptx_linear_constant(&run->solver, (int64_t)value);
    } else if (input->kind == FERRY_PTX_INPUT_ADDRESS) {
        word = any_multiple(&run->solver, input->value, bits);
    } else if (input->kind == FERRY_PTX_INPUT_SPECIAL) {
        word = run->specials[input->index];
    } else if (input->kind == FERRY_PTX_INPUT_REGISTER &&
               run->plan->register_bits[input->index] >= bits) {
        ferry_ptx_bounds_value *value = find_register(run, path, input->index);
        value->word =
            value->word ? value->word : any_word(run, run->plan->register_bits[input->index]);
        word = value->word;
    }
    return word ? ferry_ptx_word_reduce(&run->solver, word, bits) : any_word(run, bits);
}

static ferry_ptx_bounds_value compute(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                                      const ferry_ptx_bounds_step *step)
{
    const struct ferry_ptx_operation *operation = step->operation;
    operands in = {&run->solver, &path->facts, step->type, .variant = operation->variant};
    for (size_t i = 0; operation->inputs[i]; i++) {
        char kind = operation->inputs[i];
        unsigned bits = kind == 's' ? 32 : step->type.bits * (kind == 'd' ? 2U : 1U);
        if (kind == 'p') {
            in.conditions[i] = ferry_ptx_input_condition(run, path, &step->inputs[i]);
        } else {
            in.words[i] = read_word(run, path, &step->inputs[i], bits);
        }
    }
    if (operation->condition) {
        return (ferry_ptx_bounds_value){.condition = operation->condition(&in)};
    }
    bool extends = operation->word == copy && step->result_type.bits > step->type.bits;
    const linear *word = extends ? number(&in, 0) : operation->word(&in);
    if (run->plan->register_bits[step->result] > step->result_type.bits) {
        word = ferry_ptx_word_number(&run->solver, path->facts, word, step->result_type);
    }
    return (ferry_ptx_bounds_value){.word = word};
}

void ferry_ptx_bounds_step_run(ferry_ptx_bounds_run *run, ferry_ptx_bounds_path *path,
                               const ferry_ptx_bounds_step *step)
{
    ferry_ptx_bounds_value value = {0};
    if (step->operation) {
        value = compute(run, path, step);
    }
    unsigned bits = run->plan->register_bits[step->result];
    if (bits > 1) {
        value.word = value.word ? ferry_ptx_word_reduce(&run->solver, value.word, bits)
                                : any_word(run, bits);
    }
    *find_register(run, path, step->result) = value;
}
