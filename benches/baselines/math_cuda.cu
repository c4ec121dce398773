// CUDA's own f32 functions in an element loop with 128-bit accesses. benches/math.rs loads this as PTX.

#define KERNEL(name, function) \
    extern "C" __global__ void name(const float4* __restrict__ in, float4* __restrict__ out) { \
        size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x; \
        float4 x = in[i]; \
        out[i] = {function(x.x), function(x.y), function(x.z), function(x.w)}; \
    }

KERNEL(own_exp, expf)
KERNEL(own_ln, logf)
KERNEL(own_sin, sinf)
KERNEL(own_tanh, tanhf)
