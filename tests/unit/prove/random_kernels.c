/* Proofs against real runs. Two kernels are written from one plan, each in its own style. Now and
 * then the second takes a liberty, which may or may not change its bits. No pair that is proved may
 * differ when it is run on floats full of ties, zeros and NaN.
 *
 * TEST_PAIRS sets how many pairs there are, and TEST_SEED the first. */
#include "prove/expr/expr.h"
#include "unit/prove/pair.h"

#include <math.h>
#include <stdio.h>

enum {
    PAIRS = 400,
    THREADS = 2,
    RUNS = 4,
    BLOCKS_OF_RUN = 128,
    VARIABLES = 4,
    MOST_STATEMENTS = 7,
    MOST_DEPTH = 2
};

typedef struct {
    uint64_t plan, style; /* the states of two generators */
    unsigned liberties;   /* one in so many chances is taken; 0 for none */
    unsigned bits;
    unsigned labels;
    ferry_text text;
} writer;

typedef struct {
    char text[24];
} word;

static const double numbers[] = {0,   -0.0,     1,         -1,        2,           -2,
                                 0.5, 3,        0.1,       0x1p-1074, 0x1p-140,    0x1p127,
                                 NAN, INFINITY, -INFINITY, 0x1p1023,  0x1.000002p0};

static uint64_t draw(uint64_t *state, uint64_t count)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % count;
}

#define PLAN(count) draw(&self->plan, count)
#define STYLE(count) draw(&self->style, count)
#define LIBERTY (self->liberties && !STYLE(self->liberties))

/* In `format`, T is the float type, B its bits' type, and #0 to #9 are registers of that type. */
static void FERRY_PRINTF(2, 3) put(writer *self, const char *format, ...)
{
    ferry_text line = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&line, format, arguments);
    va_end(arguments);
    for (const char *at = line.data; *at; at++) {
        if (at[0] == '.' && (at[1] == 'T' || at[1] == 'B')) {
            ferry_text_printf(&self->text, ".%c%u", *++at == 'T' ? 'f' : 'b', self->bits);
        } else if (*at == '#') {
            ferry_text_add(&self->text, self->bits == 32 ? "%f" : "%d");
        } else {
            ferry_text_append(&self->text, at, 1);
        }
    }
    ferry_text_add(&self->text, "\n");
    free(line.data);
}

static word literal(const writer *self, double value)
{
    word made;
    snprintf(made.text, sizeof made.text, self->bits == 32 ? "0f%08lX" : "0d%016lX",
             ferry_expr_float_bits(value, self->bits));
    return made;
}

static word variable(writer *self)
{
    return (word){{'#', (char)('0' + PLAN(VARIABLES))}};
}

static word operand(writer *self)
{
    return PLAN(4) ? variable(self) : literal(self, numbers[PLAN(FERRY_COUNT_OF(numbers))]);
}

static word modifiers(writer *self, bool may_fuse)
{
    static const char *const roundings[] = {".rn", ".rn", ".rn", ".rz", ".rm", ".rp", "", "", ""};
    word made;
    const char *rounding = roundings[PLAN(may_fuse ? 9 : 6)];
    snprintf(made.text, sizeof made.text, "%s%s", rounding,
             self->bits == 32 && !PLAN(4) ? ".ftz" : "");
    return made;
}

static void negate(writer *self, const char *to, const char *from)
{
    if (STYLE(2)) {
        put(self, "neg.T %s, %s;", to, from);
    } else {
        put(self, "xor.B %s, %s, %s;", to, from, literal(self, -0.0).text);
    }
}

static void arithmetic(writer *self, const char *to)
{
    static const char *const names[] = {"add", "mul", "sub", "div"};
    size_t kind = PLAN(4);
    word first = operand(self), second = operand(self), mode = modifiers(self, kind < 3);
    const char *name = names[kind], *how = mode.text, *a = first.text, *b = second.text;
    if (LIBERTY) {
        switch (STYLE(5)) {
        case 0:
            negate(self, "#8", a);
            negate(self, "#9", b);
            put(self, "%s%s.T #8, #8, %s; neg.T %s, #8;", name, how, kind % 2 ? b : "#9", to);
            return;
        case 1:
            put(self, "rcp.rn.T #8, %s; %s%s.T %s, %s, #8;", b, kind == 3 ? "mul" : "div",
                kind == 3 ? how : ".rn", to, a);
            return;
        case 2:
            put(self, "mov.T %s, %s;", to, *a == '#' ? a : b);
            return;
        case 3:
            put(self, "fma.rn.T %s, %s, %s, %s;", to, a, kind % 2 ? b : literal(self, 1).text,
                kind % 2 ? literal(self, STYLE(2) ? 0 : -0.0).text : b);
            return;
        default:
            how = ".rn";
        }
    }
    if (kind == 2 && STYLE(2)) {
        negate(self, "#9", b);
        put(self, "add%s.T %s, #9, %s;", how, to, a);
    } else {
        bool swaps = kind < 2 && STYLE(2);
        put(self, "%s%s.T %s, %s, %s;", name, how, to, swaps ? b : a, swaps ? a : b);
    }
}

