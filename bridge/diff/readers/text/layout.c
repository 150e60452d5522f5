#include "diff/readers/text/layout.h"

#include <stdlib.h>
#include <string.h>

enum {
    TABLE_BITS = 14,
    MOST_WITH_SPARE = FERRY_DIFF_MOST_FIELDS + FERRY_DIFF_MOST_COLUMNS,
    ORNAMENT_WITHIN = 256 /* bytes of the start of a line */
};

static uint64_t mix(uint64_t key, uint64_t more)
{
    key = (key + more + 1) * 0x9e3779b97f4a7c15U;
    return key ^ key >> 32;
}

static ferry_diff_text_field **slot_of(const ferry_diff_layout *layout, uint64_t key)
{
    size_t slot = key >> (64 - TABLE_BITS);
    while (layout->table[slot] && layout->table[slot]->key != key) {
        slot = (slot + 1) % (1U << TABLE_BITS);
    }
    return &layout->table[slot];
}

static bool is_taken(const ferry_diff_layout *layout, const char *path)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (strcmp(layout->fields[i]->path, path) == 0) {
            return true;
        }
    }
    return false;
}

static char *choose_path(const ferry_diff_layout *layout, const char *name)
{
    size_t namesakes = 0;
    for (size_t i = 0; i < layout->count; i++) {
        namesakes += strcmp(layout->fields[i]->caption.name, name) == 0;
    }
    for (;; namesakes++) {
        char *path =
            namesakes ? ferry_format("/%s/%zu", name, namesakes + 1) : ferry_format("/%s", name);
        if (!is_taken(layout, path)) {
            return path;
        }
        free(path);
    }
}

/* For a key that has no field yet. */
static ferry_diff_text_field *add_field(ferry_diff_layout *layout, const ferry_diff_lines *lines,
                                        const ferry_diff_token *token, uint64_t key)
{
    bool spare = layout->count >= FERRY_DIFF_MOST_FIELDS, last = layout->count >= MOST_WITH_SPARE;
    key = spare ? mix(layout->header_key, layout->line.numbers) : key;
    key = last && !*slot_of(layout, key) ? 0 : key;
    if (*slot_of(layout, key)) {
        return *slot_of(layout, key);
    }
    ferry_diff_text_field *field = ferry_alloc(1, sizeof *field);
    *field = (ferry_diff_text_field){.key = key,
                                     .real = token->kind != FERRY_DIFF_NUMERAL ||
                                             token->number.kind != FERRY_DIFF_WHOLE};
    const ferry_text *headed = ferry_diff_caption_make(layout, lines, token, &field->caption);
    if (headed == layout->headers) {
        layout->headers[1].length = 0;
        ferry_text_add(&layout->headers[1], headed->data);
    }
    bool rest = layout->line.numbers > FERRY_DIFF_MOST_COLUMNS;
    field->mixed = last || (spare && !headed) || (rest && layout->line.has_words);
    if (field->mixed || rest) {
        free(field->caption.name);
        field->caption.name = ferry_strdup(rest ? "later columns" : "other numbers");
        field->caption.timing = FERRY_DIFF_NO_TIMING;
    }
    field->path = choose_path(layout, field->caption.name);
    *FERRY_APPEND(layout->fields, layout->count) = field;
    return *slot_of(layout, key) = field;
}

ferry_diff_text_field *ferry_diff_layout_number(ferry_diff_layout *layout,
                                                const ferry_diff_lines *lines,
                                                const ferry_diff_token *token)
{
    struct ferry_diff_line_so_far *line = &layout->line;
    size_t offset = lines->line ? (size_t)(token->text - lines->line) : 0;
    if (!line->numbers && !line->has_words) {
        line->is_row = true;
        line->key = mix(line->key, layout->section);
    }
    if (line->new_words) {
        line->label = (ferry_diff_part){line->after_number, offset};
        line->since_label = 0;
        line->new_words = false;
    }
    line->after_number = offset + token->length;
    line->since_label++;
    uint64_t key;
    if (line->numbers < FERRY_DIFF_MOST_COLUMNS) {
        line->numbers++;
        key = line->key = mix(line->key, 0);
    } else {
        line->numbers = FERRY_DIFF_MOST_COLUMNS + 1;
        key = mix(line->key, line->has_words);
    }
    ferry_diff_text_field *field = *slot_of(layout, key);
    return field ? field : add_field(layout, lines, token, key);
}

