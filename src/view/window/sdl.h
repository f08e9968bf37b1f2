/* SDL2 is loaded only when a window is wanted, so the same program runs on compute nodes that lack it. */
#pragma once

#include "base/error.h"

#define INSTEAD_OF_WINDOW "use display.mode=terminal, which needs nothing"

#ifdef HAVE_SDL2
#define SDL_MAIN_HANDLED
#include <SDL.h>

#define SDL_FUNCTIONS(each)                                                                      \
    each(SetHint) each(Init) each(Quit) each(GetError) each(GetCurrentVideoDriver)               \
        each(GetDisplayUsableBounds) each(CreateWindow) each(DestroyWindow) each(SetWindowTitle) \
            each(GetWindowSurface) each(UpdateWindowSurface) each(CreateRGBSurfaceWithFormat)    \
                each(FreeSurface) each(UpperBlit) each(PollEvent)

#define SDL_POINTER(name) __typeof__(SDL_##name) *(name);

typedef struct {
    SDL_FUNCTIONS(SDL_POINTER)
} Sdl;

/* Loads the library and connects to the display; call Quit when done. NULL, with a refusal, on failure. */
const Sdl *sdl_start(Error *error);
#endif
