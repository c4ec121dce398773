// BabelStream's kernels, with 128-bit accesses.
#pragma once

#include "job.cuh"

template <Stream S, class T>
__global__ void stream_kernel(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, Pack<T>* __restrict__ out) {
    unsigned i = thread_index();
    Pack<T> x = a[i], y = b[i], result;
#pragma unroll
    for (int lane = 0; lane < Pack<T>::lanes; lane++) result.lane[lane] = apply<S>(x.lane[lane], y.lane[lane]);
    out[i] = result;
}

template <Stream S, class T>
void stream(Job& job) {
    for (unsigned block : block_sizes)
        job.add("", stream_kernel<S, T>, div_ceil(job.extents[0], Pack<T>::lanes), block, job.inputs.front(),
                job.inputs.back(), job.output);
}

template <class T>
__device__ T warp_sum(T sum) {
    for (unsigned distance = warp / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    return sum;
}

template <class T, unsigned Block>
__global__ __launch_bounds__(Block) void dot_kernel(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b,
                                                    T* __restrict__ partial) {
    constexpr unsigned packs = DOT_CHUNK / Pack<T>::lanes;
    __shared__ T warp_sums[warp];
    T sum = 0;
#pragma unroll 4
    for (unsigned step = 0; step < packs; step += Block) {
        unsigned i = blockIdx.x * packs + step + threadIdx.x;
        Pack<T> x = a[i], y = b[i];
#pragma unroll
        for (int lane = 0; lane < Pack<T>::lanes; lane++) sum += x.lane[lane] * y.lane[lane];
    }
    sum = warp_sum(sum);
    if (threadIdx.x % warp == 0) warp_sums[threadIdx.x / warp] = sum;
    __syncthreads();
    if (threadIdx.x >= warp) return;
    sum = warp_sum(threadIdx.x < Block / warp ? warp_sums[threadIdx.x] : T(0));
    if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

template <class T, unsigned... Block>
void add_dots(Job& job) {
    size_t chunks = job.output_bytes / sizeof(T);
    (job.add("", dot_kernel<T, Block>, chunks * Block, Block, job.inputs[0], job.inputs[1], job.output), ...);
}

template <class T>
void dot(Job& job) {
    add_dots<T, 128, 256, 512, 1024>(job);
}
