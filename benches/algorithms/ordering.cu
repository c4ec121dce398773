// The peers of ordering.rs.

#include "peer.cuh"

#include <thrust/binary_search.h>
#include <thrust/gather.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>

namespace {

struct Less {
    __device__ bool operator()(uint32_t a, uint32_t b) const { return a < b; }
};

uint32_t* start(const Call& call, int array) { return call.at<uint32_t>(array); }

uint32_t* end(const Call& call, int array) { return start(call, array) + call.len(array); }

}  // namespace

extern "C" cudaError_t gather(Call& call) {
    thrust::gather(Scratch(call).policy(), start(call, 1), end(call, 1), start(call, 0), start(call, 2));
    return cudaSuccess;
}

extern "C" cudaError_t scatter(Call& call) {
    thrust::scatter(Scratch(call).policy(), start(call, 0), end(call, 0), start(call, 1), start(call, 2));
    return cudaSuccess;
}

extern "C" cudaError_t lower_bound(Call& call) {
    thrust::lower_bound(Scratch(call).policy(), start(call, 0), end(call, 0), start(call, 1), end(call, 1), start(call, 2));
    return cudaSuccess;
}

extern "C" cudaError_t merge(Call& call) {
    return cub::DeviceMerge::MergeKeys(call.scratch, call.bytes, start(call, 0), call.len(0), start(call, 1), call.len(1),
                                       start(call, 2), Less());
}

extern "C" cudaError_t merge_pairs(Call& call) {
    return cub::DeviceMerge::MergePairs(call.scratch, call.bytes, start(call, 0), start(call, 2), call.len(0), start(call, 1),
                                        start(call, 3), call.len(1), start(call, 4), start(call, 5), Less());
}

extern "C" cudaError_t sort_by(Call& call) {
    return cub::DeviceMergeSort::StableSortKeys(call.scratch, call.bytes, start(call, 1), call.len(1), Less());
}

// The scratch memory starts with the sorted keys and the unsorted indices.
extern "C" cudaError_t argsort(Call& call) {
    const int len = call.len(0);
    const size_t padded = (len + 63) / 64 * 64, own_bytes = 2 * padded * sizeof(uint32_t);
    uint32_t* keys = static_cast<uint32_t*>(call.scratch);
    if (!keys) {
        TRY(cub::DeviceRadixSort::SortPairs(nullptr, call.bytes, start(call, 0), keys, start(call, 0), keys, len));
        call.bytes += own_bytes;
        return cudaSuccess;
    }
    uint32_t* indices = keys + padded;
    size_t bytes = call.bytes - own_bytes;
    thrust::sequence(thrust::cuda::par_nosync, indices, indices + len);
    return cub::DeviceRadixSort::SortPairs(indices + padded, bytes, start(call, 0), keys, indices, start(call, 1), len);
}

extern "C" cudaError_t segmented_sort(Call& call) {
    return cub::DeviceSegmentedSort::StableSortKeys(call.scratch, call.bytes, start(call, 1), start(call, 3), call.len(1),
                                                    call.len(0) - 1, start(call, 0), start(call, 0) + 1);
}

extern "C" cudaError_t segmented_sort_pairs(Call& call) {
    return cub::DeviceSegmentedSort::StableSortPairs(call.scratch, call.bytes, start(call, 1), start(call, 3), start(call, 2),
                                                     start(call, 4), call.len(1), call.len(0) - 1, start(call, 0),
                                                     start(call, 0) + 1);
}
