/* Applying one mapping to a PTX text. */
#ifndef FERRY_TESTS_UNIT_FOREIGN_ADAPTED_H
#define FERRY_TESTS_UNIT_FOREIGN_ADAPTED_H

#include "kernel/foreign/adapt.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define HEAD ".version 8.0\n.target sm_80\n.address_size 64\n"

/* False if the mapping is refused. What is not refused must be a sound kernel file. */
static inline bool adapt(const char *ptx, const char *cpp, const char *rust,
                         ferry_kernel_file *file)
{
    ferry_config_node keys[] = {{.origin = "ferry.yaml:2", .key = "cpp", .text = (char *)cpp},
                                {.origin = "ferry.yaml:3", .key = "rust", .text = (char *)rust}};
    ferry_config_node mapping = {FERRY_CONFIG_MAP, "ferry.yaml:2", .children = keys, .count = 2};
    ferry_config_node section = {FERRY_CONFIG_LIST, .children = &mapping, .count = 1};
    ferry_kernel_file bare;
    ferry_text text = {0};
    unit_log_clear();
    UNIT_REQUIRE(ferry_kernel_file_parse("k.ptx", ptx, strlen(ptx), &bare) == FERRY_OK);
    bool adapted = ferry_foreign_adapt(&bare, &section, "ferry.yaml", &text) == FERRY_OK;
    if (adapted) {
        adapted = ferry_kernel_file_parse("adapted", text.data, text.length, file) == FERRY_OK;
        UNIT_EQUAL(unit_log(), "");
    }
    free(text.data);
    ferry_kernel_file_free(&bare);
    return adapted;
}

#endif
