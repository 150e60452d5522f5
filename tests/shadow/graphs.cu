// Runs the graph that its argument names, then prints a hash of what it computed. Every node and
// every update changes that hash.
#include "../cpu/expect.h"

#include <cooperative_groups.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

// It has ports. `late` is wrong from element 500 on, if the step is 7.
__global__ void accumulate(double *out, const double *in, int step, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] += in[i] + step;
    }
}

__global__ void halve(double *out, const double *in, int step, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] = 0.5 * out[i] - in[i] * step;
    }
}

__global__ void drain(double *out, double *const *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) {
        out[i] += (*in)[i];
    }
}

// Needs a cooperative launch.
__global__ void mirror(double *values, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double opposite = i < n ? values[n - 1 - i] : 0;
    cooperative_groups::this_grid().sync();
    if (i < n) {
        values[i] = opposite;
    }
}

constexpr int N = 1000, BLOCKS = 4, THREADS = 256;
constexpr size_t BYTES = N * sizeof(double);
#define IN(stream) <<<BLOCKS, THREADS, 0, stream>>>

static double *a, *b, *c, *pinned;
static double pageable[N];
static cudaStream_t one, two;
static unsigned seed;

static void CUDART_CB bump(void *values)
{
    for (int i = 0; i < N; i++) {
        ((double *)values)[i] += i;
    }
}

static cudaEvent_t new_event()
{
    cudaEvent_t event;
    MUST(cudaEventCreate(&event));
    return event;
}

static void follow(cudaStream_t later, cudaStream_t earlier)
{
    cudaEvent_t event = new_event();
    MUST(cudaEventRecord(event, earlier));
    MUST(cudaStreamWaitEvent(later, event));
}

static cudaGraph_t capture(const std::function<void()> &work)
{
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal));
    work();
    MUST(cudaStreamEndCapture(one, &graph));
    return graph;
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;
    MUST(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned long long flags = 0)
{
    cudaGraphExec_t exec;
    MUST(cudaGraphInstantiate(&exec, graph, flags));
    return exec;
}

// The parameters of a kernel node, which live as long as this does.
struct Launch {
    Launch(double *out, const double *in, int step, decltype(accumulate) *kernel = accumulate)
        : out(out), in(in), step(step), node{(void *)kernel, BLOCKS, THREADS, 0, arguments}
    {
    }
    Launch(const Launch &) = delete;
    operator const cudaKernelNodeParams *() const
    {
        return &node;
    }

    double *out;
    const double *in;
    int step, n = N;
    void *arguments[4] = {&out, &in, &step, &n};
    cudaKernelNodeParams node;
};

static cudaGraphNode_t add_kernel(cudaGraph_t graph, const Launch &launch)
{
    cudaGraphNode_t node;
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, launch));
    return node;
}

static cudaMemcpy3DParms copy_of(void *to, void *from)
{
    cudaMemcpy3DParms copy = {};
    copy.dstPtr = make_cudaPitchedPtr(to, BYTES, BYTES, 1);
    copy.srcPtr = make_cudaPitchedPtr(from, BYTES, BYTES, 1);
    copy.extent = make_cudaExtent(BYTES, 1, 1);
    copy.kind = cudaMemcpyDefault;
    return copy;
}

static void chain(cudaGraph_t graph, const std::vector<cudaGraphNode_t> &nodes)
{
    MUST(cudaGraphAddDependencies(graph, &nodes[0], &nodes[1], nullptr, nodes.size() - 1));
}

