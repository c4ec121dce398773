// The charge deposit of a particle-in-cell code.
#pragma once

#include "common.hpp"

DEV void deposit(float x, float y, float z, float q, int gx, int gy, float* R rho) {
    const int i = (int)x, j = (int)y, k = (int)z;
    const float fx = x - i, fy = y - j, fz = z - k;
    const float wx[2] = {1.0f - fx, fx}, wy[2] = {1.0f - fy, fy}, wz[2] = {1.0f - fz, fz};
    UNROLL for (int corner = 0; corner < 8; corner++) {
        const int c = corner >> 2, b = corner >> 1 & 1, a = corner & 1;
        float* node = rho + ((k + c) * gy + j + b) * gx + i + a;
        const float share = q * wz[c] * wy[b] * wx[a];
#ifdef __CUDACC__
        atomicAdd(node, share);
#else
#pragma omp atomic
        *node += share;
#endif
    }
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(256) pic_kernel(int n, int gx, int gy, const float* R x, const float* R y, const float* R z, const float* R charge, float* R rho) {
    const int p = blockIdx.x * 256 + threadIdx.x;
    if (p < n) deposit(x[p], y[p], z[p], charge[p], gx, gy, rho);
}
#endif
static void pic(int n, int gx, int gy, const float* R x, const float* R y, const float* R z, const float* R charge, float* R rho) {
#ifdef __CUDACC__
    pic_kernel<<<blocks(n, 256), 256>>>(n, gx, gy, x, y, z, charge, rho);
#else
#pragma omp parallel for
    for (int p = 0; p < n; p++) deposit(x[p], y[p], z[p], charge[p], gx, gy, rho);
#endif
}

static std::function<void()> prepare_pic(Job& job) {
    const int n = job.input_bytes[0] / sizeof(float), gy = job.extents[1], gx = job.extents[2];
    return [=, &job] {
        zero(job.output, job.output_bytes / sizeof(float));
        pic(n, gx, gy, job.inputs[0], job.inputs[1], job.inputs[2], job.inputs[3], job.output);
    };
}