static void fused(writer *self, const char *to)
{
    word a = operand(self), b = operand(self), c = operand(self), mode = modifiers(self, false);
    if (LIBERTY) {
        put(self, "mul%s.T #8, %s, %s; add.T %s, #8, %s;", STYLE(2) ? ".rn" : "", a.text, b.text,
            to, c.text);
    } else if (STYLE(2)) {
        negate(self, "#8", a.text);
        negate(self, "#9", b.text);
        put(self, "fma%s.T %s, #9, #8, %s;", mode.text, to, c.text);
    } else {
        put(self, "fma%s.T %s, %s, %s, %s;", mode.text, to, a.text, b.text, c.text);
    }
}

static void extreme(writer *self, const char *to)
{
    bool least = PLAN(2);
    const char *name = least ? "min" : "max";
    word a = operand(self), b = operand(self), c = operand(self);
    if (LIBERTY) {
        static const char *const tests[][4] = {{"gt", "ge", "gtu", "geu"},
                                               {"lt", "le", "ltu", "leu"}};
        put(self, "setp.%s.T %%p9, %s, %s; selp.T #8, %s, %s, %%p9; %s.T %s, #8, %s;",
            tests[least][STYLE(4)], a.text, b.text, a.text, b.text, name, to, c.text);
    } else {
        bool swaps = STYLE(2);
        put(self, "%s.T #8, %s, %s; %s.T %s, #8, %s;", name, swaps ? c.text : a.text, b.text, name,
            to, swaps ? a.text : c.text);
    }
}

/* A comparison is the set of outcomes that it accepts. */
static void comparison(writer *self, unsigned predicate)
{
    static const char *const tests[] = {NULL,  "lt",  "eq",  "le",  "gt",  "ne",  "ge", "num",
                                        "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"};
    unsigned outcomes = 1 + PLAN(14);
    word a = variable(self), b = operand(self);
    unsigned slipped = LIBERTY ? outcomes ^ 1 << STYLE(4) : 0;
    outcomes = slipped % FERRY_EXPR_OUTCOMES ? slipped : outcomes;
    bool opposite = STYLE(2);
    outcomes ^= opposite ? FERRY_EXPR_OUTCOMES : 0;
    if (STYLE(2)) {
        put(self, "setp.%s.T %%p%u, %s, %s;", tests[ferry_expr_mirror(outcomes)], predicate, b.text,
            a.text);
    } else {
        put(self, "setp.%s.T %%p%u, %s, %s;", tests[outcomes], predicate, a.text, b.text);
    }
    if (opposite) {
        put(self, "not.pred %%p%u, %%p%u;", predicate, predicate);
    }
}

static void condition(writer *self, unsigned predicate)
{
    comparison(self, predicate);
    if (!PLAN(3)) {
        bool both = PLAN(2) != LIBERTY;
        comparison(self, 8);
        put(self, "%s.pred %%p%u, %%p8, %%p%u;", both ? "and" : "or", predicate, predicate);
    }
}

