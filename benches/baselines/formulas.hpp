// The arithmetic of one element, for the kernels in CUDA and OpenMP. It follows the Rust kernels,
// with IEEE division and square root.
#pragma once

#include "constants.h"

#include <cmath>

#ifdef __CUDACC__
#define FORMULA __device__ __forceinline__
#else
#define FORMULA [[gnu::always_inline]] inline
#endif

enum class Stream { copy, mul, add, triad };

template <Stream S, class T>
FORMULA T apply(T a, T b) {
    if constexpr (S == Stream::copy) return a;
    else if constexpr (S == Stream::mul) return T(STREAM_SCALAR) * a;
    else if constexpr (S == Stream::add) return a + b;
    else return a + T(STREAM_SCALAR) * b;
}

template <int Dimensions>
FORMULA float heat(float here, float around) {
    return here + HEAT_RATE * (around - 2 * Dimensions * here);
}

FORMULA float strength(float dx, float dy, float dz, float mass) {
    float square = SOFTENING + dx * dx + dy * dy + dz * dz;
    return mass / (square * sqrtf(square));
}

FORMULA float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f))));
    float tail = 0.3989423f * expf(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

FORMULA void price(float spot, float strike, float years, float& call, float& put) {
    float spread = VOLATILITY * sqrtf(years);
    float d1 = (logf(spot / strike) + (INTEREST + 0.5f * VOLATILITY * VOLATILITY) * years) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = strike * expf(-INTEREST * years);
    call = spot * n1 - discounted * n2;
    put = discounted * (1 - n2) - spot * (1 - n1);
}

FORMULA unsigned escape_time(float cx, float cy) {
    float x = 0, y = 0;
    unsigned count = 0;
    for (; count < ESCAPE_LIMIT && x * x + y * y <= 4; count++) {
        float next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    return count;
}
