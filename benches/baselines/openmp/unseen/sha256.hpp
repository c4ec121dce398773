// SHA-256 of 64-byte messages, with a message in each lane.
#pragma once

#include "../../sha256_constants.hpp"
#include "vectors.hpp"

#ifdef __AVX512BW__
#include <immintrin.h>
#endif

namespace unseen {

template <class W>
FORMULA W rotated(W x, int bits) {
    return x >> bits | x << (32 - bits);
}

#ifdef __AVX512BW__
// Each is one instruction, which GCC does not always find.
template <int Table>
FORMULA Words ternary(Words x, Words y, Words z) {
    return Words(_mm512_ternarylogic_epi32(__m512i(x), __m512i(y), __m512i(z), Table));
}
FORMULA Words choice(Words x, Words y, Words z) { return ternary<0xca>(x, y, z); }
FORMULA Words majority(Words x, Words y, Words z) { return ternary<0xe8>(x, y, z); }
#else
FORMULA Words choice(Words x, Words y, Words z) { return z ^ (x & (y ^ z)); }
FORMULA Words majority(Words x, Words y, Words z) { return y ^ ((x ^ y) & (y ^ z)); }
#endif

// Unrolled, so that the state stays in registers. The schedule of a constant block of scalars folds away.
template <class W>
FORMULA void compress(Words (&state)[8], W (&w)[16]) {
    Words a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
    UNROLLED for (int t = 0; t < 64; t++) {
        if (t >= 16) {
            W x = w[(t - 15) % 16], y = w[(t - 2) % 16];
            w[t % 16] += (rotated(x, 7) ^ rotated(x, 18) ^ x >> 3) + w[(t - 7) % 16] + (rotated(y, 17) ^ rotated(y, 19) ^ y >> 10);
        }
        Words t1 = h + (round_constants[t] + w[t % 16]) + choice(e, f, g) + (rotated(e, 6) ^ rotated(e, 11) ^ rotated(e, 25));
        Words t2 = (rotated(a, 2) ^ rotated(a, 13) ^ rotated(a, 22)) + majority(a, b, c);
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

// Of a whole vector of messages.
inline void digest(const uint32_t* messages, uint32_t* digests) {
    constexpr size_t width = lanes<uint32_t>;
    Words block[16], state[8];
    UNROLLED for (size_t word = 0; word < 16; word += width) {
        UNROLLED for (size_t lane = 0; lane < width; lane++) block[word + lane] = load(messages + 16 * lane + word);
        interleave<width>(block + word);
    }
    UNROLLED for (size_t i = 0; i < 8; i++) state[i] = Words{} + initial_hash[i];
    uint32_t padding[16] = {1u << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512};
    compress(state, block);
    compress(state, padding);
    interleave<8>(state);
    UNROLLED for (size_t i = 0; i < 8; i++) store(digests + i * width, state[i]);
}

inline void sha256(Job& job) {
    constexpr size_t width = lanes<uint32_t>;
    const uint32_t* messages = job.inputs[0];
    uint32_t* digests = job.output;
    job.add_blocks("", job.extents[0], 1024, [=](size_t i, size_t end) {
        for (; i + width <= end; i += width) digest(messages + 16 * i, digests + 8 * i);
        if (i == end) return;
        uint32_t in[16 * width] = {}, out[8 * width];
        std::copy_n(messages + 16 * i, 16 * (end - i), in);
        digest(in, out);
        std::copy_n(out, 8 * (end - i), digests + 8 * i);
    });
}

}  // namespace unseen
