/* The kernels on their way from bitcode to PTX, and the passes. pipeline.c has their order. */
#ifndef FERRY_COMPILE_UNIT_H
#define FERRY_COMPILE_UNIT_H

#include "compile/llvm/ir.h"
#include "compile/rust/crates.h"
#include "kernel/manifest.h"

/* Until the PTX is written, a kernel's entry is called this and then its name. */
#define FERRY_ENTRY_PREFIX "ferry.entry."

/* What a panic is until the end: fail(site, kernel, index, length), and check(failed, likewise). */
#define FERRY_FAIL "ferry.fail"
#define FERRY_CHECK "ferry.check"
#define FERRY_CHECK_OPERANDS 5

/* Begins the name of a function that runs only the checks of a loop. */
#define FERRY_INSPECTOR "ferry.inspector"

/* inner_buffer(field) is the pointer of a #[from] buffer, until its loads are marked. */
#define FERRY_INNER_BUFFER "ferry.inner_buffer"

/* cxx(record, result, arguments...) is a call of a #[cxx] function, until that is inlined. */
#define FERRY_CXX_CALL_MARKER "ferry.cxx"

/* block::barrier, which threads may reach from different places. */
#define FERRY_UNALIGNED_BARRIER "ferry.unaligned_barrier"

/* Until jumps are threaded, branches have to stay. A select in the place of an iterator's would
 * hide the counter of every `for` loop. */
#define FERRY_KEEP_BRANCHES "simplifycfg<no-speculate-blocks>"

typedef struct ferry_unit {
    const ferry_build_request *request;
    struct ferry_like *like; /* the float choices; may be NULL */
    const ferry_compile_rust *rust;
    const ferry_crates *crates;
    unsigned oldest_architecture; /* of those that --arch names, as 75 for sm_75; or 0 */
    ir_context context;
    ir_machine machine;
    ir_module module;
    bool failed;                /* an error has been logged */
    ferry_text records;         /* the manifest, but for its panics */
    ferry_manifest manifest;    /* the same, as read */
    ferry_strings panics;       /* the record of each panic site */
    ferry_text probed;          /* the trailer's lines for the copy that measures coverage */
    ferry_text cxx_definitions; /* the PTX of the variables and functions that inlined C++ uses */
    ferry_text cxx_sources;     /* the trailer's lines for its files */
    struct ferry_kept_line *kept_lines;
    size_t kept_line_count;
} ferry_unit;

/* unit.c */

/* Free `unit` whatever the result. */
ferry_status ferry_unit_open(const ferry_compile_rust *rust, const ferry_crates *crates,
                             ferry_unit *unit);
void ferry_unit_free(ferry_unit *unit);

/* Lets LLVM compile for this architecture. It starts as sm_70, whatever inline PTX may need. */
void ferry_unit_target(ferry_unit *unit, const char *architecture);

/* Runs a pipeline, in the notation of opt -passes. */
ferry_status ferry_unit_run(ferry_unit *unit, ir_module module, const char *passes);

/* The same with function passes, on one function. */
ferry_status ferry_unit_run_on(ferry_unit *unit, ir_value function, const char *passes);

/* The entry of kernel `index` of the manifest. */
ir_value ferry_unit_entry(const ferry_unit *unit, size_t index);

/* The first kernel that reaches a function or a variable; or NULL. */
const ferry_kernel *ferry_unit_kernel_of(const ferry_unit *unit, ir_value value);

/* Of the calls through which an instruction was inlined, the innermost in the user's own source.
 * NULL if it has no place at all. */
ir_metadata ferry_unit_place(const ferry_unit *unit, ir_value instruction);

/* Whether an instruction is itself of a line in the user's source. */
bool ferry_unit_is_users(const ferry_unit *unit, ir_value instruction);

/* The file of a place: as rustc names it in errors, and from the root. Free them. */
char *ferry_place_file(ir_metadata place);
char *ferry_place_path(ir_metadata place);

/* Adds "file:line:column". */
void ferry_unit_locate(const ferry_unit *unit, ir_value instruction, ferry_text *text);

/* Logs an error at an instruction or at a kernel, and marks the unit as failed. */
void ferry_unit_refuse(ferry_unit *unit, ir_value instruction, const char *format, ...)
    FERRY_PRINTF(3, 4);
void ferry_unit_refuse_kernel(ferry_unit *unit, const ferry_kernel *kernel, const char *format, ...)
    FERRY_PRINTF(3, 4);

/* link.c */

/* Makes unit->module of the crates. Only the user's own crate gives kernels. */
ferry_status ferry_link_crates(ferry_unit *unit);

/* Add what the module uses of core, of the ferry crate's device.ll, and of libdevice. */
ferry_status ferry_link_core(ferry_unit *unit);
ferry_status ferry_link_device(ferry_unit *unit);
ferry_status ferry_link_libdevice(ferry_unit *unit);

