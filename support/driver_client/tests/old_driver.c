// A stand-in for a driver that has only a few functions. It appends each call to the file TRACE.
#include <stdio.h>
#include <string.h>

static int trace(const char *call, int code) {
    FILE *file = fopen(TRACE, "a");
    fprintf(file, "%s ", call);
    fclose(file);
    return code;
}

int cuInit(unsigned flags) { return 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, ordinal == 0 ? 0 : 101; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return trace("retain", 0); }
int cuDevicePrimaryCtxRelease_v2(int device) { return trace("release", 0); }
int cuCtxPushCurrent_v2(void *context) { return trace("push", 0); }
int cuCtxPopCurrent_v2(void **context) { return trace("pop", 0); }
int cuMemAlloc_v2(unsigned long long *address, size_t bytes) { return trace("allocate", 0); }
int cuMemFree_v2(unsigned long long address) { return trace("free", 0); }
int cuMemcpyHtoD_v2(unsigned long long to, const void *from, size_t bytes) { return trace("copy", 12345); }
int cuModuleUnload(void *module) { return trace("unload", 0); }

int cuModuleLoadDataEx(void **module, const char *image, unsigned count, int *keys, void **values) {
    if (strcmp(image, "valid") == 0)
        return trace("load", 0);
    // Fills the whole log, with no terminator.
    memset(values[0], 'x', (size_t)values[1]);
    return trace("refuse", 218);
}
