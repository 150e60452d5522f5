#include "diff/out/canvas.h"

#include "base/file.h"
#include "base/log.h"

#include <ctype.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* Past the signature, the header chunk, and the head and key of the text chunk. */
#define MAKER_OFFSET (8 + 25 + 8 + sizeof "Software")

static char maker[] = "ferry diff";

/* Seven rows of five dots, each row one digit in base 32. */
static const char *const glyphs[128] = {
    ['0'] = "ehjlphe", ['1'] = "4c4444e", ['2'] = "eh168gv", ['3'] = "eh161he", ['4'] = "26aiv22",
    ['5'] = "vgu11he", ['6'] = "68guhhe", ['7'] = "v124444", ['8'] = "ehhehhe", ['9'] = "ehhf12c",
    ['A'] = "4ahhvhh", ['B'] = "uhhuhhu", ['C'] = "ehggghe", ['D'] = "uhhhhhu", ['E'] = "vgguggv",
    ['F'] = "vgguggg", ['G'] = "ehgjhhf", ['H'] = "hhhvhhh", ['I'] = "e44444e", ['J'] = "11111he",
    ['K'] = "hikokih", ['L'] = "ggggggv", ['M'] = "hrlhhhh", ['N'] = "hppljjh", ['O'] = "ehhhhhe",
    ['P'] = "uhhuggg", ['Q'] = "ehhhlid", ['R'] = "uhhukih", ['S'] = "ehge1he", ['T'] = "v444444",
    ['U'] = "hhhhhhe", ['V'] = "hhhaaa4", ['W'] = "hhhllrh", ['X'] = "hha4ahh", ['Y'] = "hha4444",
    ['Z'] = "v1248gv", [' '] = "0000000", ['.'] = "00000cc", [','] = "0000448", ['-'] = "000e000",
    ['+'] = "044v440", ['_'] = "000000v", ['/'] = "11248gg", ['|'] = "4444444", [':'] = "0400040",
    ['='] = "00v0v00", ['?'] = "eh12404",
};

ferry_diff_canvas ferry_diff_canvas_make(int width, int height)
{
    size_t bytes = 3 * (size_t)width * (size_t)height;
    return (ferry_diff_canvas){width, height, memset(ferry_alloc(bytes, 1), 0xff, bytes)};
}

void ferry_diff_canvas_fill(ferry_diff_canvas *canvas, int x, int y, int width, int height,
                            uint32_t colour)
{
    for (int row = y > 0 ? y : 0; row < y + height && row < canvas->height; row++) {
        for (int column = x > 0 ? x : 0; column < x + width && column < canvas->width; column++) {
            memcpy(canvas->pixels + 3 * (row * canvas->width + column),
                   (unsigned char[]){colour >> 16, colour >> 8 & 255, colour & 255}, 3);
        }
    }
}

void ferry_diff_canvas_write(ferry_diff_canvas *canvas, int x, int y, double anchor,
                             const char *format, ...)
{
    ferry_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    ferry_text_vprintf(&text, format, arguments);
    va_end(arguments);
    x -= (int)(anchor * FERRY_DIFF_LETTER_WIDTH * (double)text.length);
    y -= FERRY_DIFF_LETTER_HEIGHT / 2;
    for (size_t i = 0; i < text.length; i++, x += FERRY_DIFF_LETTER_WIDTH) {
        int letter = toupper((unsigned char)text.data[i]);
        const char *glyph = glyphs[letter < 128 && glyphs[letter] ? letter : '?'];
        for (int dot = 0; dot < 35; dot++) {
            if (strtol((char[]){glyph[dot / 5], '\0'}, NULL, 32) >> (4 - dot % 5) & 1) {
                ferry_diff_canvas_fill(canvas, x + dot % 5 * 2, y + dot / 5 * 2, 2, 2, 0x202020);
            }
        }
    }
    free(text.data);
}

static void take_bytes(png_structp png, png_bytep bytes, size_t length)
{
    ferry_text_append(png_get_io_ptr(png), (const char *)bytes, length);
}

static bool encode(const ferry_diff_canvas *canvas, png_structp png, png_infop info,
                   ferry_text *bytes)
{
    if (setjmp(png_jmpbuf(png))) {
        return false;
    }
    png_set_write_fn(png, bytes, take_bytes, NULL);
    png_set_IHDR(png, info, (png_uint_32)canvas->width, (png_uint_32)canvas->height, 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_text software = {PNG_TEXT_COMPRESSION_NONE, .key = (char[]){"Software"}, .text = maker};
    png_set_text(png, info, &software, 1);
    png_write_info(png, info);
    for (int row = 0; row < canvas->height; row++) {
        png_write_row(png, canvas->pixels + 3 * row * canvas->width);
    }
    png_write_end(png, NULL);
    return true;
}

ferry_status ferry_diff_canvas_save(const ferry_diff_canvas *canvas, const char *path)
{
    if (ferry_file_is_foreign(path, MAKER_OFFSET, maker)) {
        return ferry_fail(FERRY_INVALID, "%s is in the way of its plot; give --plot another folder",
                          path);
    }
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    ferry_text bytes = {0};
    ferry_status status = info && encode(canvas, png, info, &bytes)
                              ? ferry_file_write(path, bytes.data, bytes.length)
                              : ferry_fail(FERRY_SYSTEM, "there is no memory to draw %s", path);
    png_destroy_write_struct(&png, &info);
    free(bytes.data);
    return status;
}
