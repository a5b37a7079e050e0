// Doubles narrowed into a struct of three floats, which the ABI packs as a vector and a scalar.
//
// RUN: %check %s
#define CHECK_STEP 2e-2
#define CHECK_TOLERANCE 1e-3
#include "check.h"

typedef struct {
  float x, y, z;
} Vec3;

__attribute__((noinline)) static Vec3 cross(Vec3 a, Vec3 b) {
  return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__attribute__((noinline)) static Vec3 narrow(const double *p) {
  return (Vec3){(float)p[0], (float)p[1], (float)p[2]};
}

double f(const double *x, int n) {
  double area = 0;
  for (int i = 0; i + 6 <= n; i += 3) {
    const Vec3 normal = cross(narrow(x + i), narrow(x + i + 3));
    area += 0.5 * sqrtf(normal.x * normal.x + normal.y * normal.y + normal.z * normal.z);
  }
  return area;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.2, 0.6, -0.5, 0.7, 1.2};
  return CHECK(f, x);
}
