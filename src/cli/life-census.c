#include "census/census.h"
#include "job/census_command.h"
#include "job/program.h"
#include "store/state/state.h"

/* Before the cells are verified, which takes a while in a huge state. */
static bool check_rule(const char *path, Error *error)
{
    StateHeader header;
    bool ok =
        state_read_header(path, &header, error) && census_check(&header.provenance.universe, path, error);
    state_header_free(&header);
    return ok;
}

/* The cells stay in the file, so that a laptop can count a cluster's universe. */
static bool run(Team *team, int argc, char **argv, Error *error)
{
    CensusCommand command = {0};
    if (!team_agree(team,
                    !team_is_root(team) || (census_command_read(argc, argv, &command, error) &&
                                            (command.is_answered || check_rule(command.state.text, error))),
                    error))
        return false;
    team_broadcast(team, &command, sizeof command);
    SavedState state;
    if (command.is_answered || !state_format.open(team, command.state.text, &state, error))
        return command.is_answered;
    Stencil stencil;
    stencil_compile(&stencil, &state.universe);
    LifeCensus *census = census_take(team, &state.universe, &stencil, state.reader, error);
    state_format.close(&state);
    bool ok = census &&
              team_agree(team, !team_is_root(team) || census_command_write(&command, census, error), error);
    life_census_free(census);
    return ok;
}

int main(int argc, char **argv)
{
    Error error = {0};
    Program program;
    bool ok = program_start(&program, "life-census", &argc, &argv, &error) &&
              run(program.launch.team, argc, argv, &error);
    program_exit(&program, ok ? NULL : &error);
}
