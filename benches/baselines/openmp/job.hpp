// A problem's arrays in the host's memory, and the parallel loop.
#pragma once

// The tuned form adds `omp simd`, vector math, and variants that are restructured for them.
#ifdef TUNED
constexpr bool is_tuned = true;
#define PRAGMA(words) _Pragma(#words)
#define SIMD(...) PRAGMA(omp simd __VA_ARGS__)
#else
constexpr bool is_tuned = false;
#define SIMD(...)
#endif

#include <cmath>

// glibc declares its vector functions only under -ffast-math, which would also loosen division.
#if defined(TUNED) && defined(__GLIBC__) && defined(__x86_64__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] float sinf(float) noexcept;
}
#endif

#include "../formulas.hpp"
#include "../server.hpp"

#include <omp.h>
#include <sys/mman.h>

class Job : public JobBase<Array> {
public:
    explicit Job(const Problem& problem) : JobBase(problem) {
        for (size_t bytes : input_bytes) receive(inputs.emplace_back(allocate(bytes)).data, bytes);
        output = allocate(output_bytes);
    }

    // On huge pages, and first touched by the threads that will use each part.
    Array allocate(size_t bytes) {
        constexpr size_t huge_page = 2 << 20, page = 4096;
        // Equal indices of two arrays should not meet in one set of the cache.
        size_t stagger = owned.size() * (page + 320);
        bytes = div_ceil(bytes + stagger, huge_page) * huge_page;
        char* data = static_cast<char*>(std::aligned_alloc(huge_page, bytes));
        if (!data) fail(text("cannot allocate ", bytes, " bytes"));
        owned.emplace_back(data, std::free);
#ifdef MADV_HUGEPAGE
        madvise(data, bytes, MADV_HUGEPAGE);
#endif
#pragma omp parallel for
        for (size_t offset = 0; offset < bytes; offset += page) data[offset] = 0;
        return {data + stagger};
    }

    // A variant for each schedule, which its `schedule(runtime)` loops over so many tasks follow.
    // The dynamic one wins on uneven work, and where some cores are slower than others.
    void add(const std::string& note, size_t tasks, std::function<void()> launch) {
        std::string rest = note.empty() ? "" : ", " + note;
        int share = div_ceil(tasks, 32 * omp_get_max_threads());
        variants.push_back({"static" + rest, [=] { omp_set_schedule(omp_sched_static, 0), launch(); }});
        variants.push_back({"dynamic" + rest, [=] { omp_set_schedule(omp_sched_dynamic, share), launch(); }});
    }

    // Variants that are one parallel loop.
    void add_loop(const std::string& note, size_t tasks, std::function<void(size_t)> task) {
        add(note, tasks, [=] {
#pragma omp parallel for schedule(runtime)
            for (size_t i = 0; i < tasks; i++) task(i);
        });
    }

    // The same, with a task for each range of `block` out of `n` indices.
    template <class Body>
    void add_blocks(const std::string& note, size_t n, size_t block, Body body) {
        add_loop(note, div_ceil(n, block), [=](size_t i) { body(i * block, std::min(n, (i + 1) * block)); });
    }

    void wait() {}

    void poison() { std::memset(output.data, 0xff, output_bytes); }

    void send_output() { send(output.data, output_bytes); }

private:
    std::vector<std::unique_ptr<char, void (*)(void*)>> owned;
};
