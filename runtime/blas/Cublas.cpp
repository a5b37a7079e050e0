// BLAS under cuBLAS's names. The rules keep scalars on the host, so the bodies copy those that lie
// on the device, and those copies are differentiated like any other.

#include "blas/Cublas.h"
#include "blas/Rules.h"

namespace adpass::runtime {

namespace queued {
template <auto Function, class... Types>
static int call(void * /*Written*/, void * /*Stream*/, Types... Arguments) {
  return Function(Arguments...);
}
} // namespace queued

namespace {
/// One call of the program's.
struct Call {
  explicit Call(void *Handle) {
    void *Stream = nullptr;
    int Mode = 0;
    cublasGetStream_v2(Handle, &Stream);
    cublasGetPointerMode_v2(Handle, &Mode);
    L = {Handle, Stream};
    ScalarsOnDevice = Mode;
  }

  template <auto Function, class... Types> void primal(void *Written, Types... Arguments) {
    Cublas<Real>::check(queued::call<Function>(Written, L.Stream, L.Handle, Arguments...));
  }

  static Real fetch(Input Scalar, void *Stream) {
    Real Value = 0;
    cudaMemcpyAsync(&Value, Scalar, sizeof Value, DeviceToHost, Stream);
    cudaStreamSynchronize(Stream);
    return Value;
  }
  Real read(Input Scalar) const { return ScalarsOnDevice ? fetch(Scalar, L.Stream) : *Scalar; }

  /// Calls a \p Function whose last argument is its \p Result, and returns that as a constant.
  template <auto Function, class... Types> Real reduce(Real *Result, Types... Arguments) {
    Real OnHost = 0;
    if (ScalarsOnDevice) {
      primal<Function>(Result, Arguments..., Result);
      return asWritten<fetch>(nullptr, Result, L.Stream);
    }
    Cublas<Real>::check(asWritten<Function>(&OnHost, L.Handle, Arguments..., &OnHost));
    // cuBLAS has waited, and the reverse sweep must know that.
    cudaStreamSynchronize(L.Stream);
    return OnHost;
  }

  void write(Real *Result, Real Value) const {
    if (ScalarsOnDevice) {
      const Real Copy = Value;
      cudaMemcpyAsync(Result, &Copy, sizeof Copy, HostToDevice, L.Stream);
      cudaStreamSynchronize(L.Stream);
    } else {
      *Result = Value;
    }
  }

  Cublas<Real> L;
  bool ScalarsOnDevice;
};
} // namespace

static Matrix triangle(int Half, int Unit, Input A, int N, int Lead) {
  return matrix(A, N, N, Lead, false).triangle(Half ? Upper : Lower, Unit);
}

#define BODY(Name, ...) ADPASS_BODY(int, CUBLAS(Name), void *Handle, __VA_ARGS__)

BODY(dot, int N, Input X, int IncX, Input Y, int IncY, Real *Result) {
  Call C(Handle);
  C.write(Result, rule::dot(C.L, vector(X, N, IncX), vector(Y, N, IncY),
                            [&] { return C.reduce<CUBLAS(dot)>(Result, N, X, IncX, Y, IncY); }));
  return 0;
}

BODY(nrm2, int N, Input X, int IncX, Real *Result) {
  Call C(Handle);
  C.write(Result, rule::nrm2(C.L, vector(X, N, IncX),
                             [&] { return C.reduce<CUBLAS(nrm2)>(Result, N, X, IncX); }));
  return 0;
}

BODY(axpy, int N, Input Alpha, Input X, int IncX, Real *Y, int IncY) {
  Call C(Handle);
  rule::axpy(C.L, C.read(Alpha), vector(X, N, IncX), vector(Y, N, IncY),
             [&] { C.primal<CUBLAS(axpy)>(Y, N, Alpha, X, IncX, Y, IncY); });
  return 0;
}

BODY(scal, int N, Input Alpha, Real *X, int IncX) {
  Call C(Handle);
  rule::scal(C.L, C.read(Alpha), vector(X, N, IncX),
             [&] { C.primal<CUBLAS(scal)>(X, N, Alpha, X, IncX); });
  return 0;
}

BODY(copy, int N, Input X, int IncX, Real *Y, int IncY) {
  Call C(Handle);
  rule::copy(C.L, vector(X, N, IncX), vector(Y, N, IncY),
             [&] { C.primal<CUBLAS(copy)>(Y, N, X, IncX, Y, IncY); });
  return 0;
}

BODY(gemv, int Trans, int M, int N, Input Alpha, Input A, int LdA, Input X, int IncX, Input Beta,
     Real *Y, int IncY) {
  Call C(Handle);
  rule::gemv(
      C.L, C.read(Alpha), matrix(A, M, N, LdA, false).transposed(Trans), X, IncX, C.read(Beta), Y,
      IncY, [&] { C.primal<CUBLAS(gemv)>(Y, Trans, M, N, Alpha, A, LdA, X, IncX, Beta, Y, IncY); });
  return 0;
}

BODY(ger, int M, int N, Input Alpha, Input X, int IncX, Input Y, int IncY, Real *A, int LdA) {
  Call C(Handle);
  rule::ger(C.L, C.read(Alpha), vector(X, M, IncX), vector(Y, N, IncY).transposed(),
            matrix(A, M, N, LdA, false),
            [&] { C.primal<CUBLAS(ger)>(A, M, N, Alpha, X, IncX, Y, IncY, A, LdA); });
  return 0;
}

BODY(gemm, int TransA, int TransB, int M, int N, int K, Input Alpha, Input A, int LdA, Input B,
     int LdB, Input Beta, Real *Out, int LdC) {
  Call C(Handle);
  rule::gemm(C.L, C.read(Alpha), matrix(A, M, K, LdA, TransA), matrix(B, K, N, LdB, TransB),
             C.read(Beta), matrix(Out, M, N, LdC, false), [&] {
               C.primal<CUBLAS(gemm)>(Out, TransA, TransB, M, N, K, Alpha, A, LdA, B, LdB, Beta,
                                      Out, LdC);
             });
  return 0;
}

BODY(syrk, int Half, int Trans, int N, int K, Input Alpha, Input A, int LdA, Input Beta, Real *Out,
     int LdC) {
  Call C(Handle);
  rule::syrk(
      C.L, C.read(Alpha), matrix(A, N, K, LdA, Trans), C.read(Beta), triangle(Half, 0, Out, N, LdC),
      [&] { C.primal<CUBLAS(syrk)>(Out, Half, Trans, N, K, Alpha, A, LdA, Beta, Out, LdC); });
  return 0;
}

BODY(trsm, int Right, int Half, int Trans, int Unit, int M, int N, Input Alpha, Input A, int LdA,
     Real *B, int LdB) {
  Call C(Handle);
  rule::trsm(
      C.L, !Right, C.read(Alpha), triangle(Half, Unit, A, Right ? N : M, LdA).transposed(Trans),
      matrix(B, M, N, LdB, false),
      [&] { C.primal<CUBLAS(trsm)>(B, Right, Half, Trans, Unit, M, N, Alpha, A, LdA, B, LdB); });
  return 0;
}

} // namespace adpass::runtime
