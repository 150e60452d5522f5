#include "diff/readers/text/lines.h"

#include "base/log.h"
#include "diff/readers/text/numeral.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    BEHIND = 8, /* bytes before the next one that stay in the buffer */
    CAPACITY = 5 * FERRY_DIFF_LINE_HEAD,
    RANK_WITHIN = 200 /* bytes of the start of a line */
};

ferry_status ferry_diff_lines_open(const char *path, uint64_t size, ferry_ignores *ignores,
                                   ferry_diff_lines *lines)
{
    *lines =
        (ferry_diff_lines){.ignores = ignores,
                           .path = path,
                           .size = size,
                           .buffer = ferry_alloc(BEHIND + CAPACITY + FERRY_DIFF_NUMERAL_PADDING, 1),
                           .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    return lines->descriptor < 0
               ? ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", path, strerror(errno))
               : FERRY_OK;
}

void ferry_diff_lines_close(ferry_diff_lines *lines)
{
    if (lines->buffer && lines->descriptor >= 0) {
        close(lines->descriptor);
    }
    free(lines->buffer);
    lines->buffer = NULL;
}

static bool is_utf16(const char *head, size_t length)
{
    return length >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
}

static ferry_status check_text(const ferry_diff_lines *lines, const char *piece, size_t length)
{
    if (!lines->offset && is_utf16(piece, length)) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s is UTF-16 text\n  Convert it with iconv -f UTF-16 -t UTF-8.",
                          lines->path);
    }
    if (!lines->offset && length >= 2 && memcmp(piece, "\x1f\x8b", 2) == 0) {
        return ferry_fail(FERRY_UNSUPPORTED, "%s is compressed\n  Unpack it with gunzip.",
                          lines->path);
    }
    const char *nul = memchr(piece, 0, length);
    return nul ? ferry_fail(FERRY_INVALID,
                            "%s is not text: it has a NUL byte at offset %s\n"
                            "  If it is binary, leave it out of --text. If not, it is damaged.",
                            lines->path,
                            ferry_grouped(lines->offset + (uint64_t)(nul - piece)).digits)
               : FERRY_OK;
}

void ferry_diff_lines_fill(ferry_diff_lines *lines)
{
    char *start = lines->buffer + BEHIND;
    size_t held = (size_t)(lines->end - lines->at);
    memmove(lines->buffer, lines->at - BEHIND, BEHIND + held);
    lines->origin += lines->at - start;
    while (held < CAPACITY && !lines->ended) {
        ssize_t length =
            pread(lines->descriptor, start + held, CAPACITY - held, (off_t)lines->offset);
        if (length < 0 && errno == EINTR) {
            continue;
        }
        lines->status = length < 0 ? ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", lines->path,
                                                strerror(errno))
                                   : check_text(lines, start + held, (size_t)length);
        lines->ended = length <= 0 || lines->status != FERRY_OK;
        held += lines->ended ? 0 : (size_t)length;
        lines->offset += lines->ended ? 0 : (size_t)length;
    }
    start[held] = '\0';
    lines->at = start;
    lines->end = start + held;
    lines->line = NULL;
}

void ferry_diff_lines_rewind(ferry_diff_lines *lines, int rank)
{
    memset(lines->buffer, '\n', BEHIND);
    lines->at = lines->end = lines->buffer + BEHIND;
    lines->number = lines->offset = lines->ignored = 0;
    lines->ended = lines->status != FERRY_OK;
    lines->rank = rank;
    ferry_diff_lines_fill(lines);
    if (ferry_starts_with(lines->at, BYTE_ORDER_MARK)) {
        lines->at += strlen(BYTE_ORDER_MARK);
        lines->buffer[lines->at - lines->buffer - 1] = '\n';
    }
}

size_t ferry_diff_line_length(const char *line, size_t most)
{
    size_t length = strcspn(line, "\r\n");
    return length < most ? length : most;
}

/* The number at `at`, if one of `ends` follows it. */
static int read_rank(const char *at, const char *ends)
{
    char *end;
    long rank = ferry_diff_is_digit(*at) ? strtol(at, &end, 10) : -1;
    return rank >= 0 && rank < FERRY_DIFF_MOST_RANKS && strchr(ends, *end) ? (int)rank
                                                                           : FERRY_DIFF_NO_RANK;
}

