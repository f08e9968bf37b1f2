/* The list of back ends, and the choice among them. */
#include "backends.h"

#include "backend.h"
#include "cuda/ptx.h"
#include "model/chance.h"

#include <stdio.h>
#include <string.h>

static const Backend *listed(int index)
{
    const Backend *const families[] = {cpu_backends, reference_backends, cuda_backends, hashlife_backends};
    for (int family = 0; family < COUNT_OF(families); family++)
        for (const Backend *backend = families[family]; backend->name; backend++)
            if (index-- == 0)
                return backend;
    return NULL;
}

/* Asking this of a GPU's back end starts the GPU, which is slow. So callers check everything else first. */
static bool runs_here(const Backend *backend)
{
    Error ignored;
    return (!backend->runs_here || backend->runs_here(backend)) &&
           (!backend->open || backend->open(&ignored));
}

const Backend *backend_at(int index)
{
    const Backend *backend;
    for (int i = 0; (backend = listed(i)); i++)
        if (runs_here(backend) && index-- == 0)
            break;
    return backend;
}

const Backend *backend_choose(const char *name, const Stencil *stencil, Error *error)
{
    if (strcmp(name, "cuda+cpu") == 0)
        name = cuda_is_left_for(stencil) ? "cuda" : "auto";
    const Backend *backend;
    for (int i = 0; (backend = listed(i)); i++) {
        if (strcmp(name, "auto") == 0 ? !backend->is_automatic : strcmp(name, backend->name) != 0)
            continue;
        if ((backend->can_step && !backend->can_step(stencil, error)) ||
            (backend->open && !backend->open(error)))
            return NULL;
        if (runs_here(backend))
            return backend;
    }
    error_set(error, STATUS_BAD_INPUT, "run.kernel = %s: this CPU cannot run it. Use auto, or one of: %s",
              name, backend_names().text);
    return NULL;
}

const Backend *backend_of_absent_device(const char *name, const Stencil *stencil)
{
    Error ignored;
    const Backend *cuda = cuda_backends;
    if (strcmp(name, cuda->name) != 0 || !backend_has_gpu_code())
        return NULL;
    return cuda->can_step(stencil, &ignored) ? cuda : NULL;
}

bool backend_check(const Backend *backend, const Stencil *stencil, Error *error)
{
    return !backend->check || backend->check(backend, stencil, error);
}

const char *backend_name(const Backend *backend)
{
    return backend->name;
}

const char *backend_device(const Backend *backend)
{
    return backend->device ? backend->device() : NULL;
}

bool backend_can_skip(const Backend *backend)
{
    return backend->reconsider || backend_leaps(backend);
}

bool backend_leaps(const Backend *backend)
{
    return backend->layout->leap != NULL;
}

bool backend_has_gpu_code(void)
{
    return life_ptx[0] != '\0';
}

Excerpt backend_names(void)
{
    Excerpt names = {""};
    const char *last = "";
    const Backend *backend;
    for (int i = 0; (backend = listed(i)); i++)
        if (backend->is_automatic && runs_here(backend) && strcmp(backend->name, last) != 0) {
            size_t length = strlen(names.text);
            last = backend->name;
            (void)snprintf(names.text + length, sizeof names.text - length, "%s%s", length ? " " : "", last);
        }
    return names;
}

int64_t backend_update_cost(const Backend *backend, const Stencil *stencil)
{
    enum { STATES_COST = 8, RUNNING_SUMS_COST = 32, CHANCE_COST = 32 };
    int64_t cost = stencil->kind == STENCIL_OFFSETS ? 1 + stencil->offset_count / 2 : 1;
    if (stencil->kind == STENCIL_LARGER)
        cost = RUNNING_SUMS_COST + 2 * stencil->shape.range;
    cost += STATES_COST * (stencil->bitplanes - 1) + (chance_matters(&stencil->chance) ? CHANCE_COST : 0);
    return cost * max64(1, backend->slowdown);
}

double backend_logic_peak(const Backend *backend, const Stencil *stencil)
{
    return backend->logic_peak ? backend->logic_peak(backend, stencil) : 0;
}
