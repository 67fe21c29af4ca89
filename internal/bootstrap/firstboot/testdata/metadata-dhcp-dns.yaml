instance-id: prod-general-0-g1
local-hostname: prod-general-0-g1
network:
    version: 2
    ethernets:
        primary:
            match:
                name: e[nt]*
            dhcp4: true
            dhcp-identifier: mac
            dhcp4-overrides:
                use-dns: false
            nameservers:
                addresses:
                    - 10.20.0.2
