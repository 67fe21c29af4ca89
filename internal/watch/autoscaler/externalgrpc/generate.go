// Package externalgrpc is the wire format of cluster-autoscaler's externalgrpc cloud provider.
//
// After a change to externalgrpc.proto, run `go generate` here with these on PATH:
//
//	protoc, from your system's protobuf-compiler or conda-forge's libprotobuf
//	go install google.golang.org/protobuf/cmd/protoc-gen-go@v1.36.12
//	go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@v1.5.1
package externalgrpc

//go:generate protoc --go_out=paths=source_relative:. --go-grpc_out=paths=source_relative:. externalgrpc.proto
