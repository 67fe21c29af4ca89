package kubeadm

import (
	"strconv"
	"strings"

	"github.com/slipway/slipway/internal/config/spec"
)

// literal keeps the kubelet from expanding a container's argument, in which it would make one $ of two.
func literal(value string) string { return strings.ReplaceAll(value, "$", "$$") }

// controlPlaneComponents has all flags and mounts, by static pod.
func controlPlaneComponents(cluster spec.Cluster) map[string]component {
	cp := cluster.ControlPlane
	return map[string]component{
		apiServerProgram:         apiServerOf(cluster),
		controllerManagerProgram: componentOf(cluster, controllerManagerProgram, cp.ControllerManager),
		schedulerProgram:         componentOf(cluster, schedulerProgram, cp.Scheduler),
		etcdProgram:              componentOf(cluster, etcdProgram, spec.Component{Program: cp.Etcd}),
	}
}

// componentOf puts the user's flags after Slipway's own.
func componentOf(cluster spec.Cluster, program string, settings spec.Component, own ...argument) component {
	c := component{ExtraArgs: append(own, argumentsOf(cluster, program, settings.Program)...)}
	for i := range c.ExtraArgs {
		c.ExtraArgs[i].Value = literal(c.ExtraArgs[i].Value)
	}
	for i, mount := range settings.Mounts {
		// With no type the path may be a file, and the runtime still makes a directory that is missing.
		c.ExtraVolumes = append(c.ExtraVolumes, volume{
			Name: "extra-" + strconv.Itoa(i), HostPath: mount.Path, MountPath: mount.Path, ReadOnly: !mount.Writable,
		})
	}
	return c
}

func apiServerArguments(cluster spec.Cluster) []argument {
	arguments := []argument{{"encryption-provider-config", EncryptionFile}}
	if !acceptsOtherIssuers(cluster) {
		return arguments
	}
	if issuers := cluster.ServiceAccounts.Issuers(); issuers[0] != spec.DefaultIssuer {
		arguments = append(arguments, argument{"service-account-issuer", issuers[0]},
			argument{"service-account-jwks-uri", strings.TrimSuffix(issuers[0], "/") + "/openid/v1/jwks"})
	}
	// The audience would otherwise follow the issuer, and void the tokens that pods hold.
	if _, stated := cluster.ControlPlane.APIServer.Args["api-audiences"]; !stated {
		arguments = append(arguments, argument{"api-audiences", spec.DefaultIssuer})
	}
	return arguments
}

func acceptsOtherIssuers(cluster spec.Cluster) bool {
	return len(cluster.ServiceAccounts.Issuers()) > 1
}
