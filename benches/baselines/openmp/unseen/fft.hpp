// Transforms of 256 points by the four-step method: as a matrix of 16 by 16, with columns in the lanes.
#pragma once

#include "vectors.hpp"

namespace unseen {

constexpr size_t side = 16, points = side * side;

struct Complexes {
    Floats re, im;
};

template <class Factor>
FORMULA Complexes times(Complexes z, Factor re, Factor im) {
    return {z.re * re - z.im * im, z.re * im + z.im * re};
}

// Of every `Stride`th input.
template <size_t N, size_t Stride = 1>
FORMULA void transform(const Complexes* in, Complexes* out) {
    if constexpr (N == 1) {
        *out = *in;
    } else {
        transform<N / 2, 2 * Stride>(in, out);
        transform<N / 2, 2 * Stride>(in + Stride, out + N / 2);
        UNROLLED for (size_t k = 0; k < N / 2; k++) {
            Complexes even = out[k], odd = out[k + N / 2];
            if (4 * k == N) odd = {odd.im, -odd.re};
            else if (k > 0) odd = times(odd, float(std::cos(2 * M_PI * k / N)), float(-std::sin(2 * M_PI * k / N)));
            out[k] = {even.re + odd.re, even.im + odd.im};
            out[k + N / 2] = {even.re - odd.re, even.im - odd.im};
        }
    }
}

// `twiddles` has the matrix of real parts, and then that of imaginary parts.
inline void transform_signal(const float* twiddles, const float* signal, float* spectrum) {
    constexpr size_t width = lanes<float>;
    Complexes turned[side / width][side];
    for (size_t column = 0; column < side; column += width) {
        Complexes in[side], out[side];
        Floats re[side], im[side];
        UNROLLED for (size_t row = 0; row < side; row++) {
            const float* pairs = signal + 2 * (row * side + column);
            Floats a = load(pairs), b = load(pairs + width);
            in[row] = {shuffle<Unzip<0>>(a, b), shuffle<Unzip<1>>(a, b)};
        }
        transform<side>(in, out);
        UNROLLED for (size_t row = 0; row < side; row++) {
            const float* factor = twiddles + row * side + column;
            Complexes z = times(out[row], load(factor), load(factor + points));
            re[row] = z.re, im[row] = z.im;
        }
        UNROLLED for (size_t row = 0; row < side; row += width) {
            interleave<width>(re + row), interleave<width>(im + row);
            UNROLLED for (size_t i = 0; i < width; i++) turned[row / width][column + i] = {re[row + i], im[row + i]};
        }
    }
    for (size_t column = 0; column < side; column += width) {
        Complexes out[side];
        transform<side>(turned[column / width], out);
        UNROLLED for (size_t row = 0; row < side; row++) {
            float* pairs = spectrum + 2 * (row * side + column);
            store(pairs, shuffle<Zip<0>>(out[row].re, out[row].im));
            store(pairs + width, shuffle<Zip<1>>(out[row].re, out[row].im));
        }
    }
}

inline void fft(Job& job) {
    const float *roots = job.inputs[0], *signals = job.inputs[1];
    float *spectra = job.output, *twiddles = job.allocate(2 * points * sizeof(float));
    for (size_t i = 0; i < 2 * points; i++) {
        // The input has half the circle.
        size_t power = i / side % side * (i % side);
        twiddles[i] = (power < points / 2 ? 1 : -1) * roots[power % (points / 2) * 2 + i / points];
    }
    job.add_blocks("", job.extents[0], 16, [=](size_t start, size_t end) {
        for (size_t s = start; s < end; s++) transform_signal(twiddles, signals + 2 * points * s, spectra + 2 * points * s);
    });
}

}  // namespace unseen
