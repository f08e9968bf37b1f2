/* The earlier jobs' rows are copied to a draft, and each rank adds the rows of this job's intervals. */
#include "timings_file.h"

#include "table.h"

#include <math.h>

enum { JOB, RANK, INTERVAL, FIRST_GENERATION, GENERATION, HALO_BYTES, BLOCK, BEGIN, END, FIRST_SECONDS };
enum { COLUMNS = FIRST_SECONDS + KINDS_OF_SECONDS };
static const char *const NAMES[COLUMNS] = {"job",
                                           "rank",
                                           "interval",
                                           "first_generation",
                                           "generation",
                                           "halo_bytes",
                                           "block",
                                           "begin",
                                           "end",
                                           "seconds/setup",
                                           "seconds/compute",
                                           "seconds/search",
                                           "seconds/halo",
                                           "seconds/statistics",
                                           "seconds/checkpoint",
                                           "seconds/balance",
                                           "seconds/other"};

static TableFile empty_layout(void)
{
    TableFile layout = {0};
    for (int i = 0; i < COLUMNS; i++)
        table_add(layout.tables, (Column){.name = NAMES[i],
                                          .dimensions = i == BLOCK ? 2 : 1,
                                          .row.rows = i == BLOCK ? 4 : 1,
                                          .holds_reals = i >= BEGIN});
    return layout;
}

/* On rank 0. Counts the rows and jobs in the existing file. A file that is corrupt, or is not ours, has no
 * jobs to keep. */
static bool count_earlier_jobs(TimingsFile *file, Error *error)
{
    FileStatus status;
    TRY(file_status(file->path.text, &status, error));
    if (!status.exists || status.is_directory)
        return true;
    TableFile old = empty_layout();
    table_file_open(&old, file->path.text, HDF_READ_APART, NULL);
    int64_t rows = old.tables->capacity, last_job = -1;
    if (rows)
        column_read(&old, &old.tables->columns[JOB], (HdfBox){{rows - 1}, {1}}, &last_job);
    if (hdf_close(&old.hdf, error)) {
        file->earlier_rows = rows;
        file->earlier_jobs = clamp64(last_job, -1, rows) + 1;
        return true;
    }
    TRY(old.hdf.verdict != FILE_UNREADABLE);
    log_warning(file->directory->log, "%s. The timings begin again with this job", error->message);
    return true;
}

/* On rank 0. */
static bool create_draft(const TimingsFile *file, TableFile *draft, const FileDraft *name,
                         const Provenance *provenance, int64_t reserved_bytes, Error *error)
{
    int64_t bytes = table_file_bytes(draft);
    TRY(directory_confirm(file->directory, error));
    if (!directory_has_room(file->directory->path.text, bytes + provenance_bytes(provenance), reserved_bytes))
        return fail_errno(error, "cannot write %s", file->path.text);
    hdf_create(&draft->hdf, name, "life-mpi timings", provenance, bytes);
    table_file_create(draft);
    return hdf_close_draft(&draft->hdf, error);
}

static void write_own_rows(const TimingsFile *file, TableFile *draft, int64_t rank, const TimeSample *samples,
                           int64_t intervals)
{
    int64_t wholes[BLOCK][MOST_INTERVALS];
    int64_t blocks[MOST_INTERVALS][4];
    double reals[COLUMNS][MOST_INTERVALS];
    for (int64_t i = 0; i < intervals; i++) {
        const TimeSample *from = &samples[i], *to = from + 1;
        wholes[JOB][i] = file->earlier_jobs;
        wholes[RANK][i] = rank;
        wholes[INTERVAL][i] = i;
        wholes[FIRST_GENERATION][i] = from->generation;
        wholes[GENERATION][i] = to->generation;
        wholes[HALO_BYTES][i] = to->halo_bytes - from->halo_bytes;
        blocks[i][0] = to->block.row;
        blocks[i][1] = to->block.column;
        blocks[i][2] = to->block.rows;
        blocks[i][3] = to->block.columns;
        reals[BEGIN][i] = from->time;
        reals[END][i] = to->time;
        for (int kind = 0; kind < KINDS_OF_SECONDS; kind++)
            reals[FIRST_SECONDS + kind][i] = fmax(0, to->seconds[kind] - from->seconds[kind]);
    }
    for (int i = 0; i < COLUMNS; i++) {
        const Column *column = &draft->tables->columns[i];
        column_write(draft, column, column_rows(column, file->earlier_rows + rank * intervals, intervals),
                     i < BLOCK    ? (void *)wholes[i]
                     : i == BLOCK ? (void *)blocks
                                  : (void *)reals[i]);
    }
}

bool timings_file_replace(TimingsFile *file, Team *team, const Provenance *provenance,
                          const TimeSample *samples, int64_t intervals, int64_t reserved_bytes, Error *error)
{
    if (file->has_uncounted_jobs) {
        TRY(team_root_does(team, count_earlier_jobs(file, error), error));
        team_broadcast(team, &file->earlier_rows, sizeof(int64_t));
        team_broadcast(team, &file->earlier_jobs, sizeof(int64_t));
        file->has_uncounted_jobs = false;
    }
    TableFile draft = empty_layout();
    draft.tables->rows = file->earlier_rows;
    draft.tables->capacity = file->earlier_rows + team->size * intervals;
    FileDraft name = draft_begin_together(team, file->path.text);
    TRY(team_root_does(team, create_draft(file, &draft, &name, provenance, reserved_bytes, error), error));
    TRY(table_file_fill(&draft, &name, team, false, error));
    write_own_rows(file, &draft, team->rank, samples, intervals);
    /* A lone rank needs no sync here, because publishing syncs the file. */
    if (table_file_confirm(&draft, team->size > 1, error) && table_file_close(&draft, error))
        return team_root_does(team, directory_publish(file->directory, &name, error), error);
    table_file_discard(&draft, &name, team);
    return false;
}
