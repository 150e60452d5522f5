#include "solver.h"

#include "kernels.cuh"
#include "reducer.cuh"

#include <cublas_v2.h>

#include <cmath>

#define BLAS(call) ((call) == CUBLAS_STATUS_SUCCESS ? void() : die("%s failed", #call))

static const dim3 ROW_THREADS(64, 4);
static const dim3 THREADS(256);

namespace
{

class Solver
{
  public:
    Solver(Slab slab) : slab(slab), n(slab.nx * slab.rows)
    {
        for (double **vector : {&x, &r, &q}) {
            *vector = device_zeros<double>(n);
        }
        padded = device_zeros<double>(n + 2 * slab.nx);
        p = padded + slab.nx;
        products = device_zeros<Products>(1);
        CUDA(cudaMallocHost(&halo, 4 * slab.nx * sizeof(double)));
        CUDA(cudaStreamCreateWithFlags(&main, cudaStreamNonBlocking));
        CUDA(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
        CUDA(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming));
        BLAS(cublasCreate(&blas));
        BLAS(cublasSetStream(blas, main));
        BLAS(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
        CUDA(cudaDeviceSynchronize());
    }

    ~Solver()
    {
        BLAS(cublasDestroy(blas));
        CUDA(cudaFreeHost(halo));
        for (void *buffer : std::vector<void *>{x, r, q, padded, products}) {
            CUDA(cudaFree(buffer));
        }
    }

    // Makes the right side from the exact solution, which it returns, and starts from x = 0.
    std::vector<double> pose()
    {
        exact_solution<<<cover(ROW_THREADS, slab.nx, slab.rows + 2), ROW_THREADS, 0, main>>>(padded,
                                                                                             slab);
        apply(0, slab.rows, main);
        CUDA(cudaStreamSynchronize(main));
        const std::vector<double> exact = download(p, n);
        CUDA(cudaMemsetAsync(padded, 0, (n + 2 * slab.nx) * sizeof(double), main));
        BLAS(cublasDcopy(blas, n, q, 1, r, 1));
        BLAS(cublasDcopy(blas, n, q, 1, p, 1));
        BLAS(cublasDdot(blas, n, r, 1, r, 1, &products->rr));
        reducer.sum(&products->rr, main);
        return exact;
    }

    void capture_update()
    {
        cudaGraph_t captured;
        CUDA(cudaStreamBeginCapture(main, cudaStreamCaptureModeThreadLocal));
        update();
        CUDA(cudaStreamEndCapture(main, &captured));
        CUDA(cudaGraphInstantiate(&graph, captured, 0));
        CUDA(cudaGraphDestroy(captured));
    }

    void iterate()
    {
        multiply();
        BLAS(cublasDdot(blas, n, p, 1, q, 1, &products->pq));
        reducer.sum(&products->pq, main);
        if (graph) {
            CUDA(cudaGraphLaunch(graph, main));
        } else {
            update();
        }
        reducer.sum(&products->next_rr, main);
        turn<<<cover(THREADS, n), THREADS, 0, main>>>(p, r, products, n);
        CUDA(cudaGetLastError());
        CUDA(cudaMemcpyAsync(&products->rr, &products->next_rr, sizeof(double),
                             cudaMemcpyDeviceToDevice, main));
    }

    double residual() const
    {
        CUDA(cudaStreamSynchronize(main));
        return std::sqrt(download(products, 1)[0].rr);
    }

    std::vector<double> solution() const
    {
        return download(x, n);
    }

    Reducer reducer;

  private:
    void follow(cudaStream_t later, cudaStream_t earlier)
    {
        CUDA(cudaEventRecord(mark, earlier));
        CUDA(cudaStreamWaitEvent(later, mark));
    }

    void apply(int first, int count, cudaStream_t stream)
    {
        laplacian<<<cover(ROW_THREADS, slab.nx, count), ROW_THREADS, 0, stream>>>(q, padded, slab,
                                                                                  first, count);
        CUDA(cudaGetLastError());
    }

    // q = A p. The inner rows are done while the halo goes through the host.
    void multiply()
    {
        const int nx = slab.nx, rank = world_rank();
        const int neighbours[2] = {rank > 0 ? rank - 1 : MPI_PROC_NULL,
                                   rank + 1 < world_size() ? rank + 1 : MPI_PROC_NULL};
        double *const edges[2] = {p, p + n - nx}, *const ghosts[2] = {p - nx, p + n};
        follow(side, main);
        apply(1, slab.rows - 2, main);
        for (int end = 0; end < 2; end++) {
            CUDA(cudaMemcpyAsync(halo + end * nx, edges[end], nx * sizeof(double),
                                 cudaMemcpyDeviceToHost, side));
        }
        CUDA(cudaStreamSynchronize(side));
        for (int end = 0; end < 2; end++) {
            double *incoming = halo + (2 + end) * nx;
            MPI_Sendrecv(halo + (1 - end) * nx, nx, MPI_DOUBLE, neighbours[1 - end], 0, incoming,
                         nx, MPI_DOUBLE, neighbours[end], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (neighbours[end] != MPI_PROC_NULL) {
                CUDA(cudaMemcpyAsync(ghosts[end], incoming, nx * sizeof(double),
                                     cudaMemcpyHostToDevice, side));
            }
            apply(end * (slab.rows - 1), 1, side);
        }
        follow(main, side);
    }

    // x and r are updated side by side.
    void update()
    {
        follow(side, main);
        advance<1><<<cover(THREADS, n), THREADS, 0, side>>>(x, p, products, n);
        advance<-1><<<cover(THREADS, n), THREADS, 0, main>>>(r, q, products, n);
        CUDA(cudaGetLastError());
        BLAS(cublasDdot(blas, n, r, 1, r, 1, &products->next_rr));
        follow(main, side);
    }

    const Slab slab;
    const int n;
    double *x, *r, *q, *padded, *p, *halo;
    Products *products;
    cudaStream_t main, side;
    cudaEvent_t mark;
    cudaGraphExec_t graph = nullptr;
    cublasHandle_t blas;
};

} // namespace

Solution solve(int size, int iterations, double tolerance, bool use_graph)
{
    choose_gpu();
    const int first = share_start(size, world_rank(), world_size());
    Solver solver(
        {size, share_start(size, world_rank() + 1, world_size()) - first, first, 1.0 / (size + 1)});
    const std::vector<double> exact = solver.pose();
    if (use_graph) {
        solver.capture_update();
    }
    Solution found = {first, {}, {}, 0, solver.reducer.uses_nccl};
    const double start = solver.residual();
    do {
        solver.iterate();
        found.residuals.push_back(solver.residual() / start);
    } while (int(found.residuals.size()) < iterations && found.residuals.back() > tolerance);

    found.values = solver.solution();
    for (size_t i = 0; i < exact.size(); i++) {
        const double distance = std::fabs(found.values[i] - exact[i]);
        found.error = std::isnan(distance) ? INFINITY : std::fmax(found.error, distance);
    }
    MPI_Allreduce(MPI_IN_PLACE, &found.error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return found;
}