// Two branches, with a copy of what a host node has just changed. The graph is gone before it runs,
// and its launches take turns on two streams.
static void captured()
{
    cudaEvent_t done = new_event();
    cudaGraph_t graph = capture([&] {
        MUST(cudaLaunchHostFunc(one, bump, pinned));
        MUST(cudaMemcpyAsync(c, pinned, BYTES, cudaMemcpyHostToDevice, one));
        follow(two, one);
        accumulate IN(one)(a, c, 6, N);
        halve IN(two)(b, c, 1, N);
        follow(one, two);
        MUST(cudaMemsetAsync(c, 0, BYTES / 2, one));
        accumulate IN(one)(b, c, 7, N);
        MUST(cudaMemcpyAsync(pinned + N - 1, b + 1, sizeof *b, cudaMemcpyDeviceToHost, one));
        MUST(cudaEventRecordWithFlags(done, one, cudaEventRecordExternal));
    });
    cudaGraphExec_t exec = instantiate(graph);
    MUST(cudaGraphDestroy(graph));
    for (int i = 0; i < 50; i++) {
        MUST(cudaGraphLaunch(exec, i % 2 ? one : two));
    }
    MUST(cudaEventSynchronize(done));
    pageable[0] = pinned[N - 1];
    MUST(cudaGraphExecDestroy(exec));
}

// The nodes are made last to first, and each is changed in the executable graph.
static void nodes()
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t record, host, copy, set;
    cudaEvent_t start = new_event(), first = new_event(), second = new_event();
    cudaHostNodeParams call = {bump, pinned};
    cudaMemcpy3DParms moved = copy_of(pinned, a);
    cudaMemsetParams fill = {b, 0, 0x3f, 1, BYTES / 4, 1};
    MUST(cudaGraphAddEventRecordNode(&record, graph, nullptr, 0, first));
    MUST(cudaGraphAddHostNode(&host, graph, nullptr, 0, &call));
    MUST(cudaGraphAddMemcpyNode(&copy, graph, nullptr, 0, &moved));
    cudaGraphNode_t kernel = add_kernel(graph, Launch(a, b, 1));
    cudaGraphNode_t other = add_kernel(graph, Launch(b, c, 2, halve));
    MUST(cudaGraphAddMemsetNode(&set, graph, nullptr, 0, &fill));
    chain(graph, {set, other, kernel, copy, host, record});
    cudaGraphExec_t exec = instantiate(graph);
    auto run = [&] {
        MUST(cudaGraphLaunch(exec, one));
        MUST(cudaStreamSynchronize(one));
        pageable[0] = 0.5 * pageable[0] + pinned[1];
    };
    MUST(cudaGraphKernelNodeSetParams(kernel, Launch(c, b, 7))); // which `exec` does not see
    MUST(cudaEventRecord(start, one));
    run();
    MUST(cudaGraphNodeSetEnabled(exec, kernel, 0));
    MUST(cudaGraphExecKernelNodeSetParams(exec, kernel, Launch(a, b, 2)));
    run();
    MUST(cudaGraphNodeSetEnabled(exec, kernel, 1));
    MUST(cudaGraphNodeSetEnabled(exec, set, 0));
    run();
    fill.value = 0x40, call.userData = pageable, moved = copy_of(pinned, b);
    MUST(cudaGraphNodeSetEnabled(exec, set, 1));
    MUST(cudaGraphExecMemsetNodeSetParams(exec, set, &fill));
    MUST(cudaGraphExecMemcpyNodeSetParams(exec, copy, &moved));
    MUST(cudaGraphExecHostNodeSetParams(exec, host, &call));
    MUST(cudaGraphExecEventRecordNodeSetEvent(exec, record, second));
    MUST(cudaGraphExecKernelNodeSetParams(exec, other, Launch(b, c, 7)));
    run();
    float elapsed;
    MUST(cudaEventElapsedTime(&elapsed, start, second));
    cudaGraphNodeParams any = {cudaGraphNodeTypeMemset};
    any.memset = {b, 0, 0x3e, 1, BYTES / 4, 1};
    MUST(cudaGraphExecNodeSetParams(exec, set, &any));
    run();

    size_t count, edges;
    unsigned enabled;
    cudaKernelNodeParams held;
    MUST(cudaGraphGetNodes(graph, nullptr, &count));
    MUST(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
    MUST(cudaGraphKernelNodeGetParams(kernel, &held));
    MUST(cudaGraphNodeGetEnabled(exec, kernel, &enabled));
    printf("%zu nodes, %zu edges, step %d, own kernel %d, enabled %u, ", count, edges,
           *(int *)held.kernelParams[2], held.func == (void *)accumulate, enabled);
}

