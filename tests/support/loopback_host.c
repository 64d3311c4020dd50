// Slurm listens on the address of the host's name. Preloaded, this makes that loopback.
#include <stdio.h>

int gethostname(char *name, size_t size) {
    snprintf(name, size, "localhost");
    return 0;
}
