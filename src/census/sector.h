/* The census cuts a universe into overlapping sectors of bounded size. Each sector answers for the lines
 * (rows or columns) in its middle. Its margin shows enough around them to judge the objects that begin there.
 * The sectors depend on the universe alone, so the counts cannot depend on which rank takes which. They only
 * share out the work: empty space in a sector is neither read nor looked at.
 *
 *     frame  fringe  margin       own lines       margin  fringe  frame
 *       |....|::::::::::::|#####################|::::::::::::|....|
 */
#pragma once

#include "bitmap.h"
#include "species.h"

#include "model/geometry.h"
#include "rule/stencil.h"

enum {
    WIDEST_OBJECT = 192,
    /* Cells that are further apart share no neighbour. A cluster is connected by steps of up to this. */
    CLUSTER_REACH = 2,
    /* The margin has room for an object, for its travel, and for the false signals that come in from where
     * the sector ends. */
    SECTOR_MARGIN = WIDEST_OBJECT + 2 * TRACED_GENERATIONS,
    /* The end of a sector cuts objects in two. The fringe keeps the small ones among them out of the
     * margin. */
    SECTOR_FRINGE = 16,
    LONGEST_WHOLE_SIDE = 2048,
    SECTOR_STRIDE = LONGEST_WHOLE_SIDE - 2 * SECTOR_MARGIN,
};

/* Where a sector lies along one axis. An axis that does not wrap has a frame: its first and last line are
 * dead for ever. */
typedef struct {
    int64_t origin;           /* where line 0 is in the universe */
    int32_t size;             /* in lines, with the frame */
    int32_t own_low, own_end; /* the lines that this sector answers for */
    bool wraps, is_cut;       /* an axis is cut if other sectors have the rest of it */
} SectorAxis;

typedef struct {
    const Universe *universe;
    const Stencil *stencil;
    int64_t max_period;            /* of the objects that are sought */
    unsigned foreign_orientations; /* see apgcode.h */
    Region all_cells; /* on the plane: their bounds, if they are so small that this is the only sector */
    SectorAxis down, across;
    uint64_t rows_per_cell; /* see inverse_of; a division for each cell would be slow */
    Bitmap state;
    Bitmap occupied;          /* a bit for each word of the state that may have a live cell */
    int64_t most_words;       /* in the state of any sector of the universe */
    const RegionReader *poll; /* see sector_poll; may be NULL */
} Sector;

typedef struct {
    CellIndex *at;
    int64_t count;
} CellList;

/* The first and last lines that hold a cell. */
typedef struct {
    int32_t top, left, bottom, right;
} BoundingBox;

typedef bool (*SectorVisit)(void *context, const Sector *sector, Error *error);

/* Collective. Takes this rank's share of the universe's sectors in turn, reads the state of each, and calls
 * `visit` if anything is alive there. The caller fills in those fields of `sector` that come before
 * `all_cells`. */
bool sectors_visit(Team *team, Sector sector, RegionReader reader, SectorVisit visit, void *context,
                   Error *error);

/* No sector of the universe has more rows or more columns. */
Extent sector_largest(const Universe *universe);

/* Whether over a third of the words of the sector's state have live cells. */
bool sector_is_crowded(const Sector *sector);

/* Reads an empty region, which gives the reader a chance to interrupt long work on one sector. */
bool sector_poll(const Sector *sector, Error *error);

/* Returns the box around some cells, of which there must be at least one. */
BoundingBox sector_box(const Sector *sector, CellList cells);

/* Whether a box is too wide to be judged. That can only be so along an axis that is cut into several
 * sectors. */
bool sector_box_is_too_wide(const Sector *sector, BoundingBox box);

/* Of all the sectors that show a box, one owns it: the one that answers for its top-left corner. */
bool sector_owns(const Sector *sector, BoundingBox box);

/* Where a cell of the sector is in the universe. */
Cell sector_locate(const Sector *sector, CellIndex cell);

/* The cell at that offset from another, or -1 if it is outside the sector. */
CellIndex sector_shift(const Sector *sector, CellIndex cell, Offset shift);

/* Makes an empty list with room for all cells of a sector, and for one more, so that a loop may write an item
 * before it decides to keep it. The room is not cleared, so it costs nothing until it is used. */
bool cell_list_create(CellList *list, int64_t most_cells, Error *error);

/* For qsort and bsearch on a list's items. */
int compare_cells(const void *a, const void *b);

static inline int64_t sector_area(const Sector *sector)
{
    return (int64_t)sector->down.size * sector->across.size;
}

static inline int64_t sector_words(const Sector *sector)
{
    return (sector_area(sector) + 63) >> 6;
}

