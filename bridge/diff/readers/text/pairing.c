#include "diff/readers/text/pairing.h"

#include "base/wording.h"
#include "diff/out/progress.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_REREAD_BYTES ((uint64_t)1 << 34)

/* A rule for a path might be meant for some of a mixed field's numbers, and be stricter. */
static ferry_tolerance narrow(const ferry_rules *rules, ferry_tolerance tolerance)
{
    tolerance.of_largest = 0;
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i].path && !rules->items[i].exclude) {
            return (ferry_tolerance){0};
        }
    }
    return tolerance;
}

static ferry_diff_text_values *open_values(ferry_diff_pairing *self, ferry_diff_text_field *field)
{
    ferry_diff_text_values *values = field->user = ferry_alloc(1, sizeof *values);
    const ferry_tolerance *given = ferry_diff_walk_rules(self->walk, field->path, NULL);
    if (given) {
        ferry_tolerance tolerance = field->mixed ? narrow(&self->walk->job->rules, *given) : *given;
        values->series = ferry_diff_series_open(self->walk, field->path, &tolerance);
        values->absolute = tolerance.absolute;
    }
    return values;
}

static void flush(ferry_diff_text_values *values)
{
    if (values->count) {
        ferry_diff_series_numbers(values->series, values->batch->values[0],
                                  values->batch->values[1], values->batch->spots, values->count);
        values->count = 0;
    }
}

static void add_pair(ferry_diff_text_values *values, ferry_diff_spot spot, double x, double y)
{
    if (!values->batch) {
        values->batch = ferry_alloc(1, sizeof *values->batch);
    }
    values->batch->values[0][values->count] = x;
    values->batch->values[1][values->count] = y;
    values->batch->spots[values->count] = spot;
    if (++values->count == FERRY_DIFF_TEXT_BATCH) {
        flush(values);
    }
}

static bool same_bytes(const char *a, size_t a_length, const char *b, size_t b_length)
{
    return a_length == b_length && (a_length == 1 ? *a == *b : memcmp(a, b, a_length) == 0);
}

/* Short decimals are equal if their parts are. */
static bool same_parts(const ferry_diff_numeral *a, const ferry_diff_numeral *b)
{
    return a->mantissa == b->mantissa && a->exponent == b->exponent && a->negative == b->negative &&
           a->hexadecimal == b->hexadecimal &&
           ((a->digits <= DBL_DECIMAL_DIG && a->digits == b->digits) ||
            same_bytes(a->text, a->length, b->text, b->length));
}

/* 1.01 is within 0.01 of 1.00, although their nearest doubles are not. */
static double undo_rounding(double x, double y, double absolute)
{
    double excess = fabs(x - y) - absolute;
    double rounding = DBL_EPSILON * (fabs(x) + fabs(y));
    return x != y && fabs(excess) <= rounding ? y + copysign(1, x - y) * (excess + rounding) : y;
}

/* Returns false if they differ in a way that no tolerance can excuse. */
static bool compare_numbers(ferry_diff_pairing *self, ferry_diff_text_values *values,
                            ferry_diff_spot spot, const ferry_diff_numeral *a,
                            const ferry_diff_numeral *b)
{
    bool finite = a->kind <= FERRY_DIFF_REAL && b->kind <= FERRY_DIFF_REAL;
    bool whole = a->kind == FERRY_DIFF_WHOLE && b->kind == FERRY_DIFF_WHOLE;
    int digits = a->digits < b->digits ? a->digits : b->digits;
    if (finite && !whole) {
        ferry_wording_widen_digits(self->seen.digits, digits, digits);
    }
    if (finite && !self->surveying && same_parts(a, b)) {
        values->same++;
        return true;
    }
    if (whole && (a->digits || b->digits) && !ferry_diff_numeral_equal(a, b)) {
        values->integers_differ = true;
        return false;
    }
    double x = ferry_diff_numeral_value(a), y = ferry_diff_numeral_value(b);
    bool too_large =
        (isinf(x) && a->kind <= FERRY_DIFF_REAL) || (isinf(y) && b->kind <= FERRY_DIFF_REAL);
    if (too_large) {
        bool equal = ferry_diff_numeral_equal(a, b);
        values->same += equal;
        return equal;
    }
    /* Numbers that differ beyond a double's digits are put one step apart. */
    if (x == y && finite && a->negative == b->negative && !same_parts(a, b) &&
        !ferry_diff_numeral_equal(a, b)) {
        if (!ferry_diff_series_tolerates(values->series)) {
            return false;
        }
        y = nextafter(x, copysign(x ? 0 : 1, x));
    } else if (values->absolute > 0 && a->digits < DBL_DIG && b->digits < DBL_DIG) {
        y = undo_rounding(x, y, values->absolute);
    }
    add_pair(values, spot, x, y);
    return true;
}