/* By way of an integer. NaN is kept from it, since the prover does not follow NaN's bits. */
static void integer(writer *self, const char *to)
{
    static const char *const names[] = {"add.s32", "sub.s32", "mul.lo.s32", "and.b32",
                                        "or.b32",  "xor.b32", "shl.b32",    "shr.s32",
                                        "shr.u32", "min.s32", "max.u32"};
    static const char *const tests[] = {"lt.s32", "le.s32", "eq.s32", "ge.u32", "gt.u32", "gt.s32"};
    static const int constants[] = {0, 1, 2, 3, -1, 20, 31, 0x7ff00000, INT32_MAX, INT32_MIN};
    word a = variable(self);
    put(self, "setp.nan.T %%p9, %s, %s; selp.T #8, %s, %s, %%p9;", a.text, a.text,
        literal(self, 1).text, a.text);
    put(self, PLAN(2)            ? "cvt.rzi.s32.T %%r1, #8;"
              : self->bits == 32 ? "mov.b32 %%r1, #8;"
                                 : "mov.b64 {%%r2, %%r1}, #8;");
    for (uint64_t left = PLAN(3); left; left--) {
        size_t name = PLAN(FERRY_COUNT_OF(names)), constant = PLAN(FERRY_COUNT_OF(constants));
        put(self, "%s %%r1, %%r1, %d;", names[(name + LIBERTY) % FERRY_COUNT_OF(names)],
            constants[constant]);
    }
    if (!PLAN(3)) {
        put(self, self->bits == 32 ? "mov.b32 #8, %%r1;" : "mov.b64 #8, {%%r1, %%r1};");
        put(self, "abs.T #9, #8; setp.%s.T %%p9, #9, %s; selp.T %s, #8, %s, %%p9;",
            LIBERTY ? "le" : "lt", literal(self, numbers[PLAN(FERRY_COUNT_OF(numbers))]).text, to,
            a.text);
        return;
    }
    size_t test = PLAN(FERRY_COUNT_OF(tests)), bound = PLAN(FERRY_COUNT_OF(constants));
    put(self, "setp.%s %%p9, %%r1, %d; cvt.rn.T.s32 #8, %%r1; selp.T %s, #8, %s, %%p9;",
        tests[(test + LIBERTY) % FERRY_COUNT_OF(tests)], constants[bound], to, a.text);
}

static void selection(writer *self, const char *to)
{
    word a = operand(self), b = operand(self);
    condition(self, 7);
    switch (STYLE(3)) {
    case 0:
        put(self, "selp.T %s, %s, %s, %%p7;", to, a.text, b.text);
        break;
    case 1:
        put(self, "mov.T #8, %s; @%%p7 mov.T #8, %s; mov.T %s, #8;", b.text, a.text, to);
        break;
    default:
        put(self, "st.local.T [stack], %s; st.local.T [stack+8], %s; selp.b64 %%x1, 0, 8, %%p7;",
            a.text, b.text);
        put(self, "mov.u64 %%x2, stack; add.u64 %%x1, %%x1, %%x2; ld.local.T %s, [%%x1];", to);
    }
}

/* Takes a variable from the thread's neighbour. */
static void exchange(writer *self, const char *to)
{
    word a = variable(self);
    int mask = !LIBERTY;
    if (STYLE(2)) {
        put(self, "st.shared.T [%%slot], %s; bar.sync 0; xor.b32 %%r1, %%slot, %d;", a.text,
            8 * mask);
        put(self, "ld.shared.T %s, [%%r1]; bar.sync 0;", to);
    } else if (self->bits == 32) {
        put(self, "shfl.sync.bfly.b32 %s, %s, %d, 31, 3;", to, a.text, mask);
    } else {
        put(self, "mov.b64 {%%r1, %%r2}, %s; shfl.sync.bfly.b32 %%r1, %%r1, %d, 31, 3;", a.text,
            mask);
        put(self, "shfl.sync.bfly.b32 %%r2, %%r2, %d, 31, 3; mov.b64 %s, {%%r1, %%r2};", mask, to);
    }
}

static void statements(writer *self, unsigned depth, uint64_t most);

static void branch(writer *self, unsigned depth)
{
    unsigned label = self->labels++;
    condition(self, depth);
    put(self, "@!%%p%u bra else%u;", depth, label);
    statements(self, depth + 1, 2);
    put(self, "bra end%u; else%u:", label, label);
    statements(self, depth + 1, 2);
    put(self, "end%u:", label);
}

/* With a count, and a way out that depends on data. */
static void loop(writer *self, unsigned depth)
{
    unsigned label = self->labels++, counter = 10 + depth;
    put(self, "mov.u32 %%r%u, %d; again%u:", counter, 1 + (int)PLAN(3) + LIBERTY, label);
    statements(self, depth + 1, 2);
    condition(self, depth);
    put(self, "@%%p%u bra end%u; sub.u32 %%r%u, %%r%u, 1; setp.ne.u32 %%p9, %%r%u, 0;", depth,
        label, counter, counter, counter);
    put(self, "@%%p9 bra again%u; end%u:", label, label);
}

