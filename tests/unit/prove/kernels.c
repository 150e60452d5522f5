/* What is proved, what is refuted by a run, and what stops the prover. */
#include "unit/prove/pair.h"

#define LOAD "ld.global.v2.f64 {%d1, %d2}, [%own]; ld.global.f64 %d3, [%own+16];\n"
#define STORE "\nst.global.f64 [%own+24], %d0;"
#define ZERO "0d0000000000000000"
#define MINUS_ZERO "0d8000000000000000"
#define ONE "0d3FF0000000000000"
#define TWO "0d4000000000000000"

/* "proved", "refuted", or the obstacle. */
static const char *verdict_of(pair *kernels)
{
    ferry_prove_result result = ferry_prove_kernels(&kernels->task);
    const char *verdict = !result.obstacle                    ? "proved"
                          : pair_is_refuted(kernels, &result) ? "refuted"
                                                              : result.obstacle;
    ferry_prove_result_free(&result);
    pair_close(kernels);
    return verdict;
}

static const char *launch(const char *a, const char *b, uint32_t blocks, uint32_t threads)
{
    pair kernels;
    pair_open(&kernels, "", (const char *[]){a, b}, blocks, threads, FERRY_PROVE_F64);
    return verdict_of(&kernels);
}

/* Of two ways to compute %d0 from %d1, %d2 and %d3. */
#define FORMULAS(a, b) launch(LOAD a STORE, LOAD b STORE, 1, 2)
#define ITSELF(body, blocks, threads) launch(body, body, blocks, threads)

UNIT_TEST(exact_identities_are_proved)
{
    UNIT_EQUAL(FORMULAS("add.rn.f64 %d0, %d1, %d2;", "add.rn.f64 %d0, %d2, %d1;"), "proved");
    UNIT_EQUAL(FORMULAS("sub.rn.f64 %d0, %d1, %d2;", "neg.f64 %d2, %d2; add.rn.f64 %d0, %d2, %d1;"),
               "proved");
    UNIT_EQUAL(
        FORMULAS("div.rn.f64 %d0, %d1, " TWO ";", "mul.rn.f64 %d0, %d1, 0d3FE0000000000000;"),
        "proved");
    UNIT_EQUAL(FORMULAS("add.rn.f64 %d0, %d1, " MINUS_ZERO ";", "mov.f64 %d0, %d1;"), "proved");
    UNIT_EQUAL(FORMULAS("abs.f64 %d0, %d1;",
                        "mov.b64 {%r1, %r2}, %d1; and.b32 %r2, %r2, 2147483647;"
                        "mov.b64 %d0, {%r1, %r2};"),
               "proved");
    UNIT_EQUAL(FORMULAS("max.f64 %d0, %d1, " ZERO ";",
                        "setp.gt.f64 %p1, %d1, " ZERO "; selp.f64 %d0, %d1, " ZERO ", %p1;"),
               "proved");
    UNIT_EQUAL(FORMULAS("max.f64 %d0, %d1, %d2; max.f64 %d0, %d0, %d3;",
                        "max.f64 %d0, %d3, %d2; max.f64 %d0, %d0, %d1; max.f64 %d0, %d0, %d2;"),
               "proved");
}

UNIT_TEST(identities_of_real_numbers_are_refuted)
{
    UNIT_EQUAL(FORMULAS("add.rn.f64 %d0, %d1, " ZERO ";", "mov.f64 %d0, %d1;"), "refuted");
    UNIT_EQUAL(FORMULAS("add.rm.f64 %d0, %d1, " MINUS_ZERO ";", "mov.f64 %d0, %d1;"), "refuted");
    UNIT_EQUAL(FORMULAS("sub.rn.f64 %d0, %d1, %d2;", "sub.rn.f64 %d0, %d2, %d1; neg.f64 %d0, %d0;"),
               "refuted");
    UNIT_EQUAL(FORMULAS("mul.rp.f64 %d0, %d1, %d2;",
                        "neg.f64 %d1, %d1; mul.rp.f64 %d0, %d1, %d2; neg.f64 %d0, %d0;"),
               "refuted");
    UNIT_EQUAL(FORMULAS("add.rn.f64 %d0, %d1, %d2; add.rn.f64 %d0, %d0, %d3;",
                        "add.rn.f64 %d0, %d3, %d2; add.rn.f64 %d0, %d0, %d1;"),
               "refuted");
    UNIT_EQUAL(FORMULAS("sub.rn.f64 %d0, %d1, %d1;", "mov.f64 %d0, " ZERO ";"), "refuted");
    UNIT_EQUAL(FORMULAS("min.f64 %d0, %d1, %d2;",
                        "setp.lt.f64 %p1, %d1, %d2; selp.f64 %d0, %d1, %d2, %p1;"),
               "refuted");
    UNIT_EQUAL(FORMULAS("setp.lt.f64 %p1, %d1, %d2; selp.f64 %d0, %d3, " ONE ", %p1;",
                        "setp.ge.f64 %p1, %d1, %d2; selp.f64 %d0, " ONE ", %d3, %p1;"),
               "refuted");
}

