/* Describing a field by the words around its first number. */
#include "diff/readers/text/layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_NAME = 60,
    LONGEST_SHOWN = 100,
    LONGEST_SEARCHED = 256
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_alphanumeric(char c)
{
    return ferry_diff_is_letter(c) || ferry_diff_is_digit(c);
}

/* Does not cut within a character. */
static size_t shorten(const char *text, size_t length, size_t most)
{
    length = length < most ? length : most;
    while (length && (text[length] & 0xc0) == 0x80) {
        length--;
    }
    return length;
}

/* The words, with single spaces, and without the marks around them. Free them. */
static char *name_of(const char *text, ferry_diff_part part)
{
    while (part.from < part.to && strchr(" \t#%!\"',;:=*-)]", text[part.from])) {
        part.from++;
    }
    part.to = part.from + shorten(text + part.from, part.to - part.from, LONGEST_NAME);
    while (part.to > part.from && strchr(" \t\"',;:=.([/", text[part.to - 1])) {
        part.to--;
    }
    ferry_text name = {0};
    for (size_t i = part.from; i < part.to; i++) {
        if (!is_blank(text[i]) || !is_blank(text[i - 1])) {
            ferry_text_append(&name, is_blank(text[i]) ? " " : text + i, 1);
        }
    }
    return ferry_text_take(&name);
}

/* Counts the cells of a line, and gives the one that is `wanted`, or else that holds `offset`. A
 * space for a separator stands for any run of blanks. */
static size_t find_cell(const char *line, char separator, size_t offset, size_t *wanted,
                        ferry_diff_part *cell)
{
    size_t count = 0, length = ferry_diff_line_length(line, FERRY_DIFF_LINE_HEAD);
    for (size_t at = strspn(line, "#%! "); at < length; count++) {
        size_t end = at;
        while (end < length && line[end] != separator && !(separator == ' ' && line[end] == '\t')) {
            end++;
        }
        if (count == *wanted || (at <= offset && offset < end)) {
            *wanted = count;
            *cell = (ferry_diff_part){at, end};
        }
        at = end + (separator == ' ' ? strspn(line + end, " \t") : 1);
    }
    return count;
}

/* A header names the columns if it has as many as the line. Blanks separate the words of a sentence
 * too, so they count only for a line that begins with a number. */
static char *name_by_header(const char *header, const char *line, size_t offset, bool is_row)
{
    for (const char *separator = is_row ? ",;\t " : ",;\t"; *header && *separator; separator++) {
        if (*separator != ' ' && !strchr(header, *separator)) {
            continue;
        }
        size_t index = SIZE_MAX;
        ferry_diff_part cell = {0};
        size_t count = find_cell(line, *separator, offset, &index, &cell);
        if (index != SIZE_MAX && (count > 1 || *separator == ' ') &&
            find_cell(header, *separator, SIZE_MAX, &index, &cell) == count) {
            return name_of(header, cell);
        }
    }
    return NULL;
}

/* Whether one of `words` begins a word of `text`. One that ends in a space must be a whole word,
 * and one that begins with an asterisk may stand anywhere. */
static bool mentions(const char *text, const char *const *words, size_t count)
{
    for (const char *at = text; *at && at < text + LONGEST_SEARCHED; at++) {
        bool starts = at == text || !ferry_diff_is_letter(at[-1]) || at[-1] == '_';
        for (size_t i = 0; i < count; i++) {
            const char *word = words[i] + (*words[i] == '*');
            if ((*at | 32) != (*word | 32)) {
                continue;
            }
            bool whole = ferry_ends_with(word, " ");
            size_t length = strlen(word) - whole;
            if ((starts || word != words[i]) && strncasecmp(at, word, length) == 0 &&
                !(whole && ferry_diff_is_letter(at[length]) && at[length] != '_')) {
                return true;
            }
        }
    }
    return false;
}

static ferry_diff_timing timing_of(const char *words)
{
    static const char *const surely[] = {
        "wall time",   "wall clock",     "wall-clock", "walltime",   "wall_time",
        "wallclock",   "wtime",          "elapsed",    "cpu time",   "gpu time",
        "kernel time", "execution time", "runtime",    "run time",   "time in sec",
        "time per",    "took ",          "bandwidth",  "throughput", "*flop",
        "*op/s",       "*B/s",           "*bytes/s",   "/sec",       "timestamp"};
    static const char *const perhaps[] = {
        "*time", "timing", "wall ",    "clock",    "date ",  "duration", "overhead",
        "cpu ",  "rate ",  "speed",    "perf",     "fom ",   "*/s ",     "sec ",
        "secs ", "second", "s ",       "ms ",      "us ",    "ns ",      "\xc2\xb5s ",
        "msec",  "usec",   "millisec", "microsec", "minute", "cycles "};
    return mentions(words, surely, FERRY_COUNT_OF(surely))     ? FERRY_DIFF_SURELY_TIMING
           : mentions(words, perhaps, FERRY_COUNT_OF(perhaps)) ? FERRY_DIFF_PERHAPS_TIMING
                                                               : FERRY_DIFF_NO_TIMING;
}

