/* Calls libcudart.so.12 as a program built with CUDA 12 does, whichever toolkit is installed. */
#include "expect.h"

int cudaRuntimeGetVersion(int *version);
int cudaGetDeviceProperties_v2(void *properties, int device);
int cudaMallocManaged(void **memory, size_t size, unsigned flags);
int cudaMemPrefetchAsync(void *memory, size_t size, int device, void *stream);

int main(void)
{
    int version;
    MUST(cudaRuntimeGetVersion(&version));
    EXPECT(version / 1000, 12);

    /* The offsets are those of CUDA 12.6's cudaDeviceProp, which has 1,032 bytes. */
    _Alignas(size_t) int words[1032 / 4 + 1] = {[1032 / 4] = -1};
    MUST(cudaGetDeviceProperties_v2(words, 0));
    EXPECT(words[348 / 4], 1000000);    /* clockRate */
    EXPECT(words[360 / 4], 9);          /* major */
    EXPECT(words[388 / 4], 16);         /* multiProcessorCount */
    EXPECT(words[624 / 4], 2048);       /* maxThreadsPerMultiProcessor */
    EXPECT(words[696 / 4], 227 * 1024); /* sharedMemPerBlockOptin */
    EXPECT(words[1032 / 4], -1);

    void *memory;
    MUST(cudaMallocManaged(&memory, 64, 1));
    MUST(cudaMemPrefetchAsync(memory, 64, -1, NULL));
    EXPECT(cudaMemPrefetchAsync(memory, 64, 5, NULL), 101);
    puts("finished");
    return 0;
}
