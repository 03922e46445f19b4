#!/usr/bin/env bats
# The single quotes keep a rank's variables for the rank's own shell.
# shellcheck disable=SC2016
source "$BATS_TEST_DIRNAME/helpers.bash"

# rank N COMMAND...: as one of four ranks.
rank() {
	alice env "OMPI_COMM_WORLD_RANK=$1" OMPI_COMM_WORLD_SIZE=4 "R=$1" "${@:2}"
}

# in_turn SCRIPT: each rank has ended before the next begins.
in_turn() {
	for number in 1 0 3 2; do
		rank $number sh -c "$1"
	done
}

# together SCRIPT
together() {
	local ranks=()

	for number in 0 1 2 3; do
		rank $number sh -c "$1" 3>&- &
		ranks+=($!)
	done
	wait "${ranks[@]}"
}

# has_files FOLDER NAME...: those, and no others.
has_files() {
	local found

	found=$(find "$1" -mindepth 1 ! -type d -printf '%P\n' | LC_ALL=C sort | xargs)
	[ "$found" = "${*:2}" ] || fail "$1 has: $found"
}

new_folder() {
	rm -rf "$1"
	alice mkdir "$1"
}

needs_marks() {
	python3 -c 'import os; os.setxattr("pcd.conf", "user.test", b"")' ||
		skip "/tmp has no extended attributes"
}

@test "ranks that are given one name each get a file, whatever numbers the name has" {
	start_pcd
	needs_marks
	for launch in together in_turn; do
		for name in s run1 run1-2; do
			new_folder d
			$launch "pcctl stat -e page-faults -o d/$name.json -- work faults \$((R + 1))000"
			has_files d $name-rank{0,1,2,3}.json
			for number in 0 1 2 3; do
				has_faults d/$name-rank$number.json $((number + 1))000
			done
		done
	done
}

@test "ranks' profiles do not overwrite each other" {
	start_pcd
	needs_marks
	new_folder d
	together 'cd d && pcctl record true && pcctl record -o run2.pb.gz true'
	has_files d pc-profile-rank{0,1,2,3}.pb.gz run2-rank{0,1,2,3}.pb.gz
	pcctl report d/*.gz
}

@test "a name that a script has made unique stays as it is, run after run" {
	start_pcd
	needs_marks
	new_folder d
	for launch in together in_turn; do
		$launch 'mkdir -p d/$R; for name in a-$R.json b.0$R c$R-run1 e$((R + 1)) $R/s; do
			pcctl stat -e cs -o d/$name true; done'
		has_files d {0,1,2,3}/s a-{0,1,2,3}.json b.0{0,1,2,3} c{0,1,2,3}-run1 e{1,2,3,4}
	done
	together 'for name in d/s.$$.json $(mktemp -p d); do
		pcctl stat -e cs --json -o $name true && jq -e .counts $name >/dev/null || touch lost; done'
	[ ! -e lost ]
}

@test "a batch script, a launch of one rank and the only rank that is measured keep their name" {
	start_pcd
	new_folder d
	SLURM_PROCID=0 SLURM_JOB_NODELIST=n1 SLURM_NTASKS=4 alice pcctl stat -o d/script.json true
	PMI_RANK=0 PMI_SIZE=1 alice pcctl stat -o d/single.json true
	rank 0 pcctl stat -o d/first.json true
	rank 0 sh -c 'pcctl stat -o /dev/stdout --json true >stdout'
	holds stdout '.version == 1'
	run -125 rank 2 pcctl stat -e nonsense -o d/failed.json true
	has_files d first.json script.json single.json
}

@test "-o takes a folder or a pattern, and an extension sets the format" {
	start_pcd
	together 'pcctl stat -e page-faults -o new/deep/ -- work faults 1000'
	pcctl report --json new/deep >merged
	holds merged '.counts[0].value >= 4000'

	new_folder d
	SLURM_JOB_ID=7 rank 2 pcctl stat -e cs -o 'd/%j/%h-%r-%%r.JSON' true
	alice pcctl stat -e cs -o 'd/100%.txt' true
	alice pcctl stat -e cs -o d/a.Csv true
	alice pcctl stat -e cs --csv -o d/b.json true
	has_files d 100%.txt "7/$(uname -n)-2-%r.JSON" a.Csv b.json
	holds d/7/* '.version == 1'
	[ "$(head -n 1 d/a.Csv)" = "$(head -n 1 d/b.json)" ]
	grep -q '^EVENT' d/100%.txt
	alice sh -c 'echo $$ >pid; exec pcctl record -o p%p true'
	[ -s "p$(cat pid)" ]
	refuses 125 "cannot make the folder pid" alice pcctl stat -o pid/ true
	refuses 125 "empty name" alice pcctl stat -o '' true
}
