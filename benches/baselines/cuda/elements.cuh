// The kernels that give each thread its own elements, and have more to do than a stream.
#pragma once

#include "job.cuh"

// `Staged` passes the other bodies through shared memory. Those of the padding have no mass.
template <bool Staged>
__global__ void nbody_kernel(const float4* __restrict__ bodies, float* __restrict__ pull, unsigned n) {
    unsigned i = thread_index();
    float4 body = bodies[i];
    float x = 0, y = 0, z = 0;
    auto meet = [&](float4 other) {
        float dx = other.x - body.x, dy = other.y - body.y, dz = other.z - body.z;
        float factor = strength(dx, dy, dz, other.w);
        x += factor * dx, y += factor * dy, z += factor * dz;
    };
    if constexpr (Staged) {
        __shared__ float4 tile[512];
        for (unsigned start = 0; start < n; start += 512) {
            for (unsigned j = threadIdx.x; j < 512; j += blockDim.x) tile[j] = bodies[start + j];
            __syncthreads();
#pragma unroll 8
            for (unsigned j = 0; j < 512; j++) meet(tile[j]);
            __syncthreads();
        }
    } else {
#pragma unroll 8
        for (unsigned j = 0; j < n; j++) meet(bodies[j]);
    }
    if (i < n) pull[i] = x, pull[n + i] = y, pull[2 * n + i] = z;
}

inline void nbody(Job& job) {
    size_t n = job.extents[1];
    for (unsigned block : {128, 256, 512}) {
        job.add("", nbody_kernel<false>, n, block, job.inputs[0], job.output, n);
        job.add("shared tiles", nbody_kernel<true>, n, block, job.inputs[0], job.output, n);
    }
}

template <class P>
__global__ void black_scholes_kernel(const P* __restrict__ spots, const P* __restrict__ strikes, const P* __restrict__ years,
                                     P* __restrict__ prices, unsigned packs) {
    unsigned i = thread_index();
    if (i >= packs) return;
    P spot = spots[i], strike = strikes[i], time = years[i], call, put;
#pragma unroll
    for (int lane = 0; lane < P::lanes; lane++)
        price(spot.lane[lane], strike.lane[lane], time.lane[lane], call.lane[lane], put.lane[lane]);
    prices[i] = call;
    prices[packs + i] = put;
}

template <int Width>
void add_black_scholes(Job& job) {
    if (job.extents[1] % Width) return;
    size_t packs = job.extents[1] / Width;
    for (unsigned block : block_sizes)
        job.add(text(Width, " a thread"), black_scholes_kernel<Pack<float, Width>>, packs, block, job.inputs[0],
                job.inputs[1], job.inputs[2], job.output, packs);
}

inline void black_scholes(Job& job) {
    add_black_scholes<1>(job);
    add_black_scholes<2>(job);
    add_black_scholes<4>(job);
}

__global__ void mandelbrot_kernel(const float* __restrict__ real, const float* __restrict__ imaginary,
                                  unsigned* __restrict__ steps, unsigned rows, unsigned columns) {
    unsigned x = thread_index(), y = blockIdx.y * blockDim.y + threadIdx.y;
    if (y < rows && x < columns) steps[y * columns + x] = escape_time(real[x], imaginary[y]);
}

inline void mandelbrot(Job& job) {
    size_t rows = job.extents[0], columns = job.extents[1];
    for (dim3 block : {dim3(8, 8), dim3(8, 16), dim3(8, 32), dim3(16, 16), dim3(32, 4), dim3(32, 8), dim3(256)})
        job.add("", mandelbrot_kernel, dim3(columns, rows), block, job.inputs[0], job.inputs[1], job.output, rows, columns);
}

__global__ void sin_kernel(const float4* __restrict__ angles, float4* __restrict__ out) {
    float4 angle = angles[thread_index()];
    out[thread_index()] = {sinf(angle.x), sinf(angle.y), sinf(angle.z), sinf(angle.w)};
}

inline void sines(Job& job) {
    for (unsigned block : block_sizes) job.add("", sin_kernel, div_ceil(job.extents[0], 4), block, job.inputs[0], job.output);
}

__global__ void spmv_kernel(const unsigned* __restrict__ starts, const unsigned* __restrict__ columns,
                            const float* __restrict__ values, const float* __restrict__ x, float* __restrict__ y,
                            unsigned rows) {
    unsigned row = thread_index();
    if (row >= rows) return;
    float sum = 0;
    for (unsigned entry = starts[row], end = starts[row + 1]; entry < end; entry++) sum += values[entry] * x[columns[entry]];
    y[row] = sum;
}

inline void spmv(Job& job) {
    auto& in = job.inputs;
    for (unsigned block : block_sizes)
        job.add("", spmv_kernel, job.extents[0], block, in[0], in[1], in[2], in[3], job.output, job.extents[0]);
}
