#include "table.h"

#include "base/arithmetic.h"

#define NAMED(section, key) section "." key, section, key
#define END_OF(name) (offsetof(Settings, name) + sizeof(__typeof__(((Settings *)0)->name)))
#define FIELDS(first, last) \
    .offset = offsetof(Settings, first), .size = END_OF(last) - offsetof(Settings, first)
#define FIELD(name) FIELDS(name, name)
#define WHOLE(name, least, most) .type = &whole_type, FIELD(name), .low = (least), .high = (most)
#define SCHEDULE(name) .type = &schedule_type, FIELD(name)
#define OR_WORD(text, value) .word = (text), .word_value = (value)

#define CASE_ROW(key, which, help)                                             \
    {                                                                          \
        NAMED("universe", key), "rule", help, &case_type, FIELD(cases[which]), \
            .flags = FIXED_FOR_RUN | OMITTED_IF_ZERO                           \
    }
#define CASE_ROWS(key, first, help)                                                   \
    CASE_ROW(key "_0", first, help), CASE_ROW(key "_1", (first) + 1, NULL),           \
        CASE_ROW(key "_2", (first) + 2, NULL), CASE_ROW(key "_3", (first) + 3, NULL), \
        CASE_ROW(key "_4", (first) + 4, NULL), CASE_ROW(key "_5", (first) + 5, NULL), \
        CASE_ROW(key "_6", (first) + 6, NULL), CASE_ROW(key "_7", (first) + 7, NULL), \
        CASE_ROW(key "_8", (first) + 8, NULL)

static const char *const sides[] = {"rows", "columns", NULL};
static const char *const kernels[] = {"auto",      "avx512", "avx2",     "neon",     "portable",
                                      "reference", "cuda",   "cuda+cpu", "hashlife", NULL};
static const char *const display_modes[] = {"none", "terminal", "window", NULL};
static const char *const display_styles[] = {"auto", "ascii", "blocks", "braille", NULL};

