// The Linux end of `relay.c`. It is preloaded into wine, and stores at a fixed address a function that
// looks names up in the Linux HIP.

#include <dlfcn.h>
#include <sys/mman.h>

#include "bridge.h"

static void *look_up(const char *name) { return dlsym(dlopen(HIP, RTLD_LAZY), name); }

__attribute__((constructor)) static void publish(void) {
  mmap(BRIDGE, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  *BRIDGE = look_up;
}
