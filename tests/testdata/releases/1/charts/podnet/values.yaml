# The cluster's pod range, or one of each family with a comma between. Traffic that leaves it takes the node's address.
podSubnet: ""
