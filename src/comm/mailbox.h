/* Short messages between any two ranks, which the receiver picks up when it has time. No call waits for a
 * message, and none is collective but the first and the last. A call that fails lets the team fail. */
#pragma once

#include "engine/team.h"

typedef struct {
    int64_t kind, values[2];
} Letter;

typedef struct MessageQueue Mailbox;

/* NULL on failure. */
Mailbox *mailbox_open(Team *team, Error *error);

/* Letters from one rank to another arrive in order. A rank may write to itself. */
void mailbox_send(Mailbox *mailbox, int64_t to, Letter letter);

/* False if none has come. */
bool mailbox_receive(Mailbox *mailbox, Letter *letter, int64_t *from);

/* Drops the letters that are still on their way. It accepts NULL. */
void mailbox_close(Mailbox *mailbox);
