// The Poisson operator of a spectral-element code.
#pragma once

#include "common.hpp"

constexpr int LX = 8, POINTS = LX * LX * LX;

#ifdef __CUDACC__
// A block for each element and a thread for each point. `dt` is `d` transposed, against bank conflicts.
__global__ void __launch_bounds__(POINTS) ax_kernel(const double* R derivative, const double* R g, const double* R u, double* R w) {
    __shared__ double d[LX][LX], dt[LX][LX], su[LX][LX][LX], ur[LX][LX][LX], us[LX][LX][LX], ut[LX][LX][LX];
    const int e = blockIdx.x, i = threadIdx.x, j = threadIdx.y, k = threadIdx.z, point = (k * LX + j) * LX + i;
    if (k == 0) d[j][i] = dt[i][j] = derivative[point];
    su[k][j][i] = u[e * POINTS + point];
    const double* ge = g + e * 6 * POINTS + point;
    const double g11 = ge[0], g12 = ge[POINTS], g13 = ge[2 * POINTS], g22 = ge[3 * POINTS], g23 = ge[4 * POINTS], g33 = ge[5 * POINTS];
    __syncthreads();
    double r = 0, s = 0, t = 0;
    UNROLL for (int l = 0; l < LX; l++) {
        r += dt[l][i] * su[k][j][l];
        s += dt[l][j] * su[k][l][i];
        t += d[k][l] * su[l][j][i];
    }
    ur[k][j][i] = g11 * r + g12 * s + g13 * t;
    us[k][j][i] = g12 * r + g22 * s + g23 * t;
    ut[k][j][i] = g13 * r + g23 * s + g33 * t;
    __syncthreads();
    double sum = 0;
    UNROLL for (int l = 0; l < LX; l++) sum += d[l][i] * ur[k][j][l] + d[l][j] * us[k][l][i] + d[l][k] * ut[l][j][i];
    w[e * POINTS + point] = sum;
}
static void ax(int elements, const double* derivative, const double* g, const double* u, double* w) {
    ax_kernel<<<elements, dim3(LX, LX, LX)>>>(derivative, g, u, w);
}
#else
static void ax(int elements, const double* R derivative, const double* R g, const double* R u, double* R w) {
#pragma omp parallel
    {
        alignas(64) double d[LX][LX], dt[LX][LX], ur[LX][LX][LX], us[LX][LX][LX], ut[LX][LX][LX];
        for (int j = 0; j < LX; j++)
            for (int i = 0; i < LX; i++) d[j][i] = dt[i][j] = derivative[j * LX + i];
#pragma omp for
        for (int e = 0; e < elements; e++) {
            const auto su = (const double(*)[LX][LX])(u + (size_t)e * POINTS);
            const auto ge = (const double(*)[LX][LX][LX])(g + (size_t)e * 6 * POINTS);
            const auto we = (double(*)[LX][LX])(w + (size_t)e * POINTS);
            for (int k = 0; k < LX; k++)
                for (int j = 0; j < LX; j++) {
#pragma omp simd
                    for (int i = 0; i < LX; i++) {
                        double r = 0, s = 0, t = 0;
                        UNROLL for (int l = 0; l < LX; l++) {
                            r += dt[l][i] * su[k][j][l];
                            s += d[j][l] * su[k][l][i];
                            t += d[k][l] * su[l][j][i];
                        }
                        ur[k][j][i] = ge[0][k][j][i] * r + ge[1][k][j][i] * s + ge[2][k][j][i] * t;
                        us[k][j][i] = ge[1][k][j][i] * r + ge[3][k][j][i] * s + ge[4][k][j][i] * t;
                        ut[k][j][i] = ge[2][k][j][i] * r + ge[4][k][j][i] * s + ge[5][k][j][i] * t;
                    }
                }
            for (int k = 0; k < LX; k++)
                for (int j = 0; j < LX; j++) {
#pragma omp simd
                    for (int i = 0; i < LX; i++) {
                        double sum = 0;
                        UNROLL for (int l = 0; l < LX; l++) sum += d[l][i] * ur[k][j][l] + d[l][j] * us[k][l][i] + d[l][k] * ut[l][j][i];
                        we[k][j][i] = sum;
                    }
                }
        }
    }
}
#endif

static std::function<void()> prepare_ax(Job& job) {
    return [&job] { ax(job.extents[0], job.inputs[0], job.inputs[1], job.inputs[2], job.output); };
}
