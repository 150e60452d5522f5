/* The capture reader. A changed byte fails a checksum, so an input that does not begin as a
 * capture does is taken for the parts of one, and is given sound pieces. */
#include "record/capture_index.h"
#include "record/capture_piece.h"

#include "fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LARGEST_PART 65536

static ferry_status deliver(void *context, size_t region, uint64_t offset, char *bytes,
                            size_t length)
{
    const ferry_capture *capture = context;
    REQUIRE(region < capture->region_count && offset + length <= capture->regions[region].size);
    uint64_t *bases = ferry_alloc(capture->region_count, sizeof *bases);
    char *exact = memcpy(ferry_alloc(length, 1), bytes, length);
    ferry_capture_relocate(capture, bases, (uint32_t)region, offset, exact, length);
    ferry_capture_relocate(capture, bases, FERRY_CAPTURE_NO_REGION, 0, capture->arguments,
                           capture->argument_bytes);
    free(exact);
    free(bases);
    return FERRY_OK;
}

static ferry_status read_file(const char *bytes, size_t length)
{
    int descriptor = memfd_create("capture", 0);
    REQUIRE(write(descriptor, bytes, length) == (ssize_t)length);
    char *path = ferry_format("/proc/self/fd/%d", descriptor);
    ferry_capture_file file;
    ferry_status status = ferry_capture_open(path, &file);
    if (status == FERRY_OK) {
        const ferry_capture *capture = &file.capture;
        for (size_t i = 0; i < capture->parameter_count; i++) {
            REQUIRE((size_t)capture->parameters[i].offset + capture->parameters[i].size <=
                    capture->argument_bytes);
        }
        REQUIRE(capture->code[capture->code_bytes] == '\0');
        status = ferry_capture_read_memory(&file, deliver, &file.capture);
        ferry_capture_close(&file);
    }
    free(path);
    close(descriptor);
    return status;
}

typedef struct {
    const char *next; /* the bytes for the parts; zeros follow them */
    size_t left;
    ferry_hash hash;
    ferry_text *file;
} sealer;

static void add_piece(sealer *to, uint64_t size, bool shuffled)
{
    static ferry_piece piece;
    static ZSTD_CCtx *packer;
    if (!size || size > LARGEST_PART) {
        return;
    }
    size_t given = size < to->left ? size : to->left;
    memcpy(memset(piece.plain, 0, size), to->next, given);
    to->next += given;
    to->left -= given;
    packer = packer ? packer : ZSTD_createCCtx();
    size_t packed =
        ZSTD_compressCCtx(packer, piece.packed, sizeof piece.packed, piece.plain, size, 1);
    memcpy(piece.chain, to->hash.hex, FERRY_PIECE_HASH_BYTES);
    piece.header = (ferry_piece_header){(uint32_t)size, (uint32_t)packed, shuffled};
    to->hash = ferry_piece_hash(&piece);
    ferry_text_append(to->file, (const char *)&piece.header, sizeof piece.header);
    ferry_text_append(to->file, piece.packed, packed);
    ferry_text_append(to->file, to->hash.hex, FERRY_PIECE_HASH_BYTES);
}

/* The index ends at the first NUL, and gives the sizes of the other parts. */
static void seal(const char *bytes, size_t length, ferry_text *file)
{
    size_t index_bytes = strnlen(bytes, length);
    ferry_text_printf(file, FERRY_CAPTURE_FORMAT " 1 %zu\n", index_bytes);
    sealer to = {bytes, length, ferry_hash_bytes(file->data, file->length), file};
    add_piece(&to, index_bytes, false);
    ferry_arena arena = {0};
    ferry_capture sizes = {0};
    if (!ferry_capture_index_read(bytes, index_bytes, &arena, &sizes)) {
        add_piece(&to, sizes.argument_bytes, false);
        add_piece(&to, sizes.pointer_count * sizeof *sizes.pointers, false);
        add_piece(&to, sizes.code_bytes, false);
        for (size_t i = 0; i < sizes.region_count; i++) {
            add_piece(&to, sizes.regions[i].size, true);
        }
    }
    ferry_arena_free(&arena);
}

ferry_status fuzz_read(const char *bytes, size_t length)
{
    if (length && *bytes == *FERRY_CAPTURE_FORMAT) {
        return read_file(bytes, length);
    }
    ferry_text file = {0};
    seal(bytes, length, &file);
    ferry_status status = read_file(ferry_text_view(&file), file.length);
    free(file.data);
    return status;
}
