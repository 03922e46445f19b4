# Regions with no edits: --regions with the real runtimes, and LIKWID's markers.
load helpers

SOURCES=$BATS_TEST_DIRNAME/auto_regions
LIBCLIENT=$BATS_TEST_DIRNAME/../../libclient
export OMP_WAIT_POLICY=passive OMP_CANCELLATION=true

setup_file() {
	BUILT=$(mktemp -d /tmp/pcd-test.XXXXXX)
	export BUILT
	chmod 755 "$BUILT"
	c++ -O2 -g -fopenmp "$SOURCES/openmp.cpp" -o "$BUILT/gcc"
}

teardown_file() {
	rm -rf "$BUILT"
}

needs() {
	command -v "$1" >/dev/null || skip "no $1"
}

# Builds $BUILT/clang, once.
with_libomp() {
	needs "$PCD_CLANG"
	[ -e "$BUILT/clang" ] ||
		"$PCD_CLANG" --driver-mode=g++ -O2 -g -fopenmp "$SOURCES/openmp.cpp" -o "$BUILT/clang"
}

# stat_regions LIST COMMAND...: page faults, into "out". A sanitized library fits no plain program.
stat_regions() {
	HOME=$PWD alice "$PLAIN/bin/pcctl" stat --regions "$1" -e "${events:-page-faults}" --json -o out -- "${@:2}"
}

# at FILE COMMENT: "(FILE:LINE)", of the line that ends with that comment.
at() {
	echo "($1:$(grep -nE "(/\* $2 \*/|! $2)$" "$SOURCES/$1" | cut -d: -f1))"
}

# parallel FUNCTION COMMENT
parallel() {
	echo "omp parallel in $1 $(at openmp.cpp "$2")"
}

has_no_loose_ends() {
	holds out '[.regions[] | .open + (.abandoned // 0)] | add == 0'
	holds out 'has("unmatched_ends") or has("dropped") | not'
}

has_relaxed() {
	local name

	name=$(parallel 'grid::mesh<long>::relax' relax)
	region_faults out "$name" 2000
	region_holds out "$name" '.calls == 4 and ([.threads[].counts[0].value / 100 | floor] | sort) == [2, 4, 6, 8]'
}

check_shares() {
	stat_regions openmp "$1" relax
	has_relaxed
	holds out '.regions | length == 1'
}

check_waits() {
	local inner closing

	inner=$(parallel waits 'inner wait') closing=$(parallel waits 'closing wait')
	stat_regions openmp "$1" waits
	region_holds out "$inner/omp barrier" '.calls == 2 and .wall_max_ns > 1e8'
	region_holds out "$closing" '.calls == 2 and .wall_max_ns - .wall_min_ns > 1e8'
	run ! region out "$closing/omp barrier"
}

check_tasks() {
	local name

	stat_regions openmp "$1" tasks
	region_faults out "$(parallel tasks 'tasks at the end')" 2000 200
	name=$(parallel tasks 'tasks at a barrier')
	region_faults out "$name" 2000 200
	region_faults out "$name/omp barrier" 0 150
	has_no_loose_ends
}

# The workers of an inner team may be shown under the outer region, or beside it.
check_nesting() {
	local outer

	outer=$(parallel nests outer)
	stat_regions openmp "$1" nests
	holds out "[.regions[] | select(.name == \"$(parallel nests inner)\").calls] | add == 4"
	region_holds out "$outer/$(parallel nests serialized)" '.calls == 2'
	region_holds out "$outer/omp barrier" '.calls == 2'
	region_faults out "$(parallel nests alone)" 100
	has_no_loose_ends
}

check_harmless() {
	"$1" constructs
	run -0 stat_regions openmp "$1" constructs
	[ -z "$output" ]
	holds out '[.regions[] | select(.name | startswith("omp parallel in constructs"))] | length == 7'
	has_no_loose_ends
	stat_regions openmp "$1" clauses
	stat_regions openmp "$1" forks
	region_faults out "$(parallel forks forked)" 200 80
}

@test "under libgomp, each thread's share of a parallel region is counted, and its waits apart" {
	start_pcd
	for check in shares waits tasks nesting harmless; do
		"check_$check" "$BUILT/gcc"
	done
}

