// The histogram, and CUB's reduce, scan and sort.
#pragma once

#include "job.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

__global__ void histogram_kernel(const unsigned* __restrict__ samples, unsigned* __restrict__ counts, unsigned n) {
    __shared__ unsigned own[BINS];
    for (unsigned bin = threadIdx.x; bin < BINS; bin += blockDim.x) own[bin] = 0;
    __syncthreads();
#pragma unroll 4
    for (unsigned i = thread_index(); i < n / 4; i += gridDim.x * blockDim.x) {
        Pack<unsigned> pack = reinterpret_cast<const Pack<unsigned>*>(samples)[i];
        for (unsigned sample : pack.lane) atomicAdd(&own[sample >> 24], 1);
    }
    if (thread_index() < n % 4) atomicAdd(&own[samples[n - 1 - thread_index()] >> 24], 1);
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < BINS; bin += blockDim.x) atomicAdd(&counts[bin], own[bin]);
}

inline void histogram(Job& job) {
    size_t n = job.extents[0];
    for (unsigned block : {256, 512, 1024})
        for (unsigned each : {32, 128, 512})
            job.add(text(each, " a thread"), histogram_kernel, div_ceil(n, each), block, job.inputs[0], job.output, n);
    for (Variant& variant : job.variants)
        variant.launch = [&job, count = variant.launch] {
            CHECK(cudaMemsetAsync(job.output.data, 0, job.output_bytes, job.stream));
            count();
        };
}

// The scratch memory is allocated once, outside the clock.
template <class Algorithm>
void add_cub(Job& job, Algorithm algorithm) {
    const unsigned* words = job.inputs[0];
    unsigned *out = job.output, n = job.extents[0];
    size_t bytes = 0;
    CHECK(algorithm(nullptr, bytes, words, out, n));
    void* scratch = job.allocate(bytes).data;
    job.variants.push_back({"CUB", [=]() mutable { CHECK(algorithm(scratch, bytes, words, out, n)); }});
}

inline void reduce(Job& job) {
    add_cub(job, [&job](auto&&... arguments) { return cub::DeviceReduce::Sum(arguments..., job.stream); });
}

inline void scan(Job& job) {
    add_cub(job, [&job](auto&&... arguments) { return cub::DeviceScan::InclusiveSum(arguments..., job.stream); });
}

inline void sort(Job& job) {
    add_cub(job, [&job](auto&&... arguments) { return cub::DeviceRadixSort::SortKeys(arguments..., 0, 32, job.stream); });
}
