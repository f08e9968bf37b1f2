/* All that the kernels use of the device. CUDA and HIP differ only in how they spell a shuffle and a gate.
 * The tests bring their own form of these, and so run the kernels as plain C. */
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
/* Random123 sees to these only under nvcc. */
#define R123_CUDA_DEVICE __host__ __device__
#define R123_USE_SSE 0
#endif
#include <stdint.h>

#define DEVICE static __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)

/* A shuffle from a lane that does not exist gives a lane its own value. For each bit of its inputs, GATE
 * gives bit 4a + 2b + c of its table. */
#ifdef __HIP__
#define from_lane_before(value) __shfl_up(value, 1, 32)
#define from_later_lane(value, distance) __shfl_down(value, distance, 32)
#define GATE(result, a, b, c, table) ((result) = gate_by_table(a, b, c, table))
#else
#define from_lane_before(value) __shfl_up_sync(~0U, value, 1)
#define from_later_lane(value, distance) __shfl_down_sync(~0U, value, distance)
#define GATE(result, a, b, c, table) \
    asm("lop3.b32 %0, %1, %2, %3, " #table ";" : "=r"(result) : "r"(a), "r"(b), "r"(c))
#endif

/* The gates of any rule but Life are known only at run time. ptx.c writes them in place of the word GATES. */
#define CIRCUIT_GATES(result, cells)                                                           \
    asm("{ .reg .b32 cell<9>, next;\n"                                                         \
        "mov.b32 cell0, %1; mov.b32 cell1, %2; mov.b32 cell2, %3;\n"                           \
        "mov.b32 cell3, %4; mov.b32 cell4, %5; mov.b32 cell5, %6;\n"                           \
        "mov.b32 cell6, %7; mov.b32 cell7, %8; mov.b32 cell8, %9;\n"                           \
        "GATES\n"                                                                              \
        "mov.b32 %0, next; }"                                                                  \
        : "=r"(result)                                                                         \
        : "r"((cells)[0]), "r"((cells)[1]), "r"((cells)[2]), "r"((cells)[3]), "r"((cells)[4]), \
          "r"((cells)[5]), "r"((cells)[6]), "r"((cells)[7]), "r"((cells)[8]))
