include(CMakePackageConfigHelpers)

install(TARGETS hone hone_static hone_shared hone_spirv_tools EXPORT hone-targets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/compat/include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hone)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
install(FILES hone.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/hone.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME hone)
install(FILES completions/hone.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _hone)
install(FILES completions/hone.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# ---- find_package(hone) ----

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/hone)
install(EXPORT hone-targets NAMESPACE hone:: DESTINATION ${package_folder})
write_basic_package_version_file(hone-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES hone-config.cmake ${PROJECT_SOURCE_DIR}/cmake/hone-shaders.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/hone-config-version.cmake DESTINATION ${package_folder})

# ---- pkg-config, with paths that hold wherever the package is unpacked ----

file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkg_config name description include_suffix)
  configure_file(hone.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkg_config(hone "${PROJECT_DESCRIPTION}" "")
install_pkg_config(hone-spirv-tools "The optimiser interface of SPIRV-Tools, on hone" /hone)

# ---- cpack ----

if(PROJECT_IS_TOP_LEVEL)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set(CPACK_GENERATOR TGZ DEB)
  elseif(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  set(CPACK_PACKAGE_CONTACT "The hone developers")
  set(CPACK_PACKAGE_DESCRIPTION "A shader middle end: a library, and a command that takes the flags of spirv-opt.")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
