/* Draws the progress bar, or prints lines of progress, and estimates the time that is left. */
#include "view/progress.h"

#include "base/clock.h"
#include "base/memory.h"
#include "config/settings.h"
#include "console.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Lines come ever more rarely, so that a short job says something and a long one doesn't fill its log. */
/* Lines come ever more rarely, so that a short job says something and a long one does not fill its log. */
static const double BAR_SECONDS = 0.5, FIRST_LINE_SECONDS = 2, MOST_LINE_SECONDS = 60;
/* Counting the population for a report should take at most this share of the time. The speed that is shown
 * is an average over about the last RATE_MEMORY_SECONDS. */
static const double MOST_COUNTING_SHARE = 0.002, RATE_MEMORY_SECONDS = 10;

enum { NARROWEST_BAR = 8, WIDEST_BAR = 30 };

struct Progress {
    Printer *printer;
    bool bar_is_shown;
    Console console;
    int64_t first_generation, last_generation, reported_generation;
    double cells, began, reported, due;
    double recent_generations, recent_seconds; /* these fade, because a settling soup speeds up */
};

/* In the background, a bar would write over what the user types. */
static bool has_bar(const Progress *progress)
{
    return console_is_in_foreground(&progress->console);
}

/* As with notes, a run goes on when its progress cannot be written. */
static void erase_bar(void *context)
{
    Progress *progress = context;
    if (progress->bar_is_shown) {
        (void)fputs("\r\033[K", stdout);
        (void)fflush(stdout);
    }
    progress->bar_is_shown = false;
}

Progress *progress_open(Printer *printer, int64_t first_generation, int64_t last_generation, double cells,
                        Error *error)
{
    Progress *progress = memory_allocate(1, sizeof *progress, error);
    if (!progress)
        return NULL;
    double now = clock_seconds();
    *progress = (Progress){.printer = printer,
                           .console = console_find(),
                           .first_generation = first_generation,
                           .last_generation = last_generation,
                           .reported_generation = first_generation,
                           .cells = cells,
                           .began = now,
                           .reported = now};
    progress->due = now + (has_bar(progress) ? BAR_SECONDS : FIRST_LINE_SECONDS);
    printer->before_message = erase_bar;
    printer->context = progress;
    return progress;
}

bool progress_is_due(const Progress *progress)
{
    return clock_seconds() >= progress->due;
}

static ShortText duration_text(double seconds)
{
    int64_t whole = (int64_t)ceil(fmin(seconds, 1e15));
    return whole < 60       ? short_text("%" PRId64 "s", whole)
           : whole < 3600   ? short_text("%" PRId64 "m%02ds", whole / 60, (int)(whole % 60))
           : whole < 360000 ? short_text("%" PRId64 "h%02dm", whole / 3600, (int)(whole / 60 % 60))
                            : short_text("%" PRId64 "d", whole / 86400);
}

static double share_done(const Progress *progress, Milestone milestone)
{
    return (double)milestone.generation / (double)progress->last_generation;
}

/* Members end at odd times, so the pace is that of the whole job. */
static void describe_study(const Progress *progress, Milestone milestone, Text *text)
{
    double work = (double)(milestone.generation - progress->first_generation);
    double left = (double)(progress->last_generation - milestone.generation);
    text_printf(text, "%" PRId64 " of %" PRId64 " members (%.1f%% of the work)", milestone.members_done,
                milestone.members, floor(1000 * share_done(progress, milestone)) / 10);
    if (work > 0)
        text_printf(text, ", %s left",
                    duration_text(left / work * (progress->reported - progress->began)).text);
}

/* To be passed to free(). NULL if there is no memory for it. */
static char *describe(const Progress *progress, Milestone milestone, bool is_terse)
{
    Text text = {0};
    if (milestone.members) {
        describe_study(progress, milestone, &text);
        return text_finish(&text, &(Error){0});
    }
    bool has_end = progress->last_generation != FOREVER;
    double pace = progress->recent_generations / progress->recent_seconds;
    text_printf(&text, "%s %" PRId64, is_terse ? "gen" : "generation", milestone.generation);
    if (has_end && !is_terse)
        text_printf(&text, " of %" PRId64, progress->last_generation);
    if (has_end)
        text_printf(&text, " (%.1f%%)", floor(1000 * share_done(progress, milestone)) / 10);
    text_printf(&text, ", %s %" PRId64 ", %.2g %s", is_terse ? "pop" : "population", milestone.population,
                pace * progress->cells, is_terse ? "cells/s" : "cell updates/s");
    if (has_end && pace > 0)
        text_printf(&text, ", %s left",
                    duration_text((double)(progress->last_generation - milestone.generation) / pace).text);
    if (milestone.checkpoint >= 0)
        text_printf(&text, ", %s %" PRId64, is_terse ? "saved" : "last checkpoint", milestone.checkpoint);
    else if (!is_terse)
        text_printf(&text, ", no checkpoint");
    if (milestone.finder_steps >= 0)
        text_printf(&text, ", %s %" PRId64,
                    is_terse ? "finding repeat" : "looking for the repeat in generation",
                    milestone.finder_steps);
    return text_finish(&text, &(Error){0});
}

/* It stays short of the last column, since a line that wraps cannot be written over. */
static void draw_bar(Progress *progress, Milestone milestone)
{
    static const char done[WIDEST_BAR + 1] = "##############################";
    int64_t room = console_size(&progress->console).columns - 1, frame = (int64_t)strlen("[] ");
    char *text = describe(progress, milestone, room < 130);
    if (!text)
        return;
    int64_t width = clamp64(room - frame - (int64_t)strlen(text), NARROWEST_BAR, WIDEST_BAR);
    int filled = (int)((double)width * share_done(progress, milestone));
    if (progress->last_generation == FOREVER || width + frame + (int64_t)strlen(text) > room)
        (void)printf("\r%.*s\033[K", (int)room, text);
    else
        (void)printf("\r[%-*.*s] %s\033[K", (int)width, filled, done, text);
    (void)fflush(stdout);
    progress->bar_is_shown = true;
    free(text);
}

static void print_line(const Progress *progress, Milestone milestone)
{
    char *text = describe(progress, milestone, false);
    if (text)
        log_note(&progress->printer->log, "%s", text);
    free(text);
}

void progress_report(Progress *progress, Milestone milestone)
{
    double now = clock_seconds(), fading = exp((progress->reported - now) / RATE_MEMORY_SECONDS);
    progress->recent_seconds = fading * progress->recent_seconds + now - progress->reported;
    progress->recent_generations = fading * progress->recent_generations +
                                   (double)(milestone.generation - progress->reported_generation);
    progress->reported = now;
    progress->reported_generation = milestone.generation;
    if (has_bar(progress))
        draw_bar(progress, milestone);
    else
        print_line(progress, milestone);
    double gap = has_bar(progress) ? BAR_SECONDS : fmin(now - progress->began, MOST_LINE_SECONDS);
    progress->due =
        now + fmax(gap, fmin(milestone.counting_seconds / MOST_COUNTING_SHARE, MOST_LINE_SECONDS));
}

void progress_close(Progress *progress)
{
    if (!progress)
        return;
    erase_bar(progress);
    progress->printer->before_message = NULL;
    console_close(&progress->console);
    free(progress);
}
