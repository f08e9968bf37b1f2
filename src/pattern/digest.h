/* A pattern's digest is a hash by which a restart knows that the pattern is still the same. It is made
 * from the sum of R^row * C^column over the live cells, modulo the prime 2^61-1, for two constants R and
 * C. That sum does not depend on the order of the cells, and a long run or a macrocell node adds to it
 * without being expanded. Saved states store the digest, so the constants never change. */
#pragma once

#include "pattern/info.h"

/* Entry [i][b] answers for the value b in byte i of a word. */
typedef struct {
    uint64_t entries[8][256];
} ByteTable;

/* Each pattern has its own, so that threads share nothing. */
typedef struct {
    ByteTable row_powers, column_powers, bit_sums;
    uint64_t series_factor; /* 1 / (C - 1), which sums the geometric series of a run */
} DigestTables;

/* The tables start as {0}. */
void digest_prepare(DigestTables *tables);

/* A dying cell counts as a live one in a row that no pattern has. */
static inline uint64_t digest_row(uint64_t row, int state)
{
    return row + ((uint64_t)(state - 1) << 32);
}

uint64_t digest_add(uint64_t a, uint64_t b);

/* The sum for the cells of a word, and for a run of `length` live cells. Both start at row 0 and column 0. */
uint64_t digest_of_bits(const DigestTables *tables, uint64_t bits);
uint64_t digest_of_run(const DigestTables *tables, int64_t length);

/* Given the sum for some cells, these return the sum after the cells have moved down and right, or up and
 * left. */
uint64_t digest_moved(const DigestTables *tables, uint64_t sum, uint64_t rows, uint64_t columns);
uint64_t digest_moved_back(const DigestTables *tables, uint64_t sum, uint64_t rows, uint64_t columns);

/* Joins the sum, taken from the top-left cell of the box, with the box and the position. */
uint64_t digest_finish(uint64_t sum, const PatternInfo *info);
