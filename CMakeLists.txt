cmake_minimum_required(VERSION 3.21)
project(hone VERSION 0.1.0 DESCRIPTION "Optimise, legalise and analyse SPIR-V and DXIL" LANGUAGES C)

option(HONE_JSON "Give the command its JSON and SARIF formats, which need jansson" ${PROJECT_IS_TOP_LEVEL})
option(HONE_STATIC_COMMAND "Link the command statically where the platform allows" ON)
option(HONE_BUILD_TESTS "Build the tests" OFF)
option(HONE_BUILD_BENCH "Build the benchmark" OFF)
option(HONE_WERROR "Make warnings errors" OFF)
option(HONE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(NOT MSVC)
  # Fused multiply-adds would make folded constants differ between machines.
  add_compile_options(-Wall -Wextra -Wconversion -ffp-contract=off $<$<BOOL:${HONE_WERROR}>:-Werror>)
endif()
if(HONE_SANITIZE)
  add_compile_definitions(HONE_POISON_ARENAS HONE_VERIFY_PASSES)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# ---- The library ----

file(GLOB_RECURSE hone_sources CONFIGURE_DEPENDS src/*.c)
add_library(hone_objects OBJECT ${hone_sources})
target_include_directories(hone_objects PRIVATE include src)
set_target_properties(hone_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

add_library(hone_static STATIC $<TARGET_OBJECTS:hone_objects>)
add_library(hone_shared SHARED $<TARGET_OBJECTS:hone_objects>)
foreach(library hone_static hone_shared)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE $<$<BOOL:${UNIX}>:m>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME hone)
endforeach()
set_target_properties(hone_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

# ---- The command ----

add_subdirectory(cli)

# ---- Tests and the benchmark ----

if(HONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HONE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