@test "under LLVM's libomp too" {
	with_libomp
	start_pcd
	for check in shares waits tasks nesting harmless; do
		"check_$check" "$BUILT/clang"
	done
}

@test "gcc's code on LLVM's runtime is counted once, and the user's OMPT tool still runs" {
	with_libomp
	echo '#include <stdio.h>
		void *ompt_start_tool(void) { puts("tool"); return NULL; }' | cc -shared -fPIC -x c - -o tool.so
	start_pcd
	libomp=$(ldd "$BUILT/clang" | awk '/libomp/ { print $3 }')
	check_shares_with() {
		LD_PRELOAD=$libomp OMP_TOOL_LIBRARIES=$PWD/tool.so run -0 stat_regions openmp "$BUILT/gcc" "$1"
		[ "$output" = tool ]
	}
	check_shares_with relax
	has_relaxed
	check_shares_with nests
	region_holds out "$(parallel nests outer)/omp barrier" '.calls == 2'
	region_holds out "$(parallel nests alone)" '.calls == 1'
	has_no_loose_ends
}

@test "a name makes do with symbols or with an offset, and debug files are sought only locally" {
	start_pcd
	objcopy --only-keep-debug "$BUILT/gcc" program.debug
	objcopy --strip-debug "$BUILT/gcc" program
	stat_regions openmp env DEBUGINFOD_URLS="file://$PWD" LD_DEBUG=files ./program relax 2>loaded
	grep -q libdw.so loaded
	run ! grep libdebuginfod loaded
	offset=$(nm program | awk '/relax.*_omp_fn.[0-9]+$/ { sub(/^0+/, "", $1); print $1 }')
	region_faults out "omp parallel in grid::mesh<long>::relax (program+0x$offset)" 2000

	strip program
	stat_regions openmp ./program relax
	region_faults out "omp parallel in program+0x$offset" 2000

	objcopy --add-gnu-debuglink=program.debug program
	stat_regions openmp ./program relax
	has_relaxed
}

@test "naming leaves the program no descriptor, and spares a small stack" {
	cat >small.c <<-'EOF'
		#include <omp.h>
		#include <stdlib.h>
		int main(void) {
		#pragma omp parallel num_threads(2)
			if (omp_get_thread_num()) {
		#pragma omp parallel
				__asm__("");
			}
			return system("ls -l /proc/$PPID/fd");
		}
	EOF
	cc -g -fopenmp small.c
	objcopy --only-keep-debug a.out a.out.debug
	objcopy --strip-debug --add-gnu-debuglink=a.out.debug a.out
	start_pcd
	OMP_STACKSIZE=64K run -0 stat_regions openmp ./a.out
	[[ $output == *perf_event* && $output != *a.out* ]]
	holds out '.regions[1].path | join("/") |
		test("^omp parallel in main \\(small.c:4\\)/omp parallel in a.out\\+0x")'
}

@test "a long name loses the end of its function, and keeps its line" {
	name=$(printf 'f%.0s' {1..300})
	printf 'void %s(void) {\n#pragma omp parallel\n__asm__("");\n}\nint main(void) { %s(); }\n' "$name" "$name" >long.c
	cc -g -fopenmp long.c
	start_pcd
	stat_regions openmp ./a.out
	holds out '.regions[0].name | length == 255 and test("^omp parallel in f+\\.\\.\\. \\(long.c:2\\)$")'
}

