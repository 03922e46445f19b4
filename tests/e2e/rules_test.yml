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
      - {series: 'pcd_up{instance="a"}', values: 0+0x1500}
      - {series: 'pcd_up{instance="restarted"}', values: 1 0 0 1+0x1500}
      - {series: 'pcd_config_last_reload_successful{instance="a"}', values: 0+0x1500}
      - {series: 'pcd_watch_complete{instance="a",watch="w"}', values: 0+0x1500}
      - {series: 'pcd_watch_subjects{instance="a",watch="w",state="counting"}', values: 0+0x1500}
      - {series: 'pcd_watch_subjects{instance="b",watch="w",state="counting"}', values: 0+0x1500}
      - {series: 'pcd_watch_subjects{instance="b",watch="w",state="finished"}', values: 1+0x1500}
      - {series: 'pcd_descriptors{instance="a"}', values: 700+0x1500}
      - {series: 'pcd_max_descriptors{instance="a"}', values: 1000+0x1500}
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
      - {alertname: PcdWatchMatchesNothing, eval_time: 23h, exp_alerts: []}
      - alertname: PcdWatchMatchesNothing
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, watch: w}
            exp_annotations: {summary: "Watch w on a has matched nothing for a day"}
