// The suite in CUDA C++. ../build.sh builds it.

#include "elements.cuh"
#include "grids.cuh"
#include "host.cuh"
#include "matmul.cuh"
#include "streams.cuh"
#include "words.cuh"

int main() {
    int count = 0;
    if (cudaError_t status = cudaGetDeviceCount(&count); status != cudaErrorNoDevice) check(status, "CUDA does not start");
    std::vector<std::string> devices;
    for (int device = 0; device < count; device++) devices.push_back(text("cuda:", device));
    return serve<Job>({"cuda", BUILD, devices, {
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
        {"upload", transfer},
        {"download", transfer},
        {"launch-queued", latency<false>},
        {"launch-awaited", latency<true>},
    }});
}
