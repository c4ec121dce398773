// Smith-Waterman scores with affine gaps, with a pair for each thread.
#pragma once

#include "../job.cuh"

namespace unseen {

constexpr int bases = 150, match = 2, mismatch = -3, open_gap = 7, extend_gap = 2;

// A cell's score and its vertical gap share a word. With `Unrolled` at `bases`, most of the row stays in registers.
template <int Unrolled>
__global__ void __launch_bounds__(128)
    align_kernel(const uint8_t* __restrict__ reads, const uint8_t* __restrict__ targets, int16_t* __restrict__ scores, unsigned n) {
    unsigned pair = thread_index();
    if (pair >= n) return;
    const uint8_t *read = reads + pair * bases, *target = targets + pair * bases;
    short2 row[bases];
#pragma unroll Unrolled
    for (int j = 0; j < bases; j++) row[j] = {0, 0};
    int best = 0;
#pragma unroll 1
    for (int i = 0; i < bases; i++) {
        int base = read[i], diagonal = 0, left = 0, horizontal = 0;
#pragma unroll Unrolled
        for (int j = 0; j < bases; j++) {
            short2 above = row[j];
            int vertical = max(above.y - extend_gap, above.x - open_gap);
            horizontal = max(horizontal - extend_gap, left - open_gap);
            left = max(max(diagonal + (base == target[j] ? match : mismatch), vertical), max(horizontal, 0));
            diagonal = above.x, best = max(best, left);
            row[j] = {short(left), short(vertical)};
        }
    }
    scores[pair] = best;
}

template <int... Unrolled>
void add_alignments(Job& job) {
    (job.add(text("unrolled by ", Unrolled), align_kernel<Unrolled>, job.extents[0], 128, job.inputs[0], job.inputs[1],
             job.output, job.extents[0]),
     ...);
}

inline void align(Job& job) { add_alignments<5, 15, bases>(job); }

}  // namespace unseen
