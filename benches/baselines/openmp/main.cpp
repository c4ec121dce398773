// The suite in C++ with OpenMP. ../build.sh builds it twice: plain, and with -DTUNED.

#include "elements.hpp"
#include "grids.hpp"
#include "matmul.hpp"
#include "streams.hpp"
#include "words.hpp"

// The runtime reads its environment before `main`, so binding the threads takes a fresh start.
void bind_threads(char** arguments) {
    if (std::getenv("OMP_PROC_BIND") || std::getenv("OMP_PLACES")) return;
    setenv("OMP_PROC_BIND", "spread", 1);
    setenv("OMP_PLACES", "threads", 1);
    execvp(arguments[0], arguments);
    fail("cannot start again with bound threads; set OMP_PROC_BIND");
}

int main(int, char** arguments) {
    bind_threads(arguments);
    return serve<Job>({is_tuned ? "openmp-tuned" : "openmp-plain", BUILD, {"cpu:0"}, {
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
        {"stencil-2d-f32", stencil_2d},
        {"stencil-3d-f32", stencil_3d},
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
        {"launch-queued", latency},
        {"launch-awaited", latency},
    }});
}
