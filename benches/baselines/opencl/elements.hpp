// The launches of elements.cl.
#pragma once

#include "job.hpp"

EMBED(elements_source, "opencl/elements.cl");

// Some CPU runtimes vectorise across work-items, and others need vectors in the source.
inline Extents widths(const Job& job, Extents on_gpu) { return job.is_cpu ? Extents{1, 8, 16} : on_gpu; }

inline void nbody(Job& job) {
    size_t n = job.extents[1];
    auto add = [&](const std::string& note, const std::string& options, size_t width, size_t group) {
        job.add(note, {elements_source, "nbody", options, {div_ceil(n, width)}, {group}, {job.inputs[0], job.output, n}});
    };
    for (size_t width : widths(job, {1}))
        for (size_t group : job.is_cpu ? Extents{32 / width} : job.groups())
            add(text(width, " an item"), text("-D WIDTH=", width), width, group);
    if (job.is_cpu) return;
    for (size_t group : {128, 256}) add("local tiles", text("-D GROUP=", group), 1, group);
}

inline void black_scholes(Job& job) {
    auto& in = job.inputs;
    for (size_t width : widths(job, {1, 2, 4})) {
        if (job.extents[1] % width) continue;
        size_t vectors = job.extents[1] / width;
        for (size_t group : job.groups())
            job.add(text(width, " an item"), {elements_source, "black_scholes", text("-D WIDTH=", width), {vectors}, {group},
                                              {in[0], in[1], in[2], job.output, vectors}});
    }
}

inline void mandelbrot(Job& job) {
    size_t rows = job.extents[0], columns = job.extents[1];
    std::vector<Extents> groups = {{32, 4}};
    if (!job.is_cpu) groups.insert(groups.end(), {{8, 8}, {8, 16}, {8, 32}, {16, 16}, {32, 8}});
    for (size_t width : widths(job, {1})) {
        if (columns % width) continue;
        for (const Extents& group : groups)
            job.add(text(width, " an item"), {elements_source, "mandelbrot", text("-D WIDTH=", width), {columns / width, rows},
                                              group, {job.inputs[0], job.inputs[1], job.output, rows, columns / width}});
    }
}

inline void sines(Job& job) {
    for (size_t width : widths(job, {4}))
        for (size_t group : job.groups())
            job.add(text(width, " an item"), {elements_source, "sines", text("-D WIDTH=", width),
                                              {div_ceil(job.extents[0], width)}, {group}, {job.inputs[0], job.output}});
}

inline void spmv(Job& job) {
    auto& in = job.inputs;
    size_t rows = job.extents[0];
    for (size_t group : job.groups())
        job.add("", {elements_source, "spmv", "-D WIDTH=1", {rows}, {group}, {in[0], in[1], in[2], in[3], job.output, rows}});
    if (!job.is_cpu) return;
    size_t each = 1024;
    job.add(text(each, " rows an item"), {elements_source, "spmv_rows", "-D WIDTH=1", {div_ceil(rows, each)}, {1},
                                          {in[0], in[1], in[2], in[3], job.output, rows, each}});
}
