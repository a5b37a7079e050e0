// cuBLAS as a library for the maps. Their work goes to the stream that the primal had.
#pragma once

#include "blas/Algebra.h"
#include "host/Cuda.h"

#define CUBLAS_PLAIN(Name) ADPASS_JOIN(ADPASS_JOIN(cublas, ADPASS_CAPITAL), Name)
#define CUBLAS(Name) ADPASS_JOIN(CUBLAS_PLAIN(Name), _v2)

namespace adpass::runtime {

using Input = const Real *;
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
int cublasGetStream_v2(void *, void **);
int cublasSetStream_v2(void *, void *);
int cublasGetPointerMode_v2(void *, int *);
int cublasSetPointerMode_v2(void *, int);
// NOLINTEND(readability-identifier-naming)
int CUBLAS(axpy)(void *, int, Input, Input, int, Real *, int);
int CUBLAS(scal)(void *, int, Input, Real *, int);
int CUBLAS(copy)(void *, int, Input, int, Real *, int);
int CUBLAS(dot)(void *, int, Input, int, Input, int, Real *);
int CUBLAS(gemv)(void *, int, int, int, Input, Input, int, Input, int, Input, Real *, int);
int CUBLAS(ger)(void *, int, int, Input, Input, int, Input, int, Real *, int);
int CUBLAS(gemm)(void *, int, int, int, int, int, Input, Input, int, Input, int, Input, Real *,
                 int);
int CUBLAS(syrk)(void *, int, int, int, int, Input, Input, int, Input, Real *, int);
int CUBLAS(trsm)(void *, int, int, int, int, int, int, Input, Input, int, Real *, int);
int CUBLAS(trmm)(void *, int, int, int, int, int, int, Input, Input, int, Input, int, Real *, int);
int CUBLAS_PLAIN(syrkx)(void *, int, int, int, int, Input, Input, int, Input, int, Input, Real *,
                        int);
int CUBLAS_PLAIN(geam)(void *, int, int, int, int, Input, Input, int, Input, Input, int, Real *,
                       int);
}

