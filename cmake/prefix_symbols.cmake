# usage: cmake -DSOURCE=FOLDER -DOUTPUT=FILE -P prefix_symbols.cmake
# Writes a header that renames each function and table that a header below SOURCE declares.
file(GLOB_RECURSE headers ${SOURCE}/*.h)
set(word "[A-Za-z_][A-Za-z0-9_]*")
set(names)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "PRINTF_LIKE\\([0-9, ]*\\)[ \n]" "" text "${text}")
  string(REGEX REPLACE "\n(static|typedef|enum) " "\n#" text "${text}")
  string(REGEX REPLACE "\\[[A-Za-z0-9_]*\\]," "," text "${text}") # several tables in one declaration
  string(REGEX REPLACE "[[;]" "(" text "${text}") # both would upset a CMake list
  # A declaration starts in the first column. Its names come last, before a bracket or a semicolon.
  string(REGEX MATCHALL "\n${word}[ *]+[A-Za-z0-9_ *]*(,[ \n]+${word})*\\(" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCHALL "${word}[,(]" found "${declaration}")
    list(TRANSFORM found REPLACE "[,(]" "")
    list(APPEND names ${found})
  endforeach()
endforeach()
list(FILTER names EXCLUDE REGEX "^(hone_|[A-Z])")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE "^.+$" "#define \\0 hone_internal_\\0\n")
list(JOIN names "" content)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${content}") # only if it differs, so that nothing is rebuilt in vain
