/* life-census: counts the objects in a saved state or a pattern, or says what a pattern is. Rank 0 reads the
 * arguments and writes the answer. */
#include "api/create.h"
#include "base/version.h"
#include "base/words.h"
#include "census/census.h"
#include "engine/trees.h"
#include "job/program.h"
#include "rule/rule_parse.h"
#include "store/directory/directory.h"
#include "store/state/state.h"

#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

static const char HELP[] =
    "Usage: life-census STATE|PATTERN [--output FILE.csv]\n"
    "       life-census --identify PATTERN\n"
    "\n"
    "Counts the still lifes, oscillators and spaceships in a saved state or a pattern. It prints CSV\n"
    "with the columns apgcode,name,period,count, and the commonest object comes first. Under mpirun,\n"
    "the ranks share the work.\n"
    "\n"
    "STATE is a checkpoint, a snapshot, or a run's output directory, which stands for its newest\n"
    "state. PATTERN is anything that the setting start.pattern takes. A pattern lies on the\n"
    "unbounded plane unless its rule gives a size.\n"
    "\n"
    "An object is a group of cells that evolves alone as it does in the universe. So a traffic\n"
    "light is four blinkers, and a beacon is one object. An object's apgcode is the same in every\n"
    "phase. Its name is empty if it has no known name. The row `unsettled` counts the groups of\n"
    "cells that do not repeat within --max-period generations.\n"
    "\n"
    "The rule must have two states, Moore neighbours, no B0 and no chance. It may be non-totalistic.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE   write to FILE in place of standard output. If FILE is census.csv in the\n"
    "                      run's directory, life-analysis report shows it, and census.csv.state\n"
    "                      records which state was counted\n"
    "      --identify      run the pattern on the plane, and print JSON with its kind, period,\n"
    "                      displacement, apgcode and lifespan. This takes any rule without B0\n"
    "      --rule RULE     run a pattern under RULE, in place of its own rule or of B3/S23\n"
    "      --max-period N  look for periods of up to N generations; the default is 1000\n"
    "  -h, --help          show this text\n"
    "      --version       show the versions of the program, MPI and HDF5\n"
    "\n"
    "Exit status:\n"
    "  0  the answer was written\n"
    "  1  the state is corrupt, or the answer could not be written\n"
    "  2  the arguments or the input are not valid\n";

/* The arguments have no pointers, so that rank 0 can broadcast them. */
typedef struct {
    Path input, rule;
    bool is_pattern, identifies;
    int64_t max_period;
    Path output;      /* empty for standard output */
    bool is_answered; /* --help or --version has been printed, and nothing else is to be done */
} Arguments;

/* Stores an argument, and refuses one that is empty, repeated or too long. `role` names the argument in
 * messages. */
