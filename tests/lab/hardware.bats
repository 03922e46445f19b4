#!/usr/bin/env bats
# The machines of CI have no PMU, so the tests that need one would otherwise never run.
source "$BATS_TEST_DIRNAME/helpers.bash"

# run_e2e MODEL: with less work, since the emulator is slow. So that turns are still many, an
# instruction takes 8 ns.
run_e2e() {
	LAB_MODEL=$1 LAB_SHIFT=3 LAB_SECONDS=600 guest <<-'EOF'
		/bin/busybox --install -s /bin
		mkdir /stage
		ln -s /opt/pcd/bin /stage/bin
		ln -s /opt/pcd /stage/release
		PCD_STAGE=/stage PCD_ROUNDS=20000000 bats --tap /opt/source/tests/e2e/hardware.bats | tee tap
	EOF
	[ "$(grep -c '^ok' tap)" = "$(grep -c '^@test' "$BATS_TEST_DIRNAME/../e2e/hardware.bats")" ]
	run -1 grep '# skip' tap
}

@test "the end-to-end tests of a real PMU pass on Ice Lake, and none skips" {
	run_e2e icelake
}

@test "they pass on Skylake and Zen too" {
	only_when_full
	run_e2e skylake
	run_e2e zen4
}
