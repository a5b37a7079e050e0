# adpass-emu, the compiler wrapper, and libadpass-emu.so, which stands in for CUDA's libraries.
# Neither includes a CUDA header, so both build where there is no toolkit.

# The switch between fibers is written in x86-64 assembly.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR
   LLVM_VERSION_MAJOR LESS 22)
  message(STATUS "adpass-emu needs x86-64 Linux and LLVM 22, and is not built")
  return()
endif()

find_package(Threads REQUIRED)

add_library(adpass-emu-objects OBJECT
  runtime/BlockApi.cpp
  runtime/Collectives.cpp
  runtime/Copies.cpp
  runtime/CopyApi.cpp
  runtime/Device.cpp
  runtime/DeviceApi.cpp
  runtime/DeviceLibrary.cpp
  runtime/DriverApi.cpp
  runtime/DriverMemoryApi.cpp
  runtime/Fiber.cpp
  runtime/Grid.cpp
  runtime/LaunchApi.cpp
  runtime/Memory.cpp
  runtime/MemoryAccess.cpp
  runtime/MemoryApi.cpp
  runtime/Registry.cpp
  runtime/StreamApi.cpp
  runtime/Streams.cpp)
# Every emulated load passes through this library, so it is optimised in all builds. It is loaded
# into programs that have no sanitizer runtime, and it finds call sites by their frame pointers.
target_compile_options(adpass-emu-objects PRIVATE -O2 -fno-sanitize=all -fno-omit-frame-pointer)
# It needs no header of LLVM's, whose folder may have libc++'s cxxabi.h.
set_target_properties(adpass-emu-objects PROPERTIES
  INCLUDE_DIRECTORIES ""
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden)

foreach(library adpass-emu-runtime adpass-emu-driver)
  add_library(${library} SHARED)
  target_link_options(${library} PRIVATE -fno-sanitize=all LINKER:-Bsymbolic)
  target_link_libraries(${library} PRIVATE adpass-emu-objects Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(adpass-emu-runtime PROPERTIES OUTPUT_NAME adpass-emu)
# A program that links only the driver must not find the runtime API through weak references.
target_link_options(adpass-emu-driver PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/runtime/driver.map)

add_executable(adpass-emu
  compiler/Arithmetic.cpp
  compiler/Driver.cpp
  compiler/Image.cpp
  compiler/InlinePtx.cpp
  compiler/Intrinsics.cpp
  compiler/MemorySpaces.cpp
  compiler/Retarget.cpp)
target_compile_definitions(adpass-emu PRIVATE
  ADPASS_CLANG="${ADPASS_CLANG}"
  ADPASS_EMU_DRIVER="$<TARGET_FILE:adpass-emu-driver>"
  ADPASS_EMU_RUNTIME="$<TARGET_FILE:adpass-emu-runtime>")
target_link_libraries(adpass-emu PRIVATE ADPassPtx LLVM)
set_target_properties(adpass-emu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(adpass-emu adpass-emu-runtime adpass-emu-driver)

foreach(target adpass-emu adpass-emu-objects)
  target_compile_features(${target} PRIVATE cxx_std_17)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
