# hone-random writes random programs, and interprets them before and after optimising.
find_library(SPIRV_TOOLS_LIBRARY SPIRV-Tools HINTS ${HONE_DEPS}/tools/lib REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(hone-random ${sources})
set_target_properties(hone-random PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(hone-random SYSTEM PRIVATE ${HONE_DEPS}/tools/include)
target_compile_options(hone-random PRIVATE -Wno-missing-field-initializers)
# The static library's prefixes keep its internal names apart from the generator's.
target_link_libraries(hone-random PRIVATE hone_static toolkit ${SPIRV_TOOLS_LIBRARY})