// A node stays disabled through an update, and keeps the name that it had in the first graph.
static void updated()
{
    auto record = [](int step) {
        return capture([=] {
            accumulate IN(one)(a, b, step, N);
            halve IN(one)(b, a, step, N);
        });
    };
    cudaGraph_t first = record(5);
    cudaGraphNode_t head, tail;
    size_t count = 1;
    MUST(cudaGraphGetRootNodes(first, &head, &count));
    MUST(cudaGraphNodeGetDependentNodes(head, &tail, nullptr, &count));
    cudaGraphExec_t exec = instantiate(first);
    cudaGraphExecUpdateResultInfo outcome;
    for (int step = 6; step <= 8; step++) {
        cudaGraph_t next = record(step);
        MUST(cudaGraphNodeSetEnabled(exec, tail, step != 7));
        MUST(cudaGraphExecUpdate(exec, next, &outcome));
        MUST(cudaGraphDestroy(next));
        MUST(cudaGraphLaunch(exec, one));
    }
    cudaGraph_t unlike = capture([] { accumulate IN(one)(a, b, 7, N); });
    printf("refused %d, ", cudaGraphExecUpdate(exec, unlike, &outcome) != cudaSuccess);
    cudaGetLastError();
    MUST(cudaGraphExecKernelNodeSetParams(exec, head, Launch(c, a, 9)));
    MUST(cudaGraphLaunch(exec, one));
}

// The arguments that a node gave before it was instantiated are used for later changes.
static void queried()
{
    cudaGraph_t graph = capture([] { accumulate IN(one)(a, b, 6, N); });
    cudaGraphNode_t node;
    size_t count = 1;
    cudaKernelNodeParams held, again;
    MUST(cudaGraphGetRootNodes(graph, &node, &count));
    MUST(cudaGraphKernelNodeGetParams(node, &held));
    cudaGraphExec_t exec = instantiate(graph);
    MUST(cudaGraphKernelNodeGetParams(node, &again));
    for (int step = 6; step <= 8; step++) {
        void **old = held.kernelParams, *arguments[] = {old[0], old[1], &step, old[3]};
        again.kernelParams = arguments;
        MUST(cudaGraphExecKernelNodeSetParams(exec, node, &again));
        MUST(cudaGraphLaunch(exec, one));
    }
}

static void nested()
{
    cudaGraph_t inner = capture([] { accumulate IN(one)(a, b, 1, N); });
    cudaGraph_t middle = new_graph(), outer = new_graph(), clone;
    cudaGraphNode_t deep, left, right, cloned;
    MUST(cudaGraphAddChildGraphNode(&deep, middle, nullptr, 0, inner));
    chain(middle, {deep, add_kernel(middle, Launch(b, a, 1, halve))});
    MUST(cudaGraphAddChildGraphNode(&left, outer, nullptr, 0, middle));
    MUST(cudaGraphAddChildGraphNode(&right, outer, &left, 1, inner));
    MUST(cudaGraphClone(&clone, outer));
    MUST(cudaGraphNodeFindInClone(&cloned, right, clone));
    cudaGraphExec_t exec = instantiate(clone);
    MUST(cudaGraphLaunch(exec, one));
    MUST(cudaGraphExecChildGraphNodeSetParams(exec, cloned,
                                              capture([] { accumulate IN(one)(c, b, 7, N); })));
    MUST(cudaGraphLaunch(exec, one));
}

