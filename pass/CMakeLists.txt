# The emulator uses the translator of inline PTX too.
add_library(ADPassPtx OBJECT
  ptx/Effects.cpp ptx/Registers.cpp ptx/Syntax.cpp ptx/Translate.cpp ptx/Values.cpp)
target_include_directories(ADPassPtx PUBLIC .)
set_target_properties(ADPassPtx PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

add_library(ADPass MODULE
  Plugin.cpp ServeKernel.cpp Server.cpp
  support/Bitcode.cpp support/Diagnostics.cpp support/Halves.cpp support/IR.cpp
  support/Launch.cpp support/Operations.cpp support/Remarks.cpp
  rules/CommonLibrary.cpp
  rules/CudaLibrary.cpp rules/Library.cpp rules/Math.cpp rules/MathNames.cpp rules/Term.cpp
  rules/Masks.cpp rules/Moves.cpp
  ptx/Raise.cpp
  requests/Entry.cpp requests/Find.cpp requests/Names.cpp requests/Parse.cpp requests/Signature.cpp
  requests/LinkTime.cpp requests/Marks.cpp requests/Stubs.cpp requests/Variants.cpp
  requests/Wrappers.cpp
  prepare/Bodies.cpp prepare/CudaCalls.cpp prepare/Dispatch.cpp prepare/Exceptions.cpp
  prepare/Assembly.cpp prepare/Halves.cpp prepare/Unions.cpp prepare/Variadic.cpp
  prepare/Vectors.cpp
  prepare/Limits.cpp prepare/Loops.cpp prepare/Maths.cpp prepare/Prepare.cpp prepare/Simplify.cpp
  prepare/AtomicLoops.cpp prepare/Kernel.cpp prepare/Launches.cpp prepare/Shuffles.cpp
  analyse/Activity.cpp analyse/Affine.cpp analyse/Agreement.cpp
  analyse/Flow.cpp analyse/Integers.cpp
  analyse/Launches.cpp analyse/Layout.cpp analyse/Overwrites.cpp
  analyse/PointsTo.cpp analyse/Print.cpp
  analyse/Types.cpp analyse/Uniformity.cpp
  revise/Demote.cpp revise/Targets.cpp
  linearise/Calls.cpp linearise/Globals.cpp linearise/Labels.cpp linearise/Launches.cpp
  linearise/Lineariser.cpp linearise/Memory.cpp
  linearise/Region.cpp linearise/Threads.cpp linearise/Values.cpp linearise/Widen.cpp
  transpose/Adjoints.cpp transpose/Barriers.cpp transpose/Launches.cpp transpose/Mirror.cpp
  transpose/Transpose.cpp
  storage/Checkpoints.cpp storage/Frames.cpp storage/Policy.cpp storage/Replay.cpp
  storage/Report.cpp storage/Storage.cpp storage/Tiles.cpp
  lower/Additions.cpp lower/Batches.cpp lower/BlockShadows.cpp lower/BlockSums.cpp
  lower/Determinism.cpp lower/Holding.cpp lower/Huge.cpp lower/Link.cpp lower/Operations.cpp
  lower/Prefetch.cpp lower/SharedShadows.cpp lower/SinCos.cpp lower/ThreadBlock.cpp)
target_include_directories(ADPass PRIVATE . ../runtime)
target_link_libraries(ADPass PRIVATE ADPassPtx ADPassRuntime)
set_target_properties(ADPass PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Under clang, libstdc++ 12's own stable_sort is reported for calling a deprecated function.
target_compile_options(ADPass PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
