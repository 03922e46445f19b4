source "$BATS_TEST_DIRNAME/../assert.bash"

CHECKOUT=$(realpath "$BATS_TEST_DIRNAME/../..")
PACKAGES=$CHECKOUT/build/packages

setup() {
	folder=$(mktemp -d /tmp/pcd-test.XXXXXX)
	chmod 755 "$folder"
	cd "$folder" || return
}

teardown() {
	cd / && rm -rf "$folder"
}

# Run as root with the programs on the PATH. It prints a plain user's result.
COUNT='export PC_SOCKET=/tmp/pcd-test.$$.sock; pcd --socket $PC_SOCKET 2>/dev/null &
	for _ in $(seq 300); do pcctl list >/dev/null 2>&1 && break; sleep 0.1; done
	setpriv --reuid=61001 --regid=61001 --clear-groups \
		pcctl stat --json -e context-switches -- sleep 0.01 2>&1
	kill $!; wait; rm $PC_SOCKET'

# The same for each part that is loaded on demand. It prints what it could run.
USE_PARTS='export PC_SOCKET=/tmp/pcd-test.$$.sock; pcd --socket $PC_SOCKET 2>/dev/null &
	for _ in $(seq 300); do pcctl list >/dev/null 2>&1 && break; sleep 0.1; done
	pcctl record -o $PC_SOCKET.profile true && pcctl report $PC_SOCKET.profile >/dev/null && echo profile
	pcctl export >/dev/null && echo export
	pcctl top -n 1 -I 10 >/dev/null && echo top
	pcctl stat --regions all -o /dev/null -- grep -q regions-mpi /proc/self/maps && echo regions
	kill $!; wait; rm $PC_SOCKET $PC_SOCKET.profile'

has_used_parts() {
	[ "$(xargs <"$1")" = "profile export top regions" ]
}

has_counted() {
	holds "$1" '.counts[0] | .status == "exact" and .value >= 1'
}

is_hardened() {
	readelf -d "$1" | grep -q 'Flags: NOW PIE'
	readelf -l "$1" | grep -q GNU_RELRO
	nm -D "$1" | grep -q __stack_chk_fail
	nm -D "$1" | grep -q printf_chk
}

