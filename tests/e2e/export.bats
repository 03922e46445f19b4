load helpers

SHIPPED=$BATS_TEST_DIRNAME/../../packaging

start_watching() {
	start_pcd '[access]' "monitors = $MONITORS" '[jobs]' "cgroups = $top_name/job_*" \
		'[watch jobs]' "cgroups = $top_name/*" 'events = page-faults,task-clock,cs,page-faults' \
		'[watch node]' 'cpus = all' 'events = page-faults'
}

# Its address is then in $exporter.
start_exporter() {
	setpriv --reuid="$BOB" --regid="$BOB" --groups="$MONITORS" pcctl export --listen 127.0.0.1:0 \
		2>exporter.log 3>&- &
	pid=$!
	spawned+=("$pid")
	eventually grep -q serving exporter.log
	exporter=$(grep -o '127.0.0.1:[0-9]*' exporter.log)
}

get() {
	curl --silent --noproxy '*' "$@"
}

status_of() {
	get -o /dev/null -w '%{http_code}' "$@"
}

query() {
	get "http://$prometheus/api/v1/query" --data-urlencode "query=$1"
}

has_result() {
	query "$1" | jq -en 'input.data.result | length > 0'
}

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
	promtool test rules "$BATS_TEST_DIRNAME/rules_test.yml"
}

@test "Prometheus scrapes a job's rate, and runs the dashboard's queries" {
	new_top
	start_watching
	start_exporter
	pcctl job begin 7 --user "$ALICE"
	new_watched other
	new_watched job_7
	prometheus=127.0.0.1:$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')

	# A machine may have no PMU, so two software events also stand in for the hardware's.
	cat >prometheus.yml <<-EOF
		global: {scrape_interval: 250ms}
		scrape_configs:
		  - job_name: pcd
		    static_configs: [{targets: ["$exporter"]}]
		    metric_relabel_configs:
		      - {source_labels: [event], regex: cs, target_label: event, replacement: cycles}
	EOF
	spawn "$BOB" prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address="$prometheus" 2>prometheus.log
	eventually has_result 'count_over_time(pcd_events_total{job_id="7"}[1m]) > 1'
	in_cgroup "$cgroup" work faults 50000 switches 100
	eventually has_result 'pcd_events_total{job_id="7",event="page-faults"} >= 50000'

	# Over a range with one burst in it, the rate is that burst, stretched a little at the ends.
	query 'rate(pcd_events_total{job_id="7",event="page-faults"}[1m]) * 60' >rate
	holds rate ".data.result[0].metric | .user == \"$ALICE\" and .job == \"pcd\""
	between "$(jq -r '.data.result[0].value[1]' rate)" 50000 80000

	count=0
	while read -r expression; do
		has_result "$expression" || fail "no result: $expression: $(query "$expression")"
		((++count))
	done < <(jq -r '.panels[].targets[].expr | gsub("\\$(instance|watch)"; ".*") |
		gsub("\\$event|instructions"; "page-faults") | gsub("\\$__rate_interval"; "1m")' \
		"$SHIPPED/grafana/dashboard.json")
	[ "$count" = 8 ]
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
	kill "$pid"
	wait "$pid"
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
	kill "$pid"
	wait "$pid"
}

@test "the exporter drops a client that drips its request" {
	only_when_full
	start_exporter
	exec {slow}<>"/dev/tcp/${exporter/://}"
	run ! bash -c "for i in {1..40}; do printf G >&$slow || exit; sleep 1; done"
}
