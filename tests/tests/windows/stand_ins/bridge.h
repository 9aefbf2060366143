// The fixed address where `bridge.c` stores its look-up function, and where `relay.c` finds it.
#define BRIDGE ((void *(__attribute__((sysv_abi)) **)(const char *))0x5ca700000000)
