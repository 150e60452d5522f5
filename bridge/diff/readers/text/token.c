#include "diff/readers/text/token.h"

#include <string.h>

enum {
    LONGEST_WORD = 1024, /* a longer one comes in pieces */
    LONGEST_COUNT = 9    /* the digits of a repeat */
};

/* Returns how many there were. Each token then has all of its lookahead. */
static size_t skip_blanks(ferry_diff_lines *lines, ferry_diff_token *token)
{
    size_t blanks = 0, tabs = 0;
    for (;;) {
        const char *at = lines->at;
        for (; *at == ' ' || *at == '\t'; at++) {
            tabs += *at == '\t';
        }
        blanks += (size_t)(at - lines->at);
        lines->at = at;
        if (lines->end - at >= FERRY_DIFF_LOOKAHEAD || lines->ended) {
            break;
        }
        ferry_diff_lines_fill(lines);
    }
    token->tabs = tabs == blanks ? (int64_t)tabs : -1;
    return blanks;
}

static bool is_separator(char c)
{
    return !c || strchr(" \t\r\n,=/", c);
}

/* Takes a count and an asterisk, as in 3*1.5, together with the number that follows them. */
static void take_repeat(ferry_diff_token *token)
{
    const ferry_diff_numeral *count = &token->number;
    ferry_diff_numeral value;
    if (count->kind == FERRY_DIFF_WHOLE && count->mantissa && count->length <= LONGEST_COUNT &&
        count->length == (size_t)count->digits && is_separator(token->text[-1]) &&
        ferry_diff_numeral_read(token->text + count->length + 1, 0, &value) &&
        is_separator(value.text[value.length])) {
        token->repeats = count->mantissa;
        token->length += 1 + value.length;
        token->number = value;
    }
}

/* With a decimal comma, 0,05 is not 0,5. */
static bool follows_decimal_comma(const ferry_diff_token *token)
{
    const char *text = token->text;
    return *text == '0' && ferry_diff_is_digit(text[1]) && text[-1] == ',' &&
           ferry_diff_is_digit(text[-2]);
}

static bool may_be_a_number(const char *at)
{
    return (*at >= '+' && *at <= '9') || ((*at | 32) == 'n' && (at[1] | 32) == 'a') ||
           (at[1] | 32) == 'n';
}

/* The piece of a long word that follows the first is no number. */
static bool take_number(ferry_diff_token *token, size_t blanks)
{
    bool continues = token->kind == FERRY_DIFF_WORD && token->length == LONGEST_WORD && !blanks &&
                     token->text[-1] != ',';
    if (continues || !may_be_a_number(token->text) || follows_decimal_comma(token) ||
        !ferry_diff_numeral_read(token->text, blanks, &token->number)) {
        return false;
    }
    token->kind = FERRY_DIFF_NUMERAL;
    token->length = token->number.length;
    if (token->text[token->length] == '*') {
        take_repeat(token);
    }
    return true;
}

/* A word that starts like a number keeps all that might be a part of that number. */
static void take_word(ferry_diff_lines *lines, ferry_diff_token *token)
{
    const char *start = token->text, *at = start;
    bool numeric = !ferry_diff_is_letter(*start);
    while ((unsigned char)((*at | 32) - 'a') < 26 && at < start + LONGEST_WORD) {
        at++;
    }
    for (; *at != ' ' && at < start + LONGEST_WORD; at++) {
        bool joins = *at == '.' || ((*at == '-' || *at == '+') && numeric &&
                                    (at == start || ferry_diff_is_exponent_mark(at[-1])));
        if (!ferry_diff_is_letter(*at) && !ferry_diff_is_digit(*at) &&
            !(joins && ferry_diff_is_digit(at[1]))) {
            break;
        }
        lines->origin -= (*at & 0xc0) == 0x80; /* it continues a character of UTF-8 */
    }
    while (*start == '*' && *at == '*' && at < start + LONGEST_WORD) {
        at++;
    }
    bool stars = *start == '*' && at - start >= 3;
    token->kind = stars                         ? FERRY_DIFF_STARS
                  : at > start && *start != '*' ? FERRY_DIFF_WORD
                                                : FERRY_DIFF_MARK;
    token->length = token->kind == FERRY_DIFF_MARK ? 1 : (size_t)(at - start);
}

void ferry_diff_token_read(ferry_diff_lines *lines, ferry_diff_token *token)
{
    size_t blanks = skip_blanks(lines, token);
    char first = *lines->at;
    token->text = lines->at;
    token->repeats = 1;
    token->column = (uint64_t)(lines->origin + (lines->at - lines->buffer));
    if (first == '\n' || first == '\r' || !first) {
        token->kind = FERRY_DIFF_LINE_END;
        token->length = 0;
    } else if (first == ',') {
        token->kind = FERRY_DIFF_MARK;
        token->length = 1;
    } else if (!take_number(token, blanks)) {
        take_word(lines, token);
    }
    lines->at += token->length;
}

bool ferry_diff_token_pass(ferry_diff_lines *lines, const ferry_diff_token *word)
{
    size_t length = word->length + 1;
    bool same = word->text[-1] == ' ' && word->text[word->length] == ' ' &&
                lines->end - lines->at > FERRY_DIFF_LOOKAHEAD &&
                memcmp(lines->at, word->text - 1, length + 1) == 0;
    lines->at += same ? length : 0;
    return same;
}

bool ferry_diff_token_runs_together(const ferry_diff_token *token)
{
    size_t points = 0;
    for (size_t i = 0; i < token->length; i++) {
        points += token->text[i] == '.';
    }
    return token->kind == FERRY_DIFF_WORD && !ferry_diff_is_letter(*token->text) && points > 1;
}
