/* The host's proof of checks, against what the CPU device computes. A random kernel records the
 * least and the greatest value that reaches each of its checks. A check whose limits leave out one
 * of those must then not be proved. */
#include "ptx/bounds/bounds.h"

#include "cpu/machine/machine.h"
#include "unit/unit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    KERNELS = 1000,
    CHECKS = 6,
    INTEGERS = 4,
    VARIABLES = 3, /* of each width: registers that are set again and again */
    MOST_VALUES = 256,
    WIDTHS = 3,
    DEPTH = 2, /* of loops and branches */
    FUEL = 24  /* rounds of a loop, which the proof cannot see */
};

static const unsigned widths[WIDTHS] = {16, 32, 64};

/* A check fails if its value is outside the first two, or is the third. */
typedef struct {
    uint64_t least;
    uint64_t greatest;
    uint64_t banned;
    uint64_t bans; /* 0 or 1 */
} limits;

typedef struct {
    void *memory;
    uint64_t integers[INTEGERS];
    limits limits[CHECKS];
} arguments;

typedef struct {
    uint64_t least;
    uint64_t greatest;
    uint64_t last;
    uint64_t reached;
} observation;

typedef struct {
    observation checks[CHECKS];
    uint64_t fuel;
    uint64_t data[64];
} memory;

typedef struct {
    unsigned numbers[WIDTHS][MOST_VALUES];
    size_t counts[WIDTHS];
    unsigned exits[2 * DEPTH]; /* the labels of break and continue in the loops round it */
    size_t exit_count;
} scope;

typedef struct {
    ferry_text text;
    scope visible;
    unsigned names; /* of registers and labels */
    size_t checks;
    struct {
        unsigned bits;
        bool is_signed;
    } types[CHECKS];
} writer;

typedef struct {
    char text[32];
} name;

#define PICK(...)                                                                                  \
    ((const char *[]){__VA_ARGS__}[below(sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))])
#define WRITE(...) ferry_text_printf(&self->text, __VA_ARGS__)

static unsigned below(size_t count)
{
    return (unsigned)(unit_random() % count);
}

static uint64_t some_number(void)
{
    static const unsigned edges[] = {8, 15, 16, 31, 32, 63};
    switch (below(10)) {
    case 0:
        return (UINT64_C(1) << edges[below(FERRY_COUNT_OF(edges))]) + below(41) - 30;
    case 1:
        return -(uint64_t)below(9);
    case 2:
        return UINT64_C(1) << below(7);
    default:
        return below(below(2) ? 6 : 40);
    }
}

static name named(size_t width, unsigned number)
{
    name made;
    snprintf(made.text, sizeof made.text, "%%%c%u", "hrd"[width], number);
    return made;
}

static name literal(uint64_t value, size_t width)
{
    name made;
    snprintf(made.text, sizeof made.text, "%" PRIu64 "U",
             value & UINT64_MAX >> (64 - widths[width]));
    return made;
}

/* Mostly a recent one, so that results build on each other. */
static name some_register(const writer *self, size_t width)
{
    size_t count = self->visible.counts[width];
    return named(width, self->visible.numbers[width][count - 1 - below(below(2) ? 3 : count)]);
}

static name some_input(const writer *self, size_t width, unsigned percent_constant)
{
    return below(100) < percent_constant ? literal(some_number(), width)
                                         : some_register(self, width);
}

static name new_register(writer *self, size_t width)
{
    size_t *count = &self->visible.counts[width];
    *count -= *count == MOST_VALUES;
    self->visible.numbers[width][(*count)++] = ++self->names;
    return named(width, self->names);
}

static name some_result(writer *self, size_t width)
{
    return below(4) ? new_register(self, width) : named(width, below(VARIABLES));
}

static size_t some_width(void)
{
    return below(3) ? 1 : below(WIDTHS);
}

static unsigned write_condition(writer *self, unsigned depth)
{
    unsigned result = ++self->names;
    if (depth && !below(3)) {
        unsigned a = write_condition(self, depth - 1), b = write_condition(self, depth - 1);
        if (!below(4)) {
            WRITE("not.pred %%p%u, %%p%u;\n", a, a);
        }
        WRITE("%s.pred %%p%u, %%p%u, %%p%u;\n", PICK("and", "or", "xor"), result, a, b);
    } else if (!below(8)) {
        WRITE("mov.pred %%p%u, %%p%u;\n", result, below(VARIABLES));
    } else {
        size_t width = some_width();
        WRITE("setp.%s.%s%u %%p%u, %s, %s;\n", PICK("lt", "le", "gt", "ge", "eq", "ne"),
              PICK("s", "u"), widths[width], result, some_register(self, width).text,
              some_input(self, width, 50).text);
    }
    return result;
}

