# For "promtool test rules".
rule_files: [../../packaging/prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'pcd_events_total{instance="a",watch="w",job_id="7",event="instructions"}', values: 0+2400x30}
      - {series: 'pcd_events_total{instance="a",watch="w",job_id="7",event="cycles"}', values: 0+600x30}
      - {series: 'pcd_events_total{instance="b",watch="w",job_id="7",event="instructions"}', values: 0+600x30}
      - {series: 'pcd_events_total{instance="b",watch="w",job_id="7",event="cycles"}', values: 0+600x30}
      - {series: 'pcd_events_total{instance="b",watch="w",job_id="8",event="instructions"}', values: 0+0x30}
      - {series: 'pcd_events_total{instance="b",watch="w",job_id="8",event="cycles"}', values: 0+0x30}
      - {series: 'pcd_event_enabled_seconds_total{instance="a",watch="w",event="cycles"}', values: 0+960x30}
      - {series: 'pcd_event_running_seconds_total{instance="a",watch="w",event="cycles"}', values: 0+60x30}
      - {series: 'pcd_event_enabled_seconds_total{instance="b",watch="w",event="cycles"}', values: 0+0x30}
      - {series: 'pcd_event_running_seconds_total{instance="b",watch="w",event="cycles"}', values: 0+0x30}
    promql_expr_test:
      - expr: subject:pcd_events:rate5m{instance="a",event="cycles"} + 0
        eval_time: 10m
        exp_samples: [{labels: '{instance="a",watch="w",job_id="7",event="cycles"}', value: 10}]
      # The idle job has no IPC, rather than one of 0.
      - expr: subject:pcd_ipc:ratio5m + 0
        eval_time: 10m
        exp_samples:
          - {labels: '{instance="a",watch="w",job_id="7"}', value: 4}
          - {labels: '{instance="b",watch="w",job_id="7"}', value: 1}
      - expr: job_id:pcd_ipc:ratio5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{watch="w",job_id="7"}', value: 2.5}]
      - expr: subject:pcd_coverage:ratio5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{instance="a",watch="w",event="cycles"}', value: 0.0625}]
    alert_rule_test:
      - alertname: PcdLowCoverage
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, watch: w, event: cycles}
            exp_annotations: {summary: "cycles on a has a counter less than a tenth of the time"}

  - interval: 1m
    input_series:
      - {series: 'pcd_up{instance="a"}', values: 0+0x25}
      - {series: 'pcd_up{instance="restarted"}', values: 1 0 0 1+0x25}
      - {series: 'pcd_config_last_reload_successful{instance="a"}', values: 0+0x25}
      - {series: 'pcd_watch_complete{instance="a",watch="w"}', values: 0+0x25}
      - {series: 'pcd_descriptors{instance="a"}', values: 700+0x25}
      - {series: 'pcd_max_descriptors{instance="a"}', values: 1000+0x25}
    alert_rule_test:
      - alertname: PcdDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "pcd on a does not answer its exporter"}
      - alertname: PcdReloadFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "pcd on a refused its new configuration; see its log"}
      - alertname: PcdWatchIncomplete
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, watch: w}
            exp_annotations: {summary: "Watch w on a misses events or cgroups; run 'pcctl watches'"}
      - alertname: PcdShortOfDescriptors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "pcd on a will soon refuse cgroups or sessions; raise LimitNOFILE"}

  # Job 7 has two cgroups on node a, a step beneath one of them, and a cgroup on node b. The step
  # goes after 36 minutes. Job 8 is busy, job 9 starts after 38 minutes, and job 6 has finished.
  - name: jobs that waste their CPUs
    interval: 1m
    input_series:
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/n1/7",job_id="7",user="ann",event="cycles"}', values: 0+600x45}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/n2/7",job_id="7",user="ann",event="cycles"}', values: 0+1200x45}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/n1/7/step",job_id="7",user="ann",event="cycles"}', values: 0+600x36 stale}
      - {series: 'pcd_subject_overlapping{instance="a",watch="w",cgroup="/n1/7/step"}', values: 1+0x36 stale}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/n1/7",job_id="7",user="ann"}', values: 0+60x45}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/n2/7",job_id="7",user="ann"}', values: 0+120x45}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/n1/7/step",job_id="7",user="ann"}', values: 0+60x36 stale}
      - {series: 'pcd_subject_cpu_seconds_total{instance="b",watch="w",cgroup="/7",job_id="7",user="ann"}', values: 0+60x45}
      - {series: 'pcd_job_allocated_cpus{instance="a",watch="w",job_id="7",user="ann"}', values: 16+0x45}
      - {series: 'pcd_job_allocated_cpus{instance="b",watch="w",job_id="7",user="ann"}', values: 16+0x45}
      - {series: 'pcd_subject_cpu_seconds_total{instance="b",watch="w",cgroup="/8",job_id="8",user="bob"}', values: 0+480x45}
      - {series: 'pcd_job_allocated_cpus{instance="b",watch="w",job_id="8",user="bob"}', values: 8+0x45}
      - {series: 'pcd_subject_cpu_seconds_total{instance="b",watch="w",cgroup="/9",job_id="9",user="bob"}', values: _x38 0+480x7}
      - {series: 'pcd_job_allocated_cpus{instance="b",watch="w",job_id="9",user="bob"}', values: _x38 8+0x7}
      - {series: 'pcd_subject_cpu_seconds_total{instance="b",watch="w",cgroup="/6",job_id="6",user="bob"}', values: 900+0x45}
    promql_expr_test:
      - expr: job_id:pcd_events:rate5m + 0
        eval_time: 39m
        exp_samples: [{labels: '{watch="w",job_id="7",user="ann",event="cycles"}', value: 30}]
      - expr: job_id:pcd_cpu_efficiency:ratio5m + 0
        eval_time: 39m
        exp_samples:
          - {labels: '{watch="w",job_id="7",user="ann"}', value: 0.125}
          - {labels: '{watch="w",job_id="8",user="bob"}', value: 1}
      - expr: job_id:pcd_idle_cpus:rate5m + 0
        eval_time: 44m
        exp_samples:
          - {labels: '{watch="w",job_id="7",user="ann"}', value: 28}
          - {labels: '{watch="w",job_id="8",user="bob"}', value: 0}
          - {labels: '{watch="w",job_id="9",user="bob"}', value: 0}
    alert_rule_test:
      - {alertname: PcdJobWastesCpus, eval_time: 30m, exp_alerts: []}
      - alertname: PcdJobWastesCpus
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: info, watch: w, job_id: 7, user: ann}
            exp_annotations: {summary: "Job 7 of ann uses 12.5% of its CPUs"}

  # The watch counts the pod web and its container. Of the static pods, it counts etcd's container
  # and the scheduler's pod. A user's container has copied web's id. kube-state-metrics runs twice.
  - name: pods get their names
    interval: 1m
    input_series:
      - {series: 'kube_pod_info{instance="k1",namespace="shop",pod="web",uid="11-22"}', values: 1+0x10}
      - {series: 'kube_pod_info{instance="k2",namespace="shop",pod="web",uid="11-22"}', values: 1+0x10}
      - {series: 'kube_pod_info{instance="k1",namespace="system",pod="etcd",uid="33-44"}', values: 1+0x10}
      - {series: 'kube_pod_annotations{instance="k1",namespace="system",pod="scheduler",uid="55-66",annotation_kubernetes_io_config_hash="5c"}', values: 1+0x10}
      - {series: 'kube_pod_container_info{instance="k1",namespace="shop",pod="web",uid="11-22",container="nginx",container_id="containerd://aa"}', values: 1+0x10}
      - {series: 'kube_pod_container_info{instance="k2",namespace="shop",pod="web",uid="11-22",container="nginx",container_id="containerd://aa"}', values: 1+0x10}
      - {series: 'kube_pod_container_info{instance="k1",namespace="shop",pod="pending",uid="77-88",container="app"}', values: 1+0x10}
      - {series: 'kube_pod_container_info{instance="k1",namespace="system",pod="etcd",uid="33-44",container="etcd",container_id="cri-o://bb"}', values: 1+0x10}
      - {series: 'kube_pod_container_resource_requests{instance="k1",namespace="shop",pod="web",container="nginx",resource="cpu"}', values: 4+0x10}
      - {series: 'kube_pod_container_resource_requests{instance="k2",namespace="shop",pod="web",container="nginx",resource="cpu"}', values: 4+0x10}
      - {series: 'kube_pod_container_resource_requests{instance="k1",namespace="shop",pod="web",container="nginx",resource="memory"}', values: 1000+0x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/web",pod_uid="11-22",qos="burstable",event="cycles"}', values: 0+1200x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/web",pod_uid="11-22",qos="burstable",event="instructions"}', values: 0+2400x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/web/aa",pod_uid="11-22",qos="burstable",container_id="aa",event="cycles"}', values: 0+900x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/web/aa/sub",pod_uid="11-22",qos="burstable",container_id="aa",event="cycles"}', values: 0+600x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/user/aa",container_id="aa",event="cycles"}', values: 0+60000x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/etcd/bb",pod_uid="e7",qos="guaranteed",container_id="bb",event="cycles"}', values: 0+300x10}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/scheduler",pod_uid="5c",qos="besteffort",event="cycles"}', values: 0+60x10}
      - {series: 'pcd_subject_active{instance="a",watch="w",cgroup="/etcd/bb",pod_uid="e7",qos="guaranteed",container_id="bb"}', values: 1+0x10}
      - {series: 'pcd_subject_overlapping{instance="a",watch="w",cgroup="/web/aa"}', values: 1+0x10}
      - {series: 'pcd_subject_overlapping{instance="a",watch="w",cgroup="/web/aa/sub"}', values: 1+0x10}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/web",pod_uid="11-22",qos="burstable"}', values: 0+60x10}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/web/aa",pod_uid="11-22",qos="burstable",container_id="aa"}', values: 0+60x10}
    promql_expr_test:
      - expr: pod:pcd_events:rate5m{event="cycles"} + 0
        eval_time: 10m
        exp_samples:
          - {labels: '{watch="w",namespace="shop",pod="web",qos="burstable",event="cycles"}', value: 20}
          - {labels: '{watch="w",namespace="system",pod="etcd",qos="guaranteed",event="cycles"}', value: 5}
          - {labels: '{watch="w",namespace="system",pod="scheduler",qos="besteffort",event="cycles"}', value: 1}
      - expr: round(container:pcd_events:rate5m)
        eval_time: 10m
        exp_samples:
          - {labels: '{watch="w",namespace="shop",pod="web",container="nginx",event="cycles"}', value: 15}
          - {labels: '{watch="w",namespace="system",pod="etcd",container="etcd",event="cycles"}', value: 5}
      - expr: pod:pcd_ipc:ratio5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{watch="w",namespace="shop",pod="web",qos="burstable"}', value: 2}]
      - expr: pod:pcd_cpu_efficiency:ratio5m + 0
        eval_time: 10m
        exp_samples: [{labels: '{watch="w",namespace="shop",pod="web",qos="burstable"}', value: 0.25}]

  # On node a, a pod of two containers has a quarter of the CPU time and most of the misses. The
  # job on node b has all of them, but no neighbour.
  - name: the noisy neighbour
    interval: 1m
    input_series:
      - {series: 'kube_pod_info{namespace="lab",pod="stream",uid="11-22"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="a",watch="w",cgroup="/p/1",pod_uid="11-22",container_id="1"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="a",watch="w",cgroup="/p/2",pod_uid="11-22",container_id="2"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="a",watch="w",cgroup="/s/db.service",unit="db.service"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="a",watch="w",cgroup="/s",unit="s.slice"}', values: 1+0x25}
      - {series: 'pcd_subject_overlapping{instance="a",watch="w",cgroup="/s"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="b",watch="w",cgroup="/7",job_id="7"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="c",watch="w",cgroup="/q",pod_uid="33-44"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="c",watch="w",cgroup="/d",container_id="0123456789abcdef"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="c",watch="w",cgroup="/plain"}', values: 1+0x25}
      - {series: 'pcd_subject_active{instance="c",watch="w",cpu="0"}', values: 1+0x25}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/p/1",event="cache-misses"}', values: 0+1800000000x25}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/p/2",event="cache-misses"}', values: 0+1800000000x25}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/s/db.service",event="cache-misses"}', values: 0+1200000000x25}
      - {series: 'pcd_events_total{instance="a",watch="w",cgroup="/s",event="cache-misses"}', values: 0+1200000000x25}
      - {series: 'pcd_events_total{instance="b",watch="w",cgroup="/7",event="cache-misses"}', values: 0+6000000000x25}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/p/1"}', values: 0+60x25}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/p/2"}', values: 0+60x25}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/s/db.service"}', values: 0+360x25}
      - {series: 'pcd_subject_cpu_seconds_total{instance="a",watch="w",cgroup="/s"}', values: 0+360x25}
      - {series: 'pcd_subject_cpu_seconds_total{instance="b",watch="w",cgroup="/7"}', values: 0+60x25}
    promql_expr_test:
      - expr: round(workload:pcd_cache_miss_share:ratio5m, 0.0625)
        eval_time: 10m
        exp_samples:
          - {labels: '{instance="a",watch="w",workload="lab/stream",event="cache-misses"}', value: 0.75}
          - {labels: '{instance="a",watch="w",workload="db.service",event="cache-misses"}', value: 0.25}
          - {labels: '{instance="b",watch="w",workload="job 7",event="cache-misses"}', value: 1}
      - expr: group by (workload) (subject:pcd_workload:info{instance="c"})
        eval_time: 10m
        exp_samples:
          - {labels: '{workload="pod 33-44"}', value: 1}
          - {labels: '{workload="container 0123456789ab"}', value: 1}
          - {labels: '{workload="/plain"}', value: 1}
    alert_rule_test:
      - alertname: PcdNoisyNeighbour
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, watch: w, workload: lab/stream, event: cache-misses}
            exp_annotations: {summary: "lab/stream causes 75% of the cache misses on a"}

  - name: a pause is no lack of counters
    interval: 1m
    input_series:
      - {series: 'pcd_watches_paused{instance="a"}', values: 1+0x25}
      - {series: 'pcd_event_enabled_seconds_total{instance="a",watch="w",event="cycles"}', values: 0+60x25}
      - {series: 'pcd_event_running_seconds_total{instance="a",watch="w",event="cycles"}', values: 0+0x25}
    alert_rule_test:
      - {alertname: PcdLowCoverage, eval_time: 25m, exp_alerts: []}
