/* What `ferry link` leaves in a program for other commands to read. It lies in two ELF sections,
 * which survive stripping. One is the kernel file. The other is a table, with a heading and then a
 * line "ENTRY BODY SYMBOL" for each kernel that a port replaces. */
#ifndef FERRY_KERNEL_EMBEDDED_H
#define FERRY_KERNEL_EMBEDDED_H

#include "base/text.h"

#define FERRY_EMBEDDED_FILE ".ferry.kernels"
#define FERRY_EMBEDDED_TABLE ".ferry.ports"

typedef enum {
    FERRY_BODY_NONE,  /* the kernel is only declared */
    FERRY_BODY_EMPTY, /* it does nothing, and is there for its types or attributes */
    FERRY_BODY_KEPT
} ferry_embedded_body;

typedef struct {
    const char *entry; /* of the port */
    ferry_embedded_body body;
    const char *symbol; /* of the C++ kernel */
} ferry_embedded_row;

/* Starts as {0}. */
typedef struct {
    ferry_embedded_row *rows;
    size_t count;
    char *words;
} ferry_embedded_table;

/* "none", "empty" or "kept". */
const char *ferry_embedded_body_name(ferry_embedded_body body);

void ferry_embedded_table_add(ferry_embedded_row row, ferry_text *text);

/* A table of a later version has no rows. */
ferry_embedded_table ferry_embedded_table_parse(const char *text);

/* Has no rows, and logs nothing, unless `path` is a program with linked ports. Adds the text of its
 * kernel file to `file`, which may be NULL. */
ferry_embedded_table ferry_embedded_read(const char *path, ferry_text *file);

bool ferry_embedded_has(const ferry_embedded_table *table, const char *entry);

/* Whether the port is linked, and each kernel that it replaces has kept its body. */
bool ferry_embedded_has_body(const ferry_embedded_table *table, const char *entry);

void ferry_embedded_table_free(ferry_embedded_table *table);

#endif
