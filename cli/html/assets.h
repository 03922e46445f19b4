/* The texts of this folder's .css and .js files, which CMakeLists.txt compiles in. */
#pragma once

enum {
	SHA256_SIZE = 32,
};

extern const unsigned char html_style[], html_script[];
extern const unsigned char html_script_sha256[SHA256_SIZE];
