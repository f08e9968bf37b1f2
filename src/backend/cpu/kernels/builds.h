/* Lists the builds of the kernel, and finds those that this CPU can run. Each build is one file that defines
 * a vector type and a few operations on it, and then includes build.h. */
#pragma once

#include "backend/cpu/simd/kernel.h"

#define INLINE static inline __attribute__((always_inline))

/* Marks a function whose loop needs all the registers, and so must not be inlined. The fixed alignment keeps
 * its speed from changing when other code changes. */
#define INNER_LOOP static __attribute__((noinline, aligned(64)))

extern const Kernel kernel_avx512_popcount, kernel_avx512, kernel_avx2, kernel_neon, kernel_portable;

enum { MAX_KERNELS = 4 };

/* Fills in the builds that this CPU can run, with the fastest first, and returns their number. Several builds
 * may have the same name. */
static inline int kernels_available(const Kernel *kernels[MAX_KERNELS])
{
    int count = 0;
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
                __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (avx512 && __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("avx512vbmi2"))
        kernels[count++] = &kernel_avx512_popcount;
    if (avx512)
        kernels[count++] = &kernel_avx512;
    if (avx2)
        kernels[count++] = &kernel_avx2;
#elif defined(__aarch64__)
    kernels[count++] = &kernel_neon;
#endif
    kernels[count++] = &kernel_portable;
    return count;
}
