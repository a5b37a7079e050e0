// The members of libc++'s control block that aren't in its headers. Both counts start at zero for
// one owner.

namespace adpass::runtime {

struct ControlBlock {
  virtual ~ControlBlock();
  virtual void destroyObject() = 0;
  virtual const void *deleter(const void *Type) const = 0;
  virtual void destroyBlock() = 0;

  long Owners, WeakOwners;
};

void releaseWeak(ControlBlock *Block) __asm__(
    "__adpass_body__ZNSt3__119__shared_weak_count14__release_weakEv");
ControlBlock *
lock(ControlBlock *Block) __asm__("__adpass_body__ZNSt3__119__shared_weak_count4lockEv");

void releaseWeak(ControlBlock *Block) {
  if (__atomic_fetch_sub(&Block->WeakOwners, 1, __ATOMIC_ACQ_REL) == 0)
    Block->destroyBlock();
}

ControlBlock *lock(ControlBlock *Block) {
  long Seen = __atomic_load_n(&Block->Owners, __ATOMIC_SEQ_CST);
  while (Seen >= 0)
    if (__atomic_compare_exchange_n(&Block->Owners, &Seen, Seen + 1, true, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST))
      return Block;
  return nullptr;
}

} // namespace adpass::runtime