static void note_words(ferry_diff_pairing *self, ferry_diff_spot spot,
                       const ferry_diff_token *first, const char *a, const char *b)
{
    if (!self->seen.other_line) {
        self->seen.other_line = self->sides[1].number + !self->sides[1].number;
        if (first) {
            self->seen.run_together = ferry_diff_token_runs_together(first);
            ferry_diff_caption_of_word(&self->sides[0], first, &self->seen.caption);
        }
    }
    ferry_diff_series_unlike(self->words, spot, a, b);
}

/* Gives `room`, or what stands in the place of a text. */
static const char *quote(const char *text, size_t length, char room[FERRY_DIFF_SERIES_SHOWN])
{
    size_t most = FERRY_DIFF_SERIES_SHOWN - sizeof "\"...\"";
    while (length > most && most && (text[most] & 0xc0) == 0x80) {
        most--;
    }
    char *end = mempcpy(mempcpy(room, "\"", 1), text, length < most ? length : most);
    const char *close = length > most ? "...\"" : "\"";
    memcpy(end, close, strlen(close) + 1);
    return length ? room : "the end of the line";
}

/* `values` are those of the first token, if it has a field. */
static void note_tokens(ferry_diff_pairing *self, ferry_diff_text_values *values,
                        ferry_diff_spot spot, const ferry_diff_token *tokens)
{
    /* Of long ones, it is the part that differs that is shown. */
    size_t skip = 0, keep = FERRY_DIFF_SERIES_SHOWN / 2;
    while (skip + keep < tokens[0].length && skip + keep < tokens[1].length &&
           memcmp(tokens[0].text + skip, tokens[1].text + skip, keep + 1) == 0 &&
           tokens[0].length - skip > FERRY_DIFF_SERIES_SHOWN - 8) {
        skip++;
    }
    char rooms[2][FERRY_DIFF_SERIES_SHOWN];
    const char *a = quote(tokens[0].text + skip, tokens[0].length - skip, rooms[0]);
    const char *b = quote(tokens[1].text + skip, tokens[1].length - skip, rooms[1]);
    if (values && tokens[1].kind != FERRY_DIFF_LINE_END) {
        ferry_diff_series_unlike(values->series, spot, a, b);
    } else {
        note_words(self, spot, tokens, a, b);
    }
}

/* Returns false if they are of unlike kinds, since the rest of the line is then out of step.
 */
static bool compare_tokens(ferry_diff_pairing *self, ferry_diff_text_values *values,
                           const ferry_diff_token *tokens)
{
    const ferry_diff_token *a = &tokens[0], *b = &tokens[1];
    ferry_diff_spot spot = {self->sides[0].number, a->column};
    bool alike;
    if (values && !values->series && b->kind != FERRY_DIFF_LINE_END) {
        return true;
    }
    if (values && a->kind == FERRY_DIFF_NUMERAL && b->kind == FERRY_DIFF_NUMERAL) {
        alike = compare_numbers(self, values, spot, &a->number, &b->number);
    } else if (values && a->kind == FERRY_DIFF_STARS && b->kind == FERRY_DIFF_STARS) {
        self->seen.overflow = self->seen.overflows++ ? self->seen.overflow : spot;
        alike = true;
    } else {
        alike = a->kind == b->kind && same_bytes(a->text, a->length, b->text, b->length);
    }
    if (!alike) {
        note_tokens(self, values, spot, tokens);
    }
    return a->kind == b->kind || a->kind == FERRY_DIFF_STARS || b->kind == FERRY_DIFF_STARS;
}

