#cloud-config
manage_etc_hosts: localhost
ssh_authorized_keys:
    - 'command="echo ''hi'' \"there\"",no-pty ssh-ed25519 AAAA ada''s key: #1'
    - ssh-ed25519 AAAA $(reboot) `reboot` {{ name }}
    - |
      ssh-ed25519 AAAA bob
      runcmd:
        - reboot
write_files:
    - path: /etc/slipway/agent
      content: |
        the agent
    - path: /etc/slipway/agent.env
      content: |
        DELIVERY=plain
    - path: /etc/systemd/system/slipway-agent.service
      content: |
        its unit
runcmd:
    - - "systemctl"
      - "enable"
      - "--now"
      - "--no-block"
      - "slipway-agent.service"
