#cloud-config
manage_etc_hosts: localhost
write_files:
    - path: /etc/slipway/agent
      content: |
        the agent
    - path: /etc/slipway/agent.env
      content: |
        DELIVERY=sealed
        ROLE=balancer
    - path: /etc/systemd/system/slipway-agent.service
      content: |
        its unit
    - path: /etc/motd
      content: aGVsbG8K
      encoding: b64
      permissions: "0644"
    - path: /opt/bin/tool
      content: AP8NCg==
      encoding: b64
      permissions: "0755"
runcmd:
    - - "/opt/bin/tool"
      - "two words"
      - "$(reboot)"
    - - "test"
      - "a"
      - "="
      - "b"
    - - "systemctl"
      - "enable"
      - "--now"
      - "--no-block"
      - "slipway-agent.service"
