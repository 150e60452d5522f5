#include "solver.h"

#include "../common/gpu.cuh"
#include "kernels.cuh"

#include <numeric>
#include <utility>

// dt / h^2. The scheme is stable up to 1/6.
constexpr double FOURIER_NUMBER = 0.1;

static const dim3 CELL_THREADS(32, 4, 2);
static const dim3 FACE_THREADS(32, 8);

// The plane at `layer` along `axis`, without its rim of ghosts.
static Face face_at(const Domain &domain, int axis, int layer)
{
    const int stride[3] = {1, domain.padded(0), domain.padded(0) * domain.padded(1)};
    const int a = axis == 0 ? 1 : 0;
    const int b = axis == 2 ? 1 : 2;
    return {domain.count[a], domain.count[b], stride[a], stride[b],
            layer * stride[axis] + stride[a] + stride[b]};
}

Solver::Solver(const Domain &domain) : domain(domain)
{
    choose_gpu();

    face_start[0] = 0;
    for (int f = 0; f < 6; f++) {
        const Face face = face_at(domain, f / 2, 0);
        face_start[f + 1] = face_start[f] + face.na * face.nb;
    }
    outgoing.resize(face_start[6]);
    incoming.resize(face_start[6]);

    CUDA(cudaMalloc(&u, domain.cells() * sizeof(double)));
    CUDA(cudaMalloc(&next, domain.cells() * sizeof(double)));
    CUDA(cudaMemset(next, 0, domain.cells() * sizeof(double)));
    CUDA(cudaMalloc(&faces, face_start[6] * sizeof(double)));
    CUDA(cudaMalloc(&partial, domain.count[2] * sizeof(double)));
}

Solver::~Solver()
{
    for (double *buffer : {u, next, faces, partial}) {
        CUDA(cudaFree(buffer));
    }
}

double Solver::time_step() const
{
    return FOURIER_NUMBER / domain.size / domain.size;
}

void Solver::start_from_modes()
{
    const Block block = {domain.padded(0),    domain.padded(1),    domain.padded(2),
                         domain.start[0] - 1, domain.start[1] - 1, domain.start[2] - 1,
                         1.0 / domain.size};
    initialise<<<cover(CELL_THREADS, block.nx, block.ny, block.nz), CELL_THREADS>>>(u, block);
    CUDA(cudaGetLastError());
}

void Solver::start_from(const Field &field)
{
    CUDA(cudaMemcpy(u, field.data(), field.size() * sizeof(double), cudaMemcpyHostToDevice));
}

// The faces go through the host, so any MPI will do.
void Solver::exchange_halos()
{
    const size_t bytes = face_start[6] * sizeof(double);
    for (int f = 0; f < 6; f++) {
        const Face face = face_at(domain, f / 2, f % 2 ? domain.count[f / 2] : 1);
        pack_face<<<cover(FACE_THREADS, face.na, face.nb), FACE_THREADS>>>(faces + face_start[f], u,
                                                                           face, domain.cells());
    }
    CUDA(cudaGetLastError());
    CUDA(cudaMemcpy(outgoing.data(), faces, bytes, cudaMemcpyDeviceToHost));

    // What leaves through one side arrives at the neighbour's opposite side, f ^ 1.
    MPI_Request requests[12];
    for (int f = 0; f < 6; f++) {
        const int length = face_start[f + 1] - face_start[f];
        const int other = domain.neighbour[f / 2][f % 2];
        MPI_Irecv(&incoming[face_start[f]], length, MPI_DOUBLE, other, f ^ 1, domain.comm,
                  &requests[f]);
        MPI_Isend(&outgoing[face_start[f]], length, MPI_DOUBLE, other, f, domain.comm,
                  &requests[6 + f]);
    }
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);

    CUDA(cudaMemcpy(faces, incoming.data(), bytes, cudaMemcpyHostToDevice));
    for (int f = 0; f < 6; f++) {
        const Face face = face_at(domain, f / 2, f % 2 ? domain.count[f / 2] + 1 : 0);
        unpack_face<<<cover(FACE_THREADS, face.na, face.nb), FACE_THREADS>>>(
            u, faces + face_start[f], face, domain.cells());
    }
}

void Solver::advance()
{
    exchange_halos();
    const Stencil stencil = {domain.padded(0), domain.padded(1), domain.padded(2),
                             1.0 - 6.0 * FOURIER_NUMBER, FOURIER_NUMBER};
    step<<<cover(CELL_THREADS, stencil.nx, stencil.ny, stencil.nz), CELL_THREADS>>>(next, u,
                                                                                    stencil);
    CUDA(cudaGetLastError());
    std::swap(u, next);
}

double Solver::energy()
{
    const int planes = domain.count[2];
    sum_squares<<<planes, SUM_THREADS>>>(partial, u, domain.padded(0), domain.padded(1),
                                         domain.padded(2));
    CUDA(cudaGetLastError());
    std::vector<double> sums(planes);
    CUDA(cudaMemcpy(sums.data(), partial, planes * sizeof(double), cudaMemcpyDeviceToHost));
    const double mine = std::accumulate(sums.begin(), sums.end(), 0.0);

    // Added in rank order, which MPI_Allreduce does not promise.
    sums.resize(domain.ranks);
    MPI_Allgather(&mine, 1, MPI_DOUBLE, sums.data(), 1, MPI_DOUBLE, domain.comm);
    return std::accumulate(sums.begin(), sums.end(), 0.0) / domain.size / domain.size / domain.size;
}

Field Solver::field() const
{
    Field field(domain.cells());
    CUDA(cudaMemcpy(field.data(), u, field.size() * sizeof(double), cudaMemcpyDeviceToHost));
    return field;
}