/* 1 / width in units of 2^-63, rounded up. The error is far too small to change any cell's row. */
static inline uint64_t inverse_of(int64_t width)
{
    return (UINT64_C(1) << 63) / (uint64_t)width + 1;
}

static inline Offset sector_place(const Sector *sector, CellIndex cell)
{
    int32_t row =
        (int32_t)(__extension__(unsigned __int128)(2 * (uint64_t)cell) * sector->rows_per_cell >> 64);
    return (Offset){.column = cell - row * sector->across.size, .row = row};
}

static inline bool axis_is_frame(const SectorAxis *axis, int32_t line)
{
    return !axis->wraps && (line == 0 || line == axis->size - 1);
}

/* Whether the universe goes on beyond the sector's first or last line, without a seam. */
static inline bool axis_goes_on(const SectorAxis *axis, bool at_last_line)
{
    return (at_last_line ? axis->size - axis->own_end : axis->own_low) > SECTOR_MARGIN + SECTOR_FRINGE;
}

static inline BoundingBox box_widened(BoundingBox box, int32_t lines)
{
    return (BoundingBox){box.top - lines, box.left - lines, box.bottom + lines, box.right + lines};
}

static inline BoundingBox box_union(BoundingBox a, BoundingBox b)
{
    return (BoundingBox){(int32_t)min64(a.top, b.top), (int32_t)min64(a.left, b.left),
                         (int32_t)max64(a.bottom, b.bottom), (int32_t)max64(a.right, b.right)};
}

static inline bool boxes_overlap(BoundingBox a, BoundingBox b)
{
    return a.top <= b.bottom && b.top <= a.bottom && a.left <= b.right && b.left <= a.right;
}

static inline BoundingBox sector_cell_box(const Sector *sector, CellIndex cell)
{
    Offset at = sector_place(sector, cell);
    return (BoundingBox){at.row, at.column, at.row, at.column};
}

/* Whether a box comes within `lines` lines of those that the sector answers for. */
static inline bool sector_is_near(const Sector *sector, BoundingBox box, int32_t lines)
{
    BoundingBox own = {sector->down.own_low, sector->across.own_low, sector->down.own_end - 1,
                       sector->across.own_end - 1};
    return boxes_overlap(box, box_widened(own, lines));
}

/* Returns the cells of a word that lie in the sector's first or last `lines` rows or columns, or beyond its
 * end. */
static inline uint64_t sector_edge_cells(const Sector *sector, int64_t word, int64_t lines)
{
    Offset at = sector_place(sector, (CellIndex)(64 * word));
    int64_t rows = sector->down.size, width = sector->across.size;
    if (at.row >= lines && at.row < rows - lines && at.column >= lines && at.column + 64 <= width - lines)
        return 0;
    uint64_t inner = 0;
    for (int64_t row = at.row, first = -at.column; first < 64; row++, first += width)
        inner |= row >= lines && row < rows - lines ? bit_range(first + lines, first + width - lines) : 0;
    return ~inner;
}

enum { AROUND = 9, CENTRE = 4 };

/* How many lines lie between a box and the nearest end of the sector. */
static inline int64_t sector_clearance(const Sector *sector, BoundingBox box)
{
    return min64(min64(box.top, sector->down.size - 1 - box.bottom),
                 min64(box.left, sector->across.size - 1 - box.right));
}

/* As sector_around, for a cell that is not in the first or last lines. */
static inline void cells_around(CellIndex cell, CellIndex width, CellIndex around[AROUND])
{
#pragma GCC unroll 9
    for (int i = 0; i < AROUND; i++)
        around[i] = cell + (i / 3 - 1) * width + i % 3 - 1;
}

/* Lists the 3 x 3 cells around one, in the order of the bits that index Stencil.next. On a tiny torus they
 * need not differ. Returns false for a cell of the frame. */
static inline bool sector_around(const Sector *sector, CellIndex cell, CellIndex around[AROUND])
{
    Offset at = sector_place(sector, cell);
    int32_t rows = sector->down.size, columns = sector->across.size;
    if (at.row > 0 && at.row < rows - 1 && at.column > 0 && at.column < columns - 1) {
        cells_around(cell, columns, around);
        return true;
    }
    int32_t up = at.row == 0 ? (rows - 1) * columns : -columns;
    int32_t down = at.row == rows - 1 ? (1 - rows) * columns : columns;
    int32_t left = at.column == 0 ? columns - 1 : -1, right = at.column == columns - 1 ? 1 - columns : 1;
    const CellIndex middles[] = {cell + up, cell, cell + down};
    for (int64_t i = 0; i < 3; i++) {
        around[3 * i] = middles[i] + left;
        around[3 * i + 1] = middles[i];
        around[3 * i + 2] = middles[i] + right;
    }
    return !axis_is_frame(&sector->down, at.row) && !axis_is_frame(&sector->across, at.column);
}