static void end_line(ferry_diff_layout *layout, const ferry_diff_lines *lines)
{
    const struct ferry_diff_line_so_far *line = &layout->line;
    size_t length = lines->line ? (size_t)(lines->at - lines->line) : 0;
    if (line->has_words && !line->is_row) {
        layout->section = mix(layout->in_rows ? 0 : layout->section, line->key);
    }
    if (line->has_words && !line->numbers) {
        layout->header_key = line->key;
        layout->headers[0].length = 0;
        ferry_text_append(&layout->headers[0], length ? lines->line : "", length);
    }
    layout->in_rows = line->has_words || line->numbers ? line->is_row : layout->in_rows;
    layout->row_length = line->numbers && !line->has_words ? length : 0;
    layout->line = (struct ferry_diff_line_so_far){0};
}

static void add_to_key(struct ferry_diff_line_so_far *line, uint64_t letters)
{
    line->key = line->numbers < FERRY_DIFF_MOST_COLUMNS ? mix(line->key, letters) : line->key;
}

void ferry_diff_layout_comma(ferry_diff_layout *layout)
{
    add_to_key(&layout->line, ',');
}

void ferry_diff_layout_other(ferry_diff_layout *layout, const ferry_diff_lines *lines,
                             const ferry_diff_token *token)
{
    struct ferry_diff_line_so_far *line = &layout->line;
    if (token->kind == FERRY_DIFF_LINE_END) {
        end_line(layout, lines);
        return;
    }
    if (token->kind == FERRY_DIFF_WORD && ferry_diff_is_letter(*token->text)) {
        line->has_words = line->new_words = true;
    }
    uint64_t letters = 0;
    for (size_t i = 0; i < token->length; i++) {
        char c = token->text[i];
        letters = ferry_diff_is_digit(c) ? letters : letters * 257 + (unsigned char)c;
    }
    add_to_key(line, letters);
}

static bool begins_number(const char *at)
{
    at += strspn(at, " \t,");
    at += *at == '-' || *at == '+';
    return ferry_diff_is_digit(at[*at == '.']);
}

bool ferry_diff_layout_is_overflow(const ferry_diff_layout *layout, const ferry_diff_lines *lines,
                                   const ferry_diff_token *stars)
{
    const char *line = lines->line;
    if (!line || stars->text - line > ORNAMENT_WITHIN) {
        return layout->line.numbers;
    }
    size_t length = ferry_diff_line_length(line, ORNAMENT_WITHIN);
    bool has_digit = false, has_word = false, opens_with_stars = false;
    for (const char *at = line; at < line + length; at++) {
        opens_with_stars |= *at == '*' && !has_digit && !has_word && !ferry_diff_is_letter(*line);
        has_digit |= ferry_diff_is_digit(*at);
        has_word |= ferry_diff_is_letter(*at) && !ferry_diff_is_digit(at[-1]) && at[-1] != '.';
    }
    if (!has_digit && !has_word) {
        return layout->row_length == length;
    }
    const char *before = stars->text;
    while (before > line && (before[-1] == ' ' || before[-1] == '\t')) {
        before--;
    }
    if (opens_with_stars && has_word) {
        return before[-1] == '=' && before > line + 1 && before[-2] != '=';
    }
    return stars->length > 3 || before[-1] == '=' || ferry_diff_is_digit(before[-1]) ||
           begins_number(stars->text + stars->length);
}

void ferry_diff_layout_rewind(ferry_diff_layout *layout)
{
    free(layout->headers[0].data);
    free(layout->headers[1].data);
    *layout = (ferry_diff_layout){
        .fields = layout->fields,
        .count = layout->count,
        .table =
            layout->table ? layout->table : ferry_alloc(1U << TABLE_BITS, sizeof *layout->table)};
}

void ferry_diff_layout_free(ferry_diff_layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        ferry_diff_caption_free(&layout->fields[i]->caption);
        free(layout->fields[i]->path);
        free(layout->fields[i]);
    }
    free(layout->fields);
    free(layout->table);
    free(layout->headers[0].data);
    free(layout->headers[1].data);
    *layout = (ferry_diff_layout){0};
}
