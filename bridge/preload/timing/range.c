#include "preload/timing/range.h"

#ifdef FERRY_NVTX
#include <nvtx3/nvToolsExt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool listening;

__attribute__((constructor)) static void look_for_a_tool(void)
{
    listening = getenv("NVTX_INJECTION64_PATH");
}

void ferry_range_push(const char *prefix, const char *name)
{
    if (listening) {
        char label[256];
        snprintf(label, sizeof label, "%s%s", prefix, name);
        nvtxRangePushA(label);
    }
}

void ferry_range_pop(void)
{
    if (listening) {
        nvtxRangePop();
    }
}
#else
void ferry_range_push(const char *prefix, const char *name)
{
    (void)prefix, (void)name;
}

void ferry_range_pop(void)
{
}
#endif
