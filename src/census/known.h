/* Finds the objects of a sector that the table of shapes knows, and that stand apart from everything else.
 * They are the ash, which is small still lifes and oscillators of period 2, and the small ships that meet
 * nothing. A settled soup is almost nothing but those, and they can be counted without being traced. */
#pragma once

#include "evolution.h"
#include "shapes.h"

/* A piece of ash or a ship that was found. Both are placed in the sector's rows and columns. `cell` is any
 * one of the object's cells, by which it can be found in the bitmaps. */
typedef struct {
    KnownShape *shape;
    CellIndex corner, cell;
} KnownAsh;

typedef struct {
    Placed placed;
    CellIndex cell;
    BoundingBox swept; /* in its first period */
    bool is_traced;    /* it may meet something, or be part of something larger */
} KnownShip;

/* A piece of ash, and what the table says of it. */
typedef struct {
    uint64_t phases[2]; /* its cells in generations 0 and 1, with a byte for each row */
    KnownShape *shape;  /* of the first phase, or NULL if the piece is no object by itself */
    Offset corner;      /* of that shape */
} AshPiece;

enum { RECENT_PIECES = 256 };

typedef struct {
    AshPiece pieces[RECENT_PIECES]; /* a cache in front of the table, indexed by a hash of the phases */
    Shapes shapes;
    KnownAsh *ash;
    KnownShip *ships;
    BoundingBox *activity; /* the boxes where something happens that the table cannot predict */
    int64_t ash_count, ash_room, ship_count, ship_room, activity_count, activity_room;

    /* The bitmaps have the cells of the first three generations. */
    Bitmap ash_cells;
    Bitmap aside;    /* the known ships, and clusters that cannot matter to this sector */
    Bitmap unjudged; /* the ash whose shape has not been looked up yet */
    Bitmap used;     /* a bit for each word in which those three may have a cell */
    int64_t most_words;
    CellList flood;
    Pages memory;
} Known;

/* Initialise it as {0} first. It serves every sector of the same universe. Call known_free after a failure
 * too. */
bool known_create(Known *known, const Sector *sector, Error *error);
void known_free(Known *known);

/* Sorts the sector's cells into known objects and others. It starts the evolution with the sector's state. If
 * there is any activity, the evolution is left at generation TRACED_GENERATIONS, without the known ships. */
bool known_find(Known *known, const Sector *sector, Evolution *evolution, Error *error);

/* The live cells in a word of the state that are left to be traced. */
static inline uint64_t known_others(const Known *known, const Sector *sector, CellIndex word)
{
    return bitmap_words(sector->state)[word] & ~bitmap_words(known->aside)[word] &
           ~bitmap_words(known->ash_cells)[word];
}

typedef bool (*KnownVisit)(void *context, const Sector *sector, Placed object, Error *error);

/* Visits the known objects that the sector owns. */
bool known_visit(const Known *known, const Sector *sector, KnownVisit visit, void *context, Error *error);
