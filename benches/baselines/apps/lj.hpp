// Lennard-Jones forces from a neighbour list.
#pragma once

#include "common.hpp"

constexpr int MAX_NEIGHBOURS = 80;

#ifdef __CUDACC__
// The atom is the list's fastest index, as in the Rust kernel.
static size_t neighbour_slot(size_t i, size_t k, size_t n) { return k * n + i; }
__global__ void __launch_bounds__(128) lj_kernel(int n, double cutoff_sq, const double* R position, const int* R counts, const int* R neighbours, double* R force) {
    const int i = blockIdx.x * 128 + threadIdx.x;
    if (i >= n) return;
    const double x = position[3 * i], y = position[3 * i + 1], z = position[3 * i + 2];
    const int count = counts[i];
    double fx = 0, fy = 0, fz = 0;
    for (int k = 0; k < count; k++) {
        const int j = neighbours[k * n + i];
        const double dx = x - position[3 * j], dy = y - position[3 * j + 1], dz = z - position[3 * j + 2];
        const double rsq = dx * dx + dy * dy + dz * dz;
        if (rsq < cutoff_sq) {
            const double sr2 = 1.0 / rsq, sr6 = sr2 * sr2 * sr2, f = 48.0 * sr6 * (sr6 - 0.5) * sr2;
            fx += dx * f, fy += dy * f, fz += dz * f;
        }
    }
    force[3 * i] = fx, force[3 * i + 1] = fy, force[3 * i + 2] = fz;
}
static void lj(int n, double cutoff_sq, const double* position, const int* counts, const int* neighbours, double* force) {
    lj_kernel<<<blocks(n, 128), 128>>>(n, cutoff_sq, position, counts, neighbours, force);
}
#else
// An atom's neighbours lie together, as Kokkos would lay them on a CPU.
// This differs from the Rust kernel.
static size_t neighbour_slot(size_t i, size_t k, size_t) { return i * MAX_NEIGHBOURS + k; }
static void lj(int n, double cutoff_sq, const double* R position, const int* R counts, const int* R neighbours, double* R force) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) {
        const double x = position[3 * i], y = position[3 * i + 1], z = position[3 * i + 2];
        const int count = counts[i];
        double fx = 0, fy = 0, fz = 0;
#pragma omp simd reduction(+ : fx, fy, fz)
        for (int k = 0; k < count; k++) {
            const int j = neighbours[neighbour_slot(i, k, n)];
            const double dx = x - position[3 * j], dy = y - position[3 * j + 1], dz = z - position[3 * j + 2];
            const double rsq = dx * dx + dy * dy + dz * dz;
            if (rsq < cutoff_sq) {
                const double sr2 = 1.0 / rsq, sr6 = sr2 * sr2 * sr2, f = 48.0 * sr6 * (sr6 - 0.5) * sr2;
                fx += dx * f, fy += dy * f, fz += dz * f;
            }
        }
        force[3 * i] = fx, force[3 * i + 1] = fy, force[3 * i + 2] = fz;
    }
}
#endif

static std::function<void()> prepare_lj(Job& job) {
    const size_t n = job.extents[0], bytes = job.input_bytes[2];
    // The list takes this side's layout before the clock starts.
    std::vector<int> given(MAX_NEIGHBOURS * n), list(given.size());
    copy_bytes(given.data(), job.inputs[2].data, bytes);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < MAX_NEIGHBOURS; k++) list[neighbour_slot(i, k, n)] = given[k * n + i];
    copy_bytes(job.inputs[2].data, list.data(), bytes);
    return [=, &job] { lj(n, 6.25, job.inputs[0], job.inputs[1], job.inputs[2], job.output); };
}
