// Makes the compile workers crash while they compile, and goes on afterwards.

#include <windows.h>

#include <tlhelp32.h>

#include "../driver/common.h"

// Starts a thread at address 8 in each child of this process.
void crash_workers() {
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0);
  PROCESSENTRY32 entry{sizeof entry};
  for (bool more = Process32First(all, &entry); more; more = Process32Next(all, &entry)) {
    if (entry.th32ParentProcessID != GetCurrentProcessId() || strcmp(entry.szExeFile, "carmine.exe")) continue;
    HANDLE worker = OpenProcess(PROCESS_ALL_ACCESS, false, entry.th32ProcessID);
    CloseHandle(CreateRemoteThread(worker, nullptr, 0, LPTHREAD_START_ROUTINE(8), nullptr, 0, nullptr));
    CloseHandle(worker);
  }
  CloseHandle(all);
}

void only_that_launch_fails() {
  // This takes LLVM far longer than the time between two crashes.
  std::string slow = ".version 8.0\n.target sm_75\n.address_size 64\n.entry slow(.param .u64 out) {\n"
                     ".reg .f64 x, y; .reg .u64 p; ld.param.u64 p, [out]; ld.global.f64 x, [p];\n";
  for (int i = 0; i < 20000; i++) slow += "ld.volatile.global.f64 y, [p]; div.rn.f64 x, y, x;\n";
  slow += "st.global.f64 [p], x;\n}";
  auto large = GET(CUmodule, cuModuleLoadData(&it, slow.c_str()));

  std::atomic<bool> is_over = false;
  std::thread crasher([&] {
    while (Sleep(1500), !is_over) crash_workers();
  });
  CUdeviceptr words = upload({4, 4});
  void *parameters[] = {&words};
  auto kernel = GET(CUfunction, cuModuleGetFunction(&it, large, "slow"));
  EXPECT(cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr) != CUDA_SUCCESS);
  is_over = true;
  crasher.join();

  OK(launch(nullptr, words, 3));
  EXPECT(download(words) == Words{43});
  // Nothing has compiled this one yet.
  auto count = GET(CUfunction, cuModuleGetFunction(&it, module, "count"));
  EXPECT(GET(int, cuFuncGetAttribute(&it, CU_FUNC_ATTRIBUTE_NUM_REGS, count)) > 0);
}

int main() { return run({only_that_launch_fails}); }
