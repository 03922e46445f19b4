#!/usr/bin/env bats
# Rules of the client's structure, which no compiler checks.
source "$BATS_TEST_DIRNAME/helpers.bash"

files_with() {
	(cd "$BATS_TEST_DIRNAME/../.." && grep -rlE --include='*.[ch]' "$1" cli libclient | sort)
}

@test "only the requests see a wire type" {
	run -0 files_with 'Pcd__|PCD__|pcd\.pb-c\.h|requests/wire\.h'
	contains "$output" libclient/requests/wire.c
	run ! grep -v '^libclient/requests/' <<<"$output"
}

@test "only the JSON reader and writer see jansson" {
	run -0 files_with '\bjson_t\b|jansson\.h'
	contains "$output" libclient/results/json_writer.c
	run ! grep -vE '^libclient/results/((analysis_)?from_json(_fields)?|json_loader|json_writer)\.[ch]$' <<<"$output"
}
