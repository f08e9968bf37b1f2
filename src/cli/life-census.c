/* life-census: counts the objects in a saved state or a pattern, or says what a pattern is. Rank 0 reads the
 * arguments and writes the answer. */
#include "api/create.h"
#include "base/version.h"
#include "base/words.h"
#include "census/census.h"
#include "engine/trees.h"
#include "job/identify.h"
#include "job/program.h"
#include "rule/rule_parse.h"
#include "store/directory/directory.h"
#include "store/state/state.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char HELP[] =
    "Usage: life-census STATE|PATTERN [--output FILE.csv]\n"
    "       life-census --identify PATTERN\n"
    "\n"
    "Splits a checkpoint or snapshot into still lifes, oscillators and spaceships, and prints CSV\n"
    "with the columns apgcode,name,period,count, commonest first. A directory means its newest\n"
    "state. Under mpirun, the ranks share the work. A pattern is what start.pattern takes, and lies\n"
    "on the unbounded plane unless its rule gives a size.\n"
    "\n"
    "An object is a group of cells that evolves alone as it does in the universe, so a traffic\n"
    "light is four blinkers, and a beacon is one object. It has the same code in every phase, and\n"
    "an empty name if it has no known one. The row `unsettled` counts the groups that do not repeat\n"
    "within the longest period.\n"
    "\n"
    "The rule may be non-totalistic. It must have two states, Moore neighbours, no B0 and\n"
    "no chance.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE  write to FILE, not to standard output. As census.csv in the run's\n"
    "                     directory, it appears in life-analysis report; census.csv.state then\n"
    "                     records which state was counted\n"
    "      --identify     run the pattern on the plane, under any rule without B0, and print JSON with\n"
    "                     its kind, period, displacement, apgcode and lifespan\n"
    "      --rule RULE    the rule of a pattern, in place of its own or of B3/S23\n"
    "      --max-period N the longest period that is looked for, by default 1000\n"
    "  -h, --help         show this text\n"
    "      --version      show the versions of the program, MPI and HDF5\n"
    "\n"
    "Exit status:\n"
    "  0  done\n"
    "  1  a corrupt state, or a failed write\n"
    "  2  bad input\n";

/* Plain data, so that it can be broadcast. */
typedef struct {
    Path input, rule;
    bool is_pattern, identifies;
    int64_t max_period;
    Path output;      /* empty for standard output */
    bool is_answered; /* by --help or --version */
} Arguments;

static bool set_path(Path *path, const char *text, const char *role, Error *error)
{
    if (!text || !*text)
        return refuse(error, "%s needs a file name; see --help", role);
    if (*path->text)
        return refuse(error, "%s is given twice, as '%s' and as '%s'; see --help", role,
                      excerpt(path->text).text, excerpt(text).text);
    if (strlen(text) >= PATH_MAX)
        return refuse(error, "%s has too long a name: %s", role, excerpt(text).text);
    *path = path_with_suffix(text, "");
    return true;
}

static bool set_max_period(Arguments *arguments, const char *text, Error *error)
{
    const char *rest = text;
    return (take_digits(&rest, INT64_MAX, &arguments->max_period) && !*rest && arguments->max_period >= 1 &&
            arguments->max_period <= MAX_PERIOD) ||
           refuse(error, "--max-period needs a whole number from 1 to %d, not '%s'", MAX_PERIOD,
                  excerpt(text).text);
}

static bool read_arguments(int argc, char **argv, Arguments *arguments, Error *error)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"identify", no_argument, NULL, 'i'},
                                            {"rule", required_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'V'},
                                            {"max-period", required_argument, NULL, 'p'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, ":o:h", options, NULL)) != -1;) {
        arguments->is_answered = option == 'h' || option == 'V';
        if (option == 'h')
            return print_whole(error, "%s", HELP);
        if (option == 'V')
            return print_whole(error, "life-census %s\nMPI:  %s\nHDF5: %s\n", SOFTWARE_VERSION,
                               launch_library().text, store_library());
        if (option == '?')
            return refuse(error,
                          "unknown option '%s'; there are --output, --identify, --rule, --max-period, --help "
                          "and --version",
                          optopt ? short_text("-%c", optopt).text : excerpt(argv[optind - 1]).text);
        if (option == ':' && optopt == 'r')
            return refuse(error, "--rule needs a rule, such as B36/S23");
        if (option == 'p' || (option == ':' && optopt == 'p')) {
            TRY(set_max_period(arguments, option == 'p' ? optarg : "", error));
            continue;
        }
        arguments->identifies |= option == 'i';
        TRY(option != 'r' || set_path(&arguments->rule, optarg, "--rule", error));
        TRY(option == 'i' || option == 'r' ||
            set_path(&arguments->output, option == 'o' ? optarg : NULL, "--output", error));
    }
    for (int i = optind; i < argc; i++)
        TRY(set_path(&arguments->input, argv[i], "the state or pattern", error));
    return *arguments->input.text ||
           refuse(error, "name a checkpoint, a snapshot, a run's output directory or a pattern; see --help");
}

