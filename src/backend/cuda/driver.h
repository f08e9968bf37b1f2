/* The part of CUDA's driver interface that is used here. The driver is loaded at run time, so the programs
 * and the libraries start without it, and this builds without CUDA's headers. Where those are at hand,
 * tests/cuda/against_header.c checks every line below against them. */
#pragma once

#include <stddef.h>

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;

enum {
    DRIVER_SUCCESS = 0,
    DRIVER_CLOCK_RATE = 13,
    DRIVER_MULTIPROCESSOR_COUNT = 16,
    DRIVER_MEMORY_CLOCK_RATE = 36,
    DRIVER_MEMORY_BUS_WIDTH = 37,
    DRIVER_ERROR_LOG = 5,
    DRIVER_ERROR_LOG_SIZE = 6,
    DRIVER_STREAM_NON_BLOCKING = 1,
    DRIVER_EVENT_DISABLE_TIMING = 2
};

/* The driver's calls, under their names in its library. Each returns DRIVER_SUCCESS or the number of an
 * error. */
#define DRIVER_CALLS(X)                                                                                   \
    X(cuGetErrorString, unsigned error, const char **text)                                                \
    X(cuInit, unsigned flags)                                                                             \
    X(cuDeviceGetCount, int *count)                                                                       \
    X(cuDeviceGet, CUdevice *device, int number)                                                          \
    X(cuDeviceGetName, char *name, int room, CUdevice device)                                             \
    X(cuDeviceGetAttribute, int *value, unsigned attribute, CUdevice device)                              \
    X(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device)                                      \
    X(cuCtxPushCurrent_v2, CUcontext context)                                                             \
    X(cuCtxPopCurrent_v2, CUcontext *context)                                                             \
    X(cuModuleLoadDataEx, CUmodule *module, const void *ptx, unsigned count, unsigned *options,           \
      void **values)                                                                                      \
    X(cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name)                       \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, int *groups, CUfunction function, int threads,         \
      size_t shared_bytes)                                                                                \
    X(cuModuleUnload, CUmodule module)                                                                    \
    X(cuMemGetInfo_v2, size_t *free_bytes, size_t *all_bytes)                                             \
    X(cuMemAlloc_v2, CUdeviceptr *memory, size_t bytes)                                                   \
    X(cuMemFree_v2, CUdeviceptr memory)                                                                   \
    X(cuMemHostAlloc, void **memory, size_t bytes, unsigned flags)                                        \
    X(cuMemFreeHost, void *memory)                                                                        \
    X(cuMemsetD8Async, CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)                \
    X(cuMemcpyHtoDAsync_v2, CUdeviceptr to, const void *from, size_t bytes, CUstream stream)              \
    X(cuMemcpyDtoHAsync_v2, void *to, CUdeviceptr from, size_t bytes, CUstream stream)                    \
    X(cuStreamCreateWithPriority, CUstream *stream, unsigned flags, int priority)                         \
    X(cuStreamDestroy_v2, CUstream stream)                                                                \
    X(cuStreamSynchronize, CUstream stream)                                                               \
    X(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags)                                  \
    X(cuEventCreate, CUevent *event, unsigned flags)                                                      \
    X(cuEventRecord, CUevent event, CUstream stream)                                                      \
    X(cuEventDestroy_v2, CUevent event)                                                                   \
    X(cuLaunchKernel, CUfunction function, unsigned groups_x, unsigned groups_y, unsigned groups_z,       \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, CUstream stream, \
      void **arguments, void **extra)

typedef struct {
#define DRIVER_FIELD(name, ...) unsigned (*(name))(__VA_ARGS__);
    DRIVER_CALLS(DRIVER_FIELD)
#undef DRIVER_FIELD
} Driver;
