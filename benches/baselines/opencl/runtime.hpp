// OpenCL's devices, and the programs that are built for one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120

#include "../constants.h"
#include "../server.hpp"

#include <CL/cl.h>
#include <map>

#define CHECK(call) check(call, #call)

inline void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) fail(text(call, ": OpenCL error ", status));
}

// Calls a function whose last parameter takes the status.
#define CREATE(function, ...) \
    [&] { \
        cl_int status; \
        auto object = function(__VA_ARGS__, &status); \
        check(status, #function); \
        return object; \
    }()

// Puts a file into the program as a string, so that the program needs nothing beside it.
#define EMBED(name, file) \
    asm(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
    extern "C" [[gnu::visibility("hidden")]] const char name[]

EMBED(constants_source, "constants.h");
EMBED(common_source, "opencl/common.cl");

struct Device {
    cl_device_id id;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    std::map<std::pair<const char*, std::string>, cl_program> programs = {};

    template <class T>
    T fact(cl_device_info what) const {
        T value;
        CHECK(clGetDeviceInfo(id, what, sizeof value, &value, nullptr));
        return value;
    }

    std::string name() const {
        char name[1024] = {};
        CHECK(clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, nullptr));
        std::string padded = name;
        return padded.erase(padded.find_last_not_of(' ') + 1).erase(0, padded.find_first_not_of(' '));
    }

    bool is_cpu() const { return fact<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU; }

    void open() {
        if (context) return;
        context = CREATE(clCreateContext, nullptr, 1, &id, nullptr, nullptr);
        queue = CREATE(clCreateCommandQueue, context, id, 0);
    }

    cl_program build(const char* source, std::string options) {
        cl_program& program = programs[{source, options}];
        if (program) return program;
        // The Rust kernels divide exactly too.
        if (fact<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        const char* sources[] = {constants_source, common_source, source};
        program = CREATE(clCreateProgramWithSource, context, 3, sources, nullptr);
        if (clBuildProgram(program, 1, &id, ("-w " + options).c_str(), nullptr, nullptr)) {
            std::vector<char> log(1 << 20);
            clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
            fail(text("a kernel does not build with ", options, ":\n", log.data()));
        }
        return program;
    }
};

// In the order of the protocol's list.
inline std::vector<Device> devices;

inline std::vector<Device> discover() {
    constexpr cl_uint most = 64;
    std::vector<Device> found;
    cl_platform_id platforms[most];
    cl_uint platform_count = 0;
    // Having none is an error to both queries.
    clGetPlatformIDs(most, platforms, &platform_count);
    for (cl_uint platform = 0; platform < std::min(platform_count, most); platform++) {
        cl_device_id ids[most];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[platform], CL_DEVICE_TYPE_ALL, most, ids, &count);
        for (cl_uint i = 0; i < std::min(count, most); i++) found.push_back({ids[i]});
    }
    return found;
}
