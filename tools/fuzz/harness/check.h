// Runs the trials, or only those of the seed on the command line. Prints a line for each one that
// fails, and then exits with WRONG_VALUE.
enum { WRONG_VALUE = 3, BUFFERS = 9 };
static const char buffer_names[] = "xuyvckmar";

// A buffer's layers of shadows follow one another, `bytes` apart.
struct Memory {
  void *primal[BUFFERS], *shadows[BUFFERS];
  size_t bytes[BUFFERS];
  int layers;
};

static int number_of(char buffer) { return (int)(strchr(buffer_names, buffer) - buffer_names); }
static int holds_ints(char buffer) { return buffer == 'k' || buffer == 'm'; }
static int holds_floats(char buffer) { return buffer == 'u' || buffer == 'v'; }

// Layers that the memory lacks start at its end.
static void *start_of(const struct Memory *memory, int layer, char buffer) {
  const int i = number_of(buffer), before = (layer < memory->layers ? layer : memory->layers) - 1;
  return layer ? (char *)memory->shadows[i] + before * memory->bytes[i] : memory->primal[i];
}

static double get(const struct Memory *memory, int layer, const struct Cell *cell) {
  const void *buffer = start_of(memory, layer, cell->buffer);
  if (holds_ints(cell->buffer))
    return ((const int *)buffer)[cell->index];
  if (holds_floats(cell->buffer))
    return ((const float *)buffer)[cell->index];
  return ((const double *)buffer)[cell->index];
}

static void set(struct Memory *memory, int layer, const struct Cell *cell, double value) {
  void *buffer = start_of(memory, layer, cell->buffer);
  if (holds_ints(cell->buffer))
    ((int *)buffer)[cell->index] = (int)value;
  else if (holds_floats(cell->buffer))
    ((float *)buffer)[cell->index] = (float)value;
  else
    ((double *)buffer)[cell->index] = value;
}

#define AT(type, layer, name) (type *)start_of(memory, layer, name)
#define DUPLICATED(type, name) AT(type, 0, name), AT(type, 1, name)
#define CONSTANTS AT(double, 0, 'c'), AT(int, 0, 'k'), AT(int, 0, 'm')
#define LAYER(n)                                                                                   \
  AT(double, n, 'x'), AT(float, n, 'u'), AT(double, n, 'y'), AT(float, n, 'v'),                    \
      AT(double, n, 'a'), AT(double, n, 'r')

#ifdef __CUDA__
#define LAUNCH(kernel)                                                                             \
  kernel<<<trial->blocks, dim3(trial->width, trial->height), trial->shared_bytes>>>
#else
#define LAUNCH(function) function
#endif

static void launch(const struct Trial *trial, enum Mode mode, const struct Memory *memory) {
  if (mode == EXTRA)
    LAUNCH(trial->extra)(trial->threads, CONSTANTS, EACH_LAYER(LAYER));
  else
    LAUNCH(trial->driver)(mode, trial->threads, DUPLICATED(double, 'x'), DUPLICATED(float, 'u'),
                          DUPLICATED(double, 'y'), DUPLICATED(float, 'v'), CONSTANTS,
                          DUPLICATED(double, 'a'), DUPLICATED(double, 'r'));
}

#ifdef __CUDA__
static void require(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(1);
}

