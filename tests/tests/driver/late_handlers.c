// Preloaded, this makes the thread that runs HIP's signal handlers late, as a busy machine does. The process
// also lives on for a while after HIP's destructors.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

typedef bool Handler(int64_t, void *);
typedef int Register(uint64_t, int, int64_t, Handler *, void *);

struct call {
  Handler *handler;
  void *data;
};

static bool late(int64_t value, void *data) {
  struct call *call = data;
  usleep(5000);
  return call->handler(value, call->data);
}

int hsa_amd_signal_async_handler(uint64_t signal, int condition, int64_t value, Handler *handler, void *data) {
  struct call *call = malloc(sizeof *call);
  *call = (struct call){handler, data};
  Register *real = dlsym(dlopen("libhsa-runtime64.so.1", RTLD_LAZY | RTLD_NOLOAD), __func__);
  return real(signal, condition, value, late, call);
}

static void linger(int status, void *nothing) { usleep(50000); }

__attribute__((constructor)) static void start(void) { on_exit(linger, NULL); }