static bool set_path(Path *path, const char *text, const char *role, Error *error)
{
    if (!*text)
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

/* For the options that take a value. All of them refuse an empty one. */
static bool set_option(Arguments *arguments, int option, const char *value, Error *error)
{
    if (option == 'p')
        return set_max_period(arguments, value, error);
    if (option == 'o')
        return set_path(&arguments->output, value, "--output", error);
    if (!*value)
        return refuse(error, "--rule needs a rule, such as B36/S23");
    return set_path(&arguments->rule, value, "--rule", error);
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
        switch (option) {
        case 'h':
            arguments->is_answered = true;
            return print_whole(error, "%s", HELP);
        case 'V':
            arguments->is_answered = true;
            return print_whole(error, "life-census %s\nMPI:  %s\nHDF5: %s\n", SOFTWARE_VERSION,
                               launch_library().text, store_library());
        case 'i':
            arguments->identifies = true;
            break;
        case '?':
            return refuse(error,
                          "unknown option '%s'; there are --output, --identify, --rule, --max-period, --help "
                          "and --version",
                          optopt ? short_text("-%c", optopt).text : excerpt(argv[optind - 1]).text);
        case ':': /* the option in optopt lacks its value */
            return set_option(arguments, optopt, "", error);
        default:
            TRY(set_option(arguments, option, optarg, error));
        }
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

/* Refuses an --output that would replace a run's data. It goes by the file's name as well as by its content,
 * because a corrupt state may still be rescued, and a missing state may still be written. */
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

/* On rank 0. Reads the arguments, and refuses whatever it can before the cells are verified, which takes a
 * while in a huge state. */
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

/* Writes census.csv.state beside a census.csv. A run's census.csv outlives --overwrite and --restart, so the
 * analysis needs to know which state was counted. The file has that state's generation and checksum. It also
 * has the CRC-32 of the CSV, which shows whether the CSV was replaced by other means. */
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

/* Writes the census as CSV, and frees it. A census of NULL stands for a failure that `error` already has. The
 * state is NULL for a pattern. */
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

/* Counts a saved state without loading it. The cells stay in the file, so that a laptop can count a cluster's
 * universe. */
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

/* Whether a pattern brings its own universe, as a saved state does, or a rule with a size such as
 * B3/S23:T64,64. */
static bool has_universe(const StartPattern *pattern)
{
    const char *rule = pattern->text ? pattern_info(pattern->text)->rule : NULL;
    ParsedRule parsed;
    Error unsupported;
    return pattern->kind == PATTERN_STATE ||
           (rule && rule_parse(rule, &parsed, &unsupported) && parsed.has_size);
}

/* Collective. A pattern runs on the plane, unless it brings its own universe and is only to be counted. */
static LifeSimulation *simulate_pattern(Team *team, const Arguments *arguments, Request *request,
                                        StartPattern *pattern, const Log *log, Error *error)
{
    const char *value = request ? request_preview(request)->start.pattern : NULL;
    if (!start_pattern_open(pattern, team, value, &state_format, log, error))
        return NULL;
    bool ok = true;
    if (team_is_root(team) && (arguments->identifies || !has_universe(pattern)))
        ok = request_set_default(request, "universe.boundary=open", error);
    return team_root_does(team, ok, error) ? create_at_start(team, request, pattern, log, error) : NULL;
}

static LifeSimulation *load_pattern(Team *team, const Arguments *arguments, const Log *log, Error *error)
{
    Request *request = team_is_root(team) ? request_pattern(arguments, log, error) : NULL;
    if (!team_root_does(team, request != NULL, error)) {
        request_free(request);
        return NULL;
    }
    StartPattern pattern = {0};
    LifeSimulation *simulation = simulate_pattern(team, arguments, request, &pattern, log, error);
    start_pattern_close(&pattern);
    request_free(request);
    return simulation;
}

static bool count_pattern(Launch *launch, const Arguments *arguments, LifeSimulation *simulation,
                          Error *error)
{
    TRY(census_check(&simulation->settings.universe, pattern_label(arguments->input.text).text, error));
    LifeCensus *census = life_census_up_to(simulation, arguments->max_period, error);
    return write_census(launch, arguments, census, NULL, error);
}

static bool write_identity(const LifeIdentity *identity, char **answer, Error *error)
{
    json_int_t rows = identity->rows_moved, columns = identity->columns_moved;
    json_t *json = json_pack("{ss? so so ss? so}", "kind", identity->kind, "period",
                             identity->period ? json_integer(identity->period) : json_null(), "displacement",
                             rows || columns ? json_pack("[II]", rows, columns) : json_null(), "apgcode",
                             *identity->apgcode ? identity->apgcode : NULL, "lifespan",
                             identity->lifespan < 0 ? json_null() : json_integer(identity->lifespan));
    char *line = json_dumps(json, JSON_PRESERVE_ORDER);
    json_decref(json);
    if (!line)
        return fail(error, "out of memory for the answer");
    Text text = {0};
    text_printf(&text, "%s\n", line);
    free(line);
    *answer = text_finish(&text, error);
    return *answer != NULL;
}

/* Collective. Finds out what a pattern on the plane is, as life_identify does, and warns if it cannot tell.
 * Rank 0 gets the answer as a line of JSON, which the caller frees. */
static bool identify(LifeSimulation *simulation, int64_t max_period, const Log *log, char **answer,
                     Error *error)
{
    LifeIdentity identity;
    TRY(life_identify(simulation, max_period, &identity, error));
    if (!identity.kind)
        log_warning(log,
                    "the pattern has neither settled nor been found growing by generation %" PRId64
                    ". Its period may be above --max-period. To go further, run it with life-mpi and "
                    "universe.boundary=open",
                    identity.generations);
    return team_root_does(simulation->team, write_identity(&identity, answer, error), error);
}

static bool identify_pattern(Program *program, const Arguments *arguments, LifeSimulation *simulation,
                             Error *error)
{
    char *answer = NULL;
    bool ok = identify(simulation, arguments->max_period, &program->printer.log, &answer, error) &&
              write_answer(&program->launch, arguments, answer, error);
    free(answer);
    return ok;
}

/* A log that drops notes, because standard output is for the answer alone. */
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
    bool ok = arguments.identifies ? identify_pattern(program, &arguments, simulation, error)
                                   : count_pattern(launch, &arguments, simulation, error);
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
