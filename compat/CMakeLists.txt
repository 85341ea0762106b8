# One file that holds all of libhone, so that a program ships a single library.
add_library(hone_spirv_tools SHARED spirv_tools.c)
add_library(hone::spirv-tools ALIAS hone_spirv_tools)
target_link_libraries(hone_spirv_tools PRIVATE $<BUILD_INTERFACE:hone_objects>)
target_compile_definitions(hone_spirv_tools PRIVATE HONE_BUILDING_SPIRV_TOOLS)
target_include_directories(hone_spirv_tools PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                   $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/hone>)
set_target_properties(hone_spirv_tools PROPERTIES
  OUTPUT_NAME hone-spirv-tools
  EXPORT_NAME spirv-tools
  C_VISIBILITY_PRESET hidden
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  # Its headers must be searched before those of SPIRV-Tools, and system folders are searched last.
  EXPORT_NO_SYSTEM ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
