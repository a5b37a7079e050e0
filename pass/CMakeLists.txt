# The emulator uses the translator of inline PTX too.
add_library(ADPassPtx OBJECT
  ptx/Effects.cpp ptx/Registers.cpp ptx/Syntax.cpp ptx/Translate.cpp ptx/Values.cpp)
target_include_directories(ADPassPtx PUBLIC .)
set_target_properties(ADPassPtx PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Every file of a stage's folder is built.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/ptx/[^/]*$|/pass/Version.cpp$")
add_library(ADPassStages STATIC ${sources} ptx/Raise.cpp)
target_include_directories(ADPassStages PRIVATE . ../runtime)
target_link_libraries(ADPassStages PRIVATE ADPassPtx ADPassRuntime)
set_target_properties(ADPassStages PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# LLVM's headers cost more than a source does, so each folder is compiled as one unit.
set_target_properties(ADPassStages PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source)
  cmake_path(GET source PARENT_PATH stage)
  if(stage)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${stage})
  endif()
endforeach()
# Under clang, libstdc++ 12's own stable_sort is reported for calling a deprecated function.
target_compile_options(ADPassStages PRIVATE
  $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
set_source_files_properties(Plugin.cpp Version.cpp PROPERTIES
  COMPILE_DEFINITIONS ADPASS_VERSION="${PROJECT_VERSION}")

# With weak references to LLVM, the wrong LLVM gets as far as Version.cpp, which says what is wrong.
set(weakened "${CMAKE_CURRENT_BINARY_DIR}/libADPassWeakened.a")
add_custom_command(OUTPUT "${weakened}" DEPENDS ADPassStages VERBATIM
                   COMMAND "${LLVM_TOOLS_BINARY_DIR}/llvm-objcopy" --regex
                           "--weaken-symbol=_Z(T.)?NK?4llvm.*" $<TARGET_FILE:ADPassStages>
                           "${weakened}")

add_library(ADPass MODULE Version.cpp "${weakened}")
target_link_libraries(ADPass PRIVATE -Wl,--whole-archive "${weakened}" -Wl,--no-whole-archive
                                     ${CMAKE_DL_LIBS})
set_target_properties(ADPass PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