@test "lintian finds no error in the Debian packages" {
	lintian --allow-root --fail-on error "$PACKAGES"/*.deb
}

@test "the Debian packages are hardened and built with LTO, and leave the exporter off" {
	dpkg-deb -x "$PACKAGES"/pcd_*.deb .
	dpkg-deb -x "$PACKAGES"/pcd-dbgsym_*.deb .
	is_hardened usr/bin/pcd
	is_hardened usr/bin/pcctl
	is_hardened usr/lib/pcd/pcctl-export
	run -1 sh -c 'readelf -d usr/bin/pcctl | grep -E "lib(dw|z|event|ncurses)"'
	find usr/lib/debug -name '*.debug' -exec readelf -z -p .debug_str {} + 2>/dev/null | grep -q 'GNU GIMPLE'
	grep -x ExecStart=/usr/bin/pcd lib/systemd/system/pcd.service
	[ -d etc/pcd/pcd.conf.d ]

	dpkg-deb -e "$PACKAGES"/pcd_*.deb
	grep -q "enable 'pcd.socket'" DEBIAN/postinst
	grep -q "debian-installed 'pcd-exporter.service'" DEBIAN/postinst
}

@test "the library's packages have the profile writer, and depend on what it needs" {
	dpkg-deb -c "$PACKAGES"/libpcclient1_*.deb | grep -q '/pcclient/profile-writer-.*\.so$'
	dpkg-deb -f "$PACKAGES"/libpcclient1_*.deb Depends | grep libdw1 | grep -q zlib1g
	rpm -qp --list "$PACKAGES"/pcd-libs-[0-9]*.rpm | grep -q '/pcclient/profile-writer-.*\.so$'
	rpm -qp --requires "$PACKAGES"/pcd-libs-[0-9]*.rpm | grep -q '^libdw\.so'
	rpm -qp --requires "$PACKAGES"/pcd-[0-9]*.rpm >needs
	for library in libdw libz libncursesw libevent_extra; do
		grep -q "^${library}[-.]" needs
	done
}

@test "both kinds of package have a working PAPI prefix, and neither offers PAPI to other packages" {
	mkdir deb rpm
	for package in "$PACKAGES"/libpcclient{1,-dev}_*.deb; do
		dpkg-deb -x "$package" deb
		dpkg-deb --ctrl-tarfile "$package" | tar -xO | grep -v / >>offered
	done
	for package in "$PACKAGES"/pcd-{libs,devel}-[0-9]*.rpm; do
		rpm2cpio "$package" | cpio --quiet -idD rpm
		rpm -qp --provides "$package" >>offered
	done
	grep -q '^libpcclient-papi 1 ' offered
	grep -q '^libpcclient-papi.so.1(' offered
	run ! grep -E 'libpapi|libsde|pkgconfig\(papi' offered

	for kind in deb rpm; do
		prefix=$(pkg-config --variable=papi_prefix "$(find "$PWD/$kind" -name pcclient-papi.pc)")
		read -ra flags < <(pkg-config --cflags --libs "$prefix/lib/pkgconfig/papi.pc")
		echo 'int main(void) { return PAPI_get_component_index("sysdetect") != 2; }' |
			cc -include papi.h -xc - "${flags[@]}"
		./a.out
		PC_SOCKET=$PWD/none LD_LIBRARY_PATH=$prefix/lib run -0 papi_native_avail
		contains "$output" "no pcd at $PWD/none"
	done
}

@test "on a clean Debian, the package installs and a plain user counts" {
	mmdebstrap --quiet --variant=apt --include="$(echo "$PACKAGES"/pcd_*.deb)" \
		--include="$(echo "$PACKAGES"/libpcclient1_*.deb)" \
		--hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
		--customize-hook="chroot \"\$1\" sh -c '$COUNT' >$folder/out" \
		--customize-hook="chroot \"\$1\" sh -c '$USE_PARTS' >$folder/parts" \
		--customize-hook="chroot \"\$1\" sh -c 'id pcd && getent group pcmon' >$folder/users" \
		"$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" /dev/null
	has_counted out
	has_used_parts parts
	grep -q ^pcmon: users
}

@test "the RPM has the programs, hardened, with their units and manual" {
	for package in "$PACKAGES"/*.rpm; do
		rpm2cpio "$package" | cpio --quiet -id
	done
	is_hardened usr/bin/pcd
	ls usr/lib/systemd/system/pcd.{socket,service} usr/share/man/man1/pcctl.1* usr/include/pcclient.h
	[ -d etc/pcd/pcd.conf.d ]
	rpm -qp --scripts "$PACKAGES"/pcd-[0-9]*.rpm | grep -q 'try-restart pcd.service'
	PATH=$PWD/usr/bin:$PATH sh -c "$COUNT" >out
	has_counted out
	PATH=$PWD/usr/bin:$PATH sh -c "$USE_PARTS" >parts
	has_used_parts parts
}

@test "a clone from a git URL installs, and runs without its checkout" {
	git -c safe.directory='*' clone --quiet "file://$CHECKOUT" clone
	cmake -S clone -B clone/build -G Ninja -DCMAKE_BUILD_TYPE=None >/dev/null
	nice -n 19 cmake --build clone/build >/dev/null
	cmake --install clone/build --prefix "$PWD/prefix" >/dev/null
	rm -rf clone

	PATH=$PWD/prefix/bin:$PATH sh -c "$COUNT" >out
	has_counted out
	grep -x "ExecStart=$PWD/prefix/bin/pcd" prefix/lib/systemd/system/pcd.service
}
