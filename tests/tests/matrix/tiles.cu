// A tiled matrix product with `nvcuda::wmma`. Three kernels feed it in the three ways that CUDA C++
// offers for asynchronous copies: a barrier, a block's pipeline and a thread's pipeline.

#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <mma.h>

#include <cstdio>

namespace wmma = nvcuda::wmma;

// Four warps compute SIZE x SIZE results, TILE x TILE each.
constexpr int SIZE = 32, DEPTH = 64, TILE = 16, STEPS = DEPTH / TILE, THREADS = 128;
constexpr float ALPHA = 2, BETA = -3;

// TILE columns of A, by columns, and TILE rows of B.
struct alignas(32) Slice {
    half a[TILE * SIZE], b[TILE * SIZE];
};

struct Tile {
    wmma::fragment<wmma::accumulator, TILE, TILE, TILE, float> sum;
    int row = threadIdx.x / 64 * TILE, column = threadIdx.x / 32 % 2 * TILE;

    __device__ Tile() { wmma::fill_fragment(sum, 0); }

    __device__ void add(const Slice& slice) {
        wmma::fragment<wmma::matrix_a, TILE, TILE, TILE, half, wmma::col_major> a;
        wmma::fragment<wmma::matrix_b, TILE, TILE, TILE, half, wmma::row_major> b;
        wmma::load_matrix_sync(a, slice.a + row, SIZE);
        wmma::load_matrix_sync(b, slice.b + column, SIZE);
        wmma::mma_sync(sum, a, b, sum);
    }

    __device__ void blend_into(float* c) {
        decltype(sum) old;
        wmma::load_matrix_sync(old, c + row * SIZE + column, SIZE, wmma::mem_row_major);
        for (int i = 0; i < old.num_elements; i++) old.x[i] = ALPHA * sum.x[i] + BETA * old.x[i];
        wmma::store_matrix_sync(c + row * SIZE + column, old, SIZE, wmma::mem_row_major);
    }
};

__device__ auto slice_size() { return cuda::aligned_size_t<alignof(Slice)>(sizeof(Slice)); }

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void with_barrier(const Slice* slices, float* c) {
    __shared__ Slice slice;
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    auto block = cooperative_groups::this_thread_block();
    if (block.thread_rank() == 0) init(&barrier, block.size());
    block.sync();
    Tile tile;
    for (int step = 0; step < STEPS; step++) {
        cuda::memcpy_async(block, &slice, slices + step, slice_size(), barrier);
        barrier.arrive_and_wait();
        tile.add(slice);
        barrier.wait(barrier.arrive());
    }
    tile.blend_into(c);
}

__global__ void with_block_pipeline(const Slice* slices, float* c) {
    __shared__ Slice stages[2];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto block = cooperative_groups::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    Tile tile;
    for (int step = 0, fetched = 0; step < STEPS; step++) {
        for (; fetched < STEPS && fetched < step + 2; fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, stages + fetched % 2, slices + fetched, slice_size(), pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        tile.add(stages[step % 2]);
        pipeline.consumer_release();
    }
    tile.blend_into(c);
}

__global__ void with_thread_pipeline(const Slice* slices, float* c) {
    __shared__ Slice stages[STEPS];
    auto pipeline = cuda::make_pipeline();
    for (int step = 0; step < STEPS; step++) {
        pipeline.producer_acquire();
        cuda::memcpy_async((int4*)(stages + step) + threadIdx.x, (const int4*)(slices + step) + threadIdx.x,
                           sizeof(int4), pipeline);
        pipeline.producer_commit();
    }
    Tile tile;
    for (int step = 0; step < STEPS; step++) {
        pipeline.consumer_wait();
        __syncthreads();
        tile.add(stages[step]);
        pipeline.consumer_release();
    }
    tile.blend_into(c);
}

int a_at(int row, int k) { return (row * 7 + k * 13) % 23 - 11; }
int b_at(int k, int column) { return (k * 5 + column * 11) % 19 - 9; }

int main() {
    static Slice slices[STEPS];
    static float before[SIZE * SIZE], expected[SIZE * SIZE], after[SIZE * SIZE];
    for (int k = 0; k < DEPTH; k++) {
        for (int i = 0; i < SIZE; i++) {
            slices[k / TILE].a[k % TILE * SIZE + i] = a_at(i, k);
            slices[k / TILE].b[k % TILE * SIZE + i] = b_at(k, i);
        }
    }
    for (int i = 0; i < SIZE * SIZE; i++) {
        before[i] = i;
        expected[i] = BETA * i;
        for (int k = 0; k < DEPTH; k++) expected[i] += ALPHA * a_at(i / SIZE, k) * b_at(k, i % SIZE);
    }

    Slice* device_slices;
    float* c;
    cudaMalloc(&device_slices, sizeof slices);
    cudaMalloc(&c, sizeof before);
    cudaMemcpy(device_slices, slices, sizeof slices, cudaMemcpyHostToDevice);
    for (auto kernel : {with_barrier, with_block_pipeline, with_thread_pipeline}) {
        cudaMemcpy(c, before, sizeof before, cudaMemcpyHostToDevice);
        kernel<<<1, THREADS>>>(device_slices, c);
        cudaMemcpy(after, c, sizeof after, cudaMemcpyDeviceToHost);
        int wrong = 0;
        for (int i = 0; i < SIZE * SIZE; i++) wrong += after[i] != expected[i];
        printf("%s, %d wrong\n", cudaGetErrorName(cudaGetLastError()), wrong);
    }
}
