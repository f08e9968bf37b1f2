/* Frames as pixels, in an SDL2 window. */
#include "sdl.h"
#include "view/screen.h"

#ifdef HAVE_SDL2
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TITLE "The Game of Life"

enum { LARGEST_CELL = 64, SMALLEST_ZOOMED_SIDE = 128 }; /* pixels */

typedef struct {
    Screen screen;
    const Sdl *sdl;
    SDL_Window *window;
    SDL_Surface *canvas;
    Extent size;
    int64_t cell_pixels;
    Cell pointer;
} WindowScreen;

/* Zoom 0 is display.cell_pixels. Cells shrink to one pixel, and from there on tiles grow. */
static int64_t tile_pixels(const WindowScreen *window, int zoom)
{
    return zoom < 0 ? window->cell_pixels << -zoom : max64(1, window->cell_pixels >> zoom);
}

static ZoomLevel window_level(const Screen *screen, int zoom)
{
    const WindowScreen *window = (const WindowScreen *)screen;
    int64_t pixels = tile_pixels(window, zoom),
            halvings = 63 - __builtin_clzll((uint64_t)window->cell_pixels);
    return (ZoomLevel){INT64_C(1) << max64(0, zoom - halvings),
                       {max64(1, window->size.rows / pixels), max64(1, window->size.columns / pixels)},
                       .shows_partial_tiles = true};
}

static Event event_of_key(SDL_Keycode key)
{
    static const SDL_Keycode arrows[] = {
        [ARROW_UP] = SDLK_UP, [ARROW_DOWN] = SDLK_DOWN, [ARROW_RIGHT] = SDLK_RIGHT, [ARROW_LEFT] = SDLK_LEFT};
    for (int i = 0; i < COUNT_OF(arrows); i++)
        if (key == arrows[i])
            return event_of_arrow((Arrow)i);
    return (Event){key == SDLK_ESCAPE ? EVENT_QUIT : EVENT_NONE, 0, 0};
}

static Event event_at(const WindowScreen *window, EventKind kind, int64_t y, int64_t x)
{
    return (Event){kind, (double)y / (double)window->size.rows, (double)x / (double)window->size.columns};
}

static Event translate(WindowScreen *window, const SDL_Event *raw)
{
    switch (raw->type) {
    case SDL_QUIT:
        return (Event){EVENT_QUIT, 0, 0};
    case SDL_TEXTINPUT: /* characters, since keyboards differ in where they have '+' */
        return event_of_character(raw->text.text[0]);
    case SDL_KEYDOWN:
        return event_of_key(raw->key.keysym.sym);
    case SDL_MOUSEMOTION: {
        Cell from = window->pointer;
        window->pointer = (Cell){raw->motion.y, raw->motion.x};
        return event_at(window, raw->motion.state ? EVENT_PAN : EVENT_NONE, from.row - raw->motion.y,
                        from.column - raw->motion.x);
    }
    case SDL_MOUSEBUTTONDOWN:
        window->pointer = (Cell){raw->button.y, raw->button.x};
        break;
    case SDL_MOUSEWHEEL:
        if (raw->wheel.y == 0)
            break;
        return event_at(window, raw->wheel.y > 0 ? EVENT_ZOOM_IN : EVENT_ZOOM_OUT, window->pointer.row,
                        window->pointer.column);
    case SDL_WINDOWEVENT:
        if (raw->window.event == SDL_WINDOWEVENT_SIZE_CHANGED)
            window->size = (Extent){max64(1, raw->window.data2), max64(1, raw->window.data1)};
        return (Event){EVENT_REDRAW, 0, 0};
    }
    return (Event){EVENT_NONE, 0, 0};
}

static bool window_next_event(Screen *screen, Event *event)
{
    WindowScreen *window = (WindowScreen *)screen;
    SDL_Event raw;
    if (!window->sdl->PollEvent(&raw))
        return false;
    *event = translate(window, &raw);
    return true;
}

enum { RED = 200, GREEN = 200, BLUE = 100, BEYOND_THE_UNIVERSE = 0x181820 };

/* The square root spreads out the low densities that Life settles to. One live cell is never black. */
static uint32_t colour_of(float density)
{
    static const float FAINTEST = 0.125F;
    float light = density > 0 ? FAINTEST + (1 - FAINTEST) * sqrtf(density) : 0;
    return (uint32_t)(RED * light) << 16 | (uint32_t)(GREEN * light) << 8 | (uint32_t)(BLUE * light);
}

static void paint_line(uint32_t *line, int64_t width, const Picture *picture, int64_t row, int64_t pixels)
{
    Region tiles = picture->viewport.tiles;
    int64_t x = 0;
    for (int64_t column = 0; row < tiles.rows && column < tiles.columns; column++) {
        float age = picture_age(picture, row, column);
        uint32_t colour = age > 0 ? colour_of_age(age) : colour_of(picture_density(picture, row, column));
        for (int64_t end = min64(width, x + pixels); x < end; x++)
            line[x] = colour;
    }
    for (; x < width; x++)
        line[x] = BEYOND_THE_UNIVERSE;
}

