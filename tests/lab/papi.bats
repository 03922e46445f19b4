load helpers

EXAMPLES=/usr/share/doc/papi-examples/examples
BUILD=$BATS_TEST_DIRNAME/../../build/lab
PREFIX=$BUILD/lib/pcclient-papi

# Builds PAPI's own tests, from Debian's copy of their source, against the layer.
build_papis_tests() {
	local compiler root source

	compiler=$(sed -n 's/^set(CMAKE_C_COMPILER "\(.*\)")/\1/p' "$BUILD"/CMakeFiles/*/CMakeCCompiler.cmake)
	root=$("$BATS_TEST_DIRNAME/make-root")/root
	compile() {
		"$compiler" --sysroot="$root" -O1 -w -fopenmp -I"$EXAMPLES"/{testlib,validation_tests} \
			-I"$PREFIX/include" "$@"
	}

	compile -c "$EXAMPLES"/testlib/{test_utils,do_loops}.c \
		"$EXAMPLES"/validation_tests/{display_error,instructions_testcode}.c
	for name; do
		source=$(ls "$EXAMPLES"/{ctests,validation_tests}/"$name".c 2>/dev/null || true)
		compile "$source" ./*.o -o "$name" -L"$PREFIX/lib" -lpapi -lm \
			-Wl,-rpath-link,"$PREFIX/lib:$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu"
	done
	printf '%s\n' "$@" >names
}

# A test that skips exits with 0 too, so its last word is what counts.
all_pass() {
	LAB_SHIFT=${shift:-0} LAB_SECONDS=${seconds:-400} guest <<-'EOF'
		[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 3 ]
		[ -n "$LAB_MODEL" ] || echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd '[access]' 'forward_sampling = 1001'
		export LD_LIBRARY_PATH=/opt/pcd/lib/pcclient-papi/lib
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

# Four cannot pass here. derived needs a preset that is a sum, and serial_hl_ll_comb the appio
# component. zero_named needs the CPU's frequency, and shlib a function that libcrypt has dropped.
@test "more of PAPI's own tests pass" {
	only_when_full
	names=(attach2 attach3 attach_validate case1 case2 cmpinfo code2name dmem_info exec exec2 exeinfo
		fork2 forkexec2 forkexec3 forkexec4 get_event_component inherit locks_pthreads multiattach2
		multiplex1 realtime reset_multiplex serial_hl version virttime zero zero_attach zero_flip
		zero_fork zero_omp zero_pthreads)
	build_papis_tests attach_target
	build_papis_tests "${names[@]}"
	seconds=900 shift=3 all_pass "${names[@]}"
}

# On arm64, QEMU loses the overflows of instructions. An optimiser would remove the tests' arithmetic.
# overflow_allcounters cannot pass: it asks for overflows of context switches, which never come.
@test "PAPI's own tests of overflows and profiles pass, though they are linked against PAPI" {
	only_when_full
	[ "$(uname -m)" = x86_64 ] || skip "the guest takes the host's libpapi"
	names=(byte_profile child_overflow exec_overflow fork_overflow overflow overflow2 overflow3_pthreads
		overflow_force_software overflow_index overflow_one_and_read overflow_pthreads
		overflow_single_event overflow_twoevents profile profile_pthreads profile_twoevents sprofile)
	options=(-O0 -w -I"$EXAMPLES"/{testlib,validation_tests})
	cc "${options[@]}" -c "$EXAMPLES"/{testlib/{test_utils,do_loops},ctests/prof_utils,validation_tests/busy_work}.c
	ar rc helpers.a ./*.o
	for name in "${names[@]}"; do
		cc "${options[@]}" "$EXAMPLES/ctests/$name.c" helpers.a -lpapi -lm -o "$name"
	done
	printf '%s\n' "${names[@]}" >names
	LAB_MODEL=skylake seconds=900 shift=3 all_pass "${names[@]}"
}

@test "old tutorials, rates, domains and regions count known work" {
	LAB_SHIFT=1 guest <<-'EOF'
		echo 1 >/proc/sys/kernel/perf_user_access
		start_pcd '[access]' 'kernel_mode = 1001'
		as_user papi-marked tutorial 5000000 ipc 5000000 domains 5000000 >out
		PAPI_EVENTS=PAPI_TOT_INS,PAPI_TOT_CYC as_user papi-marked \
			repeat 4 begin a loop 5000000 end a stop tutorial 10
		PAPI_OUTPUT_DIRECTORY=/tmp/crowded PAPI_EVENTS=cycles,perf::INSTRUCTIONS:k,r8,r08,r008,r0008,r11,r011,r0011 \
			as 1002 papi-marked begin long loop 100000000 end long begin short end short 2>said
		cp /tmp/crowded/papi_hl_output/* crowded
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

	# A forbidden event spoils no other, and neither does a region too short for all to have a turn.
	contains "$(cat said)" "leave out perf::INSTRUCTIONS:k"
	holds crowded '.threads."0" | (.regions."0" | [."perf::CYCLES", .r8, .r0008, .r0011] | all(tonumber > 1e8))
		and (.regions."0" | keys) == (.regions."1" | keys) and any(.statuses."1"[]; . == "not-counted")'
}

@test "Debian's PAPI tools run unchanged on an x86 PMU, and agree with pcctl" {
	[ "$(uname -m)" = x86_64 ] || skip "the guest takes the host's tools"
	cp /usr/bin/papi_{avail,native_avail,component_avail,decode} .
	LAB_MODEL=skylake guest <<-'EOF'
		touch /tmp/presets.conf
		start_pcd '[events]' 'presets = /tmp/presets.conf'
		export LD_LIBRARY_PATH=/opt/pcd/lib/pcclient-papi/lib
		as_user ./papi_component_avail >components
		as_user ./papi_avail >presets
		as_user ./papi_decode -a >formulas
		as_user ./papi_native_avail >natives
		as_user pcctl events 'PAPI_*' --json >offered
		as_user pcctl events RECOVERY_CYCLES --json >for-users
		pcctl events RECOVERY_CYCLES --json >for-root

		printf '%s\n' '[any]' 'PAPI_TOT_INS = none' >/tmp/presets.conf
		pcd --reload
		as_user pcctl events PAPI_TOT_INS --json >reloaded
	EOF
	local available listed

	available=$(jq -r '.events[] | select(.available) | .name' offered | sort)
	[ "$(awk '$3 == "Yes" { print $1 }' presets | sort)" = "$available" ]
	listed=$(sed -n 's/^Total events reported: //p' natives)
	between "$listed" 400 600
	grep "Native: $listed, Preset: $(wc -l <<<"$available"), Counters: 4" components
	grep -E '^PAPI_L3_TCR,DERIVED_POSTFIX,N0\|N1\|-\|,.*,LONGEST_LAT_CACHE.REFERENCE,L2_RQSTS.RFO_MISS$' formulas
	grep -F 'PAPI_DP_OPS,DERIVED_POSTFIX,N0|N1|2|*|+|N2|4|*|+|N3|8|*|+|,' formulas
	run ! grep refused pcd.log

	# An event that sees the core's other thread is for monitors alone.
	grep -q 'INT_MISC:RECOVERY_CYCLES ' natives
	run ! grep -q 'INT_MISC:RECOVERY_CYCLES_ANY' natives
	holds for-users '[.events[] | select(.available | not) | .name] == ["INT_MISC:RECOVERY_CYCLES_ANY"]'
	holds for-root '.events | length > 1 and all(.available)'
	holds reloaded '.events[0].available | not'
}

@test "Debian's papi_command_line counts its loop of two operations in 20 million rounds" {
	only_when_full
	[ "$(uname -m)" = x86_64 ] || skip "the guest takes the host's tools"
	cp /usr/bin/papi_command_line .
	LAB_MODEL=skylake guest <<-'EOF'
		start_pcd
		LD_LIBRARY_PATH=/opt/pcd/lib/pcclient-papi/lib as_user ./papi_command_line PAPI_DP_OPS >counted
	EOF
	within "$(awk '$2 == ":" { print $3 }' counted)" 0.01 4e7
}
