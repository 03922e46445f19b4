# What "pcctl report" makes of profiles. Most are made up, so that their figures are exact.
load helpers

# make_profile FILE <LINES: make_profile.py describes the lines.
make_profile() {
	python3 -B "$BATS_TEST_DIRNAME/make_profile.py" >"$1"
}

# own_profile FILE <LINES: one as pcd writes them, in which a sample stands for 1 ms.
own_profile() {
	{
		printf '%s\n' 'type samples count' 'type cpu-clock nanoseconds' 'comment lost=0'
		sed -E 's/^([0-9]+) \|/\1 \1000000 |/'
	} | make_profile "$1"
}

# shows LINE ARGUMENT...: the report has that line, but for runs of spaces.
shows() {
	pcctl report "${@:2}" | sed -E 's/ +/ /g; s/^ //' >shown
	grep -qFxe "$1" shown || fail "no '$1' in:"$'\n'"$(cat shown)"
}

INDEX='std::vector<double, std::allocator<double> >::operator[](unsigned long)'

solver() {
	printf '%s\n' 'heavy();' 'light();' $'\tsum += v[i]; /* <b>"x",\e[1m */' '=1+1' >a.c
	own_profile "${1:-profile}" <<-EOF
		file /lib/libc.so.6
		0 | __libc_start_call_main | memcpy
		file /bin/solver
		thread first 1
		45 | _start | __libc_start_call_main | main @ a.c:1 | heavy @ a.c:3 | +$INDEX @ gone.h:7
		30 | _start | __libc_start_call_main | main @ a.c:1 | heavy @ a.c:3
		thread second 2
		15 | _start | __libc_start_call_main | main @ a.c:2 | +light @ a.c:4
		10 | [cut short] | light @ a.c:4 | memcpy
	EOF
}

@test "--filter tells who calls a function, and --no-inline counts inlined code as its caller" {
	solver
	shows "0.0% 60.0% solver main" --filter LIGHT profile
	shows "Note: only the stacks with 'l*t' are shown, so shares are of their 25.0% of the profile" --filter 'l*t' profile
	refuses 1 "no sampled function's name matches 'absent'" pcctl report --filter absent profile
	shows "75.0% 75.0% solver heavy" --no-inline profile
	shows "15.0% 15.0% a.c:2 main light();" --no-inline --lines profile
}

@test "the table explains time in an OpenMP runtime, and in code without names" {
	own_profile profile <<-EOF
		file /lib/libgomp.so.1
		30 | libgomp.so.1+0x1f780
		file /bin/tool
		40 | tool+0x40
		30 | [tool]
	EOF
	contains "$(pcctl report profile)" "Note: 30% is in the OpenMP runtime"
	contains "$(pcctl report profile)" "Note: 70% is in code without symbols"
	refuses 1 "is a program" pcctl report /bin/true
}

@test "inlined frames are frames, and the table leaves out what only starts the program" {
	solver
	shows "45.0% 45.0% solver $INDEX (inlined)" profile
	shows "30.0% 75.0% solver heavy" profile
	shows "15.0% 25.0% solver light" profile
	shows "0.0% 90.0% solver main" profile
	shows "--full shows 2 more." profile
	shows "0.0% 90.0% solver _start" --full profile
	shows "_start;__libc_start_call_main;main;heavy;$INDEX 45000000" --folded profile
	pcctl report --json profile >out
	holds out '[.functions[].inlined] | .[0] and (.[1:] | any | not)'
	pcctl report --csv profile | grep -x ',,,heavy,/bin/solver,30000000,75000000,0.3,0.75,,,,false'
	pcctl diff --json profile profile | grep -F "$INDEX"
}

@test "stacks that were cut short are counted, and their mark is no function" {
	solver
	shows "100 samples of cpu-clock, for 100.000 ms in user mode; 0 lost, throttled 0 times; 10 stacks cut short" profile
	contains "$(pcctl report --html profile)" "has 10 stacks under [cut short]"

	own_profile deep <<-EOF
		1 | [cut short]
		2 | main$(printf ' | +again%.0s' {1..2000})
	EOF
	pcctl report --json deep >out
	holds out '.cut_short == 3 and [.functions[].name] == ["again", "[unknown]"]'
}

