// The macros that the C and C++ headers share.
#pragma once
// This keeps -pedantic quiet about __COUNTER__.
#pragma clang system_header

#ifdef __CUDA__
#define ADPASS_ANYWHERE __attribute__((host, device))
#else
#define ADPASS_ANYWHERE
#endif

// Marks a kernel that host code under a request may launch on active data.
#ifndef AD_DIFFERENTIABLE
#define AD_DIFFERENTIABLE __attribute__((annotate("ad_differentiable")))
#endif

// Marks the definition of a function or a global, out of which no derivative comes.
#ifndef AD_INACTIVE
#define AD_INACTIVE __attribute__((annotate("ad_inactive")))
#endif

// Register a rule for one mode of a host function, at file scope.
#define AD_FORWARD_RULE(f, forward)                                                                \
  ADPASS_TABLE(__ad_register_derivative_, ADPASS_ENTRY(f), ADPASS_ENTRY(forward))
#define AD_REVERSE_RULE(f, augmented, reverse)                                                     \
  ADPASS_TABLE(__ad_register_gradient_, ADPASS_ENTRY(f), ADPASS_ENTRY(augmented),                  \
               ADPASS_ENTRY(reverse))

#define ADPASS_ENTRY(f) ((void (*)(void))(f))
#define ADPASS_TABLE(prefix, ...)                                                                  \
  __attribute__((used)) static void (*const ADPASS_JOIN(prefix, ADPASS_UNIQUE)[])(void) = {        \
      __VA_ARGS__}
#define ADPASS_UNIQUE __COUNTER__
#define ADPASS_JOIN(a, b) ADPASS_PASTE(a, b)
#define ADPASS_PASTE(a, b) a##b
