# Each test boots its own guest, and then checks here the files that the guest wrote.

source "$BATS_TEST_DIRNAME/../assert.bash"

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

# Runs the script on stdin in a guest, which may use guest.sh. "boot" lists the settings.
guest() {
	"$BATS_TEST_DIRNAME/boot" "$BATS_TEST_DIRNAME/../../build/lab${LAB_MODEL:+-x86}" "$PWD"
}
