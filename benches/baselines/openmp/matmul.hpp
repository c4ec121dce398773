// The tiled matrix product. The tuned form keeps a patch of sums in vector registers.
#pragma once

#include "job.hpp"

constexpr size_t tile_rows = 96, tile_columns = 128, tile_depth = 128;

inline void plain_tile(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, size_t side,
                       size_t height, size_t width) {
    float sums[tile_rows][tile_columns] = {}, from_b[tile_depth][tile_columns] = {};
    for (size_t start = 0; start < side; start += tile_depth) {
        size_t depth = std::min(tile_depth, side - start);
        for (size_t k = 0; k < depth; k++) std::copy_n(b + (start + k) * side, width, from_b[k]);
        for (size_t y = 0; y < height; y++)
            for (size_t k = 0; k < depth; k++)
                for (size_t x = 0; x < tile_columns; x++) sums[y][x] += a[y * side + start + k] * from_b[k][x];
    }
    for (size_t y = 0; y < height; y++) std::copy_n(sums[y], width, c + y * side);
}

// Six rows of sums fill the registers.
#ifdef __AVX512F__
constexpr size_t vector_lanes = 16, patch_vectors = 4;
#elif defined(__AVX__)
constexpr size_t vector_lanes = 8, patch_vectors = 2;
#else
constexpr size_t vector_lanes = 4, patch_vectors = 2;
#endif

inline void tuned_tile(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, size_t side,
                       size_t height, size_t width) {
    typedef float Vector __attribute__((vector_size(4 * vector_lanes)));
    constexpr size_t patch_rows = 6, patch_columns = patch_vectors * vector_lanes;
    Vector sums[tile_rows][tile_columns / vector_lanes] = {};
    Vector panels[tile_columns / patch_columns][tile_depth][patch_vectors];
    for (size_t start = 0; start < side; start += tile_depth) {
        size_t depth = std::min(tile_depth, side - start);
        for (size_t k = 0; k < depth; k++)
            for (size_t x = 0; x < width; x += patch_columns) {
                auto& row = panels[x / patch_columns][k];
                const float* from = b + (start + k) * side + x;
                if (x + patch_columns <= width) std::memcpy(row, from, sizeof row);
                else std::memcpy(std::memset(row, 0, sizeof row), from, (width - x) * sizeof(float));
            }
        for (size_t top = 0; top < height; top += patch_rows)
            for (size_t panel = 0; panel * patch_columns < width; panel++) {
                Vector patch[patch_rows][patch_vectors] = {};
                const float* rows[patch_rows];
                for (size_t y = 0; y < patch_rows; y++) rows[y] = a + std::min(top + y, height - 1) * side + start;
                for (size_t k = 0; k < depth; k++)
#pragma GCC unroll 6
                    for (size_t y = 0; y < patch_rows; y++)
#pragma GCC unroll 4
                        for (size_t x = 0; x < patch_vectors; x++) patch[y][x] += rows[y][k] * panels[panel][k][x];
#pragma GCC unroll 6
                for (size_t y = 0; y < patch_rows; y++)
#pragma GCC unroll 4
                    for (size_t x = 0; x < patch_vectors; x++) sums[top + y][panel * patch_vectors + x] += patch[y][x];
            }
    }
    for (size_t y = 0; y < height; y++) std::memcpy(c + y * side, sums[y], width * sizeof(float));
}

inline void matmul(Job& job) {
    const float *a = job.inputs[0], *b = job.inputs[1];
    float* c = job.output;
    size_t side = job.extents[0], across = div_ceil(side, tile_columns);
    job.add_loop("", div_ceil(side, tile_rows) * across, [=](size_t task) {
        size_t top = task / across * tile_rows, left = task % across * tile_columns;
        (is_tuned ? tuned_tile : plain_tile)(a + top * side, b + left, c + top * side + left, side,
                                             std::min(tile_rows, side - top), std::min(tile_columns, side - left));
    });
}
