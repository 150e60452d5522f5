#include "protocol/variation.h"

#include <math.h>
#include <stdlib.h>

typedef enum {
    COUNT,
    SWITCH,
    ERROR, /* null where it is infinite */
    TEXT
} member_type;

#define MEMBER(name, type)                                                                         \
    {                                                                                              \
#name, type, offsetof(ferry_variation_result, name)                                        \
    }

static const struct {
    const char *key;
    member_type type;
    size_t offset;
} members[] = {
    MEMBER(floats, COUNT),         MEMBER(compared, COUNT),
    MEMBER(effective, COUNT),      MEMBER(dropped, COUNT),
    MEMBER(why_dropped, TEXT),     MEMBER(taken, TEXT),
    MEMBER(original_taken, TEXT),  MEMBER(number, COUNT),
    MEMBER(nonfinite, SWITCH),     MEMBER(doubtful, SWITCH),
    MEMBER(capture, TEXT),         MEMBER(element, TEXT),
    MEMBER(original, TEXT),        MEMBER(port, TEXT),
    MEMBER(failure, TEXT),         MEMBER(failed, COUNT),
    MEMBER(worst_absolute, ERROR), MEMBER(worst_relative, ERROR),
};

json_t *ferry_variation_result_encode(const ferry_variation_result *result)
{
    json_t *encoded = json_object();
    for (size_t i = 0; i < FERRY_COUNT_OF(members); i++) {
        const void *member = (const char *)result + members[i].offset;
        member_type type = members[i].type;
        json_object_set_new(encoded, members[i].key,
                            type == COUNT    ? ferry_document_count(*(const uint64_t *)member)
                            : type == SWITCH ? json_boolean(*(const bool *)member)
                            : type == ERROR  ? ferry_document_real(*(const double *)member)
                                             : ferry_document_text(*(char *const *)member));
    }
    return encoded;
}

void ferry_variation_result_decode(const json_t *encoded, ferry_variation_result *result)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(members); i++) {
        void *member = (char *)result + members[i].offset;
        const json_t *value = json_object_get(encoded, members[i].key);
        if (members[i].type == COUNT) {
            *(uint64_t *)member = (uint64_t)json_integer_value(value);
        } else if (members[i].type == SWITCH) {
            *(bool *)member = json_is_true(value);
        } else if (members[i].type == ERROR) {
            *(double *)member = json_is_number(value) ? json_number_value(value) : INFINITY;
        } else {
            *(char **)member =
                json_is_string(value) ? ferry_strdup(json_string_value(value)) : NULL;
        }
    }
}

void ferry_variation_result_free(ferry_variation_result *result)
{
    for (size_t i = 0; i < FERRY_COUNT_OF(members); i++) {
        if (members[i].type == TEXT) {
            free(*(char **)((char *)result + members[i].offset));
        }
    }
    *result = (ferry_variation_result){0};
}
