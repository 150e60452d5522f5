#include "record/fields.h"

#define COMMON(name, kind, member)                                                                 \
    .key = (name), .key_length = sizeof(name) - 1, .type = FERRY_FIELD_##kind,                     \
    .offset = offsetof(OWNER, member)
#define NAMED(name, kind, member)                                                                  \
    {                                                                                              \
        COMMON(name, kind, member)                                                                 \
    }
#define FIELD(member, kind) NAMED(#member, kind, member)
#define OPTIONAL_NAMED(name, kind, member)                                                         \
    {                                                                                              \
        COMMON(name, kind, member), .optional = true                                               \
    }
#define OPTIONAL(member, kind)                                                                     \
    {                                                                                              \
        COMMON(#member, kind, member), .optional = true                                            \
    }
#define NESTED(member, kind, is_optional, list)                                                    \
    {                                                                                              \
        COMMON(#member, kind, member), .optional = (is_optional), .fields = (list),                \
                                       .size = sizeof *((OWNER *)0)->member                        \
    }

#define OWNER ferry_record_shadow_record
static const ferry_record_field shadow_fields[] = {
    FIELD(compared, COUNT),
    FIELD(differed, COUNT),
    OPTIONAL(doubtful, COUNT),
    OPTIONAL(blown_up, COUNT),
    FIELD(spilled, COUNT),
    FIELD(skipped, COUNT),
    FIELD(why_not, TEXT_OR_NULL),
    FIELD(effective, BOOL),
    OPTIONAL(poisoned, COUNT),
    OPTIONAL(why_idle, TEXT_OR_NULL),
    OPTIONAL(versions, COUNT),
    FIELD(values, COUNT),
    FIELD(unequal, COUNT),
    FIELD(failed, COUNT),
    FIELD(new_nans, COUNT),
    FIELD(shared_nans, COUNT),
    OPTIONAL(padding, COUNT),
    FIELD(worst_absolute, REAL),
    FIELD(worst_relative, REAL),
    FIELD(worst_ulp, REAL),
    FIELD(ulps, HISTOGRAM),
    FIELD(noise, REAL),
    FIELD(too_noisy, TEXT_OR_NULL),
    FIELD(timed, COUNT),
    FIELD(original_ns, COUNT),
    FIELD(port_ns, COUNT),
    OPTIONAL(repeats_timed, COUNT),
    OPTIONAL(repeats_ns, COUNT),
    FIELD(copy_bytes, COUNT),
    NAMED("first_launch", COUNT, first.launch),
    NAMED("first_sequence", COUNT, first.sequence),
    NAMED("first_element", TEXT_OR_NULL, first.element),
    NAMED("first_original", TEXT_OR_NULL, first.original),
    NAMED("first_port", TEXT_OR_NULL, first.port),
    NAMED("first_panic", TEXT_OR_NULL, first.panic),
    OPTIONAL_NAMED("first_thread", TEXT_OR_NULL, first.thread),
    OPTIONAL_NAMED("first_operation", TEXT_OR_NULL, first.operation),
    NAMED("first_explanation", TEXT_OR_NULL, first.explanation),
    NAMED("first_capture", TEXT_OR_NULL, first.capture),
    OPTIONAL_NAMED("measured", COUNT, coverage.launches),
    OPTIONAL_NAMED("why_not_measured", TEXT_OR_NULL, coverage.why_not),
    OPTIONAL_NAMED("port_ways", TEXT_OR_NULL, coverage.port.taken),
    OPTIONAL_NAMED("port_places", TEXT_OR_NULL, coverage.port.places),
    OPTIONAL_NAMED("original_ways", TEXT_OR_NULL, coverage.original.taken),
    OPTIONAL_NAMED("original_places", TEXT_OR_NULL, coverage.original.places),
    {0},
};
#undef OWNER

#define OWNER ferry_record_shape
static const ferry_record_field shape_fields[] = {FIELD(shape, TEXT), FIELD(launches, COUNT), {0}};
#undef OWNER

#define OWNER ferry_record_time
static const ferry_record_field time_fields[] = {FIELD(ns, COUNT), FIELD(swaps, COUNT), {0}};
#undef OWNER

#define OWNER ferry_record_kernel
static const ferry_record_field kernel_fields[] = {
    FIELD(name, TEXT),
    FIELD(symbol, TEXT),
    FIELD(launches, COUNT),
    FIELD(swaps, COUNT),
    FIELD(specialized, COUNT),
    OPTIONAL(repeated, COUNT),
    FIELD(errors, COUNT),
    FIELD(first_swap_ns, COUNT),
    FIELD(perturbed, COUNT),
    FIELD(capturable, COUNT),
    FIELD(captured, COUNT),
    FIELD(port, TEXT_OR_NULL),
    FIELD(track, TEXT_OR_NULL),
    FIELD(checked, TEXT_OR_NULL),
    FIELD(unchecked, TEXT_OR_NULL),
    FIELD(refusal, TEXT_OR_NULL),
    OPTIONAL(misfit, BOOL),
    OPTIONAL(atomic, TEXT_OR_NULL),
    OPTIONAL(unordered, TEXT_OR_NULL),
    OPTIONAL(calls, TEXT_OR_NULL),
    OPTIONAL(foreign, TEXT_OR_NULL),
    OPTIONAL(object, TEXT_OR_NULL),
    OPTIONAL(pairing, TEXT_OR_NULL),
    OPTIONAL(code, TEXT_OR_NULL),
    OPTIONAL(port_code, TEXT_OR_NULL),
    OPTIONAL(replaces, TEXT_OR_NULL),
    OPTIONAL(registers, INT),
    OPTIONAL(port_registers, INT),
    OPTIONAL(in_graphs, COUNT),
    OPTIONAL(tuned, COUNT),
    OPTIONAL(timed_in_graphs, COUNT),
    OPTIONAL(cpp_ns, COUNT),
    OPTIONAL(rust_ns, COUNT),
    OPTIONAL(nulls, TEXT_OR_NULL),
    NESTED(shapes, LIST, true, shape_fields),
    NESTED(swap_times, LIST, true, time_fields),
    NESTED(shadow, OBJECT, true, shadow_fields),
    {0},
};
#undef OWNER

#define OWNER ferry_record_gpu
static const ferry_record_field gpu_fields[] = {FIELD(uuid, TEXT), FIELD(name, TEXT), {0}};
#undef OWNER

#define OWNER ferry_record_object
static const ferry_record_field object_fields[] = {FIELD(path, TEXT), FIELD(build, TEXT), {0}};
#undef OWNER

#define OWNER ferry_record
const ferry_record_field ferry_record_fields[] = {
    FIELD(format, TEXT),
    FIELD(version, INT),
    NAMED("ferry", TEXT, ferry_version),
    FIELD(rank, INT),
    FIELD(world, INT),
    FIELD(job, TEXT),
    FIELD(host, TEXT),
    FIELD(pid, INT),
    FIELD(program, TEXT),
    OPTIONAL(build, TEXT_OR_NULL),
    OPTIONAL(command, TEXT_OR_NULL),
    FIELD(device, TEXT),
    NAMED("driver", INT, driver_version),
    FIELD(kernel_file, TEXT_OR_NULL),
    FIELD(kernel_hash, TEXT_OR_NULL),
    OPTIONAL(linked_hash, TEXT_OR_NULL),
    OPTIONAL(linked_ports, TEXT_OR_NULL),
    FIELD(swapping, BOOL),
    FIELD(shadowing, BOOL),
    FIELD(finished, BOOL),
    OPTIONAL(progress, INT),
    FIELD(trouble, TEXT_OR_NULL),
    NAMED("cpu_approximate", BOOL, cpu.approximate),
    NAMED("cpu_fusable", BOOL, cpu.fusable),
    NAMED("cpu_findings", COUNT, cpu.findings),
    OPTIONAL(graph_ns, COUNT),
    NESTED(gpus, LIST, false, gpu_fields),
    NESTED(kernels, LIST, false, kernel_fields),
    NESTED(objects, LIST, true, object_fields),
    NESTED(linked_sources, LIST, true, object_fields),
    {0},
};
#undef OWNER