/* Reads IR in text form, and adds it. */
ferry_status ferry_link_parse(ferry_unit *unit, const char *name, const char *text,
                              ir_module *module);
ferry_status ferry_link_text(ferry_unit *unit, const char *name, const ferry_text *text);

/* Hides all but the entries and what the bridge looks up, and drops what is then unused. */
ferry_status ferry_link_close(ferry_unit *unit, ir_module module);

/* Refuses what is used and defined nowhere. */
void ferry_link_check(ferry_unit *unit);

/* entry.c: collects the manifest, and writes an entry for each kernel in it. */
ferry_status ferry_compile_entries_write(ferry_unit *unit, const ferry_build_request *request);

/* Gives a function that has no line information that of the one which it calls. */
void ferry_compile_adopt_lines(const ferry_unit *unit, ir_value function);

/* flatten.c: inlines each kernel's calls, and gives shared memory its place. */
ferry_status ferry_flatten(ferry_unit *unit);
ferry_status ferry_markers_lower(ferry_unit *unit);

/* panics.c: whether a function is one of those through which core panics; and turns the calls of
 * those into reports. */
bool ferry_is_panic(ir_value function);
ferry_status ferry_panics_lower(ferry_unit *unit);

/* Leads all of a function's failures to one inlined report. A call would cost the code round it
 * registers and instructions. */
ferry_status ferry_panics_join(ferry_unit *unit);

/* uniform.c: refuses barriers of safe code that only some threads may reach. */
ferry_status ferry_uniformity_check(ferry_unit *unit);

/* Whether that would find all threads together at each barrier. Logs nothing. */
bool ferry_uniformity_holds(ir_module module);

/* Makes block::barrier the cheaper bar.sync in each kernel whose threads reach all such together.
 */
ferry_status ferry_barriers_align(ferry_unit *unit);

/* warps.c: refuses tensor operations of safe code that only some of a warp's lanes may reach. */
#define FERRY_WARP_TOGETHER "ferry.warp_together"
#define FERRY_IS_WARP_UNIFORM "ferry.is_warp_uniform"
ferry_status ferry_warps_check(ferry_unit *unit);

/* spaces.c: tells tensor operations the state spaces of their addresses. */
#define FERRY_SPACE "ferry.space"
#define FERRY_MISALIGNMENT "ferry.misalignment"
ferry_status ferry_spaces_resolve(ferry_unit *unit);

/* reuse.c: makes a barrier of each claim of a collective's memory that needs one. */
ferry_status ferry_barriers_guard_reuse(ferry_unit *unit);

/* copies.c: refuses safe asynchronous copies between the wrong kinds of memory. */
#define FERRY_COPY_SOURCE "ferry.copy_source"
#define FERRY_COPY_TARGET "ferry.copy_target"
ferry_status ferry_copies_check(ferry_unit *unit);

/* remote.c: refuses safe code that may reach the shared memory of a block which is not running. */
ferry_status ferry_remote_check(ferry_unit *unit);

/* unordered.c: turns the markers of ferry::Unordered into loads and stores. */
ferry_status ferry_unordered_lower(ferry_unit *unit);

/* Whether an origin of a pointer is a shared! or the dynamic shared memory. It can tell only while
 * tiles are still calls. */
bool ferry_unordered_is_shared(ir_value origin);

/* join_stores.c: makes one instruction of the unordered stores of a vector to a buffer. */
ferry_status ferry_unordered_join(ferry_unit *unit);

/* architecture.c: tells each kernel which architecture it is built for. */
ferry_status ferry_architecture_state(ferry_unit *unit);

/* floats.c: links the maths library, and gives each kernel its float policy. */
ferry_status ferry_floats_apply(ferry_unit *unit);
bool ferry_is_fused(ir_value function);
bool ferry_is_fast(ir_value function);

/* lines.c: gives back the line that LLVM has taken from a float operation. */
ferry_status ferry_lines_keep(ferry_unit *unit);

/* quotients.c: makes an fdiv approximate; folds quotients of constants; chooses the instructions.
 */
void ferry_quotient_approximate(ir_value division);
ferry_status ferry_quotients_fold(ferry_unit *unit);
ferry_status ferry_quotients_lower(ferry_unit *unit);

/* Whether `value` is an approximate quotient of which ptxas makes a product. */
bool ferry_quotient_is_product(ir_value value);

/* facts.c: states what holds of the parameters and the grid. */
ferry_status ferry_facts_state(ferry_unit *unit);

/* Whether `function` is the entry of a kernel without `unsafe`, once the facts are stated. */
bool ferry_is_safe_kernel(ir_value function);

/* invariant_loads.c */
ferry_status ferry_invariant_loads_mark(ferry_unit *unit);

/* Whether `pointer`, in the kernel's entry, is the start of one of its buffers. */
bool ferry_is_buffer(const ferry_kernel *kernel, ir_value entry, ir_value pointer);