/// cuBLAS numbers its choices from 0: lower, not transposed, left, not unit, scalars on the host.
template <class T> struct Cublas {
  static constexpr bool OnDevice = true;
  static constexpr T Zero = 0, One = 1;
  void *Handle = nullptr, *Stream = nullptr;

  static void check(int Status) {
    if (Status)
      __adpass_fail("a call to cuBLAS failed under a request; check its arguments");
  }

  /// Runs \p Work with the handle as it needs it. The reverse sweep gives its tape.
  template <class Function> void run(Tape *Reverse, Function Work) const {
    void *Other = nullptr;
    int Mode = 0;
    check(cublasGetStream_v2(Handle, &Other) || cublasGetPointerMode_v2(Handle, &Mode));
    // Setting the stream would also forget the handle's workspace.
    check(cublasSetPointerMode_v2(Handle, 0) ||
          (Other != Stream && cublasSetStream_v2(Handle, Stream)));
    Work();
    check(cublasSetPointerMode_v2(Handle, Mode) ||
          (Other != Stream && cublasSetStream_v2(Handle, Other)));
    if (Reverse)
      __adpass_cuda_note_pending(Reverse, Stream);
  }

  T *allocate(size_t Count) const {
    void *Memory = nullptr;
    check(cudaMallocAsync(&Memory, Count * sizeof(T), Stream));
    return static_cast<T *>(Memory);
  }
  void release(T *Memory) const { check(cudaFreeAsync(Memory, Stream)); }
  void clear(T *Memory, size_t Count) const {
    check(cudaMemsetAsync(Memory, 0, Count * sizeof(T), Stream));
  }

  T *keep(Tape *On, View<T> A) const {
    struct Copy {
      Deferred AtClose;
      Cublas Owner;
      T *Data;
    };
    auto Release = [](Deferred *D) {
      reinterpret_cast<Copy *>(D)->Owner.release(reinterpret_cast<Copy *>(D)->Data);
    };
    auto *Kept = static_cast<Copy *>(__adpass_tape_defer(On, Release, sizeof(Copy)));
    *Kept = {Kept->AtClose, *this, allocate(A.count())};
    A = A.byColumns();
    const size_t Bytes = A.Size.Rows * sizeof(T);
    check(A.isMatrix() ? cudaMemcpy2DAsync(Kept->Data, Bytes, A.Data, A.lead() * sizeof(T), Bytes,
                                           A.Size.Cols, DeviceToDevice, Stream)
                       : CUBLAS(copy)(Handle, A.Size.Rows, A.start(), A.Step.Row, Kept->Data, 1));
    return Kept->Data;
  }

  void scale(View<T> A, T Factor) const {
    if (Factor == 1)
      return;
    A = A.byColumns();
    const int Rows = A.Size.Rows, Gap = Rows == 1 ? 1 : __builtin_abs(A.Step.Row);
    const size_t Size = sizeof(T);
    if (A.Shape.Stored != All)
      check(CUBLAS(syrk)(Handle, A.Shape.Stored == Upper, 0, Rows, 1, &Zero, A.Data, A.lead(),
                         &Factor, A.Data, A.lead()));
    else if (Factor == 0 && Gap == 1 && (!A.isMatrix() || A.lead() == Rows))
      clear(A.start(), A.count());
    else if (A.isMatrix())
      check(CUBLAS_PLAIN(geam)(Handle, 0, 0, Rows, A.Size.Cols, &Factor, A.Data, A.lead(), &Zero,
                               A.Data, A.lead(), A.Data, A.lead()));
    else
      check(Factor == 0 ? cudaMemset2DAsync(A.start(), Gap * Size, 0, Size, Rows, Stream)
                        : CUBLAS(scal)(Handle, Rows, &Factor, A.start(), Gap));
  }

  /// Z has the layout of Q if P is a triangle. Otherwise P has that of Q's transpose.
  void addTriangularProduct(View<T> Z, View<T> P, View<T> Q, T Alpha) const {
    const View<T> C = Z.byColumns();
    if (Z.Shape.Stored != All) {
      const View<T> A = Z.isByColumns() ? P : Q.transposed(),
                    B = Z.isByColumns() ? Q.transposed() : P;
      return check(CUBLAS_PLAIN(syrkx)(Handle, C.Shape.Stored == Upper, !A.isByColumns(),
                                       C.Size.Rows, A.Size.Cols, &Alpha, A.Data, A.lead(), B.Data,
                                       B.lead(), &One, C.Data, C.lead()));
    }
    const Sides S = sidesOf(P, Q);
    const View<T> Term = Q.denseAt(allocate(Q.count()));
    const Extent Size = Q.byColumns().Size;
    check(CUBLAS(trmm)(Handle, !S.Left, !S.Low, S.Turned, 0, Size.Rows, Size.Cols, &Alpha, P.Data,
                       P.lead(), Q.Data, Q.lead(), Term.Data, Size.Rows));
    check(CUBLAS_PLAIN(geam)(Handle, 0, Z.isByColumns() != Q.isByColumns(), C.Size.Rows,
                             C.Size.Cols, &One, C.Data, C.lead(), &One, Term.Data, Size.Rows,
                             C.Data, C.lead()));
    release(Term.Data);
  }

  void axpy(int N, T Alpha, Input X, int IncX, T *Y, int IncY) const {
    check(CUBLAS(axpy)(Handle, N, &Alpha, X, IncX, Y, IncY));
  }
  T dot(int N, Input X, int IncX, Input Y, int IncY) const {
    T Sum = 0;
    check(CUBLAS(dot)(Handle, N, X, IncX, Y, IncY, &Sum));
    return Sum;
  }
  void gemv(bool Turned, int M, int N, T Alpha, Input A, int LdA, Input X, int IncX, T *Y,
            int IncY) const {
    check(CUBLAS(gemv)(Handle, Turned, M, N, &Alpha, A, LdA, X, IncX, &One, Y, IncY));
  }
  void ger(int M, int N, T Alpha, Input X, int IncX, Input Y, int IncY, T *A, int LdA) const {
    check(CUBLAS(ger)(Handle, M, N, &Alpha, X, IncX, Y, IncY, A, LdA));
  }
  void gemm(bool TurnA, bool TurnB, int M, int N, int K, T Alpha, Input A, int LdA, Input B,
            int LdB, T *C, int LdC) const {
    check(CUBLAS(gemm)(Handle, TurnA, TurnB, M, N, K, &Alpha, A, LdA, B, LdB, &One, C, LdC));
  }
  template <bool Inverse>
  void triangular(Sides S, int M, int N, Input A, int LdA, T *B, int LdB) const {
    static_assert(Inverse, "only LAPACK's rules multiply in place");
    check(CUBLAS(trsm)(Handle, !S.Left, !S.Low, S.Turned, S.Unit, M, N, &One, A, LdA, B, LdB));
  }
};

} // namespace adpass::runtime
