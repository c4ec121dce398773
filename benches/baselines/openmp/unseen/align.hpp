// Smith-Waterman scores, with a pair in each 16-bit lane.
#pragma once

#include "vectors.hpp"

namespace unseen {

constexpr size_t bases = 150;

// Each vector gets one position of all the sequences.
inline void gather_bases(const uint8_t* sequences, size_t count, Shorts* positions) {
    for (size_t lane = 0; lane < lanes<int16_t>; lane++) {
        const uint8_t* sequence = sequences + std::min(lane, count - 1) * bases;
        _Pragma("GCC unroll 10") for (size_t i = 0; i < bases; i++) positions[i][lane] = sequence[i];
    }
}

// Several rows at a time keep the scores between them in registers, and overlap their chains of gaps.
template <size_t Rows>
Shorts best_scores(const Shorts* read, const Shorts* target) {
    static_assert(bases % Rows == 0);
    constexpr int16_t match = 2, mismatch = -3, open = 7, extend = 2;
    const Shorts zero = {};
    Shorts above[bases] = {}, vertical_gap[bases] = {}, best = {};
    for (size_t i = 0; i < bases; i += Rows) {
        Shorts diagonal[Rows] = {}, horizontal_gap[Rows] = {};
        for (size_t j = 0; j < bases; j++) {
            Shorts up = above[j], gap = vertical_gap[j];
            UNROLLED for (size_t row = 0; row < Rows; row++) {
                Shorts paired = diagonal[row] + (read[i + row] == target[j] ? zero + match : zero + mismatch);
                Shorts score = larger(larger(larger(paired, zero), horizontal_gap[row]), gap), opened = score - open;
                best = larger(best, score);
                gap = larger(gap - extend, opened);
                horizontal_gap[row] = larger(horizontal_gap[row] - extend, opened);
                diagonal[row] = up, up = score;
            }
            above[j] = up, vertical_gap[j] = gap;
        }
    }
    return best;
}

template <size_t Rows>
void add_align(Job& job) {
    const uint8_t *reads = job.inputs[0], *targets = job.inputs[1];
    int16_t* scores = job.output;
    job.add_blocks(text(Rows, " rows at a time"), job.extents[0], lanes<int16_t>, [=](size_t start, size_t end) {
        Shorts read[bases], target[bases];
        gather_bases(reads + start * bases, end - start, read);
        gather_bases(targets + start * bases, end - start, target);
        store(scores + start, best_scores<Rows>(read, target), end - start);
    });
}

inline void align(Job& job) { add_align<2>(job), add_align<5>(job); }

}  // namespace unseen
