/* needs K.ptx: prints each kernel that needs more than sm_70. */
#include "kernel/kernel_file.h"
#include "ptx/target.h"

#include <stdio.h>

int main(int count, char **arguments)
{
    ferry_kernel_file file;
    if (count != 2 || ferry_kernel_file_read(arguments[1], &file) != FERRY_OK) {
        return 2;
    }
    for (size_t i = 0; i < file.port_count; i++) {
        if (file.ports[i].architecture > FERRY_PTX_OLDEST_TARGET) {
            printf("%s needs sm_%u\n", file.ports[i].name, file.ports[i].architecture);
        }
    }
    ferry_kernel_file_free(&file);
    return 0;
}
