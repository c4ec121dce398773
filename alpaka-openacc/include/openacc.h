/* The OpenACC runtime routines, on the back ends of alpaka for Rust. Link with -lalpaka_openacc.
 *
 * Names, types and numbers are those of GCC 12. An error is a message on stderr and the exit status 1.
 */
#ifndef ALPAKA_OPENACC_H
#define ALPAKA_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
    acc_device_current = -1, /* only for the properties */
    acc_device_none = 0,
    acc_device_default = 1,  /* ACC_DEVICE_TYPE, or else the first device of ALPAKA_DEVICE */
    acc_device_host = 2,     /* the CPU, on which all data is present */
    acc_device_not_host = 4,
    acc_device_nvidia = 5,   /* CUDA */
    acc_device_radeon = 8,   /* has no devices: AMD's are of the types opencl and vulkan */
    acc_device_opencl = 64,  /* not in GCC */
    acc_device_sim = 65,     /* the simulator, with memory of its own; not in GCC */
    acc_device_vulkan = 66,  /* not in GCC */
    alpaka_acc_device_as_wide_as_int = 0x7fffffff
} acc_device_t;

typedef enum acc_device_property_t {
    acc_property_memory = 1,
    acc_property_free_memory = 2,
    acc_property_name = 0x10001,
    acc_property_vendor = 0x10002,
    acc_property_driver = 0x10003
} acc_device_property_t;

/* The other queues are the numbers from 0. */
typedef enum acc_async_t { acc_async_noval = -1, acc_async_sync = -2 } acc_async_t;

/* Devices. Each thread has its own current one. */
void acc_init(acc_device_t type);
void acc_shutdown(acc_device_t type);
int acc_get_num_devices(acc_device_t type);
acc_device_t acc_get_device_type(void);
void acc_set_device_type(acc_device_t type);
int acc_get_device_num(acc_device_t type);
void acc_set_device_num(int number, acc_device_t type);
size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property);
const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property);
int acc_on_device(int type);

/* Adding a reference. The synchronous forms return the device's address. */
void *acc_copyin(void *host, size_t bytes);
void *acc_pcopyin(void *host, size_t bytes);
void *acc_present_or_copyin(void *host, size_t bytes);
void acc_copyin_async(void *host, size_t bytes, int queue);
void *acc_create(void *host, size_t bytes);
void *acc_pcreate(void *host, size_t bytes);
void *acc_present_or_create(void *host, size_t bytes);
void acc_create_async(void *host, size_t bytes, int queue);

/* Dropping one, or with _finalize all. */
void acc_copyout(void *host, size_t bytes);
void acc_copyout_async(void *host, size_t bytes, int queue);
void acc_copyout_finalize(void *host, size_t bytes);
void acc_copyout_finalize_async(void *host, size_t bytes, int queue);
void acc_delete(void *host, size_t bytes);
void acc_delete_async(void *host, size_t bytes, int queue);
void acc_delete_finalize(void *host, size_t bytes);
void acc_delete_finalize_async(void *host, size_t bytes, int queue);

/* Present data. */
int acc_is_present(void *host, size_t bytes);
void *acc_deviceptr(void *host);
void *acc_hostptr(void *device);
void acc_update_device(void *host, size_t bytes);
void acc_update_device_async(void *host, size_t bytes, int queue);
void acc_update_self(void *host, size_t bytes);
void acc_update_self_async(void *host, size_t bytes, int queue);

/* Pointers inside present data. */
void acc_attach(void **pointer);
void acc_attach_async(void **pointer, int queue);
void acc_detach(void **pointer);
void acc_detach_async(void **pointer, int queue);
void acc_detach_finalize(void **pointer);
void acc_detach_finalize_async(void **pointer, int queue);

/* Device memory. Its addresses take byte arithmetic on every back end. */
void *acc_malloc(size_t bytes);
void acc_free(void *device);
void acc_map_data(void *host, void *device, size_t bytes);
void acc_unmap_data(void *host);
void acc_memcpy_to_device(void *device, void *host, size_t bytes);
void acc_memcpy_to_device_async(void *device, void *host, size_t bytes, int queue);
void acc_memcpy_from_device(void *host, void *device, size_t bytes);
void acc_memcpy_from_device_async(void *host, void *device, size_t bytes, int queue);

/* Queues. */
int acc_async_test(int queue);
int acc_async_test_all(void);
void acc_wait(int queue);
void acc_async_wait(int queue);
void acc_wait_async(int first, int waiter);
void acc_wait_all(void);
void acc_async_wait_all(void);
void acc_wait_all_async(int waiter);

/* CUDA: a pointer to the CUdevice, the CUcontext, and CUstreams. On other devices they are null. */
void *acc_get_current_cuda_device(void);
void *acc_get_current_cuda_context(void);
void *acc_get_cuda_stream(int queue);
int acc_set_cuda_stream(int queue, void *stream);

#ifdef __cplusplus
}
#endif

#endif
