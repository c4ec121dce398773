// The stencils and the transpose. In two dimensions a stencil has planes of one row.

#ifdef D
#define HEAT(here, around) ((here) + HEAT_RATE * ((around) - 2 * D * (here)))

#ifdef STEPS
// A work-item takes one or four neighbours in a row, and walks STEPS through the planes.
kernel void stencil(IN(float) old, OUT(float) out, int planes, int rows, int columns) {
    int x = get_global_id(0) * WIDTH, y = D == 3 ? get_global_id(1) + 1 : 0, z = 1 + STEPS * get_global_id(D - 1);
    if (x >= columns || z >= planes - 1 || (D == 3 && y >= rows - 1)) return;
    bool is_first = x == 0, is_last = x + WIDTH == columns;
    int plane = rows * columns, i = z * plane + y * columns + x;
#define LOAD(index) (*(global const V*)(old + (index)))
    V before = LOAD(i - plane), here = LOAD(i);
#pragma unroll
    for (int done = 0; done < STEPS; done++, i += plane) {
        // Loads that do not depend on the test can be issued together.
        bool is_inside = z + done < planes - 1;
        int at = is_inside ? i : plane;
        V after = LOAD(at + plane), around = before + after;
        if (D == 3) around = around + LOAD(at - columns) + LOAD(at + columns);
#if WIDTH == 1
        V result = HEAT(here, around + old[at - 1] + old[at + 1]);
        if (is_inside && !is_first && !is_last) out[i] = result;
#else
        V result = HEAT(here, around + (V)(old[at - 1], here.xyz) + (V)(here.yzw, old[at + 4]));
        if (is_inside && !is_first && !is_last) {
            *(global V*)(out + i) = result;
        } else if (is_inside) {
            if (!is_first) out[i] = result.x;
            out[i + 1] = result.y, out[i + 2] = result.z;
            if (!is_last) out[i + 3] = result.w;
        }
#endif
        before = here, here = after;
    }
}
#else
// A work-item takes a row.
SERIAL kernel void stencil(IN(float) old, OUT(float) out, int planes, int rows, int columns) {
    long plane = rows * columns, first = (get_global_id(1) + 1) * plane + (D == 3 ? get_global_id(0) + 1 : 0) * columns;
    old += first, out += first;
#define UPDATE(at) HEAT(at(0), (D == 3 ? at(-plane) + at(plane) + at(-columns) : at(-columns)) + at(columns) + at(-1) + at(1))
#define EIGHT(offset) vload8(0, old + x + offset)
#define ONE(offset) old[x + offset]
    long x = 1;
    for (; x + 1 < columns && (first + x) % 8; x++) out[x] = UPDATE(ONE);
    for (; x + 8 < columns; x += 8) *(global float8*)(out + x) = UPDATE(EIGHT);
    for (; x + 1 < columns; x++) out[x] = UPDATE(ONE);
}
#endif
#endif

#ifdef ROWS
__attribute__((reqd_work_group_size(TILE, ROWS, 1)))
kernel void transpose(IN(float) source, OUT(float) out, uint rows, uint columns) {
    local float tile[TILE][TILE + 1];
    uint top = get_group_id(1) * TILE, left = get_group_id(0) * TILE, x = get_local_id(0);
#pragma unroll
    for (uint done = 0; done < TILE; done += ROWS) {
        uint y = done + get_local_id(1);
        if (top + y < rows && left + x < columns) tile[y][x] = source[(top + y) * columns + left + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint done = 0; done < TILE; done += ROWS) {
        uint y = done + get_local_id(1);
        if (left + y < columns && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
    }
}
#elif defined(TILE)
// A work-item takes a tile, which the cache holds.
SERIAL kernel void transpose(IN(float) source, OUT(float) out, uint rows, uint columns) {
    size_t top = get_global_id(0) * TILE, left = get_global_id(1) * TILE;
    size_t bottom = min(top + TILE, (size_t)rows), right = min(left + TILE, (size_t)columns);
    for (size_t x = left; x < right; x++)
        for (size_t y = top; y < bottom; y++) out[x * rows + y] = source[y * columns + x];
}
#endif
