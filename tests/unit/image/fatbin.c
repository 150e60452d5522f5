#include "program/binary/fatbin.h"

#include "unit/unit.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    PTX = 1,
    MACHINE_CODE = 2,
    PLAIN = 0,
    ZLIB = 0x1000,
    LZ4 = 0x2000,
    ZSTD = 0x8000,
    FIRST_IMAGE = 16,
    IMAGE_HEADER = 80
};

static void put(ferry_text *fatbin, size_t offset, uint64_t value, size_t size)
{
    memcpy(fatbin->data + offset, &value, size);
}

static void add_image(ferry_text *fatbin, int kind, unsigned architecture, int packing,
                      const char *code)
{
    if (!fatbin->data) {
        ferry_text_append(fatbin, "\x50\xed\x55\xba\1\0\x10\0\0\0\0\0\0\0\0", FIRST_IMAGE);
    }
    char image[IMAGE_HEADER + 256] = {0};
    char *payload = image + IMAGE_HEADER;
    size_t size = strlen(code) + 1, packed = size;
    if (packing == ZSTD) {
        packed = ZSTD_compress(payload, 256, code, size, 1);
    } else if (packing == LZ4) {
        packed = (size_t)LZ4_compress_default(code, payload, (int)size, 256);
    } else {
        memcpy(payload, code, size);
    }
    size_t at = fatbin->length, padded = (packed + 7) / 8 * 8;
    ferry_text_append(fatbin, image, IMAGE_HEADER + padded);
    put(fatbin, at, (uint64_t)kind, 2);
    put(fatbin, at + 4, IMAGE_HEADER, 4);
    put(fatbin, at + 8, padded, 8);
    put(fatbin, at + 16, packing ? packed : 0, 4);
    put(fatbin, at + 28, architecture, 4);
    put(fatbin, at + 40, 0x11 | (uint64_t)packing, 8);
    put(fatbin, at + 56, packing ? size : 0, 8);
    put(fatbin, 8, fatbin->length - FIRST_IMAGE, 8);
}

static void expect_ptx(const ferry_text *fatbin, unsigned architecture, const char *expected)
{
    ferry_text ptx;
    UNIT_REQUIRE(ferry_fatbin_read_ptx("app", fatbin->data, fatbin->length, architecture, &ptx) ==
                 FERRY_OK);
    UNIT_EQUAL(ptx.data, expected);
    CU_ASSERT_EQUAL(ptx.length, strlen(expected));
    free(ptx.data);
}

/* Frees the fatbin. */
static void expect_refusal(ferry_text *fatbin, const char *cause)
{
    ferry_text ptx;
    unit_log_clear();
    ferry_status status = ferry_fatbin_read_ptx("app", fatbin->data, fatbin->length, 90, &ptx);
    CU_ASSERT(status != FERRY_OK && status != FERRY_NOT_FOUND);
    CU_ASSERT_EQUAL(status == FERRY_TOO_LARGE, strstr(cause, "limit") != NULL);
    UNIT_LOGGED(cause);
    free(ferry_text_take(fatbin));
}

UNIT_TEST(ptx_is_read_plain_and_in_both_packings)
{
    const int packings[] = {PLAIN, LZ4, ZSTD};
    for (size_t i = 0; i < FERRY_COUNT_OF(packings); i++) {
        ferry_text fatbin = {0};
        add_image(&fatbin, MACHINE_CODE, 75, PLAIN, "\177ELF");
        add_image(&fatbin, PTX, 75, packings[i], ".version 9.0 ret; ret; ret; ret; ret; ret;");
        CU_ASSERT_EQUAL(ferry_fatbin_length(fatbin.data), fatbin.length);
        expect_ptx(&fatbin, 90, ".version 9.0 ret; ret; ret; ret; ret; ret;");
        free(fatbin.data);
    }
}

