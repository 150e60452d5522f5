#include "core/plan.h"

#include <stdlib.h>

static const struct {
    const char *variable;
    size_t offset;
    bool is_switch;
} fields[] = {
    {"FERRY_INTERNAL_RECORDS", offsetof(ferry_plan, records), false},
    {"FERRY_INTERNAL_KERNEL_FILE", offsetof(ferry_plan, kernel_file), false},
    {"FERRY_INTERNAL_KERNEL_HASH", offsetof(ferry_plan, kernel_hash), false},
    {"FERRY_INTERNAL_PORTS", offsetof(ferry_plan, ports), false},
    {"FERRY_INTERNAL_SWAPPING", offsetof(ferry_plan, swapping), true},
    {"FERRY_INTERNAL_KEEP_ORIGINAL", offsetof(ferry_plan, keep_original), true},
    {"FERRY_INTERNAL_SPECIALIZING", offsetof(ferry_plan, specializing), true},
    {"FERRY_INTERNAL_VERIFYING", offsetof(ferry_plan, verifying), true},
};

void ferry_plan_export(const ferry_plan *plan, ferry_strings *changes)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(fields); i++) {
        const void *field = (const char *)plan + fields[i].offset;
        const char *value = !fields[i].is_switch   ? *(const char *const *)field
                            : *(const bool *)field ? "1"
                                                   : NULL;
        ferry_strings_printf(changes, "%s%s%s", fields[i].variable, value ? "=" : "",
                             value ? value : "");
    }
}

bool ferry_plan_import(ferry_plan *plan)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(fields); i++) {
        void *field = (char *)plan + fields[i].offset;
        const char *value = getenv(fields[i].variable);
        if (fields[i].is_switch) {
            *(bool *)field = value != NULL;
        } else {
            *(const char **)field = value ? ferry_strdup(value) : NULL;
        }
    }
    return plan->records && (!plan->kernel_file || (plan->kernel_hash && plan->ports));
}
