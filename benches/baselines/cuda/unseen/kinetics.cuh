// Runge-Kutta steps of six reactions, with a cell for each thread.
#pragma once

#include "../job.cuh"

namespace unseen {

enum Unknown { H2, O2, H, O, OH, H2O, Temperature, unknowns };

struct State {
    double of[unknowns];
};

__device__ __forceinline__ State derivative(State y) {
    State change = {};
    double coldness = 1 / y.of[Temperature];
    auto react = [&](Unknown a, Unknown b, Unknown c, Unknown d, double factor, double activation, double heat) {
        double rate = factor * exp(-activation * coldness) * y.of[a] * y.of[b];
        change.of[a] -= rate, change.of[b] -= rate, change.of[c] += rate, change.of[d] += rate;
        change.of[Temperature] += heat * rate;
    };
    react(H2, O2, OH, OH, 5, 8, -0.1);
    react(H, O2, OH, O, 20, 4, -0.2);
    react(O, H2, OH, H, 10, 3, 0.05);
    react(OH, H2, H2O, H, 8, 2, 0.5);
    react(OH, OH, H2O, O, 2, 0.5, 0.3);
    react(H2O, O, OH, OH, 6, 4.5, -0.3);
    return change;
}

__device__ __forceinline__ State advanced(State y, State slope, double time) {
#pragma unroll
    for (int i = 0; i < unknowns; i++) y.of[i] += time * slope.of[i];
    return y;
}

__global__ void kinetics_kernel(const double* __restrict__ before, double* __restrict__ after, unsigned cells) {
    constexpr double dt = 0.02;
    unsigned cell = thread_index();
    if (cell >= cells) return;
    State y;
#pragma unroll
    for (int i = 0; i < unknowns; i++) y.of[i] = before[i * cells + cell];
#pragma unroll 1
    for (int step = 0; step < 10; step++) {
        State k1 = derivative(y), k2 = derivative(advanced(y, k1, dt / 2)), k3 = derivative(advanced(y, k2, dt / 2));
        State k4 = derivative(advanced(y, k3, dt));
#pragma unroll
        for (int i = 0; i < unknowns; i++) y.of[i] += dt / 6 * (k1.of[i] + 2 * k2.of[i] + 2 * k3.of[i] + k4.of[i]);
    }
#pragma unroll
    for (int i = 0; i < unknowns; i++) after[i * cells + cell] = y.of[i];
}

inline void kinetics(Job& job) {
    for (unsigned block : {64, 128, 256}) job.add("", kinetics_kernel, job.extents[1], block, job.inputs[0], job.output, job.extents[1]);
}

}  // namespace unseen
