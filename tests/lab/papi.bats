load helpers

EXAMPLES=/usr/share/doc/papi-examples/examples
BUILD=$BATS_TEST_DIRNAME/../../build/lab

# Builds PAPI's own tests, from Debian's copy of their source, against the layer.
build_papis_tests() {
	local compiler root source

	compiler=$(sed -n 's/^set(CMAKE_C_COMPILER "\(.*\)")/\1/p' "$BUILD"/CMakeFiles/*/CMakeCCompiler.cmake)
	root=$("$BATS_TEST_DIRNAME/make-root")/root
	compile() {
		"$compiler" --sysroot="$root" -O1 -w -fopenmp -I"$EXAMPLES"/{testlib,validation_tests} \
			-I{"$BATS_TEST_DIRNAME/../..","$BUILD"}/libclient/papi/include "$@"
	}

	compile -c "$EXAMPLES"/testlib/{test_utils,do_loops}.c \
		"$EXAMPLES"/validation_tests/{display_error,instructions_testcode}.c
	for name; do
		source=$(ls "$EXAMPLES"/{ctests,validation_tests}/"$name".c 2>/dev/null || true)
		compile "$source" ./*.o -o "$name" -L"$BUILD/lib" -lpcclient-papi -lm \
			-Wl,-rpath-link,"$BUILD/lib:$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu"
	done
	printf '%s\n' "$@" >names
}

# A test that skips exits with 0 too, so its last word is what counts.
all_pass() {
	LAB_SHIFT=${shift:-0} LAB_SECONDS=400 guest <<-'EOF'
		[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
		echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd
		for name in $(cat names); do
			as_user ./$name >$name.out 2>&1 || true
		done
	EOF
	for name; do
		tail -n 1 "$name.out" | grep -q 'PASSED$' || fail "$name: $(tail -n 8 "$name.out")" || failed=yes
	done
	[ -z "${failed:-}" ]
}

@test "PAPI's own tests pass, as a plain user at paranoid 3" {
	names=(first low-level reset remove_events destroy eventname describe failed_events fork forkexec
		johnmay2 multiplex2 multiattach omp_hl pthread_hl hwinfo papi_tot_ins)
	build_papis_tests "${names[@]}"
	shift=3 all_pass "${names[@]}"
}

@test "more of PAPI's own tests pass" {
	only_when_full
	names=(attach2 attach3 attach_validate case1 case2 cmpinfo code2name derived dmem_info exec exec2
		exeinfo fork2 forkexec2 forkexec3 forkexec4 get_event_component inherit locks_pthreads
		multiattach2 multiplex1 realtime reset_multiplex serial_hl serial_hl_ll_comb shlib version
		virttime zero zero_attach zero_flip zero_fork zero_named zero_omp zero_pthreads)
	build_papis_tests "${names[@]}"
	shift=3 all_pass "${names[@]}"
}

@test "old tutorials, rates, domains and regions count known work" {
	LAB_SHIFT=1 guest <<-'EOF'
		echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd '[access]' 'kernel_mode = 1001'
		as_user papi-marked tutorial 5000000 ipc 5000000 domains 5000000 >out
		PAPI_EVENTS=PAPI_TOT_INS,PAPI_TOT_CYC as_user papi-marked \
			repeat 4 begin a loop 5000000 end a stop tutorial 10
	EOF
	{ read -r instructions cycles && read -r counted ipc && read -r fitting kernel user; } <out
	within "$instructions" 0.01 1e7
	within "$cycles" 0.01 2e7
	within "$counted" 0.1 1e7
	[ "$ipc" = 0.50 ]
	[ "$fitting" = 6 ]
	between "$kernel" 1 1e6
	within "$user" 0.01 1e7
	within "$(jq -r '.threads."0".regions."0".PAPI_TOT_INS' papi_hl_output/*)" 0.1 4e7
}