/* Paints all of the canvas, from its top-left corner, with so many pixels along the side of a tile. */
static void paint(const SDL_Surface *canvas, const Picture *picture, int64_t pixels)
{
    int64_t pitch = canvas->pitch / (int64_t)sizeof(uint32_t);
    uint32_t *line = canvas->pixels;
    for (int64_t y = 0; y < canvas->h; y++, line += pitch)
        if (y % pixels == 0)
            paint_line(line, canvas->w, picture, y / pixels, pixels);
        else
            memcpy(line, line - pitch, (size_t)canvas->w * sizeof *line);
}

/* The window's own surface may have any pixel format, so painting is done on another. */
static bool fit_canvas(WindowScreen *window, const SDL_Surface *surface)
{
    if (window->canvas && window->canvas->w == surface->w && window->canvas->h == surface->h)
        return true;
    window->sdl->FreeSurface(window->canvas);
    window->canvas =
        window->sdl->CreateRGBSurfaceWithFormat(0, surface->w, surface->h, 32, SDL_PIXELFORMAT_RGB888);
    return window->canvas != NULL;
}

static bool window_draw(Screen *screen, int zoom, const Picture *picture, const char *status, Error *error)
{
    WindowScreen *window = (WindowScreen *)screen;
    const Sdl *sdl = window->sdl;
    SDL_Surface *surface = sdl->GetWindowSurface(window->window);
    if (!surface || !fit_canvas(window, surface))
        return fail(error, "cannot draw in the window: %s", sdl->GetError());
    paint(window->canvas, picture, tile_pixels(window, zoom));
    if (sdl->UpperBlit(window->canvas, NULL, surface, NULL) != 0 ||
        sdl->UpdateWindowSurface(window->window) != 0)
        return fail(error, "cannot draw in the window: %s", sdl->GetError());
    char title[256];
    (void)snprintf(title, sizeof title, TITLE " - %s", status);
    sdl->SetWindowTitle(window->window, title);
    return true;
}

static void window_close(Screen *screen)
{
    WindowScreen *window = (WindowScreen *)screen;
    window->sdl->FreeSurface(window->canvas);
    if (window->window)
        window->sdl->DestroyWindow(window->window);
    window->sdl->Quit();
    free(window);
}

/* Creates a window that just holds the universe, at the first zoom at which that fits the desktop. */
static bool create_window(WindowScreen *window, Extent universe)
{
    SDL_Rect desktop;
    if (window->sdl->GetDisplayUsableBounds(0, &desktop) != 0)
        return false;
    window->size = (Extent){desktop.h, desktop.w};
    int zoom = screen_fitting_zoom(&window->screen, universe);
    int64_t tile = window_level(&window->screen, zoom).tile, pixels = tile_pixels(window, zoom);
    int64_t least = tile > 1 ? SMALLEST_ZOOMED_SIDE : 1;
    window->size = (Extent){max64(least, divide_up(universe.rows, tile) * pixels),
                            max64(least, divide_up(universe.columns, tile) * pixels)};
    window->window =
        window->sdl->CreateWindow(TITLE, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                  (int)window->size.columns, (int)window->size.rows, SDL_WINDOW_RESIZABLE);
    return window->window && window->sdl->GetWindowSurface(window->window);
}

Screen *window_open(const DisplaySettings *settings, Extent universe, Error *error)
{
    WindowScreen *window = memory_allocate(1, sizeof *window, error);
    if (!window)
        return NULL;
    window->sdl = sdl_start(error);
    if (!window->sdl) {
        free(window);
        return NULL;
    }
    window->screen = (Screen){
        .level = window_level, .next_event = window_next_event, .draw = window_draw, .close = window_close};
    window->cell_pixels = settings->cell_pixels;
    while (tile_pixels(window, window->screen.nearest_zoom - 1) <= LARGEST_CELL)
        window->screen.nearest_zoom--;
    if (create_window(window, universe))
        return &window->screen;
    error_set(error, STATUS_BAD_INPUT,
              "display.mode = window: cannot open a window (%s). Check the display, or " INSTEAD_OF_WINDOW,
              window->sdl->GetError());
    window_close(&window->screen);
    return NULL;
}

bool window_check(Error *error)
{
    const Sdl *sdl = sdl_start(error);
    if (sdl)
        sdl->Quit();
    return sdl != NULL;
}

#else
#include <stddef.h>

bool window_check(Error *error)
{
    return refuse(error,
                  "display.mode = window: this program was built without SDL2. Install it (libsdl2-dev "
                  "on Debian) and run make again, or " INSTEAD_OF_WINDOW);
}

Screen *window_open(const DisplaySettings *settings, Extent universe, Error *error)
{
    (void)settings;
    (void)universe;
    (void)window_check(error);
    return NULL;
}

#endif
