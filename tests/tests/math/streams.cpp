// What cuFFT, cuRAND, cuSOLVER and cuSPARSE promise about streams: a call does not wait, can be captured, and gives
// the same bits each time.

#include <cufft.h>
#include <curand.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include <atomic>
#include <thread>

#include "cases.h"

// Each call here needs temporary memory, or the host.
struct Work {
  static const int LENGTH = 10000, ORDER = 20;
  CUstream stream;
  cufftHandle plan;
  curandGenerator_t random;
  cusolverDnHandle_t solver;
  cusparseHandle_t sparse;
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t x, y;
  Buffer<float> numbers{2 * LENGTH}, spectrum{2 * LENGTH}, matrix{ORDER * ORDER}, values{ORDER}, product{3};
  Buffer<unsigned> counts{100};
  Buffer<int> info{1}, offsets{std::vector{0, 2, 3}}, columns{std::vector{0, 2, 1}};

  Work() {
    OK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    OK(cufftPlan1d(&plan, LENGTH, CUFFT_C2C, 1));
    OK(curandCreateGenerator(&random, CURAND_RNG_PSEUDO_DEFAULT));
    OK(cusolverDnCreate(&solver));
    OK(cusparseCreate(&sparse));
    OK(cufftSetStream(plan, stream) + curandSetStream(random, stream) + cusolverDnSetStream(solver, stream) +
       cusparseSetStream(sparse, stream));
    OK(cusparseCreateCsr(&a, 2, 3, 3, offsets.get(), columns.get(), spectrum.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    OK(cusparseCreateDnVec(&x, 2, values.get(), CUDA_R_32F));
    OK(cusparseCreateDnVec(&y, 3, product.get(), CUDA_R_32F));
  }

  // Each result depends on those before. The generator makes whole rounds, so a graph goes on as new calls would.
  void queue() {
    const float one = 1, zero = 0;
    OK(curandGenerateUniform(random, numbers.get(), 2 * LENGTH));
    OK(curandGeneratePoisson(random, counts.get(), 100, 4));
    OK(curandGenerateUniform(random, matrix.get(), 5 * 4096 - 2 * LENGTH - 100));
    OK(cufftExecC2C(plan, (cuComplex *)numbers.get(), (cuComplex *)spectrum.get(), CUFFT_FORWARD));
    OK(cuMemcpyDtoDAsync(matrix.address, spectrum.address, 4 * ORDER * ORDER, stream));
    OK(cusolverDnSsyevd(solver, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, ORDER, matrix.get(), ORDER, values.get(),
                        nullptr, 0, info.get()));
    OK(cusparseSpMV(sparse, CUSPARSE_OPERATION_TRANSPOSE, &one, a, x, &zero, y, CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, nullptr));
  }

  std::vector<float> result() {
    std::vector<float> all = product.download(), z = spectrum.download(), w = values.download();
    all.pop_back();
    EXPECT(info.download()[0] == 0 && w[0] < 0 && all == (std::vector{z[0] * w[0], z[2] * w[1], z[1] * w[0]}));
    all.push_back(counts.download()[99]);
    return all;
  }
};

void streams() {
  Work held, captured;
  std::atomic<bool> is_held = true;
  auto hold = [](void *flag) {
    while (*(std::atomic<bool> *)flag) std::this_thread::yield();
  };
  OK(cuLaunchHostFunc(held.stream, hold, &is_held));
  held.queue(), held.queue();
  EXPECT(cuStreamQuery(held.stream) == CUDA_ERROR_NOT_READY);
  is_held = false;
  std::vector<float> second = held.result();

  CUgraph graph;
  CUgraphExec executable;
  OK(curandGenerateSeeds(captured.random));
  OK(cuStreamBeginCapture(captured.stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  captured.queue();
  OK(cuStreamEndCapture(captured.stream, &graph));
  OK(cuGraphInstantiate(&executable, graph, 0));
  OK(cuGraphDestroy(graph));
  OK(cuGraphLaunch(executable, captured.stream));
  EXPECT(captured.result() != second);
  // Other calls must not take the graph's pinned memory.
  held.queue();
  OK(cuGraphLaunch(executable, captured.stream));
  EXPECT(captured.result() == second);
  OK(cuGraphExecDestroy(executable));

  std::vector<std::thread> threads;
  int devices;
  OK(cuDeviceGetCount(&devices));
  for (int index = 0; index < 3; index++)
    threads.emplace_back([&, index] {
      use_device(index % devices);
      Work own;
      own.queue(), own.queue();
      EXPECT(own.result() == second);
      OK(cusolverDnDestroy(own.solver) + cufftDestroy(own.plan) + curandDestroyGenerator(own.random));
    });
  for (auto &thread : threads) thread.join();
}

int main(int, char **arguments) { return run(arguments, {{"streams", streams}}); }
