#!/usr/bin/env bats
source "$BATS_TEST_DIRNAME/helpers.bash"

checkout=$BATS_TEST_DIRNAME/../..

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

@test "profiles are taken with either library, from a prefix that was moved" {
	cmake --install "$checkout/build/release" --prefix "$PWD/first" >/dev/null
	mv first prefix
	library=$(find "$PWD/prefix" -name libpcclient.so.1 ! -path '*/pcclient-papi/*')
	cat >user.c <<-'EOF'
		#include <pcclient.h>
		void heavy(void) { for (volatile long i = 0; i < 200000000; i++); }
		int main(void) { struct pc_profile *p; return pc_profile_start(NULL, &p) || (heavy(), pc_profile_stop(p)); }
	EOF
	cat >CMakeLists.txt <<-EOF
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		find_package(pcclient 0.1 REQUIRED)
		foreach(library pcclient pcclient_static)
			add_executable(\${library} user.c)
			target_link_libraries(\${library} pcclient::\${library})
		endforeach()
	EOF
	cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
	cmake --build build
	PATH=$PWD/prefix/bin:$PATH
	start_pcd
	takes_profile() {
		alice "$1"
		pcctl report --json pc-profile-*.pb.gz >out
		holds out '.functions[0].name == "heavy"'
		rm pc-profile-*.pb.gz
	}
	takes_profile build/pcclient

	# The static library needs neither the shared one nor its module.
	rm -r "${library%/*}"/{libpcclient.so*,pcclient}
	takes_profile build/pcclient_static
	read -ra flags < <(PKG_CONFIG_PATH=${library%/*}/pkgconfig pkg-config --static --cflags --libs pcclient)
	cc user.c "${flags[@]}"
	takes_profile ./a.out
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
	exported=$(nm -D --defined-only "$library" | awk '$2 == "T" && !/PRIVATE/ { sub(/@.*/, "", $3); print $3 }' | sort)
	declared=$(cc -E -P prefix/include/pcclient.h | grep -oE '\bpc_[a-z_]+\(' | tr -d '(' | sort -u)
	[ "$exported" = "$declared" ]
	run -1 sh -c 'ldd "$0" | grep -E "libevent|libpfm|libsystemd|libdw|libelf|libz"' "$library"
}

@test "a PAPI program builds through pkg-config, in C, C++ and Fortran, beside real PAPI" {
	install_here
	[ ! -e prefix/include/papi.h ]
	read -ra flags < <(pkg-config --cflags --libs pcclient-papi)
	echo '#include <papi.h>
		#include <sde_lib.h>
		int main(void) { return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT; }' >user.c
	cc -std=c99 -Wall -Wextra -Wstrict-prototypes -Wpedantic -Werror user.c "${flags[@]}"
	c++ -x c++ -Wall -Wextra -Wpedantic -Werror user.c "${flags[@]}"
	./a.out

	for form in 77:f 90:f90; do
		printf '      %s\n' 'implicit none' "include 'f${form%:*}papi.h'" \
			'print *, PAPI_TOT_CYC - PAPI_L1_DCM' end >"user.${form#*:}"
		gfortran "user.${form#*:}" "${flags[@]}"
		[ "$(./a.out | xargs)" = 59 ]
	done

	gfortran "$BATS_TEST_DIRNAME/papi.F" "${flags[@]}"
	start_pcd
	read -r faults name < <(alice env PAPI_EVENTS=perf::PAGE-FAULTS ./a.out)
	between "$faults" $((409600 / $(getconf PAGESIZE))) 1000
	[ "$name" = PAPI_L1_DCM ]
	holds papi_hl_output/rank_000000.json '.threads."0".regions."0".name == "fill"'
}

@test "a program for gperftools builds through pkg-config, and is told when there is no daemon" {
	install_here
	read -ra flags < <(pkg-config --cflags --libs pcclient-profiler)
	echo '#include <gperftools/profiler.h>
		int main(void) { int ok = ProfilerStart("out"); ProfilerFlush(); ProfilerStop(); return !ok; }' >user.c
	cc -std=c99 -Wall -Wextra -Wstrict-prototypes -Wpedantic -Werror user.c "${flags[@]}"
	refuses 1 "no pcd at" alice ./a.out
	start_pcd
	alice ./a.out
	pcctl report out | grep -q ' 0 lost'
}

@test "a program for LIKWID builds through pkg-config, in C99 and Fortran, beside real LIKWID" {
	install_here
	[ ! -e prefix/include/likwid.h ]
	read -ra flags < <(pkg-config --cflags --libs pcclient-likwid)
	echo '#include <likwid.h>
		int main(void) { LIKWID_MARKER_START("a b"); return LIKWID_MARKER_STOP("a b"); }' >user.c
	cc -std=c99 -Wall -Wextra -Wstrict-prototypes -Wpedantic -Werror -DLIKWID_PERFMON user.c "${flags[@]}"
	start_pcd
	marked=./a.out stat_marked
	region_holds out 'a b' '.calls == 1'

	printf '%s\n' 'use likwid' 'character(8) :: tag = "a b"' 'double precision :: events(4), time' \
		'integer :: n = 4, calls' 'call likwid_markerInit()' 'call likwid_markerStartRegion(tag)' \
		'call likwid_markerStopRegion("a b")' 'call likwid_markerGetRegion(tag, n, events, time, calls)' \
		'call likwid_markerClose()' 'if (n /= 1 .or. calls /= 1) stop 1' end >user.f90
	gfortran -Wall -Werror "$(pkg-config --variable=fortran_module pcclient-likwid)" user.f90 "${flags[@]}"
	marked=./a.out stat_marked
	region_holds out 'a b' '.calls == 1'
}

@test "the C++ guard ends its region when an exception passes" {
	install_here
	read -ra flags < <(pkg-config --cflags --libs pcclient)
	c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror "$checkout/examples/guard.cpp" "${flags[@]}"
	start_pcd
	marked=./a.out stat_marked
	region_holds out sum '.calls == 2 and .open == 0'
	region_holds out main '.phase and .calls == 1'
}

@test "the Fortran module's padded names match plain ones" {
	install_here
	read -ra flags < <(pkg-config --libs pcclient)
	gfortran -std=f2018 -Wall -Werror "$(pkg-config --variable=fortran_module pcclient)" \
		"$checkout/examples/stencil.f90" "${flags[@]}"
	run -1 alice ./a.out
	contains "$output" "no pcd at"

	start_pcd
	marked=./a.out run -0 stat_marked
	[[ $output =~ ^[1-9][0-9]*\ ns,\ [1-9][0-9]*\ page\ faults$ ]]
	region_holds out sweep '.calls == 10 and .open == 0'
}

@test "the Python package counts, and its exceptions name the cause" {
	install_here
	export PYTHONPATH=$PWD/prefix/lib/python3/dist-packages
	[ -e "$PYTHONPATH/pcclient/py.typed" ]
	cp "$checkout/examples/primes.py" "$BATS_TEST_DIRNAME/bindings_check.py" .
	run -1 alice python3 -c 'import pcclient; pcclient.CounterSet()'
	contains "$output" "NoDaemonError: no pcd at"

	start_pcd
	marked=python3 run -0 stat_marked primes.py
	contains "$output" "168 9592 primes"
	region_holds out sieve '.calls == 2'
	marked=python3 stat_marked bindings_check.py
	region_faults out größe 1000 100
}