/* As compilers write it, but that the multiplier may be a little off. */
static void write_division(writer *self, size_t width, name dividend)
{
    unsigned divisor = 3 + below(20), shift = below(32U - (unsigned)__builtin_clz(divisor - 1));
    __extension__ unsigned __int128 scale = (unsigned __int128)1 << (widths[width] + shift);
    name high = new_register(self, width), quotient = new_register(self, width);
    WRITE("mul.hi.%s%u %s, %s, %s;\n", PICK("u", "u", "s"), widths[width], high.text, dividend.text,
          literal((uint64_t)(scale / divisor) + below(3), width).text);
    WRITE("shr.u%u %s, %s, %u;\n", widths[width], quotient.text, high.text, shift);
    WRITE("mad.lo.s%u %s, %s, -%u, %s;\n", widths[width], new_register(self, width).text,
          quotient.text, divisor, dividend.text);
}

static void write_operation(writer *self)
{
    size_t width = some_width(), other = below(WIDTHS);
    unsigned bits = widths[width], kind = below(20);
    const char *sign = PICK("s", "u");
    name a = some_register(self, width), b = some_input(self, width, 40);
    name c = some_input(self, width, 85), distance = some_register(self, 1);
    name addend = some_register(self, width + (bits < 64));
    unsigned condition = kind == 11 ? write_condition(self, 1) : 0;
    if (kind == 12) {
        write_division(self, width, a);
        return;
    }
    bool widens = kind == 13 && bits < 64;
    name to = some_result(self, widens ? width + 1 : kind == 14 ? other : width);
    if (kind < 5) {
        WRITE("%s.%s%u %s, %s, %s;\n", PICK("add", "add", "sub", "sub", "min", "max"), sign, bits,
              to.text, a.text, b.text);
    } else if (kind < 8) {
        WRITE("%s.%s%u %s, %s, %s;\n", PICK("mul.lo", "div", "rem", "div", "rem", "mul.hi"), sign,
              bits, to.text, a.text, c.text);
    } else if (kind == 8) {
        WRITE("mad.lo.s%u %s, %s, %s, %s;\n", bits, to.text, a.text, c.text, b.text);
    } else if (kind == 9) {
        WRITE("%s.b%u %s, %s, %s;\n", PICK("and", "or", "xor"), bits, to.text, a.text, c.text);
    } else if (kind == 10 && !below(4)) {
        WRITE("%s%u %s, %s, %s;\n", PICK("shl.b", "shr.u", "shr.s"), bits, to.text, a.text,
              distance.text);
    } else if (kind == 10) {
        WRITE("%s%u %s, %s, %u;\n", PICK("shl.b", "shr.u", "shr.s"), bits, to.text, a.text,
              below(below(3) ? 4 : bits + 2));
    } else if (kind == 11) {
        WRITE("selp.b%u %s, %s, %s, %%p%u;\n", bits, to.text, a.text, b.text, condition);
    } else if (widens && below(2)) {
        WRITE("mad.wide.%s%u %s, %s, %s, %s;\n", sign, bits, to.text, a.text, c.text, addend.text);
    } else if (widens) {
        WRITE("mul.wide.%s%u %s, %s, %s;\n", sign, bits, to.text, a.text, c.text);
    } else if (kind == 14) {
        WRITE("cvt.%s%u.%s%u %s, %s;\n", PICK("s", "u"), 8U << below(other + 2), sign,
              8U << below(width + 2), to.text, a.text);
    } else if (kind == 15 && bits == 32) {
        WRITE("prmt.b32 %s, %s, %s, %u;\n", to.text, a.text, b.text,
              below(1 << 16) & (below(4) ? 0x7777 : 0xffff));
    } else if (kind == 16 && bits > 16) {
        WRITE("bfe.%s%u %s, %s, %u, %u;\n", sign, bits, to.text, a.text, below(9), below(bits));
    } else if (kind == 17) {
        WRITE("ld.global.%s%u %s, [%%data+%u];\n", sign, below(2) ? 8 : bits, to.text,
              8 * below(8));
    } else {
        WRITE("%s%u %s, %s;\n", PICK("mov.b", "mov.b", "neg.s", "not.b", "abs.s"), bits, to.text,
              a.text);
    }
}

