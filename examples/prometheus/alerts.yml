# Alerts on GridCost itself. They expect a scrape job named gridcost; see docs/operations.md.
# Every web process reports the same figures, so each rule takes the max over those that are scraped.
groups:
  - name: gridcost
    rules:
      - alert: GridCostDown
        expr: absent(up{job="gridcost"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No web process answers, PostgreSQL is down, or the token is refused.

      - alert: GridCostProcessSilent
        expr: max by (process) (time() - gridcost_process_last_timestamp_seconds{process!="backup"}) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.process }} has done no work for {{ $value | humanizeDuration }}.

      - alert: GridCostTimerLate
        expr: >-
          max by (timer) (gridcost_timer_interval_seconds unless
            time() - gridcost_timer_last_timestamp_seconds < 2 * gridcost_timer_interval_seconds + 300)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.timer }} is failing, or is not being run."

      - alert: GridCostIngestBehind
        expr: max(gridcost_ingest_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Samples have waited {{ $value | humanizeDuration }} to be folded. Is the telemetry worker running?

      - alert: GridCostBatchesFailed
        expr: max(delta(gridcost_ingest_failed_batches[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: Acknowledged samples could not be folded. The telemetry worker's log has the cause.

      - alert: GridCostPricingBehind
        expr: max(gridcost_pricing_lag_seconds) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Costs and budgets are {{ $value | humanizeDuration }} old.

      - alert: GridCostNotificationsStuck
        expr: max(gridcost_notifications_lag_seconds) > 1800
        labels: {severity: warning}
        annotations:
          summary: A channel is not taking its messages. Its page says why.

      - alert: GridCostCollectorFailing
        expr: max(gridcost_collectors{state="failing"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A collector is failing. The Collectors page says why.

      - alert: GridCostEngineSilent
        expr: max(gridcost_silent_engines) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A pool's engine is not answering. The dispatcher's log has the cause.

      - alert: GridCostDispatcherPaused
        expr: max(gridcost_dispatcher_paused) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: No job is started or stopped until someone runs `gridcost resume`.

      - alert: GridCostBackupOld
        expr: >-
          max(gridcost_build_info) unless
            max(time() - gridcost_process_last_timestamp_seconds{process="backup"} < 26 * 3600)
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "`gridcost backup` has not succeeded for over a day."