// The address of the graph's memory also travels through memory, and one allocation outlives it.
static void allocating()
{
    double **table, **staged, *kept;
    MUST(cudaMalloc(&table, sizeof *table));
    MUST(cudaMallocHost(&staged, 2 * sizeof *staged));
    cudaGraph_t graph = capture([&] {
        for (int i = 0; i < 2; i++) {
            MUST(cudaMallocAsync(&staged[i], BYTES, one));
            MUST(cudaMemcpyAsync(staged[i], a, BYTES, cudaMemcpyDeviceToDevice, one));
            accumulate IN(one)(staged[i], b, 6 + i, N);
            MUST(cudaMemcpyAsync(table, &staged[i], sizeof *table, cudaMemcpyHostToDevice, one));
            drain IN(one)(a, table, N);
            MUST(cudaFreeAsync(staged[i], one));
        }
        MUST(cudaMallocAsync(&kept, BYTES, one));
        MUST(cudaMemcpyAsync(kept, a, BYTES, cudaMemcpyDeviceToDevice, one));
    });
    cudaGraphExec_t exec = instantiate(graph);
    MUST(cudaGraphDestroy(graph));
    MUST(cudaGraphLaunch(exec, one));
    MUST(cudaFreeAsync(kept, one));
    MUST(cudaGraphLaunch(exec, one));
    MUST(cudaGraphExecDestroy(exec));
    halve IN(one)(c, kept, 1, N);
    MUST(cudaStreamSynchronize(one));
    MUST(cudaFree(kept));
}

// One graph allocates, and another frees.
static void handed_over()
{
    cudaGraph_t maker = new_graph(), taker = new_graph();
    cudaGraphNode_t allocation, copy, release;
    cudaMemAllocNodeParams wanted = {}, held;
    wanted.poolProps.allocType = cudaMemAllocationTypePinned;
    wanted.poolProps.location.type = cudaMemLocationTypeDevice;
    wanted.bytesize = BYTES;
    MUST(cudaGraphAddMemAllocNode(&allocation, maker, nullptr, 0, &wanted));
    cudaMemcpy3DParms moved = copy_of(wanted.dptr, a);
    MUST(cudaGraphAddMemcpyNode(&copy, maker, &allocation, 1, &moved));
    cudaGraphNode_t kernel = add_kernel(taker, Launch(a, (double *)wanted.dptr, 7));
    MUST(cudaGraphAddMemFreeNode(&release, taker, &kernel, 1, wanted.dptr));
    cudaGraphExec_t make = instantiate(maker), take = instantiate(taker);
    for (int i = 0; i < 2; i++) {
        MUST(cudaGraphLaunch(make, one));
        MUST(cudaGraphLaunch(take, one));
    }
    void *freed;
    MUST(cudaGraphMemAllocNodeGetParams(allocation, &held));
    MUST(cudaGraphMemFreeNodeGetParams(release, &freed));
    printf("same address %d %d, ", held.dptr == wanted.dptr, freed == wanted.dptr);
}

static void cooperative()
{
    cudaGraph_t graph = capture([] {
        int n = N;
        void *arguments[] = {&a, &n};
        MUST(cudaLaunchCooperativeKernel((void *)mirror, BLOCKS, THREADS, arguments, 0, one));
        accumulate IN(one)(a, b, 7, N);
    });
    MUST(cudaGraphLaunch(instantiate(graph), one));
}

// 40 nodes, made in a random order. Two that touch one buffer have an edge, and no others.
static void shuffled()
{
    std::mt19937 random(seed);
    double *buffers[] = {a, b, c, pinned};
    std::vector<cudaGraphNode_t> nodes(40);
    std::vector<unsigned> touched(nodes.size()), order(nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random);
    cudaGraph_t graph = new_graph();
    for (unsigned at : order) {
        unsigned to = random() % 4, from = (to + 1 + random() % 3) % 4;
        cudaMemcpy3DParms moved = copy_of(buffers[to], buffers[from]);
        touched[at] = 1 << to | 1 << from;
        if (at % 4 == 3) {
            MUST(cudaGraphAddMemcpyNode(&nodes[at], graph, nullptr, 0, &moved));
        } else {
            nodes[at] = add_kernel(
                graph, Launch(buffers[to], buffers[from], at, at % 4 ? halve : accumulate));
        }
    }
    for (size_t later = 0; later < nodes.size(); later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            if (touched[earlier] & touched[later]) {
                chain(graph, {nodes[earlier], nodes[later]});
            }
        }
    }
    MUST(cudaGraphLaunch(instantiate(graph), one));
}

// What ferry cannot follow. Each also launches the kernel into a stream, where it can.

