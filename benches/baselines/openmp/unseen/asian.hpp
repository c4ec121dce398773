// The payoffs of an Asian call, with a path in each lane.
#pragma once

#include "math.hpp"

namespace unseen {

FORMULA Floats uniform(Words& state) {
    state = state * 747796405u + 2891336453u;
    Words word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737u;
    return __builtin_convertvector(Ints((((word >> 22) ^ word) >> 8) + 1), Floats) * 0x1p-24f;
}

// A loop for each stage, as all of them in one would be a chain too long for the CPU to overlap.
inline Floats payoff(Words state) {
    constexpr int steps = 64;
    constexpr float spot = 100, strike = 95, interest = 0.03f, volatility = 0.25f, dt = 1.0f / steps;
    constexpr float drift = (interest - 0.5f * volatility * volatility) * dt;
    Floats draws[steps], price = Floats{} + spot, sum = {};
    for (Floats& draw : draws) draw = uniform(state);
    for (int i = 0; i < steps; i += 2) draws[i] = -2 * volatility * volatility * dt * log(draws[i]);
    for (int i = 0; i < steps; i += 2) {
        Floats radius = sqrt(draws[i]), sin, cos;
        sin_cos(draws[i + 1], sin, cos);
        draws[i] = drift + radius * cos, draws[i + 1] = drift + radius * sin;
    }
    for (Floats growth : draws) sum += price *= exp(growth);
    return expf(-interest) * larger(sum / steps - strike, Floats{});
}

inline void asian(Job& job) {
    const uint32_t* seeds = job.inputs[0];
    float* payoffs = job.output;
    job.add_blocks("", job.extents[0], 256, [=](size_t start, size_t end) {
        for (size_t i = start; i < end; i += lanes<float>) store(payoffs + i, payoff(load(seeds + i, end - i)), end - i);
    });
}

}  // namespace unseen
