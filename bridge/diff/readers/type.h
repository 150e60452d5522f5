/* The type of an element, as a reader hands it over: in the layout in which it was stored. */
#ifndef FERRY_DIFF_READERS_TYPE_H
#define FERRY_DIFF_READERS_TYPE_H

#include "base/text.h"
#include "numeric/compare.h"

typedef struct {
    char *name;
    unsigned char value[16];
} ferry_diff_label;

/* An element of the class SEQUENCE. */
typedef struct {
    size_t length;
    void *items;
} ferry_diff_sequence;

/* Starts as {0}, and owns all that it points to but `flaw`. */
typedef struct ferry_diff_type {
    enum {
        FERRY_DIFF_CLASS_UNKNOWN,
        FERRY_DIFF_CLASS_INTEGER,
        FERRY_DIFF_CLASS_FLOAT,
        FERRY_DIFF_CLASS_TIME,
        FERRY_DIFF_CLASS_BITFIELD,
        FERRY_DIFF_CLASS_OPAQUE,
        FERRY_DIFF_CLASS_STRING,
        FERRY_DIFF_CLASS_ENUM,
        FERRY_DIFF_CLASS_OBJECT_REFERENCE,
        FERRY_DIFF_CLASS_REGION_REFERENCE,
        FERRY_DIFF_CLASS_SEQUENCE,
        FERRY_DIFF_CLASS_ARRAY,
        FERRY_DIFF_CLASS_COMPOUND
    } class;
    size_t size;
    const char *flaw; /* why its values cannot be compared, as "in an unknown byte order" */
    char *name;       /* of a compound's member */
    size_t offset;
    char *tag; /* what the bits mean, where the rest does not say; may be NULL */

    bool is_signed;
    bool big_endian;
    size_t first_bit; /* the significant bits */
    size_t bits;
    ferry_number_format number; /* its size is 0 where ferry has no arithmetic for it */

    bool variable; /* a string that is a pointer */
    enum {
        FERRY_DIFF_NUL_PADDED,
        FERRY_DIFF_NUL_TERMINATED,
        FERRY_DIFF_SPACE_PADDED
    } padding;

    ferry_diff_label *labels; /* an enum's, in the order of ferry_diff_type_sort_labels */
    size_t label_count;
    uint64_t *lengths; /* an array's */
    size_t rank;
    struct ferry_diff_type *children; /* the members, or the one type of the items */
    size_t child_count;
} ferry_diff_type;

/* Of up to 16 bytes. A float is IEEE 754's. */
ferry_diff_type ferry_diff_type_integer(size_t size, bool is_signed, bool big_endian);
ferry_diff_type ferry_diff_type_float(size_t size, bool big_endian);

/* A compound of two of `part`, named r and i as h5py names them. */
ferry_diff_type ferry_diff_type_complex(const ferry_diff_type *part);

/* Takes `member` over, and puts it at the end of `compound`, which grows. */
void ferry_diff_type_add_member(ferry_diff_type *compound, const char *name,
                                ferry_diff_type member);

void ferry_diff_type_sort_labels(ferry_diff_type *type);
/* The name of an enum's value, or NULL. */
const char *ferry_diff_type_label(const ferry_diff_type *type, const char *value);

/* Whether it has no variable-length data and no references. */
bool ferry_diff_type_is_plain(const ferry_diff_type *type);

/* Adds "f64", or "a compound". */
void ferry_diff_type_describe(const ferry_diff_type *type, ferry_text *text);

void ferry_diff_type_free(ferry_diff_type *type);

#endif
