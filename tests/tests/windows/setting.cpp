// Prints a setting as the driver would read it.

#include <windows.h>

#include <cstdio>

int main() {
  char value[16] = "";
  GetEnvironmentVariableA("CARMINE_COMPUTE_CAPABILITY", value, sizeof value);
  puts(value);
}
