/* Frames as characters: drawn in place on a screen, or one after another into a pipe or a file. */
#include "glyphs.h"
#include "takeover.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/write.h"
#include "view/screen.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What stands for the screen's size where there is no screen, the status line included. */
static const Extent PIPED_SIZE = {257, 512};
static const char KEY_HELP[] = "  keys: space n + - arrows z x s q";

typedef struct {
    Screen screen;
    Printer *printer;
    Console console;
    enum { KEYS_PLAIN, KEYS_AFTER_ESCAPE, KEYS_IN_SEQUENCE } keys;
    Extent size;
    int last_cell_zoom; /* beyond it, density is shown */
    bool has_lost_reader;
} Terminal;

static bool is_piped(const Terminal *terminal)
{
    return terminal->console.descriptor < 0;
}

static Glyphs glyphs_at(const Terminal *terminal, int zoom)
{
    return zoom <= terminal->last_cell_zoom ? (Glyphs)zoom : GLYPHS_SHADES;
}

/* From zoom 1 on, a character covers 2^zoom rows and half as many columns, whatever its glyphs. */
static ZoomLevel terminal_level(const Screen *screen, int zoom)
{
    const Terminal *terminal = (const Terminal *)screen;
    Glyphs glyphs = glyphs_at(terminal, zoom);
    Extent each = glyphs_tiles(glyphs);
    return (ZoomLevel){
        .tile = glyphs == GLYPHS_SHADES ? INT64_C(1) << (zoom - 1) : 1,
        .room = {max64(1, terminal->size.rows - 1) * each.rows, terminal->size.columns * each.columns}};
}

/* An arrow key is a sequence of several bytes, which need not arrive together. */
static Event decode_key(Terminal *terminal, int byte)
{
    enum { CONTROL_C = 3, ESCAPE = 27 };
    static const Event nothing = {EVENT_NONE, 0, 0};
    if (byte == CONTROL_C)
        return raise(SIGINT) == 0 ? nothing : (Event){EVENT_QUIT, 0, 0};
    if (byte == ESCAPE) {
        terminal->keys = KEYS_AFTER_ESCAPE;
        return nothing;
    }
    if (terminal->keys == KEYS_AFTER_ESCAPE && (byte == '[' || byte == 'O')) {
        terminal->keys = KEYS_IN_SEQUENCE;
        return nothing;
    }
    if (terminal->keys != KEYS_IN_SEQUENCE) {
        terminal->keys = KEYS_PLAIN;
        return event_of_character(byte);
    }
    /* A sequence ends at its first letter or the like, which must not be taken for a key of its own. */
    if (byte >= '@')
        terminal->keys = KEYS_PLAIN;
    return byte >= 'A' && byte <= 'D' ? event_of_arrow((Arrow)(byte - 'A')) : nothing;
}

static bool terminal_next_event(Screen *screen, Event *event)
{
    Terminal *terminal = (Terminal *)screen;
    if (terminal->has_lost_reader) {
        *event = (Event){EVENT_QUIT, 0, 0};
        return true;
    }
    Extent size = is_piped(terminal) ? PIPED_SIZE : console_size(&terminal->console);
    if (size.rows != terminal->size.rows || size.columns != terminal->size.columns) {
        terminal->size = size;
        *event = (Event){EVENT_REDRAW, 0, 0};
        return true;
    }
    unsigned char byte;
    if (!terminal->console.has_keys || poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) != 1 ||
        read(STDIN_FILENO, &byte, 1) != 1)
        return false;
    *event = decode_key(terminal, byte);
    return true;
}

static void compose_plain(Glyphs glyphs, const Picture *picture, const char *status, Text *frame)
{
    for (int64_t line = 0; line < glyphs_size(glyphs, picture).rows; line++) {
        glyphs_append_line(glyphs, picture, line, false, frame);
        text_append(frame, "\n", 1);
    }
    text_printf(frame, "%s\n", status);
}

/* Each line is written over the old one and only its rest erased, so nothing flickers. With no line feed,
 * nothing scrolls. */
static void compose_in_place(const Terminal *terminal, Glyphs glyphs, const Picture *picture,
                             const char *status, Text *frame)
{
    Extent size = glyphs_size(glyphs, picture);
    for (int64_t line = 0; line < size.rows; line++) {
        text_printf(frame, "\033[%" PRId64 ";1H", line + 1);
        glyphs_append_line(glyphs, picture, line, true, frame);
        /* On a full line the cursor stays on the last character, which would be erased. */
        if (size.columns < terminal->size.columns)
            text_printf(frame, "\033[K");
    }
    int64_t room = terminal->size.columns - 1;
    bool helps = terminal->console.has_keys && (int64_t)(strlen(status) + strlen(KEY_HELP)) <= room;
    text_printf(frame, "\033[%" PRId64 ";1H%.*s%s\033[J", size.rows + 1, (int)room, status,
                helps ? KEY_HELP : "");
}

static bool terminal_draw(Screen *screen, int zoom, const Picture *picture, const char *status, Error *error)
{
    Terminal *terminal = (Terminal *)screen;
    Text frame = {0};
    if (is_piped(terminal))
        compose_plain(glyphs_at(terminal, zoom), picture, status, &frame);
    else
        compose_in_place(terminal, glyphs_at(terminal, zoom), picture, status, &frame);
    char *text = text_finish(&frame, error);
    if (!text)
        return false;
    bool ok = is_piped(terminal) ? write_whole(STDOUT_FILENO, text, strlen(text))
                                 : takeover_write(text, strlen(text));
    /* When the pipe's reader leaves, as `head` does, the run quits without an error. */
    terminal->has_lost_reader = !ok && errno == EPIPE;
    ok = ok || terminal->has_lost_reader || fail_errno(error, "cannot write a frame to standard output");
    free(text);
    return ok;
}

static void terminal_close(Screen *screen)
{
    Terminal *terminal = (Terminal *)screen;
    if (!is_piped(terminal))
        takeover_end(terminal->printer);
    console_close(&terminal->console);
    free(terminal);
}

Screen *terminal_open(const DisplaySettings *settings, Printer *printer, Error *error)
{
    Terminal *terminal = memory_allocate(1, sizeof *terminal, error);
    if (!terminal)
        return NULL;
    int first = strcmp(settings->style, "braille") == 0  ? GLYPHS_BRAILLE
                : strcmp(settings->style, "blocks") == 0 ? GLYPHS_BLOCKS
                                                         : GLYPHS_ASCII;
    *terminal = (Terminal){.screen = {.nearest_zoom = first,
                                      .usual_zoom = first,
                                      .level = terminal_level,
                                      .next_event = terminal_next_event,
                                      .draw = terminal_draw,
                                      .close = terminal_close},
                           .console = console_find(),
                           .size = PIPED_SIZE,
                           .last_cell_zoom = strcmp(settings->style, "auto") == 0 ? GLYPHS_BRAILLE : first};
    terminal->screen.keeps_frames = is_piped(terminal);
    if (is_piped(terminal))
        return &terminal->screen;
    terminal->size = console_size(&terminal->console);
    /* Frames go straight to the terminal. Wait for the log's lines that are still on their way through
     * mpirun, or they would land in the first frame. */
    if (terminal->console.is_relayed)
        clock_sleep(0.1);
    terminal->printer = printer;
    if (takeover_begin(&terminal->console, printer, error))
        return &terminal->screen;
    terminal_close(&terminal->screen);
    return NULL;
}
