#include "record/record.h"

#include <stdlib.h>
#include <string.h>

/* Reads "8" or "(8, 4)", and gives what follows. */
static const char *read_sizes(const char *text, unsigned sizes[3])
{
    text += strspn(text, "), ");
    size_t most = *text == '(' ? 3 : 1;
    sizes[0] = sizes[1] = sizes[2] = 1;
    for (size_t axis = 0; axis < most && *text && *text != ')'; axis++) {
        char *end;
        sizes[axis] = (unsigned)strtoul(text + strspn(text, "(, "), &end, 10);
        text = end;
    }
    return text;
}

void ferry_record_shape_sizes(const ferry_record_shape *shape, unsigned grid[3], unsigned block[3])
{
    read_sizes(read_sizes(shape->shape, grid), block);
}
