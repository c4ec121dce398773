// Polynomial math on vectors. Unlike libmvec's it is inlined, and has no code for special cases.
#pragma once

#include "vectors.hpp"

namespace unseen {

constexpr double ln2 = 0.693147180559945309417;

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

// x^0 / First! + x^1 / (First + Step)! and so on, up to Last!.
template <class T, int First, int Step, int Last>
FORMULA Vector<T> taylor(Vector<T> x) {
    constexpr T coefficient = inverse_factorial(First);
    if constexpr (First == Last) return Vector<T>{} + coefficient;
    else return taylor<T, First + Step, Step, Last>(x) * x + coefficient;
}

// Adding this rounds a number to an integer, and leaves that in the low bits.
constexpr float float_rounder = 0x1.8p23f;
constexpr double double_rounder = 0x1.8p52;

// These two are for arguments of at most about 40 in magnitude.
FORMULA Floats exp(Floats x) {
    Floats n = x * float(1 / ln2) + float_rounder;
    Floats rest = x - (n - float_rounder) * float(ln2);
    return Floats(Words(taylor<float, 0, 1, 6>(rest)) + (Words(n) << 23));
}

FORMULA Doubles exp(Doubles x) {
    using Bits = Vector<uint64_t>;
    Doubles n = x * (1 / ln2) + double_rounder;
    Doubles rest = x - (n - double_rounder) * ln2;
    return Doubles(Bits(taylor<double, 0, 1, 12>(rest)) + (Bits(n) << 52));
}

// Of normal numbers above 0.
FORMULA Floats log(Floats x) {
    constexpr int root_of_half = 0x3f3504f3;
    Ints exponent = (Ints(x) - root_of_half) >> 23;
    Floats m = Floats(Words(x) - (Words(exponent) << 23)), s = (m - 1) / (m + 1), q = s * s;
    Floats series = 2 + q * (2 / 3.f + q * (2 / 5.f + q * (2 / 7.f + q * (2 / 9.f))));
    return __builtin_convertvector(exponent, Floats) * float(ln2) + s * series;
}

FORMULA Floats sqrt(Floats x) {
    float parts[lanes<float>];
    store(parts, x);
    SIMD()
    for (size_t lane = 0; lane < lanes<float>; lane++) parts[lane] = sqrtf(parts[lane]);
    return load(parts);
}

// Of an angle in whole turns.
FORMULA void sin_cos(Floats turns, Floats& sin, Floats& cos) {
    Floats halves = 2 * turns + float_rounder;
    Floats x = (2 * turns - (halves - float_rounder)) * float(M_PI);
    Words sign = Words(halves) << 31;
    sin = Floats(Words(x * taylor<float, 1, 2, 11>(-x * x)) ^ sign);
    cos = Floats(Words(taylor<float, 0, 2, 12>(-x * x)) ^ sign);
}

}  // namespace unseen
