# Recording and alerting rules for pcd. Name this file under rule_files in prometheus.yml.
groups:
  - name: pcd-records
    rules:
      - record: subject:pcd_events:rate5m
        expr: rate(pcd_events_total[5m])
      - record: subject:pcd_ipc:ratio5m
        expr: >
          rate(pcd_events_total{event="instructions"}[5m])
          / ignoring (event) (rate(pcd_events_total{event="cycles"}[5m]) > 0)
      - record: subject:pcd_coverage:ratio5m
        expr: >
          rate(pcd_event_running_seconds_total[5m])
          / (rate(pcd_event_enabled_seconds_total[5m]) > 0)

      # Over all of a job's cgroups and nodes. Watches stay apart, since two may count the same
      # work. A cgroup has a rate for five minutes after it has gone, so its overlap must last too.
      - record: job_id:pcd_events:rate5m
        expr: >
          sum by (watch, job_id, user, event, mode) (
            rate(pcd_events_total{job_id!=""}[5m])
            unless on (instance, watch, cgroup) last_over_time(pcd_subject_overlapping[5m]))
      - record: job_id:pcd_ipc:ratio5m
        expr: >
          job_id:pcd_events:rate5m{event="instructions"}
          / ignoring (event) (job_id:pcd_events:rate5m{event="cycles"} > 0)

      # Which jobs waste their CPUs. A job must have had them for all of the five minutes, or it
      # would look idle at its start.
      - record: job_id:pcd_allocated_cpus:sum
        expr: >
          sum by (watch, job_id, user) (pcd_job_allocated_cpus and pcd_job_allocated_cpus offset 5m)
      - record: job_id:pcd_busy_cpus:rate5m
        expr: >
          sum by (watch, job_id, user) (
            rate(pcd_subject_cpu_seconds_total{job_id!=""}[5m])
            and on (instance, watch, job_id, user)
              (pcd_job_allocated_cpus and pcd_job_allocated_cpus offset 5m)
            unless on (instance, watch, cgroup) last_over_time(pcd_subject_overlapping[5m]))
      - record: job_id:pcd_cpu_efficiency:ratio5m
        expr: job_id:pcd_busy_cpus:rate5m / job_id:pcd_allocated_cpus:sum
      - record: job_id:pcd_idle_cpus:rate5m
        expr: clamp_min(job_id:pcd_allocated_cpus:sum - job_id:pcd_busy_cpus:rate5m, 0)

  - name: pcd-workloads
    rules:
      # Names from kube-state-metrics, which writes an id as RUNTIME://ID. It may have replicas,
      # and a join needs exactly one series for each id.
      - record: container_id:kube_container:info
        expr: >
          topk by (container_id) (1, group by (container_id, namespace, pod, container) (
            label_replace(
              kube_pod_container_info{container_id!=""}
              or kube_pod_init_container_info{container_id!=""},
              "container_id", "$1", "container_id", ".*://(.+)")))
      # A static pod's cgroup has the hash of its manifest, and not the uid that the API gives it.
      # Its name comes from one of its containers, or else from the annotation with that hash.
      - record: pod_uid:kube_pod:info
        expr: >
          topk by (pod_uid) (1, group by (pod_uid, namespace, pod) (
            label_replace(kube_pod_info{uid!=""}, "pod_uid", "$1", "uid", "(.+)")
            or on (pod_uid)
              pcd_subject_active{pod_uid!="", container_id!=""}
              * on (container_id) group_left (namespace, pod) container_id:kube_container:info
            or on (pod_uid)
              label_replace(kube_pod_annotations{annotation_kubernetes_io_config_hash!=""},
                "pod_uid", "$1", "annotation_kubernetes_io_config_hash", "(.+)")))

      # Only in a pod, since a user can give a rootless container any id. Of the cgroups that have
      # one id, the container's own includes the others, and so has the most.
      - record: container:pcd_events:rate5m
        expr: >
          max by (watch, namespace, pod, container, event, mode) (
            rate(pcd_events_total{pod_uid!="", container_id!=""}[5m])
            * on (container_id) group_left (namespace, pod, container)
              container_id:kube_container:info)
      - record: pod:pcd_events:rate5m
        expr: >
          sum by (watch, namespace, pod, qos, event, mode) (
            rate(pcd_events_total{pod_uid!=""}[5m])
            * on (pod_uid) group_left (namespace, pod) pod_uid:kube_pod:info
            unless on (instance, watch, cgroup) last_over_time(pcd_subject_overlapping[5m]))
      - record: pod:pcd_ipc:ratio5m
        expr: >
          pod:pcd_events:rate5m{event="instructions"}
          / ignoring (event) (pod:pcd_events:rate5m{event="cycles"} > 0)
      - record: pod:pcd_busy_cpus:rate5m
        expr: >
          sum by (watch, namespace, pod, qos) (
            rate(pcd_subject_cpu_seconds_total{pod_uid!=""}[5m])
            * on (pod_uid) group_left (namespace, pod) pod_uid:kube_pod:info
            unless on (instance, watch, cgroup) last_over_time(pcd_subject_overlapping[5m]))
      - record: pod:pcd_cpu_efficiency:ratio5m
        expr: >
          pod:pcd_busy_cpus:rate5m
          / on (namespace, pod) group_left ()
            (sum by (namespace, pod) (max by (namespace, pod, container) (
              kube_pod_container_resource_requests{resource="cpu"})) > 0)

      # Who is the noisy neighbour. Each cgroup gets one name, "workload", from the first that it
      # has of a job, a pod's name, a pod's uid, a container, a unit and its path.
      - record: subject:pcd_summed:info
        expr: >
          group by (instance, watch, cgroup, job_id, pod_uid, container_id, unit) (
            pcd_subject_active{cgroup!=""}
            unless on (instance, watch, cgroup) last_over_time(pcd_subject_overlapping[5m]))
      - record: subject:pcd_workload:info
        expr: >
          group by (instance, watch, cgroup, workload) (
            label_replace(subject:pcd_summed:info{job_id!=""},
              "workload", "job $1", "job_id", "(.+)")
            or on (instance, watch, cgroup) label_join(
              subject:pcd_summed:info * on (pod_uid) group_left (namespace, pod) pod_uid:kube_pod:info,
              "workload", "/", "namespace", "pod")
            or on (instance, watch, cgroup) label_replace(subject:pcd_summed:info{pod_uid!=""},
              "workload", "pod $1", "pod_uid", "(.+)")
            or on (instance, watch, cgroup) label_replace(subject:pcd_summed:info{container_id!=""},
              "workload", "container $1", "container_id", "(.{12}).*")
            or on (instance, watch, cgroup) label_join(subject:pcd_summed:info{unit!=""},
              "workload", "", "unit")
            or on (instance, watch, cgroup) label_join(subject:pcd_summed:info,
              "workload", "", "cgroup"))
      - record: workload:pcd_busy_cpus:rate5m
        expr: >
          sum by (instance, watch, workload) (
            rate(pcd_subject_cpu_seconds_total[5m])
            * on (instance, watch, cgroup) group_left (workload) subject:pcd_workload:info)
      - record: workload:pcd_cpu_share:ratio5m
        expr: >
          workload:pcd_busy_cpus:rate5m
          / ignoring (workload) group_left ()
            (sum without (workload) (workload:pcd_busy_cpus:rate5m) > 0)
      # Misses of the last cache go to the memory, which all of a node's workloads share.
      - record: workload:pcd_cache_misses:rate5m
        expr: >
          sum by (instance, watch, workload, event, mode) (
            rate(pcd_events_total{event=~"cache-misses|llc-load-misses|papi_l3_tcm"}[5m])
            * on (instance, watch, cgroup) group_left (workload) subject:pcd_workload:info)
      - record: workload:pcd_cache_miss_share:ratio5m
        expr: >
          workload:pcd_cache_misses:rate5m
          / ignoring (workload) group_left ()
            (sum without (workload) (workload:pcd_cache_misses:rate5m) > 0)

  - name: pcd-alerts
    rules:
      - alert: PcdDown
        expr: pcd_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "pcd on {{ $labels.instance }} does not answer its exporter"
      - alert: PcdReloadFailed
        expr: pcd_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "pcd on {{ $labels.instance }} refused its new configuration; see its log"
      - alert: PcdWatchIncomplete
        expr: pcd_watch_complete == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Watch {{ $labels.watch }} on {{ $labels.instance }} misses events or cgroups; run 'pcctl watches'"
      # An idle node has no jobs, so this waits for a day.
      - alert: PcdWatchMatchesNothing
        expr: sum without (state) (pcd_watch_subjects) == 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "Watch {{ $labels.watch }} on {{ $labels.instance }} has matched nothing for a day"
      - alert: PcdLowCoverage
        expr: >
          min by (instance, watch, event) (subject:pcd_coverage:ratio5m) < 0.1
          unless on (instance) pcd_watches_paused == 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.event }} on {{ $labels.instance }} has a counter less than a tenth of the time"
      - alert: PcdShortOfDescriptors
        expr: pcd_descriptors / pcd_max_descriptors > 0.6
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "pcd on {{ $labels.instance }} will soon refuse cgroups or sessions; raise LimitNOFILE"
      - alert: PcdWatchesPaused
        expr: pcd_watches_paused == 1
        for: 1d
        labels: {severity: info}
        annotations:
          summary: "The watches on {{ $labels.instance }} have been paused for a day; run 'pcctl watches'"
      - alert: PcdJobWastesCpus
        expr: job_id:pcd_cpu_efficiency:ratio5m < 0.25 and job_id:pcd_idle_cpus:rate5m >= 4
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "Job {{ $labels.job_id }} of {{ $labels.user }} uses {{ $value | humanizePercentage }} of its CPUs"
      # Most of the misses, more than its size explains, and over 600 MB/s with lines of 64 bytes.
      - alert: PcdNoisyNeighbour
        expr: >
          workload:pcd_cache_miss_share:ratio5m > 0.5
          > on (instance, watch, workload) group_left () 1.5 * workload:pcd_cpu_share:ratio5m
          and workload:pcd_cache_misses:rate5m > 1e7
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} causes {{ $value | humanizePercentage }} of the cache misses on {{ $labels.instance }}"
