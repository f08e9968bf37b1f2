/* The characters and colours of each style of the terminal. */
#include "glyphs.h"

#include <math.h>
#include <string.h>

Extent glyphs_tiles(Glyphs glyphs)
{
    static const Extent tiles[] = {[GLYPHS_ASCII] = {1, 1},
                                   [GLYPHS_BLOCKS] = {2, 1},
                                   [GLYPHS_BRAILLE] = {4, 2},
                                   [GLYPHS_SHADES] = {2, 1}};
    return tiles[glyphs];
}

Extent glyphs_size(Glyphs glyphs, const Picture *picture)
{
    Extent each = glyphs_tiles(glyphs);
    Region tiles = picture->viewport.tiles;
    return (Extent){divide_up(tiles.rows, each.rows), divide_up(tiles.columns, each.columns)};
}

static int is_alive(const Picture *picture, int64_t row, int64_t column)
{
    Region tiles = picture->viewport.tiles;
    return row < tiles.rows && column < tiles.columns && picture->live[row * tiles.columns + column] > 0;
}

static int is_shown(const Picture *picture, int64_t row, int64_t column, bool shows_dying)
{
    return is_alive(picture, row, column) || (shows_dying && picture_age(picture, row, column) > 0);
}

typedef enum { FOREGROUND = 38, BACKGROUND = 48 } Ground;

/* The nearest in the terminal's cube of 6 x 6 x 6 colours. */
static void append_colour(Ground ground, float age, Text *text)
{
    unsigned index = 0;
    for (int shift = 16; shift >= 0; shift -= 8)
        index = 6 * index + ((colour_of_age(age) >> shift & 0xFF) + 25) / 51;
    text_printf(text, "\033[%d;5;%um", (int)ground, 16 + index);
}

/* Live cells keep the terminal's own colour, which an age of 0 stands for. */
static void append_coloured(const char *glyph, float age, float age_behind, Text *text)
{
    if (age > 0)
        append_colour(FOREGROUND, age, text);
    if (age_behind > 0)
        append_colour(BACKGROUND, age_behind, text);
    text_append(text, glyph, strlen(glyph));
    if (age > 0 || age_behind > 0)
        text_printf(text, "\033[m");
}

static void append_ascii(const Picture *picture, int64_t row, int64_t column, bool has_colours, Text *text)
{
    float age = picture_age(picture, row, column);
    const char *glyph = is_alive(picture, row, column) ? "#" : age > 0.5F ? "." : age > 0 ? "o" : " ";
    append_coloured(glyph, has_colours ? age : 0, 0, text);
}

/* If a character's two cells are shown and one is dying, that one is the background. */
static void append_block(const Picture *picture, int64_t row, int64_t column, bool has_colours, Text *text)
{
    static const char *const halves[] = {" ", "\xE2\x96\x80", "\xE2\x96\x84", "\xE2\x96\x88"};
    enum { UPPER = 1, LOWER = 2, BOTH = 3 };
    int shown =
        is_shown(picture, row, column, has_colours) + 2 * is_shown(picture, row + 1, column, has_colours);
    float upper = has_colours ? picture_age(picture, row, column) : 0;
    float lower = has_colours ? picture_age(picture, row + 1, column) : 0;
    if (shown == BOTH && lower > 0)
        append_coloured(halves[UPPER], upper, lower, text);
    else if (shown == BOTH && upper > 0)
        append_coloured(halves[LOWER], lower, upper, text);
    else
        append_coloured(halves[shown], upper + lower, 0, text);
}

/* A character has one colour, which is that of its youngest cell. */
static void append_braille(const Picture *picture, int64_t row, int64_t column, bool has_colours, Text *text)
{
    static const int bits[4][2] = {{0, 3}, {1, 4}, {2, 5}, {6, 7}}; /* the dots' bits, counted from U+2800 */
    int dots = 0;
    float youngest = 0;
    for (int down = 0; down < 4; down++)
        for (int across = 0; across < 2; across++)
            if (is_shown(picture, row + down, column + across, has_colours)) {
                float age = picture_age(picture, row + down, column + across);
                youngest = dots && youngest < age ? youngest : age;
                dots |= 1 << bits[down][across];
            }
    const char glyph[] = {'\xE2', (char)(0xA0 | dots >> 6), (char)(0x80 | (dots & 0x3F)), '\0'};
    append_coloured(dots ? glyph : " ", youngest, 0, text);
}

/* The square root spreads out the low densities that Life settles to. One live cell is never a blank. */
static void append_shade(const Picture *picture, int64_t row, int64_t column, Text *text)
{
    static const char shades[] = " .:-=+*#%@";
    enum { DARKEST = sizeof shades - 2 };
    double density = picture_density(picture, row, column);
    if (row + 1 < picture->viewport.tiles.rows)
        density = (density + picture_density(picture, row + 1, column)) / 2;
    text_append(text, &shades[min64(DARKEST, (int64_t)ceil(DARKEST * sqrt(density)))], 1);
}

void glyphs_append_line(Glyphs glyphs, const Picture *picture, int64_t line, bool has_colours, Text *text)
{
    Extent each = glyphs_tiles(glyphs);
    int64_t row = line * each.rows;
    for (int64_t column = 0; column < picture->viewport.tiles.columns; column += each.columns)
        if (glyphs == GLYPHS_ASCII)
            append_ascii(picture, row, column, has_colours, text);
        else if (glyphs == GLYPHS_BLOCKS)
            append_block(picture, row, column, has_colours, text);
        else if (glyphs == GLYPHS_BRAILLE)
            append_braille(picture, row, column, has_colours, text);
        else
            append_shade(picture, row, column, text);
}