static void statements(writer *self, unsigned depth, uint64_t most)
{
    static void (*const assignments[])(writer *, const char *) = {
        arithmetic, arithmetic, arithmetic, arithmetic, fused,
        extreme,    integer,    selection,  selection};
    for (uint64_t left = 1 + PLAN(most); left; left--) {
        word to = variable(self);
        size_t kind = PLAN(FERRY_COUNT_OF(assignments) + (depth < MOST_DEPTH ? 5 : 1));
        if (kind < FERRY_COUNT_OF(assignments)) {
            assignments[kind](self, to.text);
        } else if ((kind -= FERRY_COUNT_OF(assignments)) == 0) {
            put(self, "st.global.T [%%own+%d], %s;", 32 + 8 * (int)PLAN(2), to.text);
        } else if (kind == 1) {
            loop(self, depth);
        } else if (kind == 2 && !depth) {
            exchange(self, to.text);
        } else {
            branch(self, depth);
        }
    }
}

static char *write_kernel(writer self)
{
    for (int i = 0; i < VARIABLES; i++) {
        put(&self, "ld.global.T #%d, [%%own+%d];", i, 8 * i);
    }
    statements(&self, 0, MOST_STATEMENTS);
    for (int i = 0; i < VARIABLES; i++) {
        put(&self, "st.global.T [%%own+%d], #%d;", 8 * i, i);
    }
    return self.text.data;
}

static bool runs_differ(const char *const bodies[2], unsigned bits, uint64_t seed)
{
    pair kernels;
    pair_open(&kernels, "", bodies, BLOCKS_OF_RUN, THREADS,
              bits == 32 ? FERRY_PROVE_F32 : FERRY_PROVE_F64);
    bool differ = false;
    for (uint64_t run = 0; run < RUNS && !differ; run++) {
        for (size_t at = 0; at < kernels.region.size; at += bits / 8) {
            double value = draw(&seed, 4) < run ? (double)draw(&seed, 1 << 24) / 1e6 - 8
                                                : numbers[draw(&seed, FERRY_COUNT_OF(numbers))];
            memcpy(kernels.memory + at, &(uint64_t){ferry_expr_float_bits(value, bits)}, bits / 8);
        }
        differ = pair_runs_differ(&kernels);
    }
    pair_close(&kernels);
    return differ;
}

static uint64_t from_environment(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

UNIT_TEST(no_pair_that_differs_is_proved)
{
    uint64_t first = from_environment("TEST_SEED", 1),
             pairs = from_environment("TEST_PAIRS", PAIRS);
    uint64_t proved = 0, refuted = 0, missed = 0;
    ferry_machine_set_threads(1);
    for (uint64_t seed = first; seed < first + pairs; seed++) {
        unsigned bits = seed % 2 ? 32 : 64, liberties = seed % 3 ? 5 : 0;
        uint64_t state = seed, plan = draw(&state, UINT64_MAX);
        char *bodies[] = {write_kernel((writer){plan, draw(&state, UINT64_MAX), 0, bits, 0, {0}}),
                          write_kernel((writer){plan, ~plan, liberties, bits, 0, {0}})};
        pair kernels;
        pair_open(&kernels, "", (const char *const *)bodies, 1, THREADS,
                  bits == 32 ? FERRY_PROVE_F32 : FERRY_PROVE_F64);
        if (seed % 16 == 0) {
            kernels.task.bytes = draw(&state, 1 << 18); /* so that it may stop at any point */
        }
        ferry_prove_result result = ferry_prove_kernels(&kernels.task);
        bool is_refuted = pair_is_refuted(&kernels, &result), is_proved = !result.obstacle;
        bool differ = is_refuted || runs_differ((const char *const *)bodies, bits, seed);
        if (differ && !is_proved) {
            /* The search for a difference would hide a solver that accepts too much. */
            ferry_prove_result_free(&result);
            kernels.task.trials = 0;
            kernels.task.bytes = 1 << 20;
            result = ferry_prove_kernels(&kernels.task);
        }
        if (differ && !result.obstacle) {
            printf("seed %lu is proved, and differs:\n%s\nand\n%s", seed, bodies[0], bodies[1]);
            CU_FAIL("a wrong proof");
        }
        proved += is_proved;
        refuted += is_refuted;
        missed += differ && !is_refuted;
        ferry_prove_result_free(&result);
        pair_close(&kernels);
        free(bodies[0]);
        free(bodies[1]);
    }
    printf("%lu pairs: %lu proved, %lu refuted, %lu more differ in a run, %lu undecided\n", pairs,
           proved, refuted, missed, pairs - proved - refuted - missed);
    CU_ASSERT(proved >= pairs / 2 && refuted >= pairs / 5 && proved + refuted >= pairs * 9 / 10);
}
