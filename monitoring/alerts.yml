# Every `freshet run` reports on the whole deployment, so each rule folds their reports into one.
groups:
  - name: freshet
    rules:
      - alert: FreshetDown
        expr: |
          count by (deployment) (last_over_time(freshet_reachable[6h]))
            unless count by (deployment) (freshet_reachable)
          or absent_over_time(freshet_reachable[6h])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Freshet server reports.
          runbook: docs/runbook.md#freshetdown

      - alert: FreshetStalled
        expr: max by (deployment, stage) (freshet_stalled) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The pipeline is stalled at {{ $labels.stage }}.
          runbook: docs/runbook.md#freshetstalled

      - alert: FreshetCacheBehind
        expr: max by (deployment, cache) (freshet_cache_fresh) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No mark vouches for {{ $labels.cache }}, so its readers load more.
          runbook: docs/runbook.md#freshetcachebehind

      - alert: FreshetLogRetained
        expr: max by (deployment) (freshet_retained_log_bytes) > 5e9
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Freshet has yet to read more than 5 GB of the database's log.
          runbook: docs/runbook.md#freshetlogretained

      - alert: FreshetDeadLetters
        expr: max by (deployment) (freshet_dead_letters) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Dead letters are not being replayed.
          runbook: docs/runbook.md#freshetdeadletters

      - alert: FreshetFrequentFlushes
        expr: max by (deployment, cache) (increase(freshet_cache_flushes_total[5m])) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The cache {{ $labels.cache }} is flushed again and again.
          runbook: docs/runbook.md#freshetfrequentflushes

      - alert: FreshetLoadsFailing
        expr: |
          max by (deployment, cache) (
            sum without (outcome) (rate(freshet_fleet_loads_total{outcome!="success"}[5m]))
            / sum without (outcome) (rate(freshet_fleet_loads_total[5m]))
          ) > 0.05
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Loads of {{ $labels.cache }} fail or get no turn, and so do their reads.
          runbook: docs/runbook.md#freshetloadsfailing

      - alert: FreshetStuckEntries
        expr: |
          max by (deployment, cache) (freshet_audit_entries{outcome="stuck"}) > 0
          or time() - max by (deployment, cache) (freshet_audit_last_stuck_time_seconds) < 3600
        labels: {severity: critical}
        annotations:
          summary: An audit found stuck entries in {{ $labels.cache }}.
          runbook: docs/runbook.md#freshetstuckentries

      - alert: FreshetCacheMisdeclared
        expr: max by (deployment, cache, table) (freshet_cache_misdeclared) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The declaration of {{ $labels.cache }} does not cover how it reads {{ $labels.table }}.
          runbook: docs/runbook.md#freshetcachemisdeclared

      - alert: FreshetLoadsUnvouched
        expr: max by (deployment, cache) (freshet_cache_mostly_unvouched) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Most loads of {{ $labels.cache }} are unvouched, so its readers load more.
          runbook: docs/runbook.md#freshetloadsunvouched

      - alert: FreshetLeftSwitched
        expr: max by (deployment, cache, mode) (freshet_cache_mode{mode=~"off|serve-stale"}) == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: The cache {{ $labels.cache }} has been in mode {{ $labels.mode }} for hours.
          runbook: docs/runbook.md#freshetleftswitched
