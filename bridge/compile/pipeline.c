#include "compile/pipeline.h"

#include "compile/coverage/coverage.h"
#include "compile/extern/import.h"

static ferry_status write_entries(ferry_unit *unit)
{
    return ferry_compile_entries_write(unit, unit->request);
}

static ferry_status internalize(ferry_unit *unit)
{
    return ferry_link_close(unit, unit->module);
}

static ferry_status check_symbols(ferry_unit *unit)
{
    ferry_link_check(unit);
    return FERRY_OK;
}

const ferry_pass ferry_pipeline[] = {
    /* One function for each kernel, with all that is known about it. */
    {"link-crates", ferry_link_crates},
    {"write-entries", write_entries},
    {"check-interface-limits", ferry_limits_check_interfaces},
    {"internalize", internalize},
    {"link-core", ferry_link_core},
    {"internalize", internalize},
    {"unroll-axes", ferry_unroll_axes},
    {"mark-assignments", ferry_assignments_mark},
    {"flatten", ferry_flatten},
    {"state-architecture", ferry_architecture_state},
    {"inline-cxx", ferry_extern_import},
    {"lower-panics", ferry_panics_lower},
    {"guard-reuse", ferry_barriers_guard_reuse},
    {"check-uniformity", ferry_uniformity_check},
    {"check-warps", ferry_warps_check},
    {"resolve-spaces", ferry_spaces_resolve},
    {"check-copies", ferry_copies_check},
    {"check-remote-accesses", ferry_remote_check},
    {"align-barriers", ferry_barriers_align},
    {"lower-unordered", ferry_unordered_lower},
    {"lower-markers", ferry_markers_lower},
    {"state-facts", ferry_facts_state},
    {"mark-readings", ferry_readings_mark},
    {"fold-maths", ferry_constants_fold},
    {"link-device", ferry_link_device},
    {"apply-float-policies", ferry_floats_apply},
    {"internalize", internalize},
    {"link-cxx", ferry_extern_link},
    {"make-probed-copy", ferry_compile_probed_copy},

    /* Code of the shape that the C++ has. */
    {"keep-lines", ferry_lines_keep},
    {"limit-proofs", ferry_effort_limit_proofs},
    {"hide-checks", ferry_checks_hide},
    {"separate-loops", ferry_loops_separate},
    {"simplify", ferry_simplify},
    {"read-parameters-in-place", ferry_parameters_read_in_place},
    {"unroll-local", ferry_unroll_local},
    {"forward-copies", ferry_copies_forward},
    {"widen-late", ferry_integers_widen_late},
    {"prove", ferry_propagate_facts},
    {"rejoin-loops", ferry_loops_rejoin},
    {"show-checks", ferry_checks_show},
    {"split-copies", ferry_copies_split},
    {"mark-invariant-loads", ferry_invariant_loads_mark},
    {"straighten-checks", ferry_checks_straighten},
    {"separate-loops", ferry_loops_separate},
    {"simplify-again", ferry_simplify_again},
    {"unroll-local", ferry_unroll_local},
    {"drop-passed-checks", ferry_checks_drop_passed},

    /* nvcc's choices, and then LLVM's. */
    {"fold-quotients", ferry_quotients_fold},
    {"order-sums", ferry_order_sums},
    {"keep-lines", ferry_lines_keep},
    {"fuse", ferry_fuse},
    {"keep-lines", ferry_lines_keep},
    {"straighten-checks", ferry_checks_straighten},
    {"hoist-checks", ferry_checks_hoist},
    {"unroll-gathers", ferry_unroll_gathers},
    {"count-loops", ferry_loops_count},
    {"optimise", ferry_optimise},
    {"unroll-fragments", ferry_unroll_fragments},
    {"rejoin-loops", ferry_loops_rejoin},

    /* What LLVM would have undone. */
    {"keep-lines", ferry_lines_keep},
    {"lower-casts", ferry_casts_lower},
    {"lower-quotients", ferry_quotients_lower},
    {"drop-passed-checks", ferry_checks_drop_passed},
    {"lift-loads", ferry_compile_lift_loads},
    {"merge-checks", ferry_checks_merge},
    {"fold-guards", ferry_fold_guards},
    {"drop-passed-checks", ferry_checks_drop_passed},
    {"inline-inspectors", ferry_inspectors_inline},
    {"narrow-checks", ferry_checks_narrow},
    {"expand-checks", ferry_checks_expand},
    {"join-panics", ferry_panics_join},
    {"widen-late", ferry_integers_widen_late},
    {"join-stores", ferry_unordered_join},
    {"link-device", ferry_link_device},
    {"internalize", internalize},
    {"finish", ferry_finish},
    {"sink", ferry_sink},
    {"keep-lines", ferry_lines_keep},
    {"check-symbols", check_symbols},
    {"limit-back-end", ferry_effort_limit_back_end},
    {"check-memory-limits", ferry_limits_check_memory},
    {0},
};

ferry_status ferry_pass_run(const ferry_pass *pass, ferry_unit *unit)
{
    ferry_status status = pass->run(unit);
    return status == FERRY_OK && unit->failed ? FERRY_INVALID : status;
}

ferry_status ferry_pipeline_run(ferry_unit *unit)
{
    ferry_status status = FERRY_OK;
    for (const ferry_pass *pass = ferry_pipeline; pass->name && status == FERRY_OK; pass++) {
        status = ferry_pass_run(pass, unit);
    }
    return status;
}
