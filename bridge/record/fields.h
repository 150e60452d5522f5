/* The fields of a run record, listed once for the writer and the reader. */
#ifndef FERRY_RECORD_FIELDS_H
#define FERRY_RECORD_FIELDS_H

#include "record/record.h"

#define FERRY_RECORD_FORMAT "ferry-run-record"

typedef enum {
    FERRY_FIELD_TEXT,
    FERRY_FIELD_TEXT_OR_NULL,
    FERRY_FIELD_BOOL,
    FERRY_FIELD_INT,
    FERRY_FIELD_REAL,      /* a finite double, never negative */
    FERRY_FIELD_HISTOGRAM, /* FERRY_ULP_BUCKETS counts */
    FERRY_FIELD_COUNT,     /* int64_t or uint64_t, never negative */
    FERRY_FIELD_OBJECT,    /* a pointer to a struct */
    FERRY_FIELD_LIST       /* a pointer to some, which a size_t that counts them follows */
} ferry_record_field_type;

/* A struct has at most 64. */
typedef struct ferry_record_field {
    const char *key; /* NULL ends a list */
    size_t key_length;
    ferry_record_field_type type;
    size_t offset;
    bool optional; /* it is left out where it is zero, and earlier releases never wrote it */
    const struct ferry_record_field *fields; /* OBJECT, LIST */
    size_t size;
} ferry_record_field;

extern const ferry_record_field ferry_record_fields[];

/* Reads one record. All that it points to is in `text`, which is changed, or in `arena`. */
ferry_status ferry_record_parse(const char *path, ferry_text *text, ferry_arena *arena,
                                ferry_record *record);

#endif
