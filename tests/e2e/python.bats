#!/usr/bin/env bats
# A Python script runs on where its regions fail, if it has asked for that.
source "$BATS_TEST_DIRNAME/helpers.bash"

checkout=$BATS_TEST_DIRNAME/../..

# script [FIRST LINE] <REST: makes script.py, with the package beside it.
script() {
	cp -r "$checkout/libclient/python/pcclient" .
	chmod -R a+rX pcclient
	export LD_LIBRARY_PATH=$PLAIN/lib PC_EVENTS=page-faults
	unset PC_WARN_ON_FAILURE
	printf 'import pcclient\n%s\n%s\n' "${1:-}" "$(cat)" >script.py
}

marked_script() {
	script "$@" <<-'EOF'
		@pcclient.region("double")
		def double(number):
		    return 2 * number

		with pcclient.phase("main"), pcclient.region("loop"):
		    print(sum(double(number) for number in range(10)))
	EOF
}

# The call would come too late for the import.
hide_library() {
	unset LD_LIBRARY_PATH
	export PC_WARN_ON_FAILURE=1
	! python3 -c 'import ctypes; ctypes.CDLL("libpcclient.so.1")' 2>/dev/null ||
		skip "libpcclient is installed on this machine"
}

python() {
	alice python3 -B -W error "$@"
}

# runs_on OUTPUT PART [ARGUMENT]...: the script finishes, with one line on stderr that has the part.
runs_on() {
	run -0 --separate-stderr python script.py "${@:3}"
	[ "$output" = "$1" ] || fail "it printed: $output"
	contains "$stderr" "$2"
	[ "${#stderr_lines[@]}" = 1 ] || fail "not one line: $stderr"
}

@test "by default, a region raises when there is no daemon" {
	marked_script
	run -1 python script.py
	contains "$output" "NoDaemonError: no pcd at"
	if python -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
		contains "$output" "call pcclient.warn_on_failure() or set PC_WARN_ON_FAILURE=1"
	fi
}

@test "after the call, the library's line is the only sign that there is no daemon" {
	marked_script 'pcclient.warn_on_failure()'
	runs_on 90 "libpcclient: regions are not counted: no pcd at"
}

@test "the variable does the same, however it is spelled" {
	marked_script
	for value in 1 yes TRUE On y ' 1 ' $'true\r'; do
		PC_WARN_ON_FAILURE=$value runs_on 90 "no pcd at"
	done
	for value in '' 0 no FALSE ' off ' perhaps; do
		PC_WARN_ON_FAILURE=$value run -1 python script.py
		contains "$output" NoDaemonError
	done
}

@test "the call overrides the variable, either way" {
	marked_script 'pcclient.warn_on_failure()'
	PC_WARN_ON_FAILURE=0 runs_on 90 "no pcd at"
	marked_script 'pcclient.warn_on_failure(False)'
	PC_WARN_ON_FAILURE=1 run -1 python script.py
	contains "$output" NoDaemonError
}

@test "a wrong event gives one line too" {
	start_pcd
	marked_script 'pcclient.warn_on_failure()'
	PC_EVENTS=page-fautls runs_on 90 page-fautls
	PC_EVENTS='{cs' runs_on 90 "libpcclient: regions are not counted"
}

@test "with a daemon, the script counts and says nothing" {
	start_pcd
	marked_script 'pcclient.warn_on_failure()'
	marked=python3 run -0 stat_marked script.py
	[ "$output" = 90 ]
	region_holds out loop/double '.calls == 10 and .counts[0].status == "exact"'
	region_holds out main '.phase and .calls == 1'
}

@test "with the variable, a script runs on even without the library" {
	marked_script
	hide_library
	runs_on 90 "pcclient: regions are not counted: cannot load libpcclient"
}

@test "the call may come late, in a function, after a module of marked functions was imported" {
	marked_script
	head -n -2 script.py >marked.py
	cat >script.py <<-'EOF'
		import marked
		import pcclient

		def main():
		    pcclient.warn_on_failure()
		    print(marked.double(4))

		main()
	EOF
	runs_on 8 "no pcd at"
}

@test "without the variable, a missing library still fails the import" {
	marked_script
	hide_library
	PC_WARN_ON_FAILURE='' run -0 python -c $'try:\n import pcclient\nexcept OSError as error:\n print("caught", error)'
	contains "$output" "caught libpcclient.so.1"
}

@test "the example runs on, though its counter set raises" {
	script </dev/null
	cp "$checkout/examples/primes.py" script.py
	run -0 python script.py
	contains "$output" $'168 9592 primes\nno counts: no pcd at'
	hide_library
	run -0 python script.py
	contains "$output" "no counts: cannot load libpcclient"
}

