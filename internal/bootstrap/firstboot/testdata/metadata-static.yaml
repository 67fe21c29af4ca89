instance-id: prod-cp-0-g1
local-hostname: prod-cp-0-g1
network:
    version: 2
    ethernets:
        primary:
            match:
                name: e[nt]*
            dhcp4: false
            addresses:
                - 10.20.0.20/24
            routes:
                - to: 0.0.0.0/0
                  via: 10.20.0.1
            nameservers:
                addresses:
                    - 10.20.0.2
