// operations check|estimate CASE...
//
// Runs ggml's operations on the GPU, through its CUDA build or its HIP port, whichever this is linked with.
// A case is an operation, a type of weights and a number of tokens. `estimate` uses the shapes of Llama 3 8B.
// `check` uses fewer rows and heads, and compares each result with that of ggml's CPU back end.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <ggml-alloc.h>
#include <ggml-cpu.h>
#include <ggml-cuda.h>

// The bounds of ggml's own tests on the squared error over the squared result. Products round their inputs.
constexpr double OF_PRODUCTS = 5e-4, OF_THE_REST = 1e-6;
constexpr int WIDTH = 4096, HEAD = 128, QUERIES_FOR_EACH_KEY = 4;

struct Case {
  std::string operation, type;
  int tokens, rows, heads, context;
};

ggml_type type_named(const std::string &name) {
  for (ggml_type type : {GGML_TYPE_Q4_K, GGML_TYPE_Q6_K, GGML_TYPE_Q8_0})
    if (name == ggml_type_name(type)) return type;
  return GGML_TYPE_F16;
}

ggml_tensor *build(ggml_context *c, const Case &it) {
  auto tensor = [&](ggml_type type, int x, int y = 1, int z = 1) { return ggml_new_tensor_3d(c, type, x, y, z); };
  auto mask = [&] { return ggml_set_name(tensor(GGML_TYPE_F16, it.context, it.tokens), "mask"); };
  float scale = 1 / sqrtf(HEAD);
  if (it.operation == "product")
    return ggml_mul_mat(c, tensor(type_named(it.type), WIDTH, it.rows), tensor(GGML_TYPE_F32, WIDTH, it.tokens));
  if (it.operation == "norm") return ggml_rms_norm(c, tensor(GGML_TYPE_F32, WIDTH, it.tokens), 1e-5f);
  if (it.operation == "rope")
    return ggml_rope(c, tensor(GGML_TYPE_F32, HEAD, it.heads, it.tokens), tensor(GGML_TYPE_I32, it.tokens), HEAD, 0);
  if (it.operation == "softmax")
    return ggml_soft_max_ext(c, tensor(GGML_TYPE_F32, it.context, it.tokens, it.heads), mask(), scale, 0);
  auto cache = [&] { return tensor(GGML_TYPE_F16, HEAD, it.context, it.heads / QUERIES_FOR_EACH_KEY); };
  ggml_tensor *queries = tensor(GGML_TYPE_F32, HEAD, it.tokens, it.heads), *keys = cache(), *values = cache();
  ggml_tensor *result = ggml_flash_attn_ext(c, queries, keys, values, mask(), scale, 0, 0);
  ggml_flash_attn_ext_set_prec(result, GGML_PREC_F32);
  return result;
}

void fill(ggml_tensor *tensor, std::mt19937 &random) {
  // Quantising is slow, so a large tensor repeats its rows.
  int64_t width = tensor->ne[0], rows = ggml_nrows(tensor), distinct = std::min<int64_t>(rows, 512);
  std::vector<float> values(width * distinct);
  for (size_t at = 0; at < values.size(); at++) {
    // The tokens are the last of the context, and none sees a later one.
    bool is_hidden = int64_t(at % width) > width - rows + int64_t(at / width);
    if (!strcmp(tensor->name, "mask")) values[at] = is_hidden ? -INFINITY : 0;
    else values[at] = std::uniform_real_distribution<float>(-1, 1)(random);
  }
  std::vector<char> bytes(tensor->nb[1] * distinct);
  if (tensor->type == GGML_TYPE_I32)
    for (int position = 0; position < width; position++) memcpy(&bytes[4 * position], &position, 4);
  else ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, distinct, width, nullptr);
  for (size_t at = 0; at < ggml_nbytes(tensor); at += bytes.size())
    ggml_backend_tensor_set(tensor, bytes.data(), at, bytes.size());
}

// Only the last time counts, because the first also loads the kernels and fills their tables.
std::vector<float> run(ggml_backend_t backend, const Case &it, int times) {
  ggml_context *context = ggml_init({16 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true});
  ggml_tensor *result = build(context, it);
  ggml_cgraph *graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, result);
  ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(context, backend);
  std::mt19937 random(1);
  for (ggml_tensor *source : result->src)
    if (source) fill(source, random);
  for (int count = 0; count < times; count++) {
    if (count) fputs("ready\n", stderr);
    GGML_ASSERT(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
  }
  std::vector<float> values(ggml_nelements(result));
  ggml_backend_tensor_get(result, values.data(), 0, ggml_nbytes(result));
  ggml_backend_buffer_free(buffer);
  ggml_free(context);
  return values;
}

int main(int count, char **arguments) {
  bool checks = !strcmp(arguments[1], "check");
  ggml_backend_t gpu = ggml_backend_cuda_init(0), cpu = ggml_backend_cpu_init();
  for (char **text = arguments + 2; text < arguments + count; text++) {
    Case it{"", "", 0, checks ? 128 : WIDTH, checks ? 4 : 32, 2048};
    std::istringstream(*text) >> it.operation >> it.type >> it.tokens;
    if (checks) it.tokens = std::min(it.tokens, it.operation == "product" ? 128 : 64);
    std::vector<float> found = run(gpu, it, checks ? 1 : 2);
    if (checks) {
      std::vector<float> expected = run(cpu, it, 1);
      double error = 0, size = 0;
      for (size_t at = 0; at < found.size(); at++)
        error += pow(found[at] - expected[at], 2), size += pow(expected[at], 2);
      bool is_product = it.operation == "product" || it.operation == "attention";
      if (!(error / size <= (is_product ? OF_PRODUCTS : OF_THE_REST))) {
        fprintf(stderr, "%s is wrong: its error is %g\n", *text, error / size);
        return 1;
      }
    }
    fputs("done\n", stderr);
  }
}
