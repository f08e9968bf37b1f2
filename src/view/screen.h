/* A screen is either the terminal or the window. This is the interface through which the viewer draws on
 * one, and gets its events. */
#pragma once

#include "config/settings.h"
#include "view/picture.h"
#include "view/printer.h"

typedef enum {
    EVENT_NONE,
    EVENT_PAUSE,
    EVENT_STEP,
    EVENT_FASTER,
    EVENT_SLOWER,
    EVENT_PAN,
    EVENT_ZOOM_IN,
    EVENT_ZOOM_OUT,
    EVENT_SNAPSHOT,
    EVENT_QUIT,
    EVENT_REDRAW
} EventKind;

typedef struct {
    EventKind kind;
    double down, across; /* in screens: how far a pan goes, or the point that a zoom keeps in place */
} Event;

typedef enum { ARROW_UP, ARROW_DOWN, ARROW_RIGHT, ARROW_LEFT } Arrow;

Event event_of_character(int character);
Event event_of_arrow(Arrow arrow);

/* What a screen shows at one zoom. Each zoom level shows about twice as much as the one before. */
typedef struct {
    int64_t tile;
    Extent room;              /* whole tiles, at least one each way */
    bool shows_partial_tiles; /* in one more row and column */
} ZoomLevel;

typedef struct Screen Screen;

struct Screen {
    int nearest_zoom, usual_zoom;
    ZoomLevel (*level)(const Screen *screen, int zoom);
    /* False if nothing more has happened. Never waits. */
    bool (*next_event)(Screen *screen, Event *event);
    bool (*draw)(Screen *screen, int zoom, const Picture *picture, const char *status, Error *error);
    void (*close)(Screen *screen);
    bool keeps_frames; /* frames are appended, as in a pipe, so no generation is drawn twice */
};

/* The usual zoom, or the first beyond it that shows the whole universe. */
int screen_fitting_zoom(const Screen *screen, Extent universe);

/* NULL on failure. */
Screen *terminal_open(const DisplaySettings *settings, Printer *printer, Error *error);
Screen *window_open(const DisplaySettings *settings, Extent universe, Error *error);

/* Whether a window could be opened. */
bool window_check(Error *error);
