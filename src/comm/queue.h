/* A queue of short messages between any two ranks, which the receiver takes when it has time. No call waits
 * for a message, and only opening and closing are collective. A failure to send or receive is kept as the
 * failure of the queue's team. */
#pragma once

#include "engine/team.h"

typedef struct MessageQueue MessageQueue;

/* Opens a queue whose messages all have `message_bytes` bytes. NULL on failure. */
MessageQueue *queue_open(Team *team, int64_t message_bytes, Error *error);

/* Messages from one rank to another arrive in order. A rank may send to itself. */
void queue_send(MessageQueue *queue, int64_t to, const void *message);

/* Takes the next message and its sender. It returns false if no message has come. */
bool queue_receive(MessageQueue *queue, void *message, int64_t *from);

/* Drops the messages that are still on their way. It accepts NULL. */
void queue_close(MessageQueue *queue);
