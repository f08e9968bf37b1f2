/* Handles the user's keys, moves and zooms the view, and times the frames. A frame here is one drawn
 * picture. The scene is the region of the universe in which the view can move. On the plane, the view
 * follows the focus (focus.h), whose "bulk" is the box around all cells but those far from the majority. */
#include "view/viewer.h"

#include "base/clock.h"
#include "base/memory.h"
#include "screen.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In seconds: the longest wait before the keys are read again, how late a frame may be before it is overdue,
 * and how long a notice stays in the status line. */
static const double LONGEST_WAIT = 0.02, MOST_LATENESS = 0.05, NOTICE_SECONDS = 4;

/* The limits of Viewer.speed. At a speed s below 0, a frame lasts 2^-s times as long as usual. Above 0, the
 * frames are 2^s generations apart. */
enum { SLOWEST = -6, FASTEST = 20 };

enum { LEAST_WINDOW_CELLS = 128 };

struct Viewer {
    Screen *screen;
    Region scene;   /* as in Viewport */
    int64_t origin; /* the row and column that the user calls 0; it is 0 except on the plane */
    Focus focus;    /* off the plane, both of its regions are the universe */
    int zoom;
    bool fits_screen; /* the zoom follows the screen's size and the focus, until the user zooms */
    bool has_panned;  /* the user has panned since zooming; until then, the focus's median is kept in sight */
    /* The top-left cell that is shown, in the scene. A slow drag moves it by less than one cell. */
    double row, column;
    double fps;
    int speed;
    bool is_paused;
    bool is_stale; /* the screen needs drawing again, even in the same generation */
    int64_t drawn_generation;
    double frame_began; /* when the frame was due, so that small delays do not add up */
    char notice[80];
    double notice_until;
};

static bool is_window(const DisplaySettings *settings)
{
    return strcmp(settings->mode, "window") == 0;
}

bool viewer_check(const DisplaySettings *settings, Error *error)
{
    return !is_window(settings) || window_check(error);
}

static int zoom_to_show(const Viewer *viewer, Region region)
{
    return screen_fitting_zoom(viewer->screen, (Extent){region.rows, region.columns});
}

Viewer *viewer_open(const DisplaySettings *settings, const Universe *universe, Printer *printer, Error *error)
{
    /* On the plane, a window leaves the pattern room to grow. */
    int64_t least = universe->boundary == BOUNDARY_OPEN ? LEAST_WINDOW_CELLS : 0;
    Extent size = {max64(universe->rows, least), max64(universe->columns, least)};
    Viewer *viewer = memory_allocate(1, sizeof *viewer, error);
    if (!viewer)
        return NULL;
    viewer->screen =
        is_window(settings) ? window_open(settings, size, error) : terminal_open(settings, printer, error);
    if (!viewer->screen) {
        free(viewer);
        return NULL;
    }
    viewer->scene = viewer->focus.bounds = viewer->focus.bulk = universe_box(universe);
    viewer->origin = universe_origin(universe);
    viewer->zoom = zoom_to_show(viewer, viewer->scene);
    viewer->fits_screen = true;
    viewer->fps = settings->fps != AUTOMATIC ? settings->fps : is_window(settings) ? 60 : 20;
    viewer->drawn_generation = -1;
    return viewer;
}

static ZoomLevel level_of(const Viewer *viewer)
{
    return viewer->screen->level(viewer->screen, viewer->zoom);
}

/* The view moves by a share of the screen, so a key press looks the same at every zoom. */
static void shift(Viewer *viewer, double down, double across)
{
    ZoomLevel level = level_of(viewer);
    viewer->row += down * (double)(level.room.rows * level.tile);
    viewer->column += across * (double)(level.room.columns * level.tile);
}

/* Limits the first cell shown along one axis, so that a screen of `room` tiles stays in a scene of `cells`.
 */
static double kept_inside(double first, int64_t cells, int64_t room, int64_t tile)
{
    return fmax(0, fmin(first, (double)((divide_up(cells, tile) - room) * tile)));
}

/* Changes the scene, and keeps the same cells on the screen. */
static void set_scene(Viewer *viewer, Region scene)
{
    viewer->row += (double)(viewer->scene.row - scene.row);
    viewer->column += (double)(viewer->scene.column - scene.column);
    viewer->scene = scene;
}

