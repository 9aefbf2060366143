// What the programs that test the driver API share. Their expectations come from `cuda.h`.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

inline int failures = 0;

#define EXPECT(...) ((__VA_ARGS__) || (printf("line %d: %s\n", __LINE__, #__VA_ARGS__), failures++))
#define FAILS(code, ...) compare(__LINE__, #__VA_ARGS__, __VA_ARGS__, CUDA_ERROR_##code)
#define OK(...) compare(__LINE__, #__VA_ARGS__, __VA_ARGS__, CUDA_SUCCESS)

// Gives what a call writes to `&it`.
#define GET(Type, ...) [&] { Type it{}; OK(__VA_ARGS__); return it; }()

inline void compare(int line, const char *call, CUresult got, CUresult expected) {
  if (got != expected) printf("line %d: %s gave %d, not %d\n", line, call, got, expected), failures++;
}

// Calls the revision of a function that a program built for an older CUDA gets.
template <class... Arguments> CUresult older(const char *name, int version, Arguments... arguments) {
  auto function = GET(void *, cuGetProcAddress(name, &it, version, 0, nullptr));
  return reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
}

// An open, empty file, and its name. On Windows that is in the program's code page, which is not UTF-8.
inline std::pair<FILE *, std::string> temporary_file() {
#ifdef _WIN32
  return {fopen("caf\xe9", "w+b"), "caf\xe9"};
#else
  FILE *file = tmpfile();
  return {file, "/dev/fd/" + std::to_string(fileno(file))};
#endif
}

using Words = std::vector<unsigned>;

inline const char *const PTX = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .u32 counter = 7;
.visible .global .attribute(.managed) .u32 everywhere = 8;

// Each thread of the grid turns its word x into 10 x + digit.
.visible .entry append(.param .u64 words, .param .u32 digit) {
  .reg .u32 a, b, c; .reg .u64 p;
  mov.u32 a, %ctaid.y; mov.u32 b, %nctaid.x; mov.u32 c, %ctaid.x; mad.lo.u32 a, a, b, c;
  mov.u32 b, %ntid.x; mov.u32 c, %tid.x; mad.lo.u32 a, a, b, c;
  ld.param.u64 p, [words]; mad.wide.u32 p, a, 4, p;
  ld.param.u32 b, [digit]; ld.global.u32 c, [p]; mad.lo.u32 c, c, 10, b; st.global.u32 [p], c;
}

.visible .entry count(.param .u64 out, .param .f32 scale) .maxntid 64 {
  .reg .u32 a; .reg .u64 p; .reg .f32 f;
  .shared .align 4 .b8 tile[1024];
  ld.param.u64 p, [out]; ld.param.f32 f, [scale];
  atom.global.add.u32 a, [counter], 1; st.volatile.shared.u32 [tile], a; st.global.u32 [p], a;
  mov.u32 a, %dynamic_smem_size; st.global.u32 [p + 4], a; st.global.f32 [p + 8], f;
}
)";

inline CUcontext context;
inline CUmodule module;
inline CUfunction append;

inline CUfunction load_append(CUmodule *loaded = &module) {
  OK(cuModuleLoadData(loaded, PTX));
  return GET(CUfunction, cuModuleGetFunction(&it, *loaded, "append"));
}

inline CUdeviceptr upload(const Words &words) {
  auto address = GET(CUdeviceptr, cuMemAlloc(&it, 4 * words.size()));
  OK(cuMemcpyHtoD(address, words.data(), 4 * words.size()));
  return address;
}

inline Words download(CUdeviceptr address, size_t count = 1) {
  Words words(count);
  OK(cuCtxSynchronize());
  OK(cuMemcpyDtoH(words.data(), address, 4 * count));
  return words;
}

inline CUresult launch(CUstream stream, CUdeviceptr words, unsigned digit, unsigned threads = 1) {
  void *arguments[] = {&words, &digit};
  return cuLaunchKernel(append, 1, 1, 1, threads, 1, 1, 0, stream, arguments, nullptr);
}

inline CUstream new_stream(unsigned flags = CU_STREAM_NON_BLOCKING) { return GET(CUstream, cuStreamCreate(&it, flags)); }
inline CUevent new_event(unsigned flags = 0) { return GET(CUevent, cuEventCreate(&it, flags)); }
inline CUmemLocation on_device(int ordinal) { return {CU_MEM_LOCATION_TYPE_DEVICE, {ordinal}}; }

// Holds a stream up until it is opened.
struct Gate {
  std::atomic<bool> is_open{false};
  CUstream stream;

  explicit Gate(CUstream stream) : stream(stream) {
    OK(cuLaunchHostFunc(stream, [](void *flag) { while (!*static_cast<std::atomic<bool> *>(flag)) std::this_thread::yield(); }, &is_open));
  }
  void open() { is_open = true, OK(cuStreamSynchronize(stream)); }
};

// Runs each test with the first device's primary context current.
inline int run(std::initializer_list<void (*)()> tests) {
  setbuf(stdout, nullptr);
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  OK(cuCtxSetCurrent(context));
  append = load_append();
  for (auto test : tests) test(), OK(cuCtxSetCurrent(context));
  puts(failures ? "failed" : "passed");
  return failures != 0;
}
