// Resident memory early and late in a long run. resident.sh runs it in each of ferry's modes.
//
//   resident [LAUNCHES [graphs]]
//
// The length and the stream of the launches vary, and a buffer is replaced now and then,
// so that whatever is kept for each launch, shape or allocation would show. With `graphs`, every
// ten launches are captured into a graph, which is run once and destroyed.
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

// Its loop makes it worth specialising.
__global__ void accumulate(double *a, const double *b, double s, int times, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    for (int turn = 0; i < n && turn < times; turn++) {
        a[i] += s * b[i];
    }
}

static const int longest = 32;

static void must(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "resident: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static long resident_kib()
{
    must(cudaDeviceSynchronize());
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1) {
        perror("resident: /proc/self/statm");
        exit(1);
    }
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static void replace(double **buffer)
{
    must(cudaFree(*buffer));
    must(cudaMalloc(buffer, longest * sizeof **buffer));
    must(cudaMemset(*buffer, 0x3f, longest * sizeof **buffer));
}

static void run_captured(cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    must(cudaStreamEndCapture(stream, &graph));
    must(cudaGraphInstantiate(&executable, graph, 0));
    must(cudaGraphLaunch(executable, stream));
    must(cudaStreamSynchronize(stream));
    must(cudaGraphExecDestroy(executable));
    must(cudaGraphDestroy(graph));
}

int main(int argc, char **argv)
{
    long launches = argc > 1 ? atol(argv[1]) : 1000000;
    bool graphs = argc > 2;
    if (launches < 100 || launches % 100) {
        fprintf(stderr, "usage: resident [LAUNCHES [graphs]], with a multiple of 100\n");
        return 2;
    }
    double *buffers[2] = {};
    for (double *&buffer : buffers) {
        replace(&buffer);
    }
    cudaStream_t streams[2] = {};
    must(cudaStreamCreate(&streams[1]));

    long early = resident_kib(); // so that the code for it is resident too
    for (long i = 1; i <= launches; i++) {
        cudaStream_t stream = streams[graphs || i / 100 % 2];
        if (graphs && i % 10 == 1) {
            must(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        }
        accumulate<<<1, longest, 0, stream>>>(buffers[0], buffers[1], (double)i, 2,
                                              1 + (int)(i % longest));
        must(cudaGetLastError());
        if (graphs && i % 10 == 0) {
            run_captured(stream);
        }
        if (i % 1000 == 0) {
            replace(&buffers[i / 1000 % 2]);
        }
        early = i == launches / 10 ? resident_kib() : early;
    }
    long late = resident_kib();
    printf("%ld KiB after %ld launches, %ld KiB after %ld: %+.2f bytes a launch\n", early,
           launches / 10, late, launches, 1024.0 * (late - early) / (launches - launches / 10));
    return 0;
}
