// BabelStream's kernels, copies, and an empty parallel region.
#pragma once

#include "job.hpp"

// Long pieces let the C library write past the cache.
inline void transfer(Job& job) {
    char *from = job.inputs[0], *to = job.output;
    auto copy = [=](size_t start, size_t end) { std::memcpy(to + start, from + start, end - start); };
    job.add_blocks("memcpy of a thread's share", job.output_bytes, div_ceil(job.output_bytes, omp_get_max_threads()), copy);
    job.add_blocks("memcpy of 256 KiB", job.output_bytes, 256 << 10, copy);
}

constexpr auto upload = transfer, download = transfer;

template <Stream S, class T>
void stream(Job& job) {
    const T *a = job.inputs.front(), *b = job.inputs.back();
    T* out = job.output;
    job.add_blocks("", job.extents[0], 16384, [=](size_t start, size_t end) {
        SIMD()
        for (size_t i = start; i < end; i++) out[i] = apply<S>(a[i], b[i]);
    });
    if (is_tuned && S == Stream::copy) transfer(job);
}

template <class T>
void dot(Job& job) {
    const T *a = job.inputs[0], *b = job.inputs[1];
    T* partial = job.output;
    job.add_blocks("", job.extents[0], DOT_CHUNK, [=](size_t start, size_t end) {
        // Several vectors of running sums hide the adder's latency.
        constexpr size_t lanes = is_tuned ? 256 / sizeof(T) : 1;
        T sums[lanes] = {}, total = 0;
        size_t i = start;
        for (; i + lanes <= end; i += lanes) {
            SIMD()
            for (size_t lane = 0; lane < lanes; lane++) sums[lane] += a[i + lane] * b[i + lane];
        }
        for (; i < end; i++) total += a[i] * b[i];
        for (T sum : sums) total += sum;
        partial[start / DOT_CHUNK] = total;
    });
}

// A region always waits for its threads, so this is both the queued and the awaited launch.
template <bool Waits>
void latency(Job& job) {
    const uint32_t* words = job.inputs[0];
    uint32_t* out = job.output;
    job.variants.push_back({"", [=, n = job.extents[0]] {
#pragma omp parallel for
        for (size_t i = 0; i < n; i++) out[i] = words[i];
    }});
}
