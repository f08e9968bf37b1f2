/* The kernel's build for AArch64's NEON. build.h says what each definition means. */
#include "builds.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define KERNEL kernel_neon
#define KERNEL_NAME "neon"
#define KERNEL_MACHINE MACHINE_NEON

#include "word_pair.h"

#define vec_bit_select(condition, if_set, if_clear) \
    ((Vec)vbslq_u64((uint64x2_t)(condition), (uint64x2_t)(if_set), (uint64x2_t)(if_clear)))

enum { POPCOUNT_IS_CHEAP = 0 };

INLINE Vec popcount_add(Vec sum, Vec bits)
{
    return sum + (Vec)vcntq_u8((uint8x16_t)bits);
}

INLINE Vec popcount_words(Vec sum)
{
    return (Vec)vpaddlq_u32(vpaddlq_u16(vpaddlq_u8((uint8x16_t)sum)));
}

#include "build.h"
#endif
