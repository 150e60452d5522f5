#include "record/capture_piece.h"

#include "base/file.h"
#include "unit/unit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define REGIONS 2

/* A launch with a pointer among its arguments, and one in its first region. */
typedef struct {
    ferry_capture capture;
    ferry_capture_parameter parameter;
    ferry_capture_region regions[REGIONS];
    ferry_capture_pointer pointers[2];
    char arguments[8];
    char *memory[REGIONS];
    uint64_t delivered;
    size_t unreadable; /* the region at which fetching fails */
} sample;

static void make(sample *s, uint64_t size)
{
    *s = (sample){
        .capture = {"1",
                    "pro\"gram\n",
                    "GPU",
                    3,
                    "_Z4stepPd",
                    500,
                    {4, 5, 6},
                    {7, 8, 9},
                    .cluster = {2, 1, 1},
                    .shared = 1024,
                    .cooperative = true,
                    .parameters = &s->parameter,
                    .parameter_count = 1,
                    .arguments = s->arguments,
                    .argument_bytes = 8,
                    .code = "code",
                    .code_bytes = 5,
                    .regions = s->regions,
                    .region_count = REGIONS,
                    .pointers = s->pointers,
                    .pointer_count = 2},
        .parameter = {0, 8},
        .regions = {{0x1000, size, .written = true}, {0x7000000000, 13, .variable = "weights"}},
        .pointers = {{0, 1, size - 9, .delta = 5}, {FERRY_CAPTURE_NO_REGION, 0, 0, .delta = size}},
        .arguments = "1234567",
        .unreadable = REGIONS,
    };
    for (size_t region = 0; region < REGIONS; region++) {
        s->memory[region] = ferry_alloc(s->regions[region].size, 1);
        for (uint64_t i = 0; i < s->regions[region].size; i++) {
            s->memory[region][i] = (char)unit_random();
        }
    }
}

static void unmake(sample *s)
{
    free(s->memory[0]);
    free(s->memory[1]);
}

static ferry_status fetch(void *context, size_t region, uint64_t offset, char *bytes, size_t length)
{
    const sample *s = context;
    memcpy(bytes, s->memory[region] + offset, length);
    return region == s->unreadable ? FERRY_DRIVER : FERRY_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): a mover's signature
static ferry_status compare(void *context, size_t region, uint64_t offset, char *bytes,
                            size_t length)
{
    sample *s = context;
    CU_ASSERT(memcmp(bytes, s->memory[region] + offset, length) == 0);
    s->delivered += length;
    return FERRY_OK;
}

static ferry_status store(sample *s, ferry_text *contents)
{
    char *path = NULL;
    ferry_status status = ferry_capture_write(&s->capture, "out", "step", fetch, s, &path);
    if (status == FERRY_OK && contents) {
        status = ferry_file_read(path, "capture", SIZE_MAX / 2, contents);
    }
    free(path);
    return status;
}

static ferry_status load(sample *s, const char *bytes, size_t length)
{
    FILE *copy = fopen("copy", "wb");
    UNIT_REQUIRE(copy && fwrite(bytes, 1, length, copy) == length && fclose(copy) == 0);
    unit_log_clear();
    ferry_capture_file file;
    ferry_status status = ferry_capture_open("copy", &file);
    if (status == FERRY_OK) {
        status = ferry_capture_read_memory(&file, compare, s);
        ferry_capture_close(&file);
    }
    return status;
}

