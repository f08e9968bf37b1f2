/* The queue uses synchronous sends, which complete only when their message has been received. So at the end,
 * once every rank's sends are complete, no message is left in MPI. */
#include "queue.h"

#include "base/heartbeat.h"
#include "base/memory.h"
#include "mpi_team.h"

#include <stdlib.h>
#include <string.h>

typedef struct PendingSend {
    struct PendingSend *next;
    MPI_Request request;
    char message[];
} PendingSend;

struct MessageQueue {
    Team *team; /* a duplicate, so that no other message is mistaken for one of the queue's */
    int message_bytes;
    PendingSend *pending;
    char dropped[]; /* room for a message that nobody wants */
};

MessageQueue *queue_open(Team *team, int64_t message_bytes, Error *error)
{
    MessageQueue *queue = team_allocate(team, 1, (int64_t)sizeof *queue + message_bytes, error);
    if (!queue)
        return NULL;
    queue->message_bytes = (int)message_bytes;
    queue->team = team_duplicate(team, error);
    if (queue->team)
        return queue;
    free(queue);
    return NULL;
}

void queue_send(MessageQueue *queue, int64_t to, const void *message)
{
    Team *team = queue->team;
    PendingSend *send = memory_allocate(1, (int64_t)sizeof *send + queue->message_bytes, &team->failure);
    if (!send) {
        mpi_team_report_failure(team);
        return;
    }
    send->next = queue->pending;
    queue->pending = send;
    memcpy(send->message, message, (size_t)queue->message_bytes);
    (void)CHECKED(team, MPI_Issend(send->message, queue->message_bytes, MPI_BYTE, (int)to, 0,
                                   mpi_team_communicator(team), &send->request));
}

static void free_completed_sends(MessageQueue *queue)
{
    for (PendingSend **place = &queue->pending; *place;) {
        PendingSend *send = *place;
        int is_complete = 0;
        (void)CHECKED(queue->team, MPI_Test(&send->request, &is_complete, MPI_STATUS_IGNORE));
        if (is_complete) {
            *place = send->next;
            free(send);
        } else {
            place = &send->next;
        }
    }
}

bool queue_receive(MessageQueue *queue, void *message, int64_t *from)
{
    Team *team = queue->team;
    MPI_Comm ranks = mpi_team_communicator(team);
    MPI_Status status;
    int has_come = 0;
    /* Open MPI looks for a message first and only then fetches new ones, so one look can miss a message that
     * came long ago. */
    for (int look = 0; look < 2 && !has_come; look++)
        (void)CHECKED(team, MPI_Iprobe(MPI_ANY_SOURCE, 0, ranks, &has_come, &status));
    if (!has_come) {
        free_completed_sends(queue);
        return false;
    }
    *from = status.MPI_SOURCE;
    return CHECKED(team, MPI_Recv(message, queue->message_bytes, MPI_BYTE, status.MPI_SOURCE, 0, ranks,
                                  MPI_STATUS_IGNORE));
}

/* A rank enters a nonblocking barrier once its own sends are complete. It goes on receiving until all ranks
 * have entered. */
void queue_close(MessageQueue *queue)
{
    if (!queue)
        return;
    Team *team = queue->team;
    MPI_Request barrier = MPI_REQUEST_NULL;
    for (int is_over = 0; !is_over && team->failure.status == STATUS_OK; heartbeat_waiting(-1)) {
        if (queue_receive(queue, queue->dropped, &(int64_t){0}) || queue->pending)
            continue;
        if (barrier != MPI_REQUEST_NULL || CHECKED(team, MPI_Ibarrier(mpi_team_communicator(team), &barrier)))
            (void)CHECKED(team, MPI_Test(&barrier, &is_over, MPI_STATUS_IGNORE));
    }
    team_free(team);
    free(queue);
}
