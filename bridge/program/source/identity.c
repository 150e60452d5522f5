#include "program/source/unit.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static void add_json(ferry_cxx_identities *known, const json_t *json, bool refers,
                     ferry_text *text);

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A key that begins with ^ is a way back or aside, and places are numbered by each unit. */
static void add_object(ferry_cxx_identities *known, const json_t *object, ferry_text *text)
{
    const char **keys = ferry_alloc(json_object_size(object), sizeof *keys);
    size_t count = 0;
    for (void *at = json_object_iter((json_t *)object); at;
         at = json_object_iter_next((json_t *)object, at)) {
        const char *key = json_object_iter_key(at);
        if (*key != '^' && strcmp(key, "at") != 0 && strcmp(key, "first_at") != 0) {
            keys[count++] = key;
        }
    }
    ferry_sort(keys, count, sizeof *keys, by_text);
    for (size_t i = 0; i < count; i++) {
        ferry_text_add(text, keys[i]);
        add_json(known, json_object_get(object, keys[i]), *keys[i] == '@', text);
    }
    free(keys);
}

static void add_json(ferry_cxx_identities *known, const json_t *json, bool refers, ferry_text *text)
{
    json_int_t number = json_integer_value(json);
    const json_t *item = refers && json_is_integer(json) && number >= 0
                             ? json_array_get(known->items, (size_t)number)
                             : NULL;
    ferry_text_printf(text, "(%d", json_typeof(json));
    if (json_object_get(item, "decl")) {
        ferry_text_add(text, ferry_cxx_identity(known, (size_t)number)->hex);
    } else if (item || json_is_object(json)) {
        add_object(known, item ? item : json, text);
    } else if (json_is_integer(json)) {
        ferry_text_printf(text, " %" JSON_INTEGER_FORMAT, number);
    } else if (json_is_string(json)) {
        ferry_text_add(text, json_string_value(json));
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        add_json(known, json_array_get(json, i), refers, text);
    }
    ferry_text_add(text, ")");
}

const ferry_hash *ferry_cxx_identity(ferry_cxx_identities *known, size_t index)
{
    if (!known->hashes) {
        known->hashes = ferry_alloc(json_array_size(known->items), sizeof *known->hashes);
    }
    ferry_hash *hash = &known->hashes[index];
    const json_t *item = json_array_get(known->items, index);
    const json_t *parent = json_object_get(item, "^parent");
    /* A list's cycle is then cut at its record, whichever of its parts was asked for first. */
    if (!*hash->hex && parent && json_object_get(item, "bits")) {
        ferry_cxx_identity(known, (size_t)json_integer_value(parent));
    }
    if (!*hash->hex) {
        ferry_text text = {0};
        snprintf(hash->hex, sizeof hash->hex, "cycle");
        add_object(known, item, &text);
        *hash = ferry_hash_bytes(text.data, text.length);
        free(text.data);
    }
    return hash;
}
