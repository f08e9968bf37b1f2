/* The keys and the choice of zoom, which are the same for the terminal and the window. */
#include "screen.h"

#include "base/words.h"

Event event_of_character(int character)
{
    /* '=' and '_' share their keys with '+' and '-' on many keyboards. */
    static const struct {
        char character;
        EventKind kind;
    } keys[] = {{' ', EVENT_PAUSE},    {'n', EVENT_STEP},   {'+', EVENT_FASTER},  {'=', EVENT_FASTER},
                {'-', EVENT_SLOWER},   {'_', EVENT_SLOWER}, {'z', EVENT_ZOOM_IN}, {'x', EVENT_ZOOM_OUT},
                {'s', EVENT_SNAPSHOT}, {'q', EVENT_QUIT}};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].character == lower_case(character))
            return (Event){keys[i].kind, 0.5, 0.5};
    return (Event){EVENT_NONE, 0, 0};
}

Event event_of_arrow(Arrow arrow)
{
    static const double STEP = 0.125;
    return (Event){EVENT_PAN, STEP * ((arrow == ARROW_DOWN) - (arrow == ARROW_UP)),
                   STEP * ((arrow == ARROW_RIGHT) - (arrow == ARROW_LEFT))};
}

int screen_fitting_zoom(const Screen *screen, Extent universe)
{
    for (int zoom = screen->usual_zoom;; zoom++) {
        ZoomLevel level = screen->level(screen, zoom);
        if (divide_up(universe.rows, level.tile) <= level.room.rows &&
            divide_up(universe.columns, level.tile) <= level.room.columns)
            return zoom;
    }
}