@test "libraries from dlopen() keep their own runtimes, even in a constructor" {
	c++ -O1 -g -fopenmp -shared -fPIC "$SOURCES/openmp.cpp" -o first.so
	# As Python's packages do, the second brings a copy of libgomp under another name.
	sed 's/libgomp\.so\.1/libgomq.so.1/g' first.so >second.so
	sed 's/libgomp\.so\.1/libgomq.so.1/g' "$(cc -print-file-name=libgomp.so.1)" >libgomq.so.1
	start_pcd
	stat_regions openmp env LD_LIBRARY_PATH=. timeout 30 python3 -c 'import ctypes, os
first = ctypes.CDLL("./first.so", os.RTLD_LOCAL)
os.environ["EARLY"] = "nests"
second = ctypes.CDLL("./second.so", os.RTLD_GLOBAL)
exit(first.run(b"relax") or first.run(b"constructs") or second.run(b"constructs"))'
	has_relaxed
	region_holds out "$(parallel nests outer)/omp barrier" '.calls == 2'

	# A runtime in the global scope serves a later library, in place of its own.
	for scope in GLOBAL LOCAL; do
		stat_regions openmp env LD_LIBRARY_PATH=. timeout 30 python3 -c "import ctypes, os
ctypes.CDLL('./first.so', os.RTLD_$scope)
exit(ctypes.CDLL('./second.so').run(b'relax'))"
		has_relaxed
	done
}

@test "a wrapper touches no word after its caller's arguments" {
	for name in MPI_Barrier mpi_send_ __kmpc_omp_task_alloc __kmpc_reduce; do
		echo "void $name(void (*function)(void)) { function(); }"
	done | cc -shared -fPIC -Wl,--hash-style=sysv -x c - -o stubs.so
	cc -D_GNU_SOURCE "$SOURCES/stack_end.c" -Wl,--no-as-needed -lgomp ./stubs.so
	start_pcd
	stat_regions all ./a.out openmp
	holds out '[.regions[].calls] == [1]'
	stat_regions all ./a.out stubs
	holds out '[.regions[].calls] == [1, 1]'
}

@test "each MPI wrapper has as many arguments as mpi.h gives its call" {
	needs mpicc.mpich
	mpicc.mpich -fsyntax-only -I"$LIBCLIENT/.." -D_GNU_SOURCE -w -x c - <<-'EOF'
		#include <mpi.h>
		#include "libclient/interpose/words.h"
		void check(PC_WORDS(14)) {
		#define CALL(name, lower_name, count, fortran_count) MPI_##name(PC_PASS_WORDS(count));
		#include "libclient/mpi/calls.h"
		}
	EOF
}

@test "a constructor's worker calls into other libraries while the loader is locked" {
	cat >inner.c <<-'EOF'
		int MPI_Barrier(int);
		void inner(void) {
		#pragma omp parallel
			MPI_Barrier(0);
		#pragma omp task
			__asm__("");
		}
	EOF
	cat >plugin.c <<-'EOF'
		#include <omp.h>
		void inner(void), MPI_Init(int *, char ***);
		__attribute__((constructor)) static void start(void) {
			MPI_Init(0, 0);
		#pragma omp parallel num_threads(2)
			if (omp_get_thread_num())
				inner();
		}
	EOF
	echo 'void MPI_Init(void) {} void MPI_Barrier(void) {}' | cc -shared -fPIC -x c - -o mpi.so
	cp mpi.so other-mpi.so
	cc -g -fopenmp -shared -fPIC inner.c ./mpi.so -o inner.so
	cc -g -fopenmp -shared -fPIC plugin.c ./inner.so ./mpi.so -o plugin.so
	start_pcd
	# Only the worker has the stack for naming. The second MPI makes it choose between two.
	OMP_STACKSIZE=4M stat_regions all timeout 30 prlimit --stack=400000 python3 -c 'import ctypes
ctypes.CDLL("./other-mpi.so")
ctypes.CDLL("./plugin.so")'
	holds out '[.regions[] | select(.name | test("^(omp parallel|MPI_Barrier) in inner \\(inner.c")).calls] == [1, 1]'
}

