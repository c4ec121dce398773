// The stencils and the transpose.
#pragma once

#include "job.hpp"

template <int D>
void stencil_row(const float* __restrict__ old, float* __restrict__ out, ptrdiff_t columns, ptrdiff_t plane) {
    SIMD()
    for (ptrdiff_t x = 1; x < columns - 1; x++) {
        float around = D == 3 ? old[x - plane] + old[x + plane] + old[x - columns] : old[x - columns];
        out[x] = heat<D>(old[x], around + old[x + columns] + old[x - 1] + old[x + 1]);
    }
}

template <int D>
void stencil(Job& job);

template <>
inline void stencil<2>(Job& job) {
    const float* old = job.inputs[0];
    float* out = job.output;
    size_t columns = job.extents[1];
    job.add_loop("", job.extents[0] - 2, [=](size_t y) {
        stencil_row<2>(old + (y + 1) * columns, out + (y + 1) * columns, columns, 0);
    });
}

// A band of rows goes through all planes before the next, so that its three planes stay in the cache.
template <>
inline void stencil<3>(Job& job) {
    const float* old = job.inputs[0];
    float* out = job.output;
    size_t planes = job.extents[0] - 2, rows = job.extents[1], columns = job.extents[2];
    for (size_t band : is_tuned ? std::vector<size_t>{rows, 64, 24} : std::vector<size_t>{rows})
        job.add_loop(text("bands of ", band), div_ceil(rows - 2, band) * planes, [=](size_t task) {
            size_t z = 1 + task % planes, top = 1 + task / planes * band;
            for (size_t y = top; y < std::min(top + band, rows - 1); y++) {
                size_t start = (z * rows + y) * columns;
                stencil_row<3>(old + start, out + start, columns, rows * columns);
            }
        });
}

// Three perfect shuffles transpose 8 x 8 in registers.
inline void transpose_square(const float* source, size_t columns, float* out, size_t rows) {
    typedef float Row __attribute__((vector_size(32), aligned(4)));
    Row square[8], mixed[8];
    for (int y = 0; y < 8; y++) square[y] = *reinterpret_cast<const Row*>(source + y * columns);
    for (int round = 0; round < 3; round++) {
        for (int y = 0; y < 4; y++) {
            const Row &a = square[y], &b = square[y + 4];
            mixed[2 * y] = Row{a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
            mixed[2 * y + 1] = Row{a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
        }
        for (int y = 0; y < 8; y++) square[y] = mixed[y];
    }
    for (int y = 0; y < 8; y++) *reinterpret_cast<Row*>(out + y * rows) = square[y];
}

inline void add_transpose(Job& job, size_t tile, bool shuffles) {
    const float* source = job.inputs[0];
    float* out = job.output;
    size_t rows = job.extents[0], columns = job.extents[1], down = div_ceil(rows, tile);
    job.add_loop(text("tiles of ", tile, shuffles ? ", shuffles" : ""), down * div_ceil(columns, tile), [=](size_t task) {
        size_t top = task % down * tile, left = task / down * tile;
        size_t bottom = std::min(top + tile, rows), right = std::min(left + tile, columns);
        if (shuffles && (bottom - top) % 8 == 0 && (right - left) % 8 == 0) {
            for (size_t x = left; x < right; x += 8)
                for (size_t y = top; y < bottom; y += 8)
                    transpose_square(source + y * columns + x, columns, out + x * rows + y, rows);
        } else {
            for (size_t x = left; x < right; x++)
                for (size_t y = top; y < bottom; y++) out[x * rows + y] = source[y * columns + x];
        }
    });
}

inline void transpose(Job& job) {
    for (size_t tile : {16, 32, 64, 256}) {
        add_transpose(job, tile, false);
        if (is_tuned) add_transpose(job, tile, true);
    }
}
