# What each program loads, and how libpcclient and pcctl find the parts that they load later.
load helpers

CHECKOUT=$BATS_TEST_DIRNAME/../..
SAMPLES=$CHECKOUT/tests/samples
PROFILE=$SAMPLES/profiles/split-1.pb.gz

# optional_libraries FILE: those that it names, of the libraries that only some work needs.
optional_libraries() {
	grep -q 'libc\.so' "$1" || fail "$1 lists no libraries" || return
	grep -oE '\blib(dw|elf|z|lzma|bz2|zstd|event|ssl|crypto|ncursesw|tinfo)[-_.]' "$1" | tr -d '._-' | sort -u | xargs
}

# loaded_by COMMAND...: the optional libraries that it loads, at its start or later.
loaded_by() {
	rm -f loader.*
	LD_DEBUG=files LD_DEBUG_OUTPUT=loader "$@" >/dev/null || return
	cat loader.* >loaded
	optional_libraries loaded
}

# A copy of the programs in ./prefix, in a folder that only root may write.
copy_prefix() {
	chmod 755 .
	mkdir -p prefix/bin prefix/lib
	mkdir -m 777 out
	cp "$PLAIN"/bin/{pcd,pcctl,sampled} prefix/bin
	cp -dR "$PLAIN"/lib/{libpcclient*,pcclient,pcd} prefix/lib
	chmod -R go=rX prefix
}

has_heavy() {
	pcctl report --json "$1" >"$1.json"
	holds "$1.json" '.functions[0].name == "heavy"'
}

# spawn_sampled UID STEP...: ./prefix's program has been loaded, and does its steps once "go" exists.
spawn_sampled() {
	spawn "$1" prefix/bin/sampled touch out/ready await go "${@:2}"
	eventually test -e out/ready
	rm out/ready
}

@test "a program that marks regions, and pcctl stat, map no optional library" {
	start_pcd
	spawn "$ALICE" "$PLAIN/bin/pcctl" stat -e page-faults --json -o out -- \
		"$PLAIN/bin/marked" begin all faults 100 end all ready ready await go
	eventually test -s ready
	cp "/proc/$pid/maps" stat.maps
	cp "/proc/$(cat ready)/maps" marked.maps
	go_and_wait
	region_faults out all 100

	grep -q libpcclient marked.maps
	for maps in stat.maps marked.maps; do
		found=$(optional_libraries $maps)
		[ "$found" = "" ]
	done
}

@test "each verb loads the optional libraries that it needs, and no others" {
	start_pcd '[watch cpus]' 'cpus = all' 'events = page-faults'
	loads() {
		found=$(loaded_by "$PLAIN/bin/pcctl" "${@:2}")
		[ "$found" = "$1" ] || fail "pcctl ${*:2} loads '$found'"
	}
	loads "" stat -e page-faults -o /dev/null true
	loads "" report "$SAMPLES"/reports/{regions,stat}-1.json
	loads "" top --help
	loads libz report "$PROFILE"
	loads "libcrypto libevent libssl libz" export
	loads "libncursesw libtinfo" top -n 1 -I 10

	found=$(loaded_by "$PLAIN/bin/pcctl" record -o profile true)
	[[ $found == *libdw* && $found != *libevent* && $found != *libncursesw* ]]
}

@test "a program that was linked to version 1 takes a profile" {
	# A stand-in for that library, with its soname and its symbols.
	sed -n "s/.*<elf-symbol name='\(pc_[a-z_]*\)' version='PCCLIENT_1'.*/void \1(void) {}/p" \
		"$SAMPLES/libpcclient-1.abi" >released.c
	echo 'PCCLIENT_1 { pc_*; };' >released.map
	cc -shared -fPIC released.c -Wl,-soname,libpcclient.so.1,--version-script=released.map -o released.so
	cc -x c - -x none released.so -Wl,-z,now -o program <<-'EOF'
		struct { unsigned long size; const char *path, *event; unsigned long rate; } options = { 32, "profile" };
		int pc_profile_start(void *, void **), pc_profile_stop(void *);
		void heavy(void) { for (volatile long i = 0; i < 200000000; i++); }
		int main(void) { void *p; return pc_profile_start(&options, &p) || (heavy(), pc_profile_stop(p)); }
	EOF
	start_pcd
	alice env LD_LIBRARY_PATH="$PLAIN/lib" ./program
	has_heavy profile
}

@test "a profile is written at exit, after a change of folder and of user" {
	copy_prefix
	start_pcd
	# The loader knows the library by a relative path, and Alice may not read the module.
	mv prefix/lib elsewhere
	chmod 700 elsewhere/pcclient
	LD_LIBRARY_PATH=elsewhere prefix/bin/sampled chdir out gperftools profile split 10000000 \
		chdir / become "$ALICE"
	has_heavy out/profile
}

@test "a prefix may be reached through links, and moved while a program runs" {
	copy_prefix
	start_pcd
	mkdir links
	ln -s "$PWD"/prefix/bin/pcctl "$PWD"/prefix/lib/libpcclient.so.1 links
	links/pcctl report "$PROFILE" | grep -q heavy
	cp prefix/bin/sampled links
	ln -s "$PWD"/prefix/lib/libpcclient-profiler.so.1 links
	alice env LD_LIBRARY_PATH="$PWD/links" links/sampled start out/linked stop -

	spawn_sampled "$ALICE" start out/moved split 10000000 stop -
	mv prefix moved
	go_and_wait
	has_heavy out/moved
}

