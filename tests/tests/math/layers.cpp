// cuDNN's layers for images, other than the convolution, against the formulas of its manual.

#include "tensors.h"

Shape any_shape(int most = 5) {
  Shape shape{int(between(1, 3)), one_of({1, 3, 4, 8}), int(between(1, most)), one_of({1, 3, 4})};
  return context += text(shape), shape;
}

// An exponential is within a few roundings, and so many more as its argument is large.
void activate() {
  auto mode = cudnnActivationMode_t(between(0, 6));
  describe("activation", mode, kind.code);
  Tensor x(any_shape()), y(x.shape), dy(x.shape), dx(x.shape);
  x.change([](double it) { return std::abs(3 * it - 1.5) < 0.01 ? 1 : 3 * it; });
  Layer layer({&x.values}, [&](auto &inputs) {
    Numbers all;
    for (Wide it : inputs[0]) {
      Wide positive = it.real() > 0 ? it : 0, clipped = it.real() < 1.5 ? positive : 1.5;
      Wide choices[] = {sigmoid(it), positive, std::tanh(it), clipped, it.real() > 0 ? it : 1.5 * (std::exp(it) - 1.0), it, it * sigmoid(2.0 * it)};
      all.push_back(choices[mode]);
    }
    return all;
  });
  auto activation = create(cudnnCreateActivationDescriptor);
  OK(cudnnSetActivationDescriptor(activation, mode, CUDNN_PROPAGATE_NAN, 1.5) + cudnnSetActivationDescriptorSwishBeta(activation, 2));
  OK(cudnnActivationForward(dnn, activation, Factor(1), x, x.get(), Factor(0), y, y.get()));
  y.expect(layer.result(), roundings(16));
  // The derivative comes from the rounded result.
  Factor alpha, beta = dx.any_beta();
  OK(cudnnActivationBackward(dnn, activation, alpha, y, y.get(), dy, dy.get(), x, x.get(), beta, dx, dx.get()));
  dx.expect(layer.gradient(0, dy.values), roundings(40) + 2 * kind.unit, alpha.value, beta.value);
}

void combine() {
  auto op = cudnnOpTensorOp_t(between(0, 5));
  describe("operation", op, kind.code);
  Shape shape = any_shape(), partial = shape;
  for (int &it : partial) it = coin() ? it : 1;
  Tensor a(shape), b(partial), c(shape), bias({1, shape[1], 1, 1});
  a.change([](double it) { return std::abs(it); });
  Values wanted, repeated, sums(shape[1]);
  for (Index it = 0; it < count_of(shape); it++) {
    repeated.push_back(b.values[index_of(partial, coordinates(shape, it))]);
    double x = 2 * a.values[it], y = -repeated[it], choices[] = {x + y, x * y, std::min(x, y), std::max(x, y), std::sqrt(x), 1 - x};
    wanted.push_back(choices[op]), sums[coordinates(shape, it)[1]] += a.values[it];
  }
  auto operation = create(cudnnCreateOpTensorDescriptor);
  OK(cudnnSetOpTensorDescriptor(operation, op, kind.wide().code, cudnnNanPropagation_t(coin())));
  Factor alpha, beta = c.any_beta();
  OK(cudnnOpTensor(dnn, operation, Factor(2), a, a.get(), Factor(-1), b, b.get(), beta, c, c.get()));
  c.expect(wanted, roundings(4), 1, beta.value);
  OK(cudnnAddTensor(dnn, alpha, b, b.get(), beta, c, c.get())), c.expect(repeated, roundings(4), alpha.value, beta.value);
  OK(cudnnTransformTensor(dnn, alpha, a, a.get(), beta, c, c.get())), c.expect(a.values, roundings(4), alpha.value, beta.value);
  OK(cudnnScaleTensor(dnn, c, c.get(), Factor(0.5))), c.expect(Values(c.values), 0.0, 0.5);
  OK(cudnnSetTensor(dnn, c, c.get(), &a.buffer.host[a.byte_of(0)])), c.expect(Values(c.values.size(), a.values[0]), 0.0);
  OK(cudnnConvolutionBackwardBias(dnn, alpha, a, a.get(), beta, bias, bias.get()));
  bias.expect(sums, roundings(count_of(shape)), alpha.value, beta.value);
}