static bool choose_newest_if_directory(Path *path, Error *error)
{
    FileStatus status;
    TRY(file_status(path->text, &status, error));
    if (!status.is_directory)
        return true;
    Directory directory = {0};
    bool is_listed = directory_list(&directory, path->text, error);
    int64_t checkpoint = directory_newest(&directory, NAME_CHECKPOINT);
    int64_t snapshot = directory_newest(&directory, NAME_SNAPSHOT);
    directory_close(&directory);
    TRY(is_listed);
    if (checkpoint < 0 && snapshot < 0)
        return refuse(error, "%s holds no checkpoint or snapshot; name a state, or a run's output directory",
                      path->text);
    *path = state_path(path->text, snapshot > checkpoint ? NAME_SNAPSHOT : NAME_CHECKPOINT,
                       max64(checkpoint, snapshot));
    return true;
}

static bool is_named_as_state(const char *path)
{
    const char *ending = strstr(basename(path), ".h5");
    return ending && (!ending[3] || draft_name_parse(ending, &(uint64_t){0}));
}

/* By name as well as by content, since a corrupt state may yet be saved, and a missing one be written. */
static bool check_replaceable(const char *path, Error *error)
{
    if (name_parse(basename(path), &(Name){0}) || is_named_as_state(path) || state_has_signature(path))
        return refuse(
            error, "--output would replace %s, which is a run's data or named like it; try census.csv", path);
    /* Renaming onto a link or a device would put a file in its place. */
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           refuse(error, "--output: %s is not a plain file; name one, or leave the option out for stdout",
                  path);
}

static bool check_output(const char *path, Error *error)
{
    TRY(check_replaceable(path, error));
    FileDraft trial = draft_begin(path);
    if (!file_reserve(draft_path(&trial).text, 0))
        return fail_on_path(error, "cannot write %s", path);
    return file_remove(draft_path(&trial).text, error);
}

/* All that can be refused before the cells are verified, which takes a while in a huge state. */
static bool prepare(int argc, char **argv, Arguments *arguments, Error *error)
{
    TRY(read_arguments(argc, argv, arguments, error));
    if (arguments->is_answered)
        return true;
    const char *input = arguments->input.text, *output = arguments->output.text;
    TRY(pattern_is_inline(input) || choose_newest_if_directory(&arguments->input, error));
    bool is_input = false;
    TRY(!*output || check_output(output, error));
    arguments->is_pattern = arguments->identifies || *arguments->rule.text ||
                            !(is_named_as_state(input) || state_has_signature(input));
    TRY(!*output || pattern_is_inline(input) || files_compare(input, output, &is_input, error));
    if (arguments->is_pattern)
        return !is_input || refuse(error, "--output would replace the pattern %s", input);
    StateHeader header;
    TRY(state_read_header(input, &header, error));
    bool ok = census_check(&header.provenance.universe, input, error);
    state_header_free(&header);
    return ok;
}

/* A run's census.csv outlives --overwrite and --restart. So the analysis is told which state was counted: its
 * generation and checksum, and the CRC-32 of the CSV, in case that is replaced by other means. */
static bool mark_state(const char *path, const char *csv, const SavedState *state, Error *error)
{
    if (!state || strcmp(basename(path), "census.csv") != 0)
        return true;
    char line[64];
    (void)snprintf(line, sizeof line, "%" PRId64 " %s %08lx\n", state->generation,
                   checksum_text(state->sum, state->generation, &state->universe).text,
                   crc32_z(0, (const Bytef *)csv, strlen(csv)));
    return file_write_text(path_with_suffix(path, ".state").text, line, error);
}

static bool write_answer(Launch *launch, const Arguments *arguments, const char *text, Error *error)
{
    const char *path = arguments->output.text;
    /* A pager may hold up the printing for as long as its user likes. */
    launch_limit_stalls(launch, NEVER);
    return team_root_does(launch->team,
                          *path ? file_write_text(path, text, error) : print_whole(error, "%s", text), error);
}