/* On the plane, puts the median cell in the middle of the screen, unless it is in sight and `is_forced` is
 * not set. */
static void centre_on_median(Viewer *viewer, bool is_forced)
{
    ZoomLevel level = level_of(viewer);
    double height = (double)(level.room.rows * level.tile), width = (double)(level.room.columns * level.tile);
    double down = (double)(viewer->focus.median.row - viewer->scene.row) - height / 2 - viewer->row;
    double across = (double)(viewer->focus.median.column - viewer->scene.column) - width / 2 - viewer->column;
    if (is_forced || fabs(down) > height / 2 || fabs(across) > width / 2) {
        viewer->row += down;
        viewer->column += across;
    }
}

/* Once the user zooms, the scene takes in the far cells too, so that these can be reached. The scene shrinks
 * to the bulk when the zoom is again the one that fits the bulk. */
static void change_zoom(Viewer *viewer, Event event)
{
    Region whole = region_union(viewer->scene, viewer->focus.bounds);
    int zoom = (int)clamp64(viewer->zoom + (event.kind == EVENT_ZOOM_IN ? -1 : 1),
                            viewer->screen->nearest_zoom, zoom_to_show(viewer, whole));
    if (zoom == viewer->zoom)
        return;
    shift(viewer, event.down, event.across);
    viewer->zoom = zoom;
    shift(viewer, -event.down, -event.across);
    viewer->fits_screen = !viewer->fits_screen && zoom == zoom_to_show(viewer, viewer->focus.bulk);
    set_scene(viewer, viewer->fits_screen ? viewer->focus.bulk : whole);
}

/* For a pan, a zoom, or a redraw after the screen or the scene has changed its size. */
static void move_view(Viewer *viewer, Event event)
{
    int fitting = zoom_to_show(viewer, viewer->scene);
    if (event.kind == EVENT_PAN)
        shift(viewer, event.down, event.across);
    else if (event.kind != EVENT_REDRAW)
        change_zoom(viewer, event);
    else if (viewer->fits_screen || viewer->zoom > fitting)
        viewer->zoom = fitting;
    /* A key zooms about the screen's middle, and the wheel about a point that the user has chosen. */
    bool chooses_place =
        event.kind == EVENT_PAN || (event.kind != EVENT_REDRAW && (event.down != 0.5 || event.across != 0.5));
    viewer->has_panned = !viewer->fits_screen && (viewer->has_panned || chooses_place);
    if (viewer->origin && !viewer->has_panned)
        centre_on_median(viewer, event.kind != EVENT_REDRAW);
    ZoomLevel level = level_of(viewer);
    viewer->row = kept_inside(viewer->row, viewer->scene.rows, level.room.rows, level.tile);
    viewer->column = kept_inside(viewer->column, viewer->scene.columns, level.room.columns, level.tile);
}

/* The scene grows with the pattern. It shrinks only when it is far too large, and not while the user has
 * zoomed, so that an oscillator does not shake the picture. */
void viewer_follow(Viewer *viewer, Focus focus)
{
    enum { SLACK = 16 };
    if (region_is_empty(focus.bounds))
        return;
    /* Far cells are left out only where that gives a closer view of the others. */
    if (zoom_to_show(viewer, focus.bounds) == zoom_to_show(viewer, focus.bulk))
        focus.bulk = focus.bounds;
    viewer->focus = focus;
    Region wanted = viewer->fits_screen ? focus.bulk : focus.bounds,
           scene = region_union(viewer->scene, wanted);
    bool is_too_large = scene.rows > 2 * wanted.rows + SLACK || scene.columns > 2 * wanted.columns + SLACK;
    set_scene(viewer, viewer->fits_screen && is_too_large ? wanted : scene);
    move_view(viewer, (Event){.kind = EVENT_REDRAW});
}

static Viewport viewport_of(const Viewer *viewer)
{
    ZoomLevel level = level_of(viewer);
    Region seen = {llround(viewer->row / (double)level.tile), llround(viewer->column / (double)level.tile),
                   level.room.rows + level.shows_partial_tiles,
                   level.room.columns + level.shows_partial_tiles};
    Region all = {0, 0, divide_up(viewer->scene.rows, level.tile),
                  divide_up(viewer->scene.columns, level.tile)};
    return (Viewport){viewer->scene, level.tile, region_intersection(seen, all)};
}

