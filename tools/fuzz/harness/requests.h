// What a random program needs before it, and the requests for its derivatives. As C it runs on the
// host; as CUDA, in a kernel.
//
// -DONLY_FORWARD and -DONLY_REVERSE leave the other mode out. -DSELF_CHECK needs no plugin and
// checks the program's values; with -DDIFFERENCES too, it checks their finite differences.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A finite difference of floats is mostly noise.
#ifdef DIFFERENCES
#define float double
#endif

#define NOINLINE __attribute__((noinline))

enum Mode { PRIMAL, FORWARD, REVERSE };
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
template <class... Args> __device__ double __fwddiff(void *, Args...);
template <class... Args> __device__ double __autodiff(void *, Args...);
template <class... Args> __device__ Pair __fwddiff_pair(void *, Args...);
template <class... Args> __device__ Pair __autodiff_pair(void *, Args...);
#else
#define DEVICE
#define KERNEL
static int thread_number(void) { return 0; }
static NOINLINE void note(int value) { trace = trace * 31 + value + 1; }
double __fwddiff(void *, ...);
double __autodiff(void *, ...);
struct Pair __fwddiff_pair(void *, ...);
struct Pair __autodiff_pair(void *, ...);
#endif
extern DEVICE int ad_const, ad_dup, ad_out, ad_primal_return;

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

#if defined(SELF_CHECK) || defined(ONLY_REVERSE)
#define RUN_FORWARD(f, REQUEST)
#else
#define RUN_FORWARD(f, REQUEST)                                                                    \
  REQUEST(__fwddiff, f, ad_dup, a[t], da[t]);                                                      \
  dr[t] = result.derivative
#endif

#if defined(SELF_CHECK) || defined(ONLY_FORWARD)
#define RUN_REVERSE(f, REQUEST)
#else
#define RUN_REVERSE(f, REQUEST)                                                                    \
  REQUEST(__autodiff, f, ad_out, a[t], dr[t]);                                                     \
  da[t] += result.derivative;                                                                      \
  dr[t] = 0
#endif

#define DRIVER_PARAMETERS                                                                          \
  enum Mode mode, int threads, double *x, double *dx, float *u, float *du, double *y, double *dy,  \
      float *v, float *dv, double *c, int *k, int *m, double *a, double *da, double *r, double *dr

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

struct Trial {
  long long seed;
  void (*driver)(DRIVER_PARAMETERS);
  int returns_value, blocks, width, height, threads;
  unsigned trace;
  int count;
  const struct Cell *cells;
};
