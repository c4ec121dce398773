
// A wavefront runs in step, so the lanes of a mask have all arrived.
#define INLINE static inline __attribute__((always_inline, convergent))

#if LANES == 64
typedef ulong lane_set;
#else
typedef uint lane_set;
#endif

INLINE lane_set warp_ballot(lane_set mask, bool vote)
{
	// LLVM's number for `!=`.
	return (lane_set)__builtin_amdgcn_uicmp((uint)vote, 0, 33) & mask;
}

INLINE lane_set warp_active(void)
{
	return warp_ballot(~(lane_set)0, true);
}

INLINE uint warp_shuffle(lane_set mask, uint value, uint lane)
{
	// It takes the lane as an address in bytes.
	return as_uint(__builtin_amdgcn_ds_bpermute(lane * 4, as_int(value)));
}

INLINE void warp_barrier(lane_set mask)
{
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
	__builtin_amdgcn_wave_barrier();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

#define SUM static inline __attribute__((always_inline, overloadable))

#if ADDS_GLOBAL_F32
SUM float add_float(volatile __global float *cell, float addend)
{
	return __builtin_amdgcn_global_atomic_fadd_f32((__global float *)cell, addend);
}
#endif

#if ADDS_GLOBAL_F64
SUM double add_double(volatile __global double *cell, double addend)
{
	return __builtin_amdgcn_global_atomic_fadd_f64((__global double *)cell, addend);
}
#endif

#if ADDS_SHARED_F32
SUM float add_float(volatile __local float *cell, float addend)
{
	// After the addend come an order, a scope, and whether it is volatile.
	return __builtin_amdgcn_ds_faddf((__local float *)cell, addend, __ATOMIC_RELAXED, 0, true);
}
#endif

#if ADDS_SHARED_F64
SUM double add_double(volatile __local double *cell, double addend)
{
	return __builtin_amdgcn_ds_atomic_fadd_f64((__local double *)cell, addend);
}
#endif
