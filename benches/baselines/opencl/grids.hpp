// The stencils, the transpose and the matrix product.
#pragma once

#include "job.hpp"

EMBED(grids_source, "opencl/grids.cl");
EMBED(matmul_source, "opencl/matmul.cl");

template <int D>
void stencil(Job& job) {
    size_t planes = job.extents[0], rows = D == 3 ? job.extents[1] : 1, columns = job.extents[D - 1];
    auto add = [&](const std::string& note, const std::string& options, Extents items, Extents group) {
        job.add(note, {grids_source, "stencil", text("-D D=", D, options), items, group,
                       {job.inputs[0], job.output, planes, rows, columns}});
    };
    auto add_walk = [&](size_t width, size_t steps, std::vector<Extents> groups) {
        if (columns % width) return;
        Extents items = {columns / width, div_ceil(planes - 2, steps)};
        if (D == 3) items.insert(items.begin() + 1, rows - 2);
        for (Extents group : groups) {
            group.resize(D, 1);
            add(text(steps, " x ", width, " points an item"), text(" -D WIDTH=", width, " -D STEPS=", steps), items, group);
        }
    };
    if (job.is_cpu) {
        add("a row an item", "", {D == 3 ? rows - 2 : 1, planes - 2}, {1, 1});
        add_walk(1, 1, {{128, 8}});
        add_walk(1, 4, {{128, 8}});
        return;
    }
    std::vector<Extents> groups = {{32, 4}, {32, 8}, {64, 4}, {128, 1}, {256, 1}};
    add_walk(1, 4, groups);
    for (size_t steps : {1, 2, 4}) add_walk(4, steps, groups);
}

inline void transpose(Job& job) {
    size_t rows = job.extents[0], columns = job.extents[1];
    auto add = [&](size_t tile, const std::string& options, Extents items, Extents group) {
        job.add(text("tiles of ", tile), {grids_source, "transpose", text("-D TILE=", tile, options), items, group,
                                          {job.inputs[0], job.output, rows, columns}});
    };
    if (job.is_cpu)
        for (size_t tile : {32, 64, 256}) add(tile, "", {div_ceil(rows, tile), div_ceil(columns, tile)}, {1, 1});
    for (size_t tile : job.is_cpu ? Extents{32} : Extents{32, 64})
        for (size_t height : {4, 8})
            add(tile, text(" -D ROWS=", height), {columns, div_ceil(rows, tile) * height}, {tile, height});
}

inline void matmul(Job& job) {
    size_t side = job.extents[0], across = div_ceil(side, 128) * 16;
    auto add = [&](const std::string& note, const std::string& options, Extents items, Extents group) {
        job.add(note, {matmul_source, "matmul", options, items, group, {job.inputs[0], job.inputs[1], job.output, side}});
    };
    if (job.is_cpu) {
        for (int patch : {6, 8, 12})
            add(text(patch, " rows of sums"), text("-D PATCH=", patch), {div_ceil(side, 16), div_ceil(side, 96)}, {1, 1});
    } else {
        for (int depth : {8, 16})
            add(text("depth ", depth), text("-D DEPTH=", depth, " -D WHOLE=", side % 128 == 0), {across, across}, {16, 16});
    }
}
