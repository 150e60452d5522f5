#include "kernel/type_check.h"

#include "unit/unit.h"

#include <stdlib.h>

#define SCALAR(of, bytes)                                                                          \
    {                                                                                              \
        .kind = FERRY_TYPE_##of, .size = (bytes), .align = (bytes)                                 \
    }
#define POINTER(to, mut)                                                                           \
    {                                                                                              \
        .kind = FERRY_TYPE_POINTER, .size = 8, .element = &(to), .writable = (mut)                 \
    }

static const ferry_type f32 = SCALAR(FLOAT, 4), f64 = SCALAR(FLOAT, 8), i32 = SCALAR(SIGNED, 4),
                        u32 = SCALAR(UNSIGNED, 4), u64 = SCALAR(UNSIGNED, 8),
                        u8 = SCALAR(UNSIGNED, 1), boolean = SCALAR(BOOL, 1),
                        opaque = SCALAR(OPAQUE, 1);
static const ferry_type triple = {
    .kind = FERRY_TYPE_ARRAY, .size = 24, .element = &f64, .count = 3};
static ferry_field fields[] = {{"x", 0, &f32}, {"id", 4, &i32}};
static const ferry_type particle = {
    .kind = FERRY_TYPE_STRUCT, .size = 8, .fields = fields, .field_count = 2};
static const ferry_type const_f64 = POINTER(f64, false), mut_f64 = POINTER(f64, true),
                        mut_void = POINTER(opaque, true);

enum {
    VALUE,
    READ,
    WRITE
};

/* Holds one Rust parameter against the one of the mangled type `cpp`, at equal sizes. */
static const char *judge(const char *cpp, int how, const ferry_type *type)
{
    ferry_parameter parameter = {.name = "x",
                                 .spelling = "T",
                                 .type = type,
                                 .written = how == WRITE,
                                 .passing = how == VALUE ? FERRY_PASS_VALUE : FERRY_PASS_BUFFER};
    ferry_kernel kernel = {
        .name = "f", .file = "f.rs", .parameters = &parameter, .parameter_count = 1};
    ferry_kernel_port port = {.name = "f", .kernel = &kernel};
    ferry_layout layout = {&(ferry_slot){0, ferry_parameter_size(&parameter)}, 1};
    char *symbol = ferry_format("_Z1f%s", cpp);
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    ferry_fit fit = {0};
    bool fits = ferry_type_check(&signature, &layout, &port, &layout, &fit);
    CU_ASSERT(fits ? fit.by_type : fit.mismatch.length > 0);
    const char *verdict = !fits ? "refused" : fit.unchecked.length ? "unseen" : "fits";
    free(fit.mismatch.data);
    free(fit.unchecked.data);
    ferry_signature_free(&signature);
    free(symbol);
    return verdict;
}

UNIT_TEST(a_scalar_fits_only_its_own_type)
{
    static const struct {
        const char *cpp;
        const ferry_type *rust;
    } pairs[] = {{"f", &f32}, {"d", &f64}, {"i", &i32},    {"j", &u32},
                 {"m", &u64}, {"h", &u8},  {"b", &boolean}};
    for (size_t c = 0; c < FERRY_COUNT_OF(pairs); c++) {
        char *pointer = ferry_format("P%s", pairs[c].cpp);
        for (size_t r = 0; r < FERRY_COUNT_OF(pairs); r++) {
            UNIT_EQUAL(judge(pairs[c].cpp, VALUE, pairs[r].rust), c == r ? "fits" : "refused");
            UNIT_EQUAL(judge(pointer, WRITE, pairs[r].rust), c == r ? "fits" : "refused");
        }
        free(pointer);
    }
    UNIT_EQUAL(judge("y", VALUE, &u64), "fits");
    UNIT_EQUAL(judge("c", VALUE, &u8), "fits");
}

UNIT_TEST(pointers_and_numbers_are_never_confused)
{
    UNIT_EQUAL(judge("Pd", VALUE, &u64), "refused");
    UNIT_EQUAL(judge("m", VALUE, &mut_f64), "refused");
    UNIT_EQUAL(judge("d", READ, &f64), "refused");
    UNIT_EQUAL(judge("PPd", READ, &f64), "refused");
    UNIT_EQUAL(judge("Pd", READ, &mut_f64), "refused");
    UNIT_EQUAL(judge("4Grid", READ, &f64), "refused");
}

UNIT_TEST(rust_may_read_what_is_not_const_but_never_write_what_is)
{
    UNIT_EQUAL(judge("Pd", READ, &f64), "fits");
    UNIT_EQUAL(judge("PKd", VALUE, &const_f64), "fits");
    UNIT_EQUAL(judge("PKd", WRITE, &f64), "refused");
    UNIT_EQUAL(judge("PKd", VALUE, &mut_f64), "refused");
    UNIT_EQUAL(judge("PVKd", WRITE, &f64), "refused");
    UNIT_EQUAL(judge("PKv", VALUE, &mut_void), "refused");
    UNIT_EQUAL(judge("PK4Cell", WRITE, &particle), "refused");
    UNIT_EQUAL(judge("PA3_Kd", WRITE, &triple), "refused");
    UNIT_EQUAL(judge("PKPd", READ, &mut_f64), "fits");
    UNIT_EQUAL(judge("PPKd", READ, &mut_f64), "refused");
}

UNIT_TEST(arrays_and_vectors_are_judged_by_their_scalars)
{
    UNIT_EQUAL(judge("PA3_d", WRITE, &triple), "fits");
    UNIT_EQUAL(judge("P7double3", WRITE, &triple), "fits");
    UNIT_EQUAL(judge("P6float3", WRITE, &triple), "refused");
    UNIT_EQUAL(judge("6float2", VALUE, &particle), "refused");
}

UNIT_TEST(what_a_name_hides_is_reported_as_unchecked)
{
    UNIT_EQUAL(judge("4Cell", VALUE, &particle), "unseen");
    UNIT_EQUAL(judge("4Axis", VALUE, &i32), "unseen");
    UNIT_EQUAL(judge("Pv", WRITE, &f64), "unseen");
    UNIT_EQUAL(judge("Pd", VALUE, &mut_void), "unseen");
    UNIT_EQUAL(judge("4Axis", VALUE, &f32), "refused");
    UNIT_EQUAL(judge("P4Cell", READ, &f64), "refused");
}
