# The page's style sheet and scripts go into pcctl as they are: see assets.h.
set(definitions "#include \"cli/html/assets.h\"\n")

# embed(NAME FILE...) defines NAME as the text of the files, and NAME_sha256 as its hash.
macro(embed name)
  set(text "")
  foreach(source ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} part)
    string(APPEND text "${part}")
  endforeach()
  string(SHA256 hash "${text}")
  string(HEX "${text}" bytes)
  string(REGEX REPLACE .. "0x\\0," hash ${hash})
  string(REGEX REPLACE .. "0x\\0," bytes ${bytes})
  string(APPEND definitions "const unsigned char ${name}[] = { ${bytes} 0 };\n"
                            "const unsigned char ${name}_sha256[32] = { ${hash} };\n")
endmacro()

embed(html_style page.css charts.css)
embed(html_script page.js region_tree.js heat_layout.js heat_map.js timeline.js roofline.js
      flame_graph.js)

file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/assets.c CONTENT "${definitions}")
add_library(html_assets STATIC ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
