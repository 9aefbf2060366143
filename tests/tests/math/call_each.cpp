// Calls functions with all their arguments zero. The program's first argument names a library, and the others name
// the functions. A function that is served refuses the null handle or pointer, and a stub says that it is not supported.

#include <dlfcn.h>

int main(int, char **names) {
  void *library = dlopen(*++names, RTLD_NOW);
  struct {
    long words[32];
  } on_stack = {};
  while (*++names) {
    auto function = (int (*)(long, long, long, long, long, long, decltype(on_stack)))dlsym(library, *names);
    function(0, 0, 0, 0, 0, 0, on_stack);
  }
}
