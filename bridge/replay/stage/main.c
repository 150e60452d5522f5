/* ferry-replay: the program that launches a capture. libferry.so shadows it like any other. */
#include "base/log.h"
#include "base/number.h"
#include "replay/stage/stage.h"

#include <stdlib.h>

static ferry_status replay(const char *path, uint64_t times)
{
    ferry_stage stage;
    ferry_status status = ferry_stage_open(path, NULL, &stage);
    if (status == FERRY_OK && times > 1) {
        ferry_stage_keep_spares(&stage);
    }
    for (uint64_t i = 0; i < times && status == FERRY_OK; i++) {
        status = i ? ferry_stage_rewind(&stage) : FERRY_OK;
        status = status == FERRY_OK ? ferry_stage_launch(&stage) : status;
    }
    ferry_stage_close(&stage);
    return status;
}

int main(int argc, char **argv)
{
    uint64_t times;
    if (argc != 3 || ferry_parse_count(argv[1], &times) || !ferry_replay_begin()) {
        return ferry_fail(FERRY_EXIT_TROUBLE, "this program is a part of ferry replay");
    }
    return replay(argv[2], times) == FERRY_OK ? EXIT_SUCCESS : FERRY_EXIT_TROUBLE;
}
