#include "diff/out/plot.h"

#include "base/file.h"
#include "base/hash.h"
#include "diff/out/canvas.h"

#include <ctype.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 512, /* of the map, in pixels and at most in cells */
    LEFT = 150,
    TOP = 80,
    BAR = LEFT + SIDE + 30,
    BAR_HEIGHT = 240,
    WIDTH = BAR + 190,
    MATCHES = 0xeeeeee,
    WILD = 0xe8112d,
    INK = 0x202020
};

ferry_diff_map ferry_diff_map_make(const ferry_diff_shape *shape)
{
    int longest = shape->rank - 1, second = -1;
    for (int d = shape->rank - 2; d >= 0; d--) {
        if (shape->size[d] > shape->size[longest]) {
            second = shape->size[longest] > 1 ? longest : -1;
            longest = d;
        } else if (shape->size[d] > (second < 0 ? 1 : shape->size[second])) {
            second = d;
        }
    }
    ferry_diff_map map = {
        .axes = {second < longest ? second : longest, second < longest ? longest : second}};
    for (int i = 0; i < 2; i++) {
        map.sizes[i] = map.axes[i] < 0 ? 1 : shape->size[map.axes[i]];
        map.steps[i] = (map.sizes[i] + SIDE - 1) / SIDE;
        map.cells[i] = (map.sizes[i] + map.steps[i] - 1) / map.steps[i];
    }
    map.errors = ferry_alloc(map.cells[0] * map.cells[1], sizeof *map.errors);
    return map;
}

static void raise_cell(const ferry_diff_map *map, size_t cell, uint64_t bits)
{
    uint64_t held = atomic_load_explicit(&map->errors[cell], memory_order_relaxed);
    while (held < bits && !atomic_compare_exchange_weak(&map->errors[cell], &held, bits)) {
    }
}

void ferry_diff_map_mark(const ferry_diff_map *map, const uint64_t *point, double error)
{
    size_t row = map->axes[0] < 0 ? 0 : point[map->axes[0]] / map->steps[0];
    uint64_t bits;
    memcpy(&bits, &error, sizeof bits);
    raise_cell(map, row * map->cells[1] + point[map->axes[1]] / map->steps[1], bits + 1);
}

void ferry_diff_map_pack(const ferry_diff_map *map, ferry_text *bytes)
{
    size_t count = map->cells[0] * map->cells[1];
    for (size_t cell = 0; cell <= count; cell++) {
        uint64_t entry[] = {cell, cell < count ? map->errors[cell] : 0};
        if (entry[1] || cell == count) {
            ferry_text_append(bytes, (const char *)entry, sizeof entry);
        }
    }
}

const char *ferry_diff_map_unpack(const ferry_diff_map *map, const char *bytes)
{
    for (uint64_t entry[2];;) {
        memcpy(entry, bytes, sizeof entry);
        bytes += sizeof entry;
        if (!entry[1]) {
            return bytes;
        }
        raise_cell(map, entry[0], entry[1]);
    }
}

/* Negative where all values pass. */
static double error_in(const ferry_diff_map *map, size_t cell)
{
    uint64_t bits = map->errors[cell];
    double error = -1;
    if (bits--) {
        memcpy(&error, &bits, sizeof error);
    }
    return error;
}

/* The powers of ten at the ends of the scale. */
typedef struct {
    int low, high;
} scale;

static scale scale_of(const ferry_diff_map *map)
{
    double least = INFINITY, most = 0;
    for (size_t cell = 0; cell < map->cells[0] * map->cells[1]; cell++) {
        double error = error_in(map, cell);
        if (error > 0 && isfinite(error)) {
            least = fmin(least, error);
            most = fmax(most, error);
        }
    }
    return most > 0 ? (scale){(int)floor(log10(least)), (int)floor(log10(most)) + 1}
                    : (scale){0, 1};
}

/* Darkens all the way from 0 to 1, so that it also reads in grey. */
static uint32_t shade(double level)
{
    static const double stops[][3] = {
        {250, 215, 80}, {110, 195, 100}, {30, 145, 145}, {50, 85, 150}, {45, 10, 80}};
    double position = fmin(fmax(level, 0), 1) * 3.999;
    int stop = (int)position;
    uint32_t colour = 0;
    for (int i = 0; i < 3; i++) {
        colour =
            colour << 8 |
            (uint32_t)(stops[stop][i] + (position - stop) * (stops[stop + 1][i] - stops[stop][i]));
    }
    return colour;
}

