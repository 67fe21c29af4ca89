package spec

import (
	"testing"
)

func TestAnEndpointThatNoNodeCouldResolveIsRefused(t *testing.T) {
	const named = "network: {dns: null}, endpoint: {type: external, host: api.example.test}"
	expectEach(t, []mistakeCase{{named, "network.dns", "the endpoint has a name"}})
	expectAccepted(t, named+", preKubeadmCommands: ['echo 10.0.0.1 api.example.test >>/etc/hosts']", overlay(named, "network: {dns: [10.20.0.2]}"))
}

func TestAVendorsBuildWithoutItsRepositoryGetsAWarning(t *testing.T) {
	const vendor = "kubernetesVersion: v1.38.0+vendor.1"
	expectWarning(t, vendor, "imageRepository: ")
	expectWarning(t, vendor+", imageRepository: "+DefaultImageRepository, "")
	expectWarning(t, vendor+", registries: {"+DefaultImageRepository+": {mirror: 'https://a.test'}}", "")
}
