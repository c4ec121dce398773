// BabelStream's kernels, copies to and from pinned memory, and the cost of a launch.
#pragma once

#include "../formulas.hpp"
#include "job.hpp"

EMBED(streams_source, "opencl/streams.cl");

template <class T>
std::string vector_options(size_t width) {
    return text("-D T=", sizeof(T) == 4 ? "float" : "double", " -D WIDTH=", width);
}

template <Stream S, class T>
void stream(Job& job) {
    const char* kernel = S == Stream::copy ? "copy" : S == Stream::mul ? "mul" : S == Stream::add ? "add" : "triad";
    for (size_t width : job.is_cpu ? Extents{64 / sizeof(T), 1} : Extents{16 / sizeof(T)})
        for (size_t group : job.groups())
            job.add(text(width, " an item"), {streams_source, kernel, vector_options<T>(width), {div_ceil(job.extents[0], width)},
                                              {group}, {job.inputs.front(), job.inputs.back(), job.output}});
}

template <class T>
void dot(Job& job) {
    size_t chunks = job.output_bytes / sizeof(T);
    auto add = [&](const std::string& options, size_t group) {
        job.add("", {streams_source, "dots", options, {chunks * group}, {group}, {job.inputs[0], job.inputs[1], job.output}});
    };
    if (job.is_cpu) return add(vector_options<T>(64 / sizeof(T)), 1);
    for (size_t group : job.groups()) add(text(vector_options<T>(16 / sizeof(T)), " -D GROUP=", group), group);
}

inline void upload(Job& job) {
    cl_command_queue queue = job.target.queue;
    void* pinned = job.allocate_pinned(job.output_bytes);
    CHECK(clEnqueueReadBuffer(queue, job.inputs[0], CL_TRUE, 0, job.output_bytes, pinned, 0, nullptr, nullptr));
    job.variants.push_back({"", [=, &job] {
        CHECK(clEnqueueWriteBuffer(queue, job.output, CL_FALSE, 0, job.output_bytes, pinned, 0, nullptr, nullptr));
    }});
}

inline void download(Job& job) {
    job.host_output = job.allocate_pinned(job.output_bytes);
    job.variants.push_back({"", [&job] {
        CHECK(clEnqueueReadBuffer(job.target.queue, job.inputs[0], CL_FALSE, 0, job.output_bytes, job.host_output, 0, nullptr,
                                  nullptr));
    }});
}

template <bool Waits>
void latency(Job& job) {
    size_t n = job.extents[0];
    job.add("", {streams_source, "pass_on", vector_options<float>(16), {n}, {n == 1 ? n : 64}, {job.inputs[0], job.output}});
    if (Waits) job.variants[0].launch = [&job, launch = job.variants[0].launch] { launch(), job.wait(); };
}
