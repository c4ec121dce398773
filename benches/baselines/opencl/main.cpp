// The suite in OpenCL C. ../build.sh builds it.

#include "elements.hpp"
#include "grids.hpp"
#include "streams.hpp"
#include "words.hpp"

int main() {
    std::string build = BUILD;
    std::vector<std::string> names;
    devices = discover();
    for (const Device& device : devices) names.push_back("opencl " + device.name());
    // The first CPU runtime is also a peer of the native back end.
    auto cpu = std::find_if(devices.begin(), devices.end(), [](const Device& device) { return device.is_cpu(); });
    if (cpu != devices.end()) {
        build += "; cpu:0 is " + cpu->name();
        names.push_back("cpu:0");
        devices.push_back(*cpu);
    }
    return serve<Job>({"opencl-c", build, names, {
        {"copy-f32", stream<float>},
        {"mul-f32", stream<float>},
        {"add-f32", stream<float>},
        {"triad-f32", stream<float>},
        {"dot-f32", dot<float>},
        {"copy-f64", stream<double>},
        {"mul-f64", stream<double>},
        {"add-f64", stream<double>},
        {"triad-f64", stream<double>},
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
    }});
}