void softmax() {
  auto algorithm = cudnnSoftmaxAlgorithm_t(between(0, 2));
  auto mode = cudnnSoftmaxMode_t(coin());
  describe("softmax", algorithm, mode, kind.code);
  Tensor x(any_shape()), y(x.shape), dy(x.shape), dx(x.shape);
  Shape groups = mode == CUDNN_SOFTMAX_MODE_CHANNEL ? Shape{x.shape[0], 1, x.shape[2], x.shape[3]} : Shape{x.shape[0], 1, 1, 1};
  Layer layer({&x.values}, [&](auto &inputs) {
    Numbers sums(count_of(groups)), all;
    auto sum = [&](Index it) -> Wide & { return sums[index_of(groups, coordinates(x.shape, it))]; };
    for (size_t it = 0; it < inputs[0].size(); it++) all.push_back(std::exp(inputs[0][it])), sum(it) += all[it];
    for (size_t it = 0; it < all.size(); it++) all[it] = algorithm == CUDNN_SOFTMAX_LOG ? std::log(all[it] / sum(it)) : all[it] / sum(it);
    return all;
  });
  double length = count_of(x.shape) / count_of(groups);
  OK(cudnnSoftmaxForward(dnn, algorithm, mode, Factor(1), x, x.get(), Factor(0), y, y.get()));
  y.expect(layer.result(), roundings(length + 16));
  Factor alpha, beta = dx.any_beta();
  OK(cudnnSoftmaxBackward(dnn, algorithm, mode, alpha, y, y.get(), dy, dy.get(), beta, dx, dx.get()));
  // A logarithm is at least -8, and a probability at most e^2 over the length.
  dx.expect(layer.gradient(0, dy.values), 64 * (roundings(length + 16) + kind.unit), alpha.value, beta.value);
}

void pool() {
  auto mode = cudnnPoolingMode_t(between(0, 3));
  describe("pooling", mode, kind.code);
  Shape shape = any_shape(7), window, padding, strides;
  if (coin()) shape.push_back(3);
  for (size_t it = 2; it < shape.size(); it++) {
    window.push_back(between(1, std::min(shape[it], 3))), padding.push_back(between(0, window.back() - 1));
    strides.push_back(between(1, 3));
  }
  auto pooling = create(cudnnCreatePoolingDescriptor);
  OK(cudnnSetPoolingNdDescriptor(pooling, mode, CUDNN_PROPAGATE_NAN, window.size(), window.data(), padding.data(), strides.data()));
  Tensor x(shape), dx(shape);
  x.change([](double it) { return std::round(4 * it); });
  OK(cudnnGetPoolingNdForwardOutputDim(pooling, x, shape.size(), shape.data()));
  Tensor y(shape), dy(shape);
  std::vector<std::vector<Index>> members(count_of(shape));
  for (Index it = 0; it < count_of(shape); it++)
    for (Index tap = 0; tap < count_of(window); tap++) {
      Shape at = coordinates(shape, it), own = coordinates(window, tap);
      bool is_inside = true;
      for (size_t d = 0; d < own.size(); d++)
        at[d + 2] = at[d + 2] * strides[d] - padding[d] + own[d], is_inside &= at[d + 2] >= 0 && at[d + 2] < x.shape[d + 2];
      if (is_inside) members[it].push_back(index_of(x.shape, at));
    }
  Layer layer({&x.values}, [&](auto &inputs) {
    Numbers all;
    for (auto &inside : members) {
      Wide sum, largest = -INFINITY;
      for (Index it : inside) sum += inputs[0][it], largest = inputs[0][it].real() > largest.real() ? inputs[0][it] : largest;
      all.push_back(mode == 1 ? sum / double(count_of(window)) : mode == 2 ? sum / double(inside.size()) : largest);
    }
    return all;
  });
  Factor alpha, beta = y.any_beta();
  OK(cudnnPoolingForward(dnn, pooling, alpha, x, x.get(), beta, y, y.get()));
  y.expect(layer.result(), roundings(4), alpha.value, beta.value);
  OK(cudnnPoolingBackward(dnn, pooling, alpha, y, y.get(), dy, dy.get(), x, x.get(), beta, dx, dx.get()));
  dx.expect(layer.gradient(0, dy.values), roundings(27 * 27), alpha.value, beta.value);
}

