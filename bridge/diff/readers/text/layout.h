/* Sorting the numbers of a text into fields, as a person would: those in one column of one table,
 * or after the same words. Each field is judged as a dataset is, so that a large number or a noisy
 * one loosens no other's tolerance. Only the first file of a pair decides the fields. */
#ifndef FERRY_DIFF_READERS_TEXT_LAYOUT_H
#define FERRY_DIFF_READERS_TEXT_LAYOUT_H

#include "diff/readers/text/token.h"

enum {
    FERRY_DIFF_MOST_COLUMNS = 1024, /* the rest of a line is one field */
    FERRY_DIFF_MOST_FIELDS = 4096   /* further lines are sorted by their columns alone */
};

typedef enum {
    FERRY_DIFF_NO_TIMING,
    FERRY_DIFF_PERHAPS_TIMING, /* a time, which may be the simulation's */
    FERRY_DIFF_SURELY_TIMING
} ferry_diff_timing;

/* What the first line of a field tells of it. */
typedef struct {
    char *name;    /* "L2 norm", "pressure", "column 3" or "step/column 2" */
    char *line;    /* the start of that line */
    char *pattern; /* for --ignore-lines; NULL if the line has no words to go by */
    ferry_diff_timing timing;
    uint64_t line_number;
} ferry_diff_caption;

typedef struct {
    uint64_t key;
    char *path; /* its name after a slash. The second of one name has /2 after that. */
    ferry_diff_caption caption;
    bool real;  /* its first number is no integer */
    bool mixed; /* it is past a limit, and may hold unlike things under a name that is not theirs */
    void *user;
} ferry_diff_text_field;

/* Bytes of a line, from its start. */
typedef struct {
    size_t from, to;
} ferry_diff_part;

/* Starts as {0}, and is then rewound. */
typedef struct {
    ferry_diff_text_field **fields; /* in order of appearance */
    size_t count;
    ferry_diff_text_field **table;

    ferry_text headers[2]; /* the last line of words alone, and the last that named a column */
    uint64_t header_key;
    uint64_t section;  /* stands for the lines of words above the rows of numbers */
    bool in_rows;      /* the last line that was not blank began with a number */
    size_t row_length; /* that of the last line, if it was only numbers; or 0 */

    struct ferry_diff_line_so_far {
        uint64_t key;   /* stands for its words, without their digits */
        size_t numbers; /* overflows count too */
        bool has_words;
        bool is_row;    /* a number came before any word */
        bool new_words; /* since the last number */
        size_t after_number;
        ferry_diff_part label; /* the last words before a number */
        size_t since_label;    /* the numbers that have followed them */
    } line;
} ferry_diff_layout;

/* Give these every token of every line, in order. The last is for all but numbers and overflows. */
ferry_diff_text_field *ferry_diff_layout_number(ferry_diff_layout *layout,
                                                const ferry_diff_lines *lines,
                                                const ferry_diff_token *token);
void ferry_diff_layout_other(ferry_diff_layout *layout, const ferry_diff_lines *lines,
                             const ferry_diff_token *token);

/* The same as giving it a token that is a comma. */
void ferry_diff_layout_comma(ferry_diff_layout *layout);

/* Whether asterisks stand for a number that was too wide for its format, and are no ornament. */
bool ferry_diff_layout_is_overflow(const ferry_diff_layout *layout, const ferry_diff_lines *lines,
                                   const ferry_diff_token *stars);

/* Goes back to the start, and keeps the fields. */
void ferry_diff_layout_rewind(ferry_diff_layout *layout);
void ferry_diff_layout_free(ferry_diff_layout *layout);

/* In caption.c. For a token that the layout has just been given. Returns the header that names it,
 * or NULL. */
const ferry_text *ferry_diff_caption_make(const ferry_diff_layout *layout,
                                          const ferry_diff_lines *lines,
                                          const ferry_diff_token *token,
                                          ferry_diff_caption *caption);

/* For a word in which two lines differ. It has no name. */
void ferry_diff_caption_of_word(const ferry_diff_lines *lines, const ferry_diff_token *token,
                                ferry_diff_caption *caption);
void ferry_diff_caption_free(ferry_diff_caption *caption);

#endif
