# hone-run executes shaders on Vulkan; tests/execution.py drives it.
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(hone-run ${sources})
set_target_properties(hone-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(hone-run SYSTEM PRIVATE ${HONE_DEPS}/lavapipe/include)
# Vulkan's structs are filled by name after their sType, and its vkDestroy functions share one shape.
target_compile_options(hone-run PRIVATE -Wno-missing-field-initializers -fno-sanitize=undefined)
target_link_libraries(hone-run PRIVATE toolkit PkgConfig::JANSSON ${HONE_DEPS}/lavapipe/lib/libvulkan.so)
