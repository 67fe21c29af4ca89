instance-id: prod-cp-0-g1
local-hostname: prod-cp-0-g1
network:
    version: 2
    ethernets:
        primary:
            match:
                name: e[nt]*
            dhcp4: false
            accept-ra: false
            addresses:
                - fd00:20::100/64
            routes:
                - to: ::/0
                  via: fe80::1
            nameservers:
                addresses:
                    - fd00:20::2
