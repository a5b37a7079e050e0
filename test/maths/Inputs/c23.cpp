// The functions that a C library may be too old or too new to have, accurate at ordinary points.

constexpr long double Pi = 3.14159265358979323846264338L;

#define DEFINE(Name, Body, ...)                                                                    \
  DEFINE_AS(float, Name##f, Body, __VA_ARGS__)                                                     \
  DEFINE_AS(double, Name, Body, __VA_ARGS__)                                                       \
  DEFINE_AS(long double, Name##l, Body, __VA_ARGS__)
#define DEFINE_AS(T, Name, Body, Parameters)                                                       \
  extern "C" T Name(Parameters(T)) noexcept { return Body; }
#define ONE(T) T X
#define TWO(T) T X, T Y
#define WITH_INTEGER(T) T X, long N

DEFINE(powr, __builtin_powl(X, Y), TWO)
DEFINE(pown, __builtin_powl(X, N), WITH_INTEGER)
DEFINE(compoundn, __builtin_powl(1.0L + X, N), WITH_INTEGER)
DEFINE(rootn, __builtin_copysignl(__builtin_powl(__builtin_fabsl(X), 1.0L / N), X), WITH_INTEGER)
DEFINE(rsqrt, 1 / __builtin_sqrtl(X), ONE)
DEFINE(pow10, __builtin_powl(10, X), ONE)
DEFINE(exp2m1, __builtin_exp2l(X) - 1, ONE)
DEFINE(exp10m1, __builtin_powl(10, X) - 1, ONE)
DEFINE(logp1, __builtin_log1pl(X), ONE)
DEFINE(log2p1, __builtin_log2l(1.0L + X), ONE)
DEFINE(log10p1, __builtin_log10l(1.0L + X), ONE)
DEFINE(sinpi, __builtin_sinl(X *Pi), ONE)
DEFINE(cospi, __builtin_cosl(X *Pi), ONE)
DEFINE(tanpi, __builtin_tanl(X *Pi), ONE)
DEFINE(asinpi, __builtin_asinl(X) / Pi, ONE)
DEFINE(acospi, __builtin_acosl(X) / Pi, ONE)
DEFINE(atanpi, __builtin_atanl(X) / Pi, ONE)
DEFINE(atan2pi, __builtin_atan2l(X, Y) / Pi, TWO)

extern "C" {
float lgammaf_r(float, int *);
float __lgammaf_r_finite(float X, int *Sign) { return lgammaf_r(X, Sign); }
float __fmodf_finite(float X, float Y) { return __builtin_fmodf(X, Y); }
double __pow_finite(double X, double Y) { return __builtin_pow(X, Y); }
long double __expl_finite(long double X) { return __builtin_expl(X); }
}