static void other_gpu()
{
    int count;
    MUST(cudaGetDeviceCount(&count));
    if (count < 2) {
        printf("one GPU, ");
        return;
    }
    accumulate IN(0)(a, b, 1, N);
    MUST(cudaDeviceSynchronize());
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t here = add_kernel(graph, Launch(a, b, 7));
    MUST(cudaSetDevice(1));
    double *there;
    MUST(cudaMalloc(&there, 2 * BYTES));
    MUST(cudaMemset(there, 0, 2 * BYTES));
    chain(graph, {here, add_kernel(graph, Launch(there, there + N, 1, halve))});
    MUST(cudaSetDevice(0));
    MUST(cudaGraphLaunch(instantiate(graph), one));
}

// The driver pairs the nodes of two graphs by their edges, whatever order they were made in.
static void reordered()
{
    cudaGraph_t first = new_graph(), second = new_graph();
    cudaGraphNode_t head = add_kernel(first, Launch(a, b, 1));
    chain(first, {head, add_kernel(first, Launch(b, a, 2))});
    cudaGraphNode_t tail = add_kernel(second, Launch(c, a, 3));
    chain(second, {add_kernel(second, Launch(a, c, 4)), tail});
    cudaGraphExec_t exec = instantiate(first);
    cudaGraphExecUpdateResultInfo outcome;
    MUST(cudaGraphExecUpdate(exec, second, &outcome));
    MUST(cudaGraphLaunch(exec, one));
    MUST(cudaGraphExecKernelNodeSetParams(exec, head, Launch(a, c, 7)));
    MUST(cudaGraphLaunch(exec, one));
}

static void conditional()
{
    accumulate IN(one)(a, b, 1, N);
    cudaGraph_t graph = new_graph();
    cudaGraphNodeParams branch = {cudaGraphNodeTypeConditional};
    MUST(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                          cudaGraphCondAssignDefault));
    branch.conditional.type = cudaGraphCondTypeIf;
    branch.conditional.size = 1;
    cudaGraphNode_t node, before = add_kernel(graph, Launch(a, b, 2));
    MUST(cudaGraphAddNode(&node, graph, &before, nullptr, 1, &branch));
    add_kernel(branch.conditional.phGraph_out[0], Launch(a, b, 7));
    MUST(cudaGraphLaunch(instantiate(graph), one));
}

static void device_launch()
{
    accumulate IN(one)(a, b, 1, N);
    cudaGraph_t graph = capture([] { accumulate IN(one)(a, b, 7, N); });
    MUST(cudaGraphLaunch(instantiate(graph, cudaGraphInstantiateFlagDeviceLaunch), one));
}

int main(int count, char **words)
{
    const std::map<std::string, void (*)()> cases = {
        {"captured", captured},       {"nodes", nodes},
        {"updated", updated},         {"nested", nested},
        {"allocating", allocating},   {"handed_over", handed_over},
        {"cooperative", cooperative}, {"shuffled", shuffled},
        {"other_gpu", other_gpu},     {"device_launch", device_launch},
        {"conditional", conditional}, {"reordered", reordered},
        {"queried", queried},
    };
    seed = count > 2 ? atoi(words[2]) : 0;
    MUST(cudaMallocHost(&pinned, BYTES));
    for (double **buffer : {&a, &b, &c}) {
        bump(pageable);
        MUST(cudaMalloc(buffer, BYTES));
        MUST(cudaMemcpy(*buffer, pageable, BYTES, cudaMemcpyHostToDevice));
    }
    std::copy_n(pageable, N, pinned);
    MUST(cudaDeviceSynchronize());
    MUST(cudaStreamCreateWithFlags(&one, cudaStreamNonBlocking));
    MUST(cudaStreamCreateWithFlags(&two, cudaStreamNonBlocking));
    cases.at(words[1])();
    MUST(cudaDeviceSynchronize());

    uint64_t hash = 0;
    for (const double *buffer : {a, b, c, pinned, &pageable[0]}) {
        std::vector<uint64_t> values(N);
        MUST(cudaMemcpy(values.data(), buffer, BYTES, cudaMemcpyDefault));
        for (uint64_t value : values) {
            hash = (hash ^ value ^ value >> 32) * 0x100000001b3;
        }
    }
    printf("hash %016llx\n", (unsigned long long)hash);
}
