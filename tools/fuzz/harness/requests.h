// What a random program needs before it, and the requests for its derivatives. As C it runs on the
// host; as CUDA, in a kernel.
//
// -DONLY_FORWARD, -DONLY_REVERSE and -DONLY_EXTRA leave the other requests out. -DSELF_CHECK needs
// no plugin and checks the program's values; with -DDIFFERENCES too, their finite differences.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A finite difference of floats is mostly noise.
#ifdef DIFFERENCES
#define float double
#endif

#if defined(SELF_CHECK) || defined(ONLY_FORWARD) || defined(ONLY_REVERSE) || defined(ONLY_EXTRA)
#define CHECKS_ALL 0
#else
#define CHECKS_ALL 1
#endif

#define NOINLINE __attribute__((noinline))

enum Mode { PRIMAL, FORWARD, REVERSE, EXTRA };
struct Pair {
  double value, derivative;
};

// A digest of the calls to note(), which only host programs make.
static unsigned trace;

#ifdef __CUDA__
#define DEVICE __device__
#define KERNEL __global__
#define memmove __builtin_memmove
static __device__ int thread_number() {
  return (blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
static __device__ int thread_rank() { return threadIdx.y * blockDim.x + threadIdx.x; }
static __device__ int block_size() { return blockDim.x * blockDim.y; }
#define INTRINSIC(Result, name) template <class... Args> __device__ Result name(void *, Args...)
#else
#define DEVICE
#define KERNEL
static int thread_number(void) { return 0; }
static NOINLINE void note(int value) { trace = trace * 31 + value + 1; }
#define INTRINSIC(Result, name) Result name(void *, ...)
#endif
INTRINSIC(double, __fwddiff);
INTRINSIC(double, __autodiff);
INTRINSIC(struct Pair, __fwddiff_pair);
INTRINSIC(struct Pair, __autodiff_pair);
INTRINSIC(void, __fwddiff_void);
INTRINSIC(void, __autodiff_void);
extern DEVICE int ad_const, ad_dup, ad_dupv, ad_out, ad_primal_return, ad_width;

#define POINTERS                                                                                   \
  ad_dup, x, dx, ad_dup, u, du, ad_dup, y, dy, ad_dup, v, dv, ad_const, c, ad_const, k, ad_const, m

// The two forms of a request. Only the second has to compute f's result.
#define DERIVATIVE_ONLY(intrinsic, f, ...)                                                         \
  result.derivative = intrinsic((void *)f, POINTERS, __VA_ARGS__)
#define WITH_VALUE(intrinsic, f, ...)                                                              \
  result = intrinsic##_pair((void *)f, ad_primal_return, POINTERS, __VA_ARGS__)

#ifdef SELF_CHECK
#define RUN_PRIMAL(f) result.value = f(x, u, y, v, c, k, m, a[t])
#else
#define RUN_PRIMAL(f)
#endif

#define FORWARD_STEP(f, REQUEST)                                                                   \
  REQUEST(__fwddiff, f, ad_dup, a[t], da[t]);                                                      \
  dr[t] = result.derivative
#define REVERSE_STEP(f, REQUEST)                                                                   \
  REQUEST(__autodiff, f, ad_out, a[t], dr[t]);                                                     \
  da[t] += result.derivative;                                                                      \
  dr[t] = 0

#if CHECKS_ALL || defined(ONLY_FORWARD)
#define RUN_FORWARD FORWARD_STEP
#else
#define RUN_FORWARD(f, REQUEST)
#endif

#if CHECKS_ALL || defined(ONLY_REVERSE)
#define RUN_REVERSE REVERSE_STEP
#else
#define RUN_REVERSE(f, REQUEST)
#endif

#if CHECKS_ALL || defined(ONLY_EXTRA)
#define CHECKS_EXTRA 1
#define IF_EXTRA(driver) driver
#else
#define CHECKS_EXTRA 0
#define IF_EXTRA(driver) NULL
#endif

#define BUFFER_PARAMETERS                                                                          \
  double *x, double *dx, float *u, float *du, double *y, double *dy, float *v, float *dv,          \
      double *c, int *k, int *m, double *a, double *da, double *r, double *dr
#define DRIVER_PARAMETERS enum Mode mode, int threads, BUFFER_PARAMETERS

// Does `r[t] = f(..., a[t])` in thread t, or one of that statement's derivatives.
#define DRIVER(name, f, REQUEST)                                                                   \
  KERNEL void name(DRIVER_PARAMETERS) {                                                            \
    const int t = thread_number();                                                                 \
    if (t >= threads)                                                                              \
      return;                                                                                      \
    struct Pair result = {0, 0};                                                                   \
    if (mode == PRIMAL) {                                                                          \
      RUN_PRIMAL(f);                                                                               \
    } else if (mode == FORWARD) {                                                                  \
      RUN_FORWARD(f, REQUEST);                                                                     \
    } else {                                                                                       \
      RUN_REVERSE(f, REQUEST);                                                                     \
    }                                                                                              \
    r[t] = result.value;                                                                           \
  }

// One of those derivatives, as a function for an outer request to differentiate.
#define INNER(name, f, REQUEST, STEP)                                                              \
  static DEVICE void name(int t, BUFFER_PARAMETERS) {                                              \
    struct Pair result = {0, 0};                                                                   \
    STEP(f, REQUEST);                                                                              \
    r[t] = result.value;                                                                           \
  }

// A wide or nested request has up to eight layers of active buffers. Layer 0 is the primal.
#define EACH_LAYER(DO) DO(0), DO(1), DO(2), DO(3), DO(4), DO(5), DO(6), DO(7)
#define LAYER_PARAMETERS(n)                                                                        \
  double *x##n, float *u##n, double *y##n, float *v##n, double *a##n, double *r##n
#define EXTRA_PARAMETERS int threads, double *c, int *k, int *m, EACH_LAYER(LAYER_PARAMETERS)

struct Expected {
  double value, tolerance;
};

// One element of one of the driver's buffers. Its shadow starts as `direction` in forward mode and
// must end as `tangent`; in reverse mode it starts as `weight` and must end as `adjoint`.
struct Cell {
  char buffer;
  int index;
  double before, direction, weight;
  struct Expected after, tangent, adjoint;
};

// A cell's shadow in one layer.
struct Shadow {
  double before;
  struct Expected after;
};

struct Trial {
  long long seed;
  void (*driver)(DRIVER_PARAMETERS);
  int returns_value, blocks, width, height, threads, shared_bytes;
  unsigned trace;
  int count;
  const struct Cell *cells;
  const struct Expected *curvatures; // the cells' second derivatives along their directions
  void (*extra)(EXTRA_PARAMETERS);
  int layers;
  const struct Shadow *shadows;           // layer by layer, from layer 1
  void (*setup)(void), (*teardown)(void); // of the program's globals, if it writes any
};
