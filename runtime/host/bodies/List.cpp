// The linking of libstdc++'s std::list: a ring of nodes, one of which is the list's own header.

#define MEMBER(Name) __asm__("__adpass_body__ZNSt8__detail15_List_node_base" Name)

namespace adpass::runtime::list {

struct Node {
  Node *Next, *Previous;
};

void hook(Node *N, Node *Position) MEMBER("7_M_hookEPS0_");
void unhook(Node *N) MEMBER("9_M_unhookEv");
void transfer(Node *Position, Node *First, Node *End) MEMBER("11_M_transferEPS0_S1_");
void reverse(Node *Header) MEMBER("10_M_reverseEv");
void swap(Node *A, Node *B) MEMBER("4swapERS0_S1_");

static void join(Node *Before, Node *After) {
  Before->Next = After;
  After->Previous = Before;
}

static void insertBefore(Node *Position, Node *First, Node *Last) {
  join(Position->Previous, First);
  join(Last, Position);
}

void hook(Node *N, Node *Position) { insertBefore(Position, N, N); }

void unhook(Node *N) { join(N->Previous, N->Next); }

void transfer(Node *Position, Node *First, Node *End) {
  if (Position == End || First == End)
    return;
  Node *Last = End->Previous;
  join(First->Previous, End);
  insertBefore(Position, First, Last);
}

void reverse(Node *Header) {
  Node *N = Header;
  do {
    Node *Next = N->Next;
    N->Next = N->Previous;
    N->Previous = Next;
    N = Next;
  } while (N != Header);
}

/// Gives the header \p To the nodes from \p First to \p Last, which the header \p From had.
static void adopt(Node *To, const Node *From, Node *First, Node *Last) {
  const bool Empty = First == From;
  join(To, Empty ? To : First);
  join(Empty ? To : Last, To);
}

void swap(Node *A, Node *B) {
  Node *First = A->Next, *Last = A->Previous;
  adopt(A, B, B->Next, B->Previous);
  adopt(B, A, First, Last);
}

} // namespace adpass::runtime::list
