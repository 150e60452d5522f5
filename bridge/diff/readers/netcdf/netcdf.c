/* NetCDF's classic formats, CDF-1, 2 and 5. NetCDF-4 is HDF5.
 *
 * Each variable is a dataset of the root. An object's handle is the file's, and its address one
 * more than its variable's number, which for the root is NC_GLOBAL. */
#include "diff/readers/library.h"
#include "diff/readers/netcdf/calls.h"
#include "diff/readers/netcdf/header.h"
#include "diff/readers/reader.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Dimensions are shown as an attribute, under a name that NetCDF allows to no other. */
#define DIMENSIONS "(dimensions)"

enum {
    READ_BYTES = 64 << 10 /* that the library reads at once */
};

static ferry_netcdf_calls nc;

static bool recognise(int descriptor)
{
    char head[4];
    return pread(descriptor, head, sizeof head, 0) == sizeof head && memcmp(head, "CDF", 3) == 0 &&
           (head[3] == 1 || head[3] == 2 || head[3] == 5);
}

static ferry_status check(const ferry_diff_file *file, int error)
{
    return error ? ferry_fail(FERRY_INVALID, "cannot read %s: %s\n  The file may be damaged.",
                              file->path, nc.strerror(error))
                 : FERRY_OK;
}

static int id_of(const ferry_diff_object *object)
{
    return *(const int *)object->file->state;
}

static int variable_of(const ferry_diff_object *object)
{
    return (int)object->address - 1;
}

/* The library takes some names for URLs. So it is given the open file that was checked. */
static ferry_status open_file(ferry_diff_file *file)
{
    FILE *stream = fopen(file->path, "re");
    if (!stream) {
        return ferry_fail(FERRY_SYSTEM, "cannot read %s: %s", file->path, strerror(errno));
    }
    ferry_status status = ferry_netcdf_header_check(file, stream);
    status = status == FERRY_OK ? ferry_netcdf_load(file->path, &nc) : status;
    char *name = ferry_format("/proc/self/fd/%d", fileno(stream));
    int id;
    if (status == FERRY_OK &&
        (status = check(file, nc._open(name, NC_NOWRITE, &(size_t){READ_BYTES}, &id))) ==
            FERRY_OK) {
        file->state = memcpy(ferry_alloc(1, sizeof id), &id, sizeof id);
    }
    free(name);
    fclose(stream);
    return status;
}

static void close_file(ferry_diff_file *file)
{
    nc.close(*(int *)file->state);
    free(file->state);
}

static ferry_status open_near(const ferry_diff_object *near, uint64_t address,
                              ferry_diff_object *object)
{
    *object = (ferry_diff_object){.file = near->file,
                                  .id = 1,
                                  .address = address,
                                  .type = address ? FERRY_DIFF_DATASET : FERRY_DIFF_GROUP,
                                  .attributes = true};
    return FERRY_OK;
}

static ferry_status open_root(ferry_diff_file *file, ferry_diff_object *root)
{
    ferry_status status = file->state ? FERRY_OK : open_file(file);
    return status == FERRY_OK ? open_near(&(ferry_diff_object){.file = file}, 0, root) : status;
}

static ferry_status list_links(const ferry_diff_object *root, ferry_diff_links *links)
{
    char name[NC_MAX_NAME + 1];
    int count = 0, error = nc.inq_nvars(id_of(root), &count);
    for (int i = 0; i < count && !error && !(error = nc.inq_varname(id_of(root), i, name)); i++) {
        *FERRY_APPEND(links->items, links->count) =
            (ferry_diff_link){.name = ferry_strdup(name), .address = (uint64_t)i + 1};
    }
    return check(root->file, error);
}

static ferry_status list_attributes(const ferry_diff_object *object, ferry_strings *names)
{
    char name[NC_MAX_NAME + 1];
    int id = id_of(object), variable = variable_of(object);
    int count = 0, error = nc.inq_varnatts(id, variable, &count);
    for (int i = 0; i < count && !error && !(error = nc.inq_attname(id, variable, i, name)); i++) {
        error = strcmp(name, DIMENSIONS) == 0 ? NC_EBADNAME : NC_NOERR;
        ferry_strings_add(names, name);
    }
    ferry_strings_add(names, DIMENSIONS);
    return check(object->file, error);
}

/* The library gives values in this machine's byte order. */
static ferry_diff_type type_of(nc_type type)
{
    const bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    size_t size = ferry_netcdf_type_size(type);
    if (type == NC_CHAR) {
        return (ferry_diff_type){.class = FERRY_DIFF_CLASS_STRING, .size = 1};
    }
    if (type == NC_FLOAT || type == NC_DOUBLE) {
        return ferry_diff_type_float(size, big_endian);
    }
    return ferry_diff_type_integer(size, type <= NC_INT || type == NC_INT64, big_endian);
}

/* A variable's dimensions, in its own order; the root's, with their lengths, by name. */
static int describe_dimensions(const ferry_diff_object *object, ferry_text *text)
{
    int id = id_of(object), variable = variable_of(object), count = 0, own[FERRY_DIFF_MAX_RANK];
    int error = variable == NC_GLOBAL ? nc.inq_ndims(id, &count)
                                      : nc.inq_var(id, variable, NULL, NULL, &count, own, NULL);
    ferry_strings parts = {0};
    for (int d = 0; d < count && !error; d++) {
        char name[NC_MAX_NAME + 1] = "";
        size_t length = 0;
        error = nc.inq_dim(id, variable == NC_GLOBAL ? d : own[d], name, &length);
        if (variable == NC_GLOBAL) {
            ferry_strings_printf(&parts, "%s = %zu", name, length);
        } else {
            ferry_strings_add(&parts, name);
        }
    }
    if (variable == NC_GLOBAL) {
        ferry_diff_names_sort(&parts);
    }
    for (size_t i = 0; i < parts.count; i++) {
        ferry_text_printf(text, "%s%s", i ? ", " : "", parts.items[i]);
    }
    ferry_strings_free(&parts);
    return error;
}