@test "a program that probes for a runtime and has none runs serially, or is told the remedy" {
	cat >probe.c <<-'EOF'
		#include <stdio.h>
		#include <stdlib.h>
		__attribute__((weak)) void GOMP_parallel(), GOMP_barrier(), GOMP_task(), __kmpc_fork_call(), MPI_Init();
		static void work(char *text) { if (GOMP_barrier) GOMP_barrier(); puts(text); }
		static void share(int *thread, int *member, char *text) { work(text + *thread + *member); }
		int main(int argc, char **argv) {
			GOMP_parallel ? GOMP_parallel(work, "a", 2, 0) : work("a");
			GOMP_task ? GOMP_task(work, "b", NULL, 2L, 1L, 1, 0) : work("b");
			__kmpc_fork_call ? __kmpc_fork_call(NULL, 1, share, "c") : work("c");
			if (MPI_Init)
				MPI_Init(&argc, &argv);
		}
	EOF
	cc -fPIC probe.c
	start_pcd
	run -0 stat_regions openmp ./a.out
	[ "$output" = "$(./a.out)" ]
	run -127 stat_regions mpi ./a.out
	contains "$output" "a.out calls MPI_Init, which only pcctl's adapter for regions defines; give pcctl --regions none"
}

@test "analyze leaves PAPI's regions as they are alone, whichever comes first" {
	cat >papi.c <<-'EOF'
		#include "faults.h"
		int PAPI_hl_region_begin(const char *), PAPI_hl_region_end(const char *);
		static void work(void) {
		#pragma omp parallel num_threads(1)
			take_faults(300);
		}
		int main(int argc, char **argv) {
			if (argc > 1)
				work();
			PAPI_hl_region_begin("step");
			work();
			return PAPI_hl_region_end("step");
		}
	EOF
	cc -g -fopenmp -I"$SOURCES" papi.c -L"$PLAIN/lib" -Wl,-rpath,"$PLAIN/lib" -lpcclient-papi
	start_pcd
	for order in "" openmp-first; do
		PAPI_OUTPUT_DIRECTORY=papi$order PAPI_EVENTS=perf::PAGE-FAULTS HOME=$PWD \
			alice "$PLAIN/bin/pcctl" analyze -- ./a.out ${order:+"$order"}
		holds "papi$order"/papi_hl_output/*.json '[.threads[].regions[] |
			[.name, (."perf::PAGE-FAULTS" | tonumber / 100 | floor)]] == [["step", 3]]'
	done
	HOME=$PWD alice "$PLAIN/bin/pcctl" analyze --regions openmp -o out.json -- ./a.out
	holds out.json 'any(.regions[]; .name == "omp parallel in work (papi.c:4)")'
}

@test "a library that takes the place of an unloaded one gets its own names" {
	for name in one two; do
		printf 'void %s(void) {\n#pragma omp parallel num_threads(1)\n__asm__("");\n}\n' $name >$name.c
		cc -g -fopenmp -shared -fPIC $name.c -o $name.so
	done
	start_pcd
	stat_regions openmp python3 -c 'import ctypes, _ctypes
ctypes.CDLL("libgomp.so.1")
for name in "one", "two", "one", "two":
    library = ctypes.CDLL(f"./{name}.so")
    library[name]()
    _ctypes.dlclose(library._handle)'
	holds out '[.regions[] | [.name, .calls]] | sort ==
		[["omp parallel in one (one.c:2)", 2], ["omp parallel in two (two.c:2)", 2]]'
}

@test "PC_EVENTS=none keeps calls and wall time, with no counter" {
	start_pcd
	before=$(perf_descriptors)
	PC_EVENTS=' None' PC_METRICS=cpu PC_OUTPUT=out spawn "$ALICE" marked \
		begin-phase all repeat 3 begin a end a "done" ready ready await go end-phase all
	eventually test -s ready
	has_perf_descriptors "$before"
	go_and_wait
	region_holds out a '.calls == 3 and .wall_ns > 0 and .counts == []'
	region_holds out all '.calls == 1 and .wall_ns > 0 and .counts == []'
}

@test "a program with no parallel region loads only the adapters, beside the user's own library" {
	start_pcd
	LD_PRELOAD=libz.so.1 run -0 stat_regions ' MPI, OpenMP none' sh -c 'cat /proc/self/maps'
	[ "$(grep -oE '[^/]+\.so[.0-9]*$' <<<"$output" | sed 's/\.so.*//' | grep -v ^ld- | sort -u | xargs)" = \
		"libc libz regions-mpi regions-openmp" ]
	run -0 stat_regions none env
	[[ $output != *regions-* ]]
}

