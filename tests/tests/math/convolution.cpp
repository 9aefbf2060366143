// cuDNN's convolutions through both interfaces, against the definition.

#include <dlfcn.h>

#include "tensors.h"

enum Pass { FORWARD, INPUT, FILTER };

struct Problem {
  int rank = one_of({1, 2, 2, 2, 3}), groups = one_of({1, 1, 1, 2, 8, 11});
  Shape x, w, y, before, after, strides, dilations;
  cudnnConvolutionMode_t mode = cudnnConvolutionMode_t(between(0, 3) > 0);

  explicit Problem(bool is_symmetric) {
    auto channels = [&] { return groups > 2 ? one_of({1, 1, 1, 2, 4}) : one_of({1, 3, 4, 8, 12, 17, 32, 40}); };
    int inputs = channels(), outputs = channels(), images = one_of({1, 2, 3, 8});
    bool is_pointwise = between(0, 3) == 0;
    x = {images, groups * inputs}, w = {groups * outputs, inputs}, y = {images, groups * outputs};
    for (int it = 0; it < rank; it++) {
      int taps = is_pointwise ? 1 : between(1, rank == 3 ? 3 : 4);
      strides.push_back(one_of({1, 1, 1, 2, 2, 3, 4})), dilations.push_back(one_of({1, 1, 2, 3}));
      before.push_back(is_pointwise ? 0 : between(0, 3)), after.push_back(is_symmetric ? before[it] : between(0, 2));
      int reach = (taps - 1) * dilations[it] + 1 - before[it] - after[it];
      int size = std::max<int>(reach, coin() ? 4 * between(1, 2) : between(1, rank == 1 ? 150 : 16 / rank));
      x.push_back(size), w.push_back(taps), y.push_back((size - reach) / strides[it] + 1);
    }
    context = "type " + std::to_string(kind.code) + text(x) + text(w) + text(before) + text(after) + text(strides) + text(dilations);
  }

  // Each product of the definition is a term of one element in each of the three results.
  std::vector<Sum> model(Pass pass, const Tensor &of_x, const Tensor &of_w, const Tensor &of_y) const {
    std::vector<Sum> sums(count_of(pass == FORWARD ? y : pass == INPUT ? x : w));
    Shape taps(w.begin() + 2, w.end());
    Index plane = count_of(x) / x[0] / x[1], all_taps = count_of(taps);
    for (Index at_y = 0; at_y < count_of(y); at_y++)
      for (Index tap = 0; tap < all_taps; tap++) {
        Shape out = coordinates(y, at_y), own = coordinates(taps, tap), in{out[0], out[1] / (y[1] / groups) * w[1]};
        bool is_inside = true;
        for (int it = 0; it < rank; it++) {
          int step = mode == CUDNN_CONVOLUTION ? taps[it] - 1 - own[it] : own[it];
          in.push_back(out[it + 2] * strides[it] - before[it] + step * dilations[it]);
          is_inside &= in.back() >= 0 && in.back() < x[it + 2];
        }
        for (Index channel = 0, start = index_of(x, in); is_inside && channel < w[1]; channel++) {
          Index at_x = start + channel * plane, at_w = (out[1] * w[1] + channel) * all_taps + tap;
          Sum &sum = sums[pass == FORWARD ? at_y : pass == INPUT ? at_x : at_w];
          sum = sum + Sum((pass == INPUT ? 1 : of_x.values[at_x]) * (pass == FILTER ? 1 : of_w.values[at_w]) *
                          (pass == FORWARD ? 1 : of_y.values[at_y]));
        }
      }
    return sums;
  }

  // A sum has at most this many terms, and a few steps follow it. Each step moves an error by a factor of at most 1.
  void expect(Pass pass, Tensor &result, const std::vector<Sum> &sums, const std::function<double(double, Index)> &steps,
              double alpha = 1, double beta = 0) const {
    Index terms = pass == FILTER ? count_of(y) / y[1] : count_of(w) / (pass == FORWARD ? w[0] : x[1]);
    Values wanted;
    for (const Sum &it : sums) wanted.push_back(steps(it.value.real(), wanted.size()));
    result.expect(wanted, [&](Index it) { return roundings(terms + 12) * (sums[it].terms + 2); }, alpha, beta);
  }
};

