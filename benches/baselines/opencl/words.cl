// Histogram, reduce, scan and radix sort. A chunk of `length` words goes to a work-group if there
// is a GROUP, and else to a work-item. No group may wait for another, so a scan reads twice.

uint8 scan_lanes(uint8 v) {
    v += (uint8)(0, v.s012, v.s3456);
    v += (uint8)(0, 0, v.s01, v.s2345);
    return v + (uint8)((uint4)0, v.s0123);
}

kernel void clear(OUT(uint) words) { words[get_global_id(0)] = 0; }

#ifdef GROUP

// The sum of the earlier work-items' values. It leaves the whole sum in sums[GROUP - 1].
uint group_scan(uint own, local uint* sums) {
    uint item = get_local_id(0), sum = own;
#pragma unroll
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= distance) sum += sums[item - distance];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum - own;
}

// Counts the digit at `shift` in a chunk's words, of which those from `n` on are padding.
void count_digits(IN(uint4) words, uint length, uint n, uint shift, uint bins, local uint* own) {
    uint item = get_local_id(0), start = get_group_id(0) * length, end = min(n, start + length);
    for (uint bin = item; bin < bins; bin += GROUP) own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 4
    for (uint i = start / 4 + item; i < end / 4; i += GROUP) {
        uint4 digits = words[i] >> shift & (bins - 1);
        atomic_inc(own + digits.x), atomic_inc(own + digits.y), atomic_inc(own + digits.z), atomic_inc(own + digits.w);
    }
    if (item < end % 4) atomic_inc(own + (((global const uint*)words)[end - 1 - item] >> shift & (bins - 1)));
    barrier(CLK_LOCAL_MEM_FENCE);
}

GROUPED kernel void histogram(IN(uint4) words, OUT(uint) counts, uint length, uint n) {
    local uint own[BINS];
    count_digits(words, length, n, 24, BINS, own);
    for (uint bin = get_local_id(0); bin < BINS; bin += GROUP) atomic_add(counts + bin, own[bin]);
}

GROUPED kernel void sum_chunks(IN(uint4) words, OUT(uint) totals, uint length) {
    local uint sums[GROUP];
    words += get_group_id(0) * (length / 4);
    uint4 sum = 0;
#pragma unroll 4
    for (uint i = get_local_id(0); i < length / 4; i += GROUP) sum += words[i];
    uint total = group_sum(sum.x + sum.y + sum.z + sum.w, sums);
    if (get_local_id(0) == 0) totals[get_group_id(0)] = total;
}

GROUPED kernel void scan_chunks(IN(uint8) words, IN(uint) ends, OUT(uint8) out, uint length) {
    local uint sums[GROUP];
    uint chunk = get_group_id(0), before = chunk ? ends[chunk - 1] : 0;
    for (uint done = 0; done < length / 8; done += GROUP) {
        uint i = chunk * (length / 8) + done + get_local_id(0);
        uint8 own = scan_lanes(words[i]);
        out[i] = own + before + group_scan(own.s7, sums);
        before += sums[GROUP - 1];
    }
}

#define DIGITS 16
// A work-item's keys. An odd number spreads its neighbours over the banks.
#define KEYS 15

GROUPED kernel void count_keys(IN(uint4) keys, OUT(uint) counts, uint length, uint n, uint shift) {
    local uint own[DIGITS];
    count_digits(keys, length, n, shift, DIGITS, own);
    if (get_local_id(0) < DIGITS) counts[get_local_id(0) * get_num_groups(0) + get_group_id(0)] = own[get_local_id(0)];
}

// Orders a chunk by one digit in local memory, so that each digit's keys leave together.
GROUPED kernel void move_keys(IN(uint) keys, IN(uint) ends, OUT(uint) out, uint length, uint n, uint shift) {
    local uint tile[GROUP * KEYS], sums[GROUP], offsets[DIGITS];
    // A count for each digit and work-item, in the order of the result.
    local union { ushort one[DIGITS * GROUP]; uint8 sixteen[GROUP]; } counts;
    uint item = get_local_id(0), start = get_group_id(0) * length, own[KEYS], ranks[KEYS];
    // The padding comes last in every pass.
#pragma unroll
    for (uint i = item, k = 0; k < KEYS; k++, i += GROUP) tile[i] = start + i < n ? keys[start + i] : ~0u;
    counts.sixteen[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#define SLOT(key) counts.one[((key) >> shift) % DIGITS * GROUP + item]
#pragma unroll
    for (uint k = 0; k < KEYS; k++) own[k] = tile[item * KEYS + k], ranks[k] = SLOT(own[k])++;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint8 pairs = counts.sixteen[item], low = pairs & 0xffff, both = low + (pairs >> 16), before = scan_lanes(both);
    before += group_scan(before.s7, sums) - both;
    counts.sixteen[item] = before | (before + low) << 16;
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint k = 0; k < KEYS; k++) tile[SLOT(own[k]) + ranks[k]] = own[k];
    if (item < DIGITS) {
        uint slot = item * get_num_groups(0) + get_group_id(0);
        offsets[item] = (slot ? ends[slot - 1] : 0) - counts.one[item * GROUP];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint i = item, k = 0; k < KEYS; k++, i += GROUP)
        if (start + i < n) out[offsets[(tile[i] >> shift) % DIGITS] + i] = tile[i];
}

#else

void count_bytes(IN(uint) words, uint length, uint n, uint shift, uint* own) {
    size_t start = get_global_id(0) * length, end = min((size_t)n, start + length);
    for (uint bin = 0; bin < BINS; bin++) own[bin] = 0;
#pragma unroll 4
    for (size_t i = start; i < end; i++) own[(uchar)(words[i] >> shift)]++;
}

SERIAL kernel void histogram(IN(uint) words, OUT(uint) counts, uint length, uint n) {
    uint own[BINS];
    count_bytes(words, length, n, 24, own);
    for (uint bin = 0; bin < BINS; bin++) atomic_add(counts + bin, own[bin]);
}

SERIAL kernel void sum_chunks(IN(uint16) words, OUT(uint) totals, uint length) {
    words += get_global_id(0) * (length / 16);
    uint16 sum = 0;
    for (uint i = 0; i < length / 16; i++) sum += words[i];
    totals[get_global_id(0)] = scan_lanes(sum.lo + sum.hi).s7;
}

SERIAL kernel void scan_chunks(IN(uint8) words, IN(uint) ends, OUT(uint8) out, uint length) {
    size_t chunk = get_global_id(0);
    uint8 before = chunk ? ends[chunk - 1] : 0;
    for (size_t i = chunk * (length / 8); i < (chunk + 1) * (length / 8); i++) {
        uint8 own = scan_lanes(words[i]);
        out[i] = own + before;
        before += own.s7;
    }
}

SERIAL kernel void count_keys(IN(uint) keys, OUT(uint) counts, uint length, uint n, uint shift) {
    uint own[BINS];
    count_bytes(keys, length, n, shift, own);
    for (uint digit = 0; digit < BINS; digit++) counts[digit * get_global_size(0) + get_global_id(0)] = own[digit];
}

SERIAL kernel void move_keys(IN(uint) keys, IN(uint) ends, OUT(uint) out, uint length, uint n, uint shift) {
    uint next[BINS];
    for (uint digit = 0; digit < BINS; digit++) {
        size_t slot = digit * get_global_size(0) + get_global_id(0);
        next[digit] = slot ? ends[slot - 1] : 0;
    }
    size_t start = get_global_id(0) * length, end = min((size_t)n, start + length);
    for (size_t i = start; i < end; i++) out[next[(uchar)(keys[i] >> shift)]++] = keys[i];
}

#endif
