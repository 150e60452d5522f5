/* What is packed is a line for each place, an empty line, and then the PTX. */
#include "program/probed_ports.h"

#include "kernel/trailer.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#define LEVEL 3

void ferry_probed_ports_write(const ferry_probed_ports *probed, ferry_text *file)
{
    ferry_text plain = {0};
    for (size_t i = 0; i < probed->places.count; i++) {
        ferry_text_printf(&plain, "%s\n", probed->places.items[i]);
    }
    ferry_text_printf(&plain, "\n%s", ferry_text_view(&probed->ptx));
    size_t room = ZSTD_compressBound(plain.length);
    ferry_text packed = {.data = ferry_alloc(room, 1)};
    packed.length = ZSTD_compress(packed.data, room, plain.data, plain.length, LEVEL);
    if (!ZSTD_isError(packed.length)) {
        ferry_trailer_add_probed(&packed, file);
    }
    free(packed.data);
    free(plain.data);
}

/* NULL if it cannot be unpacked. */
static char *unpack(const ferry_text *packed)
{
    unsigned long long size = ZSTD_getFrameContentSize(packed->data, packed->length);
    char *plain = size <= FERRY_KERNEL_FILE_LIMIT ? calloc(size + 1, 1) : NULL;
    if (plain && ZSTD_decompress(plain, size, packed->data, packed->length) != size) {
        free(plain);
        return NULL;
    }
    return plain;
}

bool ferry_probed_ports_read(const ferry_kernel_file *file, ferry_probed_ports *probed)
{
    *probed = (ferry_probed_ports){0};
    ferry_text packed = {0};
    ferry_trailer_probed(file, &packed);
    char *plain = packed.length ? unpack(&packed) : NULL;
    const char *at = plain;
    for (size_t length; at && (length = strcspn(at, "\n")); at += length + (at[length] != '\0')) {
        ferry_strings_printf(&probed->places, "%.*s", (int)length, at);
    }
    if (at && *at) {
        ferry_text_add(&probed->ptx, at + 1);
    }
    free(plain);
    free(packed.data);
    return probed->ptx.length;
}

void ferry_probed_ports_free(ferry_probed_ports *probed)
{
    free(probed->ptx.data);
    ferry_strings_free(&probed->places);
    *probed = (ferry_probed_ports){0};
}
