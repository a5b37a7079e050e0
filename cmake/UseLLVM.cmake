# Finds LLVM, compiles every later target against it, and sets ADPASS_CLANG to the clang of the same
# installation. -DLLVM_DIR=<prefix>/lib/cmake/llvm picks another installation.

# The most preferred comes first.
set(llvm_versions 22 19)
list(JOIN llvm_versions " or " llvm_choices)
# Subproject.cmake asks for the version of the clang that will load the plugin.
if(ADPASS_PREFERRED_LLVM IN_LIST llvm_versions)
  list(PREPEND llvm_versions ${ADPASS_PREFERRED_LLVM})
endif()

if(LLVM_DIR)
  # Asked for a version, find_package would silently drop a folder that has another.
  find_package(LLVM CONFIG QUIET NO_DEFAULT_PATH PATHS "${LLVM_DIR}")
else()
  foreach(major IN LISTS llvm_versions)
    unset(llvm_config)
    unset(llvm_hint)
    find_program(llvm_config NAMES llvm-config-${major} llvm-config NO_CACHE)
    if(llvm_config)
      execute_process(COMMAND "${llvm_config}" --cmakedir
                      OUTPUT_VARIABLE llvm_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
    endif()
    find_package(LLVM ${major}.1 CONFIG QUIET HINTS "${llvm_hint}" /usr/lib/llvm-${major})
    if(LLVM_FOUND)
      break()
    endif()
  endforeach()
endif()
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM ${llvm_choices} was not found. Run tools/build, which installs it on "
                      "Debian, or pass -DLLVM_DIR=<prefix>/lib/cmake/llvm.")
elseif(NOT LLVM_VERSION_MAJOR IN_LIST llvm_versions)
  message(FATAL_ERROR "ADPass needs LLVM ${llvm_choices}, but LLVM_DIR is ${LLVM_DIR}, which has "
                      "LLVM ${LLVM_PACKAGE_VERSION}.")
endif()

# A folder that is given another LLVM must not keep the clang that it found for the last one.
if(DEFINED ADPASS_LAST_LLVM AND NOT ADPASS_LAST_LLVM STREQUAL LLVM_TOOLS_BINARY_DIR)
  cmake_path(IS_PREFIX ADPASS_LAST_LLVM "${ADPASS_CLANG}" stale)
  if(stale)
    unset(ADPASS_CLANG CACHE)
  endif()
endif()
set(ADPASS_LAST_LLVM "${LLVM_TOOLS_BINARY_DIR}" CACHE INTERNAL "")
find_program(ADPASS_CLANG NAMES clang clang-${LLVM_VERSION_MAJOR} PATHS "${LLVM_TOOLS_BINARY_DIR}"
             NO_DEFAULT_PATH)
if(NOT ADPASS_CLANG)
  message(FATAL_ERROR "There is no clang in ${LLVM_TOOLS_BINARY_DIR}. Install clang "
                      "${LLVM_VERSION_MAJOR}, or pass -DADPASS_CLANG=<path>.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} and ${ADPASS_CLANG}")

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
add_compile_options(${llvm_definitions} $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