/* As in 12:30:05. */
static bool has_clock(const char *line)
{
    for (const char *at = strchr(line, ':'); at; at = strchr(at + 1, ':')) {
        if (at > line && ferry_diff_is_digit(at[-1]) && strspn(at + 1, "0123456789") == 2 &&
            at[3] == ':' && ferry_diff_is_digit(at[4])) {
            return true;
        }
    }
    return false;
}

/* The word after a number, unless another number follows that, whose label it then is. */
static char *unit_after(const char *at)
{
    at += strspn(at, " \t([");
    size_t length = 0;
    while (length < LONGEST_NAME && (ferry_diff_is_letter(at[length]) || at[length] == '/')) {
        length++;
    }
    const char *next = at + length + strspn(at + length, " \t=:-");
    return ferry_strndup(at, ferry_diff_is_digit(*next) ? 0 : length);
}

/* Matches the words, whatever their digits and however they are aligned. */
static char *pattern_of(const char *line, ferry_diff_part part, bool before_number)
{
    ferry_text pattern = {0};
    ferry_text_add(&pattern, part.from ? "" : "^\\s*");
    part.from += strspn(line + part.from, " \t");
    size_t length = part.to > part.from ? part.to - part.from : 0;
    before_number &= length <= LONGEST_SHOWN;
    size_t end = part.from + shorten(line + part.from, length, LONGEST_SHOWN);
    while (end > part.from && is_blank(line[end - 1])) {
        end--;
    }
    for (size_t i = part.from, run; i < end; i += run) {
        size_t blanks = strspn(line + i, " \t"), digits = strspn(line + i, "0123456789");
        run = blanks + digits ? blanks + digits : 1;
        if (digits || blanks > 1 || line[i] == '\t') {
            ferry_text_add(&pattern, digits ? "\\d+" : "\\s+");
        } else {
            ferry_text_printf(&pattern, "%s%c", strchr("\\^$.|?*+()[{", line[i]) ? "\\" : "",
                              line[i]);
        }
    }
    /* So that "Time" does not take "Time step" along. */
    if (before_number && end > part.from && is_alphanumeric(line[end - 1])) {
        ferry_text_add(&pattern, "\\s*-?\\d");
    }
    return ferry_text_take(&pattern);
}

static char *show_line(const ferry_diff_lines *lines, const ferry_diff_token *token)
{
    const char *from = lines->line ? lines->line + strspn(lines->line, " \t") : token->text;
    size_t length = ferry_diff_line_length(from, SIZE_MAX);
    return ferry_format("%.*s%s", (int)shorten(from, length, LONGEST_SHOWN), from,
                        length > LONGEST_SHOWN ? "..." : "");
}

const ferry_text *ferry_diff_caption_make(const ferry_diff_layout *layout,
                                          const ferry_diff_lines *lines,
                                          const ferry_diff_token *token,
                                          ferry_diff_caption *caption)
{
    const struct ferry_diff_line_so_far *so_far = &layout->line;
    const char *line = lines->line;
    *caption = (ferry_diff_caption){.line = show_line(lines, token), .line_number = lines->number};
    bool labelled = line && so_far->label.to;
    caption->pattern = labelled ? pattern_of(line, so_far->label, true) : NULL;
    for (const ferry_text *header = layout->headers; line && header < layout->headers + 2;
         header++) {
        char *name = name_by_header(ferry_text_view(header), line, (size_t)(token->text - line),
                                    so_far->is_row);
        if (name && *name) {
            caption->name = name;
            caption->timing = timing_of(name);
            return header;
        }
        free(name);
    }
    char *label = labelled ? name_of(line, so_far->label) : ferry_strdup("");
    char *unit = unit_after(token->text + token->length);
    char *words = ferry_format("%s, %s", label, unit);
    caption->name = !*label ? ferry_format("column %zu", so_far->numbers)
                    : so_far->since_label > 1
                        ? ferry_format("%s/column %zu", label, so_far->since_label)
                        : ferry_strdup(label);
    caption->timing = timing_of(words);
    if (!caption->timing &&
        (has_clock(caption->line) || timing_of(ferry_text_view(layout->headers)))) {
        caption->timing = FERRY_DIFF_PERHAPS_TIMING;
    }
    free(words);
    free(unit);
    free(label);
    return NULL;
}

void ferry_diff_caption_of_word(const ferry_diff_lines *lines, const ferry_diff_token *token,
                                ferry_diff_caption *caption)
{
    *caption = (ferry_diff_caption){.line = show_line(lines, token), .line_number = lines->number};
    ferry_diff_part words = {0};
    bool has_letter = false;
    for (; lines->line && lines->line + words.to < token->text &&
           !ferry_diff_is_digit(lines->line[words.to]);
         words.to++) {
        has_letter |= ferry_diff_is_letter(lines->line[words.to]);
    }
    caption->pattern = has_letter ? pattern_of(lines->line, words, false) : NULL;
}

void ferry_diff_caption_free(ferry_diff_caption *caption)
{
    free(caption->name);
    free(caption->line);
    free(caption->pattern);
    *caption = (ferry_diff_caption){0};
}
