// The peers of shapes.rs.

#include "peer.cuh"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

static cudaError_t copy(Call& call, size_t size) {
    return cudaMemcpyAsync(call.at<void>(1), call.at<void>(0), call.len(0) * size, cudaMemcpyDeviceToDevice);
}

extern "C" cudaError_t copy_4(Call& call) { return copy(call, 4); }

extern "C" cudaError_t copy_8(Call& call) { return copy(call, 8); }

struct StartOfRow {
    int line;
    __host__ __device__ int operator()(int row) const { return row * line; }
};

struct RowOfElement {
    unsigned line;
    __host__ __device__ unsigned operator()(unsigned element) const { return element / line; }
};

extern "C" cudaError_t sum_rows(Call& call) {
    const int rows = call.len(1);
    const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), StartOfRow{call.len(0) / rows});
    return cub::DeviceSegmentedReduce::Sum(call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(2), rows, starts, starts + 1);
}

extern "C" cudaError_t scan_rows(Call& call) {
    const unsigned line = call.len(0) / call.len(1);
    const auto keys = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), RowOfElement{line});
    return cub::DeviceScan::InclusiveSumByKey(call.scratch, call.bytes, keys, call.at<uint32_t>(0), call.at<uint32_t>(2), call.len(0));
}
