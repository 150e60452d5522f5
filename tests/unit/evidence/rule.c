#include "evidence/forms.h"
#include "evidence/gate.h"
#include "evidence/lock.h"
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PTX ".version 8.0\n.target sm_70\n.address_size 64\n.visible .entry step() { ret; }\n"
#define STEPS 24

static const char *const originals[] = {"c0", "c0", "c1"}; /* the code of each build */
static const char *const builds[] = {"b0", "b1", "b2"};
static const char *const jobs[] = {"j0", "j1"};

/* A shadow of one job. Errors and tolerances are 0 for none, or 1 or 2. */
typedef struct {
    int build, job, error, tolerance;
    bool edited, sampled, on_gpu, noise;
} event;

static int below(int limit)
{
    return (int)(unit_random() % (uint64_t)limit);
}

static bool differs(const event *one)
{
    return one->error > one->tolerance;
}

static bool is_of(const event *one, int build)
{
    return !one->edited && originals[one->build][1] == originals[build][1];
}

/* The reference model. */
static ferry_evidence_state model(const event *events, int count, int build, bool on_gpu)
{
    ferry_evidence_state state = FERRY_STATE_UNTRIED;
    for (const event *one = events; one < events + count; one++) {
        bool cleared = false, accepted = false;
        for (const event *pass = events; pass < events + count; pass++) {
            if (is_of(pass, build) && !differs(pass)) {
                cleared |= pass > one && pass->job == one->job && pass->on_gpu >= one->on_gpu &&
                           pass->sampled <= one->sampled;
                accepted |= pass->tolerance >= one->error;
            }
        }
        ferry_evidence_state own =
            !is_of(one, build) ? FERRY_STATE_UNTRIED
            : !differs(one) ? (one->build == build && one->on_gpu >= on_gpu ? FERRY_STATE_VERIFIED
                                                                            : FERRY_STATE_UNTRIED)
            : cleared || one->noise ? FERRY_STATE_UNTRIED
            : accepted              ? FERRY_STATE_DOUBTED
                                    : FERRY_STATE_DIFFERS;
        state = own > state ? own : state;
    }
    return state;
}

static void add_event(const event *one, int step, const char *code, ferry_ledger *ledger)
{
    char time[16];
    snprintf(time, sizeof time, "%04d", step);
    static const char *const settings[] = {NULL, "abs 1\n", "abs 2\n"};
    ferry_ledger_add(ledger,
                     &(ferry_evidence){
                         .kind = FERRY_EVIDENCE_LAUNCHES,
                         .outcome = differs(one) ? FERRY_OUTCOME_DIFFERS : FERRY_OUTCOME_MATCH,
                         .blame = differs(one) && one->noise ? FERRY_BLAME_NOISE : FERRY_BLAME_PORT,
                         .port = "step",
                         .code = {one->edited ? "edited" : code, NULL, originals[one->build],
                                  builds[one->build]},
                         .scope = {.job = jobs[one->job],
                                   .sampling = one->sampled ? "every 9\n" : NULL,
                                   .on_gpu = one->on_gpu},
                         .tolerance = {.settings = settings[one->tolerance],
                                       .bounds = {one->tolerance ? one->tolerance : -1, -1, -1}},
                         .worst = differs(one) ? (ferry_evidence_error){one->error, 9, 9}
                                               : (ferry_evidence_error){0},
                         .time = time});
}

static ferry_plan_action planned(ferry_gate *gate, const ferry_kernel_file *file, int build)
{
    ferry_text decisions = {0}, why = {0};
    ferry_gate_plan(gate, file, &(ferry_strings){(char *[]){"step"}, 1}, &decisions);
    ferry_plan_action action =
        ferry_plan_decide(decisions.data, "step", builds[build], originals[build], &why);
    free(decisions.data);
    free(why.data);
    return action;
}

