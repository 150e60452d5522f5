/* Lists of samples, chunk filters, maps and the progress bar. */
#include "base/file.h"
#include "diff/engine/outcome.h"
#include "diff/out/plot.h"
#include "diff/out/progress.h"
#include "diff/readers/hdf5/filter.h"
#include "unit/unit.h"

#include <fcntl.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static int by_rank(const void *a, const void *b)
{
    return ferry_diff_sample_precedes(b, a, true) - ferry_diff_sample_precedes(a, b, true);
}

UNIT_TEST(the_worst_samples_are_those_of_a_full_sort)
{
    ferry_diff_sample all[200];
    for (size_t limit = 1; limit < 40; limit++) {
        ferry_diff_samples list = {.limit = limit, .by_error = true};
        for (size_t i = 0; i < FERRY_COUNT_OF(all); i++) {
            all[i] = (ferry_diff_sample){.element = i * 7 % 200, .error = unit_random() % 20};
            ferry_diff_samples_offer(&list, &all[i]);
        }
        ferry_diff_samples_sort(&list);
        qsort(all, FERRY_COUNT_OF(all), sizeof *all, by_rank);
        UNIT_REQUIRE(list.count == limit);
        for (size_t i = 0; i < limit; i++) {
            CU_ASSERT(list.items[i].element == all[i].element);
        }
        free(list.items);
    }
}

static const char *decode(H5Z_filter_t filter, const void *stored, size_t length, size_t bytes)
{
    ferry_hdf5_decoder decoder = {.length = length};
    ferry_diff_buffer_reserve(&decoder.data, length, 1);
    memcpy(decoder.data.data, stored, length);
    const char *problem =
        ferry_hdf5_decode(&(ferry_hdf5_pipeline){1, {filter}, {0}, false}, bytes, &decoder);
    ferry_hdf5_decoder_free(&decoder);
    return problem ? problem : "sound";
}

UNIT_TEST(a_chunk_that_is_cut_or_of_another_length_is_refused)
{
    static const unsigned char zeros[4096];
    unsigned char stored[256];
    uLongf length = sizeof stored;
    UNIT_REQUIRE(compress(stored, &length, zeros, sizeof zeros) == Z_OK);
    UNIT_EQUAL(decode(H5Z_FILTER_DEFLATE, stored, length, 4096), "sound");
    UNIT_EQUAL(decode(H5Z_FILTER_DEFLATE, stored, length, 4097), "has the wrong length");
    UNIT_EQUAL(decode(H5Z_FILTER_DEFLATE, stored, length, 8), "does not inflate");
    for (size_t cut = 0; cut < length; cut++) {
        UNIT_EQUAL(decode(H5Z_FILTER_DEFLATE, stored, cut, 4096), "does not inflate");
    }
    UNIT_EQUAL(decode(H5Z_FILTER_FLETCHER32, zeros, 3, 0), "fails its checksum");
}

/* A cell of a map of 4 by 4, which the picture has at 512 pixels a side. */
static uint32_t colour_of(const png_image *image, const unsigned char *pixels, int row, int column)
{
    const unsigned char *at = pixels + 3 * ((144 + 128 * row) * image->width + 214 + 128 * column);
    return (uint32_t)at[0] << 16 | at[1] << 8 | at[2];
}

UNIT_TEST(a_map_shows_the_largest_error_along_the_short_axes)
{
    ferry_diff_map map =
        ferry_diff_map_make(&(ferry_diff_shape){FERRY_DIFF_SIMPLE, 3, {4, 2, 4}, 32});
    ferry_diff_map_mark(&map, (uint64_t[]){0, 0, 3}, 1e-2);
    ferry_diff_map_mark(&map, (uint64_t[]){0, 1, 3}, 1e-9);
    ferry_diff_map_mark(&map, (uint64_t[]){1, 1, 1}, 1e-9);
    ferry_diff_map_mark(&map, (uint64_t[]){2, 0, 0}, INFINITY);
    char *path;
    UNIT_REQUIRE(ferry_diff_map_draw(&map, ".", "run.h5 /x", &path) == FERRY_OK);
    png_image image = {.version = PNG_IMAGE_VERSION};
    UNIT_REQUIRE(png_image_begin_read_from_file(&image, path));
    unsigned char *pixels = ferry_alloc((size_t)image.width * image.height, 3);
    image.format = PNG_FORMAT_RGB;
    CU_ASSERT(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    CU_ASSERT(colour_of(&image, pixels, 3, 0) == 0xeeeeee);
    CU_ASSERT(colour_of(&image, pixels, 2, 0) == 0xe8112d);
    CU_ASSERT(colour_of(&image, pixels, 1, 1) == 0xfad750);
    CU_ASSERT(colour_of(&image, pixels, 0, 3) >> 16 < 0x40);
    free(pixels);
    free(path);
    free(map.errors);
}

static void show_progress_on(int descriptor)
{
    int kept = dup(STDERR_FILENO);
    dup2(descriptor, STDERR_FILENO);
    ferry_diff_progress_start();
    usleep(300000); /* a quick comparison shows none */
    ferry_diff_progress_enter((ferry_diff_share){0.5, 0.5}, "/rho\033");
    ferry_diff_progress_end();
    fputs("end", stderr);
    dup2(kept, STDERR_FILENO);
    close(kept);
}

static void expect_shown(int descriptor, const char *expected)
{
    char shown[128] = "";
    for (size_t length = 0; !ferry_ends_with(shown, "end"); length++) {
        UNIT_REQUIRE(length + 1 < sizeof shown && read(descriptor, shown + length, 1) == 1);
    }
    UNIT_EQUAL(shown, expected);
}

UNIT_TEST(progress_shows_on_a_terminal_and_nowhere_else)
{
    int ends[2], terminal = posix_openpt(O_RDWR | O_NOCTTY);
    UNIT_REQUIRE(terminal >= 0 && unlockpt(terminal) == 0 && pipe(ends) == 0);
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    show_progress_on(screen);
    expect_shown(terminal, "\r[###############               ]  50% /rho?\033[K\r\033[Kend");
    show_progress_on(ends[1]);
    expect_shown(ends[0], "end");
    close(ends[0]);
    close(ends[1]);
    close(screen);
    close(terminal);
}
