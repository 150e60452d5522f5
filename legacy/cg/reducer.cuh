// Sums over the ranks of a number on the device: by NCCL if each rank has a GPU, and else by MPI.
#ifndef CG_REDUCER_CUH
#define CG_REDUCER_CUH

#include "../common/gpu.cuh"

#ifdef HAVE_NCCL
#include <nccl.h>
#define NCCL(call) ((call) == ncclSuccess ? void() : die("%s failed", #call))
#endif

class Reducer
{
  public:
    bool uses_nccl = false;

    // Collective.
    Reducer()
    {
#ifdef HAVE_NCCL
        MPI_Comm node;
        int ranks_on_node, gpus;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
        MPI_Comm_size(node, &ranks_on_node);
        MPI_Comm_free(&node);
        CUDA(cudaGetDeviceCount(&gpus));
        uses_nccl = ranks_on_node <= gpus;
        MPI_Allreduce(MPI_IN_PLACE, &uses_nccl, 1, MPI_C_BOOL, MPI_LAND, MPI_COMM_WORLD);
        if (uses_nccl) {
            ncclUniqueId id;
            if (world_rank() == 0) {
                NCCL(ncclGetUniqueId(&id));
            }
            MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
            NCCL(ncclCommInitRank(&communicator, world_size(), id, world_rank()));
        }
#endif
    }

    ~Reducer()
    {
#ifdef HAVE_NCCL
        if (uses_nccl) {
            NCCL(ncclCommDestroy(communicator));
        }
#endif
    }

    void sum(double *value, cudaStream_t stream)
    {
#ifdef HAVE_NCCL
        if (uses_nccl) {
            NCCL(ncclAllReduce(value, value, 1, ncclDouble, ncclSum, communicator, stream));
            return;
        }
#endif
        double mine, total = 0;
        CUDA(cudaMemcpyAsync(&mine, value, sizeof mine, cudaMemcpyDeviceToHost, stream));
        CUDA(cudaStreamSynchronize(stream));
        // Added in rank order, which MPI_Allreduce does not promise.
        std::vector<double> parts(world_size());
        MPI_Allgather(&mine, 1, MPI_DOUBLE, parts.data(), 1, MPI_DOUBLE, MPI_COMM_WORLD);
        for (double part : parts) {
            total += part;
        }
        CUDA(cudaMemcpyAsync(value, &total, sizeof total, cudaMemcpyHostToDevice, stream));
        CUDA(cudaStreamSynchronize(stream));
    }

#ifdef HAVE_NCCL
  private:
    ncclComm_t communicator;
#endif
};

#endif
