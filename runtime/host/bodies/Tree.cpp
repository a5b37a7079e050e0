// The red-black tree under libstdc++'s std::map and std::set.
//
// A tree has a red header, which stands for end(). Its Parent is the root, whose Parent it is in
// turn, and its Left and Right are the first and the last node, or itself if there are none.
//
// A case and its mirror image are one template, so that every field is at a constant offset.

#define SYMBOL(Name) __asm__("__adpass_body__ZSt" Name)

namespace adpass::runtime::tree {

enum Colour : int { Red, Black };

struct Node {
  Colour Paint;
  Node *Parent, *Left, *Right;
};

Node *next(Node *N) SYMBOL("18_Rb_tree_incrementPSt18_Rb_tree_node_base");
Node *nextConst(Node *N) SYMBOL("18_Rb_tree_incrementPKSt18_Rb_tree_node_base");
Node *previous(Node *N) SYMBOL("18_Rb_tree_decrementPSt18_Rb_tree_node_base");
Node *previousConst(Node *N) SYMBOL("18_Rb_tree_decrementPKSt18_Rb_tree_node_base");
void insert(bool OnLeft, Node *N, Node *Parent, Node *Header)
    SYMBOL("29_Rb_tree_insert_and_rebalancebPSt18_Rb_tree_node_baseS0_RS_");
Node *erase(Node *N, Node *Header)
    SYMBOL("28_Rb_tree_rebalance_for_erasePSt18_Rb_tree_node_baseRS_");

using Side = Node *Node::*;
constexpr Side Left = &Node::Left, Right = &Node::Right;

static bool isRed(const Node *N) { return N && N->Paint == Red; }

/// The root is its own grandparent too, but it is black.
static bool isHeader(const Node *N) { return N->Paint == Red && N->Parent->Parent == N; }

template <Side Way> static Node *furthest(Node *N) {
  while (N->*Way)
    N = N->*Way;
  return N;
}

/// The node beside \p N in order, or the header if there is none.
template <Side Ahead, Side Behind> static Node *neighbour(Node *N) {
  if (N->*Ahead)
    return furthest<Behind>(N->*Ahead);
  while (N == N->Parent->*Ahead && N != N->Parent->Parent)
    N = N->Parent;
  return N->Parent;
}

Node *next(Node *N) { return neighbour<Right, Left>(N); }
Node *nextConst(Node *N) { return next(N); }
Node *previous(Node *N) { return isHeader(N) ? N->Right : neighbour<Left, Right>(N); }
Node *previousConst(Node *N) { return previous(N); }

template <Side Way> static void attach(Node *Parent, Node *Child) {
  Parent->*Way = Child;
  if (Child)
    Child->Parent = Parent;
}

/// Hangs \p New, which may be null, where \p Old hangs.
static void replace(const Node *Old, Node *New, Node *Header) {
  Node *Parent = Old->Parent;
  if (Parent == Header)
    attach<&Node::Parent>(Header, New);
  else if (Parent->Left == Old)
    attach<Left>(Parent, New);
  else
    attach<Right>(Parent, New);
}

/// Moves \p N down to the side \p Down of its child on the side \p Up, and returns that child.
template <Side Down, Side Up> static Node *rotate(Node *N, Node *Header) {
  Node *Child = N->*Up;
  replace(N, Child, Header);
  attach<Up>(N, Child->*Down);
  attach<Down>(Child, N);
  return Child;
}

/// Parts the red \p N from its red parent, which is on the \p Near side of its own. Returns the
/// node that now heads the three generations.
template <Side Near, Side Far> static Node *partReds(Node *N, Node *Header) {
  Node *Parent = N->Parent, *Grandparent = Parent->Parent, *Uncle = Grandparent->*Far;
  Grandparent->Paint = Red;
  if (isRed(Uncle)) {
    Parent->Paint = Uncle->Paint = Black;
    return Grandparent;
  }
  if (N == Parent->*Far)
    Parent = rotate<Near, Far>(Parent, Header);
  Parent->Paint = Black;
  return rotate<Far, Near>(Grandparent, Header);
}

template <Side Way> static void addLeaf(Node *Parent, Node *N, Node *Header) {
  attach<Way>(Parent, N);
  if (Header->*Way == Parent)
    Header->*Way = N;
}

void insert(bool OnLeft, Node *N, Node *Parent, Node *Header) {
  N->Paint = Red;
  N->Left = N->Right = nullptr;
  if (Parent == Header) {
    attach<&Node::Parent>(Header, N);
    Header->Left = Header->Right = N;
  } else if (OnLeft) {
    addLeaf<Left>(Parent, N, Header);
  } else {
    addLeaf<Right>(Parent, N, Header);
  }
  while (N->Paint == Red && N->Parent != Header && N->Parent->Paint == Red)
    N = N->Parent == N->Parent->Parent->Left ? partReds<Left, Right>(N, Header)
                                             : partReds<Right, Left>(N, Header);
  Header->Parent->Paint = Black;
}

/// Evens out \p Parent, whose \p Near side is a black node short. Returns the node whose whole
/// subtree is now short, which is the root if nothing is left to do.
template <Side Near, Side Far> static Node *evenOut(Node *Parent, Node *Header) {
  if (isRed(Parent->*Far)) {
    Parent->Paint = Red;
    rotate<Near, Far>(Parent, Header)->Paint = Black;
  }
  Node *Sibling = Parent->*Far;
  if (!isRed(Sibling->*Far)) {
    if (!isRed(Sibling->*Near)) {
      Sibling->Paint = Red;
      return Parent;
    }
    Sibling = rotate<Far, Near>(Sibling, Header);
  }
  Sibling->Paint = Parent->Paint;
  Parent->Paint = (Sibling->*Far)->Paint = Black;
  rotate<Near, Far>(Parent, Header);
  return Header->Parent;
}

/// Makes up for a black node lost between \p Parent and \p N, which may be null.
static void restoreBlack(Node *N, Node *Parent, Node *Header) {
  for (; Parent != Header && !isRed(N); Parent = N->Parent)
    N = N == Parent->Left ? evenOut<Left, Right>(Parent, Header)
                          : evenOut<Right, Left>(Parent, Header);
  if (N)
    N->Paint = Black;
}

Node *erase(Node *N, Node *Header) {
  if (Header->Left == N)
    Header->Left = next(N);
  if (Header->Right == N)
    Header->Right = neighbour<Left, Right>(N);

  // Only a node that lacks a child can be cut out. If N has both, the next one is, and replaces N.
  Node *Cut = N->Left && N->Right ? furthest<Left>(N->Right) : N;
  Node *Child = Cut->Left ? Cut->Left : Cut->Right, *Parent = Cut->Parent;
  const Colour Lost = Cut->Paint;
  replace(Cut, Child, Header);
  if (Cut != N) {
    replace(N, Cut, Header);
    attach<Left>(Cut, N->Left);
    attach<Right>(Cut, N->Right);
    Cut->Paint = N->Paint;
    if (Parent == N)
      Parent = Cut;
  }
  if (Lost == Black)
    restoreBlack(Child, Parent, Header);
  return N;
}

} // namespace adpass::runtime::tree
