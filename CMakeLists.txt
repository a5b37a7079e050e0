cmake_minimum_required(VERSION 3.21)

if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

# C is enabled because LLVM's package configuration runs C feature checks.
project(ADPass VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Automatic differentiation of C, C++ and CUDA, as a clang plugin")

option(ADPASS_SANITIZE "Build the plugin with ASan, UBSan and assertions" OFF)
option(ADPASS_ONLY_PLUGIN "Leave out the emulator, the tests and CPack" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(ADPASS_CCACHE ccache)
if(ADPASS_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${ADPASS_CCACHE}")
endif()

include(cmake/UseLLVM.cmake)
add_compile_options(-Wall -Wextra)

add_subdirectory(runtime)
add_subdirectory(pass)
if(ADPASS_SANITIZE)
  include(cmake/Sanitize.cmake)
endif()
include(cmake/Install.cmake)
if(NOT ADPASS_ONLY_PLUGIN)
  add_subdirectory(tools/emu)
  add_subdirectory(test)
  include(cmake/Package.cmake)
endif()