void drop() {
  describe("dropout", kind.code);
  Tensor x({5, 7, 9, 13}), y(x.shape), dx(x.shape);
  x.change([](double it) { return it + 2; });
  size_t bytes[2];
  OK(cudnnDropoutGetStatesSize(dnn, bytes) + cudnnDropoutGetReserveSpaceSize(x, bytes + 1));
  Workspace<char> state(bytes[0]), reserve(bytes[1]);
  auto dropout = create(cudnnCreateDropoutDescriptor);
  auto forward = [&] { return OK(cudnnDropoutForward(dnn, dropout, x, x.get(), y, y.get(), reserve.get(), bytes[1])), y.refresh(); };
  OK(cudnnSetDropoutDescriptor(dropout, dnn, 0.75, state.get(), bytes[0], 7));
  Values first = forward();
  OK(cudnnRestoreDropoutDescriptor(dropout, dnn, 0.75, state.get(), bytes[0], 7));
  EXPECT(forward() != first);
  OK(cudnnDropoutBackward(dnn, dropout, x, x.get(), dx, dx.get(), reserve.get(), bytes[1]));
  EXPECT(dx.refresh() == y.values);
  OK(cudnnSetDropoutDescriptor(dropout, dnn, 0.75, state.get(), bytes[0], 7));
  EXPECT(forward() == first);
  for (size_t it = 0; it < first.size(); it++) EXPECT(first[it] == 0 || first[it] == 4 * x.values[it]);
  // That is five standard deviations.
  EXPECT(std::abs(std::count(first.begin(), first.end(), 0) - 0.75 * first.size()) < 5 * std::sqrt(first.size() * 3 / 16));
}

