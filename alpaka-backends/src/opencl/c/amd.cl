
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
