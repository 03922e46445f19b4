#!/usr/bin/env bats
# Programs and habits that were made for gperftools' CPU profiler.
source "$BATS_TEST_DIRNAME/helpers.bash"

TURNS=20000000
SAMPLED=$PLAIN/bin/sampled
PRELOAD=LD_PRELOAD=$PLAIN/lib/libpcclient-profiler.so.1

# build [COMPILER OPTION]... <SOURCE: into ./program. It may call spin().
build() {
	local flags

	install_here
	read -ra flags < <(pkg-config --cflags --libs pcclient-profiler)
	{
		printf '#include <%s.h>\n' assert gperftools/profiler signal stddef stdlib string
		echo 'void spin(void) { for (volatile long i = 0; i < 50000000; i++); }'
		cat
	} >program.c
	cc -Wall -Werror program.c -o program "$@" "${flags[@]}"
}

# is_mostly FILE FUNCTION
is_mostly() {
	pcctl report --json "$1" >out
	holds out ".functions[0].name == \"$2\""
}

@test "CPUPROFILE profiles a program that calls nothing, even with --as-needed" {
	build -Wl,--as-needed <<<'int main(void) { spin(); }'
	cat >CMakeLists.txt <<-EOF
		cmake_minimum_required(VERSION 3.18)
		project(user C)
		find_package(pcclient REQUIRED)
		add_executable(program program.c)
		target_link_libraries(program pcclient::profiler)
	EOF
	LDFLAGS=-Wl,--as-needed cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
	cmake --build build
	start_pcd
	for program in ./program build/program; do
		run -0 alice env CPUPROFILE=$' cpu.prof\r' $program
		[ -z "$output" ]
		is_mostly cpu.prof spin
		rm cpu.prof
	done

	run -0 alice env CPUPROFILE= ./program
	[ -z "$output" ]
	[ "$(grep -c ': samples ' pcd.log)" = 2 ]
}

@test "a preloaded program keeps the file through an exec, and its wrappers' profiles end" {
	start_pcd '[limits]' 'profiles = 1'
	alice env "$PRELOAD" CPUPROFILE=wrapped nice bash -c "exec $SAMPLED split $TURNS"
	[ "$(echo wrapped*)" = wrapped ]
	is_mostly wrapped heavy
}

@test "children and ranks get files of their own" {
	start_pcd
	alice env "$PRELOAD" CPUPROFILE=family bash -c "$SAMPLED split $TURNS & echo \$! >child; wait"
	[ "$(echo family*)" = "family family_$(<child)" ]
	is_mostly family heavy
	is_mostly "family_$(<child)" heavy

	alice env "$PRELOAD" CPUPROFILE=job bash -c 'PMI_RANK=0 /bin/true; OMPI_COMM_WORLD_RANK=1 /bin/true; :'
	[ "$(echo job*)" = "job job.rank-0 job.rank-1" ]
	spawn "$ALICE" env "$PRELOAD" CPUPROFILE=forced CPUPROFILE_USE_PID=1 true
	wait "$pid"
	[ "$(echo forced*)" = "forced_$pid" ]
	eventually has_perf_descriptors 0
}

@test "a program's own profile runs beside that of CPUPROFILE, or replaces it in the same file" {
	start_pcd
	alice env CPUPROFILE=whole "$SAMPLED" split $TURNS gperftools part
	is_mostly whole heavy
	pcctl report --json part >out
	holds out 'all(.functions[]; .name != "heavy")'

	alice env CPUPROFILE=same "$SAMPLED" split $TURNS gperftools ./same
	pcctl report --json same >out
	holds out 'all(.functions[]; .name != "heavy")'
}

@test "what cannot be done takes one line, and the program runs on" {
	refuses 0 "CPUPROFILE gives no profile: no pcd at" alice env CPUPROFILE=p "$SAMPLED" touch ran
	[ -e ran ]
	start_pcd
	refuses 0 "make its folder first" alice env CPUPROFILE=missing/p "$SAMPLED"
	refuses 0 "not 'fast'" alice env CPUPROFILE=p CPUPROFILE_FREQUENCY=fast "$SAMPLED"
	refuses 0 "pcctl record -p" alice env CPUPROFILE=p CPUPROFILESIGNAL=12 "$SAMPLED" raise 12
	[ ! -e p ]
	refuses 0 "will not show waiting" alice env CPUPROFILE=p CPUPROFILE_REALTIME=1 "$SAMPLED" split $TURNS
	is_mostly p heavy
}

@test "a setuid program ignores CPUPROFILE" {
	setuid_work
	build -Wl,-rpath,"$PLAIN/lib" <<<'int main(void) { return ProfilingIsEnabledForAllThreads(); }'
	install -o "$BOB" -m 4755 program setuid-program
	start_pcd
	refuses 0 "ignored in a setuid" alice env CPUPROFILE=p ./setuid-program
	[ ! -e p ]
}

@test "options and state have gperftools' layouts, and a filter is not dropped silently" {
	build <<-'EOF'
		static_assert(sizeof(struct ProfilerOptions) == 16 && sizeof(struct ProfilerState) == 1048, "");
		static_assert(offsetof(struct ProfilerState, profile_name) == 16, "");
		static int never(void *unused) { abort(); }
		int main(void) {
			struct ProfilerOptions options = { never, NULL };
			struct ProfilerState state;
			time_t before = time(NULL);

			assert(!ProfilingIsEnabledForAllThreads() && ProfilerStartWithOptions("p", &options));
			ProfilerRegisterThread(), ProfilerEnable(), ProfilerDisable();
			spin();
			ProfilerGetCurrentState(&state);
			assert(ProfilingIsEnabledForAllThreads() && state.enabled && state.samples_gathered > 0);
			assert(!strcmp(state.profile_name, "p") && state.start_time >= before);
			ProfilerStop();
			ProfilerGetCurrentState(&state);
			return state.enabled || state.start_time || *state.profile_name || state.samples_gathered;
		}
	EOF
	start_pcd
	refuses 0 "filter_in_thread is never called" alice ./program
	is_mostly p spin
}

@test "a stack trace begins at the caller, or at what a signal interrupted" {
	build <<-'EOF'
		static void *caller;
		static void on_signal(int number, siginfo_t *info, void *context) {
			void *whole[64], *interrupted[64];
			int n_whole = ProfilerGetStackTrace(whole, 64, 0, NULL);
			int n = ProfilerGetStackTrace(interrupted, 64, 3, context);

			/* Only this handler and its return code are left out. */
			assert(n == n_whole - 2 && !memcmp(interrupted, whole + 2, n * sizeof(void *)));
			while (n && interrupted[n - 1] != caller) n--;
			exit(!n);
		}
		static void inner(void) {
			void *stack[3] = { 0 };

			caller = __builtin_return_address(0);
			assert(ProfilerGetStackTrace(stack, 2, 0, NULL) == 2 && stack[1] == caller && !stack[2]);
			assert(ProfilerGetStackTrace(stack, 1, 1, NULL) == 1 && stack[0] == caller);
			raise(SIGPROF);
		}
		int main(void) {
			sigaction(SIGPROF, &(struct sigaction){ .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO }, NULL);
			inner();
			return 1;
		}
	EOF
	./program
}

@test "an installed library can be preloaded by its full name alone" {
	install_here
	start_pcd
	alice env -u LD_LIBRARY_PATH "LD_PRELOAD=${library%/*}/libpcclient-profiler.so.1" CPUPROFILE=cpu.prof true
	pcctl report cpu.prof
}
