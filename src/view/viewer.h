/* The viewer shows the live view in the terminal or the window, reads the user's keys, and decides when the
 * next picture is due. Only rank 0 has a viewer. */
#pragma once

#include "config/settings.h"
#include "view/focus.h"
#include "view/picture.h"
#include "view/printer.h"

typedef struct Viewer Viewer;

/* What all ranks do next, in this order. */
typedef struct {
    bool saves_snapshot, quits, draws;
    Viewport viewport;
    double seconds;      /* to wait, counted from now; always short */
    int64_t generations; /* to the next frame, or 0 to call viewer_cue again */
} Cue;

/* Refuses display.mode=window if no window is available. It opens nothing. */
bool viewer_check(const DisplaySettings *settings, Error *error);

/* NULL on failure. */
Viewer *viewer_open(const DisplaySettings *settings, const Universe *universe, Printer *printer,
                    Error *error);

/* On the plane, before each cue: keeps the view to where most cells are. */
void viewer_follow(Viewer *viewer, Focus focus);

/* Reads the keys, and returns what the ranks do next. It never waits. */
Cue viewer_cue(Viewer *viewer, int64_t generation);

/* Whether the next frame is so late that the keys should be read before it. */
bool viewer_is_overdue(const Viewer *viewer);

bool viewer_draw(Viewer *viewer, const Picture *picture, int64_t generation, int64_t population,
                 Error *error);

/* Adds a few words to the status line for a while. */
PRINTF_LIKE(2) void viewer_announce(Viewer *viewer, const char *format, ...);

void viewer_close(Viewer *viewer);