/* With no search for a difference, which would stop the solver before it could go wrong. */
static const char *by_solver_alone(const char *a, const char *b)
{
    pair kernels;
    pair_open(&kernels, "", (const char *[]){a, b}, 1, 1, FERRY_PROVE_F64);
    kernels.task.trials = 0;
    return verdict_of(&kernels);
}

UNIT_TEST(a_selection_is_a_maximum_only_if_it_takes_the_same_zero)
{
#define CLAMP(test, zero)                                                                          \
    LOAD "setp." test ".f64 %p1, %d1, " zero "; selp.f64 %d0, %d1, " zero ", %p1;" STORE
#define EXTREME(name, zero) LOAD name ".f64 %d0, %d1, " zero ";" STORE
    UNIT_EQUAL(by_solver_alone(EXTREME("max", ZERO), CLAMP("ge", ZERO)), "unequal");
    UNIT_EQUAL(by_solver_alone(EXTREME("max", ZERO), CLAMP("gtu", ZERO)), "unequal");
    UNIT_EQUAL(by_solver_alone(EXTREME("min", ZERO), CLAMP("lt", ZERO)), "unequal");
    UNIT_EQUAL(by_solver_alone(EXTREME("min", ZERO), CLAMP("le", ZERO)), "proved");
    UNIT_EQUAL(by_solver_alone(EXTREME("max", MINUS_ZERO), CLAMP("gt", MINUS_ZERO)), "unequal");
    UNIT_EQUAL(by_solver_alone(EXTREME("max", MINUS_ZERO), CLAMP("ge", MINUS_ZERO)), "proved");
}

UNIT_TEST(what_ptxas_fuses_counts)
{
    UNIT_EQUAL(
        FORMULAS("fma.rn.f64 %d0, %d1, %d2, %d3;", "mul.f64 %d4, %d1, %d2; add.f64 %d0, %d3, %d4;"),
        "proved");
    UNIT_EQUAL(FORMULAS("mul.rn.f64 %d4, %d1, %d2; add.rn.f64 %d0, %d3, %d4;",
                        "mul.f64 %d4, %d1, %d2; add.f64 %d0, %d3, %d4;"),
               "refuted");
}

/* The CPU device gives exactly 0.5 for this, and a GPU need not. */
UNIT_TEST(an_approximation_is_unknown_even_of_a_constant)
{
    const char *approximate = "rcp.approx.f32 %f1, 0f40000000; cvt.f64.f32 %d0, %f1;" STORE;
    UNIT_EQUAL(launch(approximate, "mov.f64 %d0, 0d3FE0000000000000;" STORE, 1, 1), "unequal");
    UNIT_EQUAL(ITSELF(approximate, 1, 1), "proved");
}

UNIT_TEST(a_branch_equals_a_selection)
{
#define BRANCH                                                                                     \
    "setp.geu.f64 %p1, %d1, %d2; mov.f64 %d0, %d3; @%p1 bra done; setp.gt.f64 %p2, %d3, " ZERO ";" \
    "@!%p2 bra done; div.rn.f64 %d0, %d1, %d3; done:"
    UNIT_EQUAL(FORMULAS(BRANCH,
                        "setp.gt.f64 %p1, %d2, %d1; setp.lt.and.f64 %p2, " ZERO ", %d3, %p1;"
                        "div.rn.f64 %d4, %d1, %d3; selp.f64 %d0, %d4, %d3, %p2;"),
               "proved");
    UNIT_EQUAL(FORMULAS(BRANCH,
                        "setp.ge.f64 %p1, %d2, %d1; setp.lt.and.f64 %p2, " ZERO ", %d3, %p1;"
                        "div.rn.f64 %d4, %d1, %d3; selp.f64 %d0, %d4, %d3, %p2;"),
               "refuted");
}

