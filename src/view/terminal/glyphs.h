/* Turns a picture into characters. */
#pragma once

#include "base/text.h"
#include "view/picture.h"

/* The first three show single cells, and are also the terminal's first zoom levels. */
typedef enum { GLYPHS_ASCII, GLYPHS_BLOCKS, GLYPHS_BRAILLE, GLYPHS_SHADES } Glyphs;

/* The tiles in one character. */
Extent glyphs_tiles(Glyphs glyphs);

/* The characters that the picture takes. */
Extent glyphs_size(Glyphs glyphs, const Picture *picture);

/* Appends one line of the picture in UTF-8, with no line end. Without colours, only GLYPHS_ASCII shows
 * dying cells. */
void glyphs_append_line(Glyphs glyphs, const Picture *picture, int64_t line, bool has_colours, Text *text);
