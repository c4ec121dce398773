// The loops over independent elements that have more to do than a stream.
#pragma once

#include "job.hpp"

struct Body {
    float x, y, z, mass;
};

// Each lane takes a body, so the others' fields need no gathering and the sums no reduction.
template <size_t Lanes>
void add_nbody(Job& job) {
    const Body* bodies = job.inputs[0];
    float* pull = job.output;
    size_t n = job.extents[1];
    job.add_blocks(text(Lanes, " bodies at a time"), n, Lanes, [=](size_t start, size_t end) {
        float place[3][Lanes], sums[3][Lanes] = {};
        for (size_t lane = 0; lane < Lanes; lane++) {
            Body body = bodies[std::min(start + lane, n - 1)];
            place[0][lane] = body.x, place[1][lane] = body.y, place[2][lane] = body.z;
        }
        for (size_t j = 0; j < n; j++) {
            auto [x, y, z, mass] = bodies[j];
            SIMD()
            for (size_t lane = 0; lane < Lanes; lane++) {
                float dx = x - place[0][lane], dy = y - place[1][lane], dz = z - place[2][lane];
                float factor = strength(dx, dy, dz, mass);
                sums[0][lane] += factor * dx, sums[1][lane] += factor * dy, sums[2][lane] += factor * dz;
            }
        }
        for (size_t axis = 0; axis < 3; axis++) std::copy_n(sums[axis], end - start, pull + axis * n + start);
    });
}

inline void nbody(Job& job) {
    if constexpr (is_tuned) add_nbody<16>(job), add_nbody<64>(job);
    else add_nbody<1>(job);
}

inline void black_scholes(Job& job) {
    const float *spot = job.inputs[0], *strike = job.inputs[1], *years = job.inputs[2];
    size_t n = job.extents[1];
    float *call = job.output, *put = call + n;
    job.add_blocks("", n, 4096, [=](size_t start, size_t end) {
        SIMD()
        for (size_t i = start; i < end; i++) price(spot[i], strike[i], years[i], call[i], put[i]);
    });
}

// Compilers do not vectorise around a loop whose length varies. So a group of pixels runs until
// the last has escaped, and one that has escaped stops counting.
template <size_t Lanes>
void escape_times(const float* real, float cy, uint32_t* steps, size_t pixels) {
    constexpr unsigned stride = 4;
    float cx[Lanes], x[Lanes] = {}, y[Lanes] = {};
    uint32_t counts[Lanes] = {}, most = 0;
    if (pixels == Lanes) std::copy_n(real, Lanes, cx);
    else std::fill(std::copy_n(real, pixels, cx), cx + Lanes, 4.0f);
    for (unsigned done = 0; done < ESCAPE_LIMIT && most == done; done += stride) {
        for (unsigned step = 0; step < stride; step++) {
            SIMD()
            for (size_t lane = 0; lane < Lanes; lane++) {
                float a = x[lane], b = y[lane];
                counts[lane] += a * a + b * b <= 4;
                x[lane] = a * a - b * b + cx[lane];
                y[lane] = 2 * a * b + cy;
            }
        }
        for (uint32_t count : counts) most = std::max(most, count);
    }
    std::copy_n(counts, pixels, steps);
}

template <size_t Lanes>
void add_mandelbrot(Job& job) {
    const float *real = job.inputs[0], *imaginary = job.inputs[1];
    uint32_t* steps = job.output;
    size_t columns = job.extents[1];
    job.add_loop(text(Lanes, " pixels at a time"), job.extents[0], [=](size_t y) {
        for (size_t x = 0; x < columns; x += Lanes) {
            if constexpr (Lanes == 1) steps[y * columns + x] = escape_time(real[x], imaginary[y]);
            else escape_times<Lanes>(real + x, imaginary[y], steps + y * columns + x, std::min(Lanes, columns - x));
        }
    });
}

inline void mandelbrot(Job& job) {
    if constexpr (is_tuned) add_mandelbrot<16>(job), add_mandelbrot<32>(job), add_mandelbrot<64>(job);
    else add_mandelbrot<1>(job);
}

inline void sines(Job& job) {
    const float* angles = job.inputs[0];
    float* out = job.output;
    job.add_blocks("", job.extents[0], 4096, [=](size_t start, size_t end) {
        SIMD()
        for (size_t i = start; i < end; i++) out[i] = sinf(angles[i]);
    });
}

// Rows are so short that setting up vectors can cost more than it saves, so the sweep tries both.
inline void spmv(Job& job) {
    const uint32_t *starts = job.inputs[0], *columns = job.inputs[1];
    const float *values = job.inputs[2], *x = job.inputs[3];
    float* y = job.output;
    job.add_blocks("", job.extents[0], 1024, [=](size_t start, size_t end) {
        for (size_t row = start; row < end; row++) {
            float sum = 0;
            for (uint32_t entry = starts[row]; entry < starts[row + 1]; entry++) sum += values[entry] * x[columns[entry]];
            y[row] = sum;
        }
    });
    if (!is_tuned) return;
    job.add_blocks("simd", job.extents[0], 1024, [=](size_t start, size_t end) {
        for (size_t row = start; row < end; row++) {
            float sum = 0;
            SIMD(reduction(+ : sum) simdlen(4))
            for (size_t entry = starts[row]; entry < starts[row + 1]; entry++) sum += values[entry] * x[columns[entry]];
            y[row] = sum;
        }
    });
}
