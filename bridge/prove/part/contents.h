/* Which bytes of a staged capture are floats, as far as its port and its C++ signature say. */
#ifndef FERRY_PROVE_PART_CONTENTS_H
#define FERRY_PROVE_PART_CONTENTS_H

#include "prove/prover.h"
#include "replay/stage/views.h"

/* A ferry_prove_content for each byte of each region, and after those of the arguments. Free each,
 * and the list. */
uint8_t **ferry_prove_contents(const ferry_stage *stage);

/* "f[17].mass". Free it. */
char *ferry_prove_element_name(const ferry_stage *stage, uint32_t region, uint64_t offset);

#endif