@test "a program with AddressSanitizer starts, and one that marks regions has both kinds" {
	cat >own.c <<-'EOF'
		#include <pcclient.h>
		int main(void) {
			int r = pc_region_begin("step");
		#pragma omp parallel num_threads(1)
			r |= pc_region_begin("cell") | pc_region_end("cell");
			return r | pc_region_end("step");
		}
	EOF
	cc -g -fopenmp -fsanitize=address -I"$LIBCLIENT/include" own.c -L"$PLAIN/lib" -Wl,-rpath,"$PLAIN/lib" -lpcclient
	start_pcd
	stat_regions all ./a.out
	region_holds out "step/omp parallel in main (own.c:4)/cell" '.calls == 1'
}

@test "a program's own region may begin in one parallel region and end in another" {
	cat >own.c <<-'EOF'
		#include <pcclient.h>
		#include "faults.h"
		int main(void) {
			int r = 0;
		#pragma omp parallel num_threads(2) reduction(| : r)
			r |= pc_region_begin("team");
		#pragma omp parallel num_threads(2)
			take_faults(300);
		#pragma omp parallel num_threads(2) reduction(| : r)
			r |= pc_region_end("team");
			return r;
		}
	EOF
	cc -g -fopenmp -I"$SOURCES" -I"$LIBCLIENT/include" own.c -L"$PLAIN/lib" -Wl,-rpath,"$PLAIN/lib" -lpcclient
	start_pcd
	stat_regions openmp ./a.out
	region_holds out team '.calls == 2'
	region_faults out team 600
	region_faults out "team/omp parallel in main (own.c:7)" 600
	has_no_loose_ends
}

@test "with no daemon, a program runs on after one warning" {
	run -0 alice env LD_PRELOAD="$PLAIN/lib/pcclient/regions-openmp.so" "$BUILT/gcc" constructs
	[ "${#lines[@]}" = 1 ]
	contains "$output" "regions are not counted: no pcd at"
}

@test "a bad list, or a missing adapter, is refused before the command runs" {
	start_pcd
	refuses 125 "--regions does not know 'cuda'; it takes openmp, mpi" pcctl stat --regions mpi,cuda touch ran
	refuses 125 "the list for --regions is empty" pcctl stat --regions ' ,' touch ran
	refuses 125 "pkg-config --cflags --libs pcclient-likwid" pcctl stat --regions likwid touch ran

	mkdir -m 755 'a prefix' 'a prefix/bin'
	cp "$PLAIN/bin/pcctl" 'a prefix/bin'
	refuses 125 "regions-mpi.so: No such file or directory; install" 'a prefix/bin/pcctl' stat --regions mpi touch ran
	[ ! -e ran ]

	cp -dR "$PLAIN/lib" 'a prefix'
	PLAIN='a prefix' check_shares "$BUILT/gcc"
	chmod o+w 'a prefix/lib/pcclient'
	refuses 125 "another user can change" 'a prefix/bin/pcctl' stat --regions mpi true
}

