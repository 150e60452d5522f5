#include "kernel/checks.h"

#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

/* The kernel is f(#[len(n * m)] out: &mut [f64], #[len(n * m)] in: &[f64], n: i32, m: u64), and the
 * one allocation has 100 elements. */
#define AT(element) (0x10000 + 8 * (uint64_t)(element))

static const ferry_type f64 = {.kind = FERRY_TYPE_FLOAT, .size = 8, .align = 8};
static const ferry_type i32 = {.kind = FERRY_TYPE_SIGNED, .size = 4, .align = 4};
static const ferry_type u64 = {.kind = FERRY_TYPE_UNSIGNED, .size = 8, .align = 8};

static struct {
    ferry_term terms[3];
    ferry_parameter parameters[4];
    ferry_kernel kernel;
    ferry_checked_launch launch;
    const ferry_range *variables;
    uint64_t out[2], in[2], m;
    int32_t n;
    ferry_kernel_arguments port;
    ferry_text why;
} t;

static bool find(void *context, uint64_t address, ferry_range *allocation)
{
    (void)context;
    *allocation = (ferry_range){AT(0), 800};
    return address >= AT(0) && address < AT(100);
}

static void set_up(uint64_t out, uint64_t in, int32_t n)
{
    static void *const arguments[] = {t.out, t.in, &t.n, &t.m};
    t.terms[0] = (ferry_term){FERRY_TERM_PARAMETER, .parameter = 2, .size = 4, .is_signed = true};
    t.terms[1] = (ferry_term){FERRY_TERM_PARAMETER, .parameter = 3, .size = 8};
    t.terms[2] = (ferry_term){.kind = FERRY_TERM_MULTIPLY};
    ferry_parameter buffer = {
        .passing = FERRY_PASS_BUFFER, .type = &f64, .length = {"n * m", t.terms, 3}};
    t.parameters[0] = t.parameters[1] = buffer;
    t.parameters[0].name = "out";
    t.parameters[0].written = true;
    t.parameters[1].name = "in";
    t.parameters[2] = (ferry_parameter){.name = "n", .type = &i32};
    t.parameters[3] = (ferry_parameter){.name = "m", .type = &u64};
    t.kernel = (ferry_kernel){
        .name = "f", .file = "f.rs", .parameters = t.parameters, .parameter_count = 4};
    t.launch = (ferry_checked_launch){{2, 1, 1}, {32, 1, 1}, arguments, .find = find};
    t.out[0] = out, t.in[0] = in, t.n = n, t.m = 1;
}

/* "" if the launch passes. */
static const char *refusal(void)
{
    free(ferry_text_take(&t.why));
    ferry_arena arena = {0};
    ferry_kernel_make_contract(&t.kernel, &arena);
    bool passed = ferry_kernel_checks_pass(&t.kernel, &t.launch, t.variables, &t.why, &t.port);
    ferry_arena_free(&arena);
    CU_ASSERT_EQUAL(passed, t.why.length == 0);
    return ferry_text_view(&t.why);
}

static uint64_t port_word(size_t parameter, size_t word)
{
    uint64_t value;
    memcpy(&value, (char *)t.port.pointers[parameter] + 8 * word, sizeof value);
    return value;
}

UNIT_TEST(a_launch_passes_exactly_when_its_elements_exist_and_are_apart)
{
    unsigned passes = 0;
    for (int round = 0; round < 20000; round++) {
        int out = (int)(unit_random() % 110) - 5;
        int in = (int)(unit_random() % 110) - 5;
        int n = (int)(unit_random() % 60);
        bool sound = true;
        for (int i = 0; i < n; i++) {
            sound &= out + i >= 0 && out + i < 100 && in + i >= 0 && in + i < 100;
            sound &= out + i < in || out + i >= in + n;
        }
        set_up(AT(out), AT(in), n);
        CU_ASSERT_EQUAL(!*refusal(), sound);
        passes += sound;
    }
    CU_ASSERT(passes > 2000 && passes < 18000);
}

UNIT_TEST(lengths_are_never_negative_and_never_wrap)
{
    set_up(AT(0), AT(50), -1);
    UNIT_CONTAINS(refusal(), "the length of out is negative: -1");
    t.n = 4, t.m = UINT64_C(1) << 62;
    UNIT_CONTAINS(refusal(), "n * m overflows");
    t.n = 1, t.m = (UINT64_C(1) << 61) + 1; /* 8 bytes, if the size in bytes wrapped */
    UNIT_CONTAINS(refusal(), "has room for 100");
    t.n = -1, t.m = UINT64_MAX;
    UNIT_CONTAINS(refusal(), "overflows");
    t.terms[2].kind = FERRY_TERM_DIVIDE;
    t.n = 1, t.m = 0;
    UNIT_CONTAINS(refusal(), "divides by zero");
}

UNIT_TEST(a_buffer_must_be_aligned_and_not_null)
{
    set_up(AT(0) + 4, AT(50), 1);
    UNIT_CONTAINS(refusal(), "not aligned to 8 bytes");
    set_up(AT(0), 0, 1);
    UNIT_CONTAINS(refusal(), "in is null");
}

UNIT_TEST(an_empty_buffer_reaches_rust_aligned_and_not_null)
{
    set_up(0, 3, 0);
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(0, 0) == 8 && port_word(1, 0) == 8 && t.out[0] == 0);
}

UNIT_TEST(an_optional_buffer_stays_null)
{
    set_up(AT(0), 0, 10);
    t.parameters[1].nullable = true;
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT_EQUAL(port_word(1, 0), 0);
    t.in[0] = AT(95);
    UNIT_CONTAINS(refusal(), "room for 5");
}

