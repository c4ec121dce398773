/* An OpenCL loader with two platforms. The first does not answer. The second lists one device, which claims
   to take SPIR-V, and is a GPU unless MOCK_OPENCL_CPU is set. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, OUT_OF_HOST_MEMORY = -6 };

static char broken_platform, platform, device;

__attribute__((constructor)) static void announce(void) { fputs("loaded OpenCL\n", stderr); }

static int text(const char *answer, size_t room, void *value, size_t *size) {
    if (value) snprintf(value, room, "%s", answer);
    if (size) *size = strlen(answer) + 1;
    return SUCCESS;
}

/* Of whatever width is asked for, on a little-endian host. */
static int number(uint64_t answer, size_t room, void *value, size_t *size) {
    if (value) memcpy(value, &answer, room < sizeof answer ? room : sizeof answer);
    if (size) *size = sizeof answer;
    return SUCCESS;
}

int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    if (platforms) platforms[0] = &broken_platform, platforms[1] = &platform;
    if (count) *count = 2;
    return SUCCESS;
}

int clGetPlatformInfo(void *id, unsigned what, size_t room, void *value, size_t *size) {
    return id == &platform ? text("Mock", room, value, size) : OUT_OF_HOST_MEMORY;
}

int clGetDeviceIDs(void *id, uint64_t kinds, unsigned room, void **devices, unsigned *count) {
    if (id != &platform) return OUT_OF_HOST_MEMORY;
    if (devices) devices[0] = &device;
    if (count) *count = 1;
    return SUCCESS;
}

int clGetDeviceInfo(void *id, unsigned what, size_t room, void *value, size_t *size) {
    switch (what) {
    case 0x1000: /* TYPE */
        return number(getenv("MOCK_OPENCL_CPU") ? 2 : 4, room, value, size);
    case 0x100D: /* ADDRESS_BITS */
        return number(64, room, value, size);
    case 0x102B: /* NAME */
    case 0x102D: /* DRIVER_VERSION */
    case 0x1030: /* EXTENSIONS */
        return text("Mock", room, value, size);
    case 0x103D: /* OPENCL_C_VERSION */
        return text("OpenCL C 1.2", room, value, size);
    case 0x105B: /* IL_VERSION */
        return text("SPIR-V_1.2", room, value, size);
    case 0x1063: /* ATOMIC_MEMORY_CAPABILITIES */
    case 0x1064: /* ATOMIC_FENCE_CAPABILITIES */
        return number(127, room, value, size);
    default:
        return number(1024, room, value, size);
    }
}
