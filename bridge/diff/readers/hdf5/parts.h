/* HDF5 files that lie in several parts: a family of numbered members, or metadata and values that
 * are split. The part with the signature is the head, and stands for the whole. */
#ifndef FERRY_DIFF_READERS_HDF5_PARTS_H
#define FERRY_DIFF_READERS_HDF5_PARTS_H

#include "diff/readers/hdf5/file.h"

/* Opens a head, and lists its other parts in `own`. Returns FERRY_NOT_FOUND, and logs nothing, if
 * the file is no head. */
ferry_status ferry_hdf5_parts_open(ferry_diff_file *head, hid_t access, ferry_hdf5_file *own);

/* These are ferry_diff_format's. */
char *ferry_hdf5_head_named(const char *name);
ferry_diff_file *ferry_hdf5_head_of(ferry_diff_file *part);

#endif
