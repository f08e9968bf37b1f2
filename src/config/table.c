/* The table of settings, with one row for each. A row gives the setting's name, its default, its help, its
 * type, its field in Settings, and its flags. types.h explains those parts. */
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

/* The rows of universe.birth_0 to birth_8, or of survival_0 to survival_8. Only the first has help. */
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
    {NAMED("universe", "rows"), "40", "the height in cells, from 1 to 2^31-1",
     WHOLE(universe.rows, 1, MAX_SIDE), .flags = FIXED_FOR_RUN},
    {NAMED("universe", "columns"), "80", "the width in cells, from 1 to 2^31-1",
     WHOLE(universe.columns, 1, MAX_SIDE), .flags = FIXED_FOR_RUN},
    {NAMED("universe", "size"), "", "sets the rows and the columns to the same number",
     WHOLE(universe.rows, 1, MAX_SIDE), .short_for = sides},
    {NAMED("universe", "boundary"), "torus",
     "torus: opposite edges are joined; dead: cells outside are always dead; open: the unbounded plane",
     &boundary_type, FIELD(universe.boundary), .flags = FIXED_FOR_RUN},
    {NAMED("universe", "rule"), "B3/S23",
     "a rule in B/S, Hensel, MAP, Generations or Larger than Life notation; by default, a pattern's own rule "
     "is used",
     &rule_type, FIELD(universe.rule), .flags = FIXED_FOR_RUN | MULTI_LINE},
    {NAMED("universe", "neighbours"), "moore",
     "moore, von-neumann, hexagonal, or [[column step,row step],...]", &neighbours_type,
     FIELD(universe.neighbours), .flags = FIXED_FOR_RUN | MULTI_LINE, .alias = "neighbors"},
    CASE_ROWS("birth", 0,
              "birth_0 to birth_8 give the chance that a dead cell with that many live neighbours is born; "
              "by default the rule decides"),
    CASE_ROWS(
        "survival", CASE_ALIVE,
        "survival_0 to survival_8 give the chance that a live cell with that many live neighbours survives"),
    {NAMED("universe", "update_probability"), "1",
     "the chance that a cell obeys the rule in a generation; otherwise it stays as it is",
     &update_probability_type, FIELDS(universe.chance.is_asynchronous, universe.chance.update_probability),
     .flags = FIXED_FOR_RUN},
    {NAMED("universe", "noise"), "0", "the chance that a cell is inverted at the end of a generation",
     &fraction_type, FIELD(universe.chance.noise), .flags = FIXED_FOR_RUN},

    {NAMED("start", "density"), "0.5", "the chance that a cell starts alive; the default is 0 with a pattern",
     &fraction_type, FIELD(start.density), .flags = FIXED_FOR_RUN},
    {NAMED("start", "seed"), "1", "the seed of the soup, from 0 to 2^64-1, or random", &seed_type,
     FIELD(start.seed), .flags = FIXED_FOR_RUN},
    {NAMED("start", "chance_seed"), "seed",
     "the seed of the random draws during the run: a number, or random; by default it equals start.seed",
     &chance_seed_type, FIELD(start.chance_seed), .flags = FIXED_FOR_RUN | OMITTED_IF_ZERO},
    {NAMED("start", "symmetry"), "none", "the soup's symmetry: none, C2, C4, D2, D4, D2_x, D4_x or D8",
     &symmetry_type, FIELD(start.symmetry), .flags = FIXED_FOR_RUN | OMITTED_IF_ZERO},
    {NAMED("start", "pattern"), "none", "a built-in name, an apgcode, a file, or RLE text ending in !",
     &pattern_type, FIELD(start.pattern), .flags = FIXED_FOR_RUN | MULTI_LINE | HOLDS_PATH},
    {NAMED("start", "row"), "centred", "the row of the pattern's top-left cell",
     WHOLE(start.row, -MAX_SIDE, MAX_SIDE), OR_WORD("centred", CENTRED), .flags = FIXED_FOR_RUN},
    {NAMED("start", "column"), "centred", "the column of the pattern's top-left cell",
     WHOLE(start.column, -MAX_SIDE, MAX_SIDE), OR_WORD("centred", CENTRED), .flags = FIXED_FOR_RUN},
    {NAMED("start", "flip"), "none",
     "cells to invert after the soup and the pattern are in place, as row,column pairs such as '3,4 10,12'",
     &flips_type, FIELDS(start.flips, start.flip_count), .flags = FIXED_FOR_RUN | MULTI_LINE},
    {NAMED("start", "damage"), "none",
     "runs a twin universe that starts with these cells inverted, and records in how many cells the two "
     "differ",
     &flips_type, FIELDS(start.damage, start.damage_count),
     .flags = FIXED_FOR_RUN | MULTI_LINE | OMITTED_IF_ZERO},

    {NAMED("run", "generations"), "500",
     "the generation to reach, counted from 0, or forever; with stop_when_settled the default is forever, or "
     "10^6 on the plane",
     WHOLE(run.generations, 0, MAX_GENERATION), OR_WORD("forever", FOREVER), .flags = IS_LIMIT},
    {NAMED("run", "restart"), "no", "where to continue from: no, latest, or a checkpoint or snapshot file",
     &restart_type, FIELDS(run.restart, run.restart_file), .flags = OF_ONE_JOB | NOT_RECORDED | HOLDS_PATH},
    {NAMED("run", "walltime"), "none",
     "stop early enough to have a checkpoint on disk within this time, such as 23h30m", &duration_type,
     FIELD(run.walltime), .word = "none", .flags = OF_ONE_JOB | IS_LIMIT},
    {NAMED("run", "stall_limit"), "15m", "fail when a rank has made no progress for so long, or never",
     &duration_type, FIELD(run.stall_limit), .word = "never", .flags = OF_ONE_JOB | IS_LIMIT},
    {NAMED("run", "stop_when_settled"), "no",
     "yes: stop once the whole universe repeats; population: also stop once the population alone repeats",
     &stop_when_type, FIELD(run.stop_when_settled), .flags = FIXED_FOR_STUDY},
    {NAMED("run", "max_period"), "auto",
     "the longest period to look for; auto means 1000, but lets ships take any time to go round a torus",
     WHOLE(run.max_period, 1, MAX_PERIOD), OR_WORD("auto", AUTOMATIC), .flags = FIXED_FOR_STUDY},
    {NAMED("run", "grid"), "auto",
     "how the ranks share the universe, as rows x columns of ranks, such as 8x8", &grid_type,
     FIELDS(run.grid_rows, run.grid_columns), .flags = OF_ONE_JOB},
    {NAMED("run", "halo_depth"), "1",
     "the generations that a rank computes between two exchanges of cells with its neighbours: 1 to 64, or "
     "auto",
     WHOLE(run.halo_depth, 1, MAX_HALO_DEPTH), OR_WORD("auto", AUTOMATIC)},
    {NAMED("run", "skip_settled"), "yes", "skip regions that are empty, still or of period 2", &switch_type,
     FIELD(run.skip_settled)},
    {NAMED("run", "balance"), "yes",
     "move the borders between the ranks' parts of the universe, so that all ranks have equal work",
     &switch_type, FIELD(run.balance)},
    {NAMED("run", "kernel"), "auto",
     "what computes the generations: auto, avx512, avx2, neon, portable, reference, cuda, cuda+cpu or "
     "hashlife",
     &choice_type, FIELD(run.kernel), .choices = kernels, .flags = OF_ONE_JOB},

    {NAMED("output", "directory"), "output",
     "where the files go; it is made if it is missing, and none writes no files", &directory_type,
     FIELD(output.directory), .flags = OF_ONE_JOB | HOLDS_PATH},
    {NAMED("output", "statistics_every"), "1", "generations between rows of statistics, or N per decade",
     SCHEDULE(output.statistics_every)},
    {NAMED("output", "map_every"), "100", "generations between population maps, N per decade, or never",
     SCHEDULE(output.map_every), OR_WORD("never", NEVER)},
    {NAMED("output", "map_size"), "64",
     "the most tiles along a side of the population map, which counts the live cells in each tile",
     WHOLE(output.map_size, 1, MAX_MAP_SIZE), .flags = FIXED_FOR_RUN},
    {NAMED("output", "checkpoint_every"), "10m", "generations between checkpoints, a duration, or never",
     &interval_type, FIELD(output.checkpoint_every), .low = 1, .high = MAX_GENERATION, .word = "never"},
    {NAMED("output", "checkpoint_keep"), "2", "how many of the newest checkpoints are kept, or all",
     WHOLE(output.checkpoint_keep, 1, MAX_GENERATION), OR_WORD("all", FOREVER), .flags = IS_LIMIT},
    {NAMED("output", "snapshot_every"), "never", "generations between snapshots, N per decade, or never",
     SCHEDULE(output.snapshot_every), OR_WORD("never", NEVER)},

    {NAMED("display", "mode"), "none", "where to watch the run: none, terminal or window", &choice_type,
     FIELD(display.mode), .choices = display_modes, .flags = OF_ONE_JOB},
    {NAMED("display", "fps"), "auto", "frames a second; auto is 20 in the terminal and 60 in a window",
     &rate_type, FIELD(display.fps), .word = "auto", .flags = OF_ONE_JOB},
    {NAMED("display", "style"), "auto",
     "how the terminal shows cells: ascii, blocks or braille; auto takes the first of these in which the "
     "universe fits",
     &choice_type, FIELD(display.style), .choices = display_styles, .flags = OF_ONE_JOB},
    {NAMED("display", "cell_pixels"), "5", "the side of a cell in the window, from 1 to 256 pixels",
     WHOLE(display.cell_pixels, 1, 256), .flags = OF_ONE_JOB},

    {NAMED("study", "census"), "no", "count each member's objects at its end", &switch_type,
     FIELD(study.census), .flags = OF_STUDY | FIXED_FOR_STUDY},
    {NAMED("study", "ranks_per_member"), "auto",
     "how many ranks run one member together; auto is 1 if a member fits on one rank and there are enough "
     "members",
     WHOLE(study.ranks_per_member, 1, INT32_MAX), OR_WORD("auto", AUTOMATIC), .flags = OF_STUDY | OF_ONE_JOB},
    {NAMED("study", "keep_members"), "yes",
     "no makes a soup search, which keeps totals and the longest lives in place of each member's results",
     &opposite_switch_type, FIELD(study.drops_members),
     .flags = OF_STUDY | FIXED_FOR_STUDY | OMITTED_IF_ZERO},
    {NAMED("study", "keep_runs"), "no",
     "also write each member as an ordinary run, in a folder such as member-000123", &switch_type,
     FIELD(study.keep_runs), .flags = OF_STUDY | FIXED_FOR_STUDY},
    {NAMED("study", "together"), "none",
     "the names of lists that vary in step, so that the first values go together, then the second, and so "
     "on; put | between such groups of names",
     &together_type, FIELD(study.together),
     .flags = OF_STUDY | FIXED_FOR_STUDY | OMITTED_IF_ZERO | MULTI_LINE},
};

const int setting_count = COUNT_OF(setting_table);

_Static_assert(COUNT_OF(setting_table) <= MAX_SETTINGS, "raise MAX_SETTINGS");
