// The kernels that give each work-item WIDTH elements, and have more to do than a stream.
// PoCL vectorises those only if they are written with vectors.

typedef union {
    V vector;
    float lane[WIDTH];
} Lanes;

#define MEET(other) \
    { \
        V dx = other.x - place[0].vector, dy = other.y - place[1].vector, dz = other.z - place[2].vector; \
        V square = SOFTENING + dx * dx + dy * dy + dz * dz, factor = other.w / (square * sqrt(square)); \
        sums[0].vector += factor * dx, sums[1].vector += factor * dy, sums[2].vector += factor * dz; \
    }

// With a GROUP the other bodies pass through local memory. Those of the padding have no mass.
kernel void nbody(IN(float4) bodies, OUT(float) pull, uint n) {
    uint first = get_global_id(0) * WIDTH;
    Lanes place[3], sums[3];
    for (int lane = 0; lane < WIDTH; lane++) {
        float4 body = bodies[first + lane];
        place[0].lane[lane] = body.x, place[1].lane[lane] = body.y, place[2].lane[lane] = body.z;
    }
    sums[0].vector = sums[1].vector = sums[2].vector = 0;
#ifdef GROUP
    local float4 tile[GROUP];
    for (uint start = 0; start < n; start += GROUP) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 8
        for (uint j = 0; j < GROUP; j++) MEET(tile[j])
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#else
    for (uint j = 0; j < n; j++) MEET(bodies[j])
#endif
    for (int lane = 0; lane < WIDTH; lane++)
        for (int axis = 0; axis < 3; axis++)
            if (first + lane < n) pull[axis * n + first + lane] = sums[axis].lane[lane];
}

V normal_cdf(V d) {
    V k = 1 / (1 + 0.2316419f * fabs(d));
    V series = k * (0.31938154f + k * (-0.35656378f + k * (1.7814779f + k * (-1.8212559f + k * 1.3302745f))));
    V tail = 0.3989423f * exp(-0.5f * d * d) * series;
    return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(IN(V) spots, IN(V) strikes, IN(V) times, OUT(V) prices, uint vectors) {
    size_t i = get_global_id(0);
    if (i >= vectors) return;
    V spot = spots[i], strike = strikes[i], years = times[i];
    V spread = VOLATILITY * sqrt(years);
    V d1 = (log(spot / strike) + (INTEREST + 0.5f * VOLATILITY * VOLATILITY) * years) / spread;
    V n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread), discounted = strike * exp(-INTEREST * years);
    prices[i] = spot * n1 - discounted * n2;
    prices[vectors + i] = discounted * (1 - n2) - spot * (1 - n1);
}

__attribute__((vec_type_hint(V)))
kernel void mandelbrot(IN(V) real, IN(float) imaginary, OUT(WIDE(int)) steps, uint rows, uint vectors) {
    size_t column = get_global_id(0), row = get_global_id(1);
    if (row >= rows || column >= vectors) return;
    V cx = real[column], cy = imaginary[row], x = 0, y = 0;
    WIDE(int) count = 0;
    V next;
#define ITERATE next = x * x - y * y + cx, y = 2 * x * y + cy, x = next
#if WIDTH == 1
    for (; count < ESCAPE_LIMIT && x * x + y * y <= 4; count++) ITERATE;
#else
    for (int done = 0; done < ESCAPE_LIMIT && any(count == done); done += 8) {
        // In a vector, true is -1.
#pragma unroll
        for (int i = 0; i < 8; i++) count -= x * x + y * y <= 4, ITERATE;
    }
#endif
    steps[row * vectors + column] = count;
}

kernel void sines(IN(V) angles, OUT(V) out) { out[get_global_id(0)] = sin(angles[get_global_id(0)]); }

float row_product(uint entry, uint end, IN(uint) columns, IN(float) values, IN(float) x) {
    float sum = 0;
    for (; entry < end; entry++) sum += values[entry] * x[columns[entry]];
    return sum;
}

kernel void spmv(IN(uint) starts, IN(uint) columns, IN(float) values, IN(float) x, OUT(float) y, uint rows) {
    size_t row = get_global_id(0);
    if (row < rows) y[row] = row_product(starts[row], starts[row + 1], columns, values, x);
}

// Vectors across rows need gathers, which many processors run slower than a scalar loop.
SERIAL kernel void spmv_rows(IN(uint) starts, IN(uint) columns, IN(float) values, IN(float) x, OUT(float) y, uint rows,
                             uint each) {
    size_t first = get_global_id(0) * each, end = min(first + each, (size_t)rows);
    for (size_t row = first; row < end; row++) y[row] = row_product(starts[row], starts[row + 1], columns, values, x);
}
