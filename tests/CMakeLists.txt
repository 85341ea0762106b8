# Each api/NAME.c is a cmocka program; everything else is run by pytest against the built command.
include(${PROJECT_SOURCE_DIR}/cmake/deps.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(toolkit)
add_subdirectory(runner)
add_subdirectory(random)
add_subdirectory(fuzz)

file(GLOB api_tests CONFIGURE_DEPENDS api/*.c)
foreach(source IN LISTS api_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(api_${name} ${source})
  target_include_directories(api_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(api_${name} PRIVATE HONE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
  target_link_libraries(api_${name} PRIVATE hone_objects PkgConfig::CMOCKA Threads::Threads m)
  add_test(NAME api_${name} COMMAND api_${name})
  set_tests_properties(api_${name} PROPERTIES ENVIRONMENT UBSAN_OPTIONS=halt_on_error=1)
endforeach()

target_sources(api_compat PRIVATE ${PROJECT_SOURCE_DIR}/compat/spirv_tools.c)
target_include_directories(api_compat PRIVATE ${PROJECT_SOURCE_DIR}/compat/include)
target_link_options(api_compat PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=free)

# test_compat.py builds this as a user would. The target only tells the linter its flags.
add_library(compat_from_c OBJECT EXCLUDE_FROM_ALL compat/from_c.c)
target_link_libraries(compat_from_c PRIVATE hone_spirv_tools)

foreach(name link specialize)
  add_executable(example-${name} ${PROJECT_SOURCE_DIR}/examples/${name}.c)
  target_link_libraries(example-${name} PRIVATE hone_objects)
  set_target_properties(example-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()

add_test(NAME pytest COMMAND ${HONE_DEPS}/python/bin/pytest -q -n auto WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(pytest PROPERTIES ENVIRONMENT "HONE_BUILD=${PROJECT_BINARY_DIR};HONE_DEPS=${HONE_DEPS}")
