# A project that uses hone: the installed package, or with -DHONE_GIT_URL=URL a copy that it builds itself.
cmake_minimum_required(VERSION 3.21)
project(hone_examples C)

if(HONE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hone GIT_REPOSITORY ${HONE_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(hone)
else()
  find_package(hone REQUIRED)
endif()

file(GLOB sources *.c)
foreach(source IN LISTS sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE hone::static)
endforeach()

hone_optimize_shaders(optimize OUTPUT_DIRECTORY shaders FLAGS -O --strip-debug SHADERS lights.frag.spv)