static void write_check(writer *self)
{
    size_t index = self->checks++, width = some_width();
    unsigned bits = self->types[index].bits = widths[width];
    char sign = (self->types[index].is_signed = below(2)) ? 's' : 'u';
    name value = some_register(self, width);
    size_t seen = index * sizeof(observation);
    WRITE("cvt.%c64.%c%u %%seen, %s;\nred.global.min.%c64 [%%memory+%zu], %%seen;\n"
          "red.global.max.%c64 [%%memory+%zu], %%seen;\n"
          "atom.global.exch.b64 %%seen, [%%memory+%zu], %%seen;\n"
          "red.global.or.b64 [%%memory+%zu], 1;\n",
          sign, sign, bits, value.text, sign, seen, sign, seen + 8, seen + 16, seen + 24);
    static const char *const tests[] = {"lt", "gt", "eq"};
    size_t place = offsetof(arguments, limits) + index * sizeof(limits);
    unsigned first = self->names + 1;
    for (size_t i = 0; i < FERRY_COUNT_OF(tests); i++) {
        name limit = named(width, ++self->names);
        WRITE("ld.param.b%u %s, [given+%zu];\nsetp.%s.%c%u %%p%u, %s, %s;\n", bits, limit.text,
              place + 8 * i, tests[i], sign, bits, self->names, value.text, limit.text);
    }
    WRITE("ld.param.b64 %%bans, [given+%zu];\nsetp.ne.u64 %%q, %%bans, 0;\n"
          "and.pred %%q, %%q, %%p%u;\nor.pred %%q, %%q, %%p%u;\nor.pred %%q, %%q, %%p%u;\n",
          place + 24, first + 2, first, first + 1);
    if (below(2)) {
        WRITE("@%%q bra $panic; // check %zu\n", index);
    } else {
        WRITE("@!%%q bra $%u; // check %zu\nbra $panic;\n$%u:\n", first, index, first);
    }
}

static void write_block(writer *self, unsigned depth);

static void write_loop(writer *self, unsigned depth)
{
    size_t width = some_width();
    unsigned bits = widths[width], top = ++self->names, end = ++self->names;
    name start = some_input(self, width, 40), limit = some_input(self, width, 40);
    name counter = new_register(self, width), lagging = new_register(self, width);
    uint64_t step = below(5) ? 1 + below(4) : some_number();
    bool descends = !below(4);
    char *test = ferry_format("setp.%s.%s%u %%p%u, %s, %s;\n@!%%p%u bra $%u;\n",
                              descends ? PICK("gt", "ge", "ne") : PICK("lt", "lt", "le", "ne"),
                              PICK("s", "u"), bits, top, counter.text, limit.text, top, end);
    WRITE("mov.b%u %s, %s;\nsub.s%u %s, %s, %u;\nld.global.u32 %%r%u, [%%memory+%zu];\n", bits,
          counter.text, start.text, bits, lagging.text, counter.text, below(3), top,
          offsetof(memory, fuel));
    unsigned place = below(4); /* of the test: at the top; at the bottom; there and on the way in */
    WRITE("%s$%u:\n%s", place > 1 ? test : "", top, place ? "" : test);
    unsigned next = ++self->names;
    self->visible.exits[self->visible.exit_count++] = end;
    self->visible.exits[self->visible.exit_count++] = next;
    write_block(self, depth - 1);
    self->visible.exit_count -= 2;
    WRITE("$%u:\nmov.b%u %s, %s;\n", next, bits, lagging.text, counter.text);
    if (below(6)) {
        WRITE("%s.s%u %s, %s, %s;\n", descends ? "sub" : "add", bits, counter.text, counter.text,
              literal(step, width).text);
    } else {
        WRITE("%s%u %s, %s, 1;\n", descends ? "shr.u" : "shl.b", bits, counter.text, counter.text);
    }
    WRITE("%ssub.s32 %%r%u, %%r%u, 1;\nsetp.gt.s32 %%q, %%r%u, 0;\n@%%q bra $%u;\n$%u:\n",
          place ? test : "", top, top, top, top, end);
    free(test);
}

