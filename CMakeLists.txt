cmake_minimum_required(VERSION 3.21)
# C is enabled because LLVM's package configuration runs C feature checks.
project(ADPass LANGUAGES C CXX)

option(ADPASS_SANITIZE "Build the plugin with ASan, UBSan and assertions" OFF)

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
add_subdirectory(tools/emu)
add_subdirectory(test)
