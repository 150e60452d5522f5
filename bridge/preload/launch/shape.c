#include "preload/launch/shape.h"

#include "preload/pair/linked.h"
#include "preload/pair/origin.h"

#include <string.h>

static uint64_t volume(const unsigned extent[3])
{
    return (uint64_t)extent[0] * extent[1] * extent[2];
}

static bool read_rule(ferry_handle handle, ferry_block_rule *rule)
{
    const ferry_origin *origin = ferry_origin_locate(handle);
    return origin && origin->image &&
           ferry_block_rule_read(origin->image, origin->length, ferry_origin_architecture(),
                                 handle.symbol, rule);
}

bool ferry_shape_counts_clusters(ferry_handle handle)
{
    ferry_block_rule rule = {0};
    return !read_rule(handle, &rule) || rule.grid_of_clusters;
}

bool ferry_shape_learn(const ferry_session *session, ferry_handle handle, ferry_original *original,
                       ferry_text *why)
{
    original->block_unknown = ferry_linked_block_unknown(handle.symbol);
    ferry_block_rule *rule = &original->block_rule;
    bool read = read_rule(handle, rule);
    /* The driver shows __block_size__ only as a cluster size that a launch need not give. */
    bool clustered = volume(original->cpp_needs.cluster);
    if (!read && clustered && !original->cpp_needs.needs_cluster) {
        ferry_text_add(why, "it may have a __block_size__, and ferry cannot read the code that the "
                            "program loaded it from\n  Leave the port out with --except.");
        return false;
    }
    if (rule->grid_of_clusters && !clustered) {
        *rule = (ferry_block_rule){0}; /* that is not the code which the driver chose */
    }
    ferry_block_rule ports = {0};
    if (volume(original->rust_needs.cluster) > 1) {
        const ferry_text *text = &session->kernels.text;
        ferry_block_rule_read(text->data, text->length, 0, original->port->entry, &ports);
    }
    if (ports.grid_of_clusters) {
        ferry_text_add(why, "the port has .blocksareclusters, so it would get a larger grid\n"
                            "  Compile it without. It is given the original's clusters.");
    }
    return !ports.grid_of_clusters;
}

bool ferry_shape_resolve(const ferry_original *original, ferry_call *call)
{
    const ferry_needs *needs = &original->cpp_needs;
    const ferry_block_rule *rule = &original->block_rule;
    if (rule->required[0] && volume(call->block) == 1) {
        memcpy(call->block, rule->required, sizeof call->block);
    }
    for (int axis = 0; axis < 3 && rule->grid_of_clusters; axis++) {
        if (__builtin_mul_overflow(call->grid[axis], needs->cluster[axis], &call->grid[axis])) {
            return false;
        }
    }
    bool lacks_cluster = needs->needs_cluster && !volume(needs->cluster) &&
                         !ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) &&
                         !volume(ferry_handle_needs(ferry_handle_identify(call->function)).cluster);
    return !lacks_cluster &&
           (!rule->required[0] || memcmp(call->block, rule->required, sizeof call->block) == 0) &&
           (!needs->most_threads || volume(call->block) <= (uint64_t)needs->most_threads);
}

bool ferry_shape_clusters_agree(const ferry_original *original, const ferry_call *call,
                                ferry_text *why)
{
    const unsigned *own = original->port->kernel ? original->port->kernel->cluster : NULL;
    if (!own || !own[0]) {
        return true;
    }
    const CUlaunchAttributeValue *given =
        ferry_call_attribute(call, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    unsigned theirs[3];
    memcpy(theirs, original->cpp_needs.cluster, sizeof theirs);
    if (given && given->clusterDim.x) {
        memcpy(theirs, &given->clusterDim, sizeof theirs);
    }
    if (theirs[0] && memcmp(own, theirs, sizeof theirs) != 0) {
        ferry_text_printf(why,
                          "the launch has clusters of %u x %u x %u blocks, and the port takes %u x "
                          "%u x %u\n  Change the port's `cluster`, or leave that out.",
                          theirs[0], theirs[1], theirs[2], own[0], own[1], own[2]);
        return false;
    }
    const unsigned *grid = call->grid;
    if (!theirs[0] && (grid[0] % own[0] || grid[1] % own[1] || grid[2] % own[2])) {
        ferry_text_printf(why,
                          "the port's clusters of %u x %u x %u blocks do not divide the grid of %u "
                          "x %u x %u\n  Change the port's `cluster`.",
                          own[0], own[1], own[2], grid[0], grid[1], grid[2]);
        return false;
    }
    return true;
}

bool ferry_shape_is_certain(const ferry_original *original, const ferry_call *call, ferry_text *why)
{
    if (original->block_unknown && volume(call->block) == 1) {
        ferry_text_add(why,
                       "the launch has blocks of one thread, as it would with a __block_size__, "
                       "and ferry link could not read its declaration to tell\n"
                       "  Keep the C++ kernel, with an empty body. Or declare it without "
                       "macros, and link beside the sources, with -g.");
        return false;
    }
    return true;
}
