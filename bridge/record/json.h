/* A pull parser for JSON that builds nothing. A job of 10,000 ranks leaves a gigabyte of records,
 * which a parser that builds a tree takes most of a minute over.
 *
 * After the first error `problem` is set, and every call gives nothing. */
#ifndef FERRY_RECORD_JSON_H
#define FERRY_RECORD_JSON_H

#include "base/text.h"

typedef struct {
    char *at; /* in a terminated text, which strings are decoded into */
    const char *problem;
    unsigned line; /* from 0 */
    unsigned depth;
} ferry_json;

typedef enum {
    FERRY_JSON_OTHER, /* an array or an object, which was skipped; or an error */
    FERRY_JSON_NULL,
    FERRY_JSON_BOOL,
    FERRY_JSON_INTEGER,
    FERRY_JSON_REAL,
    FERRY_JSON_STRING
} ferry_json_kind;

typedef struct {
    ferry_json_kind kind;
    int64_t integer; /* BOOL, INTEGER */
    double real;     /* INTEGER, REAL */
    const char *string;
} ferry_json_value;

/* Needs the C locale. */
ferry_json_value ferry_json_read(ferry_json *json);

/* Enters the next value if it opens with `bracket`, '[' or '{'; otherwise skips it. */
bool ferry_json_enter(ferry_json *json, char bracket);

/* Whether the array has an item at `index`, which the caller then reads; if not, leaves it. */
bool ferry_json_item(ferry_json *json, size_t index);

/* Likewise for an object: the key, or NULL. */
const char *ferry_json_key(ferry_json *json, size_t index);

/* A short cut past any key but an object's first: takes it if it is `key`, spaced as ferry writes
 * it. Otherwise nothing is read. */
bool ferry_json_next_key_is(ferry_json *json, const char *key, size_t length);

/* It is an error if anything but space is left before `end`. */
void ferry_json_finish(ferry_json *json, const char *end);

#endif
