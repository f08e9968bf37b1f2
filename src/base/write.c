/* Repeats write() until all bytes are written. */
#include "base/write.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

bool write_whole(int descriptor, const char *text, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, text, length);
        if (written >= 0) {
            text += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            (void)poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1); /* the next write tells */
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}
