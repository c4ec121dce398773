// What the peers' .cu files share. Each is built as a library, which cuda.rs loads.
//
// An entry point is `extern "C" cudaError_t name(Call& call)`. It only queues work, on the default stream.

#pragma once

#include <cub/cub.cuh>
#include <thrust/execution_policy.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>

#define TRY(call) \
    if (cudaError_t error = (call)) return error

// One of a case's buffers.
struct Array {
    void* pointer;
    size_t len;
};

struct Call {
    // The case's inputs, and then its outputs.
    const Array* arrays;
    // As in CUB, a first call has no scratch memory, and sets the size. The memory is then allocated outside the clock.
    void* scratch;
    size_t bytes;

    template <class T>
    T* at(int array) const { return static_cast<T*>(arrays[array].pointer); }

    int len(int array) const { return static_cast<int>(arrays[array].len); }
};

// Serves Thrust from the call's scratch memory, as in `thrust::sort(Scratch(call).policy(), ..)`.
// In the first call it allocates, and notes the most that was in use.
class Scratch {
public:
    using value_type = char;

    explicit Scratch(Call& call) : call(call) {}

    auto policy() { return thrust::cuda::par_nosync(*this); }

    char* allocate(std::ptrdiff_t bytes) {
        const size_t start = used;
        used += padded(bytes);
        if (call.scratch) return static_cast<char*>(call.scratch) + start;
        call.bytes = std::max(call.bytes, used);
        char* memory;
        if (cudaMalloc(&memory, bytes)) throw std::bad_alloc();
        return memory;
    }

    // Thrust frees in the reverse order.
    void deallocate(char* memory, size_t bytes) {
        used -= padded(bytes);
        if (!call.scratch) cudaFree(memory);
    }

private:
    static size_t padded(size_t bytes) { return (bytes + 255) / 256 * 256; }

    Call& call;
    size_t used = 0;
};

extern "C" cudaError_t wait_for_device() {
    TRY(cudaGetLastError());
    return cudaDeviceSynchronize();
}
