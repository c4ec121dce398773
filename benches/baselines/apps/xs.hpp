// The look-up of macroscopic cross-sections.
#pragma once

#include "common.hpp"

HD uint32_t hash32(uint32_t i, uint32_t seed) {
    uint32_t x = i * 0x9E3779B1u + seed * 0x85EBCA77u;
    x = (x ^ (x >> 16)) * 0x7FEB352Du;
    x = (x ^ (x >> 15)) * 0x846CA68Bu;
    return x ^ (x >> 16);
}
HD double unit(size_t i, uint32_t seed) { return (hash32((uint32_t)i, seed) >> 8) * (1.0 / 16777216.0); }

constexpr int NUCLIDES = 68, MATERIALS = 12, MOST_IN_MATERIAL = 34;
TABLE double CUMULATIVE[MATERIALS] = {0.14, 0.19, 0.47, 0.6, 0.75, 0.82, 0.88, 0.94, 0.95, 0.96, 0.99, 1.0};
struct GridPoint { double energy, xs[5]; };

DEV int pick_material(double roll) {
    for (int m = 0; m < MATERIALS; m++)
        if (roll < CUMULATIVE[m]) return m;
    return 0;
}

DEV void xs_lookup(int i, int points, const GridPoint* R grids, const int* R counts, const int* R nuclides, const double* R densities, double* R out) {
    const double energy = unit(i, 30);
    const int material = pick_material(unit(i, 31)), count = counts[material];
    double total[5] = {0, 0, 0, 0, 0};
    for (int j = 0; j < count; j++) {
        const GridPoint* grid = grids + nuclides[material * MOST_IN_MATERIAL + j] * points;
        int low = 0, high = points - 1;
        while (high - low > 1) {
            const int middle = (low + high) >> 1;
            if (grid[middle].energy > energy) high = middle;
            else low = middle;
        }
        const GridPoint &a = grid[low], &b = grid[low + 1];
        const double f = (b.energy - energy) / (b.energy - a.energy), density = densities[material * MOST_IN_MATERIAL + j];
        UNROLL for (int k = 0; k < 5; k++) total[k] += density * (b.xs[k] - f * (b.xs[k] - a.xs[k]));
    }
    UNROLL for (int k = 0; k < 5; k++) out[5 * i + k] = total[k];
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(256) xs_kernel(int n, int points, const GridPoint* R grids, const int* R counts, const int* R nuclides, const double* R densities, double* R out) {
    const int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n) xs_lookup(i, points, grids, counts, nuclides, densities, out);
}
#endif
static void xs(int n, int points, const GridPoint* R grids, const int* R counts, const int* R nuclides, const double* R densities, double* R out) {
#ifdef __CUDACC__
    xs_kernel<<<blocks(n, 256), 256>>>(n, points, grids, counts, nuclides, densities, out);
#else
#pragma omp parallel for schedule(dynamic, 128)
    for (int i = 0; i < n; i++) xs_lookup(i, points, grids, counts, nuclides, densities, out);
#endif
}

static std::function<void()> prepare_xs(Job& job) {
    const int n = job.extents[0], points = job.input_bytes[0] / sizeof(GridPoint) / NUCLIDES;
    return [=, &job] { xs(n, points, job.inputs[0], job.inputs[1], job.inputs[2], job.inputs[3], job.output); };
}
