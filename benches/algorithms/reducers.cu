// The peers of reducers.rs: wide accesses in a grid-stride loop, a reduction in each block, and one atomic for each result.

#include "peer.cuh"

namespace {

constexpr int THREADS = 256;

struct Greater {
    __device__ double operator()(double a, double b) const { return fmax(a, b); }
};

__global__ void step_kernel(const double2* __restrict__ p, double2* __restrict__ r, int pairs, double* results) {
    double norm = 0, largest = 0;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < pairs; i += gridDim.x * THREADS) {
        const double2 old = r[i], along = p[i];
        const double2 next = {old.x - 0.25 * along.x, old.y - 0.25 * along.y};
        r[i] = next;
        norm += next.x * next.x + next.y * next.y;
        largest = fmax(largest, fmax(fabs(next.x), fabs(next.y)));
    }
    using Reduce = cub::BlockReduce<double, THREADS>;
    __shared__ Reduce::TempStorage room[2];
    norm = Reduce(room[0]).Sum(norm);
    largest = Reduce(room[1]).Reduce(largest, Greater());
    if (threadIdx.x == 0) {
        atomicAdd(results, norm);
        // Floats that are not negative are in the order of their bits.
        atomicMax(reinterpret_cast<long long*>(results + 1), __double_as_longlong(largest));
    }
}

__global__ void dot_kernel(const float4* __restrict__ x, const float4* __restrict__ y, int quads, float* result) {
    float total = 0;
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < quads; i += gridDim.x * THREADS) {
        const float4 a = x[i], b = y[i];
        total += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    using Reduce = cub::BlockReduce<float, THREADS>;
    __shared__ Reduce::TempStorage room;
    total = Reduce(room).Sum(total);
    if (threadIdx.x == 0) atomicAdd(result, total);
}

// Two waves of full multiprocessors.
int blocks_for(int items) {
    static const int most = [] {
        int units = 1;
        cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, 0);
        return 16 * units;
    }();
    return std::min(most, (items + THREADS - 1) / THREADS);
}

}  // namespace

extern "C" cudaError_t solver_step(Call& call) {
    const int pairs = call.len(0) / 2;
    TRY(cudaMemsetAsync(call.at<double>(2), 0, 2 * sizeof(double)));
    step_kernel<<<blocks_for(pairs), THREADS>>>(call.at<double2>(0), call.at<double2>(1), pairs, call.at<double>(2));
    return cudaGetLastError();
}

extern "C" cudaError_t dot(Call& call) {
    const int quads = call.len(0) / 4;
    TRY(cudaMemsetAsync(call.at<float>(2), 0, sizeof(float)));
    dot_kernel<<<blocks_for(quads), THREADS>>>(call.at<float4>(0), call.at<float4>(1), quads, call.at<float>(2));
    return cudaGetLastError();
}
