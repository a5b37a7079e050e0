// Each thread integrates a damped pendulum for a step count known only at run time.
#include "workload.cuh"

#ifndef STEPS
#define STEPS 500
#endif

constexpr float Dt = 5.0f / STEPS;

__device__ inline void advance(float &angle, float &speed, float gravity, float drag) {
  speed -= Dt * (gravity * sinf(angle) + drag * speed);
  angle += Dt * speed;
}

__device__ void swing(const float *start, const float *parameters, float *y, int steps) {
  const int i = thread_index();
  float angle = start[i], speed = 0;
  for (int step = 0; step < steps; ++step)
    advance(angle, speed, parameters[0], parameters[1]);
  y[i] = angle;
}

__global__ void primal(const float *start, const float *parameters, float *y, int steps) {
  swing(start, parameters, y, steps);
}

__global__ void generated(const float *start, float *dstart, const float *parameters,
                          float *dparameters, float *y, float *dy, int steps) {
  AUTODIFF(swing, ad_dup, start, dstart, ad_dup, parameters, dparameters, ad_dupnoneed, y, dy,
           ad_const, steps);
}

// Two levels of checkpoints in local memory: good for up to Span * Span steps.
__global__ void hand(const float *start, float *dstart, const float *parameters, float *dparameters,
                     float *dy, int steps) {
  constexpr int Span = STEPS <= 576 ? 24 : 72;
  static_assert(STEPS <= Span * Span);
  const int i = thread_index(), segments = (steps + Span - 1) / Span;
  const float gravity = parameters[0], drag = parameters[1];
  float2 outer[Span], inner[Span], state = {start[i], 0};
  for (int segment = 0; segment < segments; ++segment) {
    outer[segment] = state;
    for (int k = 0; k < Span && segment + 1 < segments; ++k)
      advance(state.x, state.y, gravity, drag);
  }
  float dangle = dy[i], dspeed = 0, dgravity = 0, ddrag = 0;
  dy[i] = 0;
  for (int segment = segments - 1; segment >= 0; --segment) {
    const int count = min(Span, steps - segment * Span);
    state = outer[segment];
    for (int k = 0; k < count; ++k)
      inner[k] = state, advance(state.x, state.y, gravity, drag);
    for (int k = count - 1; k >= 0; --k) {
      float sine, cosine;
      sincosf(inner[k].x, &sine, &cosine);
      dspeed += Dt * dangle;
      const float dforce = -Dt * dspeed;
      dgravity += dforce * sine, ddrag += dforce * inner[k].y;
      dangle += dforce * gravity * cosine, dspeed += dforce * drag;
    }
  }
  atomicAdd(&dstart[i], dangle);
  block_add(&dparameters[0], dgravity);
  block_add(&dparameters[1], ddrag);
}

Workload make_workload() {
  const int n = Small ? 1 << 8 : 1 << 18;
  const Floats start = uniform(n, 0.1f, 1, 1), dstart = zeros(n), y = zeros(n), dy = zeros(n);
  const Floats parameters = upload<float>({9.81f, 0.2f}), dparameters = zeros(2);
  Workload work{.inputs = {start, parameters, upload<int>({STEPS})},
                .seed = dy,
                .results = {dstart, dparameters}};
  work.primal = [=] { primal<<<n / 256, 256>>>(start.data, parameters.data, y.data, STEPS); };
  work.hand = [=] {
    hand<<<n / 256, 256>>>(start.data, dstart.data, parameters.data, dparameters.data, dy.data,
                           STEPS);
  };
  work.generated = [=] {
    generated<<<n / 256, 256>>>(start.data, dstart.data, parameters.data, dparameters.data, y.data,
                                dy.data, STEPS);
  };
  return work;
}