UNIT_TEST(a_store_that_only_one_kernel_makes_is_refuted)
{
    const char *guarded = LOAD "setp.neu.f64 %p1, %d1, " ONE "; @%p1 st.global.f64 [%own+24], %d2;";
    UNIT_EQUAL(launch(guarded, LOAD "st.global.f64 [%own+24], %d2;", 1, 2), "refuted");
    UNIT_EQUAL(launch(LOAD "st.global.f64 [%own+24], %d2;",
                      LOAD "st.global.v2.f64 [%own+16], {%d2, %d2};", 1, 2),
               "refuted");
}

UNIT_TEST(data_may_choose_between_addresses_but_not_compute_one)
{
    UNIT_EQUAL(FORMULAS("setp.lt.f64 %p1, %d1, " ZERO "; selp.f64 %d0, %d2, %d3, %p1;",
                        "setp.lt.f64 %p1, %d1, " ZERO "; selp.b32 %r1, 1, 2, %p1;"
                        "mad.wide.u32 %x1, %r1, 8, %own; ld.global.f64 %d0, [%x1];"),
               "proved");
    UNIT_EQUAL(ITSELF(LOAD "cvt.rzi.s64.f64 %x1, %d1; add.s64 %x1, %x1, %own;"
                           "ld.global.f64 %d0, [%x1];" STORE,
                      1, 1),
               "address");
}

UNIT_TEST(a_loop_may_end_early_but_needs_a_bound)
{
#define HALVING(test)                                                                              \
    LOAD "mov.f64 %d0, %d1; mov.u32 %r1, 0; again: setp.lt.f64 %p1, %d0, " ONE "; @%p1 bra done;"  \
         "div.rn.f64 %d0, %d0, " TWO "; add.u32 %r1, %r1, 1;" test " bra again; done:" STORE
    const char *bounded = HALVING("setp.lt.u32 %p2, %r1, 20; @%p2");
    UNIT_EQUAL(ITSELF(bounded, 1, 2), "proved");
    UNIT_EQUAL(launch(bounded, HALVING("setp.lt.u32 %p2, %r1, 19; @%p2"), 1, 2), "refuted");
    UNIT_EQUAL(ITSELF(HALVING(""), 1, 2), "loop");
}

UNIT_TEST(a_call_equals_its_body)
{
    const char *function = ".func (.param .f64 r) f(.param .f64 a) { .reg .f64 %a; .reg .pred %p;"
                           "ld.param.f64 %a, [a]; setp.lt.f64 %p, %a, " ZERO "; @%p bra other;"
                           "st.param.f64 [r], %a; ret; other: sqrt.rn.f64 %a, %a;"
                           "st.param.f64 [r], %a; ret; }";
    const char *call = LOAD "{ .param .f64 in; .param .f64 out; st.param.f64 [in], %d1;"
                            "call (out), f, (in); ld.param.f64 %d0, [out]; }" STORE;
#define INLINED(test) LOAD "mov.f64 %d0, %d1;" test ZERO "; @%p1 sqrt.rn.f64 %d0, %d1;" STORE
    pair kernels;
    pair_open(&kernels, function, (const char *[]){call, INLINED("setp.lt.f64 %p1, %d1, ")}, 1, 1,
              FERRY_PROVE_F64);
    UNIT_EQUAL(verdict_of(&kernels), "proved");
    pair_open(&kernels, function, (const char *[]){call, INLINED("setp.gt.f64 %p1, %d1, ")}, 1, 1,
              FERRY_PROVE_F64);
    UNIT_EQUAL(verdict_of(&kernels), "refuted");
}

#define NEIGHBOUR(mask, barrier)                                                                   \
    LOAD "st.shared.f64 [%slot], %d1;" barrier "xor.b32 %r1, %thread, " mask ";"                   \
         "mov.u32 %r2, tile; mad.lo.u32 %r1, %r1, 8, %r2; ld.shared.f64 %d0, [%r1];" STORE