double unchanged(double value, Index) { return value; }

void older_interface(Pass pass) {
  Problem problem(true);
  Order order = any_order(), filter_order = one_of({FIRST, LAST});
  Tensor x(problem.x, order), w(problem.w, filter_order), y(problem.y, coin() ? order : any_order());
  context += " pass " + std::to_string(pass) + text(x.strides) + text(w.strides) + text(y.strides);
  auto filter = create(cudnnCreateFilterDescriptor);
  auto settings = create(cudnnCreateConvolutionDescriptor);
  OK(cudnnSetFilterNdDescriptor(filter, kind.code, cudnnTensorFormat_t(filter_order), w.shape.size(), w.shape.data()));
  OK(cudnnSetConvolutionGroupCount(settings, problem.groups));
  OK(cudnnSetConvolutionNdDescriptor(settings, problem.rank, problem.before.data(), problem.strides.data(), problem.dilations.data(),
                                     problem.mode, kind.wide().code));
  Shape sizes(y.shape.size());
  OK(cudnnGetConvolutionNdForwardOutputDim(settings, x, filter, sizes.size(), sizes.data()));
  EXPECT(sizes == y.shape);

  std::vector<Sum> sums = problem.model(pass, x, w, y);
  Tensor &result = pass == FORWARD ? y : pass == INPUT ? x : w;
  Factor alpha, beta = result.any_beta();
  int count;
  size_t bytes;
  if (pass == INPUT) {
    cudnnConvolutionBwdDataAlgoPerf_t best;
    OK(cudnnGetConvolutionBackwardDataAlgorithm_v7(dnn, filter, y, settings, x, 1, &count, &best));
    Workspace<char> work(best.memory);
    OK(cudnnConvolutionBackwardData(dnn, alpha, filter, w.get(), y, y.get(), settings, best.algo, work.get(), best.memory, beta, x, x.get()));
  } else if (pass == FILTER) {
    OK(cudnnGetConvolutionBackwardFilterWorkspaceSize(dnn, x, y, settings, filter, {}, &bytes));
    Workspace<char> work(bytes *= coin());
    OK(cudnnConvolutionBackwardFilter(dnn, alpha, x, x.get(), y, y.get(), settings, {}, work.get(), bytes, beta, filter, w.get()));
  } else if (coin()) {
    cudnnConvolutionFwdAlgoPerf_t best;
    OK(cudnnFindConvolutionForwardAlgorithm(dnn, x, filter, settings, y, 1, &count, &best));
    EXPECT(count == 1 && best.status == 0 && best.time > 0);
    Workspace<char> work(best.memory);
    OK(cudnnConvolutionForward(dnn, alpha, x, x.get(), filter, w.get(), settings, best.algo, work.get(), best.memory, beta, y, y.get()));
  } else {
    Shape channels(y.shape.size(), 1);
    channels[1] = y.shape[1];
    Tensor z(y.shape), bias(channels);
    auto relu = create(cudnnCreateActivationDescriptor);
    OK(cudnnSetActivationDescriptor(relu, CUDNN_ACTIVATION_RELU, CUDNN_PROPAGATE_NAN, 0));
    OK(cudnnConvolutionBiasActivationForward(dnn, alpha, x, x.get(), filter, w.get(), settings, {}, nullptr, 0, beta, z, z.get(), bias,
                                             bias.get(), relu, y, y.get()));
    return problem.expect(pass, y, sums, [&](double sum, Index it) {
      return std::max(0.0, alpha.value * sum + beta.value * z.values[it] + bias.values[coordinates(y.shape, it)[1]]);
    });
  }
  problem.expect(pass, result, sums, unchanged, alpha.value, beta.value);
}

