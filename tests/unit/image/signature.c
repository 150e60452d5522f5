#include "kernel/signature.h"

#include "unit/unit.h"

#include <stdlib.h>

static const char flux[] = "_ZN5hydro4fluxIdLi2EEEvPKT_PS1_m";

static void expect_spelling(const char *symbol, const char *unqualified, const char *spelling)
{
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    char *spelt = ferry_signature_spell(&signature);
    UNIT_EQUAL(spelt, spelling);
    UNIT_EQUAL(signature.unqualified, unqualified);
    /* What an error lists as a candidate must work when it is pasted into `replaces`. */
    CU_ASSERT(ferry_signature_matches(&signature, spelt));
    CU_ASSERT(ferry_signature_matches(&signature, unqualified));
    CU_ASSERT(ferry_signature_matches(&signature, symbol));
    free(spelt);
    ferry_signature_free(&signature);
}

static bool matches(const char *symbol, const char *target)
{
    ferry_signature signature;
    ferry_signature_parse(symbol, &signature);
    bool same = ferry_signature_matches(&signature, target);
    ferry_signature_free(&signature);
    return same;
}

UNIT_TEST(symbols_are_spelt_as_people_write_them)
{
    expect_spelling("_Z4stepPdPKdi", "step", "step(double *, const double *, int)");
    expect_spelling("_Z4idlev", "idle", "idle()");
    expect_spelling("step", "step", "step");
    expect_spelling("_Znonsense", "_Znonsense", "_Znonsense");
    expect_spelling(flux, "flux",
                    "hydro::flux<double, 2>(const double *, double *, unsigned long)");
    expect_spelling("_Z1fPKPKd4PairIifE", "f", "f(const double * const*, Pair<int, float>)");
    expect_spelling("_ZN12_GLOBAL__N_14stepEi", "step", "(anonymous namespace)::step(int)");
    expect_spelling("__nv_static_25__0cf1d2aa_4_a_cu_98e1a2f3__Z4stepi", "step", "step(int)");
    expect_spelling("_Z3runIZ4mainEUliE_EvT_", "run",
                    "run<main::{lambda(int)#1}>(main::{lambda(int)#1})");
    expect_spelling("_Z3runIZN34_INTERNAL_4c7d7658_4_a_cu_d6accac74fillEvEUliE_EvT_", "run",
                    "run<fill()::{lambda(int)#1}>");
    expect_spelling("_Z1kILi3EENSt9enable_ifIXltT_Li4EEvE4typeEPf", "k", "k<3>(float *)");
    expect_spelling("_ZN4port4step17h0123456789abcdefE", "step", "port::step");
}

UNIT_TEST(a_target_may_give_more_or_less_of_the_name)
{
    static const char *const targets[] = {
        "hydro::flux",
        "::hydro::flux",
        "flux<double,2>",
        " hydro :: flux < double , 2u > ",
        "flux(double const*, double*, unsigned long)",
        "flux<double, 2>(const double *__restrict__, double *const, const std::size_t)"};
    for (size_t i = 0; i < FERRY_COUNT_OF(targets); i++) {
        CU_ASSERT(matches(flux, targets[i]));
    }
    CU_ASSERT(matches("_ZN12_GLOBAL__N_14stepEi", "::step"));
}

UNIT_TEST(a_target_never_names_a_kernel_that_differs)
{
    static const char *const targets[] = {"",
                                          "lux",
                                          "fluxes",
                                          "hydro",
                                          "dro::flux",
                                          "mhd::flux",
                                          "::flux",
                                          "flux<float, 2>",
                                          "flux<double, 22>",
                                          "flux<double>",
                                          "flux()",
                                          "flux(double *, double *, size_t)",
                                          "flux(const double *, const double *, size_t)",
                                          "flux<double, 2",
                                          "other<flux>"};
    for (size_t i = 0; i < FERRY_COUNT_OF(targets); i++) {
        CU_ASSERT_FALSE(matches(flux, targets[i]));
    }
    CU_ASSERT_FALSE(matches("_Z3runIN5hydro4fluxEEvv", "flux"));
}

UNIT_TEST(a_librarys_release_and_targets_are_no_part_of_a_name)
{
    static const char for_sm_80[] = "_ZN3cub16CUB_300001_SM_8006detail4eachI4KickEEvT_";
    CU_ASSERT(matches(for_sm_80, "cub::detail::each<Kick>"));
    CU_ASSERT(matches(for_sm_80, "cub::CUB_200802_SM_800_900::detail::each<Kick>"));
    CU_ASSERT_FALSE(matches(for_sm_80, "cub::detail::each<Drift>"));
    CU_ASSERT(matches("_ZN6thrust23THRUST_300001_SM_900_NS4fillEi", "thrust::fill(int)"));
    CU_ASSERT_FALSE(matches("_ZN3cub8CUB_TILE4fillEi", "cub::fill"));
    CU_ASSERT_FALSE(matches("_ZN4mine5SM_804fillEi", "mine::fill"));
}
