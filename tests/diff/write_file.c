/* write_file FILE STATEMENT...: writes an HDF5 file. typed_text.h describes types and values.
 *
 *   latest | userblock | family | split         first, for the file as a whole
 *   PATH group | PATH type TYPE
 *   PATH soft TARGET | PATH hard TARGET | PATH external FILE TARGET
 *   PATH TYPE SHAPE [OPTION...] [= VALUE...]    a dataset; an attribute if PATH has an @
 *   PATH write START COUNT = VALUE...           part of a dataset
 *
 * SHAPE is 2x3, scalar or null. The options are compact, chunk=2x3, max=*x3, gzip, lzf, shuffle,
 * fletcher, nbit, private (a filter that no reader has), fill=VALUE, external=FILE, and
 * map=FILE,PATH,START,COUNT for each part of a virtual dataset, where FILE may number its parts. */
#include "diff/typed_text.h"

#include <lzf.h>
#include <stdlib.h>
#include <string.h>

enum {
    PRIVATE_FILTER = 300,
    LZF_FILTER = 32000,
    MEMBER_BYTES = 4096
};

static ferry_arena heap;

static ferry_strings split(const char *text, const char *separators)
{
    ferry_strings words = {0};
    while (*(text += strspn(text, separators))) {
        int length = (int)strcspn(text, separators);
        ferry_strings_printf(&words, "%.*s", length, text);
        text += length;
    }
    return words;
}

static bool is(const char *word, const char *expected)
{
    return strcmp(word, expected) == 0;
}

static char *make_values(hid_t type, hid_t space, value_words words)
{
    size_t count = (size_t)H5Sget_select_npoints(space), size = H5Tget_size(type);
    char *values = ferry_arena_alloc(&heap, count + 1, size);
    for (size_t i = 0; i < count; i++) {
        value_from_words(type, &words, values + i * size);
    }
    return values;
}

static hid_t make_space(const char *shape, const char *max)
{
    if (is(shape, "scalar") || is(shape, "null")) {
        return H5Screate(is(shape, "null") ? H5S_NULL : H5S_SCALAR);
    }
    hsize_t sizes[H5S_MAX_RANK], most[H5S_MAX_RANK];
    sizes_from_text(max ? max : shape, most);
    return MUST(H5Screate_simple(sizes_from_text(shape, sizes), sizes, most));
}

/* An endless selection repeats its box along the first dimension. */
static hid_t select_box(hid_t space, const char *start, const char *count, bool endless)
{
    hsize_t first[H5S_MAX_RANK], block[H5S_MAX_RANK], blocks[H5S_MAX_RANK];
    sizes_from_text(start, first);
    for (int d = sizes_from_text(count, block) - 1; d >= 0; d--) {
        blocks[d] = endless && !d ? H5S_UNLIMITED : 1;
    }
    hid_t selection = H5Scopy(space);
    MUST(H5Sselect_hyperslab(selection, H5S_SELECT_SET, first, block, blocks, block));
    return selection;
}

static herr_t add_mapping(hid_t creation, hid_t space, const char *text)
{
    ferry_strings parts = split(text, ",");
    char **part = parts.items;
    MUST(parts.count == 4 ? 0 : -1);
    herr_t added = H5Pset_virtual(creation, select_box(space, part[2], part[3], strstr(text, "%b")),
                                  part[0], part[1], make_space(part[3], NULL));
    ferry_strings_free(&parts);
    return added;
}

static size_t pass_through(unsigned flags, size_t count, const unsigned *parameters, size_t bytes,
                           size_t *capacity, void **data)
{
    (void)flags, (void)count, (void)parameters, (void)capacity, (void)data;
    return bytes;
}

/* As h5py's, it leaves alone a chunk that it cannot shrink. */
static size_t pack_lzf(unsigned flags, size_t count, const unsigned *parameters, size_t bytes,
                       size_t *capacity, void **data)
{
    (void)flags, (void)count, (void)parameters, (void)capacity;
    void *packed = ferry_arena_alloc(&heap, bytes, 1);
    size_t length = lzf_compress(*data, (unsigned)bytes, packed, (unsigned)bytes);
    memcpy(*data, packed, length);
    return length;
}

