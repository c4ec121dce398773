// What lets one source be both CUDA and OpenMP.
#pragma once

#ifdef __CUDACC__
#include "../cuda/job.cuh"

#define HD __host__ __device__ __forceinline__
#define DEV __device__ __forceinline__
#define TABLE __constant__ const
#define UNROLL _Pragma("unroll")
static int blocks(int n, int threads) { return (n + threads - 1) / threads; }
// The sum over a block of THREADS threads, for each of them.
template <int THREADS, class T> DEV T block_sum(T value, T* partial) {
    UNROLL for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xffffffffu, value, step);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    T total = 0;
    UNROLL for (int warp = 0; warp < THREADS / 32; warp++) total += partial[warp];
    return total;
}
DEV float least(float a, float b) { return fminf(a, b); }
DEV float most(float a, float b) { return fmaxf(a, b); }
DEV double least(double a, double b) { return fmin(a, b); }

static void zero(float* values, size_t n) { CHECK(cudaMemsetAsync(values, 0, n * sizeof(float))); }
static void copy_bytes(void* to, const void* from, size_t bytes) { CHECK(cudaMemcpy(to, from, bytes, cudaMemcpyDefault)); }
#else
#include "../openmp/job.hpp"

#define HD static inline __attribute__((always_inline))
#define DEV HD
#define TABLE static const
#define UNROLL _Pragma("GCC unroll 19")
template <class T> DEV T least(T a, T b) { return a < b ? a : b; }
template <class T> DEV T most(T a, T b) { return a > b ? a : b; }

static void zero(float* values, size_t n) {
#pragma omp parallel for
    for (size_t i = 0; i < n; i++) values[i] = 0;
}
static void copy_bytes(void* to, const void* from, size_t bytes) { std::memcpy(to, from, bytes); }
#endif
#define R __restrict__
