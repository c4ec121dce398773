// A bilateral filter, with neighbouring pixels in the lanes.
#pragma once

#include "math.hpp"

namespace unseen {

constexpr int radius = 3;

// The lanes' windows start at `corner` and the next pixels, in rows that are `pitch` apart.
FORMULA Floats filtered(const float* corner, size_t pitch) {
    constexpr float per_space = -0.5f / (2 * 2), per_range = -0.5f / (30 * 30);
    Floats centre = load(corner + radius * pitch + radius), sum = {}, total = {};
    for (int dy = -radius; dy <= radius; dy++, corner += pitch) {
        Floats rows_apart = Floats{} + dy * dy * per_space;
        UNROLLED for (int dx = -radius; dx <= radius; dx++) {
            Floats apart = load(corner + radius + dx) - centre;
            Floats weight = exp(apart * apart * per_range + (rows_apart + dx * dx * per_space));
            sum += weight * apart, total += weight;
        }
    }
    return centre + sum / total;
}

// A tile and its rim become floats once, so the filter needs no conversion and no test for an edge.
inline void bilateral(Job& job) {
    constexpr long tile_rows = 24, tile_columns = 128, pitch = tile_columns + 16;
    const uint8_t* image = job.inputs[0];
    uint8_t* smooth = job.output;
    long height = job.extents[0], width = job.extents[1], across = div_ceil(width, tile_columns);
    job.add_loop("", div_ceil(height, tile_rows) * across, [=](long task) {
        long top = task / across * tile_rows, left = task % across * tile_columns;
        long rows = std::min(tile_rows, height - top), columns = std::min(tile_columns, width - left);
        alignas(vector_bytes) float tile[tile_rows + 2 * radius][pitch], line[tile_columns];
        long first = std::max(radius - left, 0L), last = std::min(pitch, width - left + radius);
        for (long y = 0; y < rows + 2 * radius; y++) {
            const uint8_t* row = image + std::clamp(top + y - radius, 0L, height - 1) * width;
            std::fill(tile[y], tile[y] + first, row[0]);
            std::copy(row + (left + first - radius), row + (left + last - radius), tile[y] + first);
            std::fill(tile[y] + last, tile[y] + pitch, row[width - 1]);
        }
        for (long y = 0; y < rows; y++) {
            for (long x = 0; x < columns; x += lanes<float>) store(line + x, filtered(&tile[y][x], pitch));
            uint8_t* out = smooth + (top + y) * width + left;
            SIMD()
            for (long x = 0; x < columns; x++) out[x] = int(line[x] + 0.5f);
        }
    });
}

}  // namespace unseen
