name: newsite
description: A cluster in subnets and a VM folder that the same program makes
runtime: go
