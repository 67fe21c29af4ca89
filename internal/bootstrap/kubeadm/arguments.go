package kubeadm

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/slipway/slipway/internal/config/spec"
)

// literal keeps the kubelet from expanding a container's argument, in which it would make one $ of two.
func literal(value string) string { return strings.ReplaceAll(value, "$", "$$") }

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

// IssuersPatch renders IssuersPatchFile, or nothing if there is one issuer. The first issuer flag signs, and
// many releases of kubeadm sort the flags, so the others go after them as the container's arguments.
func IssuersPatch(cluster spec.Cluster) ([]byte, error) {
	if !acceptsOtherIssuers(cluster) {
		return nil, nil
	}
	server := corev1.Container{Name: apiServerProgram}
	for _, issuer := range cluster.ServiceAccounts.Issuers()[1:] {
		server.Args = append(server.Args, "--service-account-issuer="+literal(issuer))
	}
	return yaml.Marshal(podPatch{Spec: corev1.PodSpec{Containers: []corev1.Container{server}}})
}

func (n Node) patches(cluster spec.Cluster) *patches {
	if GetsCertificate(cluster, n.Pool) || n.Pool.IsControlPlane() && acceptsOtherIssuers(cluster) {
		return &patches{Directory: patchDirectory}
	}
	return nil
}
