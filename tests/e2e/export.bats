load helpers
load exporter

SHIPPED=$BATS_TEST_DIRNAME/../../packaging

@test "the text passes promtool, with any name as a label" {
	new_top
	start_watching
	new_cgroup "$top_name/"$'a"b\\c \e[1m\xff€'
	eventually metric_is 1 pcd_subject_active 'a\"b\\c \\x1b[1m\\xff€"'
	pcctl export | promtool check metrics
	[ -z "$(pcctl export | cut -d' ' -f1,2 | grep -v '^#' | sort | uniq -d)" ]
	refuses 1 "for root and monitors" alice pcctl export
	refuses 1 "for root and monitors" alice pcctl export --listen 127.0.0.1:0
	refuses 1 "takes ADDRESS:PORT" monitor pcctl export --listen localhost
}

@test "the shipped rules pass their tests" {
	promtool check rules "$SHIPPED/prometheus/rules.yml"
	promtool test rules "$BATS_TEST_DIRNAME"/rules{,_day}_test.yml
}

@test "Prometheus scrapes a job's rate, and runs the dashboard's queries" {
	new_top
	start_watching
	start_exporter
	pcctl job begin 7 --user "$ALICE"
	new_watched kubepods-pod1858680e_b044_4fd5_9dd4_f137e30e2180.slice
	pod=$cgroup
	new_watched job_7
	job=$cgroup

	# What kube-state-metrics would say of that pod.
	mkdir kube
	cat >kube/metrics <<-'EOF'
		kube_pod_info{namespace="shop",pod="web",uid="1858680e-b044-4fd5-9dd4-f137e30e2180"} 1
		kube_pod_container_resource_requests{namespace="shop",pod="web",container="a",resource="cpu"} 2
	EOF
	kube=$(free_address)
	spawn "$BOB" python3 -m http.server --bind 127.0.0.1 --directory kube "${kube#*:}" &>/dev/null

	# A machine may have no PMU, so software events also stand in for the hardware's.
	sed 's/offset 5m/offset 1s/; s/cache-misses|/page-faults|/' "$SHIPPED/prometheus/rules.yml" >rules.yml
	start_prometheus <<-EOF
		global: {scrape_interval: 250ms, evaluation_interval: 500ms}
		rule_files: [rules.yml]
		scrape_configs:
		  - job_name: pcd
		    static_configs: [{targets: ["$exporter"]}]
		    metric_relabel_configs:
		      - {source_labels: [event], regex: cs, target_label: event, replacement: cycles}
		  - {job_name: kube, static_configs: [{targets: ["$kube"]}]}
	EOF
	eventually has_result 'count_over_time(pcd_events_total{job_id="7"}[1m]) > 1'
	in_cgroup "$pod" work faults 5000
	in_cgroup "$job" work faults 50000 switches 100
	eventually has_result 'pcd_events_total{job_id="7",event="page-faults"} >= 50000'

	# Over a range with one burst in it, the rate is that burst, stretched a little at the ends.
	query 'rate(pcd_events_total{job_id="7",event="page-faults"}[1m]) * 60' >rate
	holds rate ".data.result[0].metric | .user == \"$ALICE\" and .job == \"pcd\""
	between "$(jq -r '.data.result[0].value[1]' rate)" 50000 80000

	count=0
	while read -r expression; do
		eventually has_result "$expression" || fail "no result: $expression: $(query "$expression")"
		((++count))
	done < <(jq -r '.panels[].targets[].expr | gsub("\\$(instance|watch)"; ".*") |
		gsub("\\$event|instructions"; "page-faults") | gsub("\\$__rate_interval"; "1m")' \
		"$SHIPPED/grafana/dashboard.json")
	[ "$count" = 16 ]
	eventually has_result 'workload:pcd_cache_miss_share:ratio5m{workload="job 7"} > 0.8 < 0.95'
	eventually has_result 'workload:pcd_cache_miss_share:ratio5m{workload="shop/web"} > 0.05 < 0.2'
}

@test "a reply is compressed for those who accept that" {
	new_top
	start_watching
	new_path cgroup-{1..40}
	new_watched last
	start_exporter
	get "http://$exporter/metrics" >plain
	get -H 'Accept-Encoding: br, GZIP ;q=0.5' "http://$exporter/metrics" >compressed
	diff <(grep cgroup- plain) <(gunzip <compressed | grep cgroup-)
	(($(stat -c %s compressed) * 8 < $(stat -c %s plain)))
	get --compressed "http://$exporter/metrics" | promtool check metrics
	for refusal in 'gzip;q=0' '*, gzip; q=0.0' identity notgzip; do
		contains "$(get -H "Accept-Encoding: $refusal" "http://$exporter/metrics")" 'pcd_up 1'
	done
	stop_exporter
}

@test "--watch and the URL choose watches, and a wrong name is an error" {
	new_top
	start_watching
	new_watched one
	watches_in() {
		"$@" | grep -o 'watch="[a-z]*' | cut -c8- | sort -u | xargs
	}
	[ "$(watches_in pcctl export --watch Node)" = node ]
	[ "$(watches_in pcctl export --watch 'jobs, node')" = "jobs node" ]
	[ "$(watches_in pcctl export --watch jobs --watch node --watch jobs)" = "jobs node" ]
	refuses 1 "no watch 'nodes'" pcctl export --watch jobs,nodes
	refuses 1 "no watch 'nodes'" pcctl export --watch nodes --listen 127.0.0.1:0
	refuses 2 "names no watch" pcctl export --watch ,

	start_exporter
	[ "$(watches_in get "http://$exporter/metrics?watch=jobs")" = jobs ]
	[ "$(watches_in get "http://$exporter/metrics?watch=jobs&watch=%6eode")" = "jobs node" ]
	[ "$(status_of "http://$exporter/metrics?watch=nodes")" = 404 ]
	[ "$(status_of "http://$exporter/metrics?jobs")" = 400 ]
	stop_exporter

	start_exporter --watch node
	[ "$(watches_in get "http://$exporter/metrics")" = node ]
	[ "$(watches_in get "http://$exporter/metrics?watch=")" = node ]
	[ "$(status_of "http://$exporter/metrics?watch=jobs")" = 404 ]
	stop_exporter
}

@test "-o replaces its file in one step, for another user to read" {
	new_top
	start_watching
	mkdir textfile
	(umask 077 && pcctl export -o textfile/pcd.prom)
	alice cat textfile/pcd.prom | promtool check metrics

	chgrp "$MONITORS" textfile/pcd.prom
	chmod 640 textfile/pcd.prom
	ln textfile/pcd.prom old
	new_watched new
	pcctl export -o textfile/pcd.prom
	grep -q '/new"' textfile/pcd.prom
	run ! grep -q '/new"' old
	[ "$(stat -c '%a %g' textfile/*)" = "640 $MONITORS" ]

	refuses 1 "no watch 'typo'" pcctl export -o textfile/pcd.prom --watch typo
	grep -q '^pcd_up 1' textfile/pcd.prom
	refuses 1 "cannot write" monitor pcctl export -o textfile/other.prom
	echo precious >roots
	mkdir -m 777 open
	alice ln -s ../roots open/pcd.prom
	refuses 1 "is a link" pcctl export -o open/pcd.prom
	[ "$(cat roots)" = precious ]
	refuses 1 "is a folder" pcctl export -o textfile
	refuses 2 "only one of --listen and -o" pcctl export -o textfile/pcd.prom --listen 127.0.0.1:0
	contains "$(pcctl export -o /dev/stdout)" 'pcd_up 1'

	stop_pcd
	refuses 1 "no pcd at" pcctl export -o textfile/pcd.prom
	[ "$(grep -v '^#' textfile/pcd.prom)" = "pcd_up 0" ]
}

@test "the exporter rides out a restart, and exports no counts meanwhile" {
	new_top
	start_watching
	start_exporter
	get "http://$exporter/metrics" | grep -q '^pcd_up 1'
	stop_pcd
	[ "$(get "http://$exporter/metrics" | grep -v '^#')" = "pcd_up 0" ]
	refuses 1 "no pcd at" pcctl export

	start_watching
	get "http://$exporter/metrics" | grep -q '^pcd_events_total'
	stop_exporter
}

@test "the exporter limits methods, headers and connections, and the daemon has no network socket" {
	new_top
	start_watching
	start_exporter
	[ "$(status_of "http://$exporter/")" = 404 ]
	[ "$(status_of -X POST "http://$exporter/metrics")" = 501 ]
	[ "$(status_of -H "X: $(printf '%9000s' '' | tr ' ' x)" "http://$exporter/metrics")" != 200 ]
	refuses 1 "Address already in use" monitor pcctl export --listen "$exporter"

	exec {endless}<>"/dev/tcp/${exporter/://}"
	printf 'GET /metrics HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n' >&$endless
	run ! bash -c "tr '\\0' 1 </dev/zero | head -c 100M >&$endless"

	for _ in {1..200}; do
		exec {idle}<>"/dev/tcp/${exporter/://}"
		printf 'GET /metr' >&$idle
	done
	[ "$(status_of -H "X: $(printf '%6000s' '' | tr ' ' x)" "http://$exporter/metrics")" = 200 ]
	between "$(find "/proc/$pid/fd" -lname 'socket:*' | wc -l)" 2 34

	find "/proc/$daemon/fd" -lname 'socket:*' -printf '%l\n' | tr -dc '0-9\n' >inodes
	run ! grep -wFf inodes <(awk '{ print $10 }' /proc/net/{tcp,udp}*)
	stop_exporter
}

@test "the exporter drops a client that drips its request" {
	only_when_full
	start_exporter
	exec {slow}<>"/dev/tcp/${exporter/://}"
	run ! bash -c "for i in {1..40}; do printf G >&$slow || exit; sleep 1; done"
}

@test "a finished cgroup is exported for as long as its watch says, and holds no CPUs" {
	new_top
	start_pcd '[watch kept]' "cgroups = $top_name/*" 'events = task-clock' \
		'[watch brief]' "cgroups = $top_name/*" 'events = task-clock' 'export_finished = no'
	new_cgroup "$top_name/one"
	eventually metric_is 1 pcd_subject_active kept
	eventually metric_is 1 pcd_subject_active brief
	in_cgroup "$cgroup" work faults 50000
	between "$(metric pcd_subject_allocated_cpus kept)" 1 "$(nproc --all)"
	jq -en "$(metric pcd_subject_cpu_seconds_total kept) > 0"

	rmdir "$cgroup"
	eventually metric_is 1 pcd_watch_subjects brief finished
	eventually metric_is 0 pcd_subject_active kept
	pcctl export >scrape
	run -1 grep -E 'watch="brief",cgroup|allocated_cpus' scrape
}

@test "the exporter tells of a pause, and of the method of counting cgroups" {
	new_top
	start_watching
	metric_is 1 pcd_cgroup_method_info "method=$(pcctl info --json | jq '.. | .cgroup_method? // empty')"
	metric_is 0 pcd_watches_paused
	pcctl watches pause
	metric_is 1 pcd_watches_paused
	pcctl watches resume
	metric_is 0 pcd_watches_paused
}

@test "clients that never read their replies do not fill the exporter's memory" {
	only_when_full
	new_top
	long=$(printf '%0250d' 0)
	new_path "$long/$long/$long/$long/$long/$long/$long/$long"/{1..800}
	start_pcd '[access]' "monitors = $MONITORS" \
		'[watch w]' "cgroups = $top_name/*/*/*/*/*/*/*/*/*" 'events = page-faults,cs,task-clock'
	PATH=$PLAIN/bin:$PATH start_exporter
	scrape_is_large() {
		(($(get "http://$exporter/metrics" | wc -c) > 19000000))
	}
	eventually scrape_is_large

	for _ in {1..30}; do
		exec {deaf}<>"/dev/tcp/${exporter/://}"
		printf 'GET /metrics HTTP/1.1\r\n\r\n' >&$deaf
		read -r -u $deaf
	done
	eventually scrape_is_large
	between "$(awk '/^VmHWM/ { print $2 }' "/proc/$pid/status")" 20000 300000
}
