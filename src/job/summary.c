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

/* A field whose key is NULL is left out. A value is NULL if there was no memory for it. */
typedef struct {
    const char *key;
    json_t *value;
} JsonField;

/* Adds the fields to the object. The values are given away, even after a failure. */
static bool put_fields(json_t *object, const JsonField *fields, int count)
{
    bool ok = true;
    for (const JsonField *field = fields; field < fields + count; field++)
        if (field->key)
            ok &= json_object_set_new(object, field->key, field->value) == 0;
        else
            json_decref(field->value);
    return ok;
}

/* Writes a summary with these fields, between the first and the last fields that every summary has. */
static bool write_fields(Directory *directory, const Outcome *outcome, const JsonField *fields, int count,
                         bool removes_stop_file, Error *error)
{
    Stop stop = outcome->stop;
    const JsonField first[] = {
        {"complete", json_boolean(stop_is_complete(stop))},
        {"stopped_by", json_string(stop_name(stop))},
        {stop.reason == STOP_SIGNAL ? "signal" : NULL, json_string(stop_signal_name(stop))},
        {"progressed", json_boolean(outcome->has_progressed)},
        {"checkpointed", json_boolean(outcome->has_checkpoint)}};
    json_t *json = json_object();
    bool ok = put_fields(json, first, COUNT_OF(first));
    ok &= put_fields(json, fields, count);
    ok &= json_object_set_new(json, "software_version", json_string(SOFTWARE_VERSION)) == 0;
    char *object = ok ? json_dumps(json, LAYOUT) : NULL;
    json_decref(json);
    if (!object)
        return fail(error, "out of memory for " SUMMARY_NAME);
    Text lines = {0};
    text_printf(&lines, "%s\n", object);
    free(object);
    char *text = text_finish(&lines, error);
    ok = text && directory_end(directory, text, removes_stop_file, error);
    free(text);
    return ok;
}

/* The period of the counts is written only for a long period, because then the statistics may not cover a
 * whole period of the universe. */
static json_t *cycle_json(Settled settled)
{
    enum { LONG_PERIOD = 1500 };
    bool has_count_period =
        settled.period > LONG_PERIOD && settled.count_period && settled.count_period != settled.period;
    return json_pack("{sI sI so* so*}", "generation", (json_int_t)settled.generation, "period",
                     (json_int_t)settled.period, "count_period",
                     has_count_period ? json_integer(settled.count_period) : NULL,
                     "generation_is_upper_bound", settled.is_upper_bound ? json_true() : NULL);
}

bool summary_write(Directory *directory, const Outcome *outcome, const Plan *plan, Error *error)
{
    Settled settled = outcome->settled;
    Seconds seconds = outcome->seconds;
    const JsonField fields[] = {
        {"first_generation", json_integer(outcome->first_generation)},
        {"generation", json_integer(outcome->generation)},
        {"population", outcome->population < 0 ? json_null() : json_integer(outcome->population)},
        {"checksum", *outcome->checksum.text ? json_string(outcome->checksum.text) : json_null()},
        {"settled", settled.period && !settled.is_population_only ? cycle_json(settled) : json_null()},
        {settled.period && settled.is_population_only ? "steady" : NULL, cycle_json(settled)},
        {settled.is_growing ? "growing" : NULL,
         json_pack("{so}", "period",
                   settled.growth_period ? json_integer(settled.growth_period) : json_null())},
        {"growth", settled.is_growing ? json_string(growth_text(settled.growth).text) : json_null()},
        {"ranks", json_integer(plan->ranks)},
        {"grid", json_pack("[II]", (json_int_t)plan->cut.grid.rows, (json_int_t)plan->cut.grid.columns)},
        {"kernel", json_string(backend_name(plan->backend))},
        {"halo_depth", json_integer(plan->depth)},
        {"halo_exchanges", json_integer(outcome->halo_exchanges)},
        {"rebalances", json_integer(outcome->rebalances)},
        {"imbalance", json_real(outcome_imbalance(outcome))},
        {"cell_updates_per_second", json_real(outcome_rate(outcome, plan))},
        {"seconds",
         json_pack("{sf sf sf sf sf sf sf}", "setup", seconds.setup, "evolve", seconds.evolve, "compute",
                   outcome->mean.compute, "halo", outcome->mean.halo, "statistics", outcome->mean.statistics,
                   "checkpoint", seconds.checkpoint, "total", seconds.total)}};
    return write_fields(directory, outcome, fields, COUNT_OF(fields), outcome->stop.reason == STOP_FILE,
                        error);
}

bool summary_write_study(Directory *directory, const Outcome *outcome, const StudyOutcome *study,
                         Error *error)
{
    Seconds seconds = outcome->seconds;
    const JsonField fields[] = {
        {"members", json_integer(study->members)},
        {"members_done", json_integer(study->done)},
        {"members_computed", json_integer(study->computed)},
        {"objects_counted", json_integer(study->objects)},
        {"ranks", json_integer(study->ranks)},
        {"ranks_per_member", json_integer(study->ranks_per_member)},
        {"kernel", json_string(study->kernel)},
        {"cell_updates_per_second", json_real(seconds.evolve > 0 ? study->updates / seconds.evolve : 0)},
        {"seconds",
         json_pack("{sf sf sf}", "setup", seconds.setup, "evolve", seconds.evolve, "total", seconds.total)}};
    return write_fields(directory, outcome, fields, COUNT_OF(fields), study->saw_stop_file, error);
}

static Stop stop_named(const char *name, const char *signal)
{
    Stop stop = {STOP_MEMBERS, SIGINT};
    if (strcmp(signal, "USR1") == 0)
        stop.signal = SIGUSR1;
    else if (strcmp(signal, "TERM") == 0)
        stop.signal = SIGTERM;
    while (stop.reason != STOP_NOT_YET && strcmp(stop_name(stop), name) != 0)
        stop.reason--;
    return stop;
}

static bool interpret(json_t *json, const char *directory, Summary *summary, Error *error)
{
    int is_complete, has_progressed = -1, has_checkpoint = -1;
    json_int_t first = -1, generation = -1;
    const char *name = "", *signal = "";
    summary->condition = SUMMARY_CORRUPT;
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
    TRY(file_read_text_if_any(path.text, MOST_BYTES, &text, error));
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
