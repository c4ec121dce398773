// A step of the D3Q19 lattice Boltzmann method.
#pragma once

#include "common.hpp"

constexpr int Q = 19;

// One cell. `xm` and `xp` are its periodic neighbours in x. All indices stay below 2^31.
DEV void lbm_cell(int x, int xm, int xp, int y, int z, int nx, int ny, int nz, float omega, const float* R src, float* R dst) {
    constexpr int CX[Q] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
    constexpr int CY[Q] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
    constexpr int CZ[Q] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
    const int ym = y == 0 ? ny - 1 : y - 1, yp = y + 1 == ny ? 0 : y + 1;
    const int zm = z == 0 ? nz - 1 : z - 1, zp = z + 1 == nz ? 0 : z + 1;
    const int cells = nx * ny * nz;
    float f[Q], drho = 0, ux = 0, uy = 0, uz = 0;
    UNROLL for (int q = 0; q < Q; q++) {
        const int xs = CX[q] > 0 ? xm : CX[q] < 0 ? xp : x;
        const int ys = CY[q] > 0 ? ym : CY[q] < 0 ? yp : y;
        const int zs = CZ[q] > 0 ? zm : CZ[q] < 0 ? zp : z;
        f[q] = src[q * cells + (zs * ny + ys) * nx + xs];
        drho += f[q];
        ux += CX[q] * f[q];
        uy += CY[q] * f[q];
        uz += CZ[q] * f[q];
    }
    const float rho = 1.0f + drho, inverse = 1.0f / rho;
    ux *= inverse, uy *= inverse, uz *= inverse;
    const float usq = 1.5f * (ux * ux + uy * uy + uz * uz);
    UNROLL for (int q = 0; q < Q; q++) {
        const float w = q == 0 ? 1.0f / 3 : q < 7 ? 1.0f / 18 : 1.0f / 36;
        const float cu = 3.0f * (CX[q] * ux + CY[q] * uy + CZ[q] * uz);
        const float equilibrium = w * (drho + rho * (cu + 0.5f * cu * cu - usq));
        dst[q * cells + (z * ny + y) * nx + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(128) lbm_kernel(int nx, int ny, int nz, float omega, const float* R src, float* R dst) {
    const int x = blockIdx.x * 128 + threadIdx.x;
    if (x < nx) lbm_cell(x, x == 0 ? nx - 1 : x - 1, x + 1 == nx ? 0 : x + 1, blockIdx.y, blockIdx.z, nx, ny, nz, omega, src, dst);
}
static void lbm(int nx, int ny, int nz, float omega, const float* src, float* dst) {
    lbm_kernel<<<dim3(blocks(nx, 128), ny, nz), 128>>>(nx, ny, nz, omega, src, dst);
}
#else
static void lbm(int nx, int ny, int nz, float omega, const float* R src, float* R dst) {
#pragma omp parallel for collapse(2)
    for (int z = 0; z < nz; z++)
        for (int y = 0; y < ny; y++) {
            lbm_cell(0, nx - 1, 1, y, z, nx, ny, nz, omega, src, dst);
            // Not `omp simd`, under which g++ gives f[] a copy for each lane in memory and then gives up.
#pragma GCC ivdep
            for (int x = 1; x < nx - 1; x++) lbm_cell(x, x - 1, x + 1, y, z, nx, ny, nz, omega, src, dst);
            lbm_cell(nx - 1, nx - 2, 0, y, z, nx, ny, nz, omega, src, dst);
        }
}
#endif

static std::function<void()> prepare_lbm(Job& job) {
    const int nz = job.extents[1], ny = job.extents[2], nx = job.extents[3];
    return [=, &job] { lbm(nx, ny, nz, 1.2f, job.inputs[0], job.output); };
}
