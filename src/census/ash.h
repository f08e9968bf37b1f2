/* Finds the small still lifes and oscillators of period 2 that stand apart from everything else. A soup's ash
 * is almost nothing but those, and they can be counted without being traced. */
#pragma once

#include "isolation.h"
#include "species.h"

typedef struct AshShape AshShape;
typedef struct AshObject AshObject;

typedef struct {
    Extent largest_window;
    Bitmap cells;    /* those of the ash, in either phase */
    Bitmap next;     /* the generation after the window's state */
    Bitmap active;   /* the cells that differ between generations 0 and 2 */
    Bitmap unjudged; /* the ash whose shape has not been looked up yet */
    CellList flood;
    AshShape *shapes; /* those met so far, in any window */
    AshObject *objects;
    int64_t shape_count, shape_room, object_count, object_room;
} Ash;

/* Pass it to ash_free also after a failure. */
bool ash_create(Ash *ash, Extent largest_window, Error *error);
void ash_free(Ash *ash);

/* Sets `ash->cells`. These repeat every two generations for as long as no other cell comes within two cells
 * of them, and at first there is none. */
bool ash_find(Ash *ash, const Window *window, Isolation *isolation, Error *error);

/* Takes out the ash that the active cells could reach while they are traced, except across a seam. */
void ash_retreat(Ash *ash, const Window *window);

/* Adds the ash's objects that the window owns to the list. */
bool ash_count(Ash *ash, SpeciesList *species, Error *error);
