// A linked list built by sorted insertion, updated in place and freed as it is consumed.
//
// RUN: %check %s
#include "check.h"
#include <stdlib.h>

typedef struct Node {
  struct Node *next;
  double value;
} Node;

static void insert(Node **link, double value) {
  while (*link && (*link)->value < value)
    link = &(*link)->next;
  Node *node = malloc(sizeof *node);
  *node = (Node){*link, value};
  *link = node;
}

double f(const double *x, int n) {
  Node *head = NULL;
  for (int i = 0; i < n; ++i)
    insert(&head, x[i] * exp(0.1 * x[0]));
  for (Node *node = head; node->next; node = node->next)
    node->next->value *= cos(node->value);
  double total = 0;
  while (head) {
    Node *rest = head->next;
    total = 0.5 * total + head->value * head->value;
    free(head);
    head = rest;
  }
  return total;
}

int main(void) {
  const double x[] = {0.3, 1.1, -0.4, 0.9, 0.6};
  return CHECK(f, x);
}
