#include "base/file.h"
#include "base/log.h"
#include "record/capture_piece.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define LEVEL 1
#define LONGEST_NAME 64

typedef struct {
    int descriptor;
    int error; /* the first, as errno has it; nothing is written after it */
    uint64_t room;
    ferry_piece *piece;
    ZSTD_CCtx *packer;
} writer;

static void add_text(ferry_text *index, const char *key, const char *value)
{
    ferry_text_printf(index, "\"%s\": ", key);
    ferry_text_add_json(index, value);
    ferry_text_add(index, ", ");
}

static void add_shape(ferry_text *index, const char *key, const unsigned shape[3])
{
    ferry_text_printf(index, "\"%s\": [%u, %u, %u], ", key, shape[0], shape[1], shape[2]);
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void format_index(const ferry_capture *capture, ferry_text *index)
{
    ferry_text_add(index, "{");
    add_text(index, "ferry", capture->ferry_version);
    add_text(index, "program", capture->program);
    add_text(index, "device", capture->device);
    add_text(index, "symbol", capture->symbol);
    if (capture->variety) {
        ferry_text_printf(index, "\"varied\": %d, ", (int)capture->variety);
    }
    add_shape(index, "grid", capture->grid);
    add_shape(index, "block", capture->block);
    add_shape(index, "cluster", capture->cluster);
    ferry_text_printf(index,
                      "\"rank\": %d, \"launch\": %" PRIu64 ", \"shared\": %u, \"cooperative\": %s, "
                      "\"argument_bytes\": %zu, \"code_bytes\": %zu, \"pointers\": %zu,\n"
                      "\"parameters\": [",
                      capture->rank, capture->launch, capture->shared, truth(capture->cooperative),
                      capture->argument_bytes, capture->code_bytes, capture->pointer_count);
    for (size_t i = 0; i < capture->parameter_count; i++) {
        ferry_text_printf(index, "%s[%u, %u]", i ? ", " : "", capture->parameters[i].offset,
                          capture->parameters[i].size);
    }
    ferry_text_add(index, "],\n\"regions\": [");
    for (size_t i = 0; i < capture->region_count; i++) {
        const ferry_capture_region *region = &capture->regions[i];
        ferry_text_add(index, i ? ",\n{" : "\n{");
        add_text(index, "variable", region->variable);
        ferry_text_printf(index,
                          "\"address\": %" PRIu64 ", \"size\": %" PRIu64
                          ", \"written\": %s, \"joined\": %s, \"stores\": %u}",
                          region->address, region->size, truth(region->written),
                          truth(region->joined), region->stores);
    }
    ferry_text_add(index, "]}\n");
}

/* A write past the limit on a file's size would kill the program with SIGXFSZ. */
static void put(writer *to, const void *bytes, size_t length)
{
    if (!to->error && length > to->room) {
        to->error = EFBIG;
    }
    if (!to->error && !ferry_file_write_all(to->descriptor, bytes, length)) {
        to->error = errno;
    }
    to->room -= length;
}

static void put_piece(writer *to, const char *plain, size_t length, bool shuffled)
{
    ferry_piece *piece = to->piece;
    if (shuffled) {
        ferry_piece_shuffle(plain, length, piece->shuffled);
    }
    size_t packed = ZSTD_compressCCtx(to->packer, piece->packed, FERRY_PIECE_PACKED_BYTES,
                                      shuffled ? piece->shuffled : plain, length, LEVEL);
    if (ZSTD_isError(packed)) {
        to->error = ENOMEM;
        return;
    }
    piece->header = (ferry_piece_header){(uint32_t)length, (uint32_t)packed, shuffled};
    ferry_hash hash = ferry_piece_hash(piece);
    memcpy(piece->packed + packed, hash.hex, FERRY_PIECE_HASH_BYTES);
    memcpy(piece->chain, hash.hex, FERRY_PIECE_HASH_BYTES);
    put(to, (char *)piece + offsetof(ferry_piece, header),
        sizeof piece->header + packed + FERRY_PIECE_HASH_BYTES);
}

static void put_part(writer *to, const void *bytes, size_t size)
{
    for (size_t at = 0; at < size && !to->error; at += FERRY_CAPTURE_PIECE_BYTES) {
        put_piece(to, (const char *)bytes + at, ferry_piece_length(size, at), false);
    }
}

static ferry_status put_capture(writer *to, const ferry_capture *capture, const ferry_text *index,
                                ferry_capture_mover *fetch, void *context)
{
    char *line =
        ferry_format(FERRY_CAPTURE_FORMAT " %d %zu\n", FERRY_CAPTURE_VERSION, index->length);
    memcpy(to->piece->chain, ferry_hash_bytes(line, strlen(line)).hex, FERRY_PIECE_HASH_BYTES);
    put(to, line, strlen(line));
    free(line);
    put_part(to, index->data, index->length);
    put_part(to, capture->arguments, capture->argument_bytes);
    put_part(to, capture->pointers, capture->pointer_count * sizeof *capture->pointers);
    put_part(to, capture->code, capture->code_bytes);
    for (size_t region = 0; region < capture->region_count; region++) {
        uint64_t size = capture->regions[region].size;
        for (uint64_t at = 0; at < size && !to->error; at += FERRY_CAPTURE_PIECE_BYTES) {
            size_t length = ferry_piece_length(size, at);
            ferry_status status = fetch(context, region, at, to->piece->plain, length);
            if (status != FERRY_OK) {
                return status;
            }
            put_piece(to, to->piece->plain, length, true);
        }
    }
    return FERRY_OK;
}

static bool is_plain(char letter)
{
    return isascii(letter) && (isalnum((unsigned char)letter) || letter == '_');
}

static char *name_stem(const ferry_capture *capture, const char *folder, const char *name)
{
    ferry_text stem = {0};
    ferry_text_printf(&stem, "%s/", folder);
    /* flux<double, 2> becomes flux_double_2. */
    size_t start = stem.length;
    for (size_t i = 0; name[i] && stem.length - start < LONGEST_NAME; i++) {
        if (is_plain(name[i])) {
            ferry_text_printf(&stem, "%s%c", i && !is_plain(name[i - 1]) ? "_" : "", name[i]);
        }
    }
    ferry_text_printf(&stem, ".launch-%" PRIu64, capture->launch);
    if (capture->rank >= 0) {
        ferry_text_printf(&stem, ".rank-%d", capture->rank);
    }
    return ferry_text_take(&stem);
}

/* Makes STEM+SUFFIX or, where that is taken, STEM.2+SUFFIX and so on. Returns as open does. */
static int create(const char *stem, const char *suffix, char **path)
{
    for (unsigned number = 1;; number++) {
        *path = number > 1 ? ferry_format("%s.%u%s", stem, number, suffix)
                           : ferry_format("%s%s", stem, suffix);
        int descriptor = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST) {
            return descriptor;
        }
        free(*path);
    }
}

