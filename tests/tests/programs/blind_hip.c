// A HIP that sees no GPU. It has only the functions that every version has.

enum { NO_DEVICE = 100 };

int hipInit(unsigned flags) { return NO_DEVICE; }
int hipGetDeviceCount(int *count) { return *count = 0, NO_DEVICE; }
int hipGetDeviceProperties(void *properties, int device) { return NO_DEVICE; }