UNIT_TEST(shared_memory_equals_a_shuffle)
{
    const char *shuffle =
        LOAD "mov.b64 {%r1, %r2}, %d1; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;"
             "shfl.sync.bfly.b32 %r2, %r2, 1, 31, -1; mov.b64 %d0, {%r1, %r2};" STORE;
    UNIT_EQUAL(launch(NEIGHBOUR("1", "bar.sync 0;"), shuffle, 2, 64), "proved");
    UNIT_EQUAL(launch(NEIGHBOUR("2", "bar.sync 0;"), shuffle, 2, 64), "refuted");
}

UNIT_TEST(accesses_whose_order_matters_stop_it)
{
    UNIT_EQUAL(ITSELF(NEIGHBOUR("1", ""), 1, 64), "order");
    UNIT_EQUAL(ITSELF(NEIGHBOUR("1", "bar.warp.sync -1;"), 1, 64), "proved");
    UNIT_EQUAL(ITSELF(NEIGHBOUR("32", "bar.warp.sync -1;"), 1, 64), "order");
    UNIT_EQUAL(ITSELF(NEIGHBOUR("1", "bar.sync 0;") "st.shared.f64 [%slot], %d2;", 1, 64), "order");
    UNIT_EQUAL(ITSELF(LOAD "st.global.f64 [%all+24], %d1;", 1, 2), "order");
    UNIT_EQUAL(ITSELF("bar.sync 0; ld.global.f64 %d0, [%all+24]; bar.sync 0;" STORE, 2, 1),
               "order");
    UNIT_EQUAL(
        ITSELF(LOAD "st.global.f64 [%own+32], %d1; ld.global.nc.f64 %d0, [%own+32];" STORE, 1, 1),
        "order");
}

UNIT_TEST(writes_that_commute_are_proved)
{
#define FLAG(value) LOAD "setp.lt.f64 %p1, %d1, " ZERO "; @%p1 st.global.u32 [%all+24], " value ";"
#define ATOMIC(instruction) LOAD "mov.b64 %x1, %d1;" instruction " [%all+24], %x1;"
    UNIT_EQUAL(ITSELF(FLAG("1"), 2, 4), "proved");
    UNIT_EQUAL(ITSELF(FLAG("%thread"), 2, 4), "order");
    UNIT_EQUAL(ITSELF(ATOMIC("red.global.max.u64"), 2, 4), "proved");
    UNIT_EQUAL(launch(ATOMIC("red.global.max.u64"), ATOMIC("red.global.max.s64"), 2, 4), "refuted");
    UNIT_EQUAL(ITSELF(ATOMIC("atom.global.max.u64 %x2,") "st.global.u64 [%own+32], %x2;", 1, 2),
               "order");
    UNIT_EQUAL(ITSELF(ATOMIC("red.global.max.u64") "red.global.add.u64 [%all+24], 1;", 1, 2),
               "order");
    UNIT_EQUAL(ITSELF("setp.eq.u32 %p1, %thread, 0; @%p1 st.global.u64 [%all], 0;"
                      "red.global.add.u64 [%all], 1;",
                      1, 2),
               "order");
    UNIT_EQUAL(ITSELF(LOAD "red.global.add.f64 [%all+24], %d1;", 1, 2), "float-atomic");
}

UNIT_TEST(a_fault_that_data_can_reach_stops_it)
{
    const char *plain = LOAD "mov.f64 %d0, %d1;" STORE;
    const char *trapping = LOAD "setp.eq.f64 %p1, %d1, " TWO "; @%p1 trap; mov.f64 %d0, %d1;" STORE;
    UNIT_EQUAL(launch(plain, trapping, 1, 1), "refuted");
    UNIT_EQUAL(launch(trapping, plain, 1, 1), "fault");
    UNIT_EQUAL(ITSELF("ld.global.f64 %d0, [%own+64];" STORE, 1, 1), "fault");
    UNIT_EQUAL(ITSELF(LOAD "setp.eq.f64 %p1, %d1, " TWO "; @%p1 exit; bar.sync 0;" STORE, 1, 2),
               "barrier");
}