/* Reads a token of the first file. Returns the values of its field, if it has one. */
static ferry_diff_text_values *read_first(ferry_diff_pairing *self, ferry_diff_token *token)
{
    ferry_diff_lines *lines = &self->sides[0];
    ferry_diff_token_read(lines, token);
    if (token->kind == FERRY_DIFF_NUMERAL ||
        (token->kind == FERRY_DIFF_STARS &&
         ferry_diff_layout_is_overflow(&self->layout, lines, token))) {
        ferry_diff_text_field *field = ferry_diff_layout_number(&self->layout, lines, token);
        return field->user ? field->user : open_values(self, field);
    }
    ferry_diff_layout_other(&self->layout, lines, token);
    return NULL;
}

static bool is_comma(const ferry_diff_token *token)
{
    return token->kind == FERRY_DIFF_MARK && *token->text == ',';
}

/* A short cut, for every other token of a CSV. */
static void pass_commas(ferry_diff_pairing *self)
{
    if (*self->sides[0].at == ',' && *self->sides[1].at == ',') {
        ferry_diff_layout_comma(&self->layout);
        self->sides[0].at++;
        self->sides[1].at++;
    }
}

/* Between tabs alone, a further tab is an empty cell. */
static void compare_tabs(ferry_diff_pairing *self, const ferry_diff_token *tokens)
{
    if (tokens[0].tabs != tokens[1].tabs && tokens[0].tabs >= 0 && tokens[1].tabs >= 0 &&
        tokens[0].kind != FERRY_DIFF_LINE_END && tokens[1].kind != FERRY_DIFF_LINE_END &&
        (tokens[0].tabs > 1 || tokens[1].tabs > 1 || tokens[0].column <= 2)) {
        bool first = tokens[0].tabs > tokens[1].tabs;
        note_words(self, (ferry_diff_spot){self->sides[0].number, tokens[0].column}, tokens,
                   first ? "an empty cell" : "none", first ? "none" : "an empty cell");
    }
}

/* Where one side has a repeat, as in 3*1.5, its number stays while the other side reads on, past
 * one comma at a time. */
static void compare_line(ferry_diff_pairing *self)
{
    ferry_diff_token tokens[2];
    ferry_diff_text_values *values = NULL;
    uint64_t left[2] = {0};
    tokens[0].kind = tokens[1].kind = FERRY_DIFF_LINE_END;
    do {
        if (!left[0] && !left[1]) {
            pass_commas(self);
        }
        if (!left[0]) {
            values = read_first(self, &tokens[0]);
            values = left[1] && is_comma(&tokens[0]) ? read_first(self, &tokens[0]) : values;
        }
        if (!left[1] && tokens[0].kind == FERRY_DIFF_WORD &&
            ferry_diff_token_pass(&self->sides[1], &tokens[0])) {
            tokens[1].kind = FERRY_DIFF_MARK; /* whatever it was, the line goes on */
            continue;
        }
        if (!left[1]) {
            ferry_diff_token_read(&self->sides[1], &tokens[1]);
            if (left[0] && is_comma(&tokens[1])) {
                ferry_diff_token_read(&self->sides[1], &tokens[1]);
            }
        }
        if (!left[0] && !left[1]) {
            compare_tabs(self, tokens);
        }
        if (!compare_tokens(self, values, tokens)) {
            break;
        }
        if (tokens[0].repeats + tokens[1].repeats == 2) {
            continue;
        }
        for (int side = 0; side < 2; side++) {
            left[side] = left[side] ? left[side] : tokens[side].repeats;
        }
        uint64_t both = left[0] < left[1] ? left[0] : left[1];
        left[0] -= both;
        left[1] -= both;
    } while (tokens[0].kind != FERRY_DIFF_LINE_END && tokens[1].kind != FERRY_DIFF_LINE_END);
    while (tokens[0].kind != FERRY_DIFF_LINE_END) {
        read_first(self, &tokens[0]);
    }
    self->seen.widest = tokens[0].column > self->seen.widest ? tokens[0].column : self->seen.widest;
}

