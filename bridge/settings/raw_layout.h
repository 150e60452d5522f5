/* The section `raw` of ferry.yaml: what files of raw binary data hold. */
#ifndef FERRY_SETTINGS_RAW_LAYOUT_H
#define FERRY_SETTINGS_RAW_LAYOUT_H

#include "settings/config.h"

enum {
    FERRY_LAYOUT_MAX_RANK = 32
};

typedef struct ferry_raw_layout {
    char *origin;
    char *file;  /* a pattern, as in a rule */
    char kind;   /* 'i', 'u', 'f', 'b' for bfloat16, or 'c' for complex; 0 for bytes of no type */
    size_t size; /* of a value, in bytes */
    bool big_endian;
    uint64_t header; /* bytes before the values */
    uint64_t footer;
    int rank;                              /* 0 for one row of any length */
    uint64_t shape[FERRY_LAYOUT_MAX_RANK]; /* one may be 0, for as many as the file holds */
    bool fortran;                          /* the first index runs fastest */
} ferry_raw_layout;

/* Starts as {0}. */
typedef struct {
    ferry_raw_layout *items;
    size_t count;
} ferry_raw_layouts;

/* Free `layouts` even if these fail. */
ferry_status ferry_raw_layouts_read(const ferry_config_node *section, ferry_raw_layouts *layouts);
ferry_status ferry_raw_layouts_load(const ferry_settings *settings, ferry_raw_layouts *layouts);
void ferry_raw_layouts_free(ferry_raw_layouts *layouts);

/* The last that matches, or NULL. */
const ferry_raw_layout *ferry_raw_layouts_find(const ferry_raw_layouts *layouts, const char *file);

#endif
