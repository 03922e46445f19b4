load helpers
load forwarding

@test "perf and PAPI work through pcctl run at paranoid 3, and nothing passes that level 2 refuses" {
	LAB_SECONDS=400 guest <<<'. /opt/source/tests/lab/forwarding.sh'
	table_is_right
	all_is_refused_without_its_grant
	perf_stat_is_right
	perf_record_is_right
	real_papi_is_right
	layer_overflows_are_right
	lost_time_gets_one_line
	neither_starves_the_other
}

# shellcheck disable=SC2016
fetch_google_benchmark() {
	mkdir "$1"
	cd "$1" || return
	unpack_debian debian amd64 base-files \
		--setup-hook='sed -i "s/^deb \(.*\)/&\ndeb-src \1/" "$1/etc/apt/sources.list"' \
		--extract-hook='APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get -qq -o APT::Sandbox::User=root \
			source --download-only benchmark'
	tar -xf benchmark_*.orig.tar.gz --strip-components=1
	rm -rf debian
}

# google_benchmark_counts DEBIAN-ARCHITECTURE PROCESSOR EVENT
# Debian builds its package without libpfm4, and that cannot count. So this builds Debian's source.
google_benchmark_counts() {
	local root source

	source "$BATS_TEST_DIRNAME/cache.bash"
	# shellcheck disable=SC2154
	source=$cache/google-benchmark
	cached "$source" fetch_google_benchmark
	root=$("$BATS_TEST_DIRNAME/make-root" "$1")/root
	"$2-linux-gnu-g++" -w -DHAVE_LIBPFM -DHAVE_STD_REGEX -DNDEBUG -I"$source/include" -idirafter "$root/usr/include" \
		"$source"/src/*.cc "$BATS_TEST_DIRNAME/known_benchmark.cpp" "$root/usr/lib/$2-linux-gnu/libpfm.so" \
		-static-libstdc++ -static-libgcc -o benchmark
	guest <<-EOF
		start_pcd '[access]' 'forward = 1001'
		set -- ./benchmark --benchmark_perf_counters=$3 --benchmark_format=json
		as_user pcctl run "\$@" >forwarded 2>said
		as_user "\$@" >direct 2>&1 || true
		refused no-grant as 1002 pcctl run "\$@"
	EOF
	within "$(jq ".benchmarks[0].$3" forwarded)" 1 2e6
	run ! grep libpcclient said
	contains "$(cat direct)" "Failed to get a file descriptor"
	contains "$(cat no-grant)" "under 'forward'"
}

@test "Google Benchmark counts known work on arm64" {
	only_when_full
	google_benchmark_counts arm64 aarch64 INST_RETIRED
}

@test "Google Benchmark counts known work on x86" {
	only_when_full
	LAB_MODEL=skylake google_benchmark_counts amd64 x86_64 INSTRUCTIONS_RETIRED
}
