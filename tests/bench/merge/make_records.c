/* Writes the records that a large job would leave, with libferry.so's own writer.
 *
 *   make_records FOLDER profile|shadow|differs RANKS KERNELS
 *
 * Kernel K is launched 100 + K times on each rank. In a shadow every kernel has a port, and in
 * `differs` each of them fails on every rank: first in launch 2, but on the last rank in launch 1.
 */
#include "base/file.h"
#include "record/record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    ferry_record_shadow_record shadow;
    ferry_record_shape shape;
    char name[64], symbol[96], port[32], element[32], original[32], rust[32];
} parts;

#define SAY(text, ...) (snprintf(text, sizeof(text), __VA_ARGS__), text)

static void add_divergence(parts *own, int rank, bool first, uint64_t mix)
{
    ferry_record_shadow_record *shadow = &own->shadow;
    shadow->differed = shadow->compared - 1;
    shadow->unequal = shadow->failed = shadow->ulps[5] = 1 + mix % 4096;
    shadow->worst_absolute = shadow->worst_relative = 1e-12 * (double)(1 + mix % 9973);
    shadow->worst_ulp = (double)(257 + mix % 9973);
    shadow->first = (ferry_divergence){
        .launch = first ? 1 : 2,
        .sequence = first ? 1 : 2,
        .element = SAY(own->element, "out[%d]", rank),
        .original = SAY(own->original, "0.%llu", (unsigned long long)mix),
        .port = SAY(own->rust, "0.%llu", (unsigned long long)mix + 1),
        .explanation = "It still differs with no fused multiply-add on either side.",
    };
}

static ferry_record_kernel make_kernel(const char *kind, int rank, int ranks, int index, parts *own)
{
    uint64_t launches = 100 + (uint64_t)index;
    uint64_t mix = ((uint64_t)rank * 1000003 + (uint64_t)index) * UINT64_C(2654435761);
    uint64_t ns = launches * (40000000 / (1 + (uint64_t)index) + mix % 1000);
    ferry_record_kernel kernel = {
        .name = SAY(own->name, "hydro::sweep_%04d<double, 2>", index),
        .symbol = SAY(own->symbol, "_ZN5hydro10sweep_%04dIdLi2EEEvPT_PKS1_NS_4GridEi", index),
        .launches = launches,
        .registers = 32 + index % 64,
    };
    if (strcmp(kind, "profile") == 0) {
        own->shape = (ferry_record_shape){"(16, 64, 128), (32, 4, 2)", launches};
        kernel.shapes = &own->shape;
        kernel.shape_count = 1;
        kernel.nulls = "......";
        kernel.cpp_ns = ns;
        return kernel;
    }
    own->shadow = (ferry_record_shadow_record){.compared = launches,
                                               .effective = true,
                                               .values = launches << 24,
                                               .timed = launches,
                                               .original_ns = ns,
                                               .port_ns = ns + ns / 100,
                                               .copy_bytes = 1 << 28};
    if (strcmp(kind, "differs") == 0) {
        add_divergence(own, rank, rank == ranks - 1, mix);
    }
    kernel.port = SAY(own->port, "sweep_%04d", index);
    kernel.track = "safe";
    kernel.checked = "types";
    kernel.object = "/opt/hydro/bin/hydro";
    kernel.pairing = "5d41402abc4b2a76b9719d911017c592";
    kernel.port_registers = kernel.registers + 2;
    kernel.shadow = &own->shadow;
    return kernel;
}

static ferry_status write_record(const char *folder, int rank, int ranks,
                                 const ferry_record_kernel *kernels, int count)
{
    char host[32], uuid[48];
    bool shadowing = kernels[0].shadow != NULL;
    ferry_record record = {
        .ferry_version = ferry_version(),
        .rank = rank,
        .world = ranks,
        .job = "4711.0",
        .host = SAY(host, "node%04d", rank / 4),
        .pid = 1000 + rank,
        .program = "/opt/hydro/bin/hydro",
        .command = "hydro --input blast.in",
        .device = "gpu",
        .driver_version = 13000,
        .gpus = &(ferry_record_gpu){SAY(uuid, "GPU-%08x-0000-0000-0000-000000000000", rank),
                                    "Synthetic GPU"},
        .gpu_count = 1,
        .kernel_file = shadowing ? "/opt/hydro/port.ptx" : NULL,
        .kernel_hash = shadowing ? "7d793037a0760186574b0282f2f435e7" : NULL,
        .shadowing = shadowing,
        .finished = true,
        .kernels = kernels,
        .kernel_count = (size_t)count,
    };
    ferry_text text = {0};
    ferry_record_format(&record, &text);
    char *path = ferry_format("%s/rank-%d.%s" FERRY_RECORD_SUFFIX, folder, rank, host);
    FILE *file = fopen(path, "w");
    bool written = file && fputs(text.data, file) >= 0;
    if ((file && fclose(file) != 0) || !written) {
        perror(path);
        written = false;
    }
    free(path);
    free(text.data);
    return written ? FERRY_OK : FERRY_SYSTEM;
}

int main(int argc, char **argv)
{
    int ranks = argc == 5 ? (int)strtol(argv[3], NULL, 10) : 0;
    int count = argc == 5 ? (int)strtol(argv[4], NULL, 10) : 0;
    if (ranks < 1 || count < 1 || count > 9999) {
        fprintf(stderr, "usage: make_records FOLDER profile|shadow|differs RANKS KERNELS\n");
        return 2;
    }
    ferry_record_kernel *kernels = ferry_alloc((size_t)count, sizeof *kernels);
    parts *own = ferry_alloc((size_t)count, sizeof *own);
    ferry_status status = ferry_folder_make(argv[1]);
    for (int rank = 0; rank < ranks && status == FERRY_OK; rank++) {
        for (int i = 0; i < count; i++) {
            kernels[i] = make_kernel(argv[2], rank, ranks, i, &own[i]);
        }
        status = write_record(argv[1], rank, ranks, kernels, count);
    }
    free(own);
    free(kernels);
    return status == FERRY_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
