/* The CPU's back ends, one for each instruction set, and the speed that each could reach. */
#include "base/clock.h"
#include "kernels/builds.h"
#include "layouts.h"
#include "tiled/tiled.h"

#include <math.h>

bool cpu_runs_here(const Backend *backend)
{
    const Kernel *kernels[MAX_KERNELS];
    for (int i = kernels_available(kernels); i-- > 0;)
        if (kernels[i] == backend->variant)
            return true;
    return false;
}

/* Returns the gates that one cell's update takes in this kernel, or 0 if the rule is not stepped by a
 * circuit. */
static double gates_for(const Kernel *kernel, const Stencil *stencil)
{
    if (!needs_program(stencil))
        return stencil->kind == STENCIL_LIFE ? kernel->life_gates : 0;
    Circuit circuit;
    circuit_compile(&circuit, stencil->next, machine_gates(kernel->machine));
    return circuit.gate_count;
}

/* The cell updates a second that this core's logic units allow for the rule's circuit, or 0 if that is not
 * known. It takes the best of many short rounds, since anything else that the core does can only lower the
 * figure. */
static double cpu_logic_peak(const Backend *backend, const Stencil *stencil)
{
    enum { ROUNDS = 40, TURNS = 1 << 17 };
    const Kernel *kernel = backend->variant;
    double gates = only_rowwise_can_step(stencil) ? 0 : gates_for(kernel, stencil);
    if (gates == 0)
        return 0;
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double began = clock_seconds(), bits = kernel->run_gates(TURNS);
        best = fmax(best, bits / fmax(clock_seconds() - began, 1e-9));
    }
    return best / gates;
}

#define CPU_BACKEND(known_as, kernel)                                                              \
    {                                                                                              \
        .name = (known_as), .layout = &tiled_layout, .variant = &(kernel), .is_automatic = true,   \
        .runs_here = cpu_runs_here, .logic_peak = cpu_logic_peak, .bytes = layouts_bytes,          \
        .first_layout = layouts_first, .reconsider = layouts_reconsider, .uncrop = layouts_uncrop, \
        .admit_ghosts = layouts_admit_ghosts                                                       \
    }

const Backend cpu_backends[] = {
#if defined(__x86_64__)
    CPU_BACKEND("avx512", kernel_avx512_popcount),
    CPU_BACKEND("avx512", kernel_avx512),
    CPU_BACKEND("avx2", kernel_avx2),
#elif defined(__aarch64__)
    CPU_BACKEND("neon", kernel_neon),
#endif
    CPU_BACKEND("portable", kernel_portable),
    {0},
};
