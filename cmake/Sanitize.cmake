# Builds the plugin with ASan, UBSan and assertions. clang and opt are not instrumented, so they can
# load it only with ASan's shared runtime preloaded; ADPASS_SANITIZER_RUNTIME is that library.

# The vptr check needs type information that libLLVM doesn't export for every class.
set(sanitizers -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)
foreach(target ADPass ADPassStages)
  target_compile_options(${target} PRIVATE ${sanitizers} -UNDEBUG -O1 -g1 -fno-omit-frame-pointer)
endforeach()
target_link_options(ADPass PRIVATE ${sanitizers})

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(runtime_names libasan.so)
else()
  target_link_options(ADPass PRIVATE -shared-libasan)
  set(runtime_names libclang_rt.asan.so libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
endif()

foreach(name IN LISTS runtime_names)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${name}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${path}")
    set(ADPASS_SANITIZER_RUNTIME "${path}")
  endif()
endforeach()
if(NOT ADPASS_SANITIZER_RUNTIME)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} has no shared ASan runtime. On Debian, clang's is in "
                      "libclang-rt-${LLVM_VERSION_MAJOR}-dev.")
endif()
