#include "identify.h"

#include "census/census.h"
#include "engine/gather.h"
#include "model/plane_end.h"
#include "settle/search.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

/* What does not apply is NULL, empty, 0, or for the lifespan -1. */
typedef struct {
    const char *kind;
    int64_t period, lifespan;
    Cell shift;
    char apgcode[WHOLE_CODE_SIZE];
} Identity;

/* Whether the pattern itself comes back. Generation 0 is in the block again afterwards. */
static bool find_recurrence(const Copy *start, Identity *identity, Error *error)
{
    Subdomain *own = start->own;
    Forecast forecast = {.present = start, .max_period = AUTO_MAX_PERIOD, .stage = FORECAST_TIMING_CLUSTERS};
    bool ok = true;
    for (int64_t budget = 0; ok && !forecast_is_done(&forecast) && forecast.clusters.count <= 1;)
        ok = forecast_step(&forecast, &budget, error);
    Cluster whole = ok && forecast.stage == FORECAST_CLEAR ? forecast.clusters.at[0] : (Cluster){0};
    forecast_free(&forecast);
    TRY(ok);
    copy_restore(start);
    if (region_is_empty(whole.bounds))
        return true;
    bool moves = whole.motion.shift.row || whole.motion.shift.column;
    identity->kind = moves ? "spaceship" : whole.motion.period > 1 ? "oscillator" : "still life";
    identity->period = whole.motion.period;
    identity->shift = whole.motion.shift;
    return !census_takes(&own->plan->stencil) ||
           census_spell(own->team, &own->plan->stencil, subdomain_reader(own), whole.bounds,
                        (int)identity->period, moves, identity->apgcode, error);
}

/* A pattern that explodes would run for days, or until the memory is full. So there is also a limit on the
 * population, and on the sum of all births and deaths, which the time goes by. */
static bool run_to_end(LifeSimulation *simulation, Settled *end, const Log *log, Error *error)
{
    enum { STRIDE = 250 };
    _Static_assert(PLANE_GENERATIONS % STRIDE == 0, "the last stride ends at the limit");
    static const int64_t MOST_CELLS = 100000000, MOST_CHANGES = 10000000000;
    LifeCounts rows[STRIDE];
    for (int64_t changes = 0, cells = 0;
         changes < MOST_CHANGES && cells < MOST_CELLS && simulation->generation < PLANE_GENERATIONS;) {
        LifeSeries series = {rows, 0, STRIDE, 1};
        TRY(life_advance(simulation, STRIDE, &series, error));
        *end = search_result(simulation->search);
        if (end->period || end->growth_period)
            return true;
        for (const LifeCounts *row = rows; row < rows + series.count; row++) {
            changes += row->births + row->deaths;
            cells = row->population;
        }
    }
    log_warning(log,
                "the pattern has neither settled nor grown periodically by generation %" PRId64
                ". To go further, run it with life-mpi and universe.boundary=open",
                simulation->generation);
    return true;
}

static bool find_fate(LifeSimulation *simulation, Identity *identity, const Log *log, Error *error)
{
    SearchPlan plan = {.last_generation = PLANE_GENERATIONS};
    Settled end = {0};
    TRY(simulation->search = search_create(&simulation->own, &plan, error));
    TRY(run_to_end(simulation, &end, log, error));
    Region bounds;
    TRY(life_bounds(simulation, &bounds, error));
    bool dies = region_is_empty(bounds);
    identity->kind = end.growth_period ? "growing" : !end.period ? NULL : dies ? "dies" : "settles";
    identity->period = dies ? 0 : end.period + end.growth_period;
    identity->lifespan = end.period ? end.generation : -1;
    return true;
}

static bool write_identity(const Identity *identity, char **answer, Error *error)
{
    Cell shift = identity->shift;
    json_t *json = json_pack("{ss? so so ss? so}", "kind", identity->kind, "period",
                             identity->period ? json_integer(identity->period) : json_null(), "displacement",
                             shift.row || shift.column
                                 ? json_pack("[II]", (json_int_t)shift.row, (json_int_t)shift.column)
                                 : json_null(),
                             "apgcode", *identity->apgcode ? identity->apgcode : NULL, "lifespan",
                             identity->lifespan < 0 ? json_null() : json_integer(identity->lifespan));
    char *line = json_dumps(json, JSON_PRESERVE_ORDER);
    json_decref(json);
    if (!line)
        return fail(error, "out of memory for the answer");
    Text text = {0};
    text_printf(&text, "%s\n", line);
    free(line);
    return (*answer = text_finish(&text, error)) != NULL;
}

bool identify(LifeSimulation *simulation, const Log *log, char **answer, Error *error)
{
    Identity identity = {.lifespan = -1};
    Copy start;
    bool ok = team_agree(simulation->team, copy_create(&start, &simulation->own, error), error);
    if (ok)
        copy_take(&start);
    ok = ok && find_recurrence(&start, &identity, error);
    copy_free(&start);
    TRY(ok);
    TRY(identity.kind || find_fate(simulation, &identity, log, error));
    return team_root_does(simulation->team, write_identity(&identity, answer, error), error);
}