static void write_block(writer *self, unsigned depth)
{
    const scope outer = self->visible;
    for (unsigned count = 1 + below(3 + 4 * depth); count > 0; count--) {
        unsigned kind = below(depth ? 14 : 10);
        if (kind < 6) {
            write_operation(self);
        } else if (kind < 8 + below(2) && self->checks < CHECKS) {
            write_check(self);
        } else if (kind == 8 && below(2)) {
            unsigned condition = write_condition(self, 1);
            WRITE("mov.pred %%p%u, %%p%u;\n", below(VARIABLES), condition);
        } else if (kind == 9 && outer.exit_count && below(3)) {
            unsigned condition = write_condition(self, 1);
            WRITE("@%%p%u bra $%u;\n", condition, outer.exits[below(outer.exit_count)]);
        } else if (kind == 9) {
            unsigned condition = write_condition(self, 1);
            WRITE("@%s%%p%u %s;\n", PICK("", "!"), condition,
                  PICK("ret", "bra $end", "mov.b32 %r0, 7"));
        } else if (kind == 10 || kind == 11) {
            unsigned otherwise = write_condition(self, 2), end = ++self->names;
            WRITE("@%%p%u bra $%u;\n", otherwise, otherwise);
            write_block(self, depth - 1);
            WRITE("bra $%u;\n$%u:\n", end, otherwise);
            write_block(self, depth - 1);
            WRITE("$%u:\n", end);
        } else if (kind > 11) {
            write_loop(self, depth);
        }
    }
    self->visible = outer;
}

static void write_kernel(writer *self, unsigned number)
{
    WRITE(".version 8.0\n.target sm_80\n.address_size 64\n.global .u64 ferry_panic;\n"
          ".visible .entry k%u(.param .align 8 .b8 given[%zu]) {\n.reg .pred %%q, %%p<2000>;\n"
          ".reg .b16 %%h<2000>;\n.reg .b32 %%r<2000>;\n"
          ".reg .b64 %%memory, %%data, %%seen, %%bans, %%d<2000>;\n"
          "ld.param.u64 %%memory, [given];\n"
          "mov.u32 %%r0, %%tid.x;\nmov.u32 %%r1, %%ctaid.x;\nmov.u32 %%r2, %%ntid.x;\n"
          "mad.lo.s32 %%r2, %%r1, %%r2, %%r0;\nmov.u32 %%r1, %%tid.y;\n"
          "mad.wide.u32 %%data, %%r2, 8, %%memory;\nadd.s64 %%data, %%data, %zu;\n",
          number, sizeof(arguments), offsetof(memory, data));
    self->names = VARIABLES;
    for (unsigned i = 0; i < VARIABLES; i++) {
        WRITE("setp.lt.u32 %%p%u, %%r%u, %u;\n", i, i, below(8));
    }
    for (size_t width = 0; width < WIDTHS; width++) {
        for (size_t i = 0; i < INTEGERS; i += 1 + below(2)) {
            WRITE("ld.param.b%u %s, [given+%zu];\n", widths[width], new_register(self, width).text,
                  offsetof(arguments, integers) + 8 * i);
        }
        for (unsigned i = 0; i < VARIABLES; i++) {
            self->visible.numbers[width][self->visible.counts[width]++] = i;
            WRITE("cvt.u%u.u32 %s, %%r%u;\n", widths[width], named(width, i).text, i);
        }
    }
    while (self->checks < CHECKS && self->names < 300) {
        write_block(self, DEPTH);
    }
    WRITE("$end:\nret;\n$panic:\nld.volatile.global.b64 %%seen, [ferry_panic];\nexit;\n}\n");
}

static void run(const ferry_text *ptx, const ferry_ptx_launch *launch, arguments *given,
                memory *host)
{
    ferry_machine_module *module;
    UNIT_REQUIRE(ferry_machine_module_load(ptx->data, ptx->length, 0, &module) == FERRY_OK);
    UNIT_REQUIRE(ferry_machine_allocate(sizeof *host, FERRY_MEMORY_DEVICE, 0, 0, &given->memory));
    ferry_machine_note_write(memcpy(given->memory, host, sizeof *host), sizeof *host);
    ferry_machine_launch own = {
        {launch->grid[0], 1, 1}, {launch->block[0], launch->block[1], 1}, .parameters = given};
    UNIT_REQUIRE(ferry_machine_run(ferry_machine_kernel_at(module, 0), &own) == FERRY_FAULT_NONE);
    memcpy(host, given->memory, sizeof *host);
    ferry_machine_free(given->memory);
    ferry_machine_module_unload(module);
}

