instance-id: prod-cp-0-g1
local-hostname: prod-cp-0-g1
network:
    version: 2
    ethernets:
        primary:
            match:
                name: e[nt]*
            dhcp4: true
            dhcp-identifier: mac
            accept-ra: true
            addresses:
                - fd00:20::100/64
            routes:
                - to: fd01::/16
                  via: fd00:20::2