/* Takes over the census, which is NULL after a failure. The state is NULL for a pattern. */
static bool write_census(Launch *launch, const Arguments *arguments, LifeCensus *census,
                         const SavedState *state, Error *error)
{
    TRY(census);
    Text text = {0};
    text_printf(&text, "apgcode,name,period,count\n");
    census_write_rows(census, &text);
    life_census_free(census);
    char *csv = text_finish(&text, error);
    bool ok = team_agree(launch->team, csv != NULL, error) &&
              team_root_does(launch->team, mark_state(arguments->output.text, csv, state, error), error) &&
              write_answer(launch, arguments, csv, error);
    free(csv);
    return ok;
}

/* The cells stay in the file, so that a laptop can count a cluster's universe. */
static bool count_state(Launch *launch, const Arguments *arguments, Error *error)
{
    SavedState state;
    TRY(state_format.open(launch->team, arguments->input.text, &state, error));
    Stencil stencil;
    stencil_compile(&stencil, &state.universe);
    CensusSubject subject = {&state.universe, &stencil, state.reader, arguments->max_period};
    Team *team = launch->team;
    bool fits = team_agree(team, tree_check_cells_fit(state.tree, team->size, "a census", error), error);
    LifeCensus *census = fits ? census_take(team, &subject, error) : NULL;
    bool ok = write_census(launch, arguments, census, &state, error);
    state_format.close(&state);
    return ok;
}

static Request *request_pattern(const Arguments *arguments, const Log *log, Error *error)
{
    char pattern[sizeof(Path) + 32], rule[sizeof(Path) + 32];
    (void)snprintf(pattern, sizeof pattern, "start.pattern=%s", arguments->input.text);
    (void)snprintf(rule, sizeof rule, "universe.rule=%s", arguments->rule.text);
    return request_from_settings((const char *[]){pattern, *arguments->rule.text ? rule : NULL, NULL}, log,
                                 error);
}

static bool has_universe(const StartPattern *pattern)
{
    const char *rule = pattern->text ? pattern_info(pattern->text)->rule : NULL;
    ParsedRule parsed;
    Error unsupported;
    return pattern->kind == PATTERN_STATE ||
           (rule && rule_parse(rule, &parsed, &unsupported) && parsed.has_size);
}

static LifeSimulation *load_pattern(Team *team, const Arguments *arguments, const Log *log, Error *error)
{
    Request *request = NULL;
    StartPattern pattern = {0};
    bool ok = team_root_does(team, request = request_pattern(arguments, log, error), error) &&
              start_pattern_open(&pattern, team, request ? request_preview(request)->start.pattern : NULL,
                                 &state_format, log, error) &&
              team_root_does(team,
                             (has_universe(&pattern) && !arguments->identifies) ||
                                 request_set_default(request, "universe.boundary=open", error),
                             error);
    LifeSimulation *simulation = ok ? create_at_start(team, request, &pattern, log, error) : NULL;
    start_pattern_close(&pattern);
    request_free(request);
    return simulation;
}

/* Standard output is for the answer alone. */
static void pass_on_warning(void *log, LifeMessageKind kind, const char *message)
{
    if (kind == LIFE_WARNING)
        log_warning(log, "%s", message);
}

static bool run(Program *program, int argc, char **argv, Error *error)
{
    Launch *launch = &program->launch;
    Team *team = launch->team;
    Arguments arguments = {.max_period = AUTO_MAX_PERIOD};
    TRY(team_root_does(team, prepare(argc, argv, &arguments, error), error));
    team_broadcast(team, &arguments, sizeof arguments);
    if (arguments.is_answered)
        return true;
    if (!arguments.is_pattern)
        return count_state(launch, &arguments, error);
    LifeSimulation *simulation =
        load_pattern(team, &arguments, &(Log){pass_on_warning, &program->printer.log}, error);
    TRY(simulation);
    char *answer = NULL;
    bool ok =
        arguments.identifies
            ? identify(simulation, arguments.max_period, &program->printer.log, &answer, error) &&
                  write_answer(launch, &arguments, answer, error)
            : census_check(&simulation->settings.universe, pattern_label(arguments.input.text).text, error) &&
                  write_census(launch, &arguments, life_census_up_to(simulation, arguments.max_period, error),
                               NULL, error);
    free(answer);
    life_destroy(simulation);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {0};
    Program program;
    bool ok =
        program_start(&program, "life-census", &argc, &argv, &error) && run(&program, argc, argv, &error);
    program_exit(&program, ok ? NULL : &error);
}
