/* The kernel's build for any CPU. It uses no intrinsics, so the compiler maps pairs of words to whatever
 * instructions the CPU's baseline has. */
#include "builds.h"

#define KERNEL kernel_portable
#define KERNEL_NAME "portable"
#define KERNEL_MACHINE MACHINE_NONE

#include "word_pair.h"

enum { POPCOUNT_IS_CHEAP = 0 };

INLINE Vec popcount_add(Vec sum, Vec bits)
{
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return sum + ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FU);
}

INLINE Vec popcount_words(Vec sum)
{
    sum = (sum & 0x00FF00FF00FF00FFU) + (sum >> 8 & 0x00FF00FF00FF00FFU);
    sum += sum >> 16;
    return (sum + (sum >> 32)) & 0xFFFFU;
}

#include "build.h"
