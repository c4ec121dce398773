// A ray marcher, with soft shadows.
#pragma once

#include "common.hpp"

struct Vec3 { float x, y, z; };
DEV Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEV Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEV Vec3 operator*(Vec3 a, float f) { return {a.x * f, a.y * f, a.z * f}; }
DEV float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEV float length(Vec3 a) { return sqrtf(dot(a, a)); }
DEV Vec3 normalized(Vec3 a) { return a * (1.0f / length(a)); }
struct alignas(16) Sphere { Vec3 centre; float radius; };

DEV float scene(const Sphere* R spheres, int count, Vec3 p) {
    float distance = p.y;
    for (int s = 0; s < count; s++) {
        const Sphere sphere = spheres[s];
        const float d = length(p - sphere.centre) - sphere.radius, h = most(0.5f - fabsf(distance - d), 0.0f);
        distance = least(distance, d) - 0.5f * h * h;
    }
    return distance;
}

// The distance to the hit, or -1.
DEV float march(const Sphere* R spheres, int count, Vec3 origin, Vec3 direction) {
    float t = 0;
    for (int step = 0; step < 96; step++) {
        const float d = scene(spheres, count, origin + direction * t);
        if (d < 1.0e-3f * t) return t;
        t += d;
        if (t > 30.0f) break;
    }
    return -1.0f;
}

DEV float soft_shadow(const Sphere* R spheres, int count, Vec3 origin, Vec3 light) {
    float lit = 1.0f, t = 0.05f;
    for (int step = 0; step < 32; step++) {
        const float d = scene(spheres, count, origin + light * t);
        if (d < 1.0e-3f) return 0.0f;
        lit = least(lit, 8.0f * d / t);
        t += d;
        if (t > 10.0f) break;
    }
    return lit;
}

DEV Vec3 shade(int row, int column, int height, int width, const Sphere* R spheres, int count) {
    const Vec3 eye = {0.0f, 2.0f, -7.0f}, light = {0.48f, 0.8f, -0.36f};
    const float u = (column + 0.5f - 0.5f * width) / height, v = (0.5f * height - row - 0.5f) / height;
    const Vec3 direction = normalized(Vec3{u, v - 0.15f, 1.0f});
    const float t = march(spheres, count, eye, direction);
    if (t < 0.0f) return Vec3{0.5f, 0.7f, 1.0f} * (1.0f - 0.5f * direction.y);
    const Vec3 p = eye + direction * t;
    const float here = scene(spheres, count, p);
    const Vec3 normal = normalized(Vec3{scene(spheres, count, p + Vec3{0.01f, 0.0f, 0.0f}) - here,
                                        scene(spheres, count, p + Vec3{0.0f, 0.01f, 0.0f}) - here,
                                        scene(spheres, count, p + Vec3{0.0f, 0.0f, 0.01f}) - here});
    float diffuse = most(dot(normal, light), 0.0f);
    if (diffuse > 0.0f) diffuse *= soft_shadow(spheres, count, p + normal * 0.02f, light);
    return Vec3{0.9f, 0.8f, 0.7f} * diffuse + Vec3{0.05f, 0.07f, 0.1f} * (1.0f + normal.y);
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(128) raymarch_kernel(int height, int width, const Sphere* R spheres, int count, Vec3* R image) {
    const int column = blockIdx.x * 8 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    if (row < height && column < width) image[row * width + column] = shade(row, column, height, width, spheres, count);
}
#endif
static void raymarch(int height, int width, const Sphere* R spheres, int count, Vec3* R image) {
#ifdef __CUDACC__
    raymarch_kernel<<<dim3(blocks(width, 8), blocks(height, 16)), dim3(8, 16)>>>(height, width, spheres, count, image);
#else
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column++) image[row * width + column] = shade(row, column, height, width, spheres, count);
#endif
}

static std::function<void()> prepare_raymarch(Job& job) {
    const int height = job.extents[0], width = job.extents[1], count = job.input_bytes[0] / sizeof(Sphere);
    return [=, &job] { raymarch(height, width, job.inputs[0], count, job.output); };
}
