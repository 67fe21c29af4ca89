runtime: go
description: Rules for Kubernetes clusters on vSphere, mandatory in production and advisory elsewhere
