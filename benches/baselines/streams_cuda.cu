// The streams in CUDA C++, with 128-bit accesses and the best launch shape of a sweep.

#include "harness.hpp"

#include <numeric>

#define CHECK(call) check(call, #call)

void check(cudaError_t status, const char* call) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(status));
    std::exit(1);
}

void wait_for_device() {
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

template <class T>
struct alignas(16) Pack {
    static constexpr int lanes = 16 / sizeof(T);
    T lane[lanes];
};

constexpr unsigned warp = 32, block_sizes[] = {64, 128, 256, 512, 1024};

__device__ size_t thread_index() { return size_t(blockIdx.x) * blockDim.x + threadIdx.x; }

unsigned blocks_for(size_t items, size_t per_block) { return unsigned((items + per_block - 1) / per_block); }

template <class T>
__global__ void fill(T* data, int array, size_t n) {
    if (size_t i = thread_index(); i < n) data[i] = input<T>(array, i);
}

// Padded with zeros to whole packs, so that the kernels need no code for a tail.
template <class T>
struct Array {
    size_t n, packs;
    Pack<T>* data = nullptr;

    explicit Array(size_t n) : n(n), packs((n + Pack<T>::lanes - 1) / Pack<T>::lanes) {
        CHECK(cudaMalloc(&data, packs * sizeof(Pack<T>)));
        CHECK(cudaMemset(data, 0, packs * sizeof(Pack<T>)));
    }
    Array(size_t n, int array) : Array(n) { fill<<<blocks_for(n, 256), 256>>>(elements(), array, n); }
    Array(const Array&) = delete;
    ~Array() { CHECK(cudaFree(data)); }

    T* elements() const { return reinterpret_cast<T*>(data); }

    // All ones is a NaN.
    void poison() { CHECK(cudaMemset(data, 0xff, n * sizeof(T))); }

    std::vector<T> download() const {
        std::vector<T> host(n);
        CHECK(cudaMemcpy(host.data(), data, n * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }
};

template <Stream S, class T>
__global__ void stream(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, Pack<T>* __restrict__ out,
                       size_t packs) {
    size_t i = thread_index();
    if (i >= packs) return;
    Pack<T> x = a[i], y = b[i], result;
#pragma unroll
    for (int lane = 0; lane < Pack<T>::lanes; lane++) result.lane[lane] = apply<S>(x.lane[lane], y.lane[lane]);
    out[i] = result;
}

template <class T>
__device__ T warp_sum(T sum) {
    for (unsigned distance = warp / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
    return sum;
}

// One partial sum a block. As in `alpaka bench`, the host adds those up outside the timing.
template <class T>
__global__ void dot(const Pack<T>* __restrict__ a, const Pack<T>* __restrict__ b, T* __restrict__ partial,
                    size_t packs) {
    __shared__ T warp_sums[warp];
    T sum = 0;
#pragma unroll 4
    for (size_t i = thread_index(); i < packs; i += size_t(gridDim.x) * blockDim.x) {
        Pack<T> x = a[i], y = b[i];
#pragma unroll
        for (int lane = 0; lane < Pack<T>::lanes; lane++) sum += x.lane[lane] * y.lane[lane];
    }
    sum = warp_sum(sum);
    if (threadIdx.x % warp == 0) warp_sums[threadIdx.x / warp] = sum;
    __syncthreads();
    if (threadIdx.x >= warp) return;
    sum = warp_sum(threadIdx.x < blockDim.x / warp ? warp_sums[threadIdx.x] : T(0));
    if (threadIdx.x == 0) partial[blockIdx.x] = sum;
}

struct Shape {
    unsigned blocks, threads;
};

template <Stream S, class T>
void run_stream(Suite& suite) {
    const char* name = stream_names[int(S)];
    if (!suite.wants<T>(name)) return;
    size_t n = suite.size;
    Array<T> a(n, 0), b(n, 1), out(n);
    auto launch = [&](Shape shape) { stream<S><<<shape.blocks, shape.threads>>>(a.data, b.data, out.data, a.packs); };
    std::vector<Shape> shapes;
    for (unsigned threads : block_sizes) shapes.push_back({blocks_for(a.packs, threads), threads});
    Shape best = fastest(shapes, launch, wait_for_device);
    out.poison();
    double seconds = median_seconds(full_effort, [&] { launch(best); }, wait_for_device);
    suite.report<T>(name, inputs_of(S) + 1, seconds, stream_is_right<S>(out.download().data(), n));
}

template <class T>
void run_dot(Suite& suite) {
    if (!suite.wants<T>("dot")) return;
    size_t n = suite.size;
    Array<T> a(n, 0), b(n, 1), partial(blocks_for(a.packs, block_sizes[0]));
    auto launch = [&](Shape shape) { dot<<<shape.blocks, shape.threads>>>(a.data, b.data, partial.elements(), a.packs); };
    std::vector<Shape> shapes;
    for (unsigned threads : block_sizes)
        for (unsigned packs_per_thread : {1, 4, 16, 64, 256})
            shapes.push_back({blocks_for(a.packs, threads * packs_per_thread), threads});
    Shape best = fastest(shapes, launch, wait_for_device);
    partial.poison();
    double seconds = median_seconds(full_effort, [&] { launch(best); }, wait_for_device);
    std::vector<T> sums = partial.download();
    double total = std::accumulate(sums.begin(), sums.begin() + best.blocks, 0.0);
    suite.report<T>("dot", 2, seconds, dot_is_right<T>(total, n));
}

template <class T>
void run_all(Suite& suite) {
    run_stream<Stream::copy, T>(suite);
    run_stream<Stream::mul, T>(suite);
    run_stream<Stream::add, T>(suite);
    run_stream<Stream::triad, T>(suite);
    run_dot<T>(suite);
}

int main(int argc, char** argv) {
    Suite suite(argc, argv, "cuda:0", "cuda");
    run_all<float>(suite);
    run_all<double>(suite);
    return suite.exit_code();
}
