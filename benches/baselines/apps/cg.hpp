// The update of the conjugate-gradient method, fused with the residual's norm.
#pragma once

#include "common.hpp"

#ifdef __CUDACC__
__global__ void __launch_bounds__(256) cg_kernel(int n, double alpha, const double* R p, const double* R ap, double* R x, double* R r, double* R rr) {
    __shared__ double partial[8];
    double sum = 0;
    for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
        x[i] += alpha * p[i];
        const double residual = r[i] - alpha * ap[i];
        r[i] = residual;
        sum += residual * residual;
    }
    sum = block_sum<256>(sum, partial);
    if (threadIdx.x == 0) atomicAdd(rr, sum);
}
#endif
static void cg(int n, double alpha, const double* R p, const double* R ap, double* R x, double* R r, double* R rr) {
#ifdef __CUDACC__
    static int processors = 0;
    if (!processors) CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
    cg_kernel<<<std::min(blocks(n, 256), 32 * processors), 256>>>(n, alpha, p, ap, x, r, rr);
#else
    double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int i = 0; i < n; i++) {
        x[i] += alpha * p[i];
        const double residual = r[i] - alpha * ap[i];
        r[i] = residual;
        sum += residual * residual;
    }
    *rr += sum;
#endif
}

static std::function<void()> prepare_cg(Job& job) {
    const int n = job.extents[0];
    double *x = job.output, *r = x + n, *rr = r + n;
    // Only the first launch sets the vectors. Each later one goes on from the last.
    return [=, &job, has_started = false]() mutable {
        if (!has_started) copy_bytes(x, job.inputs[2].data, job.output_bytes);
        has_started = true;
        cg(n, 0.05, job.inputs[0], job.inputs[1], x, r, rr);
    };
}
