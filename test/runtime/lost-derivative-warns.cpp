// A derivative that may be lost gets a warning: when ad_const memory is read back by another name
// or by unseen code, and when the caller's memory is freed along with its shadow.
//
// RUN: %each_level %clangxx %level -g -fno-caret-diagnostics -S -o /dev/null %s 2>&1 | FileCheck %s
#include <vector>

extern int ad_const;
double __autodiff(void *, ...);
double vendor_norm(double *);

static double through_alias(double x, double *written, double *read) {
  *written = x * x;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}written through an ad_const pointer and read back
  return *read;
}

static double through_library(double x, double *scratch) {
  *scratch = x * x;
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}written through an ad_const pointer and read back
  return vendor_norm(scratch);
}

double slopes(double x) {
  double scratch;
  return __autodiff((void *)through_alias, x, ad_const, &scratch, ad_const, &scratch) +
         __autodiff((void *)through_library, x, ad_const, &scratch);
}

using Vector = std::vector<double>;

// CHECK-DAG: warning: {{.*}}may free active memory that the caller supplied
static void replace(Vector &y, const Vector &x) {
  Vector fresh(1, x[0] * x[0]);
  y = std::move(fresh);
}

void pull_back(Vector *y, Vector *dy, Vector *x, Vector *dx) {
  __autodiff((void *)replace, y, dy, x, dx);
}

extern "C" int cudaMemcpy(void *to, const void *from, std::size_t bytes, int direction);
extern "C" int cudaFree(void *);

static double consume(double *device) {
  const int to_host = 2;
  double host[2];
  cudaMemcpy(host, device, sizeof host, to_host);
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}warning: {{.*}}may free active memory that the caller supplied
  cudaFree(device);
  return host[0] * host[1];
}

void device_gradient(double *device, double *shadow) {
  __autodiff((void *)consume, device, shadow);
}
