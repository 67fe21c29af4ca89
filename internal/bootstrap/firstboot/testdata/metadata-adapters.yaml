instance-id: prod-cp-0-g1
local-hostname: prod-cp-0-g1
network:
    version: 2
    ethernets:
        extra1:
            match:
                macaddress: "02:00:00:00:00:01"
            dhcp4: false
            accept-ra: false
            optional: true
            addresses:
                - 10.29.0.20/24
            mtu: 9000
            routes:
                - to: 172.16.0.0/12
                  via: 10.29.0.1
        extra2:
            match:
                macaddress: "02:00:00:00:00:02"
            dhcp4: true
            dhcp-identifier: mac
            dhcp4-overrides:
                use-dns: false
                use-ntp: false
                use-routes: false
            accept-ra: false
            optional: true
        extra3:
            match:
                macaddress: "02:00:00:00:00:03"
            dhcp4: false
            accept-ra: false
            optional: true
        primary:
            match:
                macaddress: "02:00:00:00:00:00"
            dhcp4: false
            accept-ra: false
            addresses:
                - 10.20.0.20/24
                - fd00:20::100/64
            routes:
                - to: 0.0.0.0/0
                  via: 10.20.0.1
                - to: ::/0
                  via: fe80::1
            nameservers:
                addresses:
                    - 10.20.0.2
