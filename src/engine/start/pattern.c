/* Opens start.pattern, and finds where in the universe it goes. */
#include "engine/start.h"

#include "model/spelling.h"
#include "stoppable.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

void start_pattern_from_state(StartPattern *pattern, const SavedState *state)
{
    pattern->kind = PATTERN_STATE;
    pattern->state = *state;
    pattern->population = (int64_t)state->sum.population;
    Extent size = {state->universe.rows, state->universe.columns};
    pattern->size = (Extent){state->box.rows, state->box.columns};
    pattern->digest = mix64(mix64(mix64(state->sum.sum) ^ (uint64_t)size.rows) ^ (uint64_t)size.columns);
}

double start_density(const StartPattern *pattern, const Settings *settings)
{
    double cells = (double)settings->universe.rows * (double)settings->universe.columns;
    double area = (double)pattern->size.rows * (double)pattern->size.columns;
    if (settings->start.density > 0 || 4 * area <= cells)
        return settings->start.density;
    return fmin(1, (double)pattern->population / cells);
}

static bool open_state(StartPattern *pattern, Team *team, const char *value, const StateFormat *format,
                       Error *error)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s", value ? value : "");
    team_broadcast(team, path, sizeof path);
    TRY(format->open(team, path, &pattern->state, error));
    pattern->format = format;
    start_pattern_from_state(pattern, &pattern->state);
    return true;
}

static bool is_hdf5_file(const char *path)
{
    struct stat status;
    char start[4];
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool is_hdf5 = file && fread(start, sizeof start, 1, file) == 1 && starts_as_hdf5(start);
    if (file)
        (void)fclose(file);
    return is_hdf5;
}

/* Sets the error for an HDF5 file that was given to the readers of text patterns. That happens if this
 * library does not read HDF5, or if a passing error hid the file's signature. */
static bool explain_state(const char *path, const StateFormat *format, Error *error)
{
    if (format)
        return fail(error, "pattern %s: the start of this HDF5 file could not be read; try again",
                    pattern_label(path).text);
    return refuse(
        error,
        "pattern %s is a saved state, and this library does not read HDF5. In C, use life_mpi_create "
        "from <life_mpi.h>; in Python, use Simulation.load",
        pattern_label(path).text);
}

static bool open_text(StartPattern *pattern, const char *value, const StateFormat *format, const Log *log,
                      Error *error)
{
    pattern->text = pattern_open(value, log, error);
    if (!pattern->text)
        return !pattern_is_inline(value) && error->status == STATUS_BAD_INPUT && is_hdf5_file(value) &&
               explain_state(value, format, error);
    const PatternInfo *info = pattern_info(pattern->text);
    pattern->size = (Extent){info->rows, info->columns};
    pattern->population = info->population;
    pattern->digest = info->digest;
    return true;
}

bool start_pattern_open(StartPattern *pattern, Team *team, const char *value, const StateFormat *format,
                        const Log *log, Error *error)
{
    *pattern = (StartPattern){.kind = PATTERN_ABSENT};
    if (value)
        pattern->kind =
            format && !pattern_is_inline(value) && format->recognises(value) ? PATTERN_STATE : PATTERN_TEXT;
    team_broadcast(team, &pattern->kind, sizeof pattern->kind);
    if (format && pattern->kind == PATTERN_STATE)
        return open_state(pattern, team, value, format, error);
    Stoppable reading;
    stoppable_begin(&reading, team);
    TRY(stoppable_end(&reading, !value || open_text(pattern, value, format, log, error), error));
    team_broadcast(team, &pattern->size, sizeof pattern->size);
    team_broadcast(team, &pattern->population, sizeof pattern->population);
    return true;
}

bool start_pattern_adopt_digest(StartPattern *pattern, uint64_t digest)
{
    if (pattern->text && pattern_adopt_digest(pattern->text, digest))
        pattern->digest = digest;
    return pattern->digest == digest;
}

void start_pattern_close(StartPattern *pattern)
{
    pattern_close(pattern->text);
    if (pattern->format)
        pattern->format->close(&pattern->state);
    pattern->text = NULL;
    pattern->format = NULL;
}

/* Returns where a pattern starts along one axis. `setting` is start.row or start.column. `own_offset` is the
 * position that the file states, from the middle of the universe, or NULL. The last two are lengths. */
static int64_t corner_on_axis(int64_t setting, const int64_t *own_offset, int64_t universe, int64_t pattern)
{
    if (setting != CENTRED)
        return setting;
    return universe / 2 + (own_offset ? clamp64(*own_offset, INT64_MIN / 2, INT64_MAX / 2) : -(pattern / 2));
}