/* By a launcher's tag, as in "3: ", "[3] " and "[1,3]<stdout>:", or by words such as "rank 3". */
static int rank_of(const char *line, size_t length)
{
    static const char *const words[] = {"rank", "process", "proc", "task", "pe"};
    const char *at = line + strspn(line, " ");
    const char *tag = *at == '[' ? memmem(line, length, "]<stdout>", strlen("]<stdout>")) : NULL;
    const char *comma = tag ? memrchr(line, ',', (size_t)(tag - line)) : NULL;
    int rank = comma        ? read_rank(comma + 1, "]")
               : *at == '[' ? read_rank(at + 1, "]")
                            : read_rank(at, ":");
    if (ferry_diff_is_digit(*at) && !ferry_starts_with(at + strspn(at, "0123456789"), ": ")) {
        rank = FERRY_DIFF_NO_RANK; /* a time of day, or a number alone */
    }
    for (; at < line + length && rank < 0; at++) {
        for (size_t i = 0; i < FERRY_COUNT_OF(words) && rank < 0; i++) {
            size_t letters = strlen(words[i]);
            if ((*at | 32) == *words[i] && !ferry_diff_is_letter(at[-1]) &&
                strncasecmp(at, words[i], letters) == 0) {
                rank = read_rank(at + letters + strspn(at + letters, " \t=:#["), " \t\r\n:,;/])");
            }
        }
    }
    return rank;
}

/* A pattern sees only the head of a line, and $ does not match where that is cut. */
static bool is_ignored(ferry_diff_lines *lines, size_t length)
{
    char *end = lines->buffer + (lines->at - lines->buffer) + length;
    char last = *end;
    *end = '\0';
    bool ignored =
        ferry_ignores_match(lines->ignores, lines->at, last && last != '\n' && last != '\r');
    *end = last;
    lines->ignored += ignored;
    return ignored;
}

static bool counts(ferry_diff_lines *lines)
{
    if (lines->rank == FERRY_DIFF_ALL_LINES && !lines->ignores->count) {
        return true;
    }
    size_t length = ferry_diff_line_length(lines->at, FERRY_DIFF_LINE_HEAD);
    if (lines->rank != FERRY_DIFF_ALL_LINES) {
        int rank = rank_of(lines->at, length < RANK_WITHIN ? length : RANK_WITHIN);
        if (rank >= 0) {
            lines->ranks[rank] = true;
        }
        if (rank != lines->rank) {
            return false;
        }
    }
    return !is_ignored(lines, length);
}

static void leave_line(ferry_diff_lines *lines)
{
    for (;;) {
        lines->at += *lines->at == '\n' ? 0 : strcspn(lines->at, "\r\n");
        if (lines->ended || lines->end - lines->at >= 2) {
            break;
        }
        ferry_diff_lines_fill(lines);
    }
    lines->at += !*lines->at ? 0 : *lines->at == '\r' && lines->at[1] == '\n' ? 2 : 1;
}

bool ferry_diff_lines_next(ferry_diff_lines *lines)
{
    do {
        if (lines->number) {
            leave_line(lines);
        }
        if (lines->end - lines->at < FERRY_DIFF_LINE_HEAD + FERRY_DIFF_LOOKAHEAD && !lines->ended) {
            ferry_diff_lines_fill(lines);
        }
        if (lines->at == lines->end) {
            return false;
        }
        lines->number++;
        lines->line = lines->at;
        lines->origin = 1 - (lines->at - lines->buffer);
    } while (!counts(lines));
    return true;
}

/* Returns the bytes that it read, or -1 for what is not text. */
static ssize_t look_at(const char *path)
{
    char head[4096];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = descriptor < 0 ? -1 : pread(descriptor, head, sizeof head, 0);
    if (descriptor >= 0) {
        close(descriptor);
    }
    bool text = !ferry_ends_with(path, ".bin") && !ferry_ends_with(path, ".raw");
    for (ssize_t i = 0; i < length; i++) {
        text &= (unsigned char)head[i] >= ' ' || (head[i] && strchr("\a\b\t\n\v\f\r\033", head[i]));
    }
    return text || (length > 3 && !head[2] != !head[3] && is_utf16(head, (size_t)length)) ? length
                                                                                          : -1;
}

bool ferry_diff_look_like_text(const char *a, const char *b)
{
    ssize_t lengths[] = {look_at(a), look_at(b)};
    return lengths[0] >= 0 && lengths[1] >= 0 && (lengths[0] || lengths[1]);
}
