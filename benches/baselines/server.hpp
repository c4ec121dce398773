// A baseline's end of the protocol in docs/tool.md. The other end is alpaka-cli/src/baseline.rs.
#pragma once

#include "sweep.hpp"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <glob.h>
#include <memory>
#include <sstream>
#include <unistd.h>

[[noreturn]] inline void fail(const std::string& reason) {
    std::fprintf(stderr, "baseline: %s\n", reason.c_str());
    std::_Exit(1);
}

inline void receive(void* data, size_t bytes) {
    if (std::fread(data, 1, bytes, stdin) != bytes) fail("the input ends early");
}

inline void send(const void* data, size_t bytes) {
    if (std::fwrite(data, 1, bytes, stdout) != bytes || std::fflush(stdout)) fail("cannot reply");
}

// Device memory travels through a small buffer, because fresh pages cost more than the copies do.
template <class Move>
void in_pieces(size_t bytes, Move move) {
    static std::vector<char> piece(4 << 20);
    for (size_t offset = 0; offset < bytes; offset += piece.size())
        move(piece.data(), offset, std::min(piece.size(), bytes - offset));
}

constexpr size_t div_ceil(size_t a, size_t b) { return (a + b - 1) / b; }

template <class... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream joined;
    (joined << ... << parts);
    return joined.str();
}

// Converts to the pointer that a kernel asks for.
struct Array {
    char* data;

    template <class T>
    operator T*() const {
        return reinterpret_cast<T*>(data);
    }
};

// What a `prepare` line says.
struct Problem {
    size_t device = 0, output_bytes = 0;
    std::string workload;
    std::vector<size_t> extents, input_bytes;
};

// What the jobs of all baselines hold. A `Buffer` is an array in the device's memory.
template <class Buffer>
struct JobBase : Problem {
    std::vector<Buffer> inputs;
    Buffer output{};
    std::vector<Variant> variants;

    explicit JobBase(const Problem& problem) : Problem(problem) {}
};

template <class Job>
struct Workload {
    const char* name;
    void (*add_variants)(Job&);
};

template <class Job>
using Workloads = std::vector<Workload<Job>>;

// A `Job` holds a problem's arrays. It has `variants`, `wait`, `poison` and `send_output`, and its
// constructor receives the inputs.
template <class Job>
struct Baseline {
    std::string name, build;
    std::vector<std::string> devices;
    Workloads<Job> workloads;
};

namespace server {

inline void reply(const std::string& answer = "") {
    std::string line = "ok " + answer + "\n";
    send(line.data(), line.size());
}

inline std::vector<size_t> read_list(std::istream& request) {
    std::vector<size_t> numbers;
    do request >> numbers.emplace_back();
    while (request.peek() == ',' && request.get());
    return numbers;
}

inline Problem read_problem(std::istream& request) {
    Problem problem;
    request >> problem.device >> problem.workload;
    problem.extents = read_list(request);
    problem.input_bytes = read_list(request);
    if (!(request >> problem.output_bytes)) fail("a prepare request is malformed");
    size_t largest = *std::max_element(problem.input_bytes.begin(), problem.input_bytes.end());
    if (std::max(largest, problem.output_bytes) > size_t(8) << 30)
        fail("an array is over 8 GiB, and the kernels have 32-bit indices");
    return problem;
}

inline size_t running_threads() {
    glob_t files;
    if (glob("/proc/self/task/*/stat", 0, nullptr, &files)) return 0;
    size_t running = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char status[128] = {};
        int file = open(files.gl_pathv[i], O_RDONLY);
        running += read(file, status, sizeof status - 1) > 0 && std::strstr(status, ") R ");
        close(file);
    }
    globfree(&files);
    return running;
}

// Idle workers spin for a while, and would take cores from the side that is timed next.
inline void let_workers_sleep() {
    for (int waits = 0; waits < 300 && running_threads() > 1; waits++) usleep(1000);
}

template <class Job>
Variant tune(const Baseline<Job>& baseline, const std::string& name, Job& job) {
    for (auto& workload : baseline.workloads)
        if (name == workload.name) workload.add_variants(job);
    if (job.variants.empty()) fail("there is no workload " + name);
    const char* forced = std::getenv("ALPAKA_BASELINE_VARIANT");
    size_t chosen = forced ? std::strtoul(forced, nullptr, 10) % job.variants.size() : fastest(job);
    // The check must see what the chosen variant writes, not what the others left.
    job.poison();
    job.wait();
    return job.variants[chosen];
}

}  // namespace server

template <class Job>
int serve(const Baseline<Job>& baseline) {
    using namespace server;
    std::unique_ptr<Job> job;
    Variant chosen;
    for (char line[1024]; std::fgets(line, sizeof line, stdin);) {
        std::istringstream request(line);
        std::string verb, list;
        request >> verb;
        if (verb == "name") {
            reply(baseline.name);
        } else if (verb == "build") {
            reply(baseline.build);
        } else if (verb == "workloads") {
            for (auto& workload : baseline.workloads) list += text(workload.name, '\t');
            reply(list);
        } else if (verb == "devices") {
            for (auto& device : baseline.devices) list += device + '\t';
            reply(list);
        } else if (verb == "prepare" && !job) {
            Problem problem = read_problem(request);
            if (problem.device >= baseline.devices.size()) fail(text("there is no device ", problem.device));
            job = std::make_unique<Job>(problem);
            chosen = tune(baseline, problem.workload, *job);
            let_workers_sleep();
            reply(chosen.name);
        } else if (size_t launches; verb == "batch" && job && request >> launches) {
            auto time = batch(*job, chosen, launches);
            let_workers_sleep();
            reply(text(time.count()));
        } else if (verb == "output" && job) {
            reply();
            job->send_output();
        } else if (verb == "release") {
            chosen = {};
            job.reset();
            reply();
        } else {
            fail(text("this request is unknown or out of turn: ", verb));
        }
    }
    return 0;
}
