/* Fatbins: the containers in which nvcc stores a source file's device code, once for each
 * architecture, as machine code or as PTX. */
#ifndef FERRY_PROGRAM_BINARY_FATBIN_H
#define FERRY_PROGRAM_BINARY_FATBIN_H

#include "base/text.h"

#define FERRY_FATBIN_LIMIT ((size_t)4 << 30)       /* bytes of one fatbin */
#define FERRY_FATBIN_PTX_LIMIT ((size_t)256 << 20) /* bytes of one PTX text, once unpacked */
#define FERRY_FATBIN_IMAGE_LIMIT 4096

#define FERRY_FATBIN_WRAPPER_MAGIC "\xb1\x43\x62\x46"

/* What nvcc's host code registers. */
typedef struct {
    char magic[4];
    int version;
    const void *fatbin;
    const void *const
        *units; /* in version 2, after -rdc: the fatbins that were linked, then NULL */
} ferry_fatbin_wrapper;

/* NULL if `bytes` begins with something else. Safe on any terminated string. */
const ferry_fatbin_wrapper *ferry_fatbin_wrapper_of(const void *bytes);

/* The length that a fatbin in memory gives for itself, or 0 if `bytes` begins with something else.
 * Safe on any terminated string. */
size_t ferry_fatbin_length(const void *bytes);

/* Unpacks the PTX that suits a device of `architecture` (90 for sm_90): the newest that it can
 * run, else the oldest there is. The PTX may be plain, or packed with zstd or LZ4. `name` stands
 * for the fatbin in errors.
 *
 * Returns FERRY_NOT_FOUND, and logs nothing, for a sound fatbin with no PTX in it. */
ferry_status ferry_fatbin_read_ptx(const char *name, const void *bytes, size_t length,
                                   unsigned architecture, ferry_text *ptx);

/* Likewise for its machine code. */
ferry_status ferry_fatbin_read_cubin(const char *name, const void *bytes, size_t length,
                                     unsigned architecture, ferry_text *cubin);

/* Unpacks each PTX text and cubin in turn, until a visit fails. */
typedef ferry_status ferry_fatbin_visitor(void *context, bool is_ptx, unsigned architecture,
                                          const ferry_text *code);
ferry_status ferry_fatbin_each(const char *name, const void *bytes, size_t length,
                               ferry_fatbin_visitor *visit, void *context);

/* Whether a library, by its file's name, is one of NVIDIA's. Their fatbins hold thousands of
 * kernels, none of them the program's to port. */
bool ferry_fatbin_is_nvidias(const char *name);

#endif
