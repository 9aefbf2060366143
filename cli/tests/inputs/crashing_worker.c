// Greets the driver with IDENTITY as a worker would, and dies at its first request. With
// ENDS_AT_ONCE it does not even greet, and with HANGS it reads requests and never answers.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
#ifdef ENDS_AT_ONCE
    return 127;
#endif
    uint8_t length = sizeof IDENTITY - 1;
    uint64_t size = 1 + length;
    if (write(0, &size, 8) < 0 || write(0, &length, 1) < 0 || write(0, IDENTITY, length) < 0)
        return 1;
#ifdef HANGS
    while (read(0, &size, 8) > 0) {
    }
#endif
    if (read(0, &size, 8) > 0) {
        fputs("LLVM ERROR: out of luck\n", stderr);
        return 70;
    }
}
