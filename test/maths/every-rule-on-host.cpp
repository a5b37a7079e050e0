// Every maths rule is right at first and second order, in float, double and long double.
// RUN: %S/Inputs/table.py %if llvm19 %{host-19%} %else %{host%} > %t.inc
// RUN: %clang_plain -c -fPIC %S/Inputs/c23.cpp -o %t.o
// RUN: %check %s -DCHECKS='"%t.inc"' %t.o

#include "Inputs/table.h"

template <class T> static int run() {
  int failures = 0;
  for (const table::Check &check : table::checks<T>) {
    table::Job<T> job = table::job_for<T>(check);
    table::evaluate(job, check.truth.variables);
    failures += table::judge(check, job, 16);
  }
  return failures;
}

int main() { return run<float>() + run<double>() + run<long double>() != 0; }
