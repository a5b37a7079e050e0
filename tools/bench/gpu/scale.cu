// y = a * x through a functor in device memory. The gradient of a is a sum over the whole grid.
#include "workload.cuh"

struct Scale {
  float *x, *y;
  float a;
  int n;
};

__device__ void apply(Scale *op) {
  const int i = thread_index();
  if (i < op->n)
    op->y[i] = op->a * op->x[i];
}

__global__ void primal(Scale *op) { apply(op); }
__global__ void generated(Scale *op, Scale *shadow) { AUTODIFF(apply, ad_dupnoneed, op, shadow); }

__global__ void hand(Scale *op, Scale *shadow) {
  const int i = thread_index();
  float da = 0;
  if (i < op->n) {
    const Scale value = *op;
    float *dx = shadow->x + i, *dy = shadow->y + i;
    const float seed = *dy, x = value.x[i], before = *dx;
    da = seed * x, *dx = before + seed * value.a, *dy = 0;
  }
  block_add(&shadow->a, da);
}

Workload make_workload() {
  const int n = Small ? 1 << 12 : 1 << 26;
  const Floats x = uniform(n, -1, 2, 1), y = zeros(n), dx = zeros(n), dy = zeros(n);
  Scale *op = upload<Scale>({{x.data, y.data, 2.5f, n}}).data;
  Scale *shadow = upload<Scale>({{dx.data, dy.data, 0, n}}).data;
  Workload work{.inputs = {x, Floats{&op->a, 1}}, .seed = dy, .results = {dx, {&shadow->a, 1}}};
  work.primal = [=] { primal<<<n / 512, 512>>>(op); };
  work.hand = [=] { hand<<<n / 512, 512>>>(op, shadow); };
  work.generated = [=] { generated<<<n / 512, 512>>>(op, shadow); };
  return work;
}
