/* The loader at REAL_LOADER, whose device is lost once the variable MOCK_VULKAN_LOST is set. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*Finder)(void *, const char *);

static Finder find_for_device;
static int (*submit)(void *, uint32_t, const void *, uint64_t);

static int submit_unless_lost(void *queue, uint32_t count, const void *batches, uint64_t fence) {
    return getenv("MOCK_VULKAN_LOST") ? -4 : submit(queue, count, batches, fence);
}

static void *device_function(void *device, const char *name) {
    void *found = find_for_device(device, name);
    if (strcmp(name, "vkQueueSubmit2") != 0) return found;
    submit = found;
    return submit_unless_lost;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Finder)dlsym(dlopen(REAL_LOADER, RTLD_NOW | RTLD_DEEPBIND), "vkGetInstanceProcAddr"))(instance, name);
    if (strcmp(name, "vkGetDeviceProcAddr") != 0) return found;
    find_for_device = found;
    return device_function;
}