void normalise(bool is_large) {
  auto mode = is_large ? CUDNN_BATCHNORM_SPATIAL : cudnnBatchNormMode_t(between(0, 2));
  auto fused = cudnnBatchNormOps_t(is_large ? 0 : between(0, 2));
  describe("batch normalisation", mode, fused, kind.code);
  Shape shape = is_large ? Shape{9, one_of({3, 40}), 30, one_of({31, 32})} : any_shape(3);
  shape[0] += 2;
  Shape kept = mode == CUDNN_BATCHNORM_PER_ACTIVATION ? Shape{1, shape[1], shape[2], shape[3]} : Shape{1, shape[1], 1, 1};
  Order order = any_order();
  Tensor x(shape, order), y(shape, order), z(shape), dy(shape), dx(shape), dz(shape);
  auto parameters = [&] { return Tensor(kept, FIRST, kind.wide()); };
  Tensor scale = parameters(), bias = parameters(), mean = parameters(), variance = parameters(), saved = parameters(),
         inverse = parameters(), dscale = parameters(), dbias = parameters();
  // A sum of squares would lose all of the variance to this mean.
  double centre = is_large && kind.bytes > 2 ? 1000 : 0, epsilon = 0.25, samples = count_of(shape) / count_of(kept);
  x.change([&](double it) { return it + centre; });
  variance.change([](double it) { return it + 2; });
  std::vector<Index> owners;
  for (Index it = 0; it < count_of(shape); it++) owners.push_back(index_of(kept, coordinates(shape, it)));
  Values means, variances;
  Layer layer({&x.values, &scale.values, &bias.values, &z.values}, [&](auto &inputs) {
    Numbers sums(count_of(kept)), squares(sums), all(inputs[0]);
    for (size_t it = 0; it < all.size(); it++) sums[owners[it]] += all[it] - centre;
    for (size_t it = 0; it < all.size(); it++) all[it] -= sums[owners[it]] / samples + centre, squares[owners[it]] += all[it] * all[it];
    means.clear(), variances.clear();
    for (size_t it = 0; it < sums.size(); it++)
      means.push_back(sums[it].real() / samples + centre), variances.push_back(squares[it].real() / (samples - 1));
    for (size_t it = 0; it < all.size(); it++) {
      Index own = owners[it];
      all[it] = all[it] / std::sqrt(squares[own] / samples + epsilon) * inputs[1][own] + inputs[2][own];
      if (fused) all[it] = std::tanh(all[it] + (fused == 2 ? inputs[3][it] : 0));
    }
    return all;
  });
  // The sums are trees of about this depth, and the inverse deviation is at most 2.
  double error = roundings(40) * (centre + 8);
  Values wanted;
  for (size_t it = 0; it < owners.size(); it++) {
    Index own = owners[it];
    wanted.push_back((x.values[it] - mean.values[own]) / std::sqrt(variance.values[own] + epsilon) * scale.values[own] + bias.values[own]);
  }
  Factor alpha, beta = y.any_beta();
  OK(cudnnBatchNormalizationForwardInference(dnn, mode, alpha, beta, x, x.get(), y, y.get(), scale, scale.get(), bias.get(), mean.get(),
                                             variance.get(), epsilon));
  y.expect(wanted, roundings(16), alpha.value, beta.value);

  auto activation = create(cudnnCreateActivationDescriptor);
  OK(cudnnSetActivationDescriptor(activation, CUDNN_ACTIVATION_TANH, CUDNN_PROPAGATE_NAN, 0));
  size_t bytes;
  OK(cudnnGetBatchNormalizationBackwardExWorkspaceSize(dnn, mode, fused, x, y, dy, dz, dx, scale, activation, &bytes));
  Workspace<char> work(bytes);
  void *saves[] = {saved.get(), inverse.get()};
  if (coin()) saves[0] = saves[1] = nullptr;
  OK(cudnnBatchNormalizationForwardTrainingEx(dnn, mode, fused, Factor(1), Factor(0), x, x.get(), z, z.get(), y, y.get(), scale, scale.get(),
                                              bias.get(), 0.25, mean.get(), variance.get(), epsilon, saves[0], saves[1], activation,
                                              work.get(), bytes, nullptr, 0));
  y.expect(layer.result(), error);
  mean.expect(means, roundings(40), 0.25, 0.75), variance.expect(variances, error, 0.25, 0.75);
  if (is_large) return;

  OK(cudnnBatchNormalizationBackwardEx(dnn, mode, fused, Factor(1), Factor(0), alpha, beta, x, x.get(), y, y.get(), dy, dy.get(), dz, dz.get(),
                                       dx, dx.get(), scale, scale.get(), bias.get(), dscale.get(), dbias.get(), epsilon, saves[0], saves[1],
                                       activation, work.get(), bytes, nullptr, 0));
  // A fused gradient is taken from the rounded result, and is rounded itself.
  error += fused ? 3 * kind.unit : 0;
  dx.expect(layer.gradient(0, dy.values), 8 * error);
  dscale.expect(layer.gradient(1, dy.values), samples * error, alpha.value, beta.value);
  dbias.expect(layer.gradient(2, dy.values), samples * error, alpha.value, beta.value);
  if (fused == 2) dz.expect(layer.gradient(3, dy.values), error);
}