static double frame_end(const Viewer *viewer)
{
    return viewer->frame_began + ldexp(1 / viewer->fps, (int)max64(0, -viewer->speed));
}

static void handle_event(Viewer *viewer, Event event, Cue *cue)
{
    viewer->is_stale |= event.kind != EVENT_NONE && event.kind != EVENT_QUIT;
    switch (event.kind) {
    case EVENT_NONE:
        break;
    case EVENT_PAUSE:
        viewer->is_paused = !viewer->is_paused;
        break;
    case EVENT_STEP:
        viewer->is_paused = true;
        cue->generations = 1;
        break;
    case EVENT_FASTER:
    case EVENT_SLOWER:
        viewer->speed = (int)clamp64(viewer->speed + (event.kind == EVENT_FASTER ? 1 : -1), SLOWEST, FASTEST);
        break;
    case EVENT_SNAPSHOT:
        cue->saves_snapshot = true;
        break;
    case EVENT_QUIT:
        cue->quits = true;
        break;
    default:
        move_view(viewer, event);
    }
}

static void keep_pace(Viewer *viewer, double now, Cue *cue)
{
    double end = frame_end(viewer);
    if (viewer->is_paused || end - now > LONGEST_WAIT) {
        cue->seconds = LONGEST_WAIT;
        return;
    }
    cue->seconds = end - now;
    cue->generations = INT64_C(1) << max64(0, viewer->speed);
    viewer->frame_began = fmax(end, now);
}

Cue viewer_cue(Viewer *viewer, int64_t generation)
{
    Cue cue = {0};
    double now = clock_seconds();
    if (viewer->drawn_generation < 0)
        viewer->frame_began = now;
    /* A step, a snapshot or quitting needs all ranks, so any later keys are left for the next cue. The keys
     * for step, snapshot, step then save the state between the two steps. */
    for (Event event; !cue.generations && !cue.saves_snapshot && !cue.quits &&
                      viewer->screen->next_event(viewer->screen, &event);)
        handle_event(viewer, event, &cue);
    if (!cue.generations && !cue.saves_snapshot && !cue.quits)
        keep_pace(viewer, now, &cue);
    if (*viewer->notice && !viewer->is_paused && now > viewer->notice_until) {
        *viewer->notice = '\0';
        viewer->is_stale = true;
    }
    cue.draws = (viewer->is_stale && !viewer->screen->keeps_frames) || generation != viewer->drawn_generation;
    cue.viewport = viewport_of(viewer);
    return cue;
}

bool viewer_is_overdue(const Viewer *viewer)
{
    return clock_seconds() > frame_end(viewer) + MOST_LATENESS;
}

bool viewer_draw(Viewer *viewer, const Picture *picture, int64_t generation, int64_t population, Error *error)
{
    Text status = {0};
    Viewport viewport = picture->viewport;
    text_printf(&status, "generation %" PRId64 "  population %" PRId64, generation, population);
    if (viewer->is_paused)
        text_printf(&status, "  paused");
    if (viewer->speed != 0)
        text_printf(&status, "  speed %s%d", viewer->speed > 0 ? "x" : "1/", 1 << abs(viewer->speed));
    if (!viewer->fits_screen || viewer->origin)
        text_printf(&status, "  from %" PRId64 ",%" PRId64,
                    viewport.scene.row - viewer->origin + viewport.tiles.row * viewport.tile,
                    viewport.scene.column - viewer->origin + viewport.tiles.column * viewport.tile);
    if (*viewer->notice)
        text_printf(&status, "  %s", viewer->notice);
    char *text = text_finish(&status, error);
    bool ok = text && viewer->screen->draw(viewer->screen, viewer->zoom, picture, text, error);
    free(text);
    viewer->drawn_generation = generation;
    viewer->is_stale = false;
    return ok;
}

void viewer_announce(Viewer *viewer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(viewer->notice, sizeof viewer->notice, format, arguments);
    va_end(arguments);
    viewer->notice_until = clock_seconds() + NOTICE_SECONDS;
    viewer->is_stale = true;
}

void viewer_close(Viewer *viewer)
{
    if (viewer)
        viewer->screen->close(viewer->screen);
    free(viewer);
}
