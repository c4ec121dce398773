// The peers of basics.rs.

#include "peer.cuh"

extern "C" cudaError_t reduce(Call& call) {
    return cub::DeviceReduce::Sum(call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.len(0));
}

extern "C" cudaError_t scan(Call& call) {
    return cub::DeviceScan::InclusiveSum(call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.len(0));
}

extern "C" cudaError_t sort(Call& call) {
    return cub::DeviceRadixSort::SortKeys(call.scratch, call.bytes, call.at<uint32_t>(0), call.at<uint32_t>(1), call.len(0));
}
