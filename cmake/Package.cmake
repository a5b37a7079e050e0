# What cpack makes: a tarball and, where there is dpkg, a .deb.

set(CPACK_GENERATOR TGZ)
find_program(ADPASS_SHLIBDEPS dpkg-shlibdeps)
if(ADPASS_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(llvm ${LLVM_VERSION_MAJOR})
set(CPACK_PACKAGE_NAME adpass)
set(CPACK_PACKAGE_CONTACT "ADPass maintainers")
set(CPACK_PACKAGE_FILE_NAME adpass-${PROJECT_VERSION}-llvm${llvm}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION "An LLVM pass plugin for forward and reverse mode, with its headers, \
its CMake\npackage, and the compiler wrappers adpass-clang and adpass-clang++.")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_PACKAGE_DEPENDS clang-${llvm})
# lld serves -flto, and clang links a CUDA program with the linker wrapper of clang-tools.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-tools-${llvm}, lld-${llvm}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

include(CPack)
