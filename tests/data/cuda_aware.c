/* Stands before an MPI that is not CUDA-aware, and makes it so for the calls that alpaka::mpi makes.
 * It ends the program if a message of bytes is not in the device's memory. */
#include <assert.h>
#include <mpi.h>
#include <stdlib.h>

/* From cuda.h, which needs the toolkit. */
int cuPointerGetAttribute(void *, int, const void *), cuMemcpy(void *, const void *, size_t), cuCtxSynchronize(void);
enum { MEMORY_TYPE = 2, DEVICE = 2 };

static struct { MPI_Request request; void *staged, *target; int bytes; } pending[64];

int MPIX_Query_cuda_support(void) { return 1; }

/* Open MPI's switch. A build without CUDA refuses to start with it on, and later ignores it. */
extern _Bool opal_cuda_support __attribute__((weak));

int MPI_Init_thread(int *count, char ***arguments, int wanted, int *given) {
    int status = PMPI_Init_thread(count, arguments, wanted, given);
    if (&opal_cuda_support) opal_cuda_support = 1;
    return status;
}

static int is_on_device(const void *data) {
    unsigned type = 0;
    return !cuPointerGetAttribute(&type, MEMORY_TYPE, data) && type == DEVICE;
}

static void *fetch(const void *data, size_t bytes) {
    void *staged = malloc(bytes + 1);
    assert(!bytes || (is_on_device(data) && !cuMemcpy(staged, data, bytes)));
    return staged;
}

static void deliver(void *target, void *staged, size_t bytes) {
    assert(!target || !bytes || (!cuMemcpy(target, staged, bytes) && !cuCtxSynchronize()));
    free(staged);
}

static int remember(int status, MPI_Request request, void *staged, void *target, int bytes) {
    int slot = 0;
    while (pending[slot].staged) slot++;
    pending[slot].request = request, pending[slot].staged = staged, pending[slot].target = target, pending[slot].bytes = bytes;
    return status;
}

int MPI_Send(const void *data, int bytes, MPI_Datatype type, int to, int tag, MPI_Comm ranks) {
    void *staged = fetch(data, bytes);
    int status = PMPI_Send(staged, bytes, type, to, tag, ranks);
    return free(staged), status;
}

int MPI_Recv(void *data, int bytes, MPI_Datatype type, int from, int tag, MPI_Comm ranks, MPI_Status *outcome) {
    void *staged = fetch(data, bytes);
    int status = PMPI_Recv(staged, bytes, type, from, tag, ranks, outcome);
    return deliver(data, staged, bytes), status;
}

int MPI_Isend(const void *data, int bytes, MPI_Datatype type, int to, int tag, MPI_Comm ranks, MPI_Request *request) {
    void *staged = fetch(data, bytes);
    int status = PMPI_Isend(staged, bytes, type, to, tag, ranks, request);
    return remember(status, *request, staged, NULL, bytes);
}

int MPI_Irecv(void *data, int bytes, MPI_Datatype type, int from, int tag, MPI_Comm ranks, MPI_Request *request) {
    void *staged = fetch(data, bytes);
    int status = PMPI_Irecv(staged, bytes, type, from, tag, ranks, request);
    return remember(status, *request, staged, data, bytes);
}

int MPI_Wait(MPI_Request *request, MPI_Status *outcome) {
    int slot = 0;
    while (!pending[slot].staged || pending[slot].request != *request) slot++;
    int status = PMPI_Wait(request, outcome);
    deliver(pending[slot].target, pending[slot].staged, pending[slot].bytes);
    return pending[slot].staged = NULL, status;
}

int MPI_Allreduce(const void *own, void *all, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm ranks) {
    if (!is_on_device(own)) return PMPI_Allreduce(own, all, count, type, operation, ranks);
    int size;
    MPI_Type_size(type, &size);
    void *staged = fetch(own, (size_t)count * size);
    int status = PMPI_Allreduce(MPI_IN_PLACE, staged, count, type, operation, ranks);
    return deliver(all, staged, (size_t)count * size), status;
}
