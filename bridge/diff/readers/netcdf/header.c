/* The grammar is that of "The NetCDF Classic Format Specification", and of PnetCDF's for CDF-5. */
#include "diff/readers/netcdf/header.h"

#include "base/wording.h"
#include "diff/engine/box.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEADER_BYTES = 16 << 20,
    MAX_ATTRIBUTES = 8192, /* the library searches them one by one */
    DIMENSIONS = 10,
    VARIABLES = 11,
    ATTRIBUTES = 12
};

#define DAMAGED "has a header that is not NetCDF's\n  The file is damaged."

/* Sizes stop at the greatest offset, so that no sum of two wraps round. */
#define VAST ((uint64_t)INT64_MAX)

/* After a problem, all that is read is 0. */
typedef struct {
    FILE *stream;
    uint64_t size;
    uint64_t at;
    int version;
    const char *problem;
    uint64_t *lengths; /* of the dimensions; 0 for that of the records */
    size_t dimension_count;

    uint64_t first_value;  /* offsets in the file */
    uint64_t fixed_end;    /* of the variables that have no records */
    uint64_t record_end;   /* of the first record */
    uint64_t record_bytes; /* with the padding of each variable */
    uint64_t unpadded;     /* the last variable's part of a record */
    size_t record_variables;
} header;

static uint64_t product(uint64_t a, uint64_t b)
{
    return b && a > VAST / b ? VAST : a * b;
}

static uint64_t sum(uint64_t a, uint64_t b)
{
    return a + b < VAST ? a + b : VAST;
}

static uint64_t padded(uint64_t bytes)
{
    return sum(bytes, -bytes % 4);
}

static void require(header *in, bool holds, const char *problem)
{
    in->problem = in->problem || holds ? in->problem : problem;
}

/* With no buffer, skips the bytes. */
static bool take(header *in, void *buffer, uint64_t bytes)
{
    in->at = sum(in->at, bytes);
    require(in, in->at <= in->size, "is cut short in its header");
    require(in, in->at <= MAX_HEADER_BYTES, "has a header that is over the limit of 16 MiB");
    if (!in->problem) {
        require(in,
                buffer ? fread(buffer, 1, bytes, in->stream) == bytes
                       : fseeko(in->stream, (off_t)in->at, SEEK_SET) == 0,
                "cannot be read");
    }
    return !in->problem;
}

static uint64_t read_number(header *in, size_t width)
{
    unsigned char bytes[8];
    uint64_t number = 0;
    for (size_t i = 0, count = take(in, bytes, width) ? width : 0; i < count; i++) {
        number = number << 8 | bytes[i];
    }
    require(in, number <= VAST, DAMAGED);
    return in->problem ? 0 : number;
}

static uint64_t read_count(header *in)
{
    return read_number(in, in->version == 5 ? 8 : 4);
}

size_t ferry_netcdf_type_size(int type)
{
    static const uint8_t sizes[] = {
        [NC_BYTE] = 1,  [NC_CHAR] = 1,   [NC_SHORT] = 2, [NC_INT] = 4,
        [NC_FLOAT] = 4, [NC_DOUBLE] = 8, [NC_UBYTE] = 1, [NC_USHORT] = 2,
        [NC_UINT] = 4,  [NC_INT64] = 8,  [NC_UINT64] = 8};
    return sizes[type];
}

static uint64_t read_type_size(header *in)
{
    uint64_t type = read_number(in, 4);
    require(in, type && type <= (in->version == 5 ? NC_UINT64 : NC_DOUBLE), DAMAGED);
    return in->problem ? 0 : ferry_netcdf_type_size((int)type);
}

