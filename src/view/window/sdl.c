/* Loads SDL2 with dlopen, and checks that there is a display that the user can see. */
#include "sdl.h"

#ifdef HAVE_SDL2
#include "base/arithmetic.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define SDL_SYMBOL(name) {"SDL_" #name, offsetof(Sdl, name)},

/* The library stays loaded: the ones that it loads in turn leave handlers behind. */
static bool load(Sdl *sdl, Error *error)
{
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {SDL_FUNCTIONS(SDL_SYMBOL)};
    void *library = dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL), *address = library;
    for (int i = 0; address && i < COUNT_OF(symbols); i++) {
        address = dlsym(library, symbols[i].name);
        memcpy((char *)sdl + symbols[i].offset, &address, sizeof address);
    }
    return address || refuse(error,
                             "display.mode = window: SDL2 cannot be loaded on this machine (%s). Install it "
                             "(libsdl2-2.0-0 on Debian), or " INSTEAD_OF_WINDOW,
                             dlerror());
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

static bool refuse_display(const char *cause, Error *error)
{
    return refuse(error,
                  "display.mode = window: there is no display to open a window on (%s). Connect with ssh -X, "
                  "or " INSTEAD_OF_WINDOW,
                  cause);
}

/* The user's environment overrules these hints. SDL works without them, so a failure is ignored. */
static void give_hints(const Sdl *sdl)
{
    sdl->SetHint("SDL_NO_SIGNAL_HANDLERS", "1");
    sdl->SetHint("SDL_VIDEO_ALLOW_SCREENSAVER", "1");
    sdl->SetHint("SDL_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR", "0");
    if (!is_set("WAYLAND_DISPLAY")) {
        sdl->SetHint("SDL_VIDEODRIVER", "x11");
        /* Finished pixels gain nothing from OpenGL, which is slow to start and often broken over ssh. */
        if (!is_set("SDL_VIDEODRIVER"))
            sdl->SetHint("SDL_FRAMEBUFFER_ACCELERATION", "0");
    }
}

static bool connect_to_display(const Sdl *sdl, Error *error)
{
    bool has_choice = is_set("SDL_VIDEODRIVER");
    if (!has_choice && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return refuse_display("DISPLAY is not set", error);
    give_hints(sdl);
    if (sdl->Init(SDL_INIT_VIDEO) != 0)
        return refuse_display(sdl->GetError(), error);
    /* Where no display answers, SDL falls back on windows that nobody can see. */
    const char *driver = sdl->GetCurrentVideoDriver();
    if (has_choice || (strcmp(driver, "offscreen") != 0 && strcmp(driver, "dummy") != 0))
        return true;
    sdl->Quit();
    return refuse_display("none answers", error);
}

const Sdl *sdl_start(Error *error)
{
    static Sdl sdl;
    return load(&sdl, error) && connect_to_display(&sdl, error) ? &sdl : NULL;
}
#endif
