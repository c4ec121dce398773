// Layer normalisation.
#pragma once

#include "common.hpp"

constexpr int COLUMNS = 4096;

#ifdef __CUDACC__
// A block for each row, which it keeps in registers.
__global__ void __launch_bounds__(256) layernorm_kernel(const float* R x, const float* R gamma, const float* R beta, float* R y) {
    __shared__ float partial[2][8];
    constexpr int EACH = COLUMNS / 256;
    const int first = blockIdx.x * COLUMNS, thread = threadIdx.x;
    float v[EACH], sum = 0, squares = 0;
    UNROLL for (int k = 0; k < EACH; k++) sum += v[k] = x[first + k * 256 + thread];
    const float mean = block_sum<256>(sum, partial[0]) / COLUMNS;
    UNROLL for (int k = 0; k < EACH; k++) squares += (v[k] - mean) * (v[k] - mean);
    const float scale = 1.0f / sqrtf(block_sum<256>(squares, partial[1]) / COLUMNS + 1.0e-5f);
    UNROLL for (int k = 0; k < EACH; k++) {
        const int c = k * 256 + thread;
        y[first + c] = (v[k] - mean) * scale * gamma[c] + beta[c];
    }
}
#endif
static void layernorm(int rows, const float* R x, const float* R gamma, const float* R beta, float* R y) {
#ifdef __CUDACC__
    layernorm_kernel<<<rows, 256>>>(x, gamma, beta, y);
#else
#pragma omp parallel for
    for (int row = 0; row < rows; row++) {
        const float* in = x + (size_t)row * COLUMNS;
        float *out = y + (size_t)row * COLUMNS, sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
        for (int c = 0; c < COLUMNS; c++) sum += in[c];
        const float mean = sum / COLUMNS;
#pragma omp simd reduction(+ : squares)
        for (int c = 0; c < COLUMNS; c++) squares += (in[c] - mean) * (in[c] - mean);
        const float scale = 1.0f / sqrtf(squares / COLUMNS + 1.0e-5f);
#pragma omp simd
        for (int c = 0; c < COLUMNS; c++) out[c] = (in[c] - mean) * scale * gamma[c] + beta[c];
    }
#endif
}

static std::function<void()> prepare_layernorm(Job& job) {
    return [&job] { layernorm(job.extents[0], job.inputs[0], job.inputs[1], job.inputs[2], job.output); };
}
