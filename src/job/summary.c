/* Writes and reads summary.json.
 *
 * Users' copies of version 1.0.0's job scripts pick values out of the file with sed and grep. So each key of
 * the outer object has to stay on a line of its own, indented by two spaces, with one space after its colon.
 */
#include "summary.h"

#include "base/version.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { LAYOUT = JSON_INDENT(2) | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(12), MOST_BYTES = 1 << 20 };

/* Takes over the value. It is false if either the object or the value could not be allocated. */
static bool put(json_t *object, const char *key, json_t *value)
{
    return json_object_set_new(object, key, value) == 0;
}

static bool put_stop(json_t *json, const Outcome *outcome)
{
    Stop stop = outcome->stop;
    return put(json, "complete", json_boolean(stop_is_complete(stop))) &&
           put(json, "stopped_by", json_string(stop_name(stop))) &&
           (stop.reason != STOP_SIGNAL || put(json, "signal", json_string(stop_signal_name(stop)))) &&
           put(json, "progressed", json_boolean(outcome->has_progressed)) &&
           put(json, "checkpointed", json_boolean(outcome->has_checkpoint));
}

static bool put_state(json_t *json, const Outcome *outcome)
{
    return put(json, "first_generation", json_integer(outcome->first_generation)) &&
           put(json, "generation", json_integer(outcome->generation)) &&
           put(json, "population", json_integer(outcome->population)) &&
           put(json, "checksum", json_string(outcome->checksum.text));
}

/* The key "settled" is always there. It stays null where only the population repeats. */
static bool put_cycle(json_t *json, Settled settled)
{
    /* The counts' period matters only where the statistics may not hold a whole period of the universe. */
    enum { LONG_PERIOD = 1500 };
    bool has_count_period =
        settled.period > LONG_PERIOD && settled.count_period && settled.count_period != settled.period;
    return put(json, "settled", json_null()) &&
           (!settled.period ||
            put(json, settled.is_population_only ? "steady" : "settled",
                json_pack("{sI sI so* so*}", "generation", (json_int_t)settled.generation, "period",
                          (json_int_t)settled.period, "count_period",
                          has_count_period ? json_integer(settled.count_period) : NULL,
                          "generation_is_upper_bound", settled.is_upper_bound ? json_true() : NULL)));
}

static bool put_growth(json_t *json, Settled settled)
{
    return !settled.growth_period ||
           put(json, "growing", json_pack("{sI}", "period", (json_int_t)settled.growth_period));
}

static bool put_performance(json_t *json, const Outcome *outcome, const Plan *plan)
{
    Seconds seconds = outcome->seconds;
    return put(json, "ranks", json_integer(plan->ranks)) &&
           put(json, "grid",
               json_pack("[II]", (json_int_t)plan->cut.grid.rows, (json_int_t)plan->cut.grid.columns)) &&
           put(json, "kernel", json_string(backend_name(plan->backend))) &&
           put(json, "halo_depth", json_integer(plan->depth)) &&
           put(json, "halo_exchanges", json_integer(outcome->halo_exchanges)) &&
           put(json, "rebalances", json_integer(outcome->rebalances)) &&
           put(json, "imbalance", json_real(outcome_imbalance(outcome))) &&
           put(json, "cell_updates_per_second", json_real(outcome_rate(outcome, plan))) &&
           put(json, "seconds",
               json_pack("{sf sf sf sf sf sf sf}", "setup", seconds.setup, "evolve", seconds.evolve,
                         "compute", outcome->mean.compute, "halo", outcome->mean.halo, "statistics",
                         outcome->mean.statistics, "checkpoint", seconds.checkpoint, "total", seconds.total));
}

/* Takes over the object. */
static bool write_object(Directory *directory, json_t *json, bool is_whole, bool removes_stop_file,
                         Error *error)
{
    is_whole = is_whole && put(json, "software_version", json_string(SOFTWARE_VERSION));
    char *object = is_whole ? json_dumps(json, LAYOUT) : NULL;
    json_decref(json);
    if (!object)
        return fail(error, "out of memory for " SUMMARY_NAME);
    Text lines = {0};
    text_printf(&lines, "%s\n", object);
    free(object);
    char *text = text_finish(&lines, error);
    bool ok = text && directory_end(directory, text, removes_stop_file, error);
    free(text);
    return ok;
}

