# Prometheus rules for `slipway watch`. They expect its scrape job to be named slipway.
groups:
  - name: slipway
    rules:
      - alert: SlipwayWatcherDown
        expr: absent(up{job="slipway"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No watcher answers, so nothing repairs or backs up the clusters.

      - alert: SlipwayWatcherStalled
        expr: time() - slipway_last_turn_timestamp_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: the watcher hangs. Restart it."

      - alert: SlipwayCannotReach
        expr: slipway_unreachable == 1 unless on (stack) slipway_holds{reason="ClusterStopped"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: the watcher cannot read the {{ $labels.source }}."

      - alert: SlipwayRepairsStopped
        expr: slipway_holds{reason=~"TooManyUnhealthy|EtcdUnhealthy|KeepsFailing|VMOutOfReach|StateFenced|OwnProgram"} > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stack }}: the watcher waits for a person ({{ $labels.reason }}). Its log says why."

      # Raise the time above that of your longest roll.
      - alert: SlipwayUpdateUnfinished
        expr: slipway_holds{reason="UpdateUnfinished"} > 0
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: nothing is repaired until an update succeeds."

      - alert: SlipwayMachinesBroken
        expr: sum without (state) (slipway_machines{state=~"not_ready|gone"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: the pool {{ $labels.pool }} has had broken machines for an hour."

      - alert: SlipwayActionFailing
        expr: increase(slipway_actions_total{result="failed"}[2h]) > 1.5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: {{ $labels.action }} has failed more than once in two hours."

      - alert: SlipwayStackLocked
        expr: increase(slipway_actions_total{result="postponed"}[30m]) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: {{ $labels.action }} has waited two hours for the lock. If no update runs, use `slipway unlock`."

      - alert: SlipwayBackupOverdue
        expr: >-
          time() - slipway_last_backup_timestamp_seconds > 2 * slipway_backup_interval_seconds
          unless on (stack) slipway_holds{reason="ClusterStopped"} > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stack }}: two backups in a row were missed."

      - alert: SlipwayCertificateNotRenewed
        expr: >-
          slipway_certificate_expiry_timestamp_seconds - time()
          < ignoring (certificate) group_left slipway_certificate_renew_before_seconds / 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: half of the time for renewing the {{ $labels.certificate }} certificate has passed."

      - alert: SlipwayEtcdMemberUnhealthy
        expr: slipway_etcd_member_healthy == 0
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stack }}: the etcd member {{ $labels.member }} is unhealthy."

      - alert: SlipwayEtcdNearQuota
        expr: slipway_etcd_size_bytes / slipway_etcd_quota_bytes > 0.8
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stack }}: etcd on {{ $labels.member }} is above 80% of its quota."

      - alert: SlipwayScalingBehind
        expr: slipway_autoscale_target != slipway_autoscale_size
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stack }}: the pool {{ $labels.pool }} has not had the size that the autoscaler wants for an hour."
