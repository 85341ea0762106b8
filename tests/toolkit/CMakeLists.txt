# Reading and writing SPIR-V for the test programs, with no code in common with hone.
add_library(toolkit STATIC builder.c module.c util.c)
target_include_directories(toolkit PUBLIC .)
target_include_directories(toolkit SYSTEM PUBLIC ${HONE_DEPS}/headers/include)
target_link_libraries(toolkit PUBLIC m)
