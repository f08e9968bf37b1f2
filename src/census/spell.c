/* Spells a whole pattern as one object. */
#include "census.h"

#include "apgcode.h"
#include "base/words.h"

#include <stdlib.h>

_Static_assert((int)APGCODE_SIZE <= (int)WHOLE_CODE_SIZE, "room for any code");

typedef struct {
    RegionReader reader;
    Region area;
    Object object;
    char *code;
} WholePattern;

static bool read_area(void *context, Region region, uint64_t *cells, int64_t pitch, Error *error)
{
    const WholePattern *whole = context;
    return whole->reader.read(whole->reader.context,
                              region_moved(region, whole->area.row, whole->area.column), cells, pitch, error);
}

static bool spell_sector(void *context, const Sector *sector, Error *error)
{
    WholePattern *whole = context;
    CellList *cells = &whole->object.cells;
    CellIndex area = (CellIndex)sector_area(sector);
    Isolation isolation;
    bool ok = isolation_create(&isolation, sector, error) && cell_list_create(cells, area, error);
    for (CellIndex cell = 0; ok && (cell = bitmap_next(sector->state, cell, area)) < area; cell++)
        cells->at[cells->count++] = cell;
    ok = ok && apgcode_of(&isolation, sector, &whole->object, whole->code, error);
    if (isolation.held_by_rows || isolation.held_by_columns || starts_with(whole->code, "ov_"))
        *whole->code = '\0';
    isolation_free(&isolation);
    free(cells->at);
    return ok;
}

/* The pattern is put in a box that is a single sector, with as much room as it can use in one period. */
bool census_spell(Team *team, const Stencil *stencil, RegionReader reader, Region bounds, int period,
                  bool moves, char code[WHOLE_CODE_SIZE], Error *error)
{
    *code = '\0';
    if (max64(bounds.rows, bounds.columns) > WIDEST_OBJECT)
        return true;
    int64_t margin = min64(period, (LONGEST_WHOLE_SIDE - WIDEST_OBJECT) / 2);
    Region area = region_widened(bounds, (Extent){margin, margin});
    WholePattern whole = {reader, area, {.period = period, .shift.row = moves}, code};
    Universe box = {.rows = area.rows, .columns = area.columns, .boundary = BOUNDARY_DEAD};
    Sector sector = {&box, stencil, .foreign_orientations = apgcode_foreign_orientations(stencil)};
    return sectors_visit(team, sector, (RegionReader){.read = read_area, .context = &whole}, spell_sector,
                         &whole, error);
}
