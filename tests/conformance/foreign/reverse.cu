// reverse.ptx is made from this by: nvcc -ptx -arch=compute_70 reverse.cu

// Reverses each block's part of each row, and scales it.
extern "C" __global__ void reverse(const float *from, float *to, float scale) {
    extern __shared__ float tile[];
    unsigned i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x;
    tile[threadIdx.x] = from[i];
    __syncthreads();
    to[i] = scale * tile[blockDim.x - 1 - threadIdx.x];
}
