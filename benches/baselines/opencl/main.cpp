// The suite in OpenCL C. ../build.sh builds it.

#include "elements.hpp"
#include "grids.hpp"
#include "streams.hpp"
#include "words.hpp"

#include "../suite.hpp"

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
    return serve_suite("opencl-c", build, names);
}
