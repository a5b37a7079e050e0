// Requests in several threads at once share nothing, and a thread's spare tape goes when it ends.
//
// RUN: %check %s -pthread -fsanitize=address
// RUN: %check %s -pthread -fsanitize=thread
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

double __autodiff(void *, ...);

enum { THREADS = 4 };

// Needs a tape on the heap, a shadow allocation, and a free that waits for the reverse sweep.
static double power(double x, int n) {
  double *product = malloc(2 * sizeof(double));
  product[0] = 1;
  for (int i = 0; i < n; ++i)
    product[(i + 1) & 1] = product[i & 1] * x;
  const double result = product[n & 1];
  free(product);
  return result;
}

// Returns null if every derivative is right.
static void *work(void *argument) {
  const double x = *(double *)argument;
  for (int n = 3; n < 30000; n *= 3)
    if (!(fabs(__autodiff((void *)power, x, n) / (n * pow(x, n - 1)) - 1) < 1e-9))
      return argument;
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  double x[THREADS];
  for (int i = 0; i < THREADS; ++i) {
    x[i] = 1 + 1e-5 * i;
    if (pthread_create(&threads[i], NULL, work, &x[i]))
      abort();
  }
  int failures = 0;
  for (int i = 0; i < THREADS; ++i) {
    void *wrong;
    failures += pthread_join(threads[i], &wrong) || wrong;
  }
  return failures;
}
