__constant__ int factor = 2;

__device__ int twice(int value)
{
    return factor * value;
}
