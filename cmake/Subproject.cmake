# ADPass under FetchContent or add_subdirectory. The plugin runs inside the compiler, so the
# parent's build type, sanitizers, standard library and target machine must not reach it. It
# therefore gets a CMake build of its own, which also leaves the parent's languages and cache alone.

set(options -DADPASS_ONLY_PLUGIN=ON -DCMAKE_BUILD_TYPE=Release)
if(LLVM_DIR)
  list(APPEND options "-DLLVM_DIR=${LLVM_DIR}")
endif()

# The parent's clang says which LLVM to build for, and builds it.
foreach(language C CXX CUDA)
  if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang")
    string(REGEX MATCH "^[0-9]+" major "${CMAKE_${language}_COMPILER_VERSION}")
    cmake_path(GET CMAKE_${language}_COMPILER PARENT_PATH tools)
    cmake_path(GET tools PARENT_PATH prefix)
    find_program(adpass_cc NAMES clang-${major} clang HINTS "${tools}" NO_CACHE)
    find_program(adpass_cxx NAMES clang++-${major} clang++ HINTS "${tools}" NO_CACHE)
    list(APPEND options -DADPASS_PREFERRED_LLVM=${major} "-DCMAKE_PREFIX_PATH=${prefix}"
                        "-DCMAKE_C_COMPILER=${adpass_cc}" "-DCMAKE_CXX_COMPILER=${adpass_cxx}")
    break()
  endif()
endforeach()

string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
list(APPEND options -G "${generator}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}")

# A build folder can't change its compiler or generator, so each choice has its own.
string(MD5 choice "${options}")
string(SUBSTRING ${choice} 0 8 choice)
set(build "${CMAKE_CURRENT_BINARY_DIR}/${choice}")

if(DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  string(REPLACE ";" "\\;" launcher "${CMAKE_CXX_COMPILER_LAUNCHER}")
  list(APPEND options "-DCMAKE_CXX_COMPILER_LAUNCHER=${launcher}")
endif()

set(unset CC CFLAGS CMAKE_TOOLCHAIN_FILE CXX CXXFLAGS LDFLAGS)
list(TRANSFORM unset PREPEND --unset=)
execute_process(COMMAND "${CMAKE_COMMAND}" -E env ${unset} "${CMAKE_COMMAND}" --no-warn-unused-cli
                        -S "${CMAKE_CURRENT_SOURCE_DIR}" -B "${build}" ${options}
                RESULT_VARIABLE failed OUTPUT_QUIET)
if(failed)
  message(FATAL_ERROR "ADPass could not be configured, for the reason above.")
endif()

if(TARGET ADPass::ADPass)
  message(FATAL_ERROR "ADPass::ADPass already exists. Use find_package or a subproject, not both.")
endif()
include("${build}/lib/cmake/ADPass/ADPassConfig.cmake")
set_target_properties(ADPass::ADPass PROPERTIES IMPORTED_GLOBAL ON)
set(ADPass_PLUGIN "${ADPass_PLUGIN}" PARENT_SCOPE)
set(ADPass_LLVM_VERSION ${ADPass_LLVM_VERSION} PARENT_SCOPE)

# Called by this name, make shares the parent's jobs.
if(generator MATCHES "Makefiles")
  set(command "$(MAKE)")
else()
  set(command "${CMAKE_COMMAND}" --build .)
endif()
add_custom_target(ADPassPlugin COMMAND ${command} WORKING_DIRECTORY "${build}"
                  BYPRODUCTS "${ADPass_PLUGIN}" USES_TERMINAL VERBATIM)
add_dependencies(ADPass::ADPass ADPassPlugin)
