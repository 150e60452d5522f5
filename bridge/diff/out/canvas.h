/* A picture with rectangles and capital letters. */
#ifndef FERRY_DIFF_OUT_CANVAS_H
#define FERRY_DIFF_OUT_CANVAS_H

#include "base/status.h"

#include <stdint.h>

enum {
    FERRY_DIFF_LETTER_WIDTH = 12,
    FERRY_DIFF_LETTER_HEIGHT = 14
};

typedef struct {
    int width, height;
    unsigned char *pixels; /* RGB; free() them */
} ferry_diff_canvas;

/* White. */
ferry_diff_canvas ferry_diff_canvas_make(int width, int height);

/* Colours are 0xRRGGBB. What lies outside the picture is dropped. */
void ferry_diff_canvas_fill(ferry_diff_canvas *canvas, int x, int y, int width, int height,
                            uint32_t colour);

/* `anchor` is the part of the text that lies left of x: 0, 0.5 or 1. y is its middle. */
void ferry_diff_canvas_write(ferry_diff_canvas *canvas, int x, int y, double anchor,
                             const char *format, ...) FERRY_PRINTF(5, 6);

/* Replaces only a picture that ferry made. */
ferry_status ferry_diff_canvas_save(const ferry_diff_canvas *canvas, const char *path);

#endif
