# The PAPI layer as other people's build systems, headers and binaries meet it.
load helpers

PREFIX=$PLAIN/lib/pcclient-papi
RELEASED=$BATS_TEST_DIRNAME/../samples/papi-1

# on_layer COMMAND...: one that was built for Debian's libpapi.
on_layer() {
	alice env LD_LIBRARY_PATH="$PREFIX/lib" "$@"
}

exported() {
	nm -D --defined-only "$@" | awk 'NF == 3 { sub(/@.*/, "", $3); print $3 }'
}

# line_of FILE LABEL: what follows the label and its colon.
line_of() {
	sed -n "s/^ *$2 *: *//p" "$1" | head -n 1
}

@test "a prefix that was moved serves as PAPI's for flags, papi.pc and CMake" {
	install_here
	mv prefix moved
	export PKG_CONFIG_PATH=${PKG_CONFIG_PATH/\/prefix\//\/moved\/}
	unset LD_LIBRARY_PATH
	root=$(pkg-config --variable=papi_prefix pcclient-papi)
	cat >user.c <<-'EOF'
		#include <papi.h>
		#include <stdlib.h>
		#include <string.h>
		int main(void) {
			int set = PAPI_NULL;
			long long faults;
			PAPI_library_init(PAPI_VER_CURRENT);
			return PAPI_create_eventset(&set) || PAPI_add_named_event(set, "perf::FAULTS") ||
				PAPI_start(set) || !memset(malloc(1 << 20), 1, 1 << 20) ||
				PAPI_stop(set, &faults) || faults < 16 ||
				!strstr(PAPI_get_component_info(0)->description, "pcd");
		}
	EOF
	cat >CMakeLists.txt <<-'EOF'
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		find_path(PAPI_INCLUDE_DIR papi.h HINTS ${PAPI_PREFIX}/include REQUIRED)
		find_library(PAPI_LIBRARY NAMES libpapi.so libpapi.a papi HINTS ${PAPI_PREFIX}/lib REQUIRED)
		add_executable(by-cmake user.c)
		target_include_directories(by-cmake PRIVATE ${PAPI_INCLUDE_DIR})
		target_link_libraries(by-cmake ${PAPI_LIBRARY})
	EOF
	cmake -S . -B . -G Ninja -DPAPI_PREFIX="$root"
	cmake --build .
	cc user.c -I"$root/include" -L"$root/lib" -Wl,-rpath,"$root/lib" -lpapi -lsde -o by-flags
	read -ra flags < <(PKG_CONFIG_PATH=$root/lib/pkgconfig pkg-config --cflags --libs 'papi >= 7')
	cc user.c "${flags[@]}" -o by-pkg-config

	start_pcd
	for program in by-{cmake,flags,pkg-config}; do
		alice "./$program"
	done

	# Whoever asked for the prefix never gets real PAPI, and nobody else gets the prefix.
	run ! sh -c 'readelf -d by-flags | grep -F libpapi'
	[ -z "$(find moved -name pcclient-papi -prune -o -regex '.*/\(libpapi\|libsde\|papi\.\).*' -print)" ]
}

@test "a process that loads the layer under each of its names has one state" {
	cat >user.py <<-EOF
		from ctypes import CDLL
		assert CDLL("$PREFIX/lib/libpapi.so.7.0").PAPI_library_init(7 << 24) == 7 << 24
		for name in "$PLAIN/lib/libpcclient-papi.so.1", "$PREFIX/lib/libsde.so.1":
		    assert CDLL(name).PAPI_is_initialized()
	EOF
	python3 user.py
}

@test "each structure, number and prototype is as in Debian's PAPI" {
	python3 "$BATS_TEST_DIRNAME/papi_layout.py" /usr/include >layout.c
	cc layout.c -o real
	cc layout.c -o ours -I"$PREFIX/include"
	diff <(./real) <(./ours)
	./ours >out
	between "$(wc -l <out)" 700 1000
	grep -x 'PAPI_hw_info_t.totalcpus 20 4 1' out

	# The check itself must notice a change.
	cp -r "$PREFIX/include" changed
	sed -i 's/unsigned attach : 1, attach_must_ptrace/unsigned attach_must_ptrace : 1, attach/' changed/papi.h
	cc layout.c -Ichanged
	run ! cmp -s <(./a.out) out

	for header in fpapi.h f77papi.h f90papi.h; do
		grep -oE 'PAPIF?_\w+' "/usr/include/$header" >real-names
		grep -oE 'PAPIF?_\w+' "$PREFIX/include/$header" >our-names
		run -1 grep -vFxf our-names real-names
	done
}

@test "it exports all that Debian's libpapi and libsde do" {
	exported "$PREFIX/lib/libpapi.so" >ours
	exported "$(cc -print-file-name=libpapi.so)" "$(cc -print-file-name=libsde.so)" >real
	between "$(wc -l <real)" 400 500

	# The first are for those two libraries to call each other. No compiler spells a name as the others.
	sed -i -E -e '/^(sde_ti_|papi_sde_check_overflow_status|papi_sde_set_timer_for_overflow)/d' \
		-e 's/^PAPIF_[a-z].*/\U&/' real
	run -1 grep -vFxf ours real
}

@test "programs built for the released layer, for Debian's PAPI or with mixed headers see the same" {
	# For the linker, this is the released library: its soname, its symbols and their version.
	sed 's/.*/void &(void) {}/' "$RELEASED/symbols" >released.c
	echo 'PCCLIENT_PAPI_1 { global: *; };' >released.map
	cc -shared released.c -Wl,-soname,libpcclient-papi.so.1,--version-script=released.map -o released.so

	facts=$BATS_TEST_DIRNAME/papi_facts.c
	cc "$facts" -o ours -I"$PREFIX/include" -L"$PREFIX/lib" -lpapi
	cc "$facts" -o released -I"$RELEASED" -I"$PREFIX/include" released.so
	cc "$facts" -o debian -lpapi
	cc "$facts" -o real-header -L"$PREFIX/lib" -lpapi
	nm -D released | grep -q PAPI_get_hardware_info@PCCLIENT_PAPI_1

	start_pcd
	on_layer ./ours >expected
	grep -x "hardware->totalcpus $(getconf _NPROCESSORS_ONLN)" expected
	grep -x 'event->units ns' expected
	for program in released debian real-header; do
		on_layer "./$program" | diff expected -
	done
	alice env LD_PRELOAD="$PLAIN/lib/libpcclient-papi.so.1" ./debian | diff expected -

	nm -D "$PREFIX/lib/libpapi.so" | sed -nE 's/.* T (\w+)@+PCCLIENT_PAPI_1$/\1/p' | LC_ALL=C sort |
		diff "$RELEASED/symbols" -
}

@test "Debian's tools describe the machine as lscpu and sysfs do" {
	start_pcd
	on_layer papi_avail >avail
	on_layer papi_mem_info >memory
	on_layer papi_hardware_avail >devices
	LC_ALL=C lscpu >cpu

	[ "$(line_of avail 'Total cores')" = "$(getconf _NPROCESSORS_ONLN)" ]
	[ "$(line_of avail 'NUMA regions')" = "$(line_of cpu 'NUMA node(s)')" ]
	[ "$(line_of avail 'SMT threads per core')" = "$(line_of cpu 'Thread(s) per core')" ]
	if [ "$(uname -m)" = x86_64 ]; then
		[ "$(line_of avail Sockets)" = "$(line_of cpu 'Socket(s)')" ]
		[ "$(line_of avail 'Cores per socket')" = "$(line_of cpu 'Core(s) per socket')" ]
		contains "$(line_of avail 'Vendor string and code')" "$(line_of cpu 'Vendor ID') ("
		[ "$(line_of devices Name)" = "$(line_of cpu 'Model name')" ]
		for file in avail devices; do
			contains "$(line_of $file CPUID)" " $(line_of cpu 'CPU family')/$(line_of cpu Model)/$(line_of cpu Stepping)"
		done
	fi
	within "$(line_of devices 'Numa Node 0 Memory' | tr -d MB)" 5 \
		"$(awk '/MemTotal/ { print $4 / 1024 }' /sys/devices/system/node/node0/meminfo)"

	for cache in /sys/devices/system/cpu/cpu0/cache/index*; do
		[ -e "$cache/size" ] || continue
		level=$(<"$cache/level") size=$(tr -d K <"$cache/size") line=$(<"$cache/coherency_line_size")
		count=$((size * 1024 / line)) ways=$(<"$cache/ways_of_associativity")
		contains "$(xargs <memory)" "L$level $(<"$cache/type") Cache: Total size: $size KB Line size: $line B Number of Lines: $count Associativity: $ways"
		grep "^L$level.* ${size}KB/${line}B/$count/$ways$" devices
	done
}

@test "Debian's tools list and count what pcctl does, and leave no refusal in the log" {
	start_pcd
	alice pcctl events --all --json >offered
	on_layer papi_avail >presets
	on_layer papi_native_avail --check >natives
	on_layer papi_component_avail >components

	[ "$(awk '$3 == "Yes" { print $1 }' presets | sort)" = \
		"$(jq -r '.events[] | select(.available and (.name | startswith("PAPI_"))) | .name' offered | sort)" ]
	listed=$(line_of natives 'Total events reported')
	holds offered "[.events[] | select(.available and (.kind | IN(\"software\", \"hardware\", \"cache\", \"native\"))) |
		.name] | unique | length == $listed"
	grep "Native: $listed, Preset: $(awk '$3 == "Yes"' presets | wc -l)," components
	run ! grep '<NA>' natives
	on_layer papi_avail --ins | grep ^PAPI_L1_ICM
	on_layer papi_xml_event_info >events.xml
	python3 -c 'import xml.etree.ElementTree as tree; tree.parse("events.xml")'
	grep -q 'name="perf::PAGE-FAULTS"' events.xml
	on_layer papi_decode | grep -q ^PAPI_TOT_INS,NOT_DERIVED,
	run ! grep refused pcd.log
	on_layer papi_event_chooser NATIVE perf::TASK-CLOCK | grep -q ^perf::PAGE-FAULTS

	# The tool counts a loop, which is a part of its run.
	alice pcctl stat -e task-clock --json -o whole -- env LD_LIBRARY_PATH="$PREFIX/lib" \
		papi_command_line perf::TASK-CLOCK >counted
	between "$(line_of counted perf::TASK-CLOCK | tr -dc 0-9)" 1e6 "$(value whole task-clock)"
}