static void *to_device(const void *host, size_t bytes) {
  void *device;
  require(cudaMalloc(&device, bytes));
  require(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  return device;
}

static void from_device(void *host, void *device, size_t bytes) {
  require(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
  require(cudaFree(device));
}

static void drive(const struct Trial *trial, enum Mode mode, struct Memory *host) {
  struct Memory device = *host;
  for (int i = 0; i < BUFFERS; ++i) {
    device.primal[i] = to_device(host->primal[i], host->bytes[i]);
    device.shadows[i] = to_device(host->shadows[i], host->bytes[i] * (host->layers - 1));
  }
  launch(trial, mode, &device);
  require(cudaGetLastError());
  for (int i = 0; i < BUFFERS; ++i) {
    from_device(host->primal[i], device.primal[i], host->bytes[i]);
    from_device(host->shadows[i], device.shadows[i], host->bytes[i] * (host->layers - 1));
  }
}
#else
static void drive(const struct Trial *trial, enum Mode mode, struct Memory *memory) {
  launch(trial, mode, memory);
}
#endif

static struct Shadow shadow_of(const struct Trial *trial, enum Mode mode, int layer, int number) {
  if (mode == EXTRA)
    return trial->shadows[(layer - 1) * trial->count + number];
  const struct Cell *cell = &trial->cells[number];
  const struct Shadow forward = {cell->direction, cell->tangent};
  const struct Shadow reverse = {cell->weight, cell->adjoint};
  return mode == REVERSE ? reverse : forward;
}

// Runs with the inputs moved by `step` along their directions. Each buffer is an allocation of its
// exact size, so that a sanitizer sees an overrun.
static struct Memory run(const struct Trial *trial, enum Mode mode, double step) {
  struct Memory memory;
  memory.layers = mode == EXTRA ? trial->layers : 2;
  for (int i = 0; i < BUFFERS; ++i) {
    const char name = buffer_names[i];
    const size_t size =
        holds_ints(name) ? sizeof(int) : (holds_floats(name) ? sizeof(float) : sizeof(double));
    size_t length = 0;
    for (int j = 0; j < trial->count; ++j)
      length += trial->cells[j].buffer == name;
    memory.bytes[i] = (length ? length : 1) * size;
    memory.primal[i] = calloc(memory.bytes[i], 1);
    memory.shadows[i] = calloc(memory.bytes[i], memory.layers - 1);
  }
  for (int i = 0; i < trial->count; ++i) {
    const struct Cell *cell = &trial->cells[i];
    set(&memory, 0, cell, cell->before + step * cell->direction);
    for (int layer = 1; layer < memory.layers; ++layer)
      set(&memory, layer, cell, shadow_of(trial, mode, layer, i).before);
  }
  trace = 0;
  if (trial->setup)
    trial->setup();
  drive(trial, mode, &memory);
  if (trial->teardown)
    trial->teardown();
  return memory;
}

static void release(struct Memory *memory) {
  for (int i = 0; i < BUFFERS; ++i) {
    free(memory->primal[i]);
    free(memory->shadows[i]);
  }
}

static int agrees(const struct Trial *trial, const char *what, const struct Cell *cell, double got,
                  struct Expected want) {
#pragma float_control(precise, on) // under -ffast-math a NaN would pass
  if (fabs(got - want.value) <= want.tolerance)
    return 1;
  printf("FAIL %lld: %s %c[%d] is %.17g, not %.17g within %.2g\n", trial->seed, what, cell->buffer,
         cell->index, got, want.value, want.tolerance);
  return 0;
}

static int check_mode(const struct Trial *trial, enum Mode mode) {
  static const char *const values[] = {"the value of", "after forward mode,", "after reverse mode,",
                                       "after the extra request,"};
  struct Memory memory = run(trial, mode, 0);
  int right = trace == trial->trace;
  if (!right)
    printf("FAIL %lld: %s the trace of side effects differs\n", trial->seed, values[mode]);
  for (int i = 0; right && i < trial->count; ++i) {
    const struct Cell *cell = &trial->cells[i];
    if (cell->buffer != 'r' || mode == PRIMAL || trial->returns_value)
      right = agrees(trial, values[mode], cell, get(&memory, 0, cell), cell->after);
    for (int layer = 1; right && mode != PRIMAL && layer < memory.layers; ++layer) {
      char name[32];
      snprintf(name, sizeof name, "layer %d of", layer);
      const char *what =
          mode == EXTRA ? name : (mode == FORWARD ? "the tangent of" : "the adjoint of");
      right = agrees(trial, what, cell, get(&memory, layer, cell),
                     shadow_of(trial, mode, layer, i).after);
    }
  }
  release(&memory);
  return right;
}

#ifdef DIFFERENCES
// A step that crosses a branch shows in the first difference, and then the second says nothing.
static int check_curvatures(const struct Trial *trial) {
  const double step = 1e-4;
  struct Memory ahead = run(trial, PRIMAL, step), behind = run(trial, PRIMAL, -step);
  struct Memory here = run(trial, PRIMAL, 0);
  int right = 1;
  for (int i = 0; right && i < trial->count; ++i) {
    const struct Cell *cell = &trial->cells[i];
    const double value = get(&here, 0, cell);
    const double rise = get(&ahead, 0, cell) - value, fall = get(&behind, 0, cell) - value;
    const double miss = fabs((rise - fall) / (2 * step) - cell->tangent.value);
    struct Expected want = trial->curvatures[i];
    want.tolerance += 2 * miss / step + 1e-4 * (1 + fabs(want.value) + fabs(value));
    if (miss < 1e-6)
      right = agrees(trial, "the second difference of", cell, (rise + fall) / (step * step), want);
  }
  release(&ahead);
  release(&behind);
  release(&here);
  return right;
}

// A long step may cross a branch and a short one is noisy, so the best of several counts. The
// adjoints are checked along the same direction: weights . (J direction) = adjoints . direction.
static int check_differences(const struct Trial *trial) {
  enum { STEPS = 5 };
  static const double steps[STEPS] = {1e-4, 1e-5, 1e-6, 1e-7, 1e-8};
  struct Memory ahead[STEPS], behind[STEPS];
  for (int j = 0; j < STEPS; ++j) {
    ahead[j] = run(trial, PRIMAL, steps[j]);
    behind[j] = run(trial, PRIMAL, -steps[j]);
  }
  int right = 1;
  double weighted = 0;
  struct Expected projected = {0, 0};
  for (int i = 0; right && i < trial->count; ++i) {
    const struct Cell *cell = &trial->cells[i];
    struct Expected want = cell->tangent;
    want.tolerance += 1e-7 * (1 + fabs(want.value) + fabs(cell->after.value));
    double best = 0;
    for (int j = 0; j < STEPS; ++j) {
      const double rise = get(&ahead[j], 0, cell) - get(&behind[j], 0, cell);
      const double slope = rise / (2 * steps[j]);
      if (j == 0 || fabs(slope - want.value) < fabs(best - want.value))
        best = slope;
    }
    right = agrees(trial, "the finite difference of", cell, best, want);
    weighted += cell->weight * best;
    projected.value += cell->adjoint.value * cell->direction;
    projected.tolerance += fabs(cell->weight) * want.tolerance;
  }
  right = right && agrees(trial, "the adjoints' sum from", trial->cells, weighted, projected);
  for (int j = 0; j < STEPS; ++j) {
    release(&ahead[j]);
    release(&behind[j]);
  }
  return right;
}
#endif

static int check(const struct Trial *trial) {
#if defined(DIFFERENCES)
  return check_differences(trial) && check_curvatures(trial);
#elif defined(SELF_CHECK)
  return check_mode(trial, PRIMAL);
#elif defined(ONLY_FORWARD)
  return check_mode(trial, FORWARD);
#elif defined(ONLY_REVERSE)
  return check_mode(trial, REVERSE);
#elif defined(ONLY_EXTRA)
  return !trial->extra || check_mode(trial, EXTRA);
#else
  return check_mode(trial, FORWARD) && check_mode(trial, REVERSE) &&
         (!trial->extra || check_mode(trial, EXTRA));
#endif
}

int main(int argc, char **argv) {
  int status = 0;
  for (size_t i = 0; i < sizeof trials / sizeof *trials; ++i) {
    if ((argc < 2 || atoll(argv[1]) == trials[i].seed) && !check(&trials[i]))
      status = WRONG_VALUE;
    fflush(stdout);
  }
  return status;
}
