// cg: Poisson's equation by conjugate gradients, on GPUs, with cuBLAS, MPI and parallel HDF5.
#include "../common/flags.h"
#include "../common/h5.h"
#include "solver.h"

const char PROGRAM[] = "cg";

static const char USAGE[] = "usage: cg [flags]\n"
                            "  --size N        points along each side (256)\n"
                            "  --iterations N  the most to make (2000)\n"
                            "  --tolerance X   the relative residual to stop at (1e-10)\n"
                            "  --no-graph      launch each kernel by itself\n"
                            "  --output FILE   (cg.h5)\n";

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int size = 256, iterations = 2000;
    double tolerance = 1e-10;
    bool use_graph = true;
    std::string output = "cg.h5";
    for (Flags flags(argc, argv, USAGE); flags.next();) {
        if (flags.is("--size")) {
            size = flags.whole_number(3, 32768);
        } else if (flags.is("--iterations")) {
            iterations = flags.whole_number(1);
        } else if (flags.is("--tolerance")) {
            tolerance = flags.positive_number();
        } else if (flags.is("--no-graph")) {
            use_graph = false;
        } else if (flags.is("--output")) {
            output = flags.text();
        } else {
            flags.reject();
        }
    }
    if (size < 3 * world_size()) {
        die("each rank needs three rows; raise --size");
    }

    const Solution found = solve(size, iterations, tolerance, use_graph);
    {
        const Handle file = create_file(output);
        write_rows(file, "solution", {hsize_t(size), hsize_t(size)}, found.first_row,
                   found.values.size() / size, found.values.data());
        write_common(file, "residual", H5T_NATIVE_DOUBLE, {found.residuals.size()},
                     found.residuals.data());
    }
    if (world_rank() == 0) {
        std::printf("cg: %d^2 points, %zu iterations, sums by %s, residual %.3e, error %.12f\n",
                    size, found.residuals.size(), found.used_nccl ? "NCCL" : "MPI",
                    found.residuals.back(), found.error);
    }
    MPI_Finalize();
    return 0;
}