@test "the program's own exception passes through, with nothing chained to it" {
	script 'pcclient.warn_on_failure()' <<-'EOF'
		try:
		    with pcclient.phase("main"), pcclient.region("lookup"):
		        {}["key"]
		except KeyError as error:
		    print(repr(error), error.__context__)
	EOF
	runs_on "KeyError('key') None" "no pcd at"
}

@test "regions past a limit are dropped with one line, and those around them still count" {
	start_pcd
	script 'pcclient.warn_on_failure()' <<-'EOF'
		import contextlib
		with contextlib.ExitStack() as regions:
		    for _ in range(1030):
		        regions.enter_context(pcclient.region("deep"))
		print("done")
	EOF
	PC_OUTPUT=out runs_on "done" "pcclient: region 'deep' is dropped"
	holds out '.dropped == {too_deep: 6} and .unmatched_ends == null and
		(.regions | length == 1024 and all(.calls == 1 and .open == 0))'
}

@test "a name that cannot be used gives one line, and is reported as dropped" {
	start_pcd
	script 'pcclient.warn_on_failure()' <<-'EOF'
		import ast, sys
		name = ast.literal_eval(sys.argv[1])
		with pcclient.region("outer"):
		    for _ in range(3):
		        with pcclient.region(name):
		            pass
		print("done")
	EOF
	for name in '""' '"a\0b"' '"\ud800"' "'$(printf 'x%.0s' {1..300})'"; do
		PC_OUTPUT=out runs_on "done" "pcclient: " "$name"
		holds out '.dropped == {bad_name: 3} and .unmatched_ends == null'
		region_holds out outer '.calls == 1'
	done
}

@test "threads that fail at once share one line" {
	script 'pcclient.warn_on_failure()' <<-'EOF'
		from concurrent.futures import ThreadPoolExecutor
		with ThreadPoolExecutor(8) as pool:
		    print(sum(pool.map(pcclient.region("work")(abs), range(100))))
	EOF
	runs_on 4950 "no pcd at"
	hide_library
	runs_on 4950 "cannot load libpcclient"
}

@test "multiprocessing's workers run on however they are started, with at most a line each" {
	script <<-'EOF'
		import multiprocessing, sys

		@pcclient.region("double")
		def double(number):
		    return 2 * number

		if __name__ == "__main__":
		    pcclient.warn_on_failure()
		    with pcclient.phase("main"), multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
		        print(sum(pool.map(double, range(100), 1)))
	EOF
	for step in true hide_library; do
		$step
		for method in fork spawn forkserver; do
			run -0 --separate-stderr python script.py $method
			[ "$output" = 9900 ]
			between "${#stderr_lines[@]}" 1 3
		done
	done
}

@test "a forked child may leave a block that its parent entered" {
	start_pcd
	script 'pcclient.warn_on_failure()' <<-'EOF'
		import os
		with pcclient.region("both"):
		    child = os.fork()
		if child:
		    print(os.wait()[1])
	EOF
	runs_on 0 "the end of 'both' matches no begin"
}

@test "a warning that cannot be written does not stop the script, nor go to stdout" {
	for line in 'sys.stderr.close()' 'sys.stderr = None'; do
		marked_script "import sys; $line; pcclient.warn_on_failure()"
		hide_library
		run -0 python script.py
		[ "$output" = 90 ]
	done
}

@test "a script reads its own totals as it runs, with or without pcctl stat" {
	start_pcd
	script <<-'EOF'
		import mmap, threading

		@pcclient.region("touch")
		def touch(pages):
		    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
		        for page in range(pages):
		            memory[page * mmap.PAGESIZE] = 1

		assert pcclient.regions() == []
		with pcclient.region("größe"):
		    for calls in 1, 2:
		        touch(1000)
		        outer, inner = (row for row in pcclient.regions() if row["event"])
		        assert (outer["region"], outer["calls"], outer["open"]) == ("größe", 0, 1), outer
		        assert (inner["region"], inner["calls"]) == ("größe/touch", calls), inner
		        assert 0 <= inner["value"] - 1000 * calls < 100 and inner["status"] == "exact", inner
		rows = [row for row in pcclient.regions(per_thread=True) if row["event"]]
		assert [row["tid"] for row in rows] == [None, threading.get_native_id()] * 2, rows
		print(rows[2]["value"])
	EOF
	python script.py
	marked=python3 run -0 stat_marked script.py
	[ "$output" = "$(region_value out größe/touch)" ]
}

@test "without a daemon there are no totals, and no exception" {
	marked_script 'pcclient.warn_on_failure()'
	echo 'print(pcclient.regions())' >>script.py
	runs_on $'90\n[]' "no pcd at"
}

@test "load() gives any report as plain rows" {
	start_pcd
	script </dev/null
	cp -r "$checkout/tests/samples" "$BATS_TEST_DIRNAME/load_check.py" .
	chmod -R a+rX samples load_check.py
	PATH=$PLAIN/bin:$PATH python load_check.py
}
