// The peers of reducers.rs on the CPU.

#include <cmath>
#include <cstddef>

extern "C" void solver_step(const double* __restrict p, double* __restrict r, size_t len, double* results) {
    double norm = 0, largest = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : norm) reduction(max : largest)
    for (size_t i = 0; i < len; i++) {
        const double next = r[i] - 0.25 * p[i], size = std::fabs(next);
        r[i] = next;
        norm += next * next;
        largest = size > largest ? size : largest;
    }
    results[0] = norm;
    results[1] = largest;
}

extern "C" void dot(const float* x, const float* y, size_t len, float* result) {
    float total = 0;
#pragma omp parallel for simd schedule(static) reduction(+ : total)
    for (size_t i = 0; i < len; i++) total += x[i] * y[i];
    *result = total;
}
