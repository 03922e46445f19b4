# Each test boots its own guest, and then checks here the files that the guest wrote.

source "$BATS_TEST_DIRNAME/../assert.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Runs the script on stdin in the guest, which may use guest.sh.
guest() {
	"$BATS_TEST_DIRNAME/boot" "$BATS_TEST_DIRNAME/../../build/lab" "$PWD"
}

# perf_value FILE EVENT, from the output of "perf stat -x,".
perf_value() {
	awk -F, -v event="$2" '$3 == event { print $1 }' "$1"
}
