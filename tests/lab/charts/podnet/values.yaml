# The cluster's pod range. Traffic that leaves it takes the node's address.
podSubnet: ""
