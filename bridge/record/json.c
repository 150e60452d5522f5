#include "record/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEEPEST 64

static bool expect(ferry_json *json, bool holds, const char *problem)
{
    if (!holds && !json->problem) {
        json->problem = *json->at ? problem : "it ends too soon";
    }
    return !json->problem;
}

static inline char peek(ferry_json *json)
{
    char *at = json->at;
    for (; *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r'); at++) {
        json->line += *at == '\n';
    }
    json->at = at;
    return json->problem ? '\0' : *at;
}

static inline bool accept(ferry_json *json, char mark)
{
    bool found = peek(json) == mark;
    json->at += found;
    return found;
}

/* The four digits after \u; 0 if they are not that. */
static uint32_t read_unit(ferry_json *json)
{
    char digits[5] = "";
    if (!ferry_starts_with(json->at, "\\u") || strspn(json->at + 2, "0123456789abcdefABCDEF") < 4) {
        return 0;
    }
    memcpy(digits, json->at + 2, 4);
    json->at += 6;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static char *decode_escape(ferry_json *json, char *to)
{
    static const char letters[] = "\"\\/bfnrt";
    const char *letter = json->at[1] ? strchr(letters, json->at[1]) : NULL;
    if (letter) {
        json->at += 2;
        *to = "\"\\/\b\f\n\r\t"[letter - letters];
        return to + 1;
    }
    uint32_t code = read_unit(json);
    if (code >> 10 == 0xd800 >> 10) {
        uint32_t low = read_unit(json);
        code = low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : 0;
    }
    if (expect(json, code && code >> 10 != 0xdc00 >> 10, "a string has a wrong escape")) {
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        *to++ = (char)((more ? 0xff80 >> more : 0) | code >> 6 * more);
        while (more--) {
            *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
        }
    }
    return to;
}

/* The opening quote has been read. */
static const char *read_string(ferry_json *json)
{
    char *start = json->at;
    char *to = start;
    while (*to != '"' && *to != '\\' && (unsigned char)*to >= ' ') {
        to++;
    }
    json->at = to;
    while (*json->at != '"' &&
           expect(json, (unsigned char)*json->at >= ' ', "a string is not closed")) {
        if (*json->at == '\\') {
            to = decode_escape(json, to);
        } else {
            *to++ = *json->at++;
        }
    }
    if (json->problem) {
        return NULL;
    }
    json->at++;
    *to = '\0';
    return start;
}

static ferry_json_value read_number(ferry_json *json)
{
    bool negative = *json->at == '-';
    char *first = json->at + negative;
    char *at = first;
    int64_t whole = 0;
    bool overflows = false;
    for (; *at >= '0' && *at <= '9'; at++) {
        overflows |= __builtin_mul_overflow(whole, 10, &whole);
        overflows |= __builtin_add_overflow(whole, *at - '0', &whole);
    }
    if (!expect(json, at > first && (*first != '0' || at == first + 1), "a value is expected")) {
        return (ferry_json_value){0};
    }
    if (at[0] == '.' && at[1] == '0' && at[2] == ',' && !overflows && !negative) {
        json->at = at + 2; /* as most reals in a record are 0.0 */
        return (ferry_json_value){FERRY_JSON_REAL, .real = (double)whole};
    }
    if (*at == '.' || *at == 'e' || *at == 'E') {
        double real = strtod(json->at, &json->at);
        expect(json, isfinite(real), "a number is too large");
        return (ferry_json_value){FERRY_JSON_REAL, .real = real};
    }
    json->at = at;
    whole = !expect(json, !overflows, "a number is too large") ? 0 : negative ? -whole : whole;
    return (ferry_json_value){FERRY_JSON_INTEGER, .integer = whole, .real = (double)whole};
}

static bool accept_word(ferry_json *json, const char *word)
{
    bool found = ferry_starts_with(json->at, word);
    json->at += found ? strlen(word) : 0;
    return found;
}

ferry_json_value ferry_json_read(ferry_json *json)
{
    char first = peek(json);
    if (first == '"') {
        json->at++;
        const char *string = read_string(json);
        return (ferry_json_value){string ? FERRY_JSON_STRING : FERRY_JSON_OTHER, .string = string};
    }
    if (first == '[' || first == '{') {
        ferry_json_enter(json, first);
        for (size_t i = 0; first == '[' ? ferry_json_item(json, i) : !!ferry_json_key(json, i);
             i++) {
            ferry_json_read(json);
        }
        return (ferry_json_value){0};
    }
    if (first == 'n' && accept_word(json, "null")) {
        return (ferry_json_value){.kind = FERRY_JSON_NULL};
    }
    if ((first == 't' && accept_word(json, "true")) ||
        (first == 'f' && accept_word(json, "false"))) {
        return (ferry_json_value){FERRY_JSON_BOOL, .integer = first == 't'};
    }
    return read_number(json);
}

bool ferry_json_enter(ferry_json *json, char bracket)
{
    if (!accept(json, bracket)) {
        ferry_json_read(json);
        return false;
    }
    return expect(json, ++json->depth <= DEEPEST, "it is nested too deeply");
}

static bool goes_on(ferry_json *json, size_t index, char close)
{
    if (accept(json, close)) {
        json->depth--;
        return false;
    }
    return expect(json, index == 0 || accept(json, ','), "a comma is expected");
}

bool ferry_json_item(ferry_json *json, size_t index)
{
    return goes_on(json, index, ']');
}

const char *ferry_json_key(ferry_json *json, size_t index)
{
    if (!goes_on(json, index, '}') || !expect(json, accept(json, '"'), "a key is expected")) {
        return NULL;
    }
    const char *key = read_string(json);
    return expect(json, accept(json, ':'), "a colon is expected") ? key : NULL;
}

bool ferry_json_next_key_is(ferry_json *json, const char *key, size_t length)
{
    char *at = json->at;
    bool found = !json->problem && at[0] == ',' && at[1] == ' ' && at[2] == '"' &&
                 strncmp(at + 3, key, length) == 0 && at[3 + length] == '"' &&
                 at[4 + length] == ':';
    json->at += found ? 5 + length : 0;
    return found;
}

void ferry_json_finish(ferry_json *json, const char *end)
{
    peek(json);
    if (json->at != end && !json->problem) {
        json->problem = "something follows its end";
    }
}
