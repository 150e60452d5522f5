/* All that can be told of a port from the program's files, with no GPU. */
#ifndef FERRY_PROGRAM_PORT_CHECK_H
#define FERRY_PROGRAM_PORT_CHECK_H

#include "program/declaration.h"

/* A port, and one kernel that it names. */
typedef struct {
    const ferry_kernel_port *port;
    const ferry_declaration *original; /* NULL if it names none, or is ambiguous */
    ferry_fit fit;                     /* it fits if the mismatch is empty */
    bool fields_checked;
    bool block_unknown; /* its body is gone, and nothing shows that it has no __block_size__ */
} ferry_pairing;

typedef struct {
    ferry_pairing *items; /* in the file's order */
    size_t count;
    ferry_declaration *declarations;
    size_t declaration_count;
} ferry_pairings;

/* Checks each port of the file. Fails only if the kernel file or a source cannot be
 * read. Free the result in any case. */
ferry_status ferry_program_check_ports(const ferry_program *program, const ferry_kernel_file *file,
                                       const ferry_strings *sources, ferry_pairings *pairings);

/* Also refuses each port whose kernel has a twin. */
void ferry_pairings_refuse_twins(ferry_pairings *pairings);

void ferry_pairings_free(ferry_pairings *pairings);

#endif
