/* Compiles only if backend/cuda/driver.h agrees with NVIDIA's own header. Without that it checks nothing, and
 * test_cuda_build.py is what compiles it with it. */
#include "backend/cuda/driver.h"

#ifdef WITH_CUDA_HEADER
#include <cuda.h>

/* The header turns the name of a call into that of its latest version, which is the one to look up. */
#define EXPANDED(name) SPELT(name)
#define SPELT(name) #name
#define CHECK(name, ...)                                                                                    \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), unsigned(__VA_ARGS__)), #name "'s type"); \
    _Static_assert(sizeof #name == sizeof EXPANDED(name), #name " has a later version");
DRIVER_CALLS(CHECK)

#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
SAME(DRIVER_SUCCESS, CUDA_SUCCESS);
SAME(DRIVER_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
SAME(DRIVER_MULTIPROCESSOR_COUNT, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME(DRIVER_MEMORY_CLOCK_RATE, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
SAME(DRIVER_MEMORY_BUS_WIDTH, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH);
SAME(DRIVER_ERROR_LOG, CU_JIT_ERROR_LOG_BUFFER);
SAME(DRIVER_ERROR_LOG_SIZE, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
SAME(DRIVER_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING);
SAME(DRIVER_EVENT_DISABLE_TIMING, CU_EVENT_DISABLE_TIMING);
#endif
