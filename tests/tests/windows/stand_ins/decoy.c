// Stands in for the cuBLAS that a program brings along. It can only say that it has been loaded.

#include <stdio.h>

#define FAILING(name) __declspec(dllexport) int name(void) { return 1; }

FAILING(cublasCreate_v2) FAILING(cublasSgemm_v2)

__attribute__((constructor)) static void announce(void) { puts("the program's own cuBLAS"), fflush(stdout); }