bool summary_write(Directory *directory, const Outcome *outcome, const Plan *plan, Error *error)
{
    json_t *json = json_object();
    return write_object(directory, json,
                        put_stop(json, outcome) && put_state(json, outcome) &&
                            put_cycle(json, outcome->settled) && put_growth(json, outcome->settled) &&
                            put_performance(json, outcome, plan),
                        outcome->stop.reason == STOP_FILE, error);
}

bool summary_write_study(Directory *directory, const Outcome *outcome, const StudyOutcome *study,
                         Error *error)
{
    Seconds seconds = outcome->seconds;
    json_t *json = json_object();
    bool is_whole = put_stop(json, outcome) && put(json, "members", json_integer(study->members)) &&
                    put(json, "members_done", json_integer(study->done)) &&
                    put(json, "members_computed", json_integer(study->computed)) &&
                    put(json, "objects_counted", json_integer(study->objects)) &&
                    put(json, "ranks", json_integer(study->ranks)) &&
                    put(json, "ranks_per_member", json_integer(study->ranks_per_member)) &&
                    put(json, "kernel", json_string(study->kernel)) &&
                    put(json, "cell_updates_per_second",
                        json_real(seconds.evolve > 0 ? study->updates / seconds.evolve : 0)) &&
                    put(json, "seconds",
                        json_pack("{sf sf sf}", "setup", seconds.setup, "evolve", seconds.evolve, "total",
                                  seconds.total));
    return write_object(directory, json, is_whole, study->saw_stop_file, error);
}

static Stop stop_named(const char *name, const char *signal)
{
    Stop stop = {STOP_MEMBERS, !strcmp(signal, "USR1")   ? SIGUSR1
                               : !strcmp(signal, "TERM") ? SIGTERM
                                                         : SIGINT};
    while (stop.reason != STOP_NOT_YET && strcmp(stop_name(stop), name) != 0)
        stop.reason--;
    return stop;
}

static bool interpret(json_t *json, const char *directory, Summary *summary, Error *error)
{
    int is_complete, has_progressed = -1, has_checkpoint = -1;
    json_int_t first = -1, generation = -1;
    const char *name = "", *signal = "";
    summary->condition = SUMMARY_DAMAGED;
    if (json_unpack(json, "{sb s?s s?s s?b s?b s?I s?I}", "complete", &is_complete, "stopped_by", &name,
                    "signal", &signal, "progressed", &has_progressed, "checkpointed", &has_checkpoint,
                    "first_generation", &first, "generation", &generation) != 0)
        return true;
    /* Version 1.0.0 wrote neither "progressed" nor "checkpointed". */
    FileStatus checkpoint = {.exists = has_checkpoint > 0};
    if (has_checkpoint < 0 &&
        !file_status(state_path(directory, NAME_CHECKPOINT, generation).text, &checkpoint, error))
        return false;
    *summary = (Summary){.condition = SUMMARY_SOUND,
                         .is_complete = is_complete,
                         .stop = stop_named(name, signal),
                         .has_progressed = has_progressed < 0 ? generation > first : has_progressed,
                         .has_checkpoint = checkpoint.exists,
                         .generation = generation};
    return true;
}

bool summary_read(const char *directory, Summary *summary, Error *error)
{
    *summary = (Summary){.condition = SUMMARY_ABSENT, .generation = -1};
    Path path = path_join(directory, SUMMARY_NAME);
    char *text;
    if (!file_read_text_if_any(path.text, MOST_BYTES, &text, error))
        return false;
    if (!text)
        return true;
    json_error_t problem;
    json_t *json = json_loads(text, 0, &problem);
    free(text);
    if (!json && json_error_code(&problem) == json_error_out_of_memory)
        return fail(error, "out of memory for %s", path.text);
    bool ok = interpret(json, directory, summary, error);
    json_decref(json);
    return ok;
}
