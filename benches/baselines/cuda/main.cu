// The suite, the apps and the unseen kernels in CUDA C++. ../build.sh builds it.

#include "elements.cuh"
#include "grids.cuh"
#include "host.cuh"
#include "matmul.cuh"
#include "streams.cuh"
#include "unseen/workloads.cuh"
#include "words.cuh"

#include "../suite.hpp"

int main() {
    int count = 0;
    if (cudaError_t status = cudaGetDeviceCount(&count); status != cudaErrorNoDevice) check(status, "CUDA does not start");
    std::vector<std::string> devices;
    for (int device = 0; device < count; device++) devices.push_back(text("cuda:", device));
    // Each is also the peer of OpenCL and Vulkan on the same model.
    for (const char* api : {"opencl ", "vulkan "}) {
        for (int device = 0; device < count; device++) {
            cudaDeviceProp properties;
            check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
            devices.push_back(text(api, properties.name));
        }
    }
    return serve_suite("cuda", BUILD, devices, {apps(), unseen::workloads()});
}
