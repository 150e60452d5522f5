#include "base/log.h"
#include "record/capture_index.h"
#include "record/capture_piece.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ADVICE "\n  Copy it again, or capture the launch again."

typedef struct {
    ferry_capture_file *file;
    ferry_piece *piece;
    ZSTD_DCtx *unpacker;
} reader;

static ferry_status unreadable(const char *path, int error)
{
    return ferry_fail(FERRY_SYSTEM, "cannot read capture %s: %s", path, strerror(error));
}

static ferry_status damaged(const reader *from, off_t at, const char *how)
{
    return ferry_fail(FERRY_INVALID, "capture %s is damaged: what starts at byte %s %s" ADVICE,
                      from->file->path, ferry_grouped((uint64_t)at).digits, how);
}

static ferry_status get(const reader *from, void *bytes, size_t length)
{
    FILE *stream = from->file->stream;
    if (fread(bytes, 1, length, stream) == length) {
        return FERRY_OK;
    }
    if (ferror(stream)) {
        return unreadable(from->file->path, errno);
    }
    return ferry_fail(FERRY_INVALID, "capture %s is cut short, at %s bytes" ADVICE,
                      from->file->path, ferry_grouped((uint64_t)ftello(stream)).digits);
}

/* Checks the next piece, which must have `length` bytes, and unpacks it unless `plain` is NULL. */
static ferry_status get_piece(const reader *from, size_t length, char *plain)
{
    ferry_piece *piece = from->piece;
    const ferry_piece_header *header = &piece->header;
    off_t at = ftello(from->file->stream);
    ferry_status status = get(from, &piece->header, sizeof piece->header);
    if (status != FERRY_OK) {
        return status;
    }
    if (header->plain_bytes != length || header->packed_bytes > ZSTD_COMPRESSBOUND(length) ||
        header->shuffled > 1) {
        return damaged(from, at, "is not the piece that belongs there");
    }
    status = get(from, piece->packed, header->packed_bytes + FERRY_PIECE_HASH_BYTES);
    if (status != FERRY_OK) {
        return status;
    }
    ferry_hash hash = ferry_piece_hash(piece);
    if (memcmp(hash.hex, piece->packed + header->packed_bytes, FERRY_PIECE_HASH_BYTES) != 0) {
        return damaged(from, at, "fails its checksum");
    }
    memcpy(piece->chain, hash.hex, FERRY_PIECE_HASH_BYTES);
    if (plain && ZSTD_decompressDCtx(from->unpacker, header->shuffled ? piece->shuffled : plain,
                                     length, piece->packed, header->packed_bytes) != length) {
        return damaged(from, at, "cannot be unpacked");
    }
    if (plain && header->shuffled) {
        ferry_piece_unshuffle(piece->shuffled, length, plain);
    }
    return FERRY_OK;
}

/* The result is terminated. It grows as pieces arrive, so a size that lies takes no memory. */
static ferry_status get_part(const reader *from, size_t size, void *result)
{
    char *bytes = ferry_alloc(1, 1);
    ferry_status status = FERRY_OK;
    for (size_t at = 0; at < size && status == FERRY_OK; at += FERRY_CAPTURE_PIECE_BYTES) {
        size_t length = ferry_piece_length(size, at);
        char *grown = realloc(bytes, at + length + 1);
        if (!grown) {
            status = unreadable(from->file->path, ENOMEM);
            break;
        }
        bytes = grown;
        bytes[at + length] = '\0';
        status = get_piece(from, length, bytes + at);
    }
    if (status != FERRY_OK) {
        free(bytes);
        return status;
    }
    memcpy(result, &bytes, sizeof bytes);
    return FERRY_OK;
}

static ferry_status get_first_line(const reader *from, size_t *index_bytes)
{
    static const char format[] = FERRY_CAPTURE_FORMAT " ";
    const char *path = from->file->path;
    char line[64] = "";
    if (!fgets(line, sizeof line, from->file->stream) && ferror(from->file->stream)) {
        return unreadable(path, errno);
    }
    bool whole = ferry_ends_with(line, "\n");
    bool cut = !whole && feof(from->file->stream);
    if (!ferry_starts_with(line, format) && !(cut && ferry_starts_with(format, line))) {
        return ferry_fail(FERRY_INVALID, "%s is not a capture\n  ferry capture makes one.", path);
    }
    if (cut) {
        return get(from, line, 1);
    }
    char *end;
    unsigned long long version = strtoull(line + strlen(format), &end, 10);
    if (version > FERRY_CAPTURE_VERSION) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s is a capture of version %llu, and this ferry reads up to %d\n"
                          "  Use the ferry that wrote it, or a later one.",
                          path, version, FERRY_CAPTURE_VERSION);
    }
    *index_bytes = strtoull(end, &end, 10);
    if (!version || *end != '\n' || *index_bytes > FERRY_CAPTURE_INDEX_BYTES) {
        return damaged(from, 0, "is not a capture's first line");
    }
    memcpy(from->piece->chain, ferry_hash_bytes(line, strlen(line)).hex, FERRY_PIECE_HASH_BYTES);
    return FERRY_OK;
}

static ferry_status judge(const reader *from, const char *wrong)
{
    return wrong ? ferry_fail(FERRY_INVALID, "capture %s is damaged: its \"%s\" is wrong" ADVICE,
                              from->file->path, wrong)
                 : FERRY_OK;
}

