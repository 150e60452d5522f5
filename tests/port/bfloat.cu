// half.cu, for bf16.
#define BFLOAT
#include "half.cu"
