# The names, files and lines that a profile gives to code.
load helpers
load profile_helpers

SOURCES=$BATS_TEST_DIRNAME/profile_names
# Above the kernel's limit, so no process has it.
ENDED=$((5000000 + $$))

pprof() {
	(cd / && GOCACHE=$folder/go go tool pprof "$@" "$folder/profile")
}

# Writes "frames": a line for each location, with its frames as NAME FILE:LINE, innermost first.
list_frames() {
	pprof -raw | sed -n '/^Locations/,/^Mappings/p' | sed -E '1d; $d; s/ s=[0-9]+.*//; s/ :0$//' |
		awk '{ if (sub(/^ *[0-9]+: 0x[0-9a-f]+ M=1 /, "")) printf "\n"; else sub(/^ */, " < ") } { printf "%s", $0 }
			END { print "" }' | sed "1d; s|$folder/||g" >frames
}

# describe FILE [SECTION]: lists the frames of each byte of its code.
describe() {
	local offset size

	read -r offset size < <(readelf -SW "$1" | sed 's/.*\] //' | awk -v name="${2:-.text}" '$1 == name { print $4, $5 }')
	# shellcheck disable=SC2046
	profile-offsets profile "$folder/$1" 1 $(seq $((0x$offset)) $((0x$offset + 0x$size - 1)))
	list_frames
}

has_frames() {
	grep -qxF "$1" frames || fail "no '$1' in: $(uniq frames)"
}

# at FILE COMMENT: "src/FILE:LINE", of the line that ends with that comment.
at() {
	echo "src/$1:$(grep -nE "(/\* $2 \*/|! $2)$" "$SOURCES/$1" | cut -d: -f1)"
}

# build COMPILER FILE [OPTION]...: into lib.so, by a relative path.
build() {
	mkdir -p src && cp "$SOURCES/$2" src
	"$1" -O2 -g -fopenmp -fPIC -shared "${@:3}" "src/$2" -o lib.so
}

# Prints the notes, and then the name at each offset, with the map of $ENDED.
jit_names() {
	timeout 30 setpriv "--reuid=$ALICE" "--regid=$ALICE" --clear-groups profile-offsets profile //anon "${pid:-$ENDED}" "$@"
	pcctl report --json profile | jq -r '.notes[]'
	list_frames
	cat frames
}

# plugin FILE FUNCTION [COMPILER OPTION]...: a library whose run() spends its time in that function.
plugin() {
	echo "namespace ns { template <class T> static void $2(T n) { for (volatile T i = 0; i < n; i = i + 1); } }
		extern \"C\" void run() { ns::$2(50000000L); }" | c++ -x c++ -shared -fPIC -o "$1" "${@:3}" -
}

@test "names: dlopen at one address, C++, a debug file, and stripped, replaced or deleted files" {
	start_pcd
	plugin one.so first
	plugin split.so apart -g
	objcopy --only-keep-debug split.so split.debug
	objcopy --strip-all --add-gnu-debuglink=split.debug split.so
	plugin bare.so hidden -s
	plugin deleted.so lost
	plugin replaced.so old
	plugin new.so newer
	chown "$ALICE" replaced.so
	record -- sh -c "$SAMPLED $(printf 'plugin ./%s.so ' one split bare deleted replaced)
		rm -f deleted.so; sleep 0.05; cat new.so >replaced.so"
	report profile
	between "$(share 'void ns::first<long>(long)')" 5 50
	between "$(share 'void ns::apart<long>(long)')" 5 50
	holds out '[.functions[] | select((.name | test("^bare.so[+]0x[0-9a-f]+$")) and .self_share > 0.05)] | length == 1'
	between "$(share '[deleted.so]')" 5 50
	between "$(share '[replaced.so]')" 5 50
	holds out '([.notes[] | select(test("gone or changed"))] | length == 2) and all(.functions[]; .name | test("newer") | not)'
}

