// Prints the pressure and the normal stress along an isotherm of a gas.
#include "gas.rs.cuh"
#include "viscosity.cuh"

#include <cstdio>

// This kernel has not been ported.
__global__ void isotherm(double *density, double *pressure, double temperature, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        density[i] = 2.0 * i / n;
        pressure[i] = rust::pressure(density[i], temperature);
    }
}

// This one has, and stays as what its port is verified against.
__global__ void stress(double *normal, const double *density, Sutherland law, double temperature,
                       double strain, int n)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        normal[i] = viscosity(law, temperature) * strain - rust::pressure(density[i], temperature);
    }
}

int main()
{
    const int n = 200;
    double *density, *pressure, *normal;
    for (double **array : {&density, &pressure, &normal}) {
        cudaMallocManaged(array, n * sizeof(double));
    }
    isotherm<<<2, 128>>>(density, pressure, 1.0, n);
    stress<<<2, 128>>>(normal, density, {0.3, 0.7}, 1.0, 0.1, n);
    if (const cudaError_t error = cudaDeviceSynchronize()) {
        std::fprintf(stderr, "gas: %s\n", cudaGetErrorString(error));
        return 1;
    }
    for (int i = 0; i < n; i += 25) {
        std::printf("density %.2f, pressure %.6f, stress %.6f\n", density[i], pressure[i],
                    normal[i]);
    }
    return 0;
}
