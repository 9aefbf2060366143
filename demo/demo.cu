// An ordinary CUDA program, with nothing in it for Carmine. It runs a matrix product, a sum and an edge
// filter on the GPU, and checks each against the same work done on the host.
//
//     nvcc demo.cu -o demo && ./demo sobel.bmp
//
// The exit code is 0 if all agree, 1 on a mismatch or an error, and 2 if CUDA has no device.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <random>
#include <vector>

#define CHECK(call) check((call), #call)

static void check(cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
        std::exit(1);
    }
}

template <typename T> class DeviceArray {
  public:
    explicit DeviceArray(const std::vector<T> &host) : size_(host.size()) {
        CHECK(cudaMalloc(&data_, size_ * sizeof(T)));
        CHECK(cudaMemcpy(data_, host.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    }
    DeviceArray(const DeviceArray &) = delete;
    ~DeviceArray() { CHECK(cudaFree(data_)); }

    T *data() const { return data_; }

    // Waits for the kernels launched so far.
    std::vector<T> read() const {
        CHECK(cudaGetLastError());
        std::vector<T> host(size_);
        CHECK(cudaMemcpy(host.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost));
        return host;
    }

  private:
    T *data_;
    size_t size_;
};

constexpr int TILE = 16;

static dim3 tiles(int width, int height) {
    return dim3((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
}

template <typename T>
static bool report(const char *name, const std::vector<T> &found, const std::vector<T> &expected) {
    for (size_t i = 0; i < expected.size(); i++) {
        if (found[i] != expected[i]) {
            std::printf("  %-40s MISMATCH at %zu: %.9g, expected %.9g\n", name, i, double(found[i]),
                        double(expected[i]));
            return false;
        }
    }
    std::printf("  %-40s matches the host\n", name);
    return true;
}

// ---- Matrix product, through tiles in shared memory ----

__global__ void multiply(const float *a, const float *b, float *c, int n) {
    __shared__ float tile_a[TILE][TILE], tile_b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        tile_a[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
        tile_b[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum = fmaf(tile_a[y][k], tile_b[k][x], sum);
        __syncthreads();
    }
    if (row < n && column < n)
        c[row * n + column] = sum;
}

static bool matrix_product(std::mt19937 &random) {
    const int n = 200;
    std::uniform_real_distribution<float> entry(-1, 1);
    std::vector<float> a(n * n), b(n * n), expected(n * n);
    for (int i = 0; i < n * n; i++)
        a[i] = entry(random), b[i] = entry(random);

    DeviceArray<float> device_a(a), device_b(b), device_c(expected);
    multiply<<<tiles(n, n), dim3(TILE, TILE)>>>(device_a.data(), device_b.data(), device_c.data(), n);

    // The same operations in the same order, so the results agree to the last bit.
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            for (int k = 0; k < n; k++)
                expected[row * n + column] =
                    std::fmaf(a[row * n + k], b[k * n + column], expected[row * n + column]);
    return report("Tiled matrix product, 200 x 200", device_c.read(), expected);
}

// ---- Sum, through warp shuffles ----

__device__ int warp_sum(int value) {
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        value += __shfl_down_sync(0xffffffff, value, distance);
    return value;
}

__global__ void sum(const int *values, int count, int *total) {
    __shared__ int warp_sums[32];
    int lane = threadIdx.x % warpSize, warp = threadIdx.x / warpSize;
    int partial = 0;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        partial += values[i];
    partial = warp_sum(partial);
    if (lane == 0)
        warp_sums[warp] = partial;
    __syncthreads();
    if (warp == 0) {
        partial = warp_sum(lane < blockDim.x / warpSize ? warp_sums[lane] : 0);
        if (lane == 0)
            atomicAdd(total, partial);
    }
}

static bool reduction(std::mt19937 &random) {
    std::uniform_int_distribution<int> entry(-1000, 1000);
    std::vector<int> values(1000000);
    for (int &value : values)
        value = entry(random);

    DeviceArray<int> device_values(values), total(std::vector<int>{0});
    sum<<<64, 256>>>(device_values.data(), values.size(), total.data());

    std::vector<int> expected{std::accumulate(values.begin(), values.end(), 0)};
    return report("Shuffle reduction, 1,000,000 numbers", total.read(), expected);
}

// ---- Sobel filter, which finds the edges in a picture ----

constexpr int WIDTH = 512, HEIGHT = 384;

__host__ __device__ uint8_t edge_strength(const uint8_t *picture, int x, int y) {
    auto at = [=](int dx, int dy) -> int {
        return picture[min(max(y + dy, 0), HEIGHT - 1) * WIDTH + min(max(x + dx, 0), WIDTH - 1)];
    };
    int across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    return fminf(sqrtf(across * across + down * down), 255);
}

__global__ void sobel(const uint8_t *picture, uint8_t *edges) {
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    if (x < WIDTH && y < HEIGHT)
        edges[y * WIDTH + x] = edge_strength(picture, x, y);
}

// The brightness of three lit balls on a chequered floor. `y` goes up.
static float scene(float x, float y) {
    const struct { float x, y, radius; } balls[] = {{150, 125, 70}, {345, 165, 95}, {235, 225, 42}};
    for (auto ball : balls) {
        float u = (x - ball.x) / ball.radius, v = (y - ball.y) / ball.radius;
        if (u * u + v * v < 1) {
            float light = std::fmax(0.0f, -0.5f * u + 0.6f * v + 0.62f * std::sqrt(1 - u * u - v * v));
            return 0.1f + 0.6f * light + 0.3f * std::pow(light, 40.0f);
        }
    }
    const float horizon = 250;
    if (y >= horizon - 20)
        return 0.95f - (y - horizon) / 500;
    float depth = 900 / (horizon - y);
    int square = std::floor(depth) + std::floor((x - WIDTH / 2) * depth / 400);
    return square % 2 ? 0.3f : 0.65f;
}

// Writes the picture in grey and its edges in carmine, side by side, as a 24-bit BMP file.
static bool save(const char *path, const std::vector<uint8_t> &picture,
                 const std::vector<uint8_t> &edges) {
    const uint32_t pixel_bytes = 2 * WIDTH * HEIGHT * 3;
    const uint32_t header[13] = {54 + pixel_bytes, 0, 54, 40, 2 * WIDTH, HEIGHT, 24 << 16 | 1};
    std::ofstream file(path, std::ios::binary);
    file.write("BM", 2).write(reinterpret_cast<const char *>(header), sizeof header);
    for (int row = 0; row < WIDTH * HEIGHT; row += WIDTH) {
        for (int i = row; i < row + WIDTH; i++)
            file.put(picture[i]).put(picture[i]).put(picture[i]);
        for (int i = row; i < row + WIDTH; i++)
            file.put(255 - edges[i] * 231 / 255).put(255 - edges[i]).put(255 - edges[i] * 105 / 255);
    }
    if (!file.flush()) {
        std::perror(path);
        return false;
    }
    std::printf("The picture and its edges are in %s\n", path);
    return true;
}

static bool edge_filter(const char *path) {
    std::vector<uint8_t> picture(WIDTH * HEIGHT), expected(WIDTH * HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        picture[i] = 255 * std::fmin(scene(i % WIDTH, i / WIDTH), 1.0f);

    DeviceArray<uint8_t> device_picture(picture), device_edges(expected);
    sobel<<<tiles(WIDTH, HEIGHT), dim3(TILE, TILE)>>>(device_picture.data(), device_edges.data());

    for (int i = 0; i < WIDTH * HEIGHT; i++)
        expected[i] = edge_strength(picture.data(), i % WIDTH, i / WIDTH);
    std::vector<uint8_t> edges = device_edges.read();
    bool matches = report("Sobel filter, 512 x 384", edges, expected);
    return save(path, picture, edges) && matches;
}

int main(int argc, char **argv) {
    int devices = 0;
    if (cudaError_t error = cudaGetDeviceCount(&devices)) {
        std::fprintf(stderr, "CUDA did not start: %s\n", cudaGetErrorString(error));
        return error == cudaErrorNoDevice ? 2 : 1;
    }
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    std::printf("CUDA device: %s, compute capability %d.%d\n", device.name, device.major, device.minor);

    std::mt19937 random(1);
    bool passed = matrix_product(random);
    passed &= reduction(random);
    passed &= edge_filter(argc > 1 ? argv[1] : "sobel.bmp");
    return passed ? 0 : 1;
}