/* One file has ended. Blank lines may follow in the other. */
static void compare_rest(ferry_diff_pairing *self, int side)
{
    ferry_diff_lines *lines = &self->sides[side];
    do {
        ferry_diff_token token = {0};
        ferry_diff_token_read(lines, &token);
        if (token.kind != FERRY_DIFF_LINE_END) {
            char room[FERRY_DIFF_SERIES_SHOWN];
            const char *texts[2] = {"the end of the text", "the end of the text"};
            texts[side] = quote(token.text, ferry_diff_line_length(token.text, SIZE_MAX), room);
            note_words(
                self,
                (ferry_diff_spot){self->sides[0].number + (uint64_t)side, side ? 1 : token.column},
                side ? NULL : &token, texts[0], texts[1]);
        }
    } while (ferry_diff_lines_next(lines));
}

static bool next_lines(ferry_diff_lines *sides, bool *more)
{
    more[0] = ferry_diff_lines_next(&sides[0]);
    more[1] = ferry_diff_lines_next(&sides[1]);
    return more[0] && more[1];
}

static ferry_status compare_lines(ferry_diff_pairing *self, int rank)
{
    ferry_diff_lines *sides = self->sides;
    ferry_diff_lines_rewind(&sides[0], rank);
    ferry_diff_lines_rewind(&sides[1], rank);
    ferry_diff_layout_rewind(&self->layout);
    bool more[2];
    for (uint64_t shown = 0; next_lines(sides, more);) {
        compare_line(self);
        if (shown != sides[0].offset) {
            shown = sides[0].offset;
            ferry_diff_progress_within((double)shown / (double)(sides[0].size + 1));
        }
    }
    if (more[0] || more[1]) {
        compare_rest(self, more[1]);
    }
    self->seen.ignored[0] += sides[0].ignored;
    self->seen.ignored[1] += sides[1].ignored;
    return sides[0].status != FERRY_OK ? sides[0].status : sides[1].status;
}

static ferry_status compare_ranks(ferry_diff_pairing *self)
{
    ferry_diff_lines *sides = self->sides;
    ferry_status status = compare_lines(self, FERRY_DIFF_NO_RANK);
    uint64_t ranks = 0;
    for (int rank = 0; rank < FERRY_DIFF_MOST_RANKS; rank++) {
        ranks += sides[0].ranks[rank] || sides[1].ranks[rank];
    }
    if (status == FERRY_OK && ranks * (sides[0].size + sides[1].size) > MOST_REREAD_BYTES) {
        return ferry_fail(FERRY_UNSUPPORTED,
                          "%s is too long to be read again for each of its %s ranks\n"
                          "  Let each rank print to a file of its own, and compare those as text.",
                          sides[0].path, ferry_grouped(ranks).digits);
    }
    for (int rank = 0; rank < FERRY_DIFF_MOST_RANKS && status == FERRY_OK; rank++) {
        if (sides[0].ranks[rank] || sides[1].ranks[rank]) {
            status = compare_lines(self, rank);
        }
    }
    return status;
}

ferry_status ferry_diff_pairing_pass(ferry_diff_pairing *pairing, bool by_rank)
{
    ferry_diff_caption_free(&pairing->seen.caption);
    pairing->seen = (struct ferry_diff_text_seen){0};
    ferry_status status =
        by_rank ? compare_ranks(pairing) : compare_lines(pairing, FERRY_DIFF_ALL_LINES);
    for (size_t i = 0; i < pairing->layout.count; i++) {
        ferry_diff_text_values *values = pairing->layout.fields[i]->user;
        if (values->series) {
            flush(values);
            ferry_diff_series_same(values->series, values->same);
            values->same = 0;
        }
    }
    return status;
}
