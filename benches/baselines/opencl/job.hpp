// A problem's arrays on an OpenCL device.
#pragma once

#include "runtime.hpp"

#include <variant>

using Extents = std::vector<size_t>;
using Launch = std::function<void()>;

// A kernel with its arguments. It has at least `items` work-items in each direction.
struct Call {
    const char* source;
    std::string name, options;
    Extents items, group;
    std::vector<std::variant<cl_mem, size_t>> arguments;
};

class Job : public JobBase<cl_mem> {
public:
    Device& target;
    const bool is_cpu;
    // Takes the place of `output`, if the workload sets it.
    void* host_output = nullptr;

    explicit Job(const Problem& problem) : JobBase(problem), target(devices[device]), is_cpu(target.is_cpu()) {
        target.open();
        for (size_t bytes : input_bytes) {
            cl_mem input = inputs.emplace_back(allocate(bytes));
            in_pieces(bytes, [&](char* piece, size_t offset, size_t length) {
                receive(piece, length);
                CHECK(clEnqueueWriteBuffer(target.queue, input, CL_TRUE, offset, length, piece, 0, nullptr, nullptr));
            });
        }
        output = allocate(output_bytes);
    }

    ~Job() {
        for (auto [buffer, data] : mapped) CHECK(clEnqueueUnmapMemObject(target.queue, buffer, data, 0, nullptr, nullptr));
        wait();
        for (cl_kernel kernel : kernels) CHECK(clReleaseKernel(kernel));
        for (cl_mem buffer : buffers) CHECK(clReleaseMemObject(buffer));
    }

    // Padded with zeros to a whole chunk of `dot`, so that most kernels need no code for a tail.
    cl_mem allocate(size_t bytes, cl_mem_flags flags = 0) {
        constexpr size_t padding = DOT_CHUNK * sizeof(double);
        bytes = div_ceil(bytes, padding) * padding;
        cl_mem buffer = buffers.emplace_back(CREATE(clCreateBuffer, target.context, flags, bytes, nullptr));
        fill(buffer, 0, bytes);
        return buffer;
    }

    void* allocate_pinned(size_t bytes) {
        cl_mem buffer = allocate(bytes, CL_MEM_ALLOC_HOST_PTR);
        void* data = CREATE(clEnqueueMapBuffer, target.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                            nullptr, nullptr);
        return mapped[buffer] = data;
    }

    void fill(cl_mem buffer, cl_uint word, size_t bytes) {
        CHECK(clEnqueueFillBuffer(target.queue, buffer, &word, sizeof word, 0, bytes, 0, nullptr, nullptr));
    }

    // The work-group sizes of a sweep. A CPU compiles each anew, and few of them differ there.
    Extents groups() const { return is_cpu ? Extents{64, 1024} : Extents{64, 128, 256, 512}; }

    // A variant that is some kernels in a row, unless the device's work-groups are too small for it.
    void add(const std::string& note, const std::vector<Call>& calls) {
        std::vector<Launch> launches;
        for (const Call& call : calls) {
            size_t size = 1;
            for (size_t extent : call.group) size *= extent;
            if (size > target.fact<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE)) return;
            launches.push_back(launcher(call));
        }
        std::string shape;
        for (size_t extent : calls.back().group) shape += text(shape.empty() ? "" : " x ", extent);
        variants.push_back({text("groups of ", shape, note.empty() ? "" : ", ", note), [=] {
            for (const Launch& launch : launches) launch();
        }});
    }

    void add(const std::string& note, const Call& call) { add(note, std::vector{call}); }

    void wait() { CHECK(clFinish(target.queue)); }

    void poison() {
        if (host_output) std::memset(host_output, 0xff, output_bytes);
        else fill(output, ~0u, output_bytes);
    }

    void send_output() {
        if (host_output) return send(host_output, output_bytes);
        in_pieces(output_bytes, [&](char* piece, size_t offset, size_t length) {
            CHECK(clEnqueueReadBuffer(target.queue, output, CL_TRUE, offset, length, piece, 0, nullptr, nullptr));
            send(piece, length);
        });
    }

private:
    std::vector<cl_mem> buffers;
    std::vector<cl_kernel> kernels;
    std::map<cl_mem, void*> mapped;

    // Numbers are passed as `uint`.
    cl_kernel bind(const Call& call) {
        cl_program program = target.build(call.source, call.options);
        cl_kernel kernel = kernels.emplace_back(CREATE(clCreateKernel, program, call.name.c_str()));
        for (cl_uint i = 0; i < call.arguments.size(); i++) {
            const cl_mem* buffer = std::get_if<cl_mem>(&call.arguments[i]);
            cl_uint number = buffer ? 0 : std::get<size_t>(call.arguments[i]);
            CHECK(buffer ? clSetKernelArg(kernel, i, sizeof *buffer, buffer) : clSetKernelArg(kernel, i, sizeof number, &number));
        }
        return kernel;
    }

    // It builds the kernel at the first launch, so a variant that is not tried costs nothing.
    Launch launcher(Call call) {
        for (size_t i = 0; i < call.items.size(); i++) call.items[i] = div_ceil(call.items[i], call.group[i]) * call.group[i];
        auto kernel = std::make_shared<cl_kernel>();
        return [this, call, kernel] {
            if (!*kernel) *kernel = bind(call);
            CHECK(clEnqueueNDRangeKernel(target.queue, *kernel, call.items.size(), nullptr, call.items.data(),
                                         call.group.data(), 0, nullptr, nullptr));
        };
    }
};
