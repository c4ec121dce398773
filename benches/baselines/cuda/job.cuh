// A problem's arrays on an NVIDIA GPU.
#pragma once

#include "../formulas.hpp"
#include "../server.hpp"

#define CHECK(call) check(call, #call)

inline void check(cudaError_t status, const char* call) {
    if (status != cudaSuccess) fail(text(call, ": ", cudaGetErrorString(status)));
}

constexpr unsigned warp = 32, block_sizes[] = {64, 128, 256, 512, 1024};

// What one instruction loads or stores: by default 128 bits.
template <class T, int N = 16 / sizeof(T)>
struct alignas(N * sizeof(T)) Pack {
    static constexpr int lanes = N;
    T lane[N];
};

__device__ inline unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

class Job : public JobBase<Array> {
public:
    cudaStream_t stream;

    explicit Job(const Problem& problem) : JobBase(problem) {
        // The protocol's list has each GPU twice.
        int count;
        CHECK(cudaGetDeviceCount(&count));
        CHECK(cudaSetDevice(device % count));
        CHECK(cudaStreamCreate(&stream));
        for (size_t bytes : input_bytes) {
            char* input = inputs.emplace_back(allocate(bytes, workload == "upload")).data;
            in_pieces(bytes, [&](char* piece, size_t offset, size_t length) {
                receive(piece, length);
                CHECK(cudaMemcpy(input + offset, piece, length, cudaMemcpyDefault));
            });
        }
        output = allocate(output_bytes, workload == "download");
    }

    ~Job() { CHECK(cudaStreamDestroy(stream)); }

    // Padded with zeros to a whole chunk of `dot`, so that most kernels need no code for a tail.
    Array allocate(size_t bytes, bool is_pinned = false) {
        constexpr size_t padding = DOT_CHUNK * sizeof(double);
        bytes = div_ceil(bytes, padding) * padding;
        void* data;
        CHECK(is_pinned ? cudaMallocHost(&data, bytes) : cudaMalloc(&data, bytes));
        owned.emplace_back(data, is_pinned ? cudaFreeHost : cudaFree);
        CHECK(cudaMemset(data, 0, bytes));
        CHECK(cudaDeviceSynchronize());
        return {static_cast<char*>(data)};
    }

    // A variant that is one kernel, with at least so many threads in each direction.
    template <class... Parameters, class... Arguments>
    void add(const std::string& note, void (*kernel)(Parameters...), dim3 threads, dim3 block, Arguments... arguments) {
        dim3 grid(div_ceil(threads.x, block.x), div_ceil(threads.y, block.y), threads.z);
        std::string shape = block.y > 1 ? text(block.x, " x ", block.y) : text(block.x);
        variants.push_back({text("blocks of ", shape, note.empty() ? "" : ", ", note),
                            [=, stream = stream] { kernel<<<grid, block, 0, stream>>>(Parameters(arguments)...); }});
    }

    // For the whole device, as the apps launch on the default stream.
    void wait() {
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }

    void poison() { CHECK(cudaMemsetAsync(output.data, 0xff, output_bytes, stream)); }

    void send_output() {
        in_pieces(output_bytes, [&](char* piece, size_t offset, size_t length) {
            CHECK(cudaMemcpy(piece, output.data + offset, length, cudaMemcpyDefault));
            send(piece, length);
        });
    }

private:
    std::vector<std::unique_ptr<void, cudaError_t (*)(void*)>> owned;
};
