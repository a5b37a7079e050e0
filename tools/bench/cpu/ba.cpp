// Bundle adjustment: the 2 x 15 Jacobian block of every observation's weighted reprojection error.
#include "workload.h"

// A block's columns are the camera's 11 parameters, the point's 3 and the observation's weight.
enum {
  Rotation = 0,
  Centre = 3,
  Focal = 6,
  Principal = 7,
  Radial = 9,
  Camera = 11,
  Weight = 14,
  Columns = 15
};

struct Observation {
  int camera, point;
  double pixel[2];
};

struct Scene {
  const double *cameras, *points, *weights;
  const Observation *seen;
  int count;
};

double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

void cross(const double *a, const double *b, double *c) {
  c[0] = a[1] * b[2] - a[2] * b[1];
  c[1] = a[2] * b[0] - a[0] * b[2];
  c[2] = a[0] * b[1] - a[1] * b[0];
}

// Rodrigues' formula: turns x about r by the length of r.
void rotate(const double *r, const double *x, double *y) {
  const double angle = std::sqrt(dot(r, r));
  double axis[3], side[3];
  if (angle == 0) {
    cross(r, x, side);
    for (int j = 0; j < 3; ++j)
      y[j] = x[j] + side[j];
    return;
  }
  for (int j = 0; j < 3; ++j)
    axis[j] = r[j] / angle;
  cross(axis, x, side);
  const double cosine = std::cos(angle), sine = std::sin(angle),
               along = dot(axis, x) * (1 - cosine);
  for (int j = 0; j < 3; ++j)
    y[j] = cosine * x[j] + sine * side[j] + along * axis[j];
}

void residual(const double *camera, const double *point, const double *weight, const double *pixel,
              double *error) {
  double x[3], y[3];
  for (int j = 0; j < 3; ++j)
    x[j] = point[j] - camera[Centre + j];
  rotate(camera + Rotation, x, y);
  const double p[2] = {y[0] / y[2], y[1] / y[2]}, r2 = p[0] * p[0] + p[1] * p[1];
  const double stretch = 1 + camera[Radial] * r2 + camera[Radial + 1] * r2 * r2;
  for (int j = 0; j < 2; ++j)
    error[j] = *weight * (camera[Focal] * stretch * p[j] + camera[Principal + j] - pixel[j]);
}

void primal(Scene scene, double *errors) {
  for (int i = 0; i < scene.count; ++i) {
    const Observation &seen = scene.seen[i];
    residual(scene.cameras + Camera * seen.camera, scene.points + 3 * seen.point, scene.weights + i,
             seen.pixel, errors + 2 * i);
  }
}

// One reverse sweep for each row of a block.
void generated(Scene scene, double *blocks) {
  for (int i = 0; i < scene.count; ++i)
    for (int j = 0; j < 2; ++j) {
      const Observation &seen = scene.seen[i];
      double *row = blocks + (2 * i + j) * Columns, error[2], seed[2] = {1.0 - j, 1.0 * j};
      AUTODIFF(residual, ad_dup, scene.cameras + Camera * seen.camera, row, ad_dup,
               scene.points + 3 * seen.point, row + Camera, ad_dup, scene.weights + i, row + Weight,
               ad_const, seen.pixel, ad_dupnoneed, error, seed);
    }
}

// Both rows share one forward sweep. For the rotation, dr = J' (y x dy) with J the left Jacobian of
// SO(3).
void hand_block(const double *camera, const double *point, double weight, const double *pixel,
                double *__restrict block) {
  const double angle = std::sqrt(dot(camera, camera)), inverse = angle == 0 ? 0 : 1 / angle;
  const double cosine = std::cos(angle), sine = std::sin(angle),
               sinc = angle == 0 ? 1 : sine * inverse;
  double axis[3], x[3], y[3];
  for (int j = 0; j < 3; ++j)
    axis[j] = camera[Rotation + j] * inverse, x[j] = point[j] - camera[Centre + j];
  // out = a v + b (axis x v) + (1 - a) (axis . v) axis
  auto turn = [&](double a, double b, const double *v, double *out) {
    cross(axis, v, out);
    const double along = (1 - a) * dot(axis, v);
    for (int j = 0; j < 3; ++j)
      out[j] = a * v[j] + b * out[j] + along * axis[j];
  };
  turn(cosine, sine, x, y);
  const double nearness = 1 / y[2], p[2] = {y[0] * nearness, y[1] * nearness},
               r2 = p[0] * p[0] + p[1] * p[1];
  const double k1 = camera[Radial], k2 = camera[Radial + 1], stretch = 1 + k1 * r2 + k2 * r2 * r2;
  const double gain = weight * camera[Focal];
  for (int j = 0; j < 2; ++j) {
    double *row = block + j * Columns;
    const double dstretch = gain * p[j], bend = 2 * dstretch * (k1 + 2 * k2 * r2);
    double dy[3] = {bend * p[0] * nearness, bend * p[1] * nearness}, dx[3], torque[3], dr[3];
    dy[j] += gain * stretch * nearness;
    dy[2] = -(dy[0] * p[0] + dy[1] * p[1]);
    turn(cosine, -sine, dy, dx);
    cross(y, dy, torque);
    turn(sinc, (cosine - 1) * inverse, torque, dr);
    for (int c = 0; c < 3; ++c)
      row[Rotation + c] += dr[c], row[Centre + c] -= dx[c], row[Camera + c] += dx[c];
    row[Focal] += weight * stretch * p[j];
    row[Principal + j] += weight;
    row[Radial] += dstretch * r2, row[Radial + 1] += dstretch * r2 * r2;
    row[Weight] += camera[Focal] * stretch * p[j] + camera[Principal + j] - pixel[j];
  }
}

void hand(Scene scene, double *blocks) {
  for (int i = 0; i < scene.count; ++i) {
    const Observation &seen = scene.seen[i];
    hand_block(scene.cameras + Camera * seen.camera, scene.points + 3 * seen.point,
               scene.weights[i], seen.pixel, blocks + 2 * i * Columns);
  }
}

int main(int count, char **arguments) {
  const Bench bench(count, arguments);
  const int cameras = 200, views = 5, n = bench.scaled(100'000), points = (n + views - 1) / views;
  const int first_point = Camera * cameras, first_weight = first_point + 3 * points;
  Vector x = uniform(first_weight + n, -0.4, 0.4, 1), errors(2 * n), blocks(2 * n * Columns);
  for (int c = 0; c < cameras; ++c)
    x[Camera * c + Centre + 2] -= 2, x[Camera * c + Focal] += 2;
  for (int i = 0; i < n; ++i)
    x[first_weight + i] += 1;
  std::fill_n(&x[Rotation], 3, 0); // The first camera is the frame of reference.
  const Vector pixels = uniform(2 * n, -1, 1, 2);
  std::vector<Observation> seen(n);
  unsigned state = 3;
  for (int i = 0; i < n; ++i)
    seen[i] = {int(next_random(state) % cameras), i / views, {pixels[2 * i], pixels[2 * i + 1]}};
  const Scene scene{&x[0], &x[first_point], &x[first_weight], seen.data(), n};
  bench.compare(
      blocks, [&] { primal(scene, errors.data()); }, [&] { hand(scene, blocks.data()); },
      [&] { generated(scene, blocks.data()); });
}
