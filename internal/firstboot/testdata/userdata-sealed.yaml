#cloud-config
manage_etc_hosts: localhost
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
