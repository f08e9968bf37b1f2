/* Runs life_identify, and writes its result as JSON. */
#include "identify.h"

#include "engine/simulation.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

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

bool identify(LifeSimulation *simulation, int64_t max_period, const Log *log, char **answer, Error *error)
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