@test "--lines shows each line with its text, and call sites by their totals" {
	solver
	shows '30.0% 75.0% a.c:3 heavy sum += v[i]; /* <b>"x",\x1b[1m */' --lines profile
	shows '0.0% 75.0% a.c:1 main heavy();' --lines profile
	shows '0.0% 15.0% a.c:2 main light();' --sort srcline profile
	shows '0.0% 60.0% a.c:2 main light();' --lines --per-thread profile
	shows 'Note: source that is missing here: gone.h' --lines profile
	contains "$(cat shown)" "code in libc.so.6 has no source lines; build it with -g"
	run -1 grep newer shown

	pcctl report --lines --json profile >out
	holds out '.lines[1] == {name: "heavy", file: "/bin/solver", self: 30e6, total: 75e6, self_share: 0.3,
		total_share: 0.75, inlined: false, source: "a.c", line: 3, source_status: "found",
		text: "sum += v[i]; /* <b>\"x\",\u001b[1m */"}'
	pcctl report --lines --csv profile | grep -F ",a.c,4,'=1+1,found"
	contains "$(pcctl report --html profile)" '/* &#60;b&#62;&#34;x&#34;,\x1b[1m */'

	printf '\xef\xbb\xbfheavy(); \r\ncaf\xe9();\rthird' >a.c
	touch -d tomorrow a.c
	pcctl report --lines --json profile >out
	holds out '[.lines[] | select(.source == "a.c")] | sort_by(.line) | map(.text + " " + .source_status) ==
		["heavy(); newer", "caf\\xe9(); newer", "third newer", " shorter"]'
	refuses 2 "drop --lines" pcctl report --lines --svg profile
}

@test "a profile cannot have a secret quoted, nor make the reader wait" {
	echo secret | tee key secret.txt >private.c
	chmod 600 private.c
	ln -s key link.c
	mkfifo pipe.c
	truncate -s 1T huge.c
	printf '1 | f @ %s:1\n' key secret.txt link.c pipe.c /dev/zero huge.c private.c | own_profile profile
	pcctl report --lines --json profile >out
	holds out '[.lines[] | select(.source_status != "refused") | .source + " " + .source_status] | sort ==
		["huge.c unreadable", "private.c found"]'
	pcctl report --html profile >page
	run -1 grep '<bdi>secret</bdi>' page
	[ "$(pcctl report --html --lines profile | grep -c '<bdi>secret</bdi>')" = 1 ]
}

@test "--libraries sums by file" {
	solver
	shows "90.0% 100.0% solver /bin/solver" --libraries profile
	shows "10.0% 100.0% libc.so.6 /lib/libc.so.6" --sort comm,dso profile
	pcctl report --libraries --json profile >out
	holds out '[.libraries[] | .name, .self] == ["solver", 90e6, "libc.so.6", 10e6]'
	pcctl report --libraries --csv profile | grep '^,,,libc.so.6,/lib/libc.so.6,10000000,'
}

@test "long names fit the terminal and stay apart, in any language" {
	long='std::map<std::basic_string<char, std::char_traits<char> >, int>'
	own_profile profile <<-EOF
		9 | $long mesh::relax<double>($long const&, int) const
		8 | $long mesh::relax<double>($long const&, long) const
		7 | mesh::step($long&) [clone ._omp_fn.2]
		6 | bool operator< <$long >($long)
		5 | <alloc::vec::Vec<alloc::string::String, A> as Drop>::drop
		4 | LazyCompile:*render page /srv/application/views/index.js:12
		3 | main.(*Tree).Walk [clone]
		2 | $long sum<int>($long)::{OpenMP at line 7}
		1 | Derive(double const*, double const*, double (*) [8], double*)
	EOF
	COLUMNS=70 pcctl report profile | sed -n 4,12p | cut -c 24- >names
	diff - names <<-'EOF'
		mesh::relax<double>(...)
		mesh::relax<double>(...) #2
		mesh::step(std::map<...>&) [clone ._omp_fn.2]
		operator< <std::map<...> >(...)
		<alloc::vec::Vec<...> as Drop>::drop
		LazyCompile:*re…application/views/index.js:12
		main.(*Tree).Walk [clone]
		sum<int>(...)::{OpenMP at line 7}
		Derive(...)
	EOF
	for option in --full --json --csv --folded; do
		contains "$(COLUMNS=70 pcctl report $option profile)" "$long mesh::relax<double>($long const&, long) const"
	done
	contains "$(pcctl report --svg profile)" '>mesh::relax&#60;double&#62;(...)</text>'
}

@test "the hottest function of a page is one that the user can change" {
	solver
	pcctl report --html profile | grep -A 3 'Hottest functions' >rows
	grep '<bdi>heavy</bdi>.*75.0%' rows
	grep '<bdi>light (inlined)</bdi>.*15.0%' rows
	printf '%s\n' 'file /usr/lib/libm.so.6' '1 | sin | +reduce' | own_profile system
	pcctl report --html system | grep '<bdi>sin</bdi>.*100.0%'
}

