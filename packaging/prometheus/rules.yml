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
      # Over all of a job's nodes. Watches stay apart, since two may count the same work.
      - record: job_id:pcd_events:rate5m
        expr: sum by (watch, job_id, user, event, mode) (rate(pcd_events_total{job_id!=""}[5m]))
      - record: job_id:pcd_ipc:ratio5m
        expr: >
          job_id:pcd_events:rate5m{event="instructions"}
          / ignoring (event) (job_id:pcd_events:rate5m{event="cycles"} > 0)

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
        expr: min by (instance, watch, event) (subject:pcd_coverage:ratio5m) < 0.1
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
