#include "preload/launch/attributes.h"
#include "base/file.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    ferry_attribute_kind kind;
    const char *name;
    long number;
} rows[] = {
#define ATTRIBUTE(kind, name, number, treatment) {FERRY_ATTRIBUTE_##kind, #name, number},
#include "preload/launch/attributes.def"
#undef ATTRIBUTE
};

static long number_in_table(ferry_attribute_kind kind, const char *name, size_t length)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(rows); i++) {
        if (rows[i].kind == kind && strlen(rows[i].name) == length &&
            strncmp(rows[i].name, name, length) == 0) {
            return rows[i].number;
        }
    }
    return -1;
}

/* Gives how many names cuda.h defines with that prefix, as "NAME = 1" or "#define NAME 1". */
static size_t hold_to_header(const char *header, ferry_attribute_kind kind, const char *prefix)
{
    size_t count = 0;
    for (const char *at = header; (at = strstr(at, prefix)); at++) {
        const char *name = at + strlen(prefix);
        size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
        const char *rest = name + length + strspn(name + length, " ");
        if (*rest == '=' || ferry_starts_with(at - strlen("#define "), "#define ")) {
            char *wanted =
                ferry_format("%.*s %ld", (int)length, name, strtol(rest + (*rest == '='), NULL, 0));
            char *listed =
                ferry_format("%.*s %ld", (int)length, name, number_in_table(kind, name, length));
            UNIT_EQUAL(listed, wanted);
            free(listed);
            free(wanted);
            count++;
        }
    }
    return count;
}

UNIT_TEST(the_table_has_all_that_cuda_h_defines)
{
    ferry_text header;
    UNIT_REQUIRE(ferry_file_read(CUDA_H, "header", 1 << 24, &header) == FERRY_OK);
    CU_ASSERT(hold_to_header(header.data, FERRY_ATTRIBUTE_LAUNCH, "CU_LAUNCH_ATTRIBUTE_") >= 13);
    CU_ASSERT(hold_to_header(header.data, FERRY_ATTRIBUTE_FUNCTION, "CU_FUNC_ATTRIBUTE_") >= 16);
    CU_ASSERT(hold_to_header(header.data, FERRY_ATTRIBUTE_EDGE_TYPE, "CU_GRAPH_DEPENDENCY_TYPE_") >=
              2);
    CU_ASSERT(hold_to_header(header.data, FERRY_ATTRIBUTE_EDGE_SOURCE,
                             "CU_GRAPH_KERNEL_NODE_PORT_") >= 3);
    free(header.data);
}

UNIT_TEST(a_refused_attribute_is_allowed_only_when_it_is_off)
{
    ferry_text why = {0};
    CUlaunchAttribute attribute = {.id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE};
    CU_ASSERT(ferry_attribute_allows(&attribute, &why));
    attribute.value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    CU_ASSERT(!ferry_attribute_allows(&attribute, &why));
    UNIT_CONTAINS(ferry_text_view(&why), "DEVICE_UPDATABLE_KERNEL_NODE");
    free(why.data);
}

UNIT_TEST(an_edge_with_any_unknown_byte_is_unknown)
{
    for (size_t i = 0; i < sizeof(CUgraphEdgeData); i++) {
        CUgraphEdgeData edge = {0};
        CU_ASSERT(ferry_attribute_treat_edge(edge) == FERRY_ATTRIBUTE_HONOURED);
        ((unsigned char *)&edge)[i] = 200;
        CU_ASSERT(ferry_attribute_treat_edge(edge) == FERRY_ATTRIBUTE_UNKNOWN);
    }
    CUgraphEdgeData edge = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER};
    CU_ASSERT(ferry_attribute_treat_edge(edge) == FERRY_ATTRIBUTE_HONOURED);
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    CU_ASSERT(ferry_attribute_treat_edge(edge) == FERRY_ATTRIBUTE_DROPPED);
}
