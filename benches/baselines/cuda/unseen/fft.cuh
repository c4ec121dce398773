// Fourier transforms of 256 points by radix-2 stages in shared memory, with a block for each.
#pragma once

#include "../job.cuh"

namespace unseen {

constexpr unsigned stages = 8, points = 1 << stages;

__global__ void __launch_bounds__(points / 2)
    fft_kernel(const float2* __restrict__ twiddles, const float2* __restrict__ signals, float2* __restrict__ spectra) {
    __shared__ float2 line[points];
    unsigned t = threadIdx.x, first = blockIdx.x * points;
    for (unsigned i : {t, t + points / 2}) line[__brev(i) >> (32 - stages)] = signals[first + i];
    __syncthreads();
#pragma unroll
    for (unsigned stage = 0; stage < stages; stage++) {
        unsigned half = 1 << stage, k = t & (half - 1), a = 2 * (t - k) + k, b = a + half;
        float2 root = twiddles[k << (stages - 1 - stage)], even = line[a], odd = line[b];
        float x = root.x * odd.x - root.y * odd.y, y = root.x * odd.y + root.y * odd.x;
        line[a] = {even.x + x, even.y + y};
        line[b] = {even.x - x, even.y - y};
        __syncthreads();
    }
    for (unsigned i : {t, t + points / 2}) spectra[first + i] = line[i];
}

inline void fft(Job& job) { job.add("", fft_kernel, job.extents[0] * points / 2, points / 2, job.inputs[0], job.inputs[1], job.output); }

}  // namespace unseen
