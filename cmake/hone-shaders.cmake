# hone_optimize_shaders(TARGET OUTPUT_DIRECTORY DIR [BASE_DIRECTORY DIR] [FLAGS FLAG...] [OUTPUTS VARIABLE]
#                       SHADERS FILE...)
#
# Adds one build step per shader, and makes TARGET depend on them all. A shader may be the output of another step.
# It is written to OUTPUT_DIRECTORY under its own name, or under its path from BASE_DIRECTORY. FLAGS default to -O.
# VARIABLE receives the outputs' paths. When cross-compiling, set HONE_COMMAND to a hone that runs on the build machine.
function(hone_optimize_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT_DIRECTORY;BASE_DIRECTORY;OUTPUTS" "FLAGS;SHADERS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_OUTPUT_DIRECTORY OR NOT arg_SHADERS)
    message(FATAL_ERROR "hone_optimize_shaders needs TARGET OUTPUT_DIRECTORY DIR SHADERS FILE...")
  endif()
  if(NOT arg_FLAGS)
    set(arg_FLAGS -O)
  endif()
  set(command hone::hone)
  if(HONE_COMMAND)
    find_program(command_path ${HONE_COMMAND} REQUIRED NO_CACHE NO_CMAKE_FIND_ROOT_PATH)
    set(command ${command_path})
  endif()
  get_filename_component(folder ${arg_OUTPUT_DIRECTORY} ABSOLUTE BASE_DIR ${CMAKE_CURRENT_BINARY_DIR})

  set(flags)
  set(configs)
  foreach(flag IN LISTS arg_FLAGS)
    if(flag MATCHES "^-Oconfig=(.*)")
      get_filename_component(config ${CMAKE_MATCH_1} ABSOLUTE)
      list(APPEND configs ${config})
      set(flag -Oconfig=${config})
    endif()
    list(APPEND flags ${flag})
  endforeach()

  set(outputs)
  foreach(shader IN LISTS arg_SHADERS)
    get_filename_component(input ${shader} ABSOLUTE)
    get_filename_component(name ${input} NAME)
    if(arg_BASE_DIRECTORY)
      get_filename_component(base ${arg_BASE_DIRECTORY} ABSOLUTE)
      file(RELATIVE_PATH name ${base} ${input})
    endif()
    set(output ${folder}/${name})
    if(DEFINED "taken ${name}" OR name MATCHES "^\\.\\./")
      message(FATAL_ERROR "${shader} has no output of its own: give a BASE_DIRECTORY that holds all the shaders")
    endif()
    set("taken ${name}" ON)
    get_filename_component(parent ${output} DIRECTORY)
    add_custom_command(OUTPUT ${output}
      COMMAND ${command} opt ${flags} ${input} --out-dir ${parent} --stats=none
      DEPENDS ${input} ${command} ${configs}
      COMMENT "Optimising ${name}" VERBATIM)
    list(APPEND outputs ${output})
  endforeach()

  string(SHA1 digest "${outputs}")
  string(SUBSTRING ${digest} 0 8 digest) # a target may have several sets of shaders
  add_custom_target(${target}_shaders_${digest} DEPENDS ${outputs})
  add_dependencies(${target} ${target}_shaders_${digest})
  if(arg_OUTPUTS)
    set(${arg_OUTPUTS} ${outputs} PARENT_SCOPE)
  endif()
endfunction()
