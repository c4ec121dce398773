// Runge-Kutta steps of a chemical mechanism, with a cell in each lane and the reactions written out.
#pragma once

#include "math.hpp"

namespace unseen {

enum Unknown { h2, o2, h, o, oh, h2o, temperature, unknowns };

FORMULA void derivative(const Doubles* y, Doubles* change) {
    Doubles coldness = 1 / y[temperature];
    auto rate = [&](Unknown a, Unknown b, double factor, double activation) __attribute__((always_inline)) {
        return exp(-activation * coldness) * (factor * y[a] * y[b]);
    };
    Doubles r0 = rate(h2, o2, 5, 8), r1 = rate(h, o2, 20, 4), r2 = rate(o, h2, 10, 3);
    Doubles r3 = rate(oh, h2, 8, 2), r4 = rate(oh, oh, 2, 0.5), r5 = rate(h2o, o, 6, 4.5), net = r4 - r5;
    change[h2] = -r0 - r2 - r3;
    change[o2] = -r0 - r1;
    change[h] = r2 + r3 - r1;
    change[o] = r1 - r2 + net;
    change[oh] = 2 * (r0 - net) + r1 + r2 - r3;
    change[h2o] = r3 + net;
    change[temperature] = -0.1 * r0 - 0.2 * r1 + 0.05 * r2 + 0.5 * r3 + 0.3 * net;
}

// Each stage waits for the one before, so several vectors of cells take turns.
template <size_t Vectors>
void integrate(Doubles (&y)[Vectors][unknowns]) {
    constexpr double dt = 0.02, ahead[] = {dt / 2, dt / 2, dt, 0}, weight[] = {dt / 6, dt / 3, dt / 3, dt / 6};
    for (int step = 0; step < 10; step++) {
        Doubles start[Vectors][unknowns], trial[Vectors][unknowns];
        UNROLLED for (int stage = 0; stage < 4; stage++) {
            _Pragma("GCC unroll 1") for (size_t v = 0; v < Vectors; v++) {
                Doubles slope[unknowns];
                derivative(stage == 0 ? y[v] : trial[v], slope);
                UNROLLED for (int i = 0; i < unknowns; i++) {
                    if (stage == 0) start[v][i] = y[v][i];
                    if (stage < 3) trial[v][i] = start[v][i] + ahead[stage] * slope[i];
                    y[v][i] += weight[stage] * slope[i];
                }
            }
        }
    }
}

inline void kinetics(Job& job) {
    constexpr size_t vectors = 4, width = lanes<double>;
    const double* before = job.inputs[0];
    double* after = job.output;
    size_t cells = job.extents[1];
    job.add_blocks("", cells, vectors * width, [=](size_t start, size_t end) {
        Doubles y[vectors][unknowns];
        for (size_t v = 0; v < vectors; v++) {
            size_t cell = std::min(start + v * width, end - 1);
            for (int i = 0; i < unknowns; i++) y[v][i] = load(before + i * cells + cell, end - cell);
        }
        integrate(y);
        for (size_t v = 0, cell = start; cell < end; v++, cell += width)
            for (int i = 0; i < unknowns; i++) store(after + i * cells + cell, y[v][i], end - cell);
    });
}

}  // namespace unseen
