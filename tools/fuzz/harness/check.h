// Runs the trials, or only those of the seed on the command line. Prints a line for each one that
// fails, and then exits with WRONG_VALUE.
enum { WRONG_VALUE = 3, BUFFERS = 9 };
static const char buffer_names[] = "xuyvckmar";

struct Memory {
  void *primal[BUFFERS], *shadow[BUFFERS];
  size_t bytes[BUFFERS];
};

static int number_of(char buffer) { return (int)(strchr(buffer_names, buffer) - buffer_names); }
static int holds_ints(char buffer) { return buffer == 'k' || buffer == 'm'; }
static int holds_floats(char buffer) { return buffer == 'u' || buffer == 'v'; }

static double get(void *const *buffers, const struct Cell *cell) {
  const void *buffer = buffers[number_of(cell->buffer)];
  if (holds_ints(cell->buffer))
    return ((const int *)buffer)[cell->index];
  if (holds_floats(cell->buffer))
    return ((const float *)buffer)[cell->index];
  return ((const double *)buffer)[cell->index];
}

static void set(void **buffers, const struct Cell *cell, double value) {
  void *buffer = buffers[number_of(cell->buffer)];
  if (holds_ints(cell->buffer))
    ((int *)buffer)[cell->index] = (int)value;
  else if (holds_floats(cell->buffer))
    ((float *)buffer)[cell->index] = (float)value;
  else
    ((double *)buffer)[cell->index] = value;
}

#define DUPLICATED(type, memory, name)                                                             \
  (type *)(memory)->primal[number_of(name)], (type *)(memory)->shadow[number_of(name)]
#define CONSTANT(type, memory, name) (type *)(memory)->primal[number_of(name)]
#define DRIVER_ARGUMENTS(memory)                                                                   \
  DUPLICATED(double, memory, 'x'), DUPLICATED(float, memory, 'u'),                                 \
      DUPLICATED(double, memory, 'y'), DUPLICATED(float, memory, 'v'),                             \
      CONSTANT(double, memory, 'c'), CONSTANT(int, memory, 'k'), CONSTANT(int, memory, 'm'),       \
      DUPLICATED(double, memory, 'a'), DUPLICATED(double, memory, 'r')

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
  struct Memory device;
  for (int i = 0; i < BUFFERS; ++i) {
    device.primal[i] = to_device(host->primal[i], host->bytes[i]);
    device.shadow[i] = to_device(host->shadow[i], host->bytes[i]);
  }
  const dim3 block(trial->width, trial->height);
  trial->driver<<<trial->blocks, block>>>(mode, trial->threads, DRIVER_ARGUMENTS(&device));
  require(cudaGetLastError());
  for (int i = 0; i < BUFFERS; ++i) {
    from_device(host->primal[i], device.primal[i], host->bytes[i]);
    from_device(host->shadow[i], device.shadow[i], host->bytes[i]);
  }
}
#else
static void drive(const struct Trial *trial, enum Mode mode, struct Memory *memory) {
  trial->driver(mode, trial->threads, DRIVER_ARGUMENTS(memory));
}
#endif

// Runs with the inputs moved by `step` along their directions. Each buffer is an allocation of its
// exact size, so that a sanitizer sees an overrun.
static struct Memory run(const struct Trial *trial, enum Mode mode, double step) {
  struct Memory memory;
  for (int i = 0; i < BUFFERS; ++i) {
    const char name = buffer_names[i];
    const size_t size =
        holds_ints(name) ? sizeof(int) : (holds_floats(name) ? sizeof(float) : sizeof(double));
    size_t length = 0;
    for (int j = 0; j < trial->count; ++j)
      length += trial->cells[j].buffer == name;
    memory.bytes[i] = (length ? length : 1) * size;
    memory.primal[i] = calloc(memory.bytes[i], 1);
    memory.shadow[i] = calloc(memory.bytes[i], 1);
  }
  for (const struct Cell *cell = trial->cells; cell < trial->cells + trial->count; ++cell) {
    set(memory.primal, cell, cell->before + step * cell->direction);
    set(memory.shadow, cell, mode == REVERSE ? cell->weight : cell->direction);
  }
  trace = 0;
  drive(trial, mode, &memory);
  return memory;
}

static void release(struct Memory *memory) {
  for (int i = 0; i < BUFFERS; ++i) {
    free(memory->primal[i]);
    free(memory->shadow[i]);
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
  static const char *const values[] = {"the value of", "after forward mode,",
                                       "after reverse mode,"};
  struct Memory memory = run(trial, mode, 0);
  int right = trace == trial->trace;
  if (!right)
    printf("FAIL %lld: %s the trace of side effects differs\n", trial->seed, values[mode]);
  for (int i = 0; right && i < trial->count; ++i) {
    const struct Cell *cell = &trial->cells[i];
    if (cell->buffer != 'r' || mode == PRIMAL || trial->returns_value)
      right = agrees(trial, values[mode], cell, get(memory.primal, cell), cell->after);
    if (right && mode == FORWARD)
      right = agrees(trial, "the tangent of", cell, get(memory.shadow, cell), cell->tangent);
    if (right && mode == REVERSE)
      right = agrees(trial, "the adjoint of", cell, get(memory.shadow, cell), cell->adjoint);
  }
  release(&memory);
  return right;
}

#ifdef DIFFERENCES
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
      const double rise = get(ahead[j].primal, cell) - get(behind[j].primal, cell);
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
  return check_differences(trial);
#elif defined(SELF_CHECK)
  return check_mode(trial, PRIMAL);
#elif defined(ONLY_FORWARD)
  return check_mode(trial, FORWARD);
#elif defined(ONLY_REVERSE)
  return check_mode(trial, REVERSE);
#else
  return check_mode(trial, FORWARD) && check_mode(trial, REVERSE);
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