static void read_name(header *in, ferry_strings *names)
{
    char name[NC_MAX_NAME + 4] = "";
    uint64_t length = read_count(in);
    require(in, length && length <= NC_MAX_NAME, DAMAGED);
    if (take(in, name, padded(length))) {
        name[length] = '\0';
        require(in, strlen(name) == length && !strchr(name, '/'), DAMAGED);
        ferry_strings_add(names, name);
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Of two things with one name, only one would be compared. */
static void read_list(header *in, uint64_t tag, void (*read_item)(header *))
{
    uint64_t found = read_number(in, 4), count = read_count(in);
    require(in, found == tag || (!found && !count), DAMAGED);
    require(in, tag != ATTRIBUTES || count <= MAX_ATTRIBUTES,
            "has a list of attributes that is over the limit of 8,192");
    ferry_strings names = {0};
    for (uint64_t i = 0; i < count && !in->problem; i++) {
        read_name(in, &names);
        read_item(in);
    }
    ferry_sort(names.items, names.count, sizeof *names.items, by_text);
    for (size_t i = 1; i < names.count; i++) {
        require(in, strcmp(names.items[i - 1], names.items[i]) != 0, DAMAGED);
    }
    ferry_strings_free(&names);
}

static void read_dimension(header *in)
{
    uint64_t length = read_count(in);
    *FERRY_APPEND(in->lengths, in->dimension_count) = length;
}

static void read_attribute(header *in)
{
    uint64_t size = read_type_size(in);
    take(in, NULL, padded(product(size, read_count(in))));
}

static void read_variable(header *in)
{
    uint64_t rank = read_count(in), elements = 1;
    bool has_records = false;
    require(in, rank <= FERRY_DIFF_MAX_RANK,
            "has a variable that is over the limit of 32 dimensions");
    for (uint64_t d = 0; d < rank && !in->problem; d++) {
        uint64_t id = read_count(in);
        require(in, id < in->dimension_count && (in->lengths[id] || !d), DAMAGED);
        uint64_t length = in->problem ? 1 : in->lengths[id];
        has_records |= !length;
        elements = product(elements, length ? length : 1);
    }
    read_list(in, ATTRIBUTES, read_attribute);
    uint64_t bytes = product(elements, read_type_size(in));
    require(in, bytes < VAST, DAMAGED);
    read_count(in); /* its size, which the library too works out again */
    uint64_t begin = read_number(in, in->version == 1 ? 4 : 8);
    uint64_t *end = has_records ? &in->record_end : &in->fixed_end;
    *end = sum(begin, bytes) > *end ? sum(begin, bytes) : *end;
    in->first_value = begin < in->first_value ? begin : in->first_value;
    if (has_records) {
        in->record_variables++;
        in->record_bytes = sum(in->record_bytes, padded(bytes));
        in->unpadded = bytes;
    }
}

static bool is_blank_from(header *in, uint64_t offset)
{
    int byte = fseeko(in->stream, (off_t)offset, SEEK_SET);
    while (byte == 0) {
        byte = getc_unlocked(in->stream);
    }
    return byte == EOF && feof(in->stream);
}

static ferry_status check_extent(header *in, uint64_t records, const char *path)
{
    uint64_t step = in->record_variables == 1 ? in->unpadded : in->record_bytes;
    uint64_t end = records && step ? sum(in->record_end, product(records - 1, step)) : in->at;
    end = in->fixed_end > end ? in->fixed_end : end;
    if (end > in->size) {
        return ferry_fail(FERRY_INVALID, "%s is cut short: it has %s bytes of %s", path,
                          ferry_grouped(in->size).digits, ferry_grouped(end).digits);
    }
    /* The count of records is written last. */
    if (step && sum(in->record_end, product(records, step)) <= in->size &&
        !is_blank_from(in, padded(end))) {
        return ferry_fail(FERRY_INVALID,
                          "%s holds more than the %s record%s that its header counts\n"
                          "  Its writer is still running, or ended without closing it.",
                          path, ferry_grouped(records).digits, ferry_wording_plural(records));
    }
    return FERRY_OK;
}

ferry_status ferry_netcdf_header_check(const ferry_diff_file *file, FILE *stream)
{
    header in = {.stream = stream, .size = (uint64_t)file->size, .first_value = VAST};
    in.version = (int)(read_number(&in, 4) & 255);
    uint64_t records = read_count(&in);
    read_list(&in, DIMENSIONS, read_dimension);
    read_list(&in, ATTRIBUTES, read_attribute);
    read_list(&in, VARIABLES, read_variable);
    require(&in, in.first_value >= in.at, DAMAGED);
    free(in.lengths);
    return in.problem ? ferry_fail(FERRY_INVALID, "%s %s", file->path, in.problem)
                      : check_extent(&in, records, file->path);
}
