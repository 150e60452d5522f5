/* Holding a port's structs against the C++ kernel's, field by field.
 *
 * Each number and pointer must have one of its kind and size at its offset on the other side. A
 * field may be renamed, but it may not have the name of another: that is how two fields of one type
 * are seen to have changed places. Names are compared without case and underscores. An
 * array of bytes whose name begins with _ stands for whatever is there. */
#ifndef FERRY_PROGRAM_FIELD_CHECK_H
#define FERRY_PROGRAM_FIELD_CHECK_H

#include "program/declaration.h"

/* For a port whose signature fits. Replaces fit->unchecked, or fills in fit->mismatch. */
bool ferry_program_field_check(const ferry_declaration *original, const ferry_kernel *port,
                               ferry_fit *fit);

#endif
