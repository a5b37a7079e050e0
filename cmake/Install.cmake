# Lays the build folder out like an installation, and installs it. The wrappers and the CMake
# package find the rest relative to themselves, so the same files serve in both and may be moved.

include(CMakePackageConfigHelpers)

file(CREATE_LINK "${PROJECT_SOURCE_DIR}/runtime/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)

function(add_wrapper name driver_mode)
  configure_file(cmake/adpass-clang.in bin/${name} @ONLY)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/bin/${name}" DESTINATION bin)
endfunction()
add_wrapper(adpass-clang gcc)
add_wrapper(adpass-clang++ g++)

set(package lib/cmake/ADPass)
configure_file(cmake/ADPassConfig.cmake.in ${package}/ADPassConfig.cmake @ONLY)
configure_file(cmake/ADPassTargetChecks.cmake ${package}/ COPYONLY)
# The plugin runs in the compiler, so it doesn't matter what the user's project is compiled for.
write_basic_package_version_file(${package}/ADPassConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(TARGETS ADPass LIBRARY DESTINATION lib)
install(DIRECTORY "${PROJECT_BINARY_DIR}/${package}" DESTINATION lib/cmake)
install(DIRECTORY runtime/include/adpass DESTINATION include PATTERN ".*" EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/adpass PATTERN ".*" EXCLUDE)
install(FILES LICENSE README.md DESTINATION share/doc/adpass)
