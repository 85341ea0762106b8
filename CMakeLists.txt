cmake_minimum_required(VERSION 3.21)
project(hone VERSION 0.2.0 DESCRIPTION "Optimise, legalise and analyse SPIR-V and DXIL" LANGUAGES C)

option(HONE_JSON "Give the command its JSON and SARIF formats, which need jansson" ${PROJECT_IS_TOP_LEVEL})
option(HONE_STATIC_COMMAND "Link the command statically where the platform allows" ON)
option(HONE_INSTALL "Add the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
option(HONE_BUILD_TESTS "Build the tests" OFF)
option(HONE_BUILD_BENCH "Build the benchmark" OFF)
option(HONE_WERROR "Make warnings errors" OFF)
option(HONE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HONE_FUZZ "Build the tests' fuzz targets with libFuzzer, which needs clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})
include(GNUInstallDirs)

if(NOT MSVC)
  # Fused multiply-adds would make folded constants differ between machines.
  add_compile_options(-Wall -Wextra -Wconversion -ffp-contract=off $<$<BOOL:${HONE_WERROR}>:-Werror>)
else()
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Most loops run once or twice and most records are small, so padding, vectors and `rep stos` cost more than they save.
  set(hone_tuning -falign-loops=1 -falign-jumps=1 -fno-tree-vectorize -mstringop-strategy=libcall)
endif()
if(MINGW)
  add_compile_options(-Wno-float-conversion) # its isnan and isinf set that off
  add_compile_definitions(__USE_MINGW_ANSI_STDIO=1) # printf as C11 has it
endif()
if(HONE_SANITIZE)
  add_compile_definitions(HONE_POISON_ARENAS HONE_VERIFY_PASSES)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(HONE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# ---- The library ----

file(GLOB_RECURSE hone_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB_RECURSE hone_headers CONFIGURE_DEPENDS src/*.h)

# For the project's own programs and shared libraries.
add_library(hone_objects OBJECT ${hone_sources})
target_compile_definitions(hone_objects PRIVATE HONE_BUILDING_SHARED)

add_library(hone_shared SHARED $<TARGET_OBJECTS:hone_objects>)
set_target_properties(hone_shared PROPERTIES OUTPUT_NAME hone VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})

# An archive cannot hide symbols, so its internal names get a prefix that keeps them from clashing with a user's.
set(prefixes ${PROJECT_BINARY_DIR}/hone_prefixes.h)
add_custom_command(OUTPUT ${prefixes}
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}/src -DOUTPUT=${prefixes}
          -P ${PROJECT_SOURCE_DIR}/cmake/prefix_symbols.cmake
  DEPENDS cmake/prefix_symbols.cmake ${hone_headers} VERBATIM)
add_library(hone_static STATIC ${hone_sources} ${prefixes})
target_compile_options(hone_static PRIVATE $<IF:$<BOOL:${MSVC}>,/FI,-include>${prefixes})
set_target_properties(hone_static PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # tools see each file once
# MSVC's import library already has the plain name.
set_target_properties(hone_static PROPERTIES OUTPUT_NAME $<IF:$<BOOL:${MSVC}>,hone-static,hone>)

foreach(library hone_objects hone_static hone_shared)
  target_include_directories(${library} PRIVATE src PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_options(${library} PRIVATE ${hone_tuning})
  target_link_libraries(${library} PRIVATE $<$<BOOL:${UNIX}>:m>)
  set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endforeach()
set_target_properties(hone_static PROPERTIES EXPORT_NAME static)
set_target_properties(hone_shared PROPERTIES EXPORT_NAME shared)
add_library(hone::static ALIAS hone_static)
add_library(hone::shared ALIAS hone_shared)

# ---- The command, the SPIRV-Tools interface and the packages ----

add_subdirectory(cli)
add_subdirectory(compat)
include(cmake/hone-shaders.cmake)

if(HONE_INSTALL)
  add_subdirectory(packaging)
else()
  # A project that includes hone builds only what it uses.
  set_target_properties(hone_objects hone_static hone_shared hone hone_spirv_tools PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# ---- Tests and the benchmark ----

if(HONE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HONE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
