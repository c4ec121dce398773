// CUB's sum, inclusive sum and radix sort of u32, as a library that benches/algorithms.rs loads.
//
// Each function returns a cudaError_t. The scratch memory is allocated once, outside the clock.

#include <cub/cub.cuh>

#include <algorithm>
#include <cstdint>

#define TRY(call) \
    if (cudaError_t error = (call)) return error

namespace {

uint32_t *input, *output;
int length;
void* scratch;
size_t scratch_bytes;

cudaError_t run(int algorithm, void* memory, size_t& bytes) {
    switch (algorithm) {
    case 0: return cub::DeviceReduce::Sum(memory, bytes, input, output, length);
    case 1: return cub::DeviceScan::InclusiveSum(memory, bytes, input, output, length);
    default: return cub::DeviceRadixSort::SortKeys(memory, bytes, input, output, length);
    }
}

}  // namespace

extern "C" int upload(const uint32_t* data, int len) {
    length = len;
    TRY(cudaMalloc(&input, len * sizeof *data));
    TRY(cudaMalloc(&output, len * sizeof *data));
    TRY(cudaMemcpy(input, data, len * sizeof *data, cudaMemcpyHostToDevice));
    for (int algorithm = 0; algorithm < 3; algorithm++) {
        size_t bytes = 0;
        TRY(run(algorithm, nullptr, bytes));
        scratch_bytes = std::max(scratch_bytes, bytes);
    }
    return cudaMalloc(&scratch, scratch_bytes);
}

extern "C" int repeat(int algorithm, int times) {
    for (int time = 0; time < times; time++) TRY(run(algorithm, scratch, scratch_bytes));
    return cudaDeviceSynchronize();
}

extern "C" int download(uint32_t* data, int len) {
    return cudaMemcpy(data, output, len * sizeof *data, cudaMemcpyDeviceToHost);
}
