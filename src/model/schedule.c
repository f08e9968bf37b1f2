/* With N per decade, the generations are the powers round(10^(k/N)), and they must be the same on every
 * machine. So libm is trusted to twelve digits only. Where those leave the rounding in doubt, as they always
 * do above 10^12, the power is computed in integers, to 35 digits.
 *
 * Up to generation N / ln 10 the powers lie less than 1 apart, so that every generation is due. Beyond it no
 * two powers round to the same generation. The tests check all this for every N and k. */
#include "schedule.h"

#include "base/arithmetic.h"

#include <math.h>

/* A number below 16, with 124 bits after the point. */
__extension__ typedef unsigned __int128 Fixed;

static const Fixed ONE = (Fixed)1 << 124;
static const Fixed LN_10 = (Fixed)0x24D763776AAA2B05U << 64 | 0xBA95B58AE0B4C28AU;

static Fixed times(Fixed a, Fixed b)
{
    Fixed a_high = a >> 64, a_low = (uint64_t)a, b_high = b >> 64, b_low = (uint64_t)b;
    return (a_high * b_high << 4) + (a_high * b_low >> 60) + (a_low * b_high >> 60);
}

static int64_t exact_power(int64_t per_decade, int64_t k)
{
    enum { TERMS = 44 }; /* of the exponential series; the next is below the last bit */
    Fixed exponent = LN_10 / (Fixed)per_decade * (Fixed)(k % per_decade), mantissa = ONE, decade = 1;
    for (unsigned term = TERMS; term > 0; term--)
        mantissa = ONE + times(exponent, mantissa) / term;
    for (int64_t i = 0; i < k / per_decade; i++)
        decade *= 10;
    return (int64_t)((times(mantissa, decade << 64) + (UINT64_C(1) << 63)) >> 64);
}

/* The members of a study ask the same few questions again and again, and for a tiny member, answering them
 * would take longer than its generations. So each thread remembers its latest answers. */
enum { MEMOS = 251 };

typedef struct {
    int64_t per_decade, argument, answer;
} Memo;

static int64_t recall(Memo memos[MEMOS], int64_t (*function)(int64_t, int64_t), int64_t per_decade,
                      int64_t argument)
{
    Memo *memo = &memos[(uint64_t)argument % MEMOS];
    if (memo->per_decade != per_decade || memo->argument != argument)
        *memo = (Memo){per_decade, argument, function(per_decade, argument)};
    return memo->answer;
}

static int64_t compute_power(int64_t per_decade, int64_t k)
{
    if (k > 18 * per_decade)
        return INT64_MAX;
    double value = pow(10, (double)k / (double)per_decade), nearest = floor(value + 0.5);
    return fabs(value - nearest) + 1e-12 * value < 0.5 ? (int64_t)nearest : exact_power(per_decade, k);
}

static int64_t power(int64_t per_decade, int64_t k)
{
    static _Thread_local Memo memos[MEMOS];
    return recall(memos, compute_power, per_decade, k);
}

/* The first k whose power lies beyond the generation. The logarithm only says where to start looking. */
static int64_t find_first_beyond(int64_t per_decade, int64_t generation)
{
    generation = min64(generation, MAX_GENERATION);
    int64_t k = max64(0, (int64_t)((double)per_decade * log10((double)generation + 0.5)));
    while (power(per_decade, k) <= generation)
        k++;
    return k;
}

static int64_t first_beyond(int64_t per_decade, int64_t generation)
{
    static _Thread_local Memo memos[MEMOS];
    return recall(memos, find_first_beyond, per_decade, generation);
}

/* N / ln 10: all generations up to this one are due. */
static int64_t last_crowded(int64_t per_decade)
{
    return per_decade * 434294 / 1000000;
}

bool falls_due(int64_t generation, int64_t every)
{
    return every != NEVER && schedule_next(every, generation - 1) == generation;
}

int64_t schedule_next(int64_t every, int64_t generation)
{
    if (every < 0 && generation >= 0)
        return power(-every, first_beyond(-every, generation));
    return schedule_at(every, schedule_count(every, generation));
}

int64_t schedule_count(int64_t every, int64_t generation)
{
    if (every == NEVER || generation < 0)
        return 0;
    if (every > 0)
        return saturating_add(generation / every, 1);
    int64_t crowded = last_crowded(-every);
    if (generation <= crowded)
        return generation + 1;
    return crowded + 1 + first_beyond(-every, generation) - first_beyond(-every, crowded);
}

int64_t schedule_at(int64_t every, int64_t index)
{
    if (every >= 0)
        return every == NEVER ? INT64_MAX : saturating_multiply(index, every);
    int64_t crowded = last_crowded(-every);
    if (index <= crowded)
        return index;
    return power(-every, saturating_add(first_beyond(-every, crowded), index - crowded - 1));
}