static size_t files_written(void)
{
    glob_t found = {0};
    glob("out/*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

UNIT_TEST(a_capture_reads_back_as_it_was_written)
{
    sample s;
    make(&s, 100);
    UNIT_REQUIRE(store(&s, NULL) == FERRY_OK);
    ferry_capture_file file;
    UNIT_REQUIRE(ferry_capture_open("out/step.launch-500.rank-3.capture", &file) == FERRY_OK);
    const ferry_capture *read = &file.capture;
    UNIT_EQUAL(read->program, "pro\"gram\n");
    UNIT_EQUAL(read->symbol, "_Z4stepPd");
    UNIT_EQUAL(read->code, "code");
    UNIT_EQUAL(read->arguments, "1234567");
    UNIT_EQUAL(read->regions[1].variable, "weights");
    CU_ASSERT(read->rank == 3 && read->launch == 500 && read->shared == 1024 && read->cooperative);
    CU_ASSERT(read->grid[2] == 6 && read->block[0] == 7 && read->cluster[0] == 2);
    CU_ASSERT(read->regions[0].written && !read->regions[1].written && !read->regions[0].variable);
    CU_ASSERT(read->regions[1].address == 0x7000000000);
    CU_ASSERT(read->pointer_count == 2 && !memcmp(read->pointers, s.pointers, sizeof s.pointers));
    ferry_capture_close(&file);
    unmake(&s);
}

UNIT_TEST(memory_of_any_size_reads_back)
{
    const uint64_t piece = FERRY_CAPTURE_PIECE_BYTES;
    const uint64_t sizes[] = {9, 63, 64, 65, 16 + unit_random() % 5000, piece, piece + 1};
    for (size_t i = 0; i < FERRY_COUNT_OF(sizes); i++) {
        sample s;
        ferry_text file;
        make(&s, sizes[i]);
        UNIT_REQUIRE(store(&s, &file) == FERRY_OK);
        CU_ASSERT(load(&s, file.data, file.length) == FERRY_OK);
        CU_ASSERT(s.delivered == sizes[i] + 13);
        free(file.data);
        unmake(&s);
    }
}

UNIT_TEST(shuffling_gathers_like_bytes_and_can_be_undone)
{
    char plain[300] = "", shuffled[300], back[300];
    for (size_t length = 0; length < sizeof plain; length++) {
        for (size_t i = 0; i < length; i++) {
            plain[i] = (char)unit_random();
        }
        ferry_piece_shuffle(plain, length, shuffled);
        ferry_piece_unshuffle(shuffled, length, back);
        bool right = memcmp(plain, back, length) == 0;
        for (size_t i = 0, words = length / 8; i < length; i++) {
            right &= shuffled[i < 8 * words ? i % 8 * words + i / 8 : i] == plain[i];
        }
        CU_ASSERT(right);
    }
}

UNIT_TEST(every_cut_and_every_changed_byte_is_refused)
{
    sample s;
    ferry_text file;
    make(&s, 40);
    UNIT_REQUIRE(store(&s, &file) == FERRY_OK);
    for (size_t at = 0; at < file.length; at++) {
        CU_ASSERT(load(&s, file.data, at) == FERRY_INVALID);
        UNIT_LOGGED("capture copy is cut short");
        char flip = (char)(1 << unit_random() % 8);
        file.data[at] = (char)(file.data[at] ^ flip);
        CU_ASSERT(load(&s, file.data, file.length) != FERRY_OK);
        UNIT_LOGGED("copy");
        file.data[at] = (char)(file.data[at] ^ flip);
    }
    CU_ASSERT(load(&s, file.data, file.length + 1) == FERRY_INVALID);
    UNIT_LOGGED("lies past the capture's end");
    CU_ASSERT(load(&s, file.data, file.length) == FERRY_OK);
    free(file.data);
    unmake(&s);
}

UNIT_TEST(a_sound_piece_of_another_capture_is_refused)
{
    sample s;
    ferry_text first, second;
    make(&s, 40);
    UNIT_REQUIRE(store(&s, &first) == FERRY_OK);
    s.memory[0][0]++;
    UNIT_REQUIRE(store(&s, &second) == FERRY_OK && first.length == second.length);
    memcpy(second.data + second.length - FERRY_PIECE_HASH_BYTES,
           first.data + first.length - FERRY_PIECE_HASH_BYTES, FERRY_PIECE_HASH_BYTES);
    CU_ASSERT(load(&s, second.data, second.length) == FERRY_INVALID);
    UNIT_LOGGED("fails its checksum");
    free(first.data);
    free(second.data);
    unmake(&s);
}

UNIT_TEST(pointers_that_leave_their_regions_are_refused)
{
    const ferry_capture_pointer wrong[] = {
        {.holder = REGIONS},
        {.target = REGIONS},
        {.offset = 33},
        {.offset = UINT64_MAX - 3},
        {.target = 1, .delta = 14},
        {.target = FERRY_CAPTURE_NO_REGION}, /* a function, outside a variable */
        {.holder = FERRY_CAPTURE_NO_REGION}, /* the same bytes as the next */
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(wrong); i++) {
        sample s;
        ferry_text file;
        make(&s, 40);
        s.pointers[0] = wrong[i];
        UNIT_REQUIRE(store(&s, &file) == FERRY_OK);
        CU_ASSERT(load(&s, file.data, file.length) == FERRY_INVALID);
        UNIT_LOGGED("its \"pointers\" is wrong");
        free(file.data);
        unmake(&s);
    }
}

UNIT_TEST(a_pointer_is_relocated_wherever_pieces_divide_it)
{
    sample s;
    make(&s, 40);
    const uint64_t bases[REGIONS] = {0, 0x1122334455667700}, moved = bases[1] + 5;
    char expected[40], bytes[40];
    memcpy(expected, s.memory[0], sizeof expected);
    memcpy(expected + 31, &moved, sizeof moved);
    for (size_t cut = 0; cut <= sizeof bytes; cut++) {
        memcpy(bytes, s.memory[0], sizeof bytes);
        ferry_capture_relocate(&s.capture, bases, 0, cut, bytes + cut, sizeof bytes - cut);
        CU_ASSERT(memcmp(bytes, s.memory[0], cut) == 0);
        ferry_capture_relocate(&s.capture, bases, 0, 0, bytes, cut);
        CU_ASSERT(memcmp(bytes, expected, sizeof bytes) == 0);
    }
    unmake(&s);
}

UNIT_TEST(a_write_replaces_nothing_and_a_failed_one_leaves_nothing)
{
    sample s;
    make(&s, 5000);
    CU_ASSERT(store(&s, NULL) == FERRY_OK && store(&s, NULL) == FERRY_OK);
    CU_ASSERT(access("out/step.launch-500.rank-3.2.capture", F_OK) == 0);

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, before.rlim_max});
    ferry_status status = store(&s, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    CU_ASSERT(status == FERRY_SYSTEM);
    UNIT_LOGGED("File too large");

    s.unreadable = 1;
    CU_ASSERT(store(&s, NULL) == FERRY_DRIVER);
    CU_ASSERT(files_written() == 2);
    unmake(&s);
}