UNIT_TEST(buffers_that_are_only_read_may_overlap)
{
    set_up(AT(0), AT(1), 10);
    t.parameters[0].written = false;
    UNIT_EQUAL(refusal(), "");
}

UNIT_TEST(in_place_allows_the_same_address_and_no_other_overlap)
{
    set_up(AT(0), AT(0), 10);
    UNIT_CONTAINS(refusal(), "out is written, and overlaps in");
    t.parameters[1].in_place = &t.parameters[0];
    UNIT_EQUAL(refusal(), "");
    t.in[0] = AT(1);
    UNIT_CONTAINS(refusal(), "overlaps");
}

UNIT_TEST(rest_ends_with_the_allocation_or_at_the_next_buffer)
{
    set_up(AT(10), AT(40), 0);
    t.parameters[0].rest = t.parameters[1].rest = true;
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(4, 0) == 30 && port_word(5, 0) == 60);
    t.in[0] = 0;
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(4, 0) == 90 && port_word(5, 0) == 0 && port_word(1, 0) == 8);
    t.in[0] = AT(10);
    UNIT_CONTAINS(refusal(), "overlaps");
    t.parameters[1].rest = false;
    t.in[0] = AT(5), t.n = 6;
    UNIT_CONTAINS(refusal(), "overlaps");
}

UNIT_TEST(a_slice_brings_its_own_length)
{
    set_up(AT(0), AT(90), 10);
    t.parameters[1].passing = FERRY_PASS_SLICE;
    t.in[1] = 10;
    UNIT_EQUAL(refusal(), "");
    t.in[1] = 11;
    UNIT_CONTAINS(refusal(), "in is 11 elements long");
}

UNIT_TEST(a_buffer_inside_a_struct_is_checked_like_any_other)
{
    static const ferry_type pair = {.kind = FERRY_TYPE_STRUCT, .size = 16, .align = 8};
    set_up(AT(0), 77, 10);
    ferry_parameter inner = t.parameters[1];
    inner.owner = 1, inner.offset = 8;
    t.parameters[1] = (ferry_parameter){.name = "fields", .type = &pair};
    t.kernel.inner_buffers = &inner, t.kernel.inner_buffer_count = 1;
    t.in[1] = AT(9);
    UNIT_CONTAINS(refusal(), "overlaps in");
    t.in[1] = 0, t.n = 0;
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(1, 0) == 77 && port_word(1, 1) == 8);
    t.kernel.inner_buffers = NULL;
}

UNIT_TEST(a_variable_must_fit_its_type_and_be_apart_from_what_is_written)
{
    set_up(AT(0), AT(50), 10);
    ferry_parameter table = t.parameters[1];
    table.name = "table", table.spelling = "&[f64]", table.variable = "eos::table";
    ferry_range place = {0x900, 88};
    t.kernel.variables = &table, t.kernel.variable_count = 1, t.variables = &place;
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(4, 0) == 0x900);
    table.whole = true;
    UNIT_CONTAINS(refusal(), "the variable eos::table has 88 bytes");
    table.whole = false, place.size = 79;
    UNIT_CONTAINS(refusal(), "table: &[f64] needs 10 times 8");

    table.rest = table.whole = true;
    UNIT_CONTAINS(refusal(), "needs a multiple of 8");
    place = (ferry_range){0x904, 80};
    UNIT_CONTAINS(refusal(), "not aligned to 8 bytes");
    place.start = AT(9);
    UNIT_CONTAINS(refusal(), "out is written, and overlaps table");
    place.start = AT(45); /* it keeps its length where a read-only buffer begins inside it */
    UNIT_EQUAL(refusal(), "");
    CU_ASSERT(port_word(4, 0) == 10 && port_word(5, 0) == AT(45));
    table.written = true;
    UNIT_CONTAINS(refusal(), "table is written, and overlaps in");
    t.kernel.variables = NULL, t.variables = NULL;
}

UNIT_TEST(the_grid_and_block_must_suit_the_kernel)
{
    set_up(AT(0), AT(50), 10);
    memcpy(t.kernel.max_threads, (uint64_t[]){64, 1, 0}, sizeof t.kernel.max_threads);
    t.launch.grid[2] = 9;
    UNIT_EQUAL(refusal(), "");
    t.launch.block[1] = 2;
    UNIT_CONTAINS(refusal(), "2 threads along y, which the kernel's index ignores");
    t.launch.grid[0] = 1u << 27; /* 0 threads, in 32 bits */
    UNIT_CONTAINS(refusal(), "4,294,967,296 threads along x");

    set_up(AT(0), AT(50), 10);
    t.kernel.max_block_threads = 16;
    UNIT_CONTAINS(refusal(), "launch bounds of 16");
    memcpy(t.kernel.block, (uint32_t[]){16, 2, 1}, sizeof t.kernel.block);
    UNIT_CONTAINS(refusal(), "is written for 16 x 2 x 1");
}

UNIT_TEST(conditions_hold_at_their_bounds_and_not_beyond)
{
    static const ferry_condition condition = {{"n * m", t.terms, 3}, 2, 5};
    for (int n = 1; n <= 6; n++) {
        set_up(AT(0), AT(50), n);
        t.kernel.conditions = &condition, t.kernel.condition_count = 1;
        CU_ASSERT_EQUAL(!*refusal(), n >= 2 && n <= 5);
    }
    UNIT_CONTAINS(refusal(), "n * m is 6, and must be at most 5");
}
