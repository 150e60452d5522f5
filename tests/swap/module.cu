// Compiled to PTX for driver_app.c.
#include "kernels.cuh"