@test "the module and the helpers are found without /proc" {
	copy_prefix
	start_pcd
	unshare --mount true || skip "no mount namespaces"
	unshare --mount sh -ec 'mount -t tmpfs none /proc
		LD_LIBRARY_PATH=$PWD/prefix/lib prefix/bin/sampled start profile stop -
		prefix/bin/pcctl report profile'
}

@test "pcctl record starts the private daemon that is beside pcctl" {
	run -0 alice pcctl record -o profile true
	contains "$output" "using a private one"
	pcctl report profile
}

@test "a missing part is named at the start, and the rest still works" {
	copy_prefix
	start_pcd
	chmod 700 prefix/lib/pcclient
	refuses 1 "Permission denied; let this user read it" alice prefix/bin/sampled start out/profile
	chmod 755 prefix/lib/pcclient

	mkdir broken
	touch broken/libdw.so.1
	refuses 1 "libdw.so.1: file too short; install libpcclient with the libraries" \
		alice env LD_LIBRARY_PATH=broken prefix/bin/sampled start out/profile

	rm -r prefix/lib/{pcclient,pcd}
	refuses 1 "a start failed: a profile needs $PWD/prefix/lib/pcclient/profile-writer-" \
		alice prefix/bin/sampled start out/profile
	contains "$stderr" "No such file or directory; install all of libpcclient's files"
	refuses 1 "cannot run $PWD/prefix/lib/pcd/pcctl-top: No such file or directory; install all" \
		prefix/bin/pcctl top
	refuses 125 "pcctl-record: No such file" prefix/bin/pcctl record touch out/ran
	[ -z "$(ls out)" ]
	prefix/bin/pcctl stat -e page-faults true
}

@test "a part that another user could have changed is refused" {
	copy_prefix
	start_pcd
	for change in "chown $BOB" "chmod o+w" "chmod g+w"; do
		for part in 'pcclient pcd' 'pcclient/*.so pcd/pcctl-report'; do
			(cd prefix/lib && eval "$change $part")
			refuses 1 "another user can change $PWD/prefix/lib/pcclient" \
				alice prefix/bin/sampled start out/profile
			refuses 1 "another user can change $PWD/prefix/lib/pcd" prefix/bin/pcctl report "$PROFILE"
			chown -R 0 prefix
			chmod -R go-w prefix
		done
	done

	# As with a copy of pcctl in /tmp.
	chmod 1777 prefix/bin
	chown "$BOB" prefix/bin/pcd
	PC_SOCKET=none.sock run -125 prefix/bin/pcctl stat true
	contains "$output" "another user can change $PWD/prefix/bin/pcd"
}

@test "a prefix that a colleague or a group keeps may be used" {
	copy_prefix
	start_pcd
	chown -R "$BOB:$MONITORS" prefix
	chmod -R g+w prefix
	alice prefix/bin/sampled start out/profile stop -
	alice prefix/bin/pcctl report out/profile
}

@test "after an upgrade, a running program takes only a module that fits it" {
	upgrade() {
		rm -r prefix/lib
		cp -dR "$PLAIN/lib" prefix/lib
		chmod -R go=rX prefix/lib
	}
	# fails_with PART: the waiting program does.
	fails_with() {
		touch go
		wait "$pid" && return 1
		rm go
		contains "$(cat said)" "$1"
	}
	copy_prefix
	start_pcd

	spawn_sampled "$ALICE" start out/same split 10000000 stop -
	upgrade
	go_and_wait
	has_heavy out/same
	rm go

	# Nothing is needed from the disk once a profile has started.
	spawn "$ALICE" prefix/bin/sampled start out/first touch out/started await go stop - start out/second stop -
	eventually test -e out/started
	rm -r prefix/lib
	go_and_wait
	rm go
	mkdir prefix/lib
	upgrade

	spawn_sampled "$ALICE" start out/other 2>said
	upgrade
	for module in prefix/lib/pcclient/*; do
		mv "$module" prefix/lib/pcclient/profile-writer-00000000.so
	done
	fails_with "if libpcclient was upgraded meanwhile, restart the program"

	upgrade
	spawn_sampled "$ALICE" start out/foreign 2>said
	upgrade
	chown -R "$BOB" prefix/lib
	fails_with "another user can change $PWD/prefix/lib,"
}

@test "an install under a generous umask still finds its helpers" {
	mkdir -m 755 prefix prefix/{bin,lib}
	(umask 002 && install_here)
	prefix/bin/pcctl report "$BATS_TEST_DIRNAME/../samples/profiles/split-1.pb.gz" | grep heavy
}

@test "the library grows the table of descriptors as it loads, and leaves none open" {
	printf '2.32\n%s\n' "$(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)" | sort -CV || skip "glibc before 2.32"
	for program in work marked; do
		spawn "$ALICE" prlimit --nofile=1024 "$PLAIN/bin/$program" ready "$program.ready" pause
		eventually test -s "$program.ready"
		eventually sh -c "! ls -l /proc/$pid/fd | grep -q '\.ready'"
		ls "/proc/$pid/fd" >"$program.fds"
	done
	cmp work.fds marked.fds
	grep -qx 'FDSize:.1024' "/proc/$pid/status"
}
