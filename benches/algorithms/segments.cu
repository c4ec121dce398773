// The peers of segments.rs.

#include "peer.cuh"

extern "C" cudaError_t segmented_sum(Call& call) {
    const int* offsets = call.at<int>(1);
    return cub::DeviceSegmentedReduce::Sum(
        call.scratch, call.bytes, call.at<float>(0), call.at<float>(3), call.len(3), offsets, offsets + 1);
}

// CUB has no scan by offsets. It gets a key for each element, made outside the clock.
extern "C" cudaError_t segmented_inclusive_sum(Call& call) {
    return cub::DeviceScan::InclusiveSumByKey(
        call.scratch, call.bytes, call.at<uint32_t>(2), call.at<float>(0), call.at<float>(3), call.len(0));
}

extern "C" cudaError_t segmented_exclusive_sum(Call& call) {
    return cub::DeviceScan::ExclusiveSumByKey(
        call.scratch, call.bytes, call.at<uint32_t>(2), call.at<float>(0), call.at<float>(3), call.len(0));
}

extern "C" cudaError_t reduce_by_key(Call& call) {
    return cub::DeviceReduce::ReduceByKey(
        call.scratch, call.bytes, call.at<uint32_t>(2), call.at<uint32_t>(3), call.at<float>(0), call.at<float>(4),
        call.at<size_t>(5), cuda::std::plus<>(), call.len(0));
}

extern "C" cudaError_t run_lengths(Call& call) {
    return cub::DeviceRunLengthEncode::Encode(
        call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.at<uint32_t>(2), call.at<size_t>(3),
        call.len(0));
}

extern "C" cudaError_t unique(Call& call) {
    return cub::DeviceSelect::Unique(
        call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.at<size_t>(2), call.len(0));
}

struct IsOdd {
    __device__ bool operator()(uint32_t value) const { return value % 2 == 1; }
};

extern "C" cudaError_t select_odd(Call& call) {
    return cub::DeviceSelect::If(
        call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.at<size_t>(2), call.len(0), IsOdd());
}

// It leaves the second side in reverse, which spares it a pass.
extern "C" cudaError_t partition_odd(Call& call) {
    return cub::DevicePartition::If(
        call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.at<size_t>(2), call.len(0), IsOdd());
}
