// Monte Carlo paths of a stock, with a path for each thread.
#pragma once

#include "../job.cuh"

namespace unseen {

__device__ __forceinline__ float uniform(uint32_t& state) {
    state = state * 747796405u + 2891336453u;
    uint32_t word = (state >> ((state >> 28) + 4) ^ state) * 277803737u;
    return (((word >> 22 ^ word) >> 8) + 1) * 0x1p-24f;
}

__global__ void asian_kernel(const uint32_t* __restrict__ seeds, float* __restrict__ payoffs, unsigned n) {
    constexpr int steps = 64;
    constexpr float interest = 0.03f, volatility = 0.25f, dt = 1.0f / steps;
    constexpr float drift = (interest - 0.5f * volatility * volatility) * dt, diffusion = volatility / 8;
    unsigned path = thread_index();
    if (path >= n) return;
    uint32_t state = seeds[path];
    float price = 100, sum = 0;
    for (int step = 0; step < steps; step += 2) {
        float radius = sqrtf(-2 * logf(uniform(state))), sine, cosine;
        sincosf(6.28318530717958648f * uniform(state), &sine, &cosine);
        sum += price *= expf(drift + diffusion * (radius * cosine));
        sum += price *= expf(drift + diffusion * (radius * sine));
    }
    payoffs[path] = expf(-interest) * fmaxf(sum / steps - 95, 0);
}

inline void asian(Job& job) {
    for (unsigned block : {128, 256, 512}) job.add("", asian_kernel, job.extents[0], block, job.inputs[0], job.output, job.extents[0]);
}

}  // namespace unseen