/* `all` has every entry, as a report has; the gate has what the lock file kept. */
static void expect_agreement(const ferry_ledger *all, ferry_gate *gate,
                             const ferry_kernel_file *file, ferry_evidence_subject subject,
                             int build, ferry_evidence_state expected)
{
    subject.code.original = originals[build];
    subject.code.pairing = builds[build];
    subject.on_gpu = gate->on_gpu;
    const ferry_ledger *const ledgers[] = {all, &gate->ledger};
    for (int i = 0; i < 2; i++) {
        ferry_evidence_state state = ferry_ledger_judge(ledgers[i], &subject).state;
        UNIT_REQUIRE((state == FERRY_STATE_STALE ? FERRY_STATE_UNTRIED : state) == expected);
    }
    gate->require_verified = false;
    UNIT_REQUIRE((planned(gate, file, build) == FERRY_PLAN_REFUSE) ==
                 (expected == FERRY_STATE_DIFFERS));
    gate->require_verified = true;
    UNIT_REQUIRE((planned(gate, file, build) != FERRY_PLAN_REFUSE) ==
                 (expected == FERRY_STATE_VERIFIED));
}

UNIT_TEST(random_histories_agree_with_the_model_in_the_ledger_the_lock_file_and_the_plan)
{
    ferry_kernel_file file;
    ferry_arena arena = {0};
    UNIT_REQUIRE(ferry_kernel_file_parse("k.ptx", PTX, strlen(PTX), &file) == FERRY_OK);
    ferry_evidence_subject subject = ferry_gate_subject(&file, file.ports, &arena);
    int reached[FERRY_STATE_DIFFERS + 1] = {0};
    for (int history = 0; history < 40; history++) {
        event events[STEPS];
        ferry_ledger all = {0};
        unlink("ferry.lock");
        for (int step = 0; step < STEPS; step++) {
            events[step] = (event){below(3),  below(2),  below(3), below(2) * below(3),
                                   !below(5), !below(4), below(2), !below(5)};
            ferry_ledger news = {0}, merged = {0};
            add_event(&events[step], step, subject.code.port, &all);
            add_event(&events[step], step, subject.code.port, &news);
            ferry_gate gate = {.lock = "ferry.lock", .on_gpu = below(2)};
            UNIT_REQUIRE(ferry_lock_enter(gate.lock, &news, &merged) == FERRY_OK);
            UNIT_REQUIRE(ferry_lock_read(gate.lock, &gate.ledger) == FERRY_OK);
            for (int build = 0; build < 3; build++) {
                ferry_evidence_state expected = model(events, step + 1, build, gate.on_gpu);
                expect_agreement(&all, &gate, &file, subject, build, expected);
                reached[expected]++;
            }
            ferry_ledger_free(&gate.ledger);
            ferry_ledger_free(&merged);
            ferry_ledger_free(&news);
        }
        ferry_ledger_free(&all);
    }
    CU_ASSERT(reached[FERRY_STATE_UNTRIED] > 50 && reached[FERRY_STATE_VERIFIED] > 50);
    CU_ASSERT(reached[FERRY_STATE_DOUBTED] > 50 && reached[FERRY_STATE_DIFFERS] > 50);
    ferry_arena_free(&arena);
    ferry_kernel_file_free(&file);
}

UNIT_TEST(a_lock_file_with_an_unknown_kind_is_not_rewritten_without_it)
{
    unit_write_file("ferry.lock",
                    "{\"format\": \"ferry-lock\", \"version\": 2, \"entries\": "
                    "[{\"kind\": \"oracle\", \"outcome\": \"differs\", \"port\": \"a\"}]}");
    ferry_ledger news = {0}, all = {0};
    add_event(&(event){0}, 0, "code", &news);
    CU_ASSERT_EQUAL(ferry_lock_enter("ferry.lock", &news, &all), FERRY_INVALID);
    UNIT_LOGGED("later ferry");
    ferry_ledger_free(&news);
    ferry_ledger_free(&all);
}

UNIT_TEST(a_run_passes_only_with_a_match_and_no_difference)
{
    ferry_ledger ledger = {0};
    CU_ASSERT(!ferry_ledger_passes(&ledger));
    add_event(&(event){.job = 0}, 0, "port", &ledger);
    CU_ASSERT(ferry_ledger_passes(&ledger));
    ledger.entries[0].outcome = FERRY_OUTCOME_AGREED;
    CU_ASSERT(!ferry_ledger_passes(&ledger));
    ledger.entries[0].outcome = FERRY_OUTCOME_MATCH;
    add_event(&(event){.job = 1, .error = 1, .noise = true}, 0, "port", &ledger);
    CU_ASSERT(!ferry_ledger_passes(&ledger));
    ferry_ledger_free(&ledger);
}
