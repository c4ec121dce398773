// The launches of words.cl.
#pragma once

#include "job.hpp"

EMBED(words_source, "opencl/words.cl");

// The kernels that give a chunk to each group of this size.
struct Chunked {
    // It divides the padding of a buffer.
    static constexpr size_t chunk = 16384;
    size_t group;

    static std::vector<Chunked> all(const Job& job) {
        if (job.is_cpu) return {{1}};
        return {{64}, {128}, {256}};
    }

    Call call(const char* kernel, size_t chunks, decltype(Call::arguments) arguments) const {
        std::string options = group > 1 ? text("-D T=uint -D GROUP=", group) : "";
        return {words_source, kernel, options, {chunks * group}, {group}, arguments};
    }

    void add_scan(Job& job, std::vector<Call>& calls, cl_mem words, cl_mem sums, size_t n) const {
        size_t chunks = div_ceil(n, chunk), padded = div_ceil(chunks, 8 * group) * 8 * group;
        cl_mem totals = job.allocate(4 * chunks), ends = job.allocate(4 * chunks);
        calls.push_back(call("sum_chunks", chunks, {words, totals, chunk}));
        calls.push_back(call("scan_chunks", 1, {totals, totals, ends, padded}));
        calls.push_back(call("scan_chunks", chunks, {words, ends, sums, chunk}));
    }
};

inline void histogram(Job& job) {
    size_t n = job.extents[0];
    for (Chunked kernels : Chunked::all(job))
        for (size_t length : {16384, 65536, 262144})
            job.add(text("chunks of ", length),
                    std::vector{kernels.call("clear", BINS / kernels.group, {job.output}),
                                kernels.call("histogram", div_ceil(n, length), {job.inputs[0], job.output, length, n})});
}

inline void reduce(Job& job) {
    size_t chunks = div_ceil(job.extents[0], Chunked::chunk);
    cl_mem totals = job.allocate(4 * chunks);
    for (Chunked kernels : Chunked::all(job))
        job.add("", std::vector{kernels.call("sum_chunks", chunks, {job.inputs[0], totals, Chunked::chunk}),
                                kernels.call("sum_chunks", 1, {totals, job.output, div_ceil(chunks, 16) * 16})});
}

inline void scan(Job& job) {
    for (Chunked kernels : Chunked::all(job)) {
        std::vector<Call> calls;
        kernels.add_scan(job, calls, job.inputs[0], job.output, job.extents[0]);
        job.add("", calls);
    }
}

inline void sort(Job& job) {
    size_t n = job.extents[0], bits = job.is_cpu ? 8 : 4;
    cl_mem spare = job.allocate(job.output_bytes);
    for (Chunked kernels : Chunked::all(job)) {
        // A work-item of a group has 15 keys, which words.cl calls KEYS.
        size_t length = job.is_cpu ? 1 << 19 : 15 * kernels.group, chunks = div_ceil(n, length), slots = chunks << bits;
        cl_mem from = job.inputs[0], counts = job.allocate(4 * slots), ends = job.allocate(4 * slots);
        std::vector<Call> calls;
        for (size_t shift = 0; shift < 32; shift += bits) {
            cl_mem to = shift / bits % 2 ? job.output : spare;
            calls.push_back(kernels.call("count_keys", chunks, {from, counts, length, n, shift}));
            kernels.add_scan(job, calls, counts, ends, slots);
            calls.push_back(kernels.call("move_keys", chunks, {from, ends, to, length, n, shift}));
            from = to;
        }
        job.add("", calls);
    }
}
