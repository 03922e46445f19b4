# For "promtool test rules": the alerts that wait for a day, which would be slow minute by minute.
rule_files: [../../packaging/prometheus/rules.yml]
evaluation_interval: 30m

tests:
  - interval: 30m
    input_series:
      - {series: 'pcd_watch_subjects{instance="a",watch="w",state="counting"}', values: 0+0x50}
      - {series: 'pcd_watch_subjects{instance="b",watch="w",state="counting"}', values: 0+0x50}
      - {series: 'pcd_watch_subjects{instance="b",watch="w",state="finished"}', values: 1+0x50}
      - {series: 'pcd_watches_paused{instance="a"}', values: 1+0x50}
    alert_rule_test:
      - {alertname: PcdWatchMatchesNothing, eval_time: 23h, exp_alerts: []}
      - alertname: PcdWatchMatchesNothing
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {severity: info, instance: a, watch: w}
            exp_annotations: {summary: "Watch w on a has matched nothing for a day"}
      - alertname: PcdWatchesPaused
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations: {summary: "The watches on a have been paused for a day; run 'pcctl watches'"}
