// The misfit of the inverse heat example, on a larger plate.
enum { SIDE = 512, STEPS = 100 };

#include "../../../docs/examples/heat-plate.h"
#include "timing.h"

extern int ad_const, ad_dup;
void __autodiff(void *, ...);

static struct Part part;
static double *k, *dk, *seen;
static volatile double result;

static void primal(void) {
  result = misfit(k, seen, &part);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void gradient(void) {
  __autodiff((void *)misfit, ad_dup, k, dk, ad_const, seen, ad_const, &part);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(void) {
  int level;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  part = own_part();
  k = new_field(part.rows), dk = new_field(part.rows), seen = new_field(part.rows);
  for (int at = 0; at < (part.rows + 2) * SIDE; ++at)
    k[at] = 0.1;
  compare(primal, gradient, part.first);
  return MPI_Finalize();
}
