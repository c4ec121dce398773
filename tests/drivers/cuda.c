/* A CUDA driver that lists two GPUs, and can do nothing with them. Variables make it old or broken. */
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS = 0, UNKNOWN = 999 };

static int setting(const char *name, int otherwise) {
    return getenv(name) ? atoi(getenv(name)) : otherwise;
}

__attribute__((constructor)) static void announce(void) { fputs("loaded CUDA\n", stderr); }

int cuInit(unsigned flags) { return setting("MOCK_CUDA_START", SUCCESS); }

int cuDriverGetVersion(int *version) {
    *version = setting("MOCK_CUDA_VERSION", 12040);
    return SUCCESS;
}

int cuDeviceGetCount(int *count) {
    *count = 2;
    return SUCCESS;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return ordinal == setting("MOCK_CUDA_BROKEN_GPU", -1) ? UNKNOWN : SUCCESS;
}

int cuDeviceGetName(char *name, int room, int device) {
    snprintf(name, room, "Mock %d", device);
    return SUCCESS;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
    *bytes = 1 << 30;
    return SUCCESS;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    enum { MAJOR = 75, MINOR = 76 };
    *value = attribute == MAJOR ? setting("MOCK_CUDA_MAJOR", 8) : attribute == MINOR ? 6 : 32;
    return SUCCESS;
}