UNIT_TEST(what_the_machine_does_not_fix_is_never_equal)
{
    UNIT_EQUAL(ITSELF("ld.shared.f64 %d0, [%slot];" STORE, 1, 1), "unequal");
    UNIT_EQUAL(ITSELF("ld.local.f64 %d0, [stack];" STORE, 1, 1), "unequal");
    UNIT_EQUAL(ITSELF("mov.u32 %r1, %smid; st.global.u32 [%own], %r1;", 1, 1), "unsupported");
    UNIT_EQUAL(ITSELF("mov.u32 %r1, %clock; st.global.u32 [%own], %r1;", 1, 1), "unsupported");
    UNIT_EQUAL(ITSELF("activemask.b32 %r1; st.global.u32 [%own], %r1;", 1, 1), "unsupported");
    UNIT_EQUAL(ITSELF("mov.u32 %r1, 1; shfl.sync.idx.b32 %r1, %r1, 5, 31, -1;"
                      "st.global.u32 [%own], %r1;",
                      1, 1),
               "unequal");
    UNIT_EQUAL(ITSELF(LOAD, 1, 1), "no-effect");
}

/* As captured, all is zero, so these agree. */
UNIT_TEST(floats_in_memory_of_another_type_are_not_taken_as_captured)
{
    const char *bodies[] = {LOAD "add.rn.f64 %d0, %d1, %d2;" STORE,
                            LOAD "add.rn.f64 %d0, %d1, %d3;" STORE};
    for (ferry_prove_content content = 0; content <= FERRY_PROVE_INTEGER; content++) {
        pair kernels;
        pair_open(&kernels, "", bodies, 1, 1, content);
        UNIT_EQUAL(verdict_of(&kernels), "unequal");
    }
}

UNIT_TEST(an_integer_that_was_there_by_chance_is_not_proved)
{
    const char *bodies[] = {"st.global.u32 [%own], 7; st.global.u32 [%own+4], 0;",
                            "st.global.u32 [%own], 7;"};
    pair kernels;
    pair_open(&kernels, "", bodies, 1, 1, FERRY_PROVE_INTEGER);
    UNIT_EQUAL(verdict_of(&kernels), "unequal");
}

UNIT_TEST(a_test_of_bits_equals_a_test_of_the_float)
{
#define BY_BITS(bound)                                                                             \
    "mov.b64 {%r1, %r2}, %d1; and.b32 %r2, %r2, 0x7ff00000; setp.lt.u32 %p1, %r2, " bound ";"      \
    "selp.f64 %d0, %d2, %d3, %p1;"
#define IS_FINITE                                                                                  \
    "abs.f64 %d4, %d1; setp.lt.f64 %p1, %d4, 0d7FF0000000000000; selp.f64 %d0, %d2, %d3, %p1;"
    UNIT_EQUAL(FORMULAS(BY_BITS("0x7ff00000"), IS_FINITE), "proved");
    UNIT_EQUAL(FORMULAS(BY_BITS("0x7fe00000"), IS_FINITE), "refuted");
}

UNIT_TEST(an_index_in_memory_of_no_type_is_as_captured)
{
    const char *body = "ld.global.u32 %r1, [%own+32]; mad.wide.u32 %x1, %r1, 8, %own;"
                       "ld.global.f64 %d0, [%x1];" STORE;
    pair kernels;
    pair_open(&kernels, "", (const char *[]){body, LOAD "mov.f64 %d0, %d2;" STORE}, 1, 1,
              FERRY_PROVE_UNTYPED);
    kernels.memory[32] = 1;
    UNIT_EQUAL(verdict_of(&kernels), "proved");
}

UNIT_TEST(it_stops_at_its_limits)
{
    const char *endless = LOAD "again: add.rn.f64 %d1, %d1, %d2; bra again;";
    pair kernels;
    pair_open(&kernels, "", (const char *[]){endless, endless}, 1, 1, FERRY_PROVE_F64);
    kernels.task.bytes = 1 << 20;
    UNIT_EQUAL(verdict_of(&kernels), "limit");
    pair_open(&kernels, "", (const char *[]){"again: bra again;", ""}, 1, 1, FERRY_PROVE_F64);
    kernels.task.seconds = 0.01;
    UNIT_EQUAL(verdict_of(&kernels), "limit");
}
