// SHA-256 of 64-byte messages, with a message for each thread.
#pragma once

#include "../../sha256_constants.hpp"
#include "../job.cuh"

namespace unseen {

__device__ __forceinline__ uint32_t rotated(uint32_t x, int bits) { return __funnelshift_r(x, x, bits); }

__device__ __forceinline__ void compress(uint32_t (&state)[8], uint32_t (&w)[16]) {
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
#pragma unroll
    for (int t = 0; t < 64; t++) {
        if (t >= 16) {
            uint32_t x = w[(t - 15) % 16], y = w[(t - 2) % 16];
            w[t % 16] += (rotated(x, 7) ^ rotated(x, 18) ^ x >> 3) + w[(t - 7) % 16] + (rotated(y, 17) ^ rotated(y, 19) ^ y >> 10);
        }
        uint32_t t1 = h + round_constants[t] + w[t % 16] + (g ^ (e & (f ^ g))) + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25));
        uint32_t t2 = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + (b ^ ((a ^ b) & (b ^ c)));
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

__global__ void sha256_kernel(const Pack<uint32_t>* __restrict__ messages, Pack<uint32_t>* __restrict__ digests, unsigned n) {
    unsigned i = thread_index();
    if (i >= n) return;
    uint32_t block[16], state[8], padding[16] = {1u << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512};
#pragma unroll
    for (int quarter = 0; quarter < 4; quarter++) {
        Pack<uint32_t> words = messages[4 * i + quarter];
#pragma unroll
        for (int lane = 0; lane < 4; lane++) block[4 * quarter + lane] = words.lane[lane];
    }
#pragma unroll
    for (int word = 0; word < 8; word++) state[word] = initial_hash[word];
    compress(state, block);
    compress(state, padding);
    digests[2 * i] = {state[0], state[1], state[2], state[3]};
    digests[2 * i + 1] = {state[4], state[5], state[6], state[7]};
}

inline void sha256(Job& job) {
    for (unsigned block : {128, 256, 512}) job.add("", sha256_kernel, job.extents[0], block, job.inputs[0], job.output, job.extents[0]);
}

}  // namespace unseen
