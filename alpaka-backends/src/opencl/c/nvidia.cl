
// Unlike OpenCL's own barrier, this lets the threads of a warp arrive apart, and does not wait for those that have ended.
#undef BLOCK_BARRIER
#define BLOCK_BARRIER() asm volatile("barrier.sync 0;" ::: "memory")

#define INLINE static inline __attribute__((always_inline))

// Newton steps rely on the accuracy of exactly these instructions.
#undef APPROXIMATE
#define APPROXIMATE(function, x) approximate_##function(x)
#define INSTRUCTION(function, mnemonic) \
	INLINE float approximate_##function(float x) { float y; asm(mnemonic ".approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x)); return y; }
INSTRUCTION(exp2, "ex2")
INSTRUCTION(log2, "lg2")
INSTRUCTION(sin, "sin")
INSTRUCTION(cos, "cos")
INSTRUCTION(sqrt, "sqrt")
INSTRUCTION(rsqrt, "rsqrt")
INSTRUCTION(recip, "rcp")

// Unlike `fmin` and `fmax`, these put -0.0 below 0.0.
#define EXTREME(function, type, suffix, class) \
	INLINE type function##_##type(type a, type b) { type c; asm(#function suffix " %0, %1, %2;" : "=" class(c) : class(a), class(b)); return c; }
EXTREME(min, float, ".f32", "f")
EXTREME(max, float, ".f32", "f")
EXTREME(min, double, ".f64", "d")
EXTREME(max, double, ".f64", "d")

INLINE uint warp_active(void)
{
	uint lanes;
	asm volatile("activemask.b32 %0;" : "=r"(lanes));
	return lanes;
}

INLINE uint warp_ballot(uint mask, bool vote)
{
	uint lanes;
	asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }" : "=r"(lanes) : "r"((uint)vote), "r"(mask));
	return lanes;
}

INLINE uint warp_shuffle(uint mask, uint value, uint lane)
{
	uint result;
	asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "=r"(result) : "r"(value), "r"(lane), "r"(mask));
	return result;
}

INLINE void warp_barrier(uint mask)
{
	asm volatile("bar.warp.sync %0;" :: "r"(mask) : "memory");
}

INLINE float add_float(volatile __global float *cell, float addend)
{
	float old;
	asm volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"(cell), "f"(addend) : "memory");
	return old;
}

INLINE double add_double(volatile __global double *cell, double addend)
{
	double old;
	asm volatile("atom.global.add.f64 %0, [%1], %2;" : "=d"(old) : "l"(cell), "d"(addend) : "memory");
	return old;
}
