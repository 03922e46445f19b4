# For the tests of the exporter, with real HTTP clients and a real Prometheus.

start_watching() {
	start_pcd '[access]' "monitors = $MONITORS" '[jobs]' "cgroups = $top_name/job_*" \
		'[watch jobs]' "cgroups = $top_name/*" 'events = page-faults,task-clock,cs,page-faults' \
		'[watch node]' 'cpus = all' 'events = page-faults'
}

# start_exporter [OPTION]...: its address is then in $exporter, and its pid in $pid.
start_exporter() {
	: >exporter.log
	setpriv --reuid="$BOB" --regid="$BOB" --groups="$MONITORS" pcctl export --listen 127.0.0.1:0 \
		"$@" 2>exporter.log 3>&- &
	pid=$!
	spawned+=("$pid")
	eventually grep -q serving exporter.log
	exporter=$(grep -o '127.0.0.1:[0-9]*' exporter.log)
}

# A sanitizer's finding shows as a failing status.
stop_exporter() {
	kill "$pid"
	wait "$pid" || fail "the exporter exited with $?: $(cat exporter.log)"
}

get() {
	curl --silent --noproxy '*' "$@"
}

status_of() {
	get -o /dev/null -w '%{http_code}' "$@"
}

free_address() {
	python3 -c 'import socket; print("127.0.0.1:%d" % socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# With its configuration on stdin.
start_prometheus() {
	cat >prometheus.yml
	prometheus=$(free_address)
	spawn "$BOB" prometheus --config.file=prometheus.yml --storage.tsdb.path=data \
		--web.listen-address="$prometheus" 2>prometheus.log
}

query() {
	get "http://$prometheus/api/v1/query" --data-urlencode "query=$1"
}

has_result() {
	query "$1" | jq -en 'input.data.result | length > 0'
}

# new_path PATH...: cgroups beneath $top, with whatever parents they lack. $cgroup is the last.
new_path() {
	mkdir -p "${@/#/$top/}"
	mapfile -t cgroups < <(find "$top" -depth -type d)
	cgroup=$top/${*: -1}
}
