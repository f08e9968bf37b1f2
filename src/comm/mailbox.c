#include "mailbox.h"

#include "queue.h"

Mailbox *mailbox_open(Team *team, Error *error)
{
    return queue_open(team, sizeof(Letter), error);
}

void mailbox_send(Mailbox *mailbox, int64_t to, Letter letter)
{
    queue_send(mailbox, to, &letter);
}

bool mailbox_receive(Mailbox *mailbox, Letter *letter, int64_t *from)
{
    return queue_receive(mailbox, letter, from);
}

void mailbox_close(Mailbox *mailbox)
{
    queue_close(mailbox);
}
