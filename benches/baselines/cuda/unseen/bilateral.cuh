// A bilateral filter of an 8-bit image, through tiles in shared memory.
#pragma once

#include "../job.cuh"

namespace unseen {

// The tile holds floats, so that each pixel is converted once.
template <int Width, int Height>
__global__ void __launch_bounds__(Width* Height)
    bilateral_kernel(const uint8_t* __restrict__ image, uint8_t* __restrict__ smooth, int height, int width) {
    constexpr int radius = 3, rows = Height + 2 * radius, columns = Width + 2 * radius;
    constexpr float in_space = 0.5f / (2 * 2), in_range = 0.5f / (30 * 30);
    __shared__ float tile[rows][columns];
    int top = blockIdx.y * Height, left = blockIdx.x * Width, y = threadIdx.y, x = threadIdx.x;
    for (int i = y * Width + x; i < rows * columns; i += Width * Height) {
        int row = min(max(top + i / columns - radius, 0), height - 1), column = min(max(left + i % columns - radius, 0), width - 1);
        tile[i / columns][i % columns] = image[row * width + column];
    }
    __syncthreads();
    if (top + y >= height || left + x >= width) return;
    float centre = tile[y + radius][x + radius], sum = 0, total = 0;
#pragma unroll
    for (int dy = -radius; dy <= radius; dy++)
#pragma unroll
        for (int dx = -radius; dx <= radius; dx++) {
            float value = tile[y + radius + dy][x + radius + dx], apart = value - centre;
            float weight = expf(-(dx * dx + dy * dy) * in_space - apart * apart * in_range);
            sum += weight * value, total += weight;
        }
    smooth[(top + y) * width + left + x] = sum / total + 0.5f;
}

template <int Width, int Height>
void add_bilateral(Job& job) {
    size_t height = job.extents[0], width = job.extents[1];
    job.add("", bilateral_kernel<Width, Height>, dim3(width, height), dim3(Width, Height), job.inputs[0], job.output, height, width);
}

inline void bilateral(Job& job) {
    add_bilateral<16, 16>(job);
    add_bilateral<32, 8>(job);
    add_bilateral<32, 16>(job);
}

}  // namespace unseen