@test "gcc's inlined functions have lines and whole names, and a called copy has the same name" {
	local file=inlined.cpp

	for options in -gdwarf-5 -gdwarf-4 -flto -gsplit-dwarf -gz; do
		build c++ $file $options
		describe lib.so
		has_frames "grid::both(int) $(at $file both)"
		has_frames "grid::both(int) $(at $file both) < grid::solve(int) $(at $file 'calls both')"
		grep -E "^grid::\(anonymous namespace\)::cell::touch $(at $file touch) < grid::solve::\{lambda at line [0-9]+\}::operator\(\) $(at $file step) < grid::solve\(int\) $(at $file 'calls step')$" frames
		has_frames "grid::sweep(int)::{OpenMP #0} $(at $file 'first body')"
		has_frames "grid::sweep(int)::{OpenMP #1} $(at $file 'second body')"
	done

	id=$(readelf -n lib.so | awk '/Build ID/ { print $3 }')
	rm lib.so
	contains "$(pprof -raw)" "lib.so $id [FN][FL][LN][IN]"
	contains "$(pprof -top)" ' grid::solve(int)'
	pprof -list 'grid::solve\(' >listing
	contains "$(pprof -raw)" "$(at $file 'calls both') s=$(at $file solve | cut -d: -f2)(_ZN4grid5solveEi)"
	grep -E '^ +[.0-9]+ +[0-9]+ +[0-9]+:.*calls both' listing
}

@test "clang's inlined functions have lines, and its OpenMP bodies are named after their function" {
	local file=inlined.cpp first second

	command -v "$PCD_CLANG" || skip "no clang"
	first=$(at $file 'first body') second=$(at $file 'second body')
	for options in -gdwarf-5 -gdwarf-4; do
		build "$PCD_CLANG" $file $options
		describe lib.so
		has_frames "grid::both(int) $(at $file both) < grid::solve(int) $(at $file 'calls both')"
		has_frames "grid::sweep(int)::{OpenMP at line $((${first#*:} - 1))} $first"
		has_frames "grid::sweep(int)::{OpenMP at line $((${second#*:} - 1))} $second"
		run -1 grep omp_outlined frames
	done
}

@test "Fortran's procedures and OpenMP bodies have the names of the source" {
	build gfortran grid.f90
	describe lib.so
	has_frames "grid::relax::{OpenMP #0} $(at grid.f90 body)"
	has_frames "outside $(at grid.f90 outside)"
}

@test "a symbol without a size ends at the next function, and code without one is grouped by unwind tables" {
	cat >code.s <<-'END'
		.text
		.globl label
		label: .cfi_startproc; .skip 16; .cfi_endproc
		.cfi_startproc; .skip 20; .cfi_endproc
		.cfi_startproc; .skip 24; .cfi_endproc
		.skip 28
		.globl sized, inner, last
		.type sized, %function
		sized: .skip 16
		inner: .skip 16
		.size sized, 32
		last: .skip 36
	END
	cc -shared -nostdlib -s code.s -o lib.so
	describe lib.so
	[ "$(uniq -c frames | sed -E 's/0x[0-9a-f]+/START/' | xargs)" = \
		"16 label 20 lib.so+START 24 lib.so+START 28 [lib.so] 32 sized 36 last" ]
}

# has_stubs COMPILER SECTION [OPTION]...
has_stubs() {
	echo 'long labs(long); int puts(const char *);
		static int one(void) { return 1; }
		static void *pick(void) { return one; }
		static int own(void) __attribute__((ifunc("pick")));
		int main(int count, char **words) { return labs(count) + puts(*words) + own(); }' |
		"$1" -fno-builtin -w "${@:3}" -x c - -o program 2>/dev/null
	describe program "$2"
	has_frames labs@plt && has_frames puts@plt && has_frames own@plt
	[ "$(grep -c labs@plt frames)" = "$(grep -c puts@plt frames)" ]
}