// A descriptor of the graph interface. It may be destroyed as soon as another has taken it.
struct Node {
  cudnnBackendDescriptor_t own;
  explicit Node(cudnnBackendDescriptorType_t type) { OK(cudnnBackendCreateDescriptor(type, &own)); }
  Node(Node &&other) : own(std::exchange(other.own, nullptr)) {}
  ~Node() { OK(cudnnBackendDestroyDescriptor(own)); }
  template <class T> Node &&set(int name, cudnnBackendAttributeType_t type, const std::vector<T> &all) {
    return OK(cudnnBackendSetAttribute(own, cudnnBackendAttributeName_t(name), type, all.size(), all.data())), std::move(*this);
  }
  template <class T> Node &&set(int name, cudnnBackendAttributeType_t type, T one) { return set(name, type, std::vector<T>{one}); }
  Node &&set(int name, const Shape &all) { return set(name, CUDNN_TYPE_INT64, std::vector<int64_t>(all.begin(), all.end())); }
  Node &&set(int name, const Node &child) { return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, child.own); }
  Node done() { return OK(cudnnBackendFinalize(own)), std::move(*this); }
  int64_t number(cudnnBackendAttributeName_t name) const {
    int64_t value = -1;
    return OK(cudnnBackendGetAttribute(own, name, CUDNN_TYPE_INT64, 1, nullptr, &value)), value;
  }
};

Node node(const Tensor &tensor, int id, bool is_virtual = false) {
  return Node(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, (is_virtual ? kind.wide() : kind).code)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, tensor.shape)
      .set(CUDNN_ATTR_TENSOR_STRIDES, tensor.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {kind.bytes})
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, char(is_virtual))
      .done();
}

Node pointwise(cudnnPointwiseMode_t mode, const Node &x, const Node &y) {
  Node settings = Node(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
                      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, kind.wide().code)
                      .done();
  return Node(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, settings)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, x)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, y);
}

// A pass, the difference of another tensor and its result, and then `last`.
void graph_interface(Pass pass, cudnnPointwiseMode_t last) {
  Problem problem(false);
  Order order = any_order();
  Tensor x(problem.x, order), w(problem.w, order), y(problem.y, order), &result = pass == FORWARD ? y : pass == INPUT ? x : w;
  Shape partial = result.shape;
  for (int &it : partial) it = coin() ? it : 1;
  Tensor other(partial);
  context += " in a graph, pass " + std::to_string(pass) + text(x.strides) + text(w.strides) + text(y.strides) + text(partial);
  Node settings = Node(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
                      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, kind.wide().code)
                      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, problem.mode)
                      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {problem.rank})
                      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.before)
                      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.after)
                      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.strides)
                      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, problem.dilations)
                      .done();
  // Each pass has its factors, its settings, the filter, the input and the output, in that order.
  int names = CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA + 6 * pass;
  auto operand = [&](const Tensor &it, int id) { return &it == &result ? node(it, 10, true) : node(it, id); };
  Node operations[] = {
      pointwise(last, node(result, 11, true), node(result, 4)).done(),
      Node(pass == FORWARD ? CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR
           : pass == INPUT ? CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR
                           : CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR)
          .set(names, CUDNN_TYPE_FLOAT, 0.5f)
          .set(names + 1, CUDNN_TYPE_DOUBLE, 0.0)
          .set(names + 2, settings)
          .set(names + 3, operand(w, -1))
          .set(names + 4, operand(x, 1))
          .set(names + 5, operand(y, 2))
          .done(),
      pointwise(CUDNN_POINTWISE_SUB, node(other, 3), node(result, 11, true))
          .set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, node(result, 10, true))
          .done()};
  Node graph = Node(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
                   .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, dnn)
                   .set(CUDNN_ATTR_OPERATIONGRAPH_OPS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
                        std::vector{operations[0].own, operations[1].own, operations[2].own})
                   .done();
  Node heuristics = Node(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR).set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph).done();
  Node configuration(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
  int64_t engines;
  OK(cudnnBackendGetAttribute(heuristics.own, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &engines, &configuration.own));
  EXPECT(engines == (last != CUDNN_POINTWISE_TAN) && engines == graph.number(CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT));
  if (!engines) return;

  Node plan = Node(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR).set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration).done();
  Workspace<char> work(plan.number(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE));
  Node pack = Node(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                  .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, {-1, 1, 2, 3, 4})
                  .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::vector{w.get(), x.get(), y.get(), other.get(), result.get()})
                  .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, work.get())
                  .done();

  // The workspace is enough, so a capture has only kernels. The first use of each comes during that.
  CUstream stream;
  CUgraph captured;
  CUgraphExec executable;
  OK(cuStreamCreate(&stream, 0) + cudnnSetStream(dnn, stream));
  OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  OK(cudnnBackendExecute(dnn, plan.own, pack.own));
  OK(cuStreamEndCapture(stream, &captured) + cudnnSetStream(dnn, nullptr));
  size_t count = 100;
  CUgraphNode nodes[100];
  CUgraphNodeType type;
  OK(cuGraphGetNodes(captured, nodes, &count));
  while (count--) OK(cuGraphNodeGetType(nodes[count], &type)), EXPECT(type == CU_GRAPH_NODE_TYPE_KERNEL);
  OK(cuGraphInstantiate(&executable, captured, 0));
  OK(cuGraphLaunch(executable, stream));
  problem.expect(pass, result, problem.model(pass, x, w, y), [&](double sum, Index it) {
    double difference = other.values[index_of(partial, coordinates(result.shape, it))] - 0.5 * sum;
    return last == CUDNN_POINTWISE_RELU_FWD ? std::max(difference, 0.0) : std::tanh(difference);
  });
}

