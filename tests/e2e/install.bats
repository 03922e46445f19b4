#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

checkout=$BATS_TEST_DIRNAME/../..

install_here() {
	cmake --install "$checkout/build/release" --prefix "$PWD/prefix" >/dev/null
	library=$(find "$PWD/prefix" -name libpcclient.so.1)
	export PKG_CONFIG_PATH=${library%/*}/pkgconfig LD_LIBRARY_PATH=${library%/*}
}

@test "a program builds against the installed library with pkg-config" {
	install_here
	read -ra flags < <(pkg-config --cflags --libs pcclient)
	cc "$checkout/examples/session.c" "${flags[@]}" -o program
	PATH=$PWD/prefix/bin:$PATH start_pcd
	run -0 alice ./program
	contains "$output" "page-faults: "
}

@test "with CMake, the static library goes into a shared one" {
	install_here
	cat >CMakeLists.txt <<-EOF
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		find_package(pcclient 0.1 REQUIRED)
		add_executable(program "$checkout/examples/session.c")
		target_link_libraries(program pcclient::pcclient)
		add_library(plugin SHARED "$checkout/examples/session.c")
		target_link_libraries(plugin pcclient::pcclient_static -Wl,--no-undefined)
	EOF
	cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
	cmake --build build
	start_pcd
	alice build/program
}

@test "the header is strict C99, and C++" {
	install_here
	echo '#include <pcclient.h>
		int main(void) { return *pc_last_error(); }' >user.c
	read -ra flags < <(pkg-config --cflags --libs pcclient)
	cc -std=c99 -Wall -Wextra -Wstrict-prototypes -Wpedantic -Werror user.c "${flags[@]}"
	c++ -x c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror user.c "${flags[@]}"
	./a.out
}

@test "the library exports what its header declares, and links little" {
	install_here
	exported=$(nm -D --defined-only "$library" | awk '$2 == "T" { sub(/@.*/, "", $3); print $3 }' | sort)
	declared=$(cc -E -P prefix/include/pcclient.h | grep -oE '\bpc_[a-z_]+\(' | tr -d '(' | sort -u)
	[ "$exported" = "$declared" ]
	run -1 sh -c 'ldd "$0" | grep -E "libevent|libpfm|libsystemd"' "$library"
}
