/* The fields of a run record, listed once for the writer and the reader. */
#ifndef FERRY_RECORD_FIELDS_H
#define FERRY_RECORD_FIELDS_H

#include <stddef.h>

#define FERRY_RECORD_FORMAT "ferry-run-record"

typedef enum {
    FERRY_FIELD_TEXT,
    FERRY_FIELD_TEXT_OR_NULL,
    FERRY_FIELD_BOOL,
    FERRY_FIELD_INT,
    FERRY_FIELD_REAL,      /* a finite double, never negative */
    FERRY_FIELD_HISTOGRAM, /* FERRY_ULP_BUCKETS counts */
    FERRY_FIELD_COUNT      /* int64_t or uint64_t, never negative */
} ferry_record_field_type;

typedef struct {
    const char *key; /* NULL ends a list */
    ferry_record_field_type type;
    size_t offset;
} ferry_record_field;

extern const ferry_record_field ferry_record_process_fields[];
extern const ferry_record_field ferry_record_gpu_fields[];
extern const ferry_record_field ferry_record_kernel_fields[];
extern const ferry_record_field ferry_record_shadow_fields[];

#endif