@test "a library's events are listed through its hook, and C++ and Fortran have their calls" {
	cat >hook.cpp <<-'EOF'
		#include <sde_lib.hpp>
		extern "C" papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *calls) {
			static long long level;
			calls->create_recorder(calls->init("C"), "waits", 4, papi_sde_compare_int, nullptr);
			papi_sde::PapiSde library("Plus");
			library.register_counter("level", PAPI_SDE_INSTANT, level);
			++*library.create_counter("steps", PAPI_SDE_DELTA);
			library.create_counting_set("live")->insert(level, 0);
			library.create_recorder("times", sizeof(level), nullptr)->record(level);
			return nullptr;
		}
	EOF
	c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -shared -fPIC hook.cpp -I"$PREFIX/include" \
		-L"$PREFIX/lib" -lsde -o hook.so
	start_pcd
	[ "$(on_layer papi_native_avail -sde ./hook.so | sed -n 's/^| sde:::\(\S*\).*/\1/p' | xargs)" = \
		"$(echo C::waits{,:CNT,:MIN,:Q1,:MED,:Q3,:MAX} Plus::{level,steps,live,times,times:CNT})" ]

	printf '      %s\n' "include 'f90papi.h'" 'character(200) path, name' 'integer(8) at(6)' \
		'call PAPIF_enum_dev_type(PAPI_DEV_TYPE_ENUM__CPU, it, ir)' \
		'k = PAPI_DEV_ATTR__CPU_UINT_THREAD_COUNT' 'call PAPIF_get_dev_attr(it, 0, k, n, name, ir)' \
		'call PAPIF_get_preload(name, ir)' 'print *, n, trim(name)' >user.f
	printf '%s\n' '      call PAPIF_get_exe_info(path, name, at(1), at(2), at(3),' \
		'     &  at(4), at(5), at(6), ir)' '      print *, trim(name), at(1) < at(2)' '      end' >>user.f
	gfortran -fsecond-underscore user.f -I"$PREFIX/include" -L"$PREFIX/lib" -lpapi -o user
	[ "$(on_layer ./user | xargs)" = "$(getconf _NPROCESSORS_ONLN) LD_PRELOAD user T" ]
}
