// Each source file that includes this has its own copy of the variable and of the kernel.
#pragma once

static __constant__ int factor;

static __global__ void scale(int *out)
{
    *out = factor;
}

void scale_in_second_file(int value, int *out);
int count_in_second_file();
