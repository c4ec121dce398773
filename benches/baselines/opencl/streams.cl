// BabelStream's kernels.

#define STREAM(name, formula) \
    kernel void name(IN(V) a, IN(V) b, OUT(V) out) { \
        size_t i = get_global_id(0); \
        out[i] = formula; \
    }

STREAM(copy, a[i])
STREAM(mul, (T)STREAM_SCALAR * a[i])
STREAM(add, a[i] + b[i])
STREAM(triad, a[i] + (T)STREAM_SCALAR * b[i])

T lane_sum(V vector) {
    union { V vector; T lanes[WIDTH]; } both = {vector};
    T sum = 0;
    for (int lane = 0; lane < WIDTH; lane++) sum += both.lanes[lane];
    return sum;
}

#define VECTORS (DOT_CHUNK / WIDTH)

#ifdef GROUP
GROUPED kernel void dots(IN(V) a, IN(V) b, OUT(T) partial) {
    local T sums[GROUP];
    size_t first = get_group_id(0) * VECTORS + get_local_id(0);
    V sum = 0;
#pragma unroll 4
    for (uint i = 0; i < VECTORS; i += GROUP) sum += a[first + i] * b[first + i];
    T total = group_sum(lane_sum(sum), sums);
    if (get_local_id(0) == 0) partial[get_group_id(0)] = total;
}
#else
SERIAL kernel void dots(IN(V) a, IN(V) b, OUT(T) partial) {
    size_t first = get_global_id(0) * VECTORS;
    V even = 0, odd = 0;
    for (size_t i = first; i < first + VECTORS; i += 2) even += a[i] * b[i], odd += a[i + 1] * b[i + 1];
    partial[get_global_id(0)] = lane_sum(even + odd);
}
#endif

kernel void pass_on(IN(uint) words, OUT(uint) out) { out[get_global_id(0)] = words[get_global_id(0)]; }
