// The clock, and the choice of the fastest way to run a workload.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

// One way to run a workload, such as a kernel with a block size.
struct Variant {
    std::string name;
    std::function<void()> launch;
};

// Launches in a row and one wait, as `alpaka bench` times its own.
template <class Job>
std::chrono::nanoseconds batch(Job& job, const Variant& variant, size_t launches) {
    auto start = std::chrono::steady_clock::now();
    for (size_t i = 0; i < launches; i++) variant.launch();
    job.wait();
    return std::chrono::steady_clock::now() - start;
}

template <class Job>
size_t fastest(Job& job) {
    constexpr std::chrono::milliseconds shortest_batch(2);
    constexpr int rounds = 5;
    struct Runner {
        size_t index, launches;
        double time;
    };
    if (job.variants.size() == 1) return 0;
    std::vector<Runner> field;
    for (const Variant& variant : job.variants) {
        // The first launch may compile the kernel.
        batch(job, variant, 1);
        size_t launches = 1;
        auto time = batch(job, variant, launches);
        while (time < shortest_batch) time = batch(job, variant, launches *= 2);
        field.push_back({field.size(), launches, double(time.count()) / launches});
    }
    // They take turns and keep their best times, so that a busy moment does not decide.
    for (int round = 0; round < rounds && field.size() > 1; round++) {
        for (Runner& runner : field) {
            auto time = batch(job, job.variants[runner.index], runner.launches);
            runner.time = std::min(runner.time, double(time.count()) / runner.launches);
        }
        std::sort(field.begin(), field.end(), [](auto& a, auto& b) { return a.time < b.time; });
        while (field.back().time > 2 * field.front().time) field.pop_back();
    }
    return field.front().index;
}
