// The suite's workloads, named as in alpaka-cli/src/workload. A baseline defines `Job` and each
// function in the table, which adds that workload's variants to a job. It then includes this file.
#pragma once

#include "formulas.hpp"
#include "server.hpp"

// In apps/apps.cpp, for the baselines that are linked with it.
Workloads<Job> apps();

inline int serve_suite(const std::string& name, const std::string& build, const std::vector<std::string>& devices,
                       std::initializer_list<Workloads<Job>> other_groups = {}) {
    Workloads<Job> workloads = {
        {"copy-f32", stream<Stream::copy, float>},
        {"mul-f32", stream<Stream::mul, float>},
        {"add-f32", stream<Stream::add, float>},
        {"triad-f32", stream<Stream::triad, float>},
        {"dot-f32", dot<float>},
        {"copy-f64", stream<Stream::copy, double>},
        {"mul-f64", stream<Stream::mul, double>},
        {"add-f64", stream<Stream::add, double>},
        {"triad-f64", stream<Stream::triad, double>},
        {"dot-f64", dot<double>},
        {"stencil-2d-f32", stencil<2>},
        {"stencil-3d-f32", stencil<3>},
        {"transpose-f32", transpose},
        {"matmul-f32", matmul},
        {"nbody-f32", nbody},
        {"blackscholes-f32", black_scholes},
        {"mandelbrot-f32", mandelbrot},
        {"sin-f32", sines},
        {"spmv-f32", spmv},
        {"histogram-u32", histogram},
        {"reduce-u32", reduce},
        {"scan-u32", scan},
        {"sort-u32", sort},
        {"upload", upload},
        {"download", download},
        {"launch-queued", latency<false>},
        {"launch-awaited", latency<true>},
    };
    for (auto& group : other_groups) workloads.insert(workloads.end(), group.begin(), group.end());
    return serve<Job>({name, build, devices, workloads});
}