static ferry_status read_attribute(const ferry_diff_object *object, const char *name,
                                   ferry_diff_attribute *attribute)
{
    nc_type type = NC_CHAR;
    size_t length = 0;
    int id = id_of(object), variable = variable_of(object), error;
    if (strcmp(name, DIMENSIONS) == 0) {
        ferry_text text = {0};
        error = describe_dimensions(object, &text);
        length = text.length;
        attribute->values = ferry_text_take(&text);
    } else if (!(error = nc.inq_att(id, variable, name, &type, &length))) {
        attribute->values = ferry_alloc(length + 1, ferry_netcdf_type_size(type));
        error = nc.get_att(id, variable, name, attribute->values);
    }
    attribute->type = type_of(type);
    if (type == NC_CHAR) {
        attribute->type.size = length + 1;
    } else if (length != 1) {
        attribute->shape = (ferry_diff_shape){.rank = 1, .size = {length}};
    }
    return error ? check(object->file, error)
                 : ferry_diff_shape_settle(&attribute->shape, object->file->path);
}

/* nc_inq_var_fill would copy a _FillValue of any length and type. */
static int read_fill(int id, int variable, nc_type type, char *fill)
{
    nc_type own;
    size_t length;
    if (nc.inq_att(id, variable, "_FillValue", &own, &length) == NC_NOERR) {
        return own == type && length == 1 ? nc.get_att(id, variable, "_FillValue", fill)
                                          : NC_EBADTYPE;
    }
    return nc.inq_var_fill(id, variable, NULL, fill);
}

static ferry_status open_source(const ferry_diff_object *object, ferry_diff_source **opened)
{
    ferry_diff_source *source = *opened = ferry_alloc(1, sizeof *source);
    *source = (ferry_diff_source){.object = *object, .plain = true, .input = object->file->shared};
    nc_type type;
    int id = id_of(object), variable = variable_of(object), dimensions[FERRY_DIFF_MAX_RANK];
    int error = nc.inq_var(id, variable, NULL, &type, &source->shape.rank, dimensions, NULL);
    for (int d = 0; d < source->shape.rank && !error; d++) {
        size_t length = 0;
        error = nc.inq_dimlen(id, dimensions[d], &length);
        source->shape.size[d] = length;
    }
    if (error) {
        return check(object->file, error);
    }
    source->type = type_of(type);
    source->fill = ferry_alloc(1, source->type.size);
    if (read_fill(id, variable, type, source->fill) != NC_NOERR) {
        free(source->fill);
        source->fill = NULL;
    }
    return ferry_diff_shape_settle(&source->shape, object->file->path);
}

static void close_source(ferry_diff_source *source)
{
    ferry_diff_source_clear(source);
    free(source);
}

/* Inlined with a constant size, so that it compares whole words. */
static inline __attribute__((always_inline)) bool mark_written(const char *values, uint64_t count,
                                                               const char *fill, size_t size,
                                                               char *restrict written)
{
    char all = true;
    for (uint64_t i = 0; i < count; i++) {
        written[i] = (char)(memcmp(values + i * size, fill, size) != 0);
        all = (char)(all & written[i]);
    }
    return all;
}

/* Only its fill value tells that an element was never written. A fill of 0 or NaN does not, since a
 * run computes those too. */
static ferry_status discount_fills(const ferry_diff_source *source, uint64_t elements,
                                   ferry_diff_reader *reader)
{
    const char *values = reader->values.data;
    size_t size = source->type.size;
    if (reader->partial || !source->fill || !source->type.number.size ||
        ferry_number_largest(&source->type.number, (ferry_strided){source->fill, size}, 1,
                             &(ferry_marks){0}) == 0) {
        return FERRY_OK;
    }
    ferry_status status = ferry_diff_buffer_reserve(&reader->counts, elements, 1);
    char *written = reader->counts.data;
    if (status == FERRY_OK) {
        reader->partial = !(size == 8   ? mark_written(values, elements, source->fill, 8, written)
                            : size == 4 ? mark_written(values, elements, source->fill, 4, written)
                            : size == 2 ? mark_written(values, elements, source->fill, 2, written)
                                        : mark_written(values, elements, source->fill, 1, written));
    }
    return status;
}

static ferry_status read_box(ferry_diff_source *source, const ferry_diff_box *box,
                             ferry_diff_reader *reader)
{
    size_t start[FERRY_DIFF_MAX_RANK], count[FERRY_DIFF_MAX_RANK];
    for (int d = 0; d < box->rank; d++) {
        start[d] = box->start[d];
        count[d] = box->count[d];
    }
    ferry_diff_library_lock();
    int error = nc.get_vara(id_of(&source->object), variable_of(&source->object), start, count,
                            reader->values.data);
    ferry_diff_library_unlock();
    return error ? check(source->object.file, error)
                 : discount_fills(source, ferry_diff_box_elements(box), reader);
}

static const ferry_diff_tree tree = {
    .root = open_root,
    .open = open_near,
    .links = list_links,
    .attributes = list_attributes,
    .attribute = read_attribute,
    .open_source = open_source,
    .read = read_box,
    .close_source = close_source,
    .close_file = close_file,
};

const ferry_diff_format ferry_diff_netcdf = {
    .name = "netcdf",
    .noun = "a NetCDF file",
    .endings = (const char *const[]){".nc", NULL},
    .recognise = recognise,
    .tree = &tree,
};
