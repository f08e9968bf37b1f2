/* Hensel's letters, and the symmetries of 3 x 3 cells. In an octal constant, each digit is a row of cells. */
#include "model/nine_cells.h"

#include <assert.h>
#include <string.h>

enum { NEIGHBOURS_OF_NINE = CELLS_MOORE & ~MIDDLE_OF_NINE };

/* Alan Hensel's notation, for up to four neighbours. Above that, a letter describes the dead neighbours. */
static const struct {
    char letters[MOST_LETTERS + 1];
    short examples[MOST_LETTERS];
} NOTATION[] = {
    {"", {0}},
    {"ce", {0001, 0002}},
    {"aceikn", {0003, 0005, 0012, 0050, 0041, 0104}},
    {"aceijknqry", {0013, 0105, 0052, 0007, 0016, 0142, 0015, 0106, 0051, 0141}},
    {"aceijknqrtwyz", {0017, 0505, 0252, 0055, 0152, 0143, 0107, 0146, 0053, 0151, 0116, 0145, 0154}},
};

const char *hensel_letters(int count)
{
    return NOTATION[count <= 4 ? count : 8 - count].letters;
}

int hensel_example(int count, char letter)
{
    const char *letters = hensel_letters(count), *found = *letters ? strchr(letters, letter) : letters;
    assert(found);
    return count <= 4 ? NOTATION[count].examples[found - letters]
                      : NOTATION[8 - count].examples[found - letters] ^ NEIGHBOURS_OF_NINE;
}

int upside_down(int block)
{
    return (block & 0070) | block >> 6 | (block & 0007) << 6;
}

static int transposed(int block)
{
    return (block & 0421) | (block & 0042) << 2 | (block & 0210) >> 2 | (block & 0004) << 4 |
           (block & 0100) >> 4;
}

/* Two reflections in turn lead through all eight orientations. */
static int least_orientation(int block)
{
    int least = block;
    for (int i = 1; i < 8; i++) {
        block = i % 2 ? upside_down(block) : transposed(block);
        least = block < least ? block : least;
    }
    return least;
}

char hensel_letter(int block)
{
    int least = least_orientation(block & NEIGHBOURS_OF_NINE), count = __builtin_popcount((unsigned)least);
    const char *letter = hensel_letters(count);
    while (*letter && least_orientation(hensel_example(count, *letter)) != least)
        letter++;
    return *letter;
}

bool map_is_isotropic(const bool map[BLOCKS_OF_NINE])
{
    for (int block = 0; block < BLOCKS_OF_NINE; block++)
        if (map[block] != map[upside_down(block)] || map[block] != map[transposed(block)])
            return false;
    return true;
}

int map_cells_used(const bool map[BLOCKS_OF_NINE])
{
    int used = 0;
    for (int place = 1; place < BLOCKS_OF_NINE; place *= 2)
        for (int block = 0; block < BLOCKS_OF_NINE; block++)
            if (map[block] != map[block ^ place])
                used |= place;
    return used;
}

int map_block(int cells, int entry)
{
    int block = 0;
    for (int place = BLOCKS_OF_NINE / 2; place; place /= 2)
        if (cells & place) {
            block |= entry % 2 ? place : 0;
            entry /= 2;
        }
    return block;
}
