#!/usr/bin/env bats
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

@test "with no extended attributes, ranks that follow one another still lose nothing" {
	start_pcd
	mkdir d
	unshare --mount mount -t ramfs none d || skip "cannot mount a ramfs"
	unshare --mount sh -ec 'mount -t ramfs none d
		for rank in 0 1 2; do for name in s.json run1.json own-$rank.json; do
			PMI_RANK=$rank PMI_SIZE=3 pcctl stat -e cs -o d/$name true
		done; done
		cp -r d kept'
	for name in s run1 own; do
		[ "$(jq -sc 'map(.rank) | sort' kept/$name*)" = '[0,1,2]' ]
	done
	ls kept/own-{0,1,2}.json
}

# csv_rows FILE: as JSON, in the file "rows".
csv_rows() {
	python3 -c 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin)), sys.stdout)' <"$1" >rows
}

@test "a result and each of its rows say their host, job, rank, label and command" {
	local words=(true 'a b' "it's" '' '"x",$y' $'two\nlines\\') read_back

	start_pcd
	SLURM_JOB_ID=7 rank 2 pcctl stat -e cs,page-faults --label 'n=1,"a"' -o out.json -- "${words[@]}"
	holds out.json '.rank == 2 and .job == "7" and .label == "n=1,\"a\""'
	contains "$(pcctl report out.json)" ", job 7, rank 2 on $(uname -n) [n=1,\"a\"]: "
	pcctl report --csv out.json >out.csv
	csv_rows out.csv
	holds rows "length == 2 and all(.host == \"$(uname -n)\" and .job == \"7\" and .rank == \"2\")"
	holds rows 'all(.label == "n=1,\"a\"" and .exit_status == "0")'
	eval "read_back=($(jq -r '.[0].command' rows))"
	[ "${read_back[*]@Q}" = "${words[*]@Q}" ]

	SLURM_PROCID=0 SLURM_JOB_NODELIST=n1 alice pcctl stat -e cs -o script.json true
	holds script.json 'has("rank") | not'
}

@test "a session's rows have the job and rank of its process" {
	start_pcd
	SLURM_JOB_ID=7 PMI_RANK=5 spawn_waiting $ALICE
	alice pcctl start -e cs -p "$pid"
	alice pcctl stop --json >out
	holds out '.job == "7" and .rank == 5'
}

@test "under stat, the threads of a launcher's ranks get their rank" {
	start_pcd
	# Each rank lives until it has been seen with its rank.
	spawn $ALICE pcctl stat -I 20 --per-thread -e page-faults -o out.json -- \
		sh -c 'for rank in 0 1; do PMI_RANK=$rank work await go faults $((rank + 1))000 & done; wait'
	eventually jq -se 'any([.threads[].rank | numbers] | sort == [0, 1])' out.json
	go_and_wait
	pcctl report --csv out.json >out.csv
	csv_rows out.csv
	for number in 0 1; do
		between "$(jq "map(select(.rank == \"$number\" and .thread == \"work\").value | tonumber) | add" rows)" \
			$((number + 1))000 $((number * 1000 + 1000 + SLACK))
	done
	holds rows 'map(select(.tid == "").rank) | unique == [""]'
	pcctl report --full out.json | grep -E '^ +1 +[0-9]+ +[0-9]+ +work +page-faults'
}

@test "a merge keeps each rank's values, and names the busiest thread and the rank that died" {
	start_pcd
	for number in 0 1 2; do
		rank $number pcctl stat --per-thread -e page-faults -M 'kib = 4 * page-faults' -o d/ -- \
			work faults $((number + 1))000
	done
	run -139 rank 3 pcctl stat -e page-faults -M 'kib = 4 * page-faults' -o d/ -- sh -c 'kill -SEGV $$'
	pcctl report --json d >out
	holds out '[.reports[:3][].metrics[0].value / 4000 | floor] == [1, 2, 3]'
	holds out '.metrics[0].spread.max == .reports[2].metrics[0].value'
	holds out '.busiest_thread | .rank == 2 and .counts[0].value >= 3000'
	holds out '.reports[3].signal == 11 and any(.notes[]; test("^warning: rank 3 died of SIGSEGV"))'

	run -0 pcctl report --per-thread d
	grep -E '^ +1 +page-faults +2,[0-9]{3} ' <<<"$output"
	grep -E '^busiest thread: [0-9]+ .*of rank 2, with 3,[0-9]{3} page-faults' <<<"$output"
	pcctl report --csv d >out.csv
	csv_rows out.csv
	holds rows 'all(.rank == "" and .report == "")'
	pcctl report --csv --per-thread d >out.csv
	csv_rows out.csv
	holds rows '[.[] | select(.metric == "kib") | .rank] == ["", "0", "1", "2", "3"]'
}

@test "a rank whose pcctl was killed shows in the merge, which is partial" {
	start_pcd
	rank 0 pcctl stat -e page-faults -o d/ -- marked begin a faults 1000 end a
	PMI_RANK=1 spawn $ALICE pcctl stat -e page-faults -o d/ -- work ready ready await go
	eventually test -s ready
	kill -KILL "$pid"
	touch go
	pcctl report --json d >out
	holds out '.counts[0].status == "partial" and .regions[0].counts[0].status == "partial"'
	holds out '(.notes | join("|") | test("^warning: rank 1 left an empty file[^|]*$")) and
		.elapsed_spread_ns.min > 0'
	rank 2 pcctl stat -e page-faults -o third.json true
	[ "$(pcctl report --json out third.json)" = "$(pcctl report --json third.json d)" ]
}

@test "a folder of profiles is added up, and its ranks' threads stay apart" {
	start_pcd
	for number in 0 1; do
		PMI_RANK=$number SLURM_JOB_ID=7 alice \
			pcctl record -e page-faults -o d/ -- work faults 20000
	done
	pcctl report --json --per-thread d >out
	holds out "[.threads[].rank] == [0, 1] and .job == \"7\" and .host == \"$(uname -n)\""
	holds out '.notes == [] and .total == ([.threads[].total] | add) and .total > 0'
	pcctl report --folded --per-thread d | grep -E '^work \([0-9]+\) of rank 1;'
	contains "$(pcctl report --html d)" faults
	: >d/pc-profile-rank2.pb.gz
	contains "$(pcctl report d)" "rank 2 left an empty file"
	alice pcctl stat -o s.json true
	refuses 1 "is a profile; give profiles and reports apart" pcctl report s.json d/*rank0*
	refuses 1 "s.json is not a profile" pcctl report --folded s.json
}

@test "Open MPI's and MPICH's own launchers give each rank its file" {
	local openmpi=(mpirun.openmpi --oversubscribe --mca plm isolated --mca oob_tcp_if_include lo)

	hash mpirun.openmpi mpirun.mpich || skip "needs both launchers"
	start_pcd
	new_folder d
	HOME=$PWD alice "${openmpi[@]}" -n 2 pcctl stat -e page-faults -o d/a1.json -- work faults 1000
	alice mpirun.mpich -n 2 pcctl stat -e page-faults -o d/b1.json -- work faults 1000
	has_files d {a,b}1-rank{0,1}.json
	pcctl report --json d/b* >out
	holds out '[.reports[].rank] == [0, 1] and .counts[0].value >= 2000'
}
