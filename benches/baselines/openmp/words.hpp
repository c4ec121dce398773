// Histogram, reduce, scan and radix sort.
#pragma once

#include "job.hpp"

#include <array>
#include <utility>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// A task's words fit the second cache.
constexpr size_t word_block = 32768;

using Counts = std::array<uint32_t, BINS>;

// With several tables, equal neighbours do not wait for each other's stores.
inline Counts count_bytes(const uint32_t* words, size_t n, int shift) {
    constexpr size_t tables = is_tuned ? 4 : 1;
    Counts counts[tables] = {};
    size_t i = 0;
    for (; i + tables <= n; i += tables)
        for (size_t table = 0; table < tables; table++) counts[table][uint8_t(words[i + table] >> shift)]++;
    for (; i < n; i++) counts[0][uint8_t(words[i] >> shift)]++;
    for (size_t table = 1; table < tables; table++)
        for (size_t bin = 0; bin < BINS; bin++) counts[0][bin] += counts[table][bin];
    return counts[0];
}

inline void histogram(Job& job) {
    const uint32_t* words = job.inputs[0];
    uint32_t* counts = job.output;
    size_t n = job.extents[0];
    job.add("", div_ceil(n, word_block), [=] {
        std::fill_n(counts, BINS, 0);
#pragma omp parallel for schedule(runtime) reduction(+ : counts[:BINS])
        for (size_t start = 0; start < n; start += word_block) {
            Counts own = count_bytes(words + start, std::min(word_block, n - start), 24);
            for (size_t bin = 0; bin < BINS; bin++) counts[bin] += own[bin];
        }
    });
}

// The compiler vectorises a sum of integers unasked.
inline uint32_t sum_of(const uint32_t* words, size_t n) {
    uint32_t sum = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < n; i++) sum += words[i];
    return sum;
}

inline void reduce(Job& job) {
    const uint32_t* words = job.inputs[0];
    uint32_t* out = job.output;
    size_t n = job.extents[0];
    job.add("", div_ceil(n, word_block), [=] {
        uint32_t sum = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : sum)
        for (size_t start = 0; start < n; start += word_block) sum += sum_of(words + start, std::min(word_block, n - start));
        *out = sum;
    });
}

inline void scan_from(uint32_t sum, const uint32_t* __restrict__ words, uint32_t* __restrict__ sums, size_t n) {
    SIMD(reduction(inscan, + : sum))
    for (size_t i = 0; i < n; i++) {
        sum += words[i];
#ifdef TUNED
#pragma omp scan inclusive(sum)
#endif
        sums[i] = sum;
    }
}

inline void scan(Job& job) {
    const uint32_t* words = job.inputs[0];
    uint32_t* sums = job.output;
    size_t n = job.extents[0];
    // A block is still in the cache when its turn has come, so memory is read once.
    for (size_t block : {word_block, 4 * word_block})
        job.variants.push_back({text("one pass, blocks of ", block), [=] {
            uint32_t total = 0;
#pragma omp parallel for ordered schedule(static, 1)
            for (size_t start = 0; start < n; start += block) {
                size_t length = std::min(block, n - start);
                uint32_t own = sum_of(words + start, length), before;
#pragma omp ordered
                before = total, total += own;
                scan_from(before, words + start, sums + start, length);
            }
        }});
    // No thread waits for a slow neighbour.
    size_t blocks = div_ceil(n, word_block);
    job.add("two passes", blocks, [=] {
        std::vector<uint32_t> before(blocks);
#pragma omp parallel for schedule(runtime)
        for (size_t i = 1; i < blocks; i++) before[i] = sum_of(words + (i - 1) * word_block, word_block);
        for (size_t i = 1; i < blocks; i++) before[i] += before[i - 1];
#pragma omp parallel for schedule(runtime)
        for (size_t i = 0; i < blocks; i++)
            scan_from(before[i], words + i * word_block, sums + i * word_block, std::min(word_block, n - i * word_block));
    });
}

inline void scatter(const uint32_t* keys, size_t n, int shift, Counts next, uint32_t* out) {
    for (size_t i = 0; i < n; i++) out[next[uint8_t(keys[i] >> shift)]++] = keys[i];
}

constexpr uint32_t line = 32;

// Past the cache, so that the old contents are not fetched first.
inline void write_line(const uint32_t* keys, uint32_t* out) {
#ifdef __SSE2__
    for (uint32_t i = 0; i < line / 4; i++)
        _mm_stream_si128(reinterpret_cast<__m128i*>(out) + i, reinterpret_cast<const __m128i*>(keys)[i]);
#else
    std::copy_n(keys, line, out);
#endif
}

// Gathers whole cache lines for each digit before it writes them.
inline void scatter_lines(const uint32_t* keys, size_t n, int shift, Counts next, uint32_t* out) {
    alignas(64) uint32_t lines[BINS][line];
    const Counts first = next;
    auto flush = [&](size_t digit, uint32_t start) {
        for (uint32_t i = std::max(start, first[digit]); i < next[digit]; i++) out[i] = lines[digit][i % line];
    };
    for (size_t i = 0; i < n; i++) {
        uint32_t key = keys[i], digit = uint8_t(key >> shift), place = next[digit]++;
        lines[digit][place % line] = key;
        if (place % line != line - 1) continue;
        uint32_t start = place + 1 - line;
        if (start >= first[digit]) write_line(lines[digit], out + start);
        else flush(digit, start);
    }
    for (size_t digit = 0; digit < BINS; digit++) flush(digit, next[digit] / line * line);
#ifdef __SSE2__
    _mm_sfence();
#endif
}

inline void sort(Job& job) {
    const uint32_t* keys = job.inputs[0];
    uint32_t *sorted = job.output, *spare = job.allocate(job.output_bytes);
    size_t n = job.extents[0], part = div_ceil(n, 4 * omp_get_max_threads()), parts = div_ceil(n, part);
    auto with = [=](decltype(scatter)* move) {
        return [=] {
            std::vector<Counts> counts(parts);
            const uint32_t* from = keys;
            for (int shift = 0; shift < 32; shift += 8) {
                uint32_t *to = shift % 16 ? sorted : spare, total = 0;
#pragma omp parallel for schedule(runtime)
                for (size_t i = 0; i < parts; i++) counts[i] = count_bytes(from + i * part, std::min(part, n - i * part), shift);
                for (size_t digit = 0; digit < BINS; digit++)
                    for (Counts& own : counts) total += std::exchange(own[digit], total);
#pragma omp parallel for schedule(runtime)
                for (size_t i = 0; i < parts; i++) move(from + i * part, std::min(part, n - i * part), shift, counts[i], to);
                from = to;
            }
        };
    };
    job.add("", parts, with(scatter));
    if (is_tuned) job.add("whole lines", parts, with(scatter_lines));
}
