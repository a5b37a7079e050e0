# Finds LLVM 22, compiles every later target against it, and sets ADPASS_CLANG to the clang of the
# same installation. -DLLVM_DIR=<prefix>/lib/cmake/llvm picks another installation.

find_program(ADPASS_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
set(llvm_hint "")
if(ADPASS_LLVM_CONFIG)
  execute_process(COMMAND "${ADPASS_LLVM_CONFIG}" --cmakedir
                  OUTPUT_VARIABLE llvm_hint OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

find_package(LLVM 22.1 CONFIG QUIET HINTS "${llvm_hint}" /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  message(FATAL_ERROR "LLVM 22 was not found. Run tools/build, which installs it on Debian, or "
                      "pass -DLLVM_DIR=<prefix>/lib/cmake/llvm.")
endif()

find_program(ADPASS_CLANG NAMES clang clang-22 PATHS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH)
if(NOT ADPASS_CLANG)
  message(FATAL_ERROR "There is no clang in ${LLVM_TOOLS_BINARY_DIR}. Install clang 22, or pass "
                      "-DADPASS_CLANG=<path>.")
endif()
message(STATUS "Using LLVM ${LLVM_PACKAGE_VERSION} and ${ADPASS_CLANG}")

include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
separate_arguments(llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
add_compile_options(${llvm_definitions} $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
if(NOT LLVM_ENABLE_RTTI)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-rtti>)
endif()