static herr_t apply_option(hid_t creation, hid_t type, hid_t space, char *option)
{
    char *value = option + strcspn(option, "=") + 1;
    hsize_t sizes[H5S_MAX_RANK];
    if (ferry_starts_with(option, "chunk=")) {
        return H5Pset_chunk(creation, sizes_from_text(value, sizes), sizes);
    }
    if (ferry_starts_with(option, "fill=")) {
        value_words word = {.words = &value, .count = 1, .heap = &heap};
        return H5Pset_fill_value(creation, type, make_values(type, H5Screate(H5S_SCALAR), word));
    }
    if (is(option, "lzf")) {
        H5Zregister(
            &(H5Z_class2_t){H5Z_CLASS_T_VERS, LZF_FILTER, 1, 1, "lzf", NULL, NULL, pack_lzf});
        return H5Pset_filter(creation, LZF_FILTER, H5Z_FLAG_OPTIONAL, 0, NULL);
    }
    if (is(option, "private")) {
        H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, PRIVATE_FILTER, 1, 1, "private", NULL, NULL,
                                    pass_through});
        return H5Pset_filter(creation, PRIVATE_FILTER, H5Z_FLAG_MANDATORY, 0, NULL);
    }
    return ferry_starts_with(option, "external=")
               ? H5Pset_external(creation, value, 0, H5F_UNLIMITED)
           : ferry_starts_with(option, "map=") ? add_mapping(creation, space, value)
           : ferry_starts_with(option, "max=") ? 0
           : is(option, "compact")             ? H5Pset_layout(creation, H5D_COMPACT)
           : is(option, "gzip")                ? H5Pset_deflate(creation, 1)
           : is(option, "shuffle")             ? H5Pset_shuffle(creation)
           : is(option, "fletcher")            ? H5Pset_fletcher32(creation)
           : is(option, "nbit")                ? H5Pset_nbit(creation)
                                               : -1;
}

static void write_array(hid_t file, hid_t links, char **words, size_t count, value_words values)
{
    const char *max = NULL;
    for (size_t i = 3; i < count; i++) {
        max = ferry_starts_with(words[i], "max=") ? words[i] + 4 : max;
    }
    hid_t type = type_from_text(words[1]), space = make_space(words[2], max);
    char *data = values.count ? make_values(type, space, values) : NULL;
    char *name = strchr(words[0], '@');
    if (name) {
        *name++ = '\0';
        hid_t attribute = MUST(H5Acreate_by_name(file, words[0], name, type, space, H5P_DEFAULT,
                                                 H5P_DEFAULT, H5P_DEFAULT));
        MUST(data ? H5Awrite(attribute, type, data) : 0);
        return;
    }
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    for (size_t i = 3; i < count; i++) {
        must(apply_option(creation, type, space, words[i]), words[i]);
    }
    hid_t dataset = MUST(H5Dcreate2(file, words[0], type, space, links, creation, H5P_DEFAULT));
    MUST(data ? H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data) : 0);
}

static void write_part(hid_t file, char **words, value_words values)
{
    hid_t dataset = MUST(H5Dopen2(file, words[0], H5P_DEFAULT)), type = H5Dget_type(dataset);
    hid_t part = select_box(H5Dget_space(dataset), words[2], words[3], false);
    MUST(H5Dwrite(dataset, type, make_space(words[3], NULL), part, H5P_DEFAULT,
                  make_values(type, part, values)));
}

static void carry_out(hid_t file, hid_t links, const ferry_strings *statement)
{
    char **words = statement->items;
    size_t count = 0;
    while (count < statement->count && !is(words[count], "=")) {
        count++;
    }
    value_words values = {words + count + 1, statement->count - count - (count < statement->count),
                          0, file, &heap};
    MUST(count >= 2 ? 0 : -1);
    if (is(words[1], "group")) {
        MUST(H5Gcreate2(file, words[0], links, H5P_DEFAULT, H5P_DEFAULT));
    } else if (is(words[1], "type")) {
        MUST(H5Tcommit2(file, words[0], type_from_text(words[2]), links, H5P_DEFAULT, H5P_DEFAULT));
    } else if (is(words[1], "soft")) {
        MUST(H5Lcreate_soft(words[2], file, words[0], links, H5P_DEFAULT));
    } else if (is(words[1], "hard")) {
        MUST(H5Lcreate_hard(file, words[2], file, words[0], links, H5P_DEFAULT));
    } else if (is(words[1], "external")) {
        MUST(H5Lcreate_external(words[2], words[3], file, words[0], links, H5P_DEFAULT));
    } else if (is(words[1], "write")) {
        write_part(file, words, values);
    } else {
        write_array(file, links, words, count, values);
    }
}

int main(int argc, char **argv)
{
    hid_t creation = H5Pcreate(H5P_FILE_CREATE), access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t links = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
    int next = 2;
    for (; next < argc && *argv[next] != '/'; next++) {
        MUST(is(argv[next], "latest")
                 ? H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST)
             : is(argv[next], "family") ? H5Pset_fapl_family(access, MEMBER_BYTES, H5P_DEFAULT)
             : is(argv[next], "split")
                 ? H5Pset_fapl_split(access, "-m.h5", H5P_DEFAULT, "-r.h5", H5P_DEFAULT)
                 : H5Pset_userblock(creation, is(argv[next], "userblock") ? 1024 : 1));
    }
    hid_t file = MUST(argc > 1 ? H5Fcreate(argv[1], H5F_ACC_TRUNC, creation, access) : -1);
    for (; next < argc; next++) {
        ferry_strings statement = split(argv[next], " ");
        carry_out(file, links, &statement);
        ferry_strings_free(&statement);
    }
    MUST(H5Fclose(file));
    return EXIT_SUCCESS;
}
