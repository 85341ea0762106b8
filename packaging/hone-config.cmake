# Gives hone::static, hone::shared, hone::spirv-tools, the command hone::hone, and hone_optimize_shaders().
include(${CMAKE_CURRENT_LIST_DIR}/hone-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/hone-shaders.cmake)
