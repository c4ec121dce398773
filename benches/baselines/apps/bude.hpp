// Molecular docking.
#pragma once

#include "common.hpp"

constexpr int POLAR = 70, EITHER = 69;
constexpr float HARDNESS = 38.0f;
struct alignas(16) Atom { float x, y, z; int kind; };
struct alignas(16) Params { int bond; float radius, hydrophobicity, charge; };

#ifdef __CUDACC__
// The same branches as in the Rust kernel.
DEV float pair_energy(float distance, Params l, Params p) {
    const float radii = l.radius + p.radius, gap = distance - radii;
    float energy = 0;
    if (gap < 0.0f) energy += 2.0f * HARDNESS * (1.0f - distance * (1.0f / radii));
    const bool polar = l.bond == POLAR && p.bond == POLAR;
    if (gap < (polar ? 4.0f : 2.0f)) {
        float charge = l.charge * p.charge * (gap < 0.0f ? 1.0f : 1.0f - gap * (polar ? 0.25f : 0.5f));
        if (l.bond == EITHER || p.bond == EITHER) charge = -fabsf(charge);
        energy += 45.0f * charge;
    }
    const float lh = l.hydrophobicity, ph = p.hydrophobicity;
    const bool two = lh < 0.0f && ph < 0.0f, one = lh < 0.0f || ph < 0.0f;
    if (gap < (two ? 5.5f : one ? 1.0f : -1.0e30f) && ph != 0.0f) {
        const float both = (ph < 0.0f && lh > 0.0f ? -ph : ph) + (ph > 0.0f && lh < 0.0f ? -lh : lh);
        energy += both * (gap < 0.0f ? 1.0f : 1.0f - gap * (two ? 1.0f / 5.5f : 1.0f));
    }
    return energy;
}
#else
// What a pair of atoms has in common in all poses.
struct Pair { float radii, per_radii, per_reach, charge, per_range, both; };

static __attribute__((noinline)) Pair pair_terms(Params l, Params p) {
    const float lh = l.hydrophobicity, ph = p.hydrophobicity, charge = l.charge * p.charge;
    const bool polar = l.bond == POLAR && p.bond == POLAR, two = lh < 0.0f && ph < 0.0f, one = lh < 0.0f || ph < 0.0f;
    Pair pair;
    pair.radii = l.radius + p.radius, pair.per_radii = 1.0f / pair.radii;
    pair.per_reach = polar ? 0.25f : 0.5f, pair.per_range = two ? 1.0f / 5.5f : 1.0f;
    pair.charge = 45.0f * (l.bond == EITHER || p.bond == EITHER ? -fabsf(charge) : charge);
    pair.both = ph == 0.0f || !one ? 0.0f : (ph < 0.0f && lh > 0.0f ? -ph : ph) + (ph > 0.0f && lh < 0.0f ? -lh : lh);
    return pair;
}

// Each term falls to zero at its cutoff, so ramps can stand in for the branches.
DEV float ramp(float x) { return 0.5f * (x + fabsf(x)); }
DEV float pair_energy(float distance, const Pair& pair) {
    const float apart = ramp(distance - pair.radii);
    return 2.0f * HARDNESS * ramp(1.0f - distance * pair.per_radii) + pair.charge * ramp(1.0f - apart * pair.per_reach) +
           pair.both * ramp(1.0f - apart * pair.per_range);
}
#endif

DEV void pose_transform(int i, int n, const float* R poses, float (&m)[3][4]) {
    float sx, cx, sy, cy, sz, cz;
    sincosf(poses[i], &sx, &cx);
    sincosf(poses[n + i], &sy, &cy);
    sincosf(poses[2 * n + i], &sz, &cz);
    m[0][0] = cy * cz, m[0][1] = sx * sy * cz - cx * sz, m[0][2] = cx * sy * cz + sx * sz, m[0][3] = poses[3 * n + i];
    m[1][0] = cy * sz, m[1][1] = sx * sy * sz + cx * cz, m[1][2] = cx * sy * sz - sx * cz, m[1][3] = poses[4 * n + i];
    m[2][0] = -sy, m[2][1] = sx * cy, m[2][2] = cx * cy, m[2][3] = poses[5 * n + i];
}

DEV float place(const float (&row)[4], Atom atom) { return row[3] + row[0] * atom.x + row[1] * atom.y + row[2] * atom.z; }

#ifdef __CUDACC__
// A pose for each thread, as in the Rust kernel.
__global__ void __launch_bounds__(128) bude_kernel(int n, int proteins, int ligands, const Atom* R protein, const Atom* R ligand, const Params* R forcefield, const float* R poses, float* R energies) {
    const int i = blockIdx.x * 128 + threadIdx.x;
    if (i >= n) return;
    float m[3][4], total = 0;
    pose_transform(i, n, poses, m);
    for (int l = 0; l < ligands; l++) {
        const Atom atom = ligand[l];
        const Params params = forcefield[atom.kind];
        const float x = place(m[0], atom), y = place(m[1], atom), z = place(m[2], atom);
        float energy = 0;
        for (int p = 0; p < proteins; p++) {
            const Atom other = protein[p];
            const float dx = x - other.x, dy = y - other.y, dz = z - other.z;
            energy += pair_energy(sqrtf(dx * dx + dy * dy + dz * dz), params, forcefield[other.kind]);
        }
        total += energy;
    }
    energies[i] = 0.5f * total;
}
#endif
static void bude(int n, int proteins, int ligands, const Atom* R protein, const Atom* R ligand, const Params* R forcefield, const float* R poses, float* R energies) {
#ifdef __CUDACC__
    bude_kernel<<<blocks(n, 128), 128>>>(n, proteins, ligands, protein, ligand, forcefield, poses, energies);
#else
    // A group of poses in the vector lanes, as OpenMP docking codes do.
    constexpr int GROUP = 64;
#pragma omp parallel for
    for (int first = 0; first < n; first += GROUP) {
        float m[GROUP][3][4];
        alignas(64) float x[GROUP], y[GROUP], z[GROUP], total[GROUP] = {};
        for (int i = 0; i < GROUP; i++) pose_transform(std::min(first + i, n - 1), n, poses, m[i]);
        for (int l = 0; l < ligands; l++) {
            const Atom atom = ligand[l];
            const Params params = forcefield[atom.kind];
            for (int i = 0; i < GROUP; i++) x[i] = place(m[i][0], atom), y[i] = place(m[i][1], atom), z[i] = place(m[i][2], atom);
            for (int p = 0; p < proteins; p++) {
                const Atom other = protein[p];
                const Pair pair = pair_terms(params, forcefield[other.kind]);
#pragma omp simd
                for (int i = 0; i < GROUP; i++) {
                    const float dx = x[i] - other.x, dy = y[i] - other.y, dz = z[i] - other.z;
                    total[i] += pair_energy(sqrtf(dx * dx + dy * dy + dz * dz), pair);
                }
            }
        }
        for (int i = 0; i < GROUP && first + i < n; i++) energies[first + i] = 0.5f * total[i];
    }
#endif
}

static std::function<void()> prepare_bude(Job& job) {
    const int n = job.extents[0], proteins = job.input_bytes[0] / sizeof(Atom), ligands = job.input_bytes[1] / sizeof(Atom);
    return [=, &job] { bude(n, proteins, ligands, job.inputs[0], job.inputs[1], job.inputs[2], job.inputs[3], job.output); };
}
