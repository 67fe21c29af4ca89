#cloud-config
manage_etc_hosts: localhost
bootcmd:
    - - "bash"
      - "-c"
      - "the probe\n"
      - "probe"
      - "/var/lib/slipway"
      - "prod-cp-0-g1"
      - "configured"
      - "own,e[nt]*,10.20.0.20"
      - "gateway,e[nt]*,10.20.0.1"
write_files:
    - path: /etc/slipway/agent
      content: |
        the agent
    - path: /etc/slipway/agent.env
      content: |
        DELIVERY=sealed
    - path: /etc/systemd/system/slipway-agent.service
      content: |
        its unit
runcmd:
    - - "systemctl"
      - "enable"
      - "--now"
      - "--no-block"
      - "slipway-agent.service"
