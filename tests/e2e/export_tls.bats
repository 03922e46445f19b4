# Who may read what the exporter serves.
load helpers
load exporter

# certify NAME [AUTHORITY]: makes NAME.crt and NAME.key. With no authority, it is one itself.
certify() {
	local request=(req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" -keyout "$1.key")

	if [ $# = 1 ]; then
		openssl "${request[@]}" -x509 -out "$1.crt"
	else
		openssl "${request[@]}" | openssl x509 -req -CA "$2.crt" -CAkey "$2.key" -CAcreateserial \
			-extfile <(echo subjectAltName=IP:127.0.0.1) -out "$1.crt"
	fi 2>/dev/null
	chmod 644 "$1".{crt,key}
}

@test "Prometheus is admitted with a client certificate and the token, and not without either" {
	new_top
	start_watching
	certify ca && certify node ca && certify reader ca && certify other && certify stranger other
	echo s3cret >token
	start_exporter --tls-cert node.crt --tls-key node.key --tls-client-ca ca.crt --token-file token
	exporter_pid=$pid

	scrape_config() {
		echo "  - {job_name: $1, scheme: https, static_configs: [{targets: ['$exporter']}],"
		echo "     params: {watch: [node]}, tls_config: {ca_file: ca.crt, $2}, $3}"
	}
	token='authorization: {credentials_file: token}' reader='cert_file: reader.crt, key_file: reader.key'
	start_prometheus <<-EOF
		global: {scrape_interval: 500ms}
		scrape_configs:
		$(scrape_config right "$reader" "$token")
		$(scrape_config no-token "$reader" '')
		$(scrape_config no-certificate '' "$token")
		$(scrape_config stranger 'cert_file: stranger.crt, key_file: stranger.key' "$token")
	EOF
	eventually has_result 'count(count_over_time(up[1m]) > 1) == 4 and on () pcd_events_total'
	query 'group by (job, watch) ({__name__=~"pcd_.*", watch!=""})' >served
	holds served '[.data.result[].metric] == [{job: "right", watch: "node"}]'
	query 'max_over_time(up[1m]) == 1' >up
	holds up '[.data.result[].metric.job] == ["right"]'

	[ "$(status_of -H 'Authorization: Bearer s3cret' "http://$exporter/metrics")" = 000 ]
	pid=$exporter_pid stop_exporter
}

@test "a renewed certificate is served without a restart, and half of a renewal does no harm" {
	new_top
	start_watching
	new_path cgroup-{1..30}
	new_watched last
	certify old && certify new && certify node old
	start_exporter --tls-cert node.crt --tls-key node.key
	get --cacert old.crt "https://$exporter/metrics" >scrape
	[ "$(grep -c '^pcd_subject_active.*cgroup-' scrape)" = 30 ]

	certify renewed new
	mv renewed.crt node.crt
	[ "$(status_of --cacert old.crt "https://$exporter/metrics")" = 200 ]
	[ "$(status_of --cacert new.crt "https://$exporter/metrics")" = 000 ]
	[ "$(grep -c 'earlier files stay in use' exporter.log)" = 1 ]
	cat renewed.key >node.key
	[ "$(status_of --cacert new.crt "https://$exporter/metrics")" = 200 ]

	# Connections that never finish their handshake keep nobody out.
	for _ in {1..100}; do
		exec {idle}<>"/dev/tcp/${exporter/://}"
		printf '\26\3\1' >&$idle
	done
	[ "$(status_of --cacert new.crt "https://$exporter/metrics")" = 200 ]
	between "$(find "/proc/$pid/fd" -lname 'socket:*' | wc -l)" 2 36
	stop_exporter
}

@test "the token must be whole, can be replaced, and admits nobody once it has gone" {
	start_pcd '[access]' "monitors = $MONITORS"
	printf ' s3cret\r\n' >token
	start_exporter --token-file token --listen HTTP://127.0.0.1:0/metrics
	with() {
		status_of -H "Authorization: $1" "http://$exporter/metrics"
	}
	[ "$(with 'Bearer s3cret') $(with 'bearer  s3cret')" = "200 200" ]
	for wrong in '' Bearer 'Bearer s3cre' 'Bearer s3cret2' 'Bearer S3CRET' 'Basic s3cret' s3cret; do
		[ "$(with "$wrong")" = 401 ]
	done
	contains "$(get -I "http://$exporter/metrics")" "WWW-Authenticate: Bearer"

	echo other >token
	[ "$(with 'Bearer s3cret') $(with 'Bearer other')" = "401 200" ]
	echo '"third"' >token
	[ "$(with 'Bearer third') $(with 'Bearer "third"') $(with 'Bearer ""')" = "200 200 401" ]
	echo "''" >token
	[ "$(with "Bearer ''")" = 503 ]
	: >token
	[ "$(with 'Bearer other') $(with 'Bearer ')" = "503 503" ]
	stop_exporter
}

@test "files and options that would not protect the exporter are refused at its start" {
	start_pcd '[access]' "monitors = $MONITORS"
	certify node && certify other
	openssl pkey -in node.key -aes128 -passout pass:word >locked.key
	echo s3cret >token
	serve() {
		monitor timeout 30 pcctl export --listen 127.0.0.1:0 "$@"
	}
	refuses 2 "need --tls-cert" serve --tls-client-ca node.crt
	refuses 2 "add --listen" pcctl export --token-file token
	refuses 1 "cannot read --tls-cert missing: No such file" serve --tls-cert missing
	refuses 1 "node.key holds no usable certificate" serve --tls-cert node.key
	refuses 1 "node.crt holds no private key; name the" serve --tls-cert node.crt
	refuses 1 "other.key is not the key of the certificate in node.crt" \
		serve --tls-cert node.crt --tls-key other.key
	refuses 1 "locked.key has a passphrase" serve --tls-cert node.crt --tls-key locked.key
	refuses 1 "serves https with --tls-cert" serve --listen https://127.0.0.1:0
	cat node.{crt,key} >both.pem
	refuses 1 "--tls-client-ca takes the certificates" serve --tls-cert both.pem --tls-client-ca token
	refuses 1 "must hold one word" serve --token-file /dev/null
	refuses 1 "must hold one word" serve --token-file node.key
	chmod 600 token
	refuses 1 "cannot read --token-file token: Permission denied" serve --token-file token

	# In a network of its own, so that nothing listens on the machine's.
	unshare --net true || skip "no network namespace"
	refuses 1 "in the clear" unshare --net timeout 30 pcctl export --listen :0 --token-file token
}