UNIT_TEST(the_newest_ptx_that_the_device_runs_is_chosen_else_the_oldest)
{
    ferry_text fatbin = {0};
    add_image(&fatbin, PTX, 120, ZSTD, "120");
    add_image(&fatbin, PTX, 75, PLAIN, "75");
    add_image(&fatbin, PTX, 86, LZ4, "86");
    add_image(&fatbin, PTX, 80, PLAIN, "80");
    add_image(&fatbin, MACHINE_CODE, 90, PLAIN, "90");
    expect_ptx(&fatbin, 90, "86");
    expect_ptx(&fatbin, 80, "80");
    expect_ptx(&fatbin, 120, "120");
    expect_ptx(&fatbin, 60, "75");
    free(fatbin.data);
}

UNIT_TEST(machine_code_alone_is_not_found_and_logs_nothing)
{
    ferry_text fatbin = {0}, ptx;
    add_image(&fatbin, MACHINE_CODE, 90, PLAIN, "\177ELF");
    CU_ASSERT_EQUAL(ferry_fatbin_read_ptx("app", fatbin.data, fatbin.length, 90, &ptx),
                    FERRY_NOT_FOUND);
    UNIT_EQUAL(unit_log(), "");
    free(fatbin.data);
}

UNIT_TEST(text_is_not_a_fatbin)
{
    CU_ASSERT_EQUAL(ferry_fatbin_length(""), 0);
    CU_ASSERT_EQUAL(ferry_fatbin_length("P"), 0);
    CU_ASSERT_EQUAL(ferry_fatbin_length(".version 9.0"), 0);
}

UNIT_TEST(each_kind_of_damage_and_each_limit_is_named)
{
    const struct {
        size_t offset, size;
        uint64_t value;
        const char *cause;
    } cases[] = {
        {0, 1, 0, "does not begin as a fatbin"},
        {4, 2, 2, "version 2"},
        {8, 8, 4096, "cut short"},
        {8, 8, 8, "ends inside the header"},
        {8, 8, UINT64_MAX, "limit of 4,294,967,296 bytes"},
        {FIRST_IMAGE + 4, 4, 0, "does not fit"},
        {FIRST_IMAGE + 8, 8, UINT64_MAX, "does not fit"},
        {FIRST_IMAGE + 16, 4, 4096, "does not unpack"},
        {FIRST_IMAGE + 40, 8, ZLIB, "neither zstd nor LZ4"},
        {FIRST_IMAGE + 56, 8, 100, "does not unpack"},
        {FIRST_IMAGE + 56, 8, FERRY_FATBIN_PTX_LIMIT + 1, "limit of 268,435,456 bytes of PTX"},
    };
    for (size_t i = 0; i < FERRY_COUNT_OF(cases); i++) {
        ferry_text fatbin = {0};
        add_image(&fatbin, PTX, 75, ZSTD, ".version 9.0");
        put(&fatbin, cases[i].offset, cases[i].value, cases[i].size);
        expect_refusal(&fatbin, cases[i].cause);
    }
}

UNIT_TEST(the_limit_on_images_is_exact)
{
    ferry_text fatbin = {0};
    for (int i = 0; i < FERRY_FATBIN_IMAGE_LIMIT; i++) {
        add_image(&fatbin, PTX, 75, PLAIN, "x");
    }
    expect_ptx(&fatbin, 90, "x");
    add_image(&fatbin, PTX, 75, PLAIN, "x");
    expect_refusal(&fatbin, "limit of 4,096 images");
}

UNIT_TEST(no_part_of_a_fatbin_passes_for_the_whole)
{
    ferry_text fatbin = {0}, ptx;
    add_image(&fatbin, PTX, 75, LZ4, ".version 9.0");
    add_image(&fatbin, PTX, 80, ZSTD, ".version 9.0");
    for (size_t length = 1; length < fatbin.length; length++) {
        char *part = memcpy(ferry_alloc(length, 1), fatbin.data, length);
        CU_ASSERT_EQUAL(ferry_fatbin_read_ptx("app", part, length, 90, &ptx), FERRY_INVALID);
        free(part);
    }
    free(fatbin.data);
}
