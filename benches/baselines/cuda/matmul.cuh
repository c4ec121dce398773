// A matrix product with tiles of 128 x 128 in shared memory, and 8 x 8 sums in each thread.
//
// The next tiles are fetched while these are multiplied. A thread's sums are four squares of 4 x 4,
// half a tile apart, which keeps its 128-bit loads free of bank conflicts.
#pragma once

#include "job.cuh"

using Quad = Pack<float>;

// `Whole` says that no tile is cut by an edge.
template <bool Whole>
__device__ Quad load_quad(const float* __restrict__ matrix, int side, int y, int x) {
    Quad quad;
    if constexpr (Whole) {
        quad = *reinterpret_cast<const Quad*>(matrix + y * side + x);
    } else {
#pragma unroll
        for (int lane = 0; lane < 4; lane++) quad.lane[lane] = y < side && x + lane < side ? matrix[y * side + x + lane] : 0;
    }
    return quad;
}

template <int Depth, bool Whole, int Resident>
__global__ __launch_bounds__(256, Resident) void matmul_kernel(const float* __restrict__ a, const float* __restrict__ b,
                                                               float* __restrict__ c, int side) {
    constexpr int tile = 128, loads = Depth / 8;
    __shared__ Quad a_tiles[2][Depth][tile / 4 + 1], b_tiles[2][Depth][tile / 4];
    int top = blockIdx.y * tile, left = blockIdx.x * tile;
    int x = threadIdx.x, y = threadIdx.y, thread = y * 16 + x;
    Quad next_a[loads], next_b[loads];
    auto fetch = [&](int start) {
#pragma unroll
        for (int i = 0; i < loads; i++) {
            next_a[i] = load_quad<Whole>(a, side, top + thread / 2, start + 8 * i + thread % 2 * 4);
            next_b[i] = load_quad<Whole>(b, side, start + 8 * i + thread / 32, left + thread % 32 * 4);
        }
    };
    float sums[8][8] = {};
    fetch(0);
    for (int start = 0, turn = 0; start < side; start += Depth, turn ^= 1) {
#pragma unroll
        for (int i = 0; i < loads; i++) {
#pragma unroll
            for (int k = 0; k < 4; k++)
                a_tiles[turn][8 * i + thread % 2 * 4 + k][thread / 8].lane[thread / 2 % 4] = next_a[i].lane[k];
            b_tiles[turn][8 * i + thread / 32][thread % 32] = next_b[i];
        }
        __syncthreads();
        if (start + Depth < side) fetch(start + Depth);
#pragma unroll
        for (int k = 0; k < Depth; k++) {
            Quad from_a[] = {a_tiles[turn][k][y], a_tiles[turn][k][y + 16]};
            Quad from_b[] = {b_tiles[turn][k][x], b_tiles[turn][k][x + 16]};
#pragma unroll
            for (int i = 0; i < 64; i++)
                sums[i / 8][i % 8] += from_a[i / 32].lane[i / 8 % 4] * from_b[i % 8 / 4].lane[i % 4];
        }
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        int row = top + i / 8 * 64 + y * 4 + i / 2 % 4, column = left + i % 2 * 64 + x * 4;
        Quad quad;
#pragma unroll
        for (int lane = 0; lane < 4; lane++) {
            quad.lane[lane] = sums[i / 2][i % 2 * 4 + lane];
            if (!Whole && row < side && column + lane < side) c[row * side + column + lane] = quad.lane[lane];
        }
        if (Whole) *reinterpret_cast<Quad*>(c + row * side + column) = quad;
    }
}

template <int Depth, int Resident>
void add_matmul(Job& job) {
    unsigned side = job.extents[0], threads = div_ceil(side, 128) * 16;
    auto kernel = side % 128 ? matmul_kernel<Depth, false, 1> : matmul_kernel<Depth, true, Resident>;
    job.add(text("depth ", Depth, ", registers for ", Resident, " resident"), kernel, dim3(threads, threads), dim3(16, 16),
            job.inputs[0], job.inputs[1], job.output, side);
}

inline void matmul(Job& job) {
    add_matmul<8, 1>(job);
    add_matmul<8, 2>(job);
    add_matmul<16, 1>(job);
    add_matmul<16, 2>(job);
}