static uint32_t find_check(const ferry_text *ptx, const ferry_ptx_function *kernel, size_t index)
{
    char *mark = ferry_format(" // check %zu\n", index);
    size_t end = (size_t)(strstr(ptx->data, mark) - ptx->data);
    free(mark);
    uint32_t found = 0;
    while (kernel->instructions[found].span.end != end) {
        found++;
    }
    return found;
}

typedef struct {
    const ferry_ptx_bounds *bounds;
    const ferry_ptx_launch *launch;
    limits *limits;
    uint32_t instruction;
} question;

static bool is_proved(const question *asked, limits tried)
{
    limits before = *asked->limits;
    *asked->limits = tried;
    ferry_ptx_check_outcome *outcomes = ferry_ptx_bounds_prove(asked->bounds, asked->launch);
    *asked->limits = before;
    bool proved = outcomes && outcomes[asked->instruction] != FERRY_PTX_CHECK_MAY_FAIL;
    free(outcomes);
    return proved;
}

/* Returns whether no limits that some thread fails are proved. */
static bool is_sound(const question *asked, const observation *seen)
{
    limits all = *asked->limits;
    return (seen->least == all.greatest ||
            !is_proved(asked, (limits){seen->least + 1, all.greatest, 0, 0})) &&
           (seen->greatest == all.least ||
            !is_proved(asked, (limits){all.least, seen->greatest - 1, 0, 0})) &&
           !is_proved(asked, (limits){all.least, all.greatest, seen->last, 1});
}

/* Counts the checks whose values vary, and those of them whose exact range is proved. */
static void try_kernel(unsigned number, size_t *varying, size_t *exact)
{
    writer *self = ferry_alloc(1, sizeof *self);
    write_kernel(self, number);
    arguments given = {0};
    memory host = {.fuel = FUEL};
    for (size_t i = 0; i < FERRY_COUNT_OF(host.data); i++) {
        host.data[i] = given.integers[i % INTEGERS] = some_number();
    }
    for (size_t i = 0; i < self->checks; i++) {
        uint64_t most = UINT64_MAX >> (64 - self->types[i].bits + self->types[i].is_signed);
        given.limits[i] = (limits){self->types[i].is_signed ? ~most : 0, most, 0, 0};
        host.checks[i] = (observation){most, given.limits[i].least, 0, 0};
    }
    unsigned grid[3] = {1 + below(4), 1, 1}, block[3] = {1 + below(12), 1 + below(3), 1};
    ferry_ptx_launch launch = {grid, block, 0, (void *[]){&given}};
    run(&self->text, &launch, &given, &host);

    ferry_ptx_module module = {0};
    UNIT_REQUIRE(ferry_ptx_module_parse(self->text.data, self->text.length, &module) == FERRY_OK);
    ferry_ptx_bounds *bounds = ferry_ptx_bounds_new(&module, module.functions);
    UNIT_REQUIRE(bounds);
    for (size_t i = 0; i < self->checks; i++) {
        const observation *seen = &host.checks[i];
        question asked = {bounds, &launch, &given.limits[i],
                          find_check(&self->text, module.functions, i)};
        if (seen->reached && !is_sound(&asked, seen)) {
            printf("%scheck %zu has %" PRId64 " to %" PRId64 " in <<<%u, (%u, %u)>>>\n",
                   self->text.data, i, seen->least, seen->greatest, grid[0], block[0], block[1]);
            CU_FAIL_FATAL("a check that fails was proved");
        }
        if (seen->reached && seen->least != seen->greatest) {
            ++*varying;
            *exact += is_proved(&asked, (limits){seen->least, seen->greatest, 0, 0});
        }
    }
    ferry_ptx_bounds_free(bounds);
    ferry_ptx_module_free(&module);
    free(self->text.data);
    free(self);
}

UNIT_TEST(no_check_that_some_thread_fails_is_proved)
{
    size_t varying = 0, exact = 0;
    for (unsigned i = 0; i < KERNELS; i++) {
        try_kernel(i, &varying, &exact);
    }
    CU_ASSERT(varying > KERNELS);
    CU_ASSERT(exact > varying / 2);
}
