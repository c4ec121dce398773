// GCC's vector types at the widest width of the target, and shuffles of them.
#pragma once

#include "../job.hpp"

#include <utility>

namespace unseen {

#if defined(__AVX512BW__)
constexpr size_t vector_bytes = 64;
#elif defined(__AVX2__)
constexpr size_t vector_bytes = 32;
#else
constexpr size_t vector_bytes = 16;
#endif

#define UNROLLED _Pragma("GCC unroll 64")

template <class T>
constexpr size_t lanes = vector_bytes / sizeof(T);

template <class T>
struct VectorOf {
    typedef T type __attribute__((vector_size(vector_bytes)));
};

template <class T>
using Vector = typename VectorOf<T>::type;

using Floats = Vector<float>;
using Doubles = Vector<double>;
using Shorts = Vector<int16_t>;
using Ints = Vector<int32_t>;
using Words = Vector<uint32_t>;

template <class T>
FORMULA Vector<T> load(const T* from) {
    Vector<T> vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
}

// Lanes past `count` repeat the first, so that they too hold a valid input.
template <class T>
FORMULA Vector<T> load(const T* from, size_t count) {
    if (count >= lanes<T>) return load(from);
    T padded[lanes<T>];
    std::fill(std::copy_n(from, count, padded), std::end(padded), *from);
    return load(padded);
}

template <class T>
FORMULA void store(T* to, Vector<T> vector, size_t count = lanes<T>) {
    if (count >= lanes<T>) std::memcpy(to, &vector, sizeof vector);
    else std::memcpy(to, &vector, count * sizeof(T));
}

template <class V>
FORMULA V larger(V a, V b) {
    return a > b ? a : b;
}

template <class Pick, class V, size_t... Lane>
FORMULA V shuffle(V a, V b, std::index_sequence<Lane...>) {
#ifdef __clang__
    return __builtin_shufflevector(a, b, Pick::source(Lane)...);
#else
    return __builtin_shuffle(a, b, Ints{int(Pick::source(Lane))...});
#endif
}

// Of two vectors of 32-bit lanes. `Pick::source` gives a lane's place among those of both.
template <class Pick, class V>
FORMULA V shuffle(V a, V b) {
    return shuffle<Pick>(a, b, std::make_index_sequence<lanes<float>>());
}

// The first or the second half of a0 b0 a1 b1 and so on.
template <size_t Half>
struct Zip {
    static constexpr size_t source(size_t lane) { return lane / 2 + (Half + lane % 2 * 2) * lanes<float> / 2; }
};

// The even or the odd lanes.
template <size_t First>
struct Unzip {
    static constexpr size_t source(size_t lane) { return 2 * lane + First; }
};

// Turns N rows into the columns of a matrix that has N columns and fills the same vectors.
template <size_t N, class V>
FORMULA void interleave(V* rows) {
    UNROLLED for (size_t done = 1; done < N; done *= 2) {
        V next[N];
        UNROLLED for (size_t i = 0; i < N / 2; i++) {
            next[2 * i] = shuffle<Zip<0>>(rows[i], rows[i + N / 2]);
            next[2 * i + 1] = shuffle<Zip<1>>(rows[i], rows[i + N / 2]);
        }
        UNROLLED for (size_t i = 0; i < N; i++) rows[i] = next[i];
    }
}

}  // namespace unseen
