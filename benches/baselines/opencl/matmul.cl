// The tiled matrix product.

#ifdef DEPTH
// The kernel of ../cuda/matmul.cuh. WHOLE says that no tile is cut by an edge.

typedef union {
    float4 vector;
    float lane[4];
} Quad;

Quad load_quad(IN(float) matrix, int side, int y, int x) {
    Quad quad;
#if WHOLE
    quad.vector = *(global const float4*)(matrix + y * side + x);
#else
#pragma unroll
    for (int lane = 0; lane < 4; lane++) quad.lane[lane] = y < side && x + lane < side ? matrix[y * side + x + lane] : 0;
#endif
    return quad;
}

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void matmul(IN(float) a, IN(float) b, OUT(float) c, int side) {
    local Quad a_tiles[2][DEPTH][33], b_tiles[2][DEPTH][32];
    int top = get_group_id(1) * 128, left = get_group_id(0) * 128;
    int x = get_local_id(0), y = get_local_id(1), item = y * 16 + x;
    Quad next_a[DEPTH / 8], next_b[DEPTH / 8];
#define FETCH(start) \
    for (int i = 0; i < DEPTH / 8; i++) { \
        next_a[i] = load_quad(a, side, top + item / 2, start + 8 * i + item % 2 * 4); \
        next_b[i] = load_quad(b, side, start + 8 * i + item / 32, left + item % 32 * 4); \
    }
    float4 sums[8][2] = {0};
    FETCH(0)
    for (int start = 0, turn = 0; start < side; start += DEPTH, turn ^= 1) {
#pragma unroll
        for (int i = 0; i < DEPTH / 8; i++) {
#pragma unroll
            for (int k = 0; k < 4; k++) a_tiles[turn][8 * i + item % 2 * 4 + k][item / 8].lane[item / 2 % 4] = next_a[i].lane[k];
            b_tiles[turn][8 * i + item / 32][item % 32].vector = next_b[i].vector;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (start + DEPTH < side) FETCH(start + DEPTH)
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
            float4 upper = a_tiles[turn][k][y].vector, lower = a_tiles[turn][k][y + 16].vector;
            float from_a[] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
            float4 from_b[] = {b_tiles[turn][k][x].vector, b_tiles[turn][k][x + 16].vector};
#pragma unroll
            for (int i = 0; i < 16; i++) sums[i / 2][i % 2] += from_a[i / 2] * from_b[i % 2];
        }
    }
#pragma unroll
    for (int i = 0; i < 16; i++) {
        int row = top + i / 8 * 64 + y * 4 + i / 2 % 4, column = left + i % 2 * 64 + x * 4;
        Quad quad = {sums[i / 2][i % 2]};
#if WHOLE
        *(global float4*)(c + row * side + column) = quad.vector;
#else
#pragma unroll
        for (int lane = 0; lane < 4; lane++)
            if (row < side && column + lane < side) c[row * side + column + lane] = quad.lane[lane];
#endif
    }
}
#else
// A work-item takes 96 rows of 16 columns, and keeps PATCH rows of sums in registers.
SERIAL kernel void matmul(IN(float) a, IN(float) b, OUT(float) c, int side) {
    int top = get_global_id(1) * 96, left = get_global_id(0) * 16;
    int height = min(96, side - top), width = min(16, side - left);
    union { float16 vector; float lane[16]; } sums[96], panel[256];
    for (int y = 0; y < 96; y++) sums[y].vector = 0;
    for (int start = 0; start < side; start += 256) {
        int depth = min(256, side - start);
        for (int k = 0; k < depth; k++) {
            global const float* row = b + (start + k) * side + left;
            if (width == 16) panel[k].vector = vload16(0, row);
            else for (int x = 0; x < 16; x++) panel[k].lane[x] = x < width ? row[x] : 0;
        }
        for (int first = 0; first < height; first += PATCH) {
            float16 patch[PATCH];
            global const float* rows[PATCH];
#pragma unroll
            for (int y = 0; y < PATCH; y++)
                patch[y] = sums[first + y].vector, rows[y] = a + (top + min(first + y, height - 1)) * side + start;
            for (int k = 0; k < depth; k++)
#pragma unroll
                for (int y = 0; y < PATCH; y++) patch[y] += rows[y][k] * panel[k].vector;
#pragma unroll
            for (int y = 0; y < PATCH; y++) sums[first + y].vector = patch[y];
        }
    }
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) c[(top + y) * side + left + x] = sums[y].lane[x];
}
#endif