void transform() {
  describe("spatial transformer", kind.code);
  Shape shape = any_shape();
  int images = shape[0], height = between(2, 5), width = between(2, 5);
  Tensor x(shape), dx(shape), y({images, shape[1], height, width}), dy(y.shape), theta({images, 2, 3}, FIRST);
  Tensor grid({images, height, width, 2}, FIRST), dgrid(grid.shape, FIRST), dtheta(theta.shape, FIRST);
  auto transformer = create(cudnnCreateSpatialTransformerDescriptor);
  OK(cudnnSetSpatialTransformerNdDescriptor(transformer, CUDNN_SAMPLER_BILINEAR, kind.code, 4, y.shape.data()));
  Layer affine({&theta.values}, [&](auto &inputs) {
    Numbers all;
    for (Index it = 0; it < count_of(grid.shape); it++) {
      Shape at = coordinates(grid.shape, it);
      const Wide *row = &inputs[0][6 * at[0] + 3 * at[3]];
      all.push_back(row[0] * (2.0 * at[2] / (width - 1) - 1) + row[1] * (2.0 * at[1] / (height - 1) - 1) + row[2]);
    }
    return all;
  });
  OK(cudnnSpatialTfGridGeneratorForward(dnn, transformer, theta.get(), grid.get()));
  grid.expect(affine.result(), roundings(12));
  OK(cudnnSpatialTfGridGeneratorBackward(dnn, transformer, dgrid.get(), dtheta.get()));
  dtheta.expect(affine.gradient(0, dgrid.values), roundings(25 * 25));

  // These points are never on a pixel's centre line, where the derivative jumps.
  grid.change([](double it) { return (std::floor(8 * it) + 0.25) / 8; });
  Layer sampler({&x.values, &grid.values}, [&](auto &inputs) {
    Numbers all(count_of(y.shape));
    for (size_t it = 0; it < all.size(); it++) {
      Shape at = coordinates(y.shape, it);
      const Wide *point = &inputs[1][index_of(grid.shape, {at[0], at[2], at[3], 0})];
      auto hat = [&](int axis, int pixel) {
        Wide distance = (point[axis] + 1.0) * ((shape[3 - axis] - 1) / 2.0) - double(pixel);
        return std::abs(distance.real()) >= 1 ? 0 : distance.real() < 0 ? 1.0 + distance : 1.0 - distance;
      };
      for (int row = 0; row < shape[2]; row++)
        for (int column = 0; column < shape[3]; column++)
          all[it] += hat(1, row) * hat(0, column) * inputs[0][((at[0] * shape[1] + at[1]) * shape[2] + row) * shape[3] + column];
    }
    return all;
  });
  Factor alpha, beta = y.any_beta();
  OK(cudnnSpatialTfSamplerForward(dnn, transformer, alpha, x, x.get(), grid.get(), beta, y, y.get()));
  y.expect(sampler.result(), roundings(8), alpha.value, beta.value);
  OK(cudnnSpatialTfSamplerBackward(dnn, transformer, alpha, x, x.get(), beta, dx, dx.get(), alpha, dy, dy.get(), grid.get(), beta, dgrid.get()));
  dx.expect(sampler.gradient(0, dy.values), roundings(25 * 25), alpha.value, beta.value);
  dgrid.expect(sampler.gradient(1, dy.values), roundings(32 * 32), alpha.value, beta.value);
}

// A query that fails leaves its results alone, and no result is cut to fit its type.
void refuse_queries() {
  size_t bytes = 7;
  EXPECT(cudnnDropoutGetStatesSize(nullptr, &bytes) != 0 && bytes == 7);
  cudnnTensorDescriptor_t large;
  cudnnDataType_t type;
  int rank, sizes[4], strides[4];
  OK(cudnnCreateTensorDescriptor(&large));
  EXPECT(cudnnSetTensor4dDescriptor(large, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 2, 65536, 256, 256) != 0 ||
         cudnnGetTensorNdDescriptor(large, 4, &type, &rank, sizes, strides) == CUDNN_STATUS_NOT_SUPPORTED);
  OK(cudnnDestroyTensorDescriptor(large));
}

int main(int, char **arguments) {
  auto simple = [] { refuse_queries(), each_kind(activate, 2), each_kind(combine), each_kind(softmax), each_kind(pool), each_kind(drop), each_kind(transform); };
  auto normalising = [] { each_kind([] { normalise(false); }), each_kind([] { normalise(true); }); };
  return run(arguments, {{"simple", simple}, {"normalising", normalising}});
}
