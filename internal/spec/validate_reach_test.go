package spec

import (
	"testing"
)

func TestWhatNodesCouldNotReachIsRefused(t *testing.T) {
	const named, vendor = "network: {dns: null}, endpoint: {type: external, host: api.example.test}", "kubernetesVersion: v1.34.3+vendor.1"
	expectEach(t, []mistakeCase{{named, "network.dns", "the endpoint has a name"}, {vendor, "imageRepository", "vendor's build"}})
	expectAccepted(t,
		named+", preKubeadmCommands: ['echo 10.0.0.1 api.example.test >>/etc/hosts']",
		overlay(named, "network: {dns: [10.20.0.2]}"),
		vendor+", imageRepository: "+DefaultImageRepository,
		vendor+", registries: {"+DefaultImageRepository+": {mirror: 'https://a.test'}}")
}
