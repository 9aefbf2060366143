// Virtual memory management, and what processes share. The program starts itself as the other one.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, on_device(0)};
CUmemAccessDesc writable{on_device(0), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
using Physical = CUmemGenericAllocationHandle;

size_t granule() { return GET(size_t, cuMemGetAllocationGranularity(&it, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM)); }

CUdeviceptr map(Physical memory) {
  auto address = GET(CUdeviceptr, cuMemAddressReserve(&it, granule(), 0, 0, 0));
  OK(cuMemMap(address, granule(), 0, memory, 0));
  OK(cuMemSetAccess(address, granule(), &writable, 1));
  return address;
}

void a_growing_buffer() {
  size_t size = granule();
  auto start = GET(CUdeviceptr, cuMemAddressReserve(&it, 3 * size, 4 * size, 0, 0)), seam = start + size;
  EXPECT(start % (4 * size) == 0);
  Physical parts[2];
  for (int index : {0, 1}) {
    OK(cuMemCreate(&parts[index], size, &properties, 0));
    OK(cuMemMap(start + index * size, size, 0, parts[index], 0));
  }
  FAILS(INVALID_VALUE, cuMemMap(seam, size, 0, parts[0], 0));
  OK(cuMemRelease(parts[0]));
  EXPECT(GET(unsigned long long, cuMemGetAccess(&it, &writable.location, seam)) == CU_MEM_ACCESS_FLAGS_PROT_NONE);
  OK(cuMemSetAccess(start, 2 * size, &writable, 1));
  EXPECT(GET(unsigned long long, cuMemGetAccess(&it, &writable.location, seam)) == writable.flags);

  // A fill, a copy and a kernel cross from one part into the next.
  OK(cuMemsetD32(seam - 8, 1, 4));
  OK(cuMemcpyHtoD(seam - 4, Words{2, 3}.data(), 8));
  OK(launch(nullptr, seam - 8, 4, 4));
  EXPECT(download(seam - 8, 4) == Words{14, 24, 34, 14});
  FAILS(INVALID_VALUE, cuMemsetD32(seam + size - 4, 0, 2));

  auto again = GET(Physical, cuMemRetainAllocationHandle(&it, reinterpret_cast<void *>(seam + 4)));
  EXPECT(again == parts[1] && GET(CUmemAllocationProp, cuMemGetAllocationPropertiesFromHandle(&it, again)).requestedHandleTypes == properties.requestedHandleTypes);
  OK(cuMemRelease(again));
  OK(cuMemUnmap(start, 2 * size));
  OK(cuMemAddressFree(start, 3 * size));
  EXPECT(download(map(parts[1]))[0] == 34);
}

// HIP 7 sums the sizes from the range's first mapping, so it refuses access to a later one of another size.
void a_pool_of_uneven_pieces() {
  auto start = GET(CUdeviceptr, cuMemAddressReserve(&it, 12 * granule(), 0, 0, 0)), end = start;
  CUmemAccessDesc readable{on_device(0), CU_MEM_ACCESS_FLAGS_PROT_READ};
  for (size_t granules : {1, 2, 1, 5, 3}) {
    size_t size = granules * granule();
    auto piece = GET(Physical, cuMemCreate(&it, size, &properties, 0));
    OK(cuMemMap(end, size, 0, piece, 0));
    OK(cuMemRelease(piece));
    OK(cuMemSetAccess(end, size, &writable, 1));
    end += size;
    OK(cuMemsetD32(end - 4, granules, 1));
    OK(launch(nullptr, end - 4, 7));
    EXPECT(download(end - 4)[0] == 10 * granules + 7);
  }
  // The pieces around it keep their access.
  OK(cuMemSetAccess(start + granule(), 2 * granule(), &readable, 1));
  for (CUdeviceptr word : {start + granule() - 4, start + 4 * granule() - 4}) {
    OK(launch(nullptr, word, 9));
    EXPECT(download(word)[0] == 179);
  }
  OK(cuMemUnmap(start, end - start));
  OK(cuMemAddressFree(start, end - start));
}

struct Message {
  CUipcMemHandle memory;
  CUipcEventHandle event;
  int file;
};

void child() {
  Message message;
  EXPECT(read(0, &message, sizeof message) == sizeof message);
  auto words = GET(CUdeviceptr, cuIpcOpenMemHandle(&it, message.memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  auto event = GET(CUevent, cuIpcOpenEventHandle(&it, message.event));
  OK(cuStreamWaitEvent(nullptr, event, 0));
  OK(launch(nullptr, words + 4, 7));
  void *file = reinterpret_cast<void *>(size_t(message.file));
  OK(launch(nullptr, map(GET(Physical, cuMemImportFromShareableHandle(&it, file, properties.requestedHandleTypes))), 8));
  OK(cuCtxSynchronize());
  OK(cuIpcCloseMemHandle(words));
  FAILS(INVALID_VALUE, cuIpcCloseMemHandle(words));
  OK(cuEventDestroy(event));
}

void parent() {
  Message message;
  CUdeviceptr words = upload({1, 2});
  auto physical = GET(Physical, cuMemCreate(&it, granule(), &properties, 0));
  CUdeviceptr mapped = map(physical);
  CUevent event = new_event(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
  OK(cuIpcGetMemHandle(&message.memory, words));
  OK(cuIpcGetEventHandle(&message.event, event));
  OK(cuMemExportToShareableHandle(&message.file, physical, properties.requestedHandleTypes, 0));
  fcntl(message.file, F_SETFD, 0);
  OK(cuMemsetD32(mapped, 5, 1));
  OK(launch(nullptr, words, 3, 2));
  OK(cuEventRecord(event, nullptr));

  FILE *other = popen(("/proc/" + std::to_string(getpid()) + "/exe child").c_str(), "w");
  fwrite(&message, sizeof message, 1, other);
  EXPECT(pclose(other) == 0);
  EXPECT(download(words, 2) == Words{13, 237} && download(mapped)[0] == 58);
  OK(cuEventDestroy(event));
}

int main(int count, char **) { return count > 1 ? run({child}) : run({a_growing_buffer, a_pool_of_uneven_pieces, parent}); }
