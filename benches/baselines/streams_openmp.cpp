// The streams in C++ with OpenMP, with the best schedule and vector width of a sweep.
// `compare.py` builds it, and binds its threads to cores.

#include "harness.hpp"

#include <memory>
#include <omp.h>
#include <sys/mman.h>

template <class T>
using Array = std::unique_ptr<T[], decltype(&std::free)>;

// On huge pages, and first touched by the threads that will use each part.
template <class T, class Value>
Array<T> make_array(size_t n, Value value) {
    constexpr size_t huge_page = 2 << 20;
    size_t bytes = (n * sizeof(T) + huge_page - 1) / huge_page * huge_page;
    T* data = static_cast<T*>(std::aligned_alloc(huge_page, bytes));
    if (!data) {
        std::fprintf(stderr, "cannot allocate %zu bytes\n", bytes);
        std::exit(1);
    }
#ifdef MADV_HUGEPAGE
    madvise(data, bytes, MADV_HUGEPAGE);
#endif
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < n; i++) data[i] = value(i);
    return {data, &std::free};
}

template <class T>
Array<T> make_input(int array, size_t n) {
    return make_array<T>(n, [=](size_t i) { return input<T>(array, i); });
}

// GCC keeps to 256 bits on many processors that have 512.
#if defined(__AVX512F__) && !defined(__clang__)
#define WIDE [[gnu::target("prefer-vector-width=512"), gnu::noinline]]
#else
#define WIDE
#endif

// The elements that a thread takes at a time. So few keep a sum in f32 accurate.
constexpr size_t block = 16384;

template <Stream S, class T>
struct StreamKernel {
    const T *a, *b;
    T* out;

    [[gnu::always_inline]] double operator()(size_t start, size_t end) const {
        const T *__restrict__ x = a, *__restrict__ y = b;
        T* __restrict__ result = out;
#pragma omp simd
        for (size_t i = start; i < end; i++) result[i] = apply<S>(x[i], y[i]);
        return 0;
    }
};

template <class T>
struct DotKernel {
    const T *a, *b;

    [[gnu::always_inline]] double operator()(size_t start, size_t end) const {
        // Several vectors of running sums hide the adder's latency.
        constexpr size_t lanes = 256 / sizeof(T);
        T sums[lanes] = {};
        size_t i = start;
        for (; i + lanes <= end; i += lanes) {
#pragma omp simd
            for (size_t lane = 0; lane < lanes; lane++) sums[lane] += a[i + lane] * b[i + lane];
        }
        double total = 0;
        for (; i < end; i++) total += a[i] * b[i];
        for (T sum : sums) total += sum;
        return total;
    }
};

template <class Kernel>
WIDE double run_wide(Kernel kernel, size_t start, size_t end) {
    return kernel(start, end);
}

struct Tuning {
    omp_sched_t schedule;
    bool is_wide;
};

// A dynamic schedule wins where some cores are slower than others, as in a virtual machine.
const std::vector<Tuning> tunings = {
    {omp_sched_static, false}, {omp_sched_static, true}, {omp_sched_dynamic, false}, {omp_sched_dynamic, true}};

// Runs a kernel on every block, and adds up what it returns.
template <class Kernel>
double launch(Kernel kernel, size_t n, Tuning tuning) {
    constexpr int dynamic_blocks = 16, even_shares = 0;
    omp_set_schedule(tuning.schedule, tuning.schedule == omp_sched_dynamic ? dynamic_blocks : even_shares);
    double total = 0;
#pragma omp parallel for schedule(runtime) reduction(+ : total)
    for (size_t start = 0; start < n; start += block) {
        size_t end = std::min(n, start + block);
        total += tuning.is_wide ? run_wide(kernel, start, end) : kernel(start, end);
    }
    return total;
}

void no_wait() {}

template <Stream S, class T>
void run_stream(Suite& suite) {
    const char* name = stream_names[int(S)];
    if (!suite.wants<T>(name)) return;
    size_t n = suite.size;
    auto a = make_input<T>(0, n), b = make_input<T>(1, n);
    auto out = make_array<T>(n, [](size_t) { return poison<T>; });
    auto run = [&](Tuning tuning) { launch(StreamKernel<S, T>{a.get(), b.get(), out.get()}, n, tuning); };
    Tuning best = fastest(tunings, run, no_wait);
    std::fill_n(out.get(), n, poison<T>);
    double seconds = median_seconds(full_effort, [&] { run(best); }, no_wait);
    suite.report<T>(name, inputs_of(S) + 1, seconds, stream_is_right<S>(out.get(), n));
}

template <class T>
void run_dot(Suite& suite) {
    if (!suite.wants<T>("dot")) return;
    size_t n = suite.size;
    auto a = make_input<T>(0, n), b = make_input<T>(1, n);
    volatile double total = poison<double>;
    auto run = [&](Tuning tuning) { total = launch(DotKernel<T>{a.get(), b.get()}, n, tuning); };
    Tuning best = fastest(tunings, run, no_wait);
    double seconds = median_seconds(full_effort, [&] { run(best); }, no_wait);
    suite.report<T>("dot", 2, seconds, dot_is_right<T>(total, n));
}

template <class T>
void run_all(Suite& suite) {
    run_stream<Stream::copy, T>(suite);
    run_stream<Stream::mul, T>(suite);
    run_stream<Stream::add, T>(suite);
    run_stream<Stream::triad, T>(suite);
    run_dot<T>(suite);
}

int main(int argc, char** argv) {
    Suite suite(argc, argv, "cpu:0", "openmp");
    run_all<float>(suite);
    run_all<double>(suite);
    return suite.exit_code();
}