// The second image of each tensor is more than 4 GiB after the first.
void far_apart() {
  kind = KINDS[0], context = "tensors of more than 4 GiB";
  Problem problem(true);
  problem.rank = 1, problem.groups = 1, problem.x = {2, 8, 9}, problem.w = {8, 8, 3}, problem.y = problem.x;
  problem.before = problem.strides = problem.dilations = {1};
  Tensor x(problem.x), w(problem.w, LAST), y(problem.y);
  CUdeviceptr memory;
  OK(cuMemAlloc(&memory, (4ul << 30) + 4096));
  float *far_x = (float *)memory, *far_y = far_x + 100;
  auto far = create(cudnnCreateTensorDescriptor);
  auto filter = create(cudnnCreateFilterDescriptor);
  auto settings = create(cudnnCreateConvolutionDescriptor);
  int one = 1, strides[] = {(1 << 30) + 200, 1, 8};
  OK(cudnnSetTensorNdDescriptor(far, kind.code, 3, x.shape.data(), strides));
  OK(cudnnSetFilterNdDescriptor(filter, kind.code, CUDNN_TENSOR_NHWC, 3, w.shape.data()));
  OK(cudnnSetConvolutionNdDescriptor(settings, 1, &one, &one, &one, problem.mode, kind.code));
  OK(cudnnTransformTensor(dnn, Factor(1), x, x.get(), Factor(0), far, far_x));
  OK(cudnnConvolutionForward(dnn, Factor(1), far, far_x, filter, w.get(), settings, {}, nullptr, 0, Factor(0), far, far_y));
  OK(cudnnTransformTensor(dnn, Factor(1), far, far_y, Factor(0), y, y.get()));
  problem.expect(FORWARD, y, problem.model(FORWARD, x, w, y), unchanged);
  float last;
  OK(cuMemcpyDtoH(&last, CUdeviceptr(far_y + strides[0] + 71), 4) + cuMemFree(memory));
  EXPECT(last == y.values.back());
}