/* Reserves the name first, since not every file system can rename without replacing. */
static int publish(const char *partial, const char *stem, char **path)
{
    char *reserved;
    int descriptor = create(stem, FERRY_CAPTURE_SUFFIX, &reserved);
    int error =
        descriptor < 0 || close(descriptor) != 0 || rename(partial, reserved) != 0 ? errno : 0;
    if (!error) {
        *path = reserved;
        return 0;
    }
    if (descriptor >= 0) {
        unlink(reserved);
    }
    free(reserved);
    return error;
}

static ferry_status write_file(const ferry_capture *capture, const ferry_text *index,
                               const char *stem, ferry_capture_mover *fetch, void *context,
                               char **path)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_FSIZE, &limit);
    writer to = {
        .room = limit.rlim_cur, .piece = malloc(sizeof *to.piece), .packer = ZSTD_createCCtx()};
    char *partial;
    to.descriptor = create(stem, FERRY_CAPTURE_PARTIAL_SUFFIX, &partial);
    ferry_status status = FERRY_OK;
    if (to.descriptor >= 0 && to.piece && to.packer) {
        status = put_capture(&to, capture, index, fetch, context);
    } else {
        to.error = to.descriptor < 0 ? errno : ENOMEM;
    }
    /* A network file system may say only now that it is full. */
    if (!to.error && fsync(to.descriptor) != 0 && errno != EINVAL) {
        to.error = errno;
    }
    if (to.descriptor >= 0 && close(to.descriptor) != 0 && !to.error) {
        to.error = errno;
    }
    if (status == FERRY_OK && !to.error) {
        to.error = publish(partial, stem, path);
    }
    if (status == FERRY_OK && to.error) {
        status = ferry_fail(FERRY_SYSTEM,
                            "cannot write %s" FERRY_CAPTURE_SUFFIX ": %s\n"
                            "  Choose a folder that has room, and that every node can write to.",
                            stem, strerror(to.error));
    }
    if (status != FERRY_OK && to.descriptor >= 0) {
        unlink(partial);
    }
    free(partial);
    ZSTD_freeCCtx(to.packer);
    free(to.piece);
    return status;
}

ferry_status ferry_capture_write(const ferry_capture *capture, const char *folder, const char *name,
                                 ferry_capture_mover *fetch, void *context, char **path)
{
    ferry_text index = {0};
    format_index(capture, &index);
    ferry_status status = ferry_folder_make(folder);
    if (status == FERRY_OK && (index.length > FERRY_CAPTURE_INDEX_BYTES ||
                               capture->pointer_count > FERRY_CAPTURE_POINTERS)) {
        status = ferry_fail(FERRY_TOO_LARGE,
                            "its %s allocations and %s pointers are more than a capture holds\n"
                            "  Capture it on a smaller input.",
                            ferry_grouped(capture->region_count).digits,
                            ferry_grouped(capture->pointer_count).digits);
    }
    if (status == FERRY_OK) {
        char *stem = name_stem(capture, folder, name);
        status = write_file(capture, &index, stem, fetch, context, path);
        free(stem);
    }
    free(index.data);
    return status;
}
