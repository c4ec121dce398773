// Precedes each program. The host may define the number type T, a vector's WIDTH, and the GROUP's size.

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#ifndef T
#define T float
#endif
#ifndef WIDTH
#define WIDTH 1
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#if WIDTH == 1
#define WIDE(type) type
#else
#define WIDE(type) JOIN(type, WIDTH)
#endif

typedef WIDE(T) V;

#define IN(type) global const type* restrict
#define OUT(type) global type* restrict

// Tells a CPU runtime that the kernel has vectors of its own, so that it leaves the work-items apart.
#define SERIAL __attribute__((vec_type_hint(float16))) __attribute__((reqd_work_group_size(1, 1, 1)))

#ifdef GROUP
#define GROUPED __attribute__((reqd_work_group_size(GROUP, 1, 1)))

// Work-item 0 gets the sum.
T group_sum(T own, local T* sums) {
    uint item = get_local_id(0);
    sums[item] = own;
#pragma unroll
    for (uint distance = GROUP / 2; distance > 0; distance /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < distance) sums[item] = own += sums[item + distance];
    }
    return own;
}
#endif
