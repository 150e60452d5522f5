#include "preload/launch/attributes.h"

#include <string.h>

static const struct {
    const char *name;
    ferry_attribute_treatment treatment;
} table[FERRY_ATTRIBUTE_KINDS][FERRY_ATTRIBUTE_NUMBERS] = {
#define ATTRIBUTE(kind, name, number, treatment)                                                   \
    [FERRY_ATTRIBUTE_##kind][number] = {#name, FERRY_ATTRIBUTE_##treatment},
#include "preload/launch/attributes.def"
#undef ATTRIBUTE
};

ferry_attribute_treatment ferry_attribute_treat(ferry_attribute_kind kind, unsigned number)
{
    return number < FERRY_ATTRIBUTE_NUMBERS ? table[kind][number].treatment
                                            : FERRY_ATTRIBUTE_UNKNOWN;
}

ferry_attribute_treatment ferry_attribute_treat_edge(CUgraphEdgeData edge)
{
    CUgraphEdgeData known = {.from_port = edge.from_port, .type = edge.type};
    ferry_attribute_treatment type = ferry_attribute_treat(FERRY_ATTRIBUTE_EDGE_TYPE, edge.type);
    ferry_attribute_treatment source =
        ferry_attribute_treat(FERRY_ATTRIBUTE_EDGE_SOURCE, edge.from_port);
    return memcmp(&edge, &known, sizeof edge) != 0 ? FERRY_ATTRIBUTE_UNKNOWN
           : type < source                         ? type
                                                   : source;
}

void ferry_attribute_explain(ferry_attribute_kind kind, unsigned number, ferry_text *why)
{
    const char *what = kind == FERRY_ATTRIBUTE_LAUNCH ? "launch" : "function";
    if (ferry_attribute_treat(kind, number) == FERRY_ATTRIBUTE_UNKNOWN) {
        ferry_text_printf(why,
                          "it has %s attribute %u, which this ferry does not know\n"
                          "  Use a later ferry, or leave the port out with --except.",
                          what, number);
    } else {
        ferry_text_printf(why,
                          "it has the %s attribute %s, with which a port cannot be checked\n"
                          "  Launch it without that, or leave the port out with --except.",
                          what, table[kind][number].name);
    }
}

bool ferry_attribute_allows(const CUlaunchAttribute *attribute, ferry_text *why)
{
    ferry_attribute_treatment treatment =
        ferry_attribute_treat(FERRY_ATTRIBUTE_LAUNCH, attribute->id);
    int first_field;
    memcpy(&first_field, &attribute->value, sizeof first_field);
    bool refused = treatment == FERRY_ATTRIBUTE_UNKNOWN ||
                   (treatment == FERRY_ATTRIBUTE_REFUSED && first_field);
    if (refused) {
        ferry_attribute_explain(FERRY_ATTRIBUTE_LAUNCH, attribute->id, why);
    }
    return !refused;
}
