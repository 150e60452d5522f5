/* An asynchronous copy arrives at its wait, and no sooner. */
#include "unit/machine/kernel.h"

static const uint32_t POISON = 0x7ff7ffab;

#define FIRST "cp.async.ca.shared.global [tile], [%words], 4;"
#define SECOND "cp.async.ca.shared.global [tile+4], [%words+4], 4;"
#define COMMIT "cp.async.commit_group;"
#define BARRIER "mbarrier.init.shared.b64 [gate], 1;"
#define ARRIVE "cp.async.mbarrier.arrive.shared.b64 [gate]; mbarrier.arrive.shared.b64 %x0, [gate];"
#define TEST "mbarrier.test_wait.shared.b64 %p0, [gate], %x0;"

/* One thread runs `statements` on the words 11 and 22, and then reads the tile. */
static ferry_machine_fault run(const char *statements, uint32_t words[4])
{
    char *body = ferry_format(".shared .align 16 .b8 tile[16]; .shared .align 8 .b64 gate; %s"
                              "ld.shared.v2.u32 {%%r0, %%r1}, [tile];"
                              "st.global.v2.u32 [%%words], {%%r0, %%r1};",
                              statements);
    memcpy(words, (uint32_t[4]){11, 22}, sizeof(uint32_t[4]));
    ferry_machine_fault fault = run_kernel(body, 1, 1, words, 4);
    free(body);
    return fault;
}

static void expect(const char *statements, uint32_t first, uint32_t second)
{
    uint32_t words[4];
    CU_ASSERT(run(statements, words) == FERRY_FAULT_NONE);
    CU_ASSERT_EQUAL(words[0], first);
    CU_ASSERT_EQUAL(words[1], second);
}

UNIT_TEST(a_wait_covers_only_the_groups_that_it_names)
{
    expect(FIRST COMMIT SECOND COMMIT "bar.sync 0;", POISON, POISON);
    expect(FIRST COMMIT SECOND COMMIT "cp.async.wait_group 2;", POISON, POISON);
    expect(FIRST COMMIT SECOND COMMIT "cp.async.wait_group 1;", 11, POISON);
    expect(FIRST COMMIT SECOND COMMIT COMMIT "cp.async.wait_group 1;", 11, 22);
    expect(FIRST COMMIT SECOND "cp.async.wait_group 0;", 11, POISON);
    expect(FIRST COMMIT SECOND "cp.async.wait_all;", 11, 22);
}

UNIT_TEST(a_barrier_covers_the_copies_before_its_arrival_once_it_is_tested)
{
    expect(BARRIER FIRST SECOND ARRIVE, POISON, POISON);
    expect(BARRIER FIRST ARRIVE SECOND TEST, 11, POISON);
    expect(BARRIER FIRST SECOND "mbarrier.arrive.shared.b64 %x0, [gate];" TEST, POISON, POISON);
}

UNIT_TEST(a_store_to_either_end_before_the_wait_shows)
{
    expect(FIRST SECOND "st.global.u32 [%words], 5; st.shared.u32 [tile+4], 6; cp.async.wait_all;",
           5, 22);
}

UNIT_TEST(a_copy_that_a_gpu_cannot_do_is_a_fault)
{
    uint32_t words[4];
    CU_ASSERT(run("cp.async.ca.shared.global [tile], [%words+4], 8;", words) ==
              FERRY_FAULT_MISALIGNED);
    CU_ASSERT(run("cp.async.ca.shared.global [tile+4], [%words], 8;", words) ==
              FERRY_FAULT_MISALIGNED);
    CU_ASSERT(run("cp.async.ca.shared.global [tile], [%words+16], 4;", words) ==
              FERRY_FAULT_ADDRESS);
    CU_ASSERT(run("mov.u32 %r2, 5; cp.async.ca.shared.global [tile], [%words], 4, %r2;", words) ==
              FERRY_FAULT_ADDRESS);
    CU_ASSERT(run("mbarrier.arrive.shared.b64 %x0, [gate];", words) == FERRY_FAULT_TRAP);
}