/* Whether `pointer`, in the kernel's entry, is null or leads into a buffer that nothing writes. */
bool ferry_is_read_only(const ferry_kernel *kernel, ir_value entry, ir_value pointer);

/* checks.c: turns branches to panics into calls, and at the end back into branches. */
ferry_status ferry_checks_straighten(ferry_unit *unit);
ferry_status ferry_checks_drop_passed(ferry_unit *unit);
ferry_status ferry_checks_expand(ferry_unit *unit);

bool ferry_is_check(ir_value instruction);

/* Deletes the stores that only a panic follows, since that voids the results. */
void ferry_compile_drop_void_stores(ir_value function);

/* Tells LLVM that ferry.fail or ferry.check touches none of a kernel's memory. */
void ferry_compile_check_describe(ir_value function);

/* hoist_checks.c */
ferry_status ferry_checks_hoist(ferry_unit *unit);
ferry_status ferry_inspectors_inline(ferry_unit *unit);
bool ferry_is_inspector(ir_value function);

/* merge_checks.c */
ferry_status ferry_checks_merge(ferry_unit *unit);

/* integers.c */
ferry_status ferry_integers_widen_late(ferry_unit *unit);

/* narrow_checks.c */
ferry_status ferry_checks_narrow(ferry_unit *unit);

/* conversions.c */
ferry_status ferry_casts_lower(ferry_unit *unit);

/* statements.c: marks assignments before the code is flattened, and loads after it. */
ferry_status ferry_assignments_mark(ferry_unit *unit);
ferry_status ferry_readings_mark(ferry_unit *unit);
bool ferry_is_reading(ir_value instruction);

/* Hides a float from LLVM until ferry_order_sums. Number 0 is that of no statement. */
ir_value ferry_reading_build(ir_builder builder, ir_value value, size_t number);

/* constants.c */
ferry_status ferry_constants_fold(ferry_unit *unit);

/* order.c */
ferry_status ferry_order_sums(ferry_unit *unit);

/* fusion.c */
ferry_status ferry_fuse(ferry_unit *unit);

/* unroll_axes.c */
ferry_status ferry_unroll_axes(ferry_unit *unit);

/* unroll_local.c */
ferry_status ferry_unroll_local(ferry_unit *unit);

/* count_loops.c */
ferry_status ferry_loops_count(ferry_unit *unit);

/* parameters.c */
ferry_status ferry_parameters_read_in_place(ferry_unit *unit);

/* forward_copies.c */
ferry_status ferry_copies_forward(ferry_unit *unit);

/* split_copies.c */
ferry_status ferry_copies_split(ferry_unit *unit);

/* lift_loads.c */
ferry_status ferry_compile_lift_loads(ferry_unit *unit);

/* sink.c */
ferry_status ferry_sink(ferry_unit *unit);

/* unroll.c */
ferry_status ferry_unroll_gathers(ferry_unit *unit);
ferry_status ferry_unroll_fragments(ferry_unit *unit);

/* hide_checks.c */
ferry_status ferry_checks_hide(ferry_unit *unit);
ferry_status ferry_checks_show(ferry_unit *unit);

/* separate_loops.c */
ferry_status ferry_loops_separate(ferry_unit *unit);
ferry_status ferry_loops_rejoin(ferry_unit *unit);

/* effort.c */
bool ferry_has_long_function(ir_module module);
ferry_status ferry_effort_limit_proofs(ferry_unit *unit);
ferry_status ferry_effort_limit_back_end(ferry_unit *unit);

/* optimise.c */
ferry_status ferry_simplify(ferry_unit *unit);
ferry_status ferry_simplify_function(ferry_unit *unit, ir_value function);
ferry_status ferry_propagate_facts(ferry_unit *unit);
ferry_status ferry_simplify_again(ferry_unit *unit);
ferry_status ferry_optimise(ferry_unit *unit);
ferry_status ferry_fold_guards(ferry_unit *unit);
ferry_status ferry_finish(ferry_unit *unit);

/* limits.c */
ferry_status ferry_limits_check_interfaces(ferry_unit *unit);
ferry_status ferry_limits_check_memory(ferry_unit *unit);

/* backend.c: sets `assembly` to the PTX as LLVM writes it. */
ferry_status ferry_backend_run(ferry_unit *unit, ferry_text *assembly);

/* The same, but a failure is not explained, and the unit is left fit for nothing else. */
ferry_status ferry_backend_run_quickly(ferry_unit *unit, ferry_text *assembly);

/* back_edges.c: changes PTX that has been validated. */
void ferry_compile_back_edges_straighten(ferry_text *ptx);

/* validate.c */
ferry_status ferry_validate(ferry_unit *unit, const ferry_text *ptx, bool has_inline_ptx);

/* emit.c */
ferry_status ferry_emit(ferry_unit *unit, ferry_text *ptx);

/* Likewise for code whose speed matters little. It is not validated. */
ferry_status ferry_emit_quickly(ferry_unit *unit, ferry_text *ptx);

#endif
