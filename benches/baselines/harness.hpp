// What the baselines share: options, input, checks, the clock and the output.
//
// Usage of each: PROGRAM SIZE [WORKLOAD...]. It prints one JSON object a line, with the fields of a
// result of `alpaka bench --json`.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define ANYWHERE __host__ __device__
#else
#define ANYWHERE
#endif

enum class Stream { copy, mul, add, triad };

constexpr const char* stream_names[] = {"copy", "mul", "add", "triad"};

constexpr int inputs_of(Stream stream) { return stream == Stream::copy || stream == Stream::mul ? 1 : 2; }

template <Stream S, class T>
ANYWHERE inline T apply(T a, T b) {
    constexpr T scalar = T(0.4);
    if constexpr (S == Stream::copy) return a;
    else if constexpr (S == Stream::mul) return scalar * a;
    else if constexpr (S == Stream::add) return a + b;
    else return a + scalar * b;
}

// Element `i` of the input `array`: random, from 1 to 2. The mixer is SplitMix64's.
template <class T>
ANYWHERE inline T input(int array, size_t i) {
    uint64_t bits = (2 * i + array + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return T(1.0 + double(int64_t((bits ^ (bits >> 31)) >> 11)) * 0x1p-53);
}

template <class T>
constexpr T poison = std::numeric_limits<T>::quiet_NaN();

// The baselines may fuse a multiply and an add, so the last bit may differ.
template <Stream S, class T>
bool stream_is_right(const T* out, size_t n) {
    size_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (size_t i = 0; i < n; i++) {
        T expected = apply<S>(input<T>(0, i), input<T>(1, i));
        wrong += !(std::abs(out[i] - expected) <= 2 * std::numeric_limits<T>::epsilon() * expected);
    }
    return wrong == 0;
}

template <class T>
bool dot_is_right(double found, size_t n) {
    double expected = 0;
#pragma omp parallel for reduction(+ : expected)
    for (size_t i = 0; i < n; i++) expected += double(input<T>(0, i)) * input<T>(1, i);
    return std::abs(found - expected) <= (sizeof(T) == 4 ? 1e-5 : 1e-10) * expected;
}

struct Effort {
    int samples;
    double shortest_batch_seconds;
};

constexpr Effort full_effort{11, 0.020}, sweep_effort{5, 0.002};

// The time of one launch in the median batch, as in alpaka-cli/src/bench/timing.rs.
template <class Launch, class Wait>
double median_seconds(Effort effort, Launch launch, Wait wait) {
    auto batch = [&](int launches) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++) launch();
        wait();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    batch(1);
    int launches = 1;
    while (batch(launches) < effort.shortest_batch_seconds) launches *= 2;
    std::vector<double> times(effort.samples);
    for (double& time : times) time = batch(launches);
    std::sort(times.begin(), times.end());
    return times[effort.samples / 2] / launches;
}

// The choice with which `launch` is fastest.
template <class Choice, class Launch, class Wait>
Choice fastest(const std::vector<Choice>& choices, Launch launch, Wait wait) {
    std::vector<double> times;
    for (Choice choice : choices) times.push_back(median_seconds(sweep_effort, [&] { launch(choice); }, wait));
    return choices[std::min_element(times.begin(), times.end()) - times.begin()];
}

class Suite {
public:
    size_t size = 0;

    Suite(int argc, char** argv, const char* device, const char* implementation)
        : device(device), implementation(implementation) {
        char* end = nullptr;
        if (argc > 1 && argv[1][0] != '-') size = std::strtoull(argv[1], &end, 10);
        if (size == 0 || *end) {
            std::fprintf(stderr, "usage: %s SIZE [WORKLOAD...]\n", argv[0]);
            std::exit(2);
        }
        chosen.assign(argv + 2, argv + argc);
    }

    template <class T>
    bool wants(const char* kernel) const {
        return chosen.empty() || std::count(chosen.begin(), chosen.end(), name<T>(kernel));
    }

    template <class T>
    void report(const char* kernel, int arrays, double seconds, bool verified) {
        std::printf(
            "{\"workload\": \"%s\", \"device\": \"%s\", \"implementation\": \"%s\", \"size\": %zu, "
            "\"samples\": %d, \"median_seconds\": %.9g, \"rate\": %.9g, \"unit\": \"GB/s\", \"verified\": %s}\n",
            name<T>(kernel).c_str(), device, implementation, size, full_effort.samples, seconds,
            double(size) * arrays * sizeof(T) / seconds / 1e9, verified ? "true" : "false");
        if (!verified) std::fprintf(stderr, "%s: %s is wrong\n", implementation, name<T>(kernel).c_str());
        all_verified &= verified;
    }

    int exit_code() const { return all_verified ? 0 : 1; }

private:
    const char* device;
    const char* implementation;
    std::vector<std::string> chosen;
    bool all_verified = true;

    template <class T>
    static std::string name(const char* kernel) {
        return kernel + std::string(sizeof(T) == 4 ? "-f32" : "-f64");
    }
};
