# The names and defaults are those of metrics-server's own chart.
replicas: 1
args: []
tolerations: []
nodeSelector: {}
