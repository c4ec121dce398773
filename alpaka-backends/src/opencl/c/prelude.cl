#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif

#define APPROXIMATE(function, x) native_##function(x)
#define BLOCK_BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// OpenCL 1.2 promises order only within a work-group, so a wider fence is the compiler's own.
#define BLOCK_FENCE() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#if defined(__NV_CL_C_VERSION)
#define DEVICE_FENCE() asm volatile("membar.gl;" ::: "memory")
#elif defined(__clang__)
#define DEVICE_FENCE() __sync_synchronize()
#else
#define DEVICE_FENCE() this_compiler_orders_memory_only_within_a_block
#endif

// NVIDIA's compiler negates a `short` without wrapping it, so -(-32768) widens to 32768. It also
// merges a `short`'s maximum with a later test of that, and gets the test wrong. This keeps it from
// narrowing arithmetic and comparisons to 16 bits, also those of a value that was widened.
static inline uint keep_wide(uint value)
{
#ifdef __NV_CL_C_VERSION
	asm("" : "+r"(value));
#endif
	return value;
}

// It also miscounts the trips of a loop that ends when a rising number would wrap, and then drops all but the first.
// Through `keep_wide` or this, it cannot tell how an operand of a comparison changes.
static inline ulong keep_long(ulong value)
{
#ifdef __NV_CL_C_VERSION
	asm("" : "+l"(value));
#endif
	return value;
}

// Without an extension, OpenCL C converts an `f16` only on its way from or to memory.
static inline uint from_f16(uint bits)
{
	ushort stored = bits;
	return as_uint(vload_half(0, (const half *)&stored));
}

static inline uint to_f16(uint bits)
{
	ushort stored;
	vstore_half_rte(as_float(bits), 0, (half *)&stored);
	return stored;
}