@test "saved analyses keep their inlined frames and their lines, and add them up" {
	echo 'x += y;' >a.c
	python3 -B "$BATS_TEST_DIRNAME/make_analyses.py" made 2 1
	mkdir ranks
	for rank in 0 1; do
		jq --argjson rank $rank '.analysis.profile |= (.calls = [[-1, "main", 0, 0, 0], [0, "step", 0, 100, 1e8]] |
			.inlined = [1] | .lines = [{name: "step", source: "a.c", line: 1, self: (2e7 + 6e7 * $rank), total: 1e8}])' \
			made/$rank.json >saved
		pcctl report --json saved >ranks/$rank.json
	done
	pcctl report ranks | grep -E '^100.0% .* step \(inlined\)$'
	pcctl report --html ranks | grep -E '<bdi>a.c:1</bdi>.*x \+= y;.*<td>100.0%</td><td>50.0%'
	refuses 1 "see them with --html" pcctl report --lines ranks
}

@test "another tool's profile has its own default type and unit, and no claims of pcd's" {
	make_profile wall <<-EOF
		type wall milliseconds
		type allocated kilobytes
		default wall
		1500 2 | main | wait
		500 1 | main | ?
	EOF
	shows "2.000 s of wall" wall
	shows "--sample-index also takes allocated." wall
	shows "25.0% 25.0% program [program]" wall
	shows "3 KiB of allocated" --sample-index Allocated wall
	shows "2 KiB 66.7% 66.7% program wait" --sample_index=1 wall
	pcctl report --json wall >out
	holds out '.total == 2e9 and .unit == "ns" and [.samples, .lost, .throttled] == [null, null, null]'
	pcctl diff --sample-index allocated wall wall | grep -E '^wait +2,048 B +2,048 B'
	refuses 1 "give one of wall, allocated" pcctl report --sample-index 2 wall

	printf '%s\n' 'type cpu nanoseconds' '-5 | main' | make_profile difference
	refuses 1 "has negative values" pcctl report difference
	printf '%s\n' 'type cpu hours' "$((2 ** 62)) | main" | make_profile endless
	refuses 1 "damaged at its sample 1" pcctl report endless
}

@test "Go's profile of its heap has the figures that pprof gives" {
	cat >heap.go <<-'EOF'
		package main
		import ("os"; "runtime"; "runtime/pprof")
		var kept, junk []byte
		func keep() { kept = make([]byte, 8<<20) }
		func churn() { junk = make([]byte, 24<<20); junk = nil }
		func main() { keep(); churn(); runtime.GC(); runtime.GC(); pprof.Lookup("allocs").WriteTo(os.Stdout, 0) }
	EOF
	export GOCACHE=$folder/go
	go run heap.go >heap
	for type in "" inuse_space; do
		go tool pprof -top -unit=B -nodefraction=0 -sample_index="$type" heap |
			awk '$6 ~ /^main\./ { print $6, $1 + 0, $4 + 0, $7 == "(inline)" ? "true" : "false" }' | sort >expected
		pcctl report --json ${type:+--sample-index $type} heap |
			jq -r '.functions[] | select(.name | startswith("main.")) | "\(.name) \(.self) \(.total) \(.inlined)"' |
			sort | diff expected -
		grep -q '^main.keep 83' expected
	done
	pcctl report --lines heap | grep -E '^ *24 MiB .* heap.go:5 +main.churn +func churn'
}

@test "the files of perf and of old gperftools are told for what they are" {
	printf 'PERFILE2\x68\0\0\0\0\0\0\0' >perf.data
	printf 'PERFILE2\x10\0\0\0\0\0\0\0' >piped
	printf '\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' >prof
	refuses 1 "is a perf.data file; read it with 'perf report'" pcctl report perf.data
	refuses 2 "is a perf.data file" pcctl diff piped perf.data
	refuses 1 "old format of gperftools" pcctl report prof
	refuses 2 "perf.data is for 'perf report'" pcctl report
}

@test "as with perf, the file is the usual one or that of -i" {
	solver pc-profile.pb.gz
	shows "30.0% 75.0% solver heavy"
	mv pc-profile.pb.gz other
	shows "30.0% 75.0% solver heavy" --stdio --no-children -i other
	refuses 2 "callers with --filter NAME" pcctl report -g other
}
