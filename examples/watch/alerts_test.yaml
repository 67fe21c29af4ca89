# For `promtool test rules`. Time starts at 0, with a sample a minute.
rule_files: [alerts.yaml]
tests:
  - name: a healthy stack, and one that is stopped, raise nothing
    interval: 1m
    input_series:
      - {series: 'up{job="slipway"}', values: 1x300}
      - {series: 'slipway_last_turn_timestamp_seconds{stack="prod"}', values: 0+60x300}
      - {series: 'slipway_unreachable{stack="prod",source="api"}', values: 0x280 1x10 0x10}
      - {series: 'slipway_holds{stack="prod",reason="OutsideWindow"}', values: 1x300}
      - {series: 'slipway_holds{stack="prod",reason="ClusterStopped"}', values: 0x300}
      - {series: 'slipway_machines{stack="prod",pool="general",state="not_ready"}', values: 0x270 1x30}
      - {series: 'slipway_actions_total{stack="prod",action="repair",result="failed"}', values: 0x250 1x50}
      - {series: 'slipway_actions_total{stack="prod",action="repair",result="postponed"}', values: 0x240 0+2x60}
      - {series: 'slipway_last_backup_timestamp_seconds{stack="prod"}', values: 14400x300}
      - {series: 'slipway_backup_interval_seconds{stack="prod"}', values: 3600x300}
      - {series: 'slipway_certificate_expiry_timestamp_seconds{stack="prod",certificate="kubeconfig"}', values: 7000000x300}
      - {series: 'slipway_certificate_renew_before_seconds{stack="prod"}', values: 7776000x300}
      - {series: 'slipway_etcd_member_healthy{stack="prod",member="a"}', values: 1x300}
      - {series: 'slipway_etcd_size_bytes{stack="prod",member="a"}', values: 70x300}
      - {series: 'slipway_etcd_quota_bytes{stack="prod",member="a"}', values: 100x300}
      - {series: 'slipway_autoscale_target{stack="prod",pool="general"}', values: 2x290 3x10}
      - {series: 'slipway_autoscale_size{stack="prod",pool="general"}', values: 2x300}
      - {series: 'slipway_holds{stack="off",reason="ClusterStopped"}', values: 1x300}
      - {series: 'slipway_unreachable{stack="off",source="api"}', values: 1x300}
      - {series: 'slipway_last_backup_timestamp_seconds{stack="off"}', values: 0x300}
      - {series: 'slipway_backup_interval_seconds{stack="off"}', values: 3600x300}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 5h
        exp_samples: []

  - name: each rule fires
    interval: 1m
    input_series:
      - {series: 'up{job="slipway"}', values: 1x280 0x20}
      - {series: 'slipway_last_turn_timestamp_seconds{stack="prod"}', values: 0x300}
      - {series: 'slipway_unreachable{stack="prod",source="vcenter"}', values: 1x300}
      - {series: 'slipway_holds{stack="prod",reason="TooManyUnhealthy"}', values: 1x300}
      - {series: 'slipway_holds{stack="prod",reason="UpdateUnfinished"}', values: 1x300}
      - {series: 'slipway_machines{stack="prod",pool="general",state="not_ready"}', values: 1x269 0x30}
      - {series: 'slipway_machines{stack="prod",pool="general",state="gone"}', values: 0x269 1x30}
      - {series: 'slipway_actions_total{stack="prod",action="repair",result="failed"}', values: 0x250 1x20 2x30}
      - {series: 'slipway_actions_total{stack="prod",action="repair",result="postponed"}', values: 0+2x300}
      - {series: 'slipway_last_backup_timestamp_seconds{stack="prod"}', values: 0x300}
      - {series: 'slipway_backup_interval_seconds{stack="prod"}', values: 3600x300}
      - {series: 'slipway_certificate_expiry_timestamp_seconds{stack="prod",certificate="kubeconfig"}', values: 3000000x300}
      - {series: 'slipway_certificate_renew_before_seconds{stack="prod"}', values: 7776000x300}
      - {series: 'slipway_etcd_member_healthy{stack="prod",member="a"}', values: 0x300}
      - {series: 'slipway_etcd_size_bytes{stack="prod",member="a"}', values: 81x300}
      - {series: 'slipway_etcd_quota_bytes{stack="prod",member="a"}', values: 100x300}
      - {series: 'slipway_autoscale_target{stack="prod",pool="general"}', values: 3x300}
      - {series: 'slipway_autoscale_size{stack="prod",pool="general"}', values: 2x300}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 5h
        exp_samples:
          - {labels: '{alertname="SlipwayWatcherDown"}', value: 1}
          - {labels: '{alertname="SlipwayWatcherStalled"}', value: 1}
          - {labels: '{alertname="SlipwayCannotReach"}', value: 1}
          - {labels: '{alertname="SlipwayRepairsStopped"}', value: 1}
          - {labels: '{alertname="SlipwayUpdateUnfinished"}', value: 1}
          - {labels: '{alertname="SlipwayMachinesBroken"}', value: 1}
          - {labels: '{alertname="SlipwayActionFailing"}', value: 1}
          - {labels: '{alertname="SlipwayStackLocked"}', value: 1}
          - {labels: '{alertname="SlipwayBackupOverdue"}', value: 1}
          - {labels: '{alertname="SlipwayCertificateNotRenewed"}', value: 1}
          - {labels: '{alertname="SlipwayEtcdMemberUnhealthy"}', value: 1}
          - {labels: '{alertname="SlipwayEtcdNearQuota"}', value: 1}
          - {labels: '{alertname="SlipwayScalingBehind"}', value: 1}
