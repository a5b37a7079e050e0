# The emulator uses the translator of inline PTX too.
add_library(ADPassPtx OBJECT
  ptx/Effects.cpp ptx/Registers.cpp ptx/Syntax.cpp ptx/Translate.cpp ptx/Values.cpp)
target_include_directories(ADPassPtx PUBLIC .)
set_target_properties(ADPassPtx PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

# Every file of a stage's folder is built.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/ptx/[^/]*$")
add_library(ADPass MODULE ${sources} ptx/Raise.cpp)
target_include_directories(ADPass PRIVATE . ../runtime)
target_link_libraries(ADPass PRIVATE ADPassPtx ADPassRuntime)
set_target_properties(ADPass PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Under clang, libstdc++ 12's own stable_sort is reported for calling a deprecated function.
target_compile_options(ADPass PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
