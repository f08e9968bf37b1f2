/* Sums the cells as 32-bit words, each multiplied by a key for its column and a key for its row. */
#include "model/checksum.h"

#include "base/arithmetic.h"
#include "base/bits.h"
#include "model/chance.h"
#include "model/spelling.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { WORD_BYTES = 4, BATCH_WORDS = 1024 };

typedef struct {
    uint32_t lows[BATCH_WORDS], highs[BATCH_WORDS];
} Keys;

FOR_EACH_CPU static CellSum sum_words(const uint8_t *bytes, const Keys *keys, int64_t count)
{
    uint64_t lows = 0, population = 0;
    uint32_t word = 0, highs = 0;
    /* Vector units multiply only 32 bits by 32, so the keys go in halves. */
    for (int64_t k = 0; k < count; k++) {
        memcpy(&word, bytes + WORD_BYTES * k, sizeof word);
        lows += (uint64_t)word * keys->lows[k];
        highs += word * keys->highs[k];
    }
#pragma GCC unroll 4
    for (int64_t k = 0; k < count / 2; k++) {
        uint64_t pair;
        memcpy(&pair, bytes + sizeof pair * k, sizeof pair);
        population += __builtin_popcountll(pair);
    }
    return (CellSum){lows + ((uint64_t)highs << 32), population + (count % 2 ? __builtin_popcount(word) : 0)};
}

void checksum_add(CellSum *total, const uint8_t *bytes, int64_t row, int64_t rows, int64_t first_byte,
                  int64_t width)
{
    Keys keys;
    uint8_t padded[WORD_BYTES * BATCH_WORDS];
    for (int64_t done = 0; done < width;) {
        int64_t first_word = (first_byte + done) / WORD_BYTES, lead = (first_byte + done) % WORD_BYTES;
        int64_t length = min64(width - done, (int64_t)sizeof padded - lead);
        int64_t words = divide_up(lead + length, WORD_BYTES);
        bool whole_words = length == WORD_BYTES * words;
        for (int64_t k = 0; k < words; k++) {
            uint64_t key = mix64(2 * (uint64_t)(first_word + k)) | 1;
            keys.lows[k] = (uint32_t)key;
            keys.highs[k] = (uint32_t)(key >> 32);
        }
        memset(padded, 0, (size_t)(WORD_BYTES * words));
        for (int64_t r = 0; r < rows; r++) {
            const uint8_t *source = bytes + r * width + done;
            if (!whole_words)
                memcpy(padded + lead, source, (size_t)length);
            CellSum part = sum_words(whole_words ? source : padded, &keys, words);
            total->sum += part.sum * (mix64(2 * (uint64_t)(row + r) + 1) | 1);
            total->population += part.population;
        }
        done += length;
    }
}

/* Bitplane p of row r counts as row r + p * 2^32, which no universe has. */
void checksum_add_bitplane(CellSum *total, const uint8_t *bytes, Region region, int bitplane)
{
    CellSum part = {0};
    checksum_add(&part, bytes, region.row + ((int64_t)bitplane << 32), region.rows, region.column / 8,
                 divide_up(region.columns, 8));
    total->sum += part.sum;
    total->population += bitplane ? 0 : part.population;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix64(hash ^ (unsigned char)*text);
    return hash;
}

ShortText checksum_text(CellSum total, int64_t generation, const Universe *universe)
{
    char description[2 * sizeof(Spelling) + 128];
    (void)snprintf(description, sizeof description, "%" PRId64 " %" PRId64 " %" PRId64 " %s %s %s",
                   generation, universe->rows, universe->columns, boundary_name(universe->boundary),
                   rule_spelling(&universe->rule).text, neighbourhood_spelling(&universe->neighbours).text);
    uint64_t hash = hash_text(total.sum, description);
    const Chance *chance = &universe->chance;
    if (chance_matters(chance)) {
        (void)snprintf(description, sizeof description, " %" PRIu64 " %" PRIu64 " %" PRIu64,
                       chance_threshold(chance_update_probability(chance)), chance_threshold(chance->noise),
                       chance->seed);
        hash = hash_text(hash, description);
    }
    for (int which = 0; which < CASES; which++)
        if (chance_draws_case(chance, which))
            hash = hash_text(hash, short_text(" %s=%" PRIu64, case_name(which).text,
                                              chance_threshold(chance->of_case[which]))
                                       .text);
    return short_text("%016" PRIx64, hash);
}
