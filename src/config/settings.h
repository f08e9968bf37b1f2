/* The settings of a job, with every default applied. */
#pragma once

#include "base/error.h"
#include "model/schedule.h"
#include "model/soup.h"
#include "model/universe.h"
#include "pattern/info.h"

#include <limits.h>
#include <string.h>

#define FOREVER INT64_MAX /* run.generations, and checkpoint_keep = all */
#define AUTOMATIC 0       /* run.grid, run.halo_depth and display.fps */
#define CENTRED INT64_MIN /* start.row and start.column */

enum { MAX_HALO_DEPTH = 64, MAX_MAP_SIZE = 65536, MAX_PERIOD = 1000000 };

/* The values of run.stop_when_settled: no, yes and population. */
typedef enum { STOP_WHEN_NEVER, STOP_WHEN_STATE_REPEATS, STOP_WHEN_POPULATION_REPEATS } StopWhen;

typedef enum { RESTART_NO, RESTART_LATEST, RESTART_FILE } RestartKind;

/* start.chance_seed. With CHANCE_SEED_FOLLOWS, it equals start.seed. */
typedef struct {
    enum { CHANCE_SEED_FOLLOWS, CHANCE_SEED_GIVEN, CHANCE_SEED_RANDOM } kind;
    uint64_t number;
} ChanceSeed;

/* universe.birth_N or universe.survival_N. */
typedef struct {
    bool is_given;
    double chance;
} CaseSetting;

typedef struct {
    double density;
    uint64_t seed;
    ChanceSeed chance_seed;
    Symmetry symmetry;
    char *pattern;       /* NULL, an inline pattern, or an absolute path */
    int64_t row, column; /* or CENTRED, which also lets a pattern file place itself */
    Cell *flips;         /* inside the universe, and all different */
    int64_t flip_count;
    Cell *damage; /* the cells that are inverted in the twin; checked like the flips */
    int64_t damage_count;
} StartSettings;

typedef struct {
    int64_t generations;
    RestartKind restart;
    char restart_file[PATH_MAX];
    double walltime;    /* seconds */
    double stall_limit; /* seconds */
    StopWhen stop_when_settled;
    int64_t max_period;
    int64_t grid_rows, grid_columns;
    int64_t halo_depth;
    bool skip_settled, balance;
    char kernel[16]; /* one of the choices in table.c */
} RunSettings;

/* At most one of the two is other than NEVER. */
typedef struct {
    int64_t generations;
    double seconds;
} Interval;

typedef struct {
    char directory[PATH_MAX]; /* empty for `none` */
    int64_t statistics_every, map_every, map_size;
    Interval checkpoint_every;
    int64_t checkpoint_keep, snapshot_every;
} OutputSettings;

typedef struct {
    char mode[16];  /* "none", "terminal" or "window" */
    double fps;     /* or AUTOMATIC */
    char style[16]; /* "auto", "ascii", "blocks" or "braille" */
    int64_t cell_pixels;
} DisplaySettings;

enum { MAX_SETTINGS = 72 };

typedef struct {
    bool census, keep_runs;
    bool drops_members;       /* keep_members = no */
    int64_t ranks_per_member; /* or AUTOMATIC */
    /* study.together, indexed by the row in the table of settings. The entry is 0 if that row's list
     * varies alone. Otherwise it is 1 + the first row of the group of lists that vary together. */
    uint8_t together[MAX_SETTINGS];
} StudySettings;

/* Plain data but for start.pattern, start.flips and start.damage, which settings_free releases. */
typedef struct {
    Universe universe;
    CaseSetting cases[CASES];
    uint32_t
        overruled; /* the cases whose chance of 0 or 1 has made universe.rule differ from the given one */
    bool rule_has_neighbours; /* the neighbours came with the rule, so life_set replaces both */
    StartSettings start;
    RunSettings run;
    OutputSettings output;
    DisplaySettings display;
    StudySettings study;
} Settings;

/* The options of the command line that are no settings. */
typedef struct {
    bool help, version, quiet, overwrite, check, benchmark;
    int64_t check_ranks; /* 0 for the ranks of this job */
} Options;

/* The sources of settings other than the request. Each pointer may be NULL. */
typedef struct {
    const Settings *checkpoint;    /* the settings of the run that is continued */
    bool may_change_rule;          /* for life_set: that run's rule and chances may change */
    const PatternInfo *pattern;    /* what a pattern says about itself, unless it is a saved state */
    const Universe *pattern_state; /* the universe of a saved state that is given as the pattern */
} Inheritance;

static inline bool settings_write_checkpoints(const Settings *settings)
{
    Interval every = settings->output.checkpoint_every;
    return every.generations != NEVER || every.seconds != NEVER;
}

static inline bool settings_use_hashlife(const Settings *settings)
{
    return strcmp(settings->run.kernel, "hashlife") == 0;
}

static inline uint64_t start_chance_seed(const StartSettings *start)
{
    return start->chance_seed.kind == CHANCE_SEED_FOLLOWS ? start->seed : start->chance_seed.number;
}

/* Inverts what a totalistic rule says in a set of cases. */
void rule_invert_cases(Rule *rule, uint32_t cases);

void settings_free(Settings *settings);

/* A copy with a pattern and lists of cells of its own. */
bool settings_copy(Settings *copy, const Settings *settings, Error *error);

/* The text of used.ini, to be passed to free(). NULL on failure. */
char *settings_text(const Settings *settings, Error *error);

/* The name, such as "start.seed", of the first [universe] or [start] setting that differs, or NULL.
 * Two pattern files count as the same here: their content is for the caller to compare. */
const char *settings_first_difference(const Settings *a, const Settings *b);