static Cell corner_in_box(const Settings *settings, Extent size, const Cell *own)
{
    const Universe *universe = &settings->universe;
    return (Cell){
        corner_on_axis(settings->start.row, own ? &own->row : NULL, universe->rows, size.rows),
        corner_on_axis(settings->start.column, own ? &own->column : NULL, universe->columns, size.columns)};
}

/* Places a pattern on the plane. `own` is the position that its file states, or NULL. A pattern that has just
 * the box's size fills the box, whatever its file states. A saved state of the plane stays where it was. */
static bool place_on_plane(StartPattern *pattern, const Settings *settings, const Cell *own, Error *error)
{
    const Universe *universe = &settings->universe;
    Extent size = pattern->size;
    if (size.rows == universe->rows && size.columns == universe->columns)
        own = NULL;
    Region saved = pattern->state.box;
    Cell kept = {saved.row - PLANE_ORIGIN - universe->rows / 2,
                 saved.column - PLANE_ORIGIN - universe->columns / 2};
    Cell corner =
        corner_in_box(settings, size, pattern->state.universe.boundary == BOUNDARY_OPEN ? &kept : own);
    pattern->corner = (Cell){PLANE_ORIGIN + corner.row, PLANE_ORIGIN + corner.column};
    return region_holds(universe_limits(universe),
                        (Region){pattern->corner.row, pattern->corner.column, size.rows, size.columns}) ||
           refuse(error,
                  "start.pattern %s, of %" PRId64 " rows x %" PRId64 " columns, does not fit at row %" PRId64
                  ", column %" PRId64 ": the plane's rows and columns go from -2^30 to 2^30",
                  pattern_label(settings->start.pattern).text, size.rows, size.columns, corner.row,
                  corner.column);
}

bool start_pattern_place(StartPattern *pattern, const Settings *settings, Error *error)
{
    if (pattern->kind == PATTERN_ABSENT)
        return true;
    const Universe *universe = &settings->universe;
    Extent size = pattern->size;
    Excerpt label = pattern_label(settings->start.pattern);
    if (universe->boundary != BOUNDARY_OPEN &&
        (size.rows > universe->rows || size.columns > universe->columns))
        return refuse(error,
                      "start.pattern %s has %" PRId64 " rows x %" PRId64
                      " columns, more than the universe's %" PRId64 " x %" PRId64
                      ". Raise universe.rows and universe.columns, or set universe.boundary=open",
                      label.text, size.rows, size.columns, universe->rows, universe->columns);
    TRY(!pattern->text || pattern_fit_states(pattern->text, rule_states(&universe->rule), error));
    const PatternInfo *info = pattern->text ? pattern_info(pattern->text) : NULL;
    if (info)
        pattern->digest = info->digest;
    int highest = info ? info->highest_state : rule_states(&pattern->state.universe.rule) - 1;
    if (highest >= rule_states(&universe->rule))
        return refuse(error,
                      "start.pattern %s has states up to %d, but the rule %s has %s. Set universe.rule to "
                      "one with at least %d states",
                      label.text, highest, excerpt(rule_spelling(&universe->rule).text).text,
                      universe->rule.dying_states ? "fewer" : "no third cell state", highest + 1);
    const Cell *own = info && info->has_position ? &info->position : NULL;
    if (universe->boundary == BOUNDARY_OPEN)
        return place_on_plane(pattern, settings, own, error);
    Cell corner = corner_in_box(settings, size, own);
    pattern->corner = (Cell){wrap64(corner.row, universe->rows), wrap64(corner.column, universe->columns)};
    if (universe->boundary == BOUNDARY_DEAD &&
        (corner.row < 0 || corner.row > universe->rows - size.rows || corner.column < 0 ||
         corner.column > universe->columns - size.columns))
        return refuse(error,
                      "start.pattern %s, of %" PRId64 " rows x %" PRId64
                      " columns, does not fit at row %" PRId64 ", column %" PRId64 " of a %" PRId64
                      " x %" PRId64 " universe with dead edges. Change start.row and "
                      "start.column, or enlarge the universe",
                      label.text, size.rows, size.columns, corner.row, corner.column, universe->rows,
                      universe->columns);
    return true;
}

bool start_resolve(StartPattern *pattern, const Request *request, Settings *settings, Error *error)
{
    Inheritance inherited = {.pattern = pattern->text ? pattern_info(pattern->text) : NULL,
                             .pattern_state =
                                 pattern->kind == PATTERN_STATE ? &pattern->state.universe : NULL};
    return request_resolve(request, &inherited, settings, error) &&
           start_pattern_place(pattern, settings, error);
}
