if(HONE_SANITIZE)
  message(STATUS "The benchmark is not built: it and AddressSanitizer both replace malloc")
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/deps.cmake)
find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools HINTS ${HONE_DEPS}/tools/lib REQUIRED)
find_library(SPIRV_TOOLS_OPT_LIBRARY SPIRV-Tools-opt HINTS ${HONE_DEPS}/tools/lib REQUIRED)

add_executable(hone-measure measure.c heap.c hone_optimiser.c peer_optimiser.c)
target_include_directories(hone-measure SYSTEM PRIVATE ${HONE_DEPS}/tools/include)
target_link_libraries(hone-measure PRIVATE hone_objects ${SPIRV_TOOLS_OPT_LIBRARY} ${SPIRV_TOOLS_LIBRARY})
# heap.c's malloc must be visible to the shared libraries, and opaque to the compiler.
target_compile_options(hone-measure PRIVATE -fno-builtin -fvisibility=default)
set_target_properties(hone-measure PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