# check_mpi SUFFIX LAUNCHER...
check_mpi() {
	needs "mpicxx.$1"
	"mpicxx.$1" -O2 -g -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -shared -fPIC "$SOURCES/mpi.cpp" -o calls.so
	"mpifort.$1" -O1 -g "$SOURCES/mpi.f90" -o fortran
	start_pcd

	# As mpi4py does, this loads MPI into no global scope.
	stat_regions mpi "${@:2}" python3 -c 'import ctypes; exit(ctypes.CDLL("./calls.so").run())'
	[ "$(cat data)" = ab ]
	region_holds out "MPI_Init in run $(at mpi.cpp init)" '.calls == 2'
	region_holds out "MPI_Allreduce in total $(at mpi.cpp sum)" '.calls == 10'
	region_holds out "MPI_Sendrecv in exchange $(at mpi.cpp swap)" '.calls == 2'
	region_holds out "MPI_Iprobe in run $(at mpi.cpp poll)" '.calls == 3000 and .counts[0].status == "exact"'
	region_holds out "MPI_Init in run $(at mpi.cpp init)" '.counts[0] | .status == "exact" and .value > 0'
	region_holds out "MPI_File_write_at_all in run $(at mpi.cpp write)" '.calls == 2'
	region_holds out "MPI_Finalize in run $(at mpi.cpp finalize)" '.calls == 2'
	holds out '[.regions[].path | length] == [range(9) | 1]'

	# These events take a read(), which polls soon stop making.
	events=page-faults,alignment-faults stat_regions mpi "${@:2}" \
		python3 -c 'import ctypes; exit(ctypes.CDLL("./calls.so").run())'
	region_holds out "MPI_Iprobe in run $(at mpi.cpp poll)" '.calls == 3000 and
		(.counts[0] | .status == "partial" and (.reason | test("only its first calls")))'

	HOME=$PWD alice "${@:2}" sh -c 'exec "$0" stat --regions mpi -e page-faults --json -o rank$$.json ./fortran' \
		"$PLAIN/bin/pcctl"
	pcctl report --json rank*.json >out
	region_holds out "MPI_Init in ranks $(at mpi.f90 init)" '.calls == 2'
	region_holds out "MPI_Allreduce in halo::with_module $(at mpi.f90 module)" '.calls == 2'
	region_holds out "MPI_Barrier in with_header $(at mpi.f90 header)" '.calls == 2'
	region_holds out "MPI_Allreduce in ranks $(at mpi.f90 f08)" '.calls == 2'
	holds out '[.regions[].path | length] == [range(5) | 1]'
}

@test "Open MPI's calls are counted once, from C and from each Fortran binding" {
	check_mpi openmpi mpirun.openmpi -n 2 --oversubscribe --mca plm isolated --mca pml ob1 \
		--mca btl self,vader --mca oob_tcp_if_include lo
}

@test "MPICH's too" {
	UCX_TLS=self,sm check_mpi mpich mpirun.mpich -launcher fork -hosts 127.0.0.1 -n 2
}

@test "Kokkos kernels are named by label and call site, unless the user has a tool" {
	[ -e /usr/include/trilinos/Kokkos_Core.hpp ] || skip "no Kokkos"
	c++ -O1 -g -I/usr/include/trilinos "$SOURCES/kokkos.cpp" -ltrilinos_kokkoscore
	start_pcd
	stat_regions kokkos ./a.out
	region_faults out "time step/kokkos for touch in step $(at kokkos.cpp first)" 600
	region_faults out "time step/kokkos for touch in step $(at kokkos.cpp second)" 1000
	region_holds out "time step/kokkos reduce sum in step $(at kokkos.cpp sum)" '.calls == 2'
	region_holds out "time step/kokkos scan step()::{lambda(int, long&, bool)#3} in step $(at kokkos.cpp scan)" '.calls == 2'

	strip --strip-debug a.out
	stat_regions kokkos ./a.out
	holds out '[.regions[].name | select(test("^kokkos for touch in step \\(a.out\\+0x"))] | length == 2'

	echo '#include <stdio.h>
		void kokkosp_pop_profile_region(void) { puts("own tool"); }' | cc -shared -fPIC -x c - -o tool.so
	KOKKOS_PROFILE_LIBRARY=$PWD/tool.so run -0 stat_regions kokkos ./a.out
	contains "$output" "own tool"
	contains "$output" "Kokkos takes one tool and KOKKOS_PROFILE_LIBRARY names"
}

@test "LIKWID's markers count, overlap, are read and are reset" {
	flags=(-fopenmp -Wall -Wextra -Wpedantic -Werror -I"$LIBCLIENT/likwid/include")
	c++ "${flags[@]}" "$SOURCES/likwid.cpp"
	[ "$(./a.out)" = "4 0 0 0" ]

	cc "${flags[@]}" -DLIKWID_PERFMON -x c "$SOURCES/likwid.cpp" -L"$PLAIN/lib" -Wl,-rpath,"$PLAIN/lib" -lpcclient-likwid
	start_pcd
	run -0 stat_regions none ./a.out
	[[ $output =~ ^1\ 3\ 1\ 3[0-3].$ ]]
	region_faults out team 600
	region_faults out warm 300
	region_holds out warm '.calls == 3'
	region_faults out early 300
	region_faults out late 600
	has_no_loose_ends
}
