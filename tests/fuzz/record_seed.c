/* Writes the seeds of record.c into a folder, with the writer that libferry.so uses. */
#include "base/file.h"
#include "record/record.h"

#include <stdlib.h>

static ferry_status write_seed(const char *folder, const char *name,
                               ferry_record_shadow_record shadow)
{
    shadow.compared = shadow.timed = 3;
    shadow.values = 48;
    shadow.effective = true;
    ferry_record_kernel kernel = {
        .symbol = "_Z4stepPd", .name = "step", .port = "step", .launches = 3, .shadow = &shadow};
    ferry_record record = {.ferry_version = ferry_version(),
                           .world = 1,
                           .job = "7",
                           .host = "node",
                           .program = "app",
                           .device = "gpu",
                           .gpus = &(ferry_record_gpu){"GPU-0", "H100"},
                           .gpu_count = 1,
                           .kernel_hash = "hash",
                           .shadowing = true,
                           .finished = true,
                           .kernels = &kernel,
                           .kernel_count = 1};
    ferry_text text = {0};
    ferry_record_format(&record, &text);
    char *path = ferry_format("%s/%s", folder, name);
    ferry_status status = ferry_file_write(path, text.data, text.length);
    free(path);
    free(text.data);
    return status;
}

int main(int argc, char **argv)
{
    ferry_record_shadow_record differs = {.differed = 1,
                                          .unequal = 2,
                                          .failed = 2,
                                          .worst_ulp = 3,
                                          .ulps = {1, 0, 1},
                                          .first = {2, 5, "out[7]", "0.5", "0.75", NULL,
                                                    "block [0, 0, 0], thread [7, 0, 0]", NULL,
                                                    "unexplained", NULL}};
    return argc != 2 || ferry_folder_make(argv[1]) != FERRY_OK ||
           write_seed(argv[1], "match", (ferry_record_shadow_record){0}) != FERRY_OK ||
           write_seed(argv[1], "differs", differs) != FERRY_OK;
}
