// The stencils and the transpose.
#pragma once

#include "job.cuh"

// A thread takes `Width` neighbours in a row, and walks `Steps` along the first axis with its
// last values in registers. In two dimensions that axis is the planes, and there is one row.
template <int D, int Width, int Steps>
__global__ void stencil_kernel(const float* __restrict__ old, float* __restrict__ out, int planes, int rows, int columns) {
    using Row = Pack<float, Width>;
    int x = thread_index() * Width, second = blockIdx.y * blockDim.y + threadIdx.y;
    int y = D == 3 ? second + 1 : 0, z = 1 + Steps * (D == 3 ? blockIdx.z : second);
    if (x >= columns || z >= planes - 1 || (D == 3 && y >= rows - 1)) return;
    bool is_first = x == 0, is_last = x + Width == columns;
    int plane = rows * columns, i = z * plane + y * columns + x;
    auto load = [&](int index) { return *reinterpret_cast<const Row*>(old + index); };
    Row before = load(i - plane), here = load(i);
    auto step = [&] {
        Row after = load(i + plane), up, down, result;
        if constexpr (D == 3) up = load(i - columns), down = load(i + columns);
        float left = old[i - 1], right = old[i + Width];
#pragma unroll
        for (int lane = 0; lane < Width; lane++) {
            float around = before.lane[lane] + after.lane[lane];
            if constexpr (D == 3) around = around + up.lane[lane] + down.lane[lane];
            around += lane > 0 ? here.lane[(lane + Width - 1) % Width] : left;
            around += lane < Width - 1 ? here.lane[(lane + 1) % Width] : right;
            result.lane[lane] = heat<D>(here.lane[lane], around);
        }
        if (!is_first && !is_last) {
            *reinterpret_cast<Row*>(out + i) = result;
        } else {
#pragma unroll
            for (int lane = 0; lane < Width; lane++)
                if (!(is_first && lane == 0) && !(is_last && lane == Width - 1)) out[i + lane] = result.lane[lane];
        }
        before = here, here = after, i += plane;
    };
    if (z + Steps < planes) {
#pragma unroll
        for (int done = 0; done < Steps; done++) step();
    } else {
        for (; z < planes - 1; z++) step();
    }
}

template <int D, int Width, int Steps>
void add_stencil(Job& job) {
    int planes = job.extents[0], rows = D == 3 ? job.extents[1] : 1, columns = job.extents[D - 1];
    if (columns % Width) return;
    unsigned walks = div_ceil(planes - 2, Steps);
    dim3 threads = D == 3 ? dim3(columns / Width, rows - 2, walks) : dim3(columns / Width, walks);
    for (dim3 block : {dim3(32, 4), dim3(32, 8), dim3(64, 4), dim3(128, 1), dim3(128, 4), dim3(256, 1)})
        job.add(text(Steps, " x ", Width, " points a thread"), stencil_kernel<D, Width, Steps>, threads, block,
                job.inputs[0], job.output, planes, rows, columns);
}

template <int D>
void stencil(Job& job) {
    add_stencil<D, 1, 4>(job);
    add_stencil<D, 1, 8>(job);
    add_stencil<D, 4, 1>(job);
    add_stencil<D, 4, 2>(job);
    add_stencil<D, 4, 4>(job);
    add_stencil<D, 4, 8>(job);
}

template <int Tile, int Rows>
__global__ void transpose_kernel(const float* __restrict__ source, float* __restrict__ out, unsigned rows, unsigned columns) {
    __shared__ float tile[Tile][Tile + 1];
    unsigned top = blockIdx.y * Tile, left = blockIdx.x * Tile, x = threadIdx.x;
#pragma unroll
    for (unsigned step = 0; step < Tile; step += Rows)
        if (unsigned y = step + threadIdx.y; top + y < rows && left + x < columns)
            tile[y][x] = source[(top + y) * columns + left + x];
    __syncthreads();
#pragma unroll
    for (unsigned step = 0; step < Tile; step += Rows)
        if (unsigned y = step + threadIdx.y; left + y < columns && top + x < rows)
            out[(left + y) * rows + top + x] = tile[x][y];
}

template <int Tile, int... Rows>
void add_transposes(Job& job) {
    size_t rows = job.extents[0], columns = job.extents[1];
    (job.add(text("tiles of ", Tile), transpose_kernel<Tile, Rows>, dim3(columns, div_ceil(rows, Tile) * Rows),
             dim3(Tile, Rows), job.inputs[0], job.output, rows, columns),
     ...);
}

inline void transpose(Job& job) {
    add_transposes<32, 2, 4, 8, 16>(job);
    add_transposes<64, 4, 8, 16>(job);
}
