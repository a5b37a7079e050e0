# The runtime is compiled to bitcode, once for the host and once for NVPTX, and embedded in the
# plugin. Clang alone does that: no CUDA toolkit is needed.

set(common common/Checkpoint.cpp common/Copy.cpp common/Shadow.cpp common/Special.cpp
           common/Split.cpp common/Tape.cpp)
set(flags -std=c++17 -O2 -fno-exceptions -fno-rtti -fno-math-errno -fno-vectorize -fno-unroll-loops
          -fno-slp-vectorize -Wall -Wextra "-I${CMAKE_CURRENT_SOURCE_DIR}")
set(nvptx --target=nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx70 -nogpulib -ffreestanding
          -fbuiltin -fconvergent-functions)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)

function(compile output source)
  cmake_path(ABSOLUTE_PATH source)
  add_custom_command(OUTPUT ${output} DEPENDS "${source}" ${headers} VERBATIM
                     COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} "${ADPASS_CLANG}" ${flags} ${ARGN}
                             "${source}" -o ${output})
endfunction()

function(embed name input)
  set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
  add_custom_command(OUTPUT ${name}.cpp DEPENDS ${input} "${script}" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -DINPUT=${input} -DOUTPUT=${name}.cpp -DNAME=${name}
                             -P "${script}")
endfunction()

# With AGAIN_WITH, each source is compiled a second time with that macro.
function(add_runtime name)
  cmake_parse_arguments(arg "" "AGAIN_WITH" "SOURCES;FLAGS" ${ARGN})
  set(parts "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(GET source STEM stem)
    set(part "${CMAKE_CURRENT_BINARY_DIR}/${name}-${stem}")
    compile("${part}.bc" "${source}" -c -emit-llvm ${arg_FLAGS})
    list(APPEND parts "${part}.bc")
    if(arg_AGAIN_WITH)
      compile("${part}-again.bc" "${source}" -c -emit-llvm ${arg_FLAGS} -D${arg_AGAIN_WITH})
      list(APPEND parts "${part}-again.bc")
    endif()
  endforeach()
  add_custom_command(OUTPUT ${name}.bc DEPENDS ${parts} VERBATIM
                     COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-link" ${parts} -o ${name}.bc)
  embed(${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}.bc")
endfunction()

compile(AddKernel.ptx device/AddKernel.cpp -S ${nvptx})
embed(AddKernelPTX "${CMAKE_CURRENT_BINARY_DIR}/AddKernel.ptx")
add_runtime(HostRuntime FLAGS -fPIC
            SOURCES ${common} checkpoint/Device.cpp checkpoint/Effects.cpp checkpoint/Journal.cpp
                    checkpoint/Pool.cpp checkpoint/Schedule.cpp host/Blocks.cpp host/Copies.cpp
                    host/Follow.cpp host/Halves.cpp host/History.cpp host/Kernels.cpp
                    host/Launches.cpp host/Ledger.cpp host/Mixed.cpp host/Overlay.cpp
                    host/Platform.cpp host/Rows.cpp host/Streams.cpp host/Team.cpp
                    host/Transfers.cpp host/Variables.cpp host/Windows.cpp
                    "${CMAKE_CURRENT_BINARY_DIR}/AddKernelPTX.cpp")
# Bodies are differentiated, so they stay as the front end left them, like the user's code. Their
# structs stand for the libraries' own, under other names.
file(GLOB bodies CONFIGURE_DEPENDS host/bodies/*.cpp)
# Without this, wide vectors would be passed in memory. Each body gets its caller's target anyway.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(widest -mavx512f)
endif()
set(as_written -fPIC -fno-strict-aliasing -Xclang -disable-llvm-passes)
add_runtime(HostBodies FLAGS ${as_written} ${widest} SOURCES ${bodies})
add_runtime(BlasBodies FLAGS ${as_written} AGAIN_WITH ADPASS_SINGLE
            SOURCES blas/Cblas.cpp blas/Cublas.cpp blas/Fortran.cpp)
file(GLOB mpi CONFIGURE_DEPENDS mpi/*.cpp)
add_runtime(OpenMpiBodies FLAGS ${as_written} SOURCES ${mpi})
add_runtime(MpichBodies FLAGS ${as_written} -DADPASS_MPICH SOURCES ${mpi})
add_runtime(DeviceBodies FLAGS ${nvptx} SOURCES device/bodies/Barriers.cpp)
add_runtime(DeviceRuntime FLAGS ${nvptx}
            SOURCES ${common} device/Accumulate.cpp device/ArrayTallies.cpp device/Batches.cpp
                    device/Block.cpp device/Exchange.cpp device/GridTallies.cpp device/Platform.cpp
                    device/Tally.cpp)

add_library(ADPassRuntime OBJECT BlasBodies.cpp DeviceBodies.cpp DeviceRuntime.cpp HostBodies.cpp
                                 HostRuntime.cpp MpichBodies.cpp OpenMpiBodies.cpp)
set_target_properties(ADPassRuntime PROPERTIES POSITION_INDEPENDENT_CODE ON
                                               CXX_VISIBILITY_PRESET hidden)
