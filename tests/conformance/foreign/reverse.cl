// reverse.spv is made from this by:
//   clang -c -O1 -cl-std=CL1.2 -target spir64 -emit-llvm -D SIGN=1 reverse.cl && llvm-spirv reverse.bc

// Reverses each block's part of each row, and scales it.
__kernel void reverse(__global const float *from, __global float *to, float scale, __local float *tile) {
    size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    tile[get_local_id(0)] = from[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    to[i] = SIGN * scale * tile[get_local_size(0) - 1 - get_local_id(0)];
}
