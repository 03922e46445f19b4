#!/usr/bin/env bats
# The oldest and the newest system that pcd is built on. Each has its own compilers, headers and
# libraries, whose system calls the daemon's seccomp filters must allow. The kernel is the host's.
source "$BATS_TEST_DIRNAME/../assert.bash"

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/../..")

# The end-to-end tests that need no more than make-root installs.
TOPICS=(sandbox access configuration stat sessions regions host_program restart watches jobs)

setup() {
	only_when_full
	cd "$BATS_TEST_TMPDIR" || return
}

# inside <SCRIPT: runs it in $root, with the checkout at /source. What it writes goes to ./changes.
inside() {
	mkdir -p changes scratch top
	unshare --mount sh -ec '
		mount -t overlay -o "lowerdir=$0,upperdir=changes,workdir=scratch" overlay top
		mkdir -p top/source
		mount --bind -o ro "$1" top/source
		mount -t tmpfs build top/source/build
		ln -s /build top/source/build/release
		for folder in dev proc sys; do mount --rbind /$folder top/$folder; done
		exec chroot top env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -ec "$2" </dev/null
	' "$root" "$CHECKOUT" "$(cat)" 3>&-
}

builds_and_installs() {
	inside <<-'EOF'
		cmake -S /source -B /build -G Ninja -DPCD_WERROR=ON -DPCD_BPF=ON -DPCD_TESTS=ON -DPCD_STATIC_LIBRARY=ON
		nice -n 19 cmake --build /build
		cmake --install /build
		ldconfig
	EOF
}

# With what was installed, and with a program of a user's that is linked in each way.
plain_user_counts() {
	inside <<-'EOF'
		as_user() { setpriv --reuid=61001 --regid=61001 --clear-groups "$@"; }
		cc /source/examples/session.c $(pkg-config --cflags --libs pcclient) -o /shared
		cc /source/examples/session.c /usr/local/lib/libpcclient.a \
			$(pkg-config --static --cflags --libs pcclient) -o /static

		export PC_SOCKET=/tmp/pcd.sock
		pcd --socket $PC_SOCKET &
		trap 'kill $!; wait' EXIT
		for _ in $(seq 300); do pcctl list >/dev/null 2>&1 && break; sleep 0.1; done
		as_user pcctl stat --json -e page-faults -o /tmp/counted -- /build/bin/work faults 5000
		as_user /shared | grep '^page-faults: [1-9]'
		as_user /static | grep '^page-faults: [1-9]'
		as_user pcctl record -o /tmp/profile -- /build/bin/work loop 1000000000
		as_user pcctl report --json /tmp/profile >/tmp/sampled
		as_user pcctl stat --regions openmp --json -e page-faults -o /tmp/regions -- /build/bin/bench-parallel 2 3 10
	EOF
	holds changes/tmp/counted '.counts[0] | .status == "exact" and .value >= 5000 and .value < 5250'
	holds changes/tmp/sampled '.functions[0].name | test("loop")'
	holds changes/tmp/regions '.regions != []'
}

exported() {
	nm -D --defined-only --with-symbol-versions "$1" | cut -d ' ' -f 2- | sort
}

libraries_export_what_the_packages_do() {
	dpkg-deb -x "$CHECKOUT"/build/packages/libpcclient1_*.deb packaged
	for library in packaged/usr/lib/*/libpcclient*.so.1; do
		diff <(exported "$library") <(exported "changes/build/lib/${library##*/}")
	done
	exported changes/build/lib/libpcclient.so.1 | grep -qx 'T pc_region_begin@@PCCLIENT_1'
}

# The host lends its bats, since Debian 11's is too old. gcc 10's OpenMP nests teams only on request.
passes_its_tests() {
	cp -r --parents /usr/bin/bats /usr/lib{,exec}/bats-core changes/
	inside <<-EOF
		cd /build
		ctest --output-on-failure --no-tests=error
		ln -s . release
		ln -s . threaded
		cd /source/tests/e2e
		OMP_NESTED=true PCD_STAGE=/build bats --print-output-on-failure ${TOPICS[*]/%/.bats}
	EOF
}

# works_on SUITE
works_on() {
	root=$("$BATS_TEST_DIRNAME/make-root" "$1")
	umask 022
	builds_and_installs
	plain_user_counts
	libraries_export_what_the_packages_do
	passes_its_tests
}

@test "on Debian 11, pcd builds without a warning, and a plain user counts" {
	works_on bullseye
}

@test "on Debian 13, pcd builds without a warning, and a plain user counts" {
	works_on trixie
}
