// Copies to and from pinned memory, and launches through the bare driver.
#pragma once

#include "job.cuh"

#include <cuda.h>

inline void transfer(Job& job) {
    auto copy = [&job] {
        CHECK(cudaMemcpyAsync(job.output.data, job.inputs[0].data, job.output_bytes, cudaMemcpyDefault, job.stream));
    };
    job.variants.push_back({"", copy});
}

constexpr auto upload = transfer, download = transfer;

__global__ void pass_on(const unsigned* __restrict__ words, unsigned* __restrict__ out, unsigned n) {
    if (unsigned i = thread_index(); i < n) out[i] = words[i];
}

template <bool Waits>
void latency(Job& job) {
    cudaFunction_t kernel;
    CHECK(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(pass_on)));
    unsigned n = job.extents[0], block = std::min(n, 256u), grid = div_ceil(n, block);
    auto launch = [=, &job]() mutable {
        void* arguments[] = {&job.inputs[0].data, &job.output.data, &n};
        CUresult status = cuLaunchKernel(kernel, grid, 1, 1, block, 1, 1, 0, job.stream, arguments, nullptr);
        if (Waits && !status) status = cuStreamSynchronize(job.stream);
        if (status) fail(text("a launch failed with the driver's error ", status));
    };
    job.variants.push_back({"", launch});
}