void refusals() {
  Tensor x({1, 2, 3, 3}), y({1, 2, 3, 3}), wrong({1, 2, 3, 4});
  auto filter = create(cudnnCreateFilterDescriptor);
  auto settings = create(cudnnCreateConvolutionDescriptor);
  OK(cudnnSetFilter4dDescriptor(filter, kind.code, CUDNN_TENSOR_NCHW, 2, 2, 1, 1));
  auto convolve = [&](const Tensor &to, void *address) {
    return cudnnConvolutionForward(dnn, Factor(1), x, x.get(), filter, x.get(), settings, {}, nullptr, 0, Factor(0), to, address);
  };
  EXPECT(convolve(y, y.get()) == CUDNN_STATUS_BAD_PARAM);
  EXPECT(cudnnSetConvolution2dDescriptor(settings, 0, 0, 0, 1, 1, 1, CUDNN_CONVOLUTION, kind.wide().code) == CUDNN_STATUS_BAD_PARAM);
  OK(cudnnSetConvolution2dDescriptor(settings, 0, 0, 1, 1, 1, 1, CUDNN_CONVOLUTION, kind.wide().code));
  EXPECT(convolve(wrong, wrong.get()) == CUDNN_STATUS_BAD_PARAM && convolve(y, nullptr) == CUDNN_STATUS_BAD_PARAM);
  char message[100];
  cudnnGetLastErrorString(message, sizeof message);
  EXPECT(strstr(message, "null pointer") && wrong.buffer.download() == wrong.buffer.host);
  EXPECT(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, CUDNN_DATA_INT8, 1, 1, 1, 1) == CUDNN_STATUS_NOT_SUPPORTED);

  // cuDNN 8 numbers its statuses differently, also while both are in use.
  void *old = dlopen("libcudnn.so.8", RTLD_NOW);
#define OLD(function) ((decltype(&function))dlvsym(old, #function, "libcudnn.so.8"))
  EXPECT(OLD(cudnnGetVersion)() == 8907 && cudnnGetVersion() >= CUDNN_VERSION);
  EXPECT(OLD(cudnnCreate)(nullptr) == 3 && cudnnCreate(nullptr) == CUDNN_STATUS_BAD_PARAM);
  EXPECT(OLD(cudnnCreateAttnDescriptor)(nullptr) == 9 && cudnnCreateAttnDescriptor(nullptr) == CUDNN_STATUS_NOT_SUPPORTED);
  EXPECT(!strcmp(OLD(cudnnGetErrorString)(cudnnStatus_t(3)), cudnnGetErrorString(CUDNN_STATUS_BAD_PARAM)));
}

// The input's gradient takes a product for each pixel of a stride, so a query must not list billions of them.
void large_strides() {
  auto query = [](int height, int width) {
    auto x = create(cudnnCreateTensorDescriptor), y = create(cudnnCreateTensorDescriptor);
    auto filter = create(cudnnCreateFilterDescriptor);
    auto settings = create(cudnnCreateConvolutionDescriptor);
    OK(cudnnSetTensor4dDescriptor(x, CUDNN_TENSOR_NCHW, kind.code, 1, 1, height, width));
    OK(cudnnSetTensor4dDescriptor(y, CUDNN_TENSOR_NCHW, kind.code, 1, 1, 1, 1));
    OK(cudnnSetFilter4dDescriptor(filter, kind.code, CUDNN_TENSOR_NCHW, 1, 1, height, width));
    OK(cudnnSetConvolution2dDescriptor(settings, 0, 0, height, width, 1, 1, CUDNN_CONVOLUTION, kind.wide().code));
    size_t bytes;
    OK(cudnnGetConvolutionForwardWorkspaceSize(dnn, x, filter, settings, y, {}, &bytes));
    return cudnnGetConvolutionBackwardDataWorkspaceSize(dnn, filter, y, settings, x, {}, &bytes);
  };
  OK(query(256, 256) + query(1, 65536));
  EXPECT(query(257, 256) == CUDNN_STATUS_NOT_SUPPORTED && query(1, 1 << 30) == CUDNN_STATUS_NOT_SUPPORTED);
}

void older() {
  for (Pass pass : {FORWARD, INPUT, FILTER}) each_kind([=] { older_interface(pass); }, 2);
  refusals();
  large_strides();
  if (rounds) far_apart();
}

void graphs() {
  each_kind([] { graph_interface(Pass(between(0, 2)), one_of({CUDNN_POINTWISE_RELU_FWD, CUDNN_POINTWISE_TANH_FWD})); }, 2);
  graph_interface(FORWARD, CUDNN_POINTWISE_TAN);
}

int main(int, char **arguments) { return run(arguments, {{"older", older}, {"graphs", graphs}}); }