static void draw_cells(const ferry_diff_map *map, scale range, int height,
                       ferry_diff_canvas *canvas)
{
    ferry_diff_canvas_fill(canvas, LEFT - 1, TOP - 1, SIDE + 2, height + 2, INK);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < SIDE; x++) {
            double error =
                error_in(map, (size_t)y * map->cells[0] / (size_t)height * map->cells[1] +
                                  (size_t)x * map->cells[1] / SIDE);
            uint32_t colour = error < 0 ? MATCHES
                              : isinf(error)
                                  ? WILD
                                  : shade((log10(error) - range.low) / (range.high - range.low));
            ferry_diff_canvas_fill(canvas, LEFT + x, TOP + y, 1, 1, colour);
        }
    }
    int below = TOP + height + 16;
    ferry_diff_canvas_write(canvas, LEFT, below, 0, "0");
    ferry_diff_canvas_write(canvas, LEFT + SIDE / 2, below, 0.5, "axis %d", map->axes[1]);
    ferry_diff_canvas_write(canvas, LEFT + SIDE, below, 1, "%.10g", (double)map->sizes[1] - 1);
    if (map->axes[0] >= 0) {
        ferry_diff_canvas_write(canvas, LEFT - 8, TOP + 7, 1, "0");
        ferry_diff_canvas_write(canvas, LEFT - 8, TOP + height / 2, 1, "axis %d", map->axes[0]);
        ferry_diff_canvas_write(canvas, LEFT - 8, TOP + height - 7, 1, "%.10g",
                                (double)map->sizes[0] - 1);
    }
}

static void draw_legend(scale range, ferry_diff_canvas *canvas)
{
    int decades = range.high - range.low;
    for (int y = 0; y <= BAR_HEIGHT; y++) {
        ferry_diff_canvas_fill(canvas, BAR, TOP + y, 22, 1, shade(1 - (double)y / BAR_HEIGHT));
    }
    for (int i = 0; i <= decades; i += (decades + 7) / 8) {
        int y = TOP + i * BAR_HEIGHT / decades;
        ferry_diff_canvas_fill(canvas, BAR + 22, y, 6, 1, INK);
        ferry_diff_canvas_write(canvas, BAR + 34, y, 0, "1e%+03d", range.high - i);
    }
    for (int i = 0; i < 2; i++) {
        int y = TOP + BAR_HEIGHT + 40 + 30 * i;
        ferry_diff_canvas_fill(canvas, BAR, y - 11, 22, 22, i ? MATCHES : WILD);
        ferry_diff_canvas_write(canvas, BAR + 34, y, 0, i ? "matches" : "NaN or Inf");
    }
}

/* Different titles get different names, and none leaves the folder. */
static char *name_for(const char *folder, const char *title)
{
    ferry_text name = {0};
    ferry_text_printf(&name, "%s/", folder);
    size_t start = name.length;
    for (const char *at = title; *at && name.length - start < 160; at++) {
        if (isalnum((unsigned char)*at)) {
            ferry_text_append(&name, at, 1);
        } else if (name.length > start && name.data[name.length - 1] != '_') {
            ferry_text_add(&name, "_");
        }
    }
    ferry_text_printf(&name, "-%.8s.png", ferry_hash_bytes(title, strlen(title)).hex);
    return ferry_text_take(&name);
}

ferry_status ferry_diff_map_draw(const ferry_diff_map *map, const char *folder, const char *title,
                                 char **path)
{
    enum {
        ROOM = (WIDTH - 40) / FERRY_DIFF_LETTER_WIDTH - 3
    };
    int height = (int)fmax(64, fmin(SIDE, SIDE * (double)map->sizes[0] / (double)map->sizes[1]));
    height = map->axes[0] >= 0 && (size_t)height < map->cells[0] ? (int)map->cells[0] : height;
    ferry_diff_canvas canvas = ferry_diff_canvas_make(WIDTH, TOP + (int)fmax(height, 300) + 45);
    size_t cut = strlen(title) > ROOM ? strlen(title) - ROOM : 0;
    ferry_diff_canvas_write(&canvas, 20, 22, 0, "%s%s", cut ? "..." : "", title + cut);
    ferry_diff_canvas_write(&canvas, 20, 48, 0, "largest |a - b| of the values that differ");
    scale range = scale_of(map);
    draw_cells(map, range, height, &canvas);
    draw_legend(range, &canvas);
    char *name = name_for(folder, title);
    ferry_status status = ferry_diff_canvas_save(&canvas, name);
    free(canvas.pixels);
    if (status != FERRY_OK) {
        free(name);
        return status;
    }
    *path = name;
    return FERRY_OK;
}
