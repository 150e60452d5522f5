/* HDF5 files, and the objects in them. */
#ifndef FERRY_DIFF_READERS_HDF5_FILE_H
#define FERRY_DIFF_READERS_HDF5_FILE_H

#include "diff/readers/hdf5/handle.h"
#include "diff/readers/reader.h"

typedef struct {
    haddr_t address;
    char *path;
} ferry_hdf5_name;

/* A file's state. */
typedef struct {
    hid_t id;
    ferry_hdf5_name *names; /* for references; sorted by address, and read on first use */
    size_t name_count;
    ferry_hdf5_name *dimensions; /* NetCDF-4's, with their numbers; read on first use */
    size_t dimension_count;
    bool spread;             /* it is the head of a file in parts, */
    ferry_diff_file **parts; /* and these are the others */
    size_t part_count;
} ferry_hdf5_file;

bool ferry_hdf5_recognise(int descriptor);

/* The file's handle, which stays valid until the next call for the same side. */
ferry_status ferry_hdf5_file_open(ferry_diff_file *file, hid_t *id);

/* The first path, in order of names, of the object at `address`. It lives as long as the file. */
ferry_status ferry_hdf5_file_name(ferry_diff_file *file, haddr_t address, const char **path);

ferry_status ferry_hdf5_object_at(ferry_diff_file *file, haddr_t address,
                                  ferry_diff_object *object);

/* These are ferry_diff_tree's. */
void ferry_hdf5_file_close(ferry_diff_file *file);
uint64_t ferry_hdf5_user_block(const ferry_diff_object *root);
ferry_status ferry_hdf5_survey(const ferry_diff_object *root, bool *stores_values);
ferry_status ferry_hdf5_attributes(const ferry_diff_object *object, ferry_strings *names);
ferry_status ferry_hdf5_attribute(const ferry_diff_object *object, const char *name,
                                  ferry_diff_attribute *attribute);
ferry_status ferry_hdf5_reference(ferry_diff_file *file, bool region, const char *reference,
                                  const char **path, ferry_text *selection);

#endif