/* Rows of one section stay together, in the order of --help and used.ini. [study] is last. */
const Setting setting_table[] = {
    {NAMED("universe", "rows"), "40", "height in cells, 1 to 2^31-1", WHOLE(universe.rows, 1, MAX_SIDE),
     .flags = FIXED_FOR_RUN},
    {NAMED("universe", "columns"), "80", "width in cells, 1 to 2^31-1", WHOLE(universe.columns, 1, MAX_SIDE),
     .flags = FIXED_FOR_RUN},
    {NAMED("universe", "size"), "", "short for the same rows and columns", WHOLE(universe.rows, 1, MAX_SIDE),
     .short_for = sides},
    {NAMED("universe", "boundary"), "torus",
     "torus; dead: cells outside are dead for ever; or open: the unbounded plane", &boundary_type,
     FIELD(universe.boundary), .flags = FIXED_FOR_RUN},
    {NAMED("universe", "rule"), "B3/S23",
     "B/S, Hensel, MAP, Generations or Larger than Life; a pattern's replaces the default", &rule_type,
     FIELD(universe.rule), .flags = FIXED_FOR_RUN | MULTI_LINE},
    {NAMED("universe", "neighbours"), "moore",
     "moore, von-neumann, hexagonal, or [[column step,row step],...]", &neighbours_type,
     FIELD(universe.neighbours), .flags = FIXED_FOR_RUN | MULTI_LINE, .alias = "neighbors"},
    CASE_ROWS("birth", 0, "to birth_8: chance that a dead cell with so many live neighbours is born"),
    CASE_ROWS("survival", CASE_ALIVE, "to survival_8: chance that such a live cell survives"),
    {NAMED("universe", "update_probability"), "1", "chance that a cell obeys the rule in a generation",
     &update_probability_type, FIELDS(universe.chance.is_asynchronous, universe.chance.update_probability),
     .flags = FIXED_FOR_RUN},
    {NAMED("universe", "noise"), "0", "chance that a cell is inverted after that", &fraction_type,
     FIELD(universe.chance.noise), .flags = FIXED_FOR_RUN},

    {NAMED("start", "density"), "0.5", "chance that a cell starts alive; the default is 0 with a pattern",
     &fraction_type, FIELD(start.density), .flags = FIXED_FOR_RUN},
    {NAMED("start", "seed"), "1", "of the soup and of chance: 0 to 2^64-1, or random", &seed_type,
     FIELD(start.seed), .flags = FIXED_FOR_RUN},
    {NAMED("start", "chance_seed"), "seed",
     "of all draws but the soup's: as for seed, which it is by default", &chance_seed_type,
     FIELD(start.chance_seed), .flags = FIXED_FOR_RUN | OMITTED_IF_ZERO},
    {NAMED("start", "symmetry"), "none", "of the soup in its box: none, C2, C4, D2, D4, D2_x, D4_x or D8",
     &symmetry_type, FIELD(start.symmetry), .flags = FIXED_FOR_RUN | OMITTED_IF_ZERO},
    {NAMED("start", "pattern"), "none", "a built-in name, an apgcode, a file, or RLE text ending in !",
     &pattern_type, FIELD(start.pattern), .flags = FIXED_FOR_RUN | MULTI_LINE | HOLDS_PATH},
    {NAMED("start", "row"), "centred", "row of the pattern's top-left cell",
     WHOLE(start.row, -MAX_SIDE, MAX_SIDE), OR_WORD("centred", CENTRED), .flags = FIXED_FOR_RUN},
    {NAMED("start", "column"), "centred", "column of the pattern's top-left cell",
     WHOLE(start.column, -MAX_SIDE, MAX_SIDE), OR_WORD("centred", CENTRED), .flags = FIXED_FOR_RUN},
    {NAMED("start", "flip"), "none", "cells to invert last: row,column pairs separated by spaces",
     &flips_type, FIELDS(start.flips, start.flip_count), .flags = FIXED_FOR_RUN | MULTI_LINE},
    {NAMED("start", "damage"), "none", "cells, as for flip, to invert in a twin whose distance is recorded",
     &flips_type, FIELDS(start.damage, start.damage_count),
     .flags = FIXED_FOR_RUN | MULTI_LINE | OMITTED_IF_ZERO},

    {NAMED("run", "generations"), "500",
     "the generation to reach, counted from 0, or forever, as with stop_when_settled",
     WHOLE(run.generations, 0, MAX_GENERATION), OR_WORD("forever", FOREVER), .flags = IS_LIMIT},
    {NAMED("run", "restart"), "no", "no, latest, or a checkpoint or snapshot file", &restart_type,
     FIELDS(run.restart, run.restart_file), .flags = OF_ONE_JOB | NOT_RECORDED | HOLDS_PATH},
    {NAMED("run", "walltime"), "none", "have the checkpoint on disk within this time, such as 23h30m",
     &duration_type, FIELD(run.walltime), .word = "none", .flags = OF_ONE_JOB | IS_LIMIT},
    {NAMED("run", "stall_limit"), "15m", "fail when a rank has made no progress for so long, or never",
     &duration_type, FIELD(run.stall_limit), .word = "never", .flags = OF_ONE_JOB | IS_LIMIT},
    {NAMED("run", "stop_when_settled"), "no",
     "yes: stop once the whole universe repeats; population: or that does", &stop_when_type,
     FIELD(run.stop_when_settled), .flags = FIXED_FOR_STUDY},
    {NAMED("run", "max_period"), "auto", "the longest repeat looked for, or auto: 1000, and any for ships",
     WHOLE(run.max_period, 1, MAX_PERIOD), OR_WORD("auto", AUTOMATIC), .flags = FIXED_FOR_STUDY},
    {NAMED("run", "grid"), "auto", "rows x columns of ranks, such as 8x8", &grid_type,
     FIELDS(run.grid_rows, run.grid_columns), .flags = OF_ONE_JOB},
    {NAMED("run", "halo_depth"), "1", "generations per halo exchange, 1 to 64, or auto",
     WHOLE(run.halo_depth, 1, MAX_HALO_DEPTH), OR_WORD("auto", AUTOMATIC)},
    {NAMED("run", "skip_settled"), "yes", "skip regions that are empty, still or of period 2", &switch_type,
     FIELD(run.skip_settled)},
    {NAMED("run", "balance"), "yes", "move the cuts between blocks, so that ranks have equal work",
     &switch_type, FIELD(run.balance)},
    {NAMED("run", "kernel"), "auto",
     "auto, avx512, avx2, neon, portable, reference, cuda, cuda+cpu or hashlife", &choice_type,
     FIELD(run.kernel), .choices = kernels, .flags = OF_ONE_JOB},

    {NAMED("output", "directory"), "output", "made if missing; none writes nothing", &directory_type,
     FIELD(output.directory), .flags = OF_ONE_JOB | HOLDS_PATH},
    {NAMED("output", "statistics_every"), "1", "generations between rows of statistics, or N per decade",
     SCHEDULE(output.statistics_every)},
    {NAMED("output", "map_every"), "100", "generations between population maps, N per decade, or never",
     SCHEDULE(output.map_every), OR_WORD("never", NEVER)},
    {NAMED("output", "map_size"), "64", "most tiles along a side of the population map",
     WHOLE(output.map_size, 1, MAX_MAP_SIZE), .flags = FIXED_FOR_RUN},
    {NAMED("output", "checkpoint_every"), "10m", "generations, a duration, or never", &interval_type,
     FIELD(output.checkpoint_every), .low = 1, .high = MAX_GENERATION, .word = "never"},
    {NAMED("output", "checkpoint_keep"), "2", "how many of the newest checkpoints stay, or all",
     WHOLE(output.checkpoint_keep, 1, MAX_GENERATION), OR_WORD("all", FOREVER), .flags = IS_LIMIT},
    {NAMED("output", "snapshot_every"), "never",
     "generations between states that are never removed, or N per decade", SCHEDULE(output.snapshot_every),
     OR_WORD("never", NEVER)},

    {NAMED("display", "mode"), "none", "none, terminal or window", &choice_type, FIELD(display.mode),
     .choices = display_modes, .flags = OF_ONE_JOB},
    {NAMED("display", "fps"), "auto", "frames a second; auto is 20 in the terminal and 60 in a window",
     &rate_type, FIELD(display.fps), .word = "auto", .flags = OF_ONE_JOB},
    {NAMED("display", "style"), "auto",
     "in the terminal: ascii, blocks, braille, or auto for the first that fits", &choice_type,
     FIELD(display.style), .choices = display_styles, .flags = OF_ONE_JOB},
    {NAMED("display", "cell_pixels"), "5", "in a window: the side of a cell, 1 to 256",
     WHOLE(display.cell_pixels, 1, 256), .flags = OF_ONE_JOB},

    {NAMED("study", "census"), "no", "count each member's objects at its end", &switch_type,
     FIELD(study.census), .flags = OF_STUDY | FIXED_FOR_STUDY},
    {NAMED("study", "ranks_per_member"), "auto", "auto is 1 where a member fits and there are enough members",
     WHOLE(study.ranks_per_member, 1, INT32_MAX), OR_WORD("auto", AUTOMATIC), .flags = OF_STUDY | OF_ONE_JOB},
    {NAMED("study", "keep_members"), "yes", "no: keep only each combination's census and longest lives",
     &opposite_switch_type, FIELD(study.drops_members),
     .flags = OF_STUDY | FIXED_FOR_STUDY | OMITTED_IF_ZERO},
    {NAMED("study", "keep_runs"), "no", "also leave each member as an ordinary run, in member-000123/",
     &switch_type, FIELD(study.keep_runs), .flags = OF_STUDY | FIXED_FOR_STUDY},
    {NAMED("study", "together"), "none", "names of lists whose k-th values form one choice; | between groups",
     &together_type, FIELD(study.together),
     .flags = OF_STUDY | FIXED_FOR_STUDY | OMITTED_IF_ZERO | MULTI_LINE},
};

const int setting_count = COUNT_OF(setting_table);

_Static_assert(COUNT_OF(setting_table) <= MAX_SETTINGS, "raise MAX_SETTINGS");
