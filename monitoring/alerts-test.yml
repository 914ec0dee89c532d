# promtool test rules alerts-test.yml
# Each alert is quiet at one time, and fires at a later one. Samples are a minute apart.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: freshet_reachable{deployment="shop",system="redis",instance="a"}
        values: 1x2 stale
      - series: freshet_reachable{deployment="shop",system="redis",instance="b"}
        values: 1x9 stale
    alert_rule_test:
      - {alertname: FreshetDown, eval_time: 9m}
      - alertname: FreshetDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: critical}
            exp_annotations:
              summary: No Freshet server reports.
              runbook: docs/runbook.md#freshetdown

  - interval: 1m
    input_series:
      - series: freshet_stalled{deployment="shop",stage="invalidator"}
        values: 0 1 0 1 1
      - series: freshet_stalled{deployment="shop",stage="kafka"}
        values: 0x4
    alert_rule_test:
      - {alertname: FreshetStalled, eval_time: 3m}
      - alertname: FreshetStalled
        eval_time: 4m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: critical, stage: invalidator}
            exp_annotations:
              summary: The pipeline is stalled at invalidator.
              runbook: docs/runbook.md#freshetstalled

  - interval: 1m
    input_series:
      - series: freshet_cache_fresh{deployment="shop",cache="track"}
        values: 1 0x5
      - series: freshet_cache_fresh{deployment="shop",cache="album"}
        values: 1x6
    alert_rule_test:
      - {alertname: FreshetCacheBehind, eval_time: 5m}
      - alertname: FreshetCacheBehind
        eval_time: 6m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning, cache: track}
            exp_annotations:
              summary: No mark vouches for track, so its readers load more.
              runbook: docs/runbook.md#freshetcachebehind

  - interval: 1m
    input_series:
      - series: freshet_retained_log_bytes{deployment="shop"}
        values: 0+1000000000x12
    alert_rule_test:
      - {alertname: FreshetLogRetained, eval_time: 10m}
      - alertname: FreshetLogRetained
        eval_time: 11m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: critical}
            exp_annotations:
              summary: Freshet has yet to read more than 5 GB of the database's log.
              runbook: docs/runbook.md#freshetlogretained

  - interval: 1m
    input_series:
      - series: freshet_dead_letters{deployment="shop"}
        values: 0x10 3x10
    alert_rule_test:
      - {alertname: FreshetDeadLetters, eval_time: 20m}
      - alertname: FreshetDeadLetters
        eval_time: 21m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning}
            exp_annotations:
              summary: Dead letters are not being replayed.
              runbook: docs/runbook.md#freshetdeadletters

  - interval: 1m
    input_series:
      - series: freshet_cache_flushes_total{deployment="shop",cache="track"}
        values: 0+6x20
      - series: freshet_cache_flushes_total{deployment="shop",cache="album"}
        values: 0+1x20
    alert_rule_test:
      - {alertname: FreshetFrequentFlushes, eval_time: 10m}
      - alertname: FreshetFrequentFlushes
        eval_time: 15m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning, cache: track}
            exp_annotations:
              summary: The cache track is flushed again and again.
              runbook: docs/runbook.md#freshetfrequentflushes

  - interval: 1m
    input_series:
      - series: freshet_fleet_loads_total{deployment="shop",cache="track",outcome="success"}
        values: 0+600x20
      - series: freshet_fleet_loads_total{deployment="shop",cache="track",outcome="rejected"}
        values: 0+6x10 660+600x9
    alert_rule_test:
      - {alertname: FreshetLoadsFailing, eval_time: 10m}
      - alertname: FreshetLoadsFailing
        eval_time: 14m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: critical, cache: track}
            exp_annotations:
              summary: Loads of track fail or get no turn, and so do their reads.
              runbook: docs/runbook.md#freshetloadsfailing

  - interval: 1m
    input_series:
      - series: freshet_audit_entries{deployment="shop",cache="track",outcome="in_flight"}
        values: 5x2
      - series: freshet_audit_entries{deployment="shop",cache="track",outcome="stuck"}
        values: 0 0 1 0x70
      - series: freshet_audit_last_stuck_time_seconds{deployment="shop",cache="track"}
        values: _ _ _ 180x70
    alert_rule_test:
      - {alertname: FreshetStuckEntries, eval_time: 1m}
      - alertname: FreshetStuckEntries
        eval_time: 2m
        exp_alerts: &stuck
          - exp_labels: {deployment: shop, severity: critical, cache: track}
            exp_annotations:
              summary: An audit found stuck entries in track.
              runbook: docs/runbook.md#freshetstuckentries
      # They were repaired at 3m.
      - {alertname: FreshetStuckEntries, eval_time: 60m, exp_alerts: *stuck}
      - {alertname: FreshetStuckEntries, eval_time: 65m}

  - interval: 1m
    input_series:
      - series: freshet_cache_misdeclared{deployment="shop",cache="owner",table="public.visits"}
        values: 1x15 stale
    alert_rule_test:
      - {alertname: FreshetCacheMisdeclared, eval_time: 9m}
      - alertname: FreshetCacheMisdeclared
        eval_time: 10m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning, cache: owner, table: public.visits}
            exp_annotations:
              summary: The declaration of owner does not cover how it reads public.visits.
              runbook: docs/runbook.md#freshetcachemisdeclared
      # The series ends once loads have run without the mistake.
      - {alertname: FreshetCacheMisdeclared, eval_time: 17m}

  - interval: 1m
    input_series:
      - series: freshet_cache_mostly_unvouched{deployment="shop",cache="offers"}
        values: 1x20
      # This application started before the server did.
      - series: freshet_cache_mostly_unvouched{deployment="shop",cache="owner"}
        values: 1x6 0x13
    alert_rule_test:
      - {alertname: FreshetLoadsUnvouched, eval_time: 14m}
      - alertname: FreshetLoadsUnvouched
        eval_time: 15m
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning, cache: offers}
            exp_annotations:
              summary: Most loads of offers are unvouched, so its readers load more.
              runbook: docs/runbook.md#freshetloadsunvouched

  - interval: 1m
    input_series:
      - series: freshet_cache_mode{deployment="shop",cache="track",mode="serve-stale"}
        values: 1x400
      - series: freshet_cache_mode{deployment="shop",cache="album",mode="shadow"}
        values: 1x400
    alert_rule_test:
      - {alertname: FreshetLeftSwitched, eval_time: 5h}
      - alertname: FreshetLeftSwitched
        eval_time: 6h
        exp_alerts:
          - exp_labels: {deployment: shop, severity: warning, cache: track, mode: serve-stale}
            exp_annotations:
              summary: The cache track has been in mode serve-stale for hours.
              runbook: docs/runbook.md#freshetleftswitched
