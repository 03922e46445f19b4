/* The texts of this folder's .css and .js files, which CMakeLists.txt compiles in. */
#pragma once

extern const unsigned char html_style[], html_style_sha256[32];