@test "PLT stubs of x86-64 are named" {
	[ "$(uname -m)" = x86_64 ] || skip "not x86-64"
	has_stubs cc .plt
	has_stubs cc .plt -no-pie -Wl,-z,now
	has_stubs cc .plt.sec -fcf-protection -Wl,-z,ibtplt
	describe program .plt.got
	has_frames __cxa_finalize@plt
}

@test "PLT stubs of arm64 are named, also with BTI and pointer authentication" {
	command -v aarch64-linux-gnu-gcc || skip "no compiler for arm64"
	has_stubs aarch64-linux-gnu-gcc .plt
	has_stubs aarch64-linux-gnu-gcc .plt -no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt
}

@test "time in the vDSO has the name of the call" {
	start_pcd
	echo '#include <time.h>
		int main(void) { struct timespec now; for (int i = 0; i < 5000000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now); }' |
		cc -O2 -x c - -o program
	record -F 4000 ./program
	report profile
	holds out '[.functions[] | select(.file == "[vdso]").name] | any(test("^__(vdso|kernel)_clock_gettime$")) and all(test("0x") | not)'
}

@test "JIT code has the names of its own process's map, also if it was there before the profile" {
	start_pcd
	cc "$SOURCES/jit.c" -o jit
	record ./jit >maps
	xargs rm <maps
	report profile
	between "$(share "parent's loop")" 10 90
	between "$(share "child's loop")" 10 90

	spawn "$ALICE" ./jit end >running
	eventually test -s running
	record -p "$pid" -- sleep 0.5
	xargs rm <running
	report profile
	between "$(share "parent's loop")" 90 100
}

@test "in a JIT's map, later lines override earlier ones, and names stay text" {
	local map=/tmp/perf-$ENDED.map

	printf '%b' '\xef\xbb\xbf1000 100 old\r\n\nnonsense\n0x1010\t0X10  void New.run<T>(int) \r\n' \
		'2000 ffffffffffffffff wraps\n3000 10\n40A0 1 <b>\xff' | alice tee $map >/dev/null
	run jit_names 0x100f 0x1010 0x1020 0x1100 0x2000 0x3000 0x40a0
	rm $map
	[ "${lines[*]}" = 'old void New.run<T>(int) old [anon] [anon] [anon] <b>\xff' ]
	contains "$(pprof -top)" 'void New.run<T>(int)'
}

@test "a JIT's map is refused unless it is the user's own regular file, and recent" {
	local map=/tmp/perf-$ENDED.map

	is_refused() {
		run jit_names 0x1000
		rm -f "$map"
		contains "${lines[0]}" "$map $1" && [ "${lines[1]}" = '[anon]' ]
	}
	echo '1000 10 name' | alice tee good >/dev/null
	is_refused "does not exist"
	bob cp good $map
	is_refused "belongs to another user"
	alice ln -s "$folder/good" $map
	is_refused "is a symbolic link"
	alice mkfifo $map
	is_refused "is not a regular file"
	alice truncate -s 257M $map
	is_refused "is larger than 256 MiB"
	alice cp good $map && touch -d '1 minute ago' $map
	is_refused "is older than the process"

	spawn_waiting "$ALICE"
	map=/tmp/perf-$pid.map
	alice cp good "$map" && touch -d '1 minute ago' "$map"
	is_refused "is older than the process"
}

@test "root takes the map of a running process from its owner, in its own /tmp and with its own pid" {
	unshare --pid --fork --mount --kill-child sh -c "mount -t tmpfs tmp /tmp && echo '1000 10 inside' >/tmp/perf-1.map &&
		chown $ALICE /tmp/perf-1.map && exec setpriv --reuid=$ALICE --pdeathsig keep sleep 60" 3>&- &
	spawned+=($!)
	eventually pgrep -xP $! sleep
	profile-offsets profile //anon "$(pgrep -xP $! sleep)" 0x1000
	list_frames
	has_frames inside
}

@test "a program can end its profile on a thread with a small stack" {
	start_pcd
	alice "$SAMPLED" start profile time 100000000 stop-on-small-stack -
	pprof -top -lines | grep -E ' heavy .*sampled.c:[0-9]+'
}
