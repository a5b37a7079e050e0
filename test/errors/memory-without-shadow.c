// An active value travels by a route that has no shadow: an address that is kept in an integer.
//
// RUN: %refuse %s
#include <stdint.h>

extern int ad_dup;
double __autodiff(void *, ...);

typedef struct {
  uintptr_t neighbours;
  double value;
} Node;

// CHECK-DAG: error: {{.*}}made from an integer whose origin is unclear
static double xor_list(double x, int n) {
  Node nodes[6];
  for (int i = 0; i < n; ++i) {
    nodes[i].value = x + i;
    nodes[i].neighbours =
        (i > 0 ? (uintptr_t)&nodes[i - 1] : 0) ^ (i < n - 1 ? (uintptr_t)&nodes[i + 1] : 0);
  }
  double product = 1;
  for (Node *previous = 0, *node = nodes; node;) {
    product *= node->value;
    Node *next = (Node *)(node->neighbours ^ (uintptr_t)previous);
    previous = node;
    node = next;
  }
  return product;
}

static double by_handle(uintptr_t handle) { return 2 * *(double *)handle; }

double slopes(double x, double *shadow, int n) {
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}error: {{.*}}'by_handle' is an address passed as an integer
  __autodiff((void *)by_handle, ad_dup, (uintptr_t)&x, (uintptr_t)shadow);
  return __autodiff((void *)xor_list, x, n);
}
