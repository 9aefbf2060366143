// Stands in for amdhip64_6.dll under wine, where Windows code shares a process with Linux libraries.
// FUNCTIONS has a RELAY for each function that takes only integers and pointers.

#include <windows.h>

#include "bridge.h"

typedef unsigned long long Word;

#define LINUX __attribute__((sysv_abi))
#define EACH(f) f(a), f(b), f(c), f(d), f(e), f(g), f(h), f(i), f(j), f(k), f(l), f(m)
#define DECLARED(name) Word name
#define PASSED(name) name

#define RELAY(name)                                                                                \
  __declspec(dllexport) Word name(EACH(DECLARED)) {                                                \
    Word(LINUX * real)(EACH(DECLARED)) = (*BRIDGE)(#name);                                         \
    return real(EACH(PASSED));                                                                     \
  }

FUNCTIONS

typedef struct {
  Word width, height, depth;
} Extent;

__declspec(dllexport) int hipMalloc3DArray(void *array, void *format, Extent extent, unsigned flags) {
  int(LINUX * real)(void *, void *, Extent, unsigned) = (*BRIDGE)("hipMalloc3DArray");
  return real(array, format, extent, flags);
}

// HIP calls back on a Linux thread, which cannot run Windows code. So it takes turns with a Windows thread.
typedef struct {
  void (*function)(void *), *argument;
  _Atomic enum { QUEUED, DUE, DONE, LEFT } state;
} Callback;

static LINUX void on_linux(Callback *callback) {
  int(LINUX * usleep)(unsigned) = (*BRIDGE)("usleep");
  for (callback->state = DUE; callback->state != DONE;) usleep(100);
  callback->state = LEFT;
}

static DWORD on_windows(void *argument) {
  Callback *callback = argument;
  while (callback->state != DUE) Sleep(1);
  callback->function(callback->argument);
  for (callback->state = DONE; callback->state != LEFT;) Sleep(1);
  free(callback);
  return 0;
}

__declspec(dllexport) int hipLaunchHostFunc(void *stream, void (*function)(void *), void *argument) {
  int(LINUX * real)(void *, void *, void *) = (*BRIDGE)("hipLaunchHostFunc");
  Callback *callback = calloc(1, sizeof *callback);
  callback->function = function, callback->argument = argument;
  CloseHandle(CreateThread(NULL, 0, on_windows, callback, 0, NULL));
  return real(stream, on_linux, callback);
}