static ferry_status get_description(const reader *from)
{
    ferry_capture_file *file = from->file;
    ferry_capture *capture = &file->capture;
    size_t index_bytes = 0;
    char *index = NULL;
    ferry_status status = get_first_line(from, &index_bytes);
    if (status == FERRY_OK) {
        status = get_part(from, index_bytes, &index);
    }
    if (status == FERRY_OK) {
        status = judge(from, ferry_capture_index_read(index, index_bytes, &file->arena, capture));
    }
    free(index);
    if (status == FERRY_OK) {
        status = get_part(from, capture->argument_bytes, &capture->arguments);
    }
    if (status == FERRY_OK) {
        status =
            get_part(from, capture->pointer_count * sizeof *capture->pointers, &capture->pointers);
    }
    if (status == FERRY_OK) {
        status = judge(from, ferry_capture_pointers_check(capture));
    }
    if (status == FERRY_OK) {
        status = get_part(from, capture->code_bytes, &capture->code);
    }
    if (status == FERRY_OK) {
        file->memory_at = ftello(file->stream);
        memcpy(file->memory_chain.hex, from->piece->chain, FERRY_PIECE_HASH_BYTES);
    }
    return status;
}

static ferry_status start(ferry_capture_file *file, reader *from)
{
    *from = (reader){file, malloc(sizeof *from->piece), ZSTD_createDCtx()};
    return from->piece && from->unpacker ? FERRY_OK : unreadable(file->path, ENOMEM);
}

static void finish(reader *from)
{
    ZSTD_freeDCtx(from->unpacker);
    free(from->piece);
}

/* Does not wait on a pipe, which could not be read twice. */
static ferry_status open_stream(const char *path, FILE **stream)
{
    struct stat about;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) {
        return unreadable(path, errno);
    }
    bool regular = fstat(descriptor, &about) == 0 && S_ISREG(about.st_mode);
    *stream = regular ? fdopen(descriptor, "rb") : NULL;
    if (!*stream) {
        close(descriptor);
        return regular
                   ? unreadable(path, ENOMEM)
                   : ferry_fail(FERRY_INVALID, "%s is not a capture: it is no plain file", path);
    }
    return FERRY_OK;
}

ferry_status ferry_capture_open(const char *path, ferry_capture_file *file)
{
    ferry_capture_file opened = {.path = ferry_strdup(path)};
    reader from;
    ferry_status status = start(&opened, &from);
    if (status == FERRY_OK) {
        status = open_stream(path, &opened.stream);
    }
    if (status == FERRY_OK) {
        status = get_description(&from);
    }
    finish(&from);
    if (status != FERRY_OK) {
        ferry_capture_close(&opened);
        return status;
    }
    *file = opened;
    return FERRY_OK;
}

static ferry_status get_region(const reader *from, size_t region, ferry_capture_mover *deliver,
                               void *context)
{
    uint64_t size = from->file->capture.regions[region].size;
    ferry_status status = FERRY_OK;
    for (uint64_t at = 0; at < size && status == FERRY_OK; at += FERRY_CAPTURE_PIECE_BYTES) {
        size_t length = ferry_piece_length(size, at);
        status = get_piece(from, length, deliver ? from->piece->plain : NULL);
        if (status == FERRY_OK && deliver) {
            status = deliver(context, region, at, from->piece->plain, length);
        }
    }
    return status;
}

ferry_status ferry_capture_read_memory(ferry_capture_file *file, ferry_capture_mover *deliver,
                                       void *context)
{
    reader from;
    ferry_status status = start(file, &from);
    if (status == FERRY_OK) {
        memcpy(from.piece->chain, file->memory_chain.hex, FERRY_PIECE_HASH_BYTES);
        status = fseeko(file->stream, file->memory_at, SEEK_SET) == 0
                     ? FERRY_OK
                     : unreadable(file->path, errno);
    }
    for (size_t i = 0; i < file->capture.region_count && status == FERRY_OK; i++) {
        status = get_region(&from, i, deliver, context);
    }
    off_t end = ftello(file->stream);
    if (status == FERRY_OK && fgetc(file->stream) != EOF) {
        status = damaged(&from, end, "lies past the capture's end");
    }
    finish(&from);
    return status;
}

void ferry_capture_close(ferry_capture_file *file)
{
    if (file->stream) {
        fclose(file->stream);
    }
    free(file->capture.arguments);
    free(file->capture.pointers);
    free((char *)file->capture.code);
    free(file->path);
    ferry_arena_free(&file->arena);
    *file = (ferry_capture_file){0};
}

void ferry_capture_relocate(const ferry_capture *capture, const uint64_t *bases, uint32_t holder,
                            uint64_t offset, char *bytes, size_t length)
{
    size_t first = 0;
    for (size_t past = capture->pointer_count; first < past;) {
        size_t middle = (first + past) / 2;
        const ferry_capture_pointer *pointer = &capture->pointers[middle];
        if (pointer->holder < holder ||
            (pointer->holder == holder && pointer->offset + sizeof(uint64_t) <= offset)) {
            first = middle + 1;
        } else {
            past = middle;
        }
    }
    for (size_t i = first; i < capture->pointer_count; i++) {
        const ferry_capture_pointer *pointer = &capture->pointers[i];
        if (pointer->holder != holder || pointer->offset >= offset + length) {
            break;
        }
        uint64_t address = pointer->delta;
        address += pointer->target == FERRY_CAPTURE_NO_REGION ? 0 : bases[pointer->target];
        /* Byte by byte, since a pointer can lie across two pieces. */
        for (uint64_t at = pointer->offset - offset, byte = 0; byte < sizeof address; byte++) {
            if (at + byte < length) {
                bytes[at + byte] = (char)(address >> 8 * byte);
            }
        }
    }
}
