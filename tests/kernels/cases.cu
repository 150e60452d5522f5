// cases GROUP, or cases fault NAME.
#include "blocks.cuh"
#include "buffers.cuh"
#include "faults.cuh"
#include "maths.cuh"
#include "primitives.cuh"
#include "unordered.cuh"
#include "views.cuh"

#include <map>
#include <string>

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> groups = {
        {"buffers", run_buffers},   {"views", run_views},           {"blocks", run_blocks},
        {"maths", run_maths},       {"primitives", run_primitives}, {"textures", run_textures},
        {"printing", run_printing}, {"control", run_control},       {"unordered", run_unordered}};
    if (argc == 3) {
        run_fault(argv[2]);
    } else {
        groups.at(argc == 2 ? argv[1] : "")();
    }
}
